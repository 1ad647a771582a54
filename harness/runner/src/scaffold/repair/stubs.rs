//! Stand-ins for the modules and files that a source names and the report lacks.

use std::collections::BTreeMap;

use regex_lite::{Captures, Regex};
use serde_json::{Value as Json, json};

use super::{Complaint, Workshop, empty_value, target_scope, type_by_use};
use crate::bicep::syntax::{self, Declaration, Kind, Shape, Token};
use crate::missing_mocks::get_or_create;
use crate::placeholder;
use crate::regex::regex;

const HEADING: &str = "// A stub, made from how the module is used. It deploys nothing.\n";

impl Workshop<'_> {
    /// A module gets a stub. What is loaded or imported is left undeclared, and so becomes a parameter.
    pub(super) fn stub_absent_files(&mut self) {
        let load = regex!(r"(?:sys\.)?\bload(?:\w+Content|FileAsBase64)\(\s*'([^'\n]+)'[^()]*\)");
        let import = regex!(r"(?m)^[ \t]*import\b[^'\n]*\bfrom\s*'([^'\n:]+)'");
        for file in self.bundle.sources() {
            let mut absent = Vec::new();
            let mut replace = |found: &Captures<'_>, by: String| match self.bundle.has(&found[1]) {
                true => found[0].to_string(),
                false => {
                    absent.push(format!("the file {} is not in the report", &found[1]));
                    by
                }
            };
            let source = self.source(&file);
            let source = load.replace_all(&source, |it: &Captures<'_>| {
                replace(it, format!("loaded_{}", identifier(&it[1])))
            });
            let source = import
                .replace_all(&source, |it: &Captures<'_>| replace(it, format!("// {}", &it[0])));
            self.bundle.texts.insert(file.clone(), source.into_owned());
            self.repairs.notes.append(&mut absent);
            let present = self.bundle.clone();
            self.stub_modules(&file, |path, _| !path.contains(':') && !present.has(path));
        }
    }

    /// Stubs the modules of a registry or a template spec that the compiler cannot get.
    pub(super) fn stub_refused_modules(&mut self, file: &str, complaints: &[Complaint<'_>]) {
        // These two are about the use of a module that it did get.
        let is_refused = |line| {
            complaints
                .iter()
                .any(|it| it.line == line && !["BCP035", "BCP134", "BCP057"].contains(&it.code))
        };
        self.stub_modules(file, |path, line| path.contains(':') && is_refused(line));
    }

    /// Gives a module that was pasted only in part the parameters and the outputs that its caller uses.
    pub(super) fn complete_cut_modules(&mut self, file: &str, complaints: &[Complaint<'_>]) {
        if !self.is_pasted {
            return;
        }
        let source = self.source(file);
        let tokens = syntax::tokens(&source).unwrap_or_default();
        let all = syntax::declarations(&tokens);
        let is_missed = |name: &str| {
            let mut lacks =
                complaints.iter().filter(|it| ["BCP037", "BCP052", "BCP053"].contains(&it.code));
            lacks.any(|it| it.message.contains(&format!("property \"{name}\"")))
        };
        for module in all.iter().filter(|it| it.keyword() == "module") {
            let Some(path) = module.target().filter(|it| self.bundle.texts.contains_key(*it))
            else {
                continue;
            };
            let own = syntax::tokens(&self.source(path)).unwrap_or_default();
            let own = syntax::declarations(&own);
            let is_lacking = |line: &&str| match Vec::from_iter(line.split(' '))[..] {
                [keyword @ ("param" | "output"), name, ..] => {
                    is_missed(name)
                        && !own.iter().any(|it| (it.keyword(), it.name()) == (keyword, name))
                }
                _ => false,
            };
            let stub = stub(&source, &all, module);
            let lacking: String = stub.split_inclusive('\n').filter(is_lacking).collect();
            if lacking.is_empty() {
                continue;
            }
            self.append(path, &lacking);
            self.repairs.notes.push(format!("{path} is cut short; it got what its caller uses"));
            self.repairs.has_cuts = true;
            self.stub_files.insert(path.into());
            if !self.repairs.stubs.iter().any(|known| known == path) {
                self.repairs.stubs.push(path.into());
            }
        }
    }

    /// Stubs each module that `is_absent` picks by its path and its line.
    fn stub_modules(&mut self, file: &str, is_absent: impl Fn(&str, usize) -> bool) {
        let source = self.source(file);
        let tokens = syntax::tokens(&source).unwrap_or_default();
        let all = syntax::declarations(&tokens);
        let mut edited = source.clone();
        for module in all.iter().rev().filter(|it| it.keyword() == "module") {
            let Some((path, token)) = module.target().zip(module.tokens.get(2)) else { continue };
            if !is_absent(path, source[..token.span.start].matches('\n').count() + 1) {
                continue;
            }
            let text = stub(&source, &all, module);
            let name = self.add_stub(module.name(), path, text);
            edited.replace_range(token.span.clone(), &format!("'{name}'"));
        }
        self.bundle.texts.insert(file.into(), edited);
    }

    /// Adds the stub for the module that the report calls `called`, and gives its file's name.
    pub(super) fn add_stub(&mut self, symbol: &str, called: &str, text: String) -> String {
        let numbered = (2..).map(|number| format!("stub-{symbol}-{number}.bicep"));
        let mut names = [format!("stub-{symbol}.bicep")].into_iter().chain(numbered);
        let is_taken =
            |name: &String| self.bundle.texts.keys().any(|it| it.eq_ignore_ascii_case(name));
        let name = names.find(|name| !is_taken(name)).unwrap_or_default();
        self.repairs.notes.push(format!(
            "the module {called} is not there; {name} is a stub for it, which deploys nothing"
        ));
        if !self.repairs.stubs.iter().any(|known| known == called) {
            self.repairs.stubs.push(called.into());
        }
        self.bundle.texts.insert(name.clone(), text);
        self.stub_files.insert(name.clone());
        name
    }

    /// Gives a stub's parameter the type of the value that the compiler found for it.
    pub(super) fn retype_stubs(&mut self, complaints: &[Complaint<'_>]) {
        let mismatch = regex!(
            r#"property "(\w+)" expected a value of type "(?:null \| )?(\w+).*provided value.* is of type "(.*)""#
        );
        for found in complaints
            .iter()
            .filter(|it| it.code == "BCP036")
            .filter_map(|it| mismatch.captures(it.message))
        {
            let (old, new) =
                (parameter(&found[1], &found[2]), parameter(&found[1], base_type(&found[3])));
            for file in &self.stub_files {
                self.bundle
                    .texts
                    .entry(file.clone())
                    .and_modify(|text| *text = text.replace(&old, &new));
            }
        }
    }
}

/// A module that takes what `module` is given, and has the outputs that are read from it.
fn stub(source: &str, all: &[Declaration<'_>], module: &Declaration<'_>) -> String {
    let members = module.body().members();
    let scope = match syntax::member(&members, "scope")
        .and_then(|it| it.value.iter().find_map(|it| it.word().filter(|it| *it != "az")))
    {
        None => target_scope(source).unwrap_or("resourceGroup"),
        Some(function @ ("subscription" | "managementGroup" | "tenant")) => function,
        Some(symbol) => {
            let declared = all.iter().find(|it| it.name() == symbol).and_then(Declaration::target);
            if declared.is_some_and(|it| it.contains("/managementGroups@")) {
                "managementGroup"
            } else {
                "resourceGroup"
            }
        }
    };
    let mut text = format!("{HEADING}targetScope = '{scope}'\n\n");
    if let Some(Shape::Object(given)) =
        syntax::member(&members, "params").map(|it| syntax::shape(it.value))
    {
        for (name, value) in given.iter().filter_map(|it| Some((it.key?, it.value))) {
            if value.iter().any(|token| token.is("getSecret")) {
                text.push_str("@secure()\n");
            }
            text.push_str(&parameter(name, type_of(name, value, all, 8)));
        }
    }
    text + &outputs(source, module.name())
}

/// The stub of a module that is not even declared.
pub(super) fn of_outputs(source: &str, symbol: &str) -> String {
    let scope = target_scope(source).unwrap_or("resourceGroup");
    format!("{HEADING}targetScope = '{scope}'\n{}", outputs(source, symbol))
}

/// It has a default and is not nullable, as that would change the template's language version.
fn parameter(name: &str, kind: &str) -> String {
    format!("param {name} {kind} = {}\n", empty_value(kind))
}

fn outputs(source: &str, symbol: &str) -> String {
    let prefix = format!(r"{symbol}(?:\[[^\]]*\])?!?\.\??outputs!?\.\??");
    let Ok(read) = Regex::new(&format!(r"\b{prefix}(\w+)((?:\.\??\w+|\[\w+\])*)")) else {
        return String::new();
    };
    let mut values: BTreeMap<String, Json> = BTreeMap::new();
    for found in read.captures_iter(source) {
        let steps = regex!(r"\.\??(\w+)|\[(\w+)\]").captures_iter(&found[2]);
        let path: armrepro_arm::JsonPath = steps
            .map(|step| {
                step.get(1).map_or_else(
                    || step[2].parse::<usize>().unwrap_or(0).into(),
                    |key| armrepro_arm::Segment::from(key.as_str()),
                )
            })
            .collect();
        let leaf = placeholder::text(symbol, path.last_key().unwrap_or(&found[1]));
        let leaf = match type_by_use(source, &format!("{prefix}{}", &found[1])) {
            _ if !path.is_empty() => leaf.into(),
            "array" => json!([leaf]),
            "object" => json!({}),
            "bool" => true.into(),
            "int" => 1.into(),
            _ => leaf.into(),
        };
        let place = get_or_create(values.entry(found[1].into()).or_default(), &path);
        place.filter(|it| it.is_null()).into_iter().for_each(|place| *place = leaf.clone());
    }
    let output = |(name, value): (&String, &Json)| match value {
        Json::String(text) => format!("output {name} string = '{text}'\n"),
        Json::Bool(_) => format!("output {name} bool = {value}\n"),
        Json::Number(_) => format!("output {name} int = {value}\n"),
        Json::Array(_) => format!("output {name} array = json('{value}')\n"),
        _ => format!("output {name} object = json('{value}')\n"),
    };
    values.iter().map(output).collect()
}

/// The type of the value that is given to the parameter `name`, following at most `hops` variables.
fn type_of(name: &str, value: &[Token], all: &[Declaration<'_>], hops: usize) -> &'static str {
    let tokens = match syntax::shape(value) {
        Shape::Object(_) => return "object",
        Shape::Array(_) | Shape::Loop { .. } => return "array",
        Shape::Other(tokens) => tokens,
    };
    let Some(word) = tokens.first().and_then(Token::word).filter(|_| tokens.len() == 1) else {
        let is_text = matches!(tokens, [Token { kind: Kind::Text { .. }, .. }]);
        return if is_text { "string" } else { type_by_name(name) };
    };
    match all.iter().find(|it| it.name() == word && it.keyword() != "output") {
        Some(it) if it.keyword() == "var" && hops > 0 => type_of(name, it.value(), all, hops - 1),
        Some(it) if it.tokens.get(3).is_some_and(|it| it.inside('[').is_some()) => "array",
        Some(it) => it.tokens.get(2).and_then(Token::word).map_or(type_by_name(name), base_type),
        None if regex!(r"^(true|false|\d+)$").is_match(word) => base_type(word),
        None => "string",
    }
}

fn type_by_name(name: &str) -> &'static str {
    match placeholder::words(name) {
        words if regex!(r"(^|-)(tags|config|settings|properties)$").is_match(&words) => "object",
        words if regex!(r"^(is|enable|use|deploy|allow)-|-enabled$").is_match(&words) => "bool",
        words if regex!(r"[^su]s$").is_match(&words) => "array",
        _ => "string",
    }
}

/// The plain type behind one that the compiler prints, such as `null | 'a' | 'b'` or `string[]`.
fn base_type(printed: &str) -> &'static str {
    let printed = printed.trim_start_matches("null | ").trim_end_matches(" | null");
    match printed {
        _ if printed.ends_with(']') || printed == "array" || printed == "<empty array>" => "array",
        _ if printed.starts_with('\'') || printed == "string" => "string",
        _ if regex!(r"^(bool|true|false)\b").is_match(printed) => "bool",
        _ if regex!(r"^(int\b|-?\d)").is_match(printed) => "int",
        _ => "object",
    }
}

fn identifier(file: &str) -> String {
    regex!(r"\W").replace_all(file, "_").into_owned()
}
