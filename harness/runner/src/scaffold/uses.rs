//! The members that a template reads of its parameters, so that a placeholder has them from the start.

use std::collections::HashMap;

use armrepro_arm::name::{fold, member};
use armrepro_arm::{JsonPath, Segment};
use armrepro_engine::Term;
use serde_json::Value as Json;

/// What is read of each parameter, by its folded name.
pub(super) type ParameterReads = HashMap<String, Vec<TypedRead>>;

pub(super) struct TypedRead {
    /// The way from the parameter to the member. It is never empty.
    pub(super) path: JsonPath,
    /// The name of the type that the member must have, where its use says so.
    pub(super) kind: Option<&'static str>,
}

/// The functions whose first argument has one type.
const ARGUMENTS: [(&str, &[&str]); 4] = [
    ("int", &["add", "sub", "mul", "div", "mod", "range"]),
    ("bool", &["if", "not", "and", "or"]),
    ("array", &["length", "map", "filter", "join", "flatten", "sort", "reduce", "toObject"]),
    ("object", &["items", "objectKeys"]),
];

/// How many variables are followed from one to the next.
const HOPS: usize = 8;

/// What `template` reads whatever its conditions say, also in the modules that it hands a value to.
pub(super) fn of(template: &Json) -> ParameterReads {
    let variables = template["variables"].as_object().into_iter().flatten();
    let aliases = variables.filter_map(|(name, it)| Some((fold(name), Term::parse(it.as_str()?)?)));
    let mut reader = ReadCollector { aliases: aliases.collect(), uses: ParameterReads::new() };
    reader.value(template, None);
    reader.uses
}

struct ReadCollector {
    /// The variables that are one expression, which may be a part of a parameter.
    aliases: HashMap<String, Term>,
    uses: ParameterReads,
}

impl ReadCollector {
    fn value(&mut self, json: &Json, kind: Option<&'static str>) {
        match json {
            Json::String(text) if text.contains("arameters(") || text.contains("ariables(") => {
                Term::parse(text).iter().for_each(|term| self.term(term, kind));
            }
            Json::Array(items) => items.iter().for_each(|item| self.value(item, None)),
            Json::Object(members) => {
                let scope = member(json, "expressionEvaluationOptions")
                    .and_then(|it| member(it, "scope")?.as_str());
                let is_inner = scope.is_some_and(|scope| scope.eq_ignore_ascii_case("inner"));
                for (key, value) in members {
                    match key.as_str() {
                        "template" if is_inner => self.module(&json["parameters"], value),
                        "functions" => {}
                        "condition" if members.contains_key("type") => {
                            self.value(value, Some("bool"))
                        }
                        "value" => self.value(value, declared_kind(json)),
                        _ => self.value(value, None),
                    }
                }
            }
            _ => {}
        }
    }

    fn module(&mut self, given: &Json, template: &Json) {
        let inner = of(template);
        for (name, entry) in given.as_object().into_iter().flatten() {
            let Some(term) = entry["value"].as_str().and_then(Term::parse) else { continue };
            let Some((outer, prefix)) = self.chain(&term, HOPS) else { continue };
            self.term(&term, member(&template["parameters"], name).and_then(declared_kind));
            let deeper = inner.get(&fold(name)).into_iter().flatten();
            let deeper = deeper.map(|it| TypedRead { path: prefix.join(&it.path), kind: it.kind });
            self.uses.entry(outer).or_default().extend(deeper);
        }
    }

    fn term(&mut self, term: &Term, kind: Option<&'static str>) {
        if let Some((name, path)) = self.chain(term, HOPS) {
            let found = (!path.is_empty()).then_some(TypedRead { path, kind });
            return self.uses.entry(name).or_default().extend(found);
        }
        let calls = |names: &[&str]| names.iter().any(|name| term.arguments_of(name).is_some());
        let wanted = ARGUMENTS.iter().find(|(_, names)| calls(names)).map(|(kind, _)| *kind);
        // A read in a branch is often one that the condition has made sure of.
        let sure = if calls(&["if"]) { 1 } else { usize::MAX };
        for (index, operand) in term.operands().iter().enumerate().take(sure) {
            self.term(operand, wanted.filter(|kind| index == 0 || ["int", "bool"].contains(kind)));
        }
    }

    /// The parameter and the path of `parameters('a').b[0]`.
    fn chain(&self, term: &Term, hops: usize) -> Option<(String, JsonPath)> {
        let named = |function| Some(fold(term.arguments_of(function)?.first()?.as_str()?));
        let Term::Access(pair) = term else {
            return match named("variables") {
                Some(name) => self.chain(self.aliases.get(&name)?, hops.checked_sub(1)?),
                None => Some((named("parameters")?, JsonPath::default())),
            };
        };
        let step: Segment = match &pair[1] {
            Term::Literal(Json::String(key)) => key.as_str().into(),
            Term::Literal(index) => {
                usize::try_from(index.as_u64().filter(|index| *index < 10)?).ok()?.into()
            }
            key => key.arguments_of("copyIndex").map(|_| Segment::Index(0))?,
        };
        self.chain(&pair[0], hops).map(|(name, path)| (name, path.child(step)))
    }
}

/// The type that a parameter or an output declares, unless that is text.
fn declared_kind(declaration: &Json) -> Option<&'static str> {
    let declared = declaration["type"].as_str()?;
    ARGUMENTS.iter().map(|(kind, _)| *kind).find(|kind| kind.eq_ignore_ascii_case(declared))
}
