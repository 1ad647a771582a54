//! The way back from a place in compiled JSON to the Bicep that it came from.
//!
//! The compiler gives no map, but it keeps names and the form of objects, arrays and loops. So a
//! path is followed through the JSON and the source side by side, for as long as the two agree.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use armrepro_arm::Segment;
use armrepro_engine::{Document, Position, Secrets};
use serde_json::Value as Json;

use super::source_file::{HOPS, SourceFile, SourcePlace, has_extension, is_bicep};
use super::sources::Sources;
use super::syntax::{self, Declaration, Member, Shape, Token};
use super::{resources, secrets};

/// The sources of a step's template and parameters. The default has none. Cloning it is cheap.
#[derive(Clone, Debug, Default)]
pub(crate) struct SourceMap {
    origins: Vec<Arc<CompiledFile>>,
    /// The parameters whose value came from the command line, in lower case.
    overridden: BTreeSet<String>,
}

/// One compiled file.
#[derive(Debug)]
struct CompiledFile {
    document: Document,
    json: OnceLock<Json>,
    sources: Arc<Sources>,
    is_template: bool,
}

impl SourceMap {
    /// Notes that `document` is the template that `sources` compile to.
    pub(super) fn add_template(&mut self, document: &Document, sources: &Arc<Sources>) {
        self.add(document, sources, true);
    }

    /// Notes that `document` holds the values of the `.bicepparam` that is the entry of `sources`.
    pub(super) fn add_parameters(&mut self, document: &Document, sources: &Arc<Sources>) {
        self.add(document, sources, false);
    }

    /// Notes that the value of this parameter is not the one that a `.bicepparam` gives.
    pub(super) fn add_override(&mut self, name: &str) {
        self.overridden.insert(name.to_lowercase());
    }

    fn add(&mut self, document: &Document, sources: &Arc<Sources>, is_template: bool) {
        let (document, sources, json) = (document.clone(), sources.clone(), OnceLock::new());
        self.origins.push(Arc::new(CompiledFile { document, json, sources, is_template }));
    }

    /// Where the user wrote what stands at `position`, if that was compiled and there is no doubt.
    pub(crate) fn place(&self, position: &Position) -> Option<SourcePlace<'_>> {
        let origin = self.origin(position)?;
        let (json, path) = (origin.json.get_or_init(|| origin.document.to_json()), position.path());
        let sources = &*origin.sources;
        if origin.is_template {
            return PathTracer { sources, file: sources.template()? }.template(json, &path);
        }
        let name = path[..].get(1)?.as_key()?;
        // A value that stands in no file is shown at the parameter's declaration.
        let is_overridden = self.overridden.contains(&name.to_lowercase());
        let file = if is_overridden { sources.template()? } else { sources.entry()? };
        PathTracer { sources, file }.assignment(name, HOPS)
    }

    /// How the source of `position` spells its secure strings, and those in which `is_secret` finds one.
    pub(crate) fn spellings(
        &self,
        position: &Position,
        is_secret: impl Fn(&str) -> bool,
    ) -> Secrets {
        let found = self.origin(position).zip(self.place(position));
        found
            .map(|(it, place)| secrets::spellings(&it.sources, &place, is_secret))
            .unwrap_or_default()
    }

    fn origin(&self, position: &Position) -> Option<&CompiledFile> {
        self.origins
            .iter()
            .map(|it| &**it)
            .find(|it| it.document.name() == position.document().name())
    }
}

/// Follows paths in one file.
#[derive(Clone, Copy)]
struct PathTracer<'a> {
    sources: &'a Sources,
    file: &'a SourceFile,
}

impl<'a> PathTracer<'a> {
    /// The `param` of this name in a `.bicepparam`, or in the one that it extends.
    fn assignment(self, name: &str, hops: usize) -> Option<SourcePlace<'a>> {
        match self.file.find("param", name) {
            Some(own) => self.file.place(own.head()),
            None => self
                .target(self.file.all("extends").next()?)?
                .assignment(name, hops.checked_sub(1)?),
        }
    }

    fn template(self, json: &Json, path: &[Segment]) -> Option<SourcePlace<'a>> {
        if !is_bicep(&self.file.path) {
            return self.written_as_json(json, path);
        }
        let (section, rest) = path.split_first()?;
        let (section, all) = (section.as_key()?, section.get(json)?);
        let Some((which, rest)) = rest.split_first() else {
            return self.file.place(
                &self.file.all("targetScope").next().filter(|_| section == "$schema")?.tokens[..1],
            );
        };
        let json = match which {
            Segment::Key(key) => all.get(key)?,
            Segment::Index(index) => all.get(index)?,
        };
        let own = |keyword| self.file.find(keyword, which.as_key()?);
        match (section, rest) {
            ("resources", _) => {
                self.resource(resources::declaration(self.file, all, which)?, json, rest)
            }
            ("parameters", _) => self.declared(own("param")?, json, "defaultValue", rest),
            ("outputs", [copy, rest @ ..]) if copy.as_key() == Some("copy") => {
                let output = own("output")?;
                self.repeated(output.value(), &json["copy"], rest)
                    .or(self.file.place(output.head()))
            }
            ("outputs", _) => self.declared(own("output")?, json, "value", rest),
            ("variables", [index, rest @ ..])
                if which.as_key() == Some("copy") && own("var").is_none() =>
            {
                let json = index.get(json)?;
                let (tracer, variable) = self.symbol("var", json["name"].as_str()?, json)?;
                tracer.repeated(variable.value(), json, rest).or(tracer.file.place(variable.head()))
            }
            ("variables", _) => {
                let (tracer, variable) = self.symbol("var", which.as_key()?, &Json::Null)?;
                tracer.value(variable.value(), json, rest).or(tracer.file.place(variable.head()))
            }
            ("definitions", _) => {
                let (tracer, declared) = self.symbol("type", which.as_key()?, json)?;
                tracer.file.place(declared.head())
            }
            ("functions", [members, Segment::Key(name), ..]) => {
                let name = match json["namespace"].as_str()? {
                    "__bicep" => name.clone(),
                    namespace => format!("{namespace}.{name}"),
                };
                let function = rest[1].get(members.get(json)?)?;
                let (tracer, declared) = self.symbol("func", &name, function)?;
                tracer.file.place(declared.head())
            }
            ("asserts", _) => self.file.place(own("assert")?.head()),
            ("imports" | "extensions", _) => {
                let all: Vec<_> =
                    self.file.all("extension").chain(self.file.all("provider")).collect();
                let is_named =
                    |it: &&Declaration<'_>| it.tokens.iter().any(|it| it.word() == which.as_key());
                self.file.place(
                    all.iter().find(is_named).or(all.first().filter(|_| all.len() == 1))?.head(),
                )
            }
            _ => None,
        }
    }

    /// A module that is a JSON file is copied into its parent as it is.
    fn written_as_json(self, json: &Json, path: &[Segment]) -> Option<SourcePlace<'a>> {
        let document = Document::parse("", &*self.file.text).ok()?;
        let position = Some(document.locate(path)).filter(|it| it.path()[..] == *path)?;
        let is_same = document.to_json()["resources"] == json["resources"];
        Some(SourcePlace { file: self.file, span: position.span().filter(|_| is_same)? })
    }

    /// A parameter or an output, whose value is compiled into the member `key`.
    fn declared(
        self,
        declared: Declaration<'a>,
        json: &Json,
        key: &str,
        path: &[Segment],
    ) -> Option<SourcePlace<'a>> {
        let inside = path.split_first().filter(|(first, _)| first.as_key() == Some(key));
        let place = inside.and_then(|(_, rest)| self.value(declared.value(), &json[key], rest));
        place.or(self.file.place(declared.head()))
    }

    fn resource(
        self,
        declared: Declaration<'a>,
        json: &Json,
        path: &[Segment],
    ) -> Option<SourcePlace<'a>> {
        let (body, is_module) = (declared.body(), declared.keyword() == "module");
        let members = body.members();
        let keys: Vec<&str> = path.iter().map_while(Segment::as_key).collect();
        let whole = |key| self.file.place(syntax::member(&members, key)?.tokens);
        let place = match keys[..] {
            ["condition", ..] => body.condition.and_then(|it| self.file.place(it)),
            ["copy", "count", ..] => body.repeat.and_then(|it| self.file.place(it)),
            // Bicep sorts the dependencies, and adds those that it infers.
            ["dependsOn", ..] => None,
            ["properties", ..] if resources::is_of_extension(json) => {
                self.member(&members, &json["properties"], &path[1..])
            }
            ["type" | "apiVersion" | "metadata" | "copy" | "import" | "extension", ..] => None,
            ["scope" | "resourceGroup" | "subscriptionId", ..] => whole("scope"),
            ["properties", "template", ..] if is_module => (self.target(declared))
                .and_then(|module| module.template(&json["properties"]["template"], &path[2..])),
            ["properties", "parameters", ..] if is_module => (syntax::member(&members, "params"))
                .and_then(|given| {
                    self.argument(given, &json["properties"]["parameters"], &path[2..])
                }),
            ["properties", "extensionConfigs", ..] if is_module => whole("extensionConfigs"),
            _ => self.member(&members, json, path),
        };
        place.or(self.file.place(declared.head()))
    }

    /// One of a module's `params`. Each is compiled to `{"value": …}`, or to a loop that makes that.
    fn argument(self, given: Member<'a>, json: &Json, path: &[Segment]) -> Option<SourcePlace<'a>> {
        let inner = || {
            let (Shape::Object(members), [Segment::Key(name), rest @ ..]) =
                (syntax::shape(given.value), path)
            else {
                return None;
            };
            let argument = syntax::member(&members, name)?;
            self.member(&[Member { key: Some("value"), ..argument }], &json[name], rest)
                .or(self.file.place(argument.tokens))
        };
        inner().or(self.file.place(given.tokens))
    }

    /// The innermost part of `value` on `path`, if one is found that is less than the whole.
    fn value(
        self,
        mut value: &'a [Token],
        json: &Json,
        path: &[Segment],
    ) -> Option<SourcePlace<'a>> {
        let (step, rest) = path.split_first()?;
        for _ in 0..HOPS {
            match (syntax::shape(value), step) {
                (Shape::Object(members), _) => return self.member(&members, json, path),
                (Shape::Array(items), Segment::Index(index)) => {
                    let is_plain = items.iter().all(|item| !item[0].is("..."));
                    let compiled =
                        json.as_array().filter(|it| is_plain && it.len() == items.len())?;
                    let item = items.get(*index)?;
                    return self.value(item, &compiled[*index], rest).or(self.file.place(item));
                }
                // A variable that needs a runtime value is copied to where it is used.
                (Shape::Other([name]), _) => value = self.file.find("var", name.word()?)?.value(),
                _ => return None,
            }
        }
        None
    }

    fn member(
        self,
        members: &[Member<'a>],
        json: &Json,
        path: &[Segment],
    ) -> Option<SourcePlace<'a>> {
        let (key, rest) = path.split_first()?;
        let key = key.as_key()?;
        if let Some(member) = syntax::member(members, key) {
            return self
                .value(member.value, json.get(key)?, rest)
                .or(self.file.place(member.tokens));
        }
        // The members that are loops are compiled into one list.
        let (index, rest) = rest.split_first().filter(|_| key == "copy")?;
        let json = index.get(&json["copy"])?;
        let member = syntax::member(members, json["name"].as_str()?)?;
        self.repeated(member.value, json, rest).or(self.file.place(member.tokens))
    }

    /// A part of a loop, which is compiled to `{"count": …, "input": …}`.
    fn repeated(
        self,
        value: &'a [Token],
        json: &Json,
        path: &[Segment],
    ) -> Option<SourcePlace<'a>> {
        let Shape::Loop { head, body } = syntax::shape(value) else { return None };
        match path.first()?.as_key()? {
            "count" => self.file.place(head),
            "input" => self.value(body, &json["input"], &path[1..]).or(self.file.place(body)),
            _ => None,
        }
    }

    /// A variable, a type or a function: this file's own, or one that an import brought along.
    fn symbol(
        self,
        keyword: &str,
        name: &str,
        json: &Json,
    ) -> Option<(PathTracer<'a>, Declaration<'a>)> {
        let find =
            |tracer: PathTracer<'a>, name: &str| Some((tracer, tracer.file.find(keyword, name)?));
        // What has no name of its own in this file is called `_1.name`, by the number of its file.
        let Some((_, name)) = name.split_once('.') else {
            return find(self, name).or_else(|| {
                let (import, original) = self.import_of(name)?;
                find(self.target(import)?, original)
            });
        };
        let mut files = self.imported()?;
        if let Some(source) = json["metadata"]["__bicep_imported_from!"]["sourceTemplate"].as_str()
        {
            files.retain(|it| it.file.path == self.file.resolve(source));
        }
        let mut found = files.into_iter().filter_map(|tracer| find(tracer, name));
        found.next().filter(|_| found.next().is_none())
    }

    /// The `import { original as name }` that gives this name.
    fn import_of(self, name: &str) -> Option<(Declaration<'a>, &'a str)> {
        self.file.all("import").find_map(|import| {
            let items = syntax::items(import.tokens.get(1)?.inside('{')?);
            let item = items.into_iter().find(|item| item[item.len() - 1].is(name))?;
            Some((import, item[0].word()?))
        })
    }

    /// Every file that imports lead to, unless one of them is not a local Bicep file.
    fn imported(self) -> Option<Vec<PathTracer<'a>>> {
        let (mut found, mut waiting) = (Vec::<PathTracer<'a>>::new(), vec![self]);
        while let Some(tracer) = waiting.pop() {
            for import in tracer.file.all("import") {
                let next =
                    tracer.target(import).filter(|it| has_extension(&it.file.path, "bicep"))?;
                if found.iter().all(|it| it.file.path != next.file.path) {
                    found.push(next);
                    waiting.push(next);
                }
            }
        }
        Some(found)
    }

    fn target(self, named: Declaration<'_>) -> Option<PathTracer<'a>> {
        Some(PathTracer { file: self.sources.target(self.file, named)?, ..self })
    }
}
