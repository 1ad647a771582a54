//! The pass that makes expressions and long texts simpler.

use armrepro_arm::JsonPath;
use armrepro_engine::{TemplateView, Term};
use serde_json::{Value as Json, json};

use super::draft;
use super::search::DraftSearch;

/// A plain text of more bytes than this is worth a run to be rid of.
const LONG_TEXT: usize = 200;
/// The same for a name.
const LONG_NAME: usize = 24;

/// The functions that can do with fewer arguments.
const VARIADIC: [&str; 9] = [
    "and",
    "coalesce",
    "concat",
    "createArray",
    "createObject",
    "guid",
    "or",
    "union",
    "uniqueString",
];

pub(super) fn simplify(search: &mut DraftSearch) {
    for template in draft::templates(search.draft()).iter().filter(|it| it.has_own_scope()) {
        for path in TemplateView::at(search.draft(), &template.path).expressions() {
            expression(search, &path);
        }
    }
    shorten_texts(search, &JsonPath::default());
}

/// Works through one expression from the outside in, staying at a part for as long as it shrinks.
fn expression(search: &mut DraftSearch, path: &JsonPath) {
    let parse = |search: &DraftSearch| path.get(search.draft())?.as_str().and_then(Term::parse);
    // Each entry is the way to a part, by the indexes of operands.
    let mut open = vec![Vec::new()];
    while let Some(way) = open.pop().filter(|_| !search.is_spent()) {
        let Some(mut whole) = parse(search) else { return };
        let Some(part) = reach(&mut whole, &way).map(|part| part.clone()) else { continue };
        let shrunk = simpler(search, path, &part).into_iter().any(|simpler| {
            reach(&mut whole, &way).into_iter().for_each(|part| part.clone_from(&simpler));
            search.replace(path, whole.to_template())
        });
        if shrunk {
            open.push(way);
        } else {
            open.extend(
                (0..part.operands().len()).rev().map(|index| [&way[..], &[index]].concat()),
            );
        }
    }
}

fn reach<'a>(whole: &'a mut Term, way: &[usize]) -> Option<&'a mut Term> {
    way.iter().try_fold(whole, |term, index| term.operands_mut().get_mut(*index))
}

/// What might stand in the place of `term`. Its own value is the most telling, so that comes first.
fn simpler(search: &mut DraftSearch, path: &JsonPath, term: &Term) -> Vec<Term> {
    if let Term::Literal(value) = term {
        return Vec::from_iter(is_long(value).then(|| Term::Literal("a".into())));
    }
    let value = search.evaluate(path, term);
    let constants = [
        json!("a"),
        json!("b"),
        json!(0),
        json!(1),
        json!(true),
        json!(false),
        json!({}),
        json!([]),
        json!(null),
    ];
    // A constant of another type would often be accepted here, and never by a real provider.
    let is_alike = |constant: &Json| {
        value
            .as_ref()
            .is_none_or(|value| std::mem::discriminant(value) == std::mem::discriminant(constant))
    };
    let constants = constants.into_iter().filter(is_alike);
    let mut terms: Vec<Term> = value.iter().cloned().chain(constants).map(Term::Literal).collect();

    // The same goes for a runtime value, whose type shows only in how it is taken apart or wrapped.
    let shapes = matches!(term, Term::Access(_))
        || ["createObject", "createArray"].iter().any(|name| term.arguments_of(name).is_some());
    if !shapes || term.reads().is_empty() {
        terms.extend(
            term.operands().iter().filter(|operand| !matches!(operand, Term::Literal(_))).cloned(),
        );
    }
    for (name, arguments) in
        VARIADIC.iter().filter_map(|name| Some((*name, term.arguments_of(name)?)))
    {
        // An object's arguments go in pairs. Of very many, only large stretches are tried.
        let unit = if name == "createObject" { 2 } else { 1 };
        let lengths = [arguments.len() / 2 / unit * unit, unit].into_iter();
        for length in lengths.filter(|length| *length > 0 && arguments.len() / length <= 32) {
            for start in (0..arguments.len()).step_by(length).rev() {
                let rest = arguments.get(start + length..).unwrap_or_default();
                terms.push(Term::Call(name.into(), [&arguments[..start], rest].concat()));
            }
        }
    }
    terms
}

fn shorten_texts(search: &mut DraftSearch, path: &JsonPath) {
    let Some(value) = path.get(search.draft()) else { return };
    let is_long_name =
        path.ends_in(&["name"]) && value.as_str().is_some_and(|name| name.len() > LONG_NAME);
    if (is_long(value) || is_long_name) && !path.ends_in(&["mocks", "defects", "*", "*"]) {
        let _ = search.replace(path, "a".into()) || search.replace(path, "b".into());
    }
    path.children(search.draft()).iter().for_each(|inner| shorten_texts(search, inner));
}

fn is_long(value: &Json) -> bool {
    value.as_str().is_some_and(|text| text.len() > LONG_TEXT)
}
