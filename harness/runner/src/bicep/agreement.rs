//! Whether a committed template can still be what its source compiles to, told without a compiler.
//!
//! It compares what compiling keeps: declarations, members, literals, and the names and operators
//! that an expression uses. So it finds most edits, and never takes a comment or a layout for one.

use std::collections::BTreeSet;

use armrepro_engine::Term;
use serde_json::Value as Json;

use super::resources::{self, SourceResource};
use super::source_file::{SourceFile, SourcePlace, is_bicep};
use super::sources::{Sources, is_in_registry};
use super::syntax::{self, Declaration, Kind, Member, Shape, Token};

const KEYWORDS: &str = "targetScope metadata extension provider import param var type func resource module output assert test";

/// The decorators whose argument is compiled into a member of the same name.
const BOUNDS: [&str; 4] = ["minLength", "maxLength", "minValue", "maxValue"];

/// The members that compiling adds to a resource, or makes out of others.
const ADDED: &str = "type apiVersion copy condition dependsOn scope parent metadata existing import extension resourceGroup subscriptionId @options";

/// Each operator, with a part of the name of the function that it is compiled to.
const OPERATORS: [(&str, &str); 12] = [
    ("+", "add("),
    ("*", "mul("),
    ("/", "div("),
    ("%", "mod("),
    ("==", "equals("),
    ("!=", "not(equals("),
    ("<", "less("),
    (">", "greater("),
    ("<=", "lessOrEquals("),
    (">=", "greaterOrEquals("),
    ("&&", "and("),
    ("||", "or("),
];

/// The first place in the sources that `template` cannot have come from.
pub(super) fn difference<'a>(sources: &'a Sources, template: &Json) -> Option<SourcePlace<'a>> {
    compare_file(sources, sources.entry()?, template).err()
}

type Agreement<'a> = Result<(), SourcePlace<'a>>;

fn compare_file<'a>(sources: &'a Sources, file: &'a SourceFile, template: &Json) -> Agreement<'a> {
    if !is_bicep(&file.path) {
        return Ok(());
    }
    let names = |keyword| file.all(keyword).map(|it| it.name());
    let mut parameters: BTreeSet<&str> = names("param").collect();
    // The variable of a loop or a lambda may hide a parameter.
    syntax::walk(file.tokens(), &mut |tokens| {
        if let [bound, next, ..] = tokens
            && (next.is("in") || next.is("=>"))
        {
            let bound = bound.inside('(').unwrap_or(&tokens[..1]);
            parameters.retain(|name| !bound.iter().any(|it| it.is(name)));
        }
    });
    SourceComparison { sources, file, parameters }.template(template)
}

struct SourceComparison<'a> {
    sources: &'a Sources,
    file: &'a SourceFile,
    parameters: BTreeSet<&'a str>,
}

impl<'a> SourceComparison<'a> {
    /// With no tokens, the difference is laid at the top of the file.
    fn require(&self, holds: bool, tokens: &[Token]) -> Agreement<'a> {
        let place =
            || self.file.place(tokens).unwrap_or(SourcePlace { file: self.file, span: 0..0 });
        if holds { Ok(()) } else { Err(place()) }
    }

    fn template(&self, json: &Json) -> Agreement<'a> {
        self.require(self.file.tokens.is_some(), &[])?;
        for declared in self.file.declarations() {
            let (name, head) = (declared.name(), declared.head());
            match declared.keyword() {
                "param" => self.typed(declared, &json["parameters"][name], "defaultValue")?,
                "output" => self.typed(declared, &json["outputs"][name], "value")?,
                // A variable that needs a runtime value is not in the JSON.
                "var" => {
                    match (json["variables"].get(name), loop_named(&json["variables"], name)) {
                        (Some(value), _) => self.value(declared.value(), value, head)?,
                        (_, Some(copy)) => self.repeated(declared.value(), copy, head)?,
                        _ => {}
                    }
                }
                keyword => self.require(KEYWORDS.split(' ').any(|it| it == keyword), head)?,
            }
        }
        for (section, keyword) in [("parameters", "param"), ("outputs", "output")] {
            let compiled = json[section].as_object().map_or(0, |all| all.len());
            self.require(compiled == self.file.all(keyword).count(), &[])?;
        }
        let (all, compiled) =
            (resources::expected(self.file, &json["resources"]), &json["resources"]);
        for (place, declared) in &all {
            self.resource(declared, place.get(compiled).unwrap_or(&Json::Null))?;
        }
        let count = compiled.as_array().map(Vec::len).or(compiled.as_object().map(|it| it.len()));
        self.require(count.unwrap_or(0) == all.len(), &[])
    }

    /// A parameter or an output, whose value is compiled into the member `key`.
    fn typed(&self, declared: Declaration<'a>, json: &Json, key: &str) -> Agreement<'a> {
        let (head, value) = (declared.head(), declared.value());
        self.require(json.is_object(), head)?;
        let written = declared.tokens.get(2).and_then(Token::word);
        if let Some(plain @ ("string" | "int" | "bool" | "object" | "array")) = written
            && declared.tokens.get(3).is_none_or(|next| next.is("="))
        {
            let secure = if declared.has_decorator("secure") { "secure" } else { "" };
            let compiled = json["type"].as_str().unwrap_or_default();
            self.require(compiled.eq_ignore_ascii_case(&format!("{secure}{plain}")), head)?;
        }
        for pair in declared.decorators.windows(2) {
            let name = pair[0].word().map(|it| if it == "allowed" { "allowedValues" } else { it });
            if let Some(name) = name.filter(|it| BOUNDS.contains(it) || *it == "allowedValues") {
                self.value(pair[1].inside('(').unwrap_or_default(), &json[name], pair)?;
            }
        }
        match (json.get(key), json.get("copy")) {
            (Some(compiled), _) if !value.is_empty() => self.value(value, compiled, head),
            (None, Some(copy)) => self.repeated(value, copy, head),
            (compiled, _) => self.require(compiled.is_none() && value.is_empty(), head),
        }
    }

    fn resource(&self, declared: &SourceResource<'a>, json: &Json) -> Agreement<'a> {
        let (head, body) = (declared.declaration.head(), declared.declaration.body());
        self.require(declared.fits(json), head)?;
        self.require(body.repeat.is_some() == json["copy"].is_object(), head)?;
        if let Some(condition) = body.condition {
            self.require(json.get("condition").is_some(), condition)?;
            self.expression(&condition[1..], &json["condition"], condition)?;
        }
        let mut members = body.members();
        if resources::is_of_extension(json) {
            members.retain(|it| it.key != Some("dependsOn"));
            return self.members(&members, &json["properties"], head, |_| false);
        }
        let is_added = |key: &str| ADDED.split(' ').any(|it| it == key);
        members.retain(|it| it.key.is_none_or(|key| !is_added(key)));
        if declared.declaration.keyword() == "resource" {
            self.require(declared.version == json["apiVersion"].as_str(), head)?;
            return self.members(&members, json, head, is_added);
        }
        if let Some(given) = syntax::member(&members, "params")
            && let Shape::Object(arguments) = syntax::shape(given.value)
            && arguments.iter().all(|it| it.key.is_some())
        {
            let compiled = &json["properties"]["parameters"];
            self.require(
                compiled.as_object().map_or(0, |it| it.len()) == arguments.len(),
                given.tokens,
            )?;
            for argument in arguments {
                let entry = &compiled[argument.key.unwrap_or_default()];
                self.require(!entry.is_null(), argument.tokens)?;
                if let Some(value) = entry.get("value") {
                    self.value(argument.value, value, argument.tokens)?;
                }
            }
        }
        match self.sources.target(self.file, declared.declaration) {
            Some(module) => compare_file(self.sources, module, &json["properties"]["template"]),
            None => self.require(declared.declaration.target().is_some_and(is_in_registry), head),
        }
    }

    /// `whole` is where a difference is laid if it is in no part of the value.
    fn value(&self, value: &'a [Token], json: &Json, whole: &[Token]) -> Agreement<'a> {
        match (syntax::shape(value), json) {
            (_, Json::String(text)) if Term::is_expression(text) => {
                self.expression(value, json, whole)
            }
            (Shape::Object(members), _) => self.members(&members, json, whole, |_| false),
            (Shape::Array(items), Json::Array(compiled)) if items.len() == compiled.len() => items
                .into_iter()
                .zip(compiled)
                .try_for_each(|(item, json)| self.value(item, json, item)),
            (Shape::Array(_) | Shape::Loop { .. }, _) => self.require(false, whole),
            (Shape::Other(tokens), _) => {
                let is_parameter = matches!(tokens, [only] if only.word().is_some_and(|it| self.parameters.contains(it)));
                self.require(
                    !is_parameter && literal(tokens).is_none_or(|it| is_same(&it, json)),
                    whole,
                )
            }
        }
    }

    fn members(
        &self,
        members: &[Member<'a>],
        json: &Json,
        whole: &[Token],
        is_added: impl Fn(&str) -> bool,
    ) -> Agreement<'a> {
        // A computed key is compiled to an expression, and so is one that starts with a bracket.
        if members.iter().any(|it| it.key.is_none_or(|key| key.starts_with('['))) {
            return Ok(());
        }
        for Member { key, tokens, value } in members {
            let key = key.unwrap_or_default();
            match (json.get(key), loop_named(json, key)) {
                (Some(compiled), _) => self.value(value, compiled, tokens)?,
                (_, Some(copy)) => self.repeated(value, copy, tokens)?,
                _ => self.require(false, tokens)?,
            }
        }
        let written: BTreeSet<&str> = members.iter().filter_map(|it| it.key).collect();
        let is_known =
            |key: &String| key == "copy" || is_added(key) || written.contains(key.as_str());
        self.require(json.as_object().is_some_and(|all| all.keys().all(is_known)), whole)
    }

    fn repeated(&self, value: &'a [Token], copy: &Json, whole: &[Token]) -> Agreement<'a> {
        // A variable that holds a loop may have been copied here.
        let Shape::Loop { head, body } = syntax::shape(value) else { return Ok(()) };
        self.expression(&head[3..], &copy["count"], whole)?;
        self.value(body, &copy["input"], whole)
    }

    /// Each literal, parameter, function and operator in `tokens` must be in the compiled text.
    fn expression(&self, tokens: &'a [Token], json: &Json, whole: &[Token]) -> Agreement<'a> {
        let Some(text) = json.as_str() else { return Ok(()) };
        let (mut lacks, mut is_rewritten, text) = (false, false, text.replace('\r', ""));
        let has = |part: &str| text.contains(part);
        syntax::walk(tokens, &mut |rest| {
            let next = rest.get(1);
            let is_call = next.is_some_and(|it| it.inside('(').is_some());
            match &rest[0].kind {
                Kind::Text { pieces, holes } => {
                    let quoted = |piece: &String| piece.replace('\r', "").replace('\'', "''");
                    lacks |= match holes.is_empty() {
                        true => {
                            !has(&format!("'{}'", quoted(&pieces[0])))
                                && !has(&format!(".{}", pieces[0]))
                        }
                        false => !pieces
                            .iter()
                            .all(|it| has(&quoted(it).replace('{', "{{").replace('}', "}}"))),
                    };
                }
                Kind::Word(word) if is_call => {
                    is_rewritten |=
                        word.starts_with("load") || ["nameof", "getSecret"].contains(&&**word);
                }
                Kind::Word(word) if word.parse::<u64>().is_ok() => {
                    lacks |= !text.split(|it: char| !it.is_ascii_digit()).any(|it| it == word);
                }
                Kind::Word(word) => {
                    // The index of a loop's resource is dropped where its name does not need it.
                    is_rewritten |= next.is_some_and(|it| it.inside('[').is_some())
                        && !self.parameters.contains(&**word);
                    is_rewritten |= word == "for";
                    lacks |=
                        self.parameters.contains(&**word) && !has(word) && !is_member(tokens, rest);
                }
                Kind::Mark(mark) => {
                    lacks |= OPERATORS.iter().any(|(it, name)| it == mark && !has(name))
                }
                Kind::Group(..) => {}
            }
        });
        self.require(is_rewritten || !lacks, whole)
    }
}

/// Whether the word that starts `rest` follows a dot somewhere in `tokens`, and so is no symbol.
fn is_member(tokens: &[Token], rest: &[Token]) -> bool {
    let mut found = false;
    syntax::walk(tokens, &mut |it| {
        found |= it.get(1).is_some_and(|next| next.span == rest[0].span)
            && [".", "?", "::"].iter().any(|mark| it[0].is(mark));
    });
    found
}

/// The entry of `json`'s `copy` that makes the member `name`.
fn loop_named<'a>(json: &'a Json, name: &str) -> Option<&'a Json> {
    json["copy"].as_array()?.iter().find(|copy| copy["name"] == name)
}

fn literal(tokens: &[Token]) -> Option<Json> {
    match tokens {
        [only] => {
            only.literal().map(Json::from).or_else(|| serde_json::from_str(only.word()?).ok())
        }
        [minus, number] if minus.is("-") => {
            serde_json::from_str(&format!("-{}", number.word()?)).ok()
        }
        _ => None,
    }
}

/// Line ends depend on the checkout, and a string that starts with a bracket gets a second.
fn is_same(written: &Json, compiled: &Json) -> bool {
    match (written.as_str(), compiled.as_str()) {
        (Some(written), Some(compiled)) => {
            let plain = |text: &str| text.trim_start_matches('[').replace('\r', "");
            plain(written) == plain(compiled)
        }
        _ => written == compiled,
    }
}
