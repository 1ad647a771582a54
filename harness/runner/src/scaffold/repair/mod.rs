//! Makes a report's Bicep compile, and keeps account of each change.
//!
//! The compiler says what is wrong. Each round mends all of that which it can, and compiles again.

mod graph;
mod leftovers;
mod stubs;
mod undeclared;

use std::collections::{BTreeMap, BTreeSet};

use armrepro_arm::{JsonPath, Scope};
use armrepro_engine::Document;

use super::bundle::{Bundle, CONFIG, base_name};
use crate::bicep::{Bicep, Diagnostics, Failure, syntax};
use crate::case::{BICEP, TEMPLATE};
use crate::files::pretty;
use crate::missing_mocks::get_or_create;
use crate::regex::regex;

/// How often one template is compiled at most.
const ROUNDS: usize = 8;

/// What stands before the lines that are added to a source.
const ADDED: &str = "\n// The report leaves these out.\n";

/// What was changed.
#[derive(Debug, Default)]
pub(super) struct Repairs {
    /// Each change, in words that can follow the template's origin.
    pub(super) notes: Vec<String>,
    /// The modules that deploy nothing here, as the report names them.
    pub(super) stubs: Vec<String>,
    /// The undeclared symbols that became existing resources.
    pub(super) existing: Vec<String>,
    /// Whether dots or blanks stood for a part of the template.
    pub(super) has_cuts: bool,
    /// The places that could not be mended, and are comments now.
    pub(super) dropped: Vec<String>,
}

/// One of the compiler's errors.
struct Complaint<'a> {
    line: usize,
    code: &'a str,
    message: &'a str,
}

/// A bundle in repair.
struct Workshop<'a> {
    bundle: &'a mut Bundle,
    repairs: &'a mut Repairs,
    /// Whether it comes from the thread. If not, it is the user's own, and nothing was cut from it.
    is_pasted: bool,
    /// The files that we wrote in place of a module.
    stub_files: BTreeSet<String>,
    /// The `targetScope` that we gave to a file which had none.
    scopes: BTreeMap<String, &'static str>,
}

/// Adds `template.json` to `bundle`. `scope` is where the report's command deploys, and `release` the compiler's.
///
/// Only a source that `is_pasted` may lose the parts that cannot be mended.
pub(super) fn compile(
    bundle: &mut Bundle,
    (bicep, release): (&Bicep, &dyn Fn() -> Option<String>),
    scope: Option<&Scope>,
    is_pasted: bool,
    repairs: &mut Repairs,
) -> Result<(), Failure> {
    let mut shop = Workshop {
        bundle,
        repairs,
        is_pasted,
        stub_files: BTreeSet::new(),
        scopes: BTreeMap::new(),
    };
    shop.guess_scope(scope);
    shop.stub_absent_files();
    shop.prepare_graph(release);
    let mut built = shop.bundle.build(bicep);
    // The source and its errors before anything was dropped, which are kept if that does not help.
    let mut whole = None;
    for _ in 1..ROUNDS {
        let Err(Failure::Refused(errors)) = &built else { break };
        let before = shop.bundle.clone();
        let complaints = by_file(errors);
        shop.mend(&complaints, release);
        let is_stuck = *shop.bundle == before;
        if is_stuck && is_pasted {
            shop.each_file(&complaints, Workshop::drop_leftovers);
        }
        if *shop.bundle == before {
            break;
        }
        let refusal = std::mem::replace(&mut built, shop.bundle.build(bicep));
        if is_stuck {
            whole.get_or_insert((before, refusal));
        }
    }
    let deploys = regex!(r"(?m)^\s*(resource \w+ '[^']*' =|module|output)\s");
    let is_left = deploys.is_match(shop.source(BICEP).split(ADDED).next().unwrap_or_default());
    if let Some((bundle, refusal)) = whole.filter(|_| built.is_err() || !is_left) {
        (*shop.bundle, built) = (bundle, refusal);
    } else if !shop.repairs.dropped.is_empty() {
        let places = shop.repairs.dropped.join(", ");
        shop.repairs.notes.push(format!("what does not compile is now a comment: {places}"));
        shop.repairs.has_cuts = true;
    }
    for (file, scope) in shop.scopes.iter().filter(|(_, scope)| **scope != "resourceGroup") {
        shop.repairs.notes.push(format!("{file} had no targetScope; it is now '{scope}'"));
    }
    shop.bundle.texts.insert(TEMPLATE.into(), built?);
    Ok(())
}

type Complaints<'a> = BTreeMap<&'a str, Vec<Complaint<'a>>>;

fn by_file(errors: &Diagnostics) -> Complaints<'_> {
    let mut by_file = Complaints::new();
    for (location, code, message) in errors.iter() {
        let line = location.position.unwrap_or_default().0;
        by_file.entry(base_name(&location.file)).or_default().push(Complaint {
            line,
            code,
            message,
        });
    }
    by_file
}

impl Workshop<'_> {
    fn mend(&mut self, complaints: &Complaints<'_>, release: &dyn Fn() -> Option<String>) {
        // No repair moves a line, so the numbers hold for all of them.
        self.each_file(complaints, |shop, file, complaints| {
            shop.enable_features(complaints);
            shop.respell_graph(file, complaints, release);
            shop.stub_refused_modules(file, complaints);
            shop.complete_cut_modules(file, complaints);
            shop.retype_stubs(complaints);
            shop.name_modules(file, complaints);
            shop.follow_scope(file, complaints);
            shop.adopt_children(file, complaints);
            shop.declare(file, complaints);
            shop.drop_strays(file, complaints);
        });
    }

    fn each_file(
        &mut self,
        complaints: &Complaints<'_>,
        repair: impl Fn(&mut Self, &str, &[Complaint<'_>]),
    ) {
        for (file, complaints) in complaints {
            if self.bundle.texts.contains_key(*file) {
                repair(self, file, complaints);
            }
        }
    }

    fn source(&self, file: &str) -> String {
        self.bundle.texts.get(file).cloned().unwrap_or_default()
    }

    fn append(&mut self, file: &str, lines: &str) {
        let source = self.bundle.texts.entry(file.into()).or_default();
        if !source.contains(ADDED) {
            source.push_str(if source.ends_with('\n') { "" } else { "\n" });
            source.push_str(ADDED);
        }
        source.push_str(lines);
    }

    /// Switches on the experimental features that the compiler asks for.
    fn enable_features(&mut self, complaints: &[Complaint<'_>]) {
        let asks = regex!(r#"requires enabling EXPERIMENTAL feature "(\w)(\w+)""#);
        let Ok(mut config) = Document::parse("", self.source(CONFIG)).map(|it| it.to_json()) else {
            return;
        };
        for found in complaints.iter().filter_map(|it| asks.captures(it.message)) {
            let name = format!("{}{}", found[1].to_lowercase(), &found[2]);
            let path = JsonPath::of(["experimentalFeaturesEnabled", &name]);
            if let Some(flag) = get_or_create(&mut config, &path).filter(|it| **it != true) {
                *flag = true.into();
                self.bundle.texts.insert(CONFIG.into(), pretty(&config));
                self.repairs.notes.push(format!("the experimental feature {name} is switched on"));
            }
        }
    }

    /// Takes the scope of the command, unless the source is plainly a module for a resource group.
    fn guess_scope(&mut self, scope: Option<&Scope>) {
        let source = self.source(BICEP);
        let scope = match scope {
            _ if regex!(r"\bresourceGroup\(\)").is_match(&source) => return,
            Some(Scope::Tenant) => "tenant",
            Some(Scope::ManagementGroup(_)) => "managementGroup",
            _ if regex!(r"\bmanagementGroup\(").is_match(&source) => "managementGroup",
            Some(Scope::Subscription(_)) => "subscription",
            _ if source.contains("deployment().location") => "subscription",
            _ => return,
        };
        self.set_scope(BICEP, scope);
    }

    /// Takes the scope that the compiler permits for a resource or a module.
    fn follow_scope(&mut self, file: &str, complaints: &[Complaint<'_>]) {
        let refusals = complaints.iter().filter(|it| ["BCP134", "BCP135"].contains(&it.code));
        // Until a resource group is valid, a module in it is refused too.
        let refusals = refusals.filter(|it| !it.message.starts_with("Scope \"resource\""));
        let permitted: Vec<&str> =
            refusals.filter_map(|it| Some(it.message.split_once("Permitted scopes")?.1)).collect();
        let fits =
            |scope: &&str| permitted.iter().all(|list| list.contains(&format!("\"{scope}\"")));
        let scope =
            ["resourceGroup", "subscription", "managementGroup", "tenant"].into_iter().find(fits);
        if let Some(scope) = scope.filter(|_| !permitted.is_empty()) {
            self.set_scope(file, scope);
        }
    }

    fn set_scope(&mut self, file: &str, scope: &'static str) {
        let (source, line) = (self.source(file), |scope| format!("targetScope = '{scope}'\n"));
        match self.scopes.get(file) {
            Some(old) => drop(
                self.bundle.texts.insert(file.into(), source.replace(&line(*old), &line(scope))),
            ),
            None if target_scope(&source).is_some() => return,
            None => self.append(file, &line(scope)),
        }
        self.scopes.insert(file.into(), scope);
    }

    /// Comments out the lines that declare nothing, and each later declaration of one name.
    fn drop_strays(&mut self, file: &str, complaints: &[Complaint<'_>]) {
        let source = self.source(file);
        let strays = complaints.iter().filter(|it| ["BCP007", "BCP016"].contains(&it.code));
        let mut dropped = BTreeSet::from_iter(strays.map(|it| it.line));
        self.repairs.has_cuts |= !dropped.is_empty();
        if complaints.iter().any(|it| it.code == "BCP028") {
            let line = |offset: usize| source[..offset].matches('\n').count() + 1;
            let (tokens, mut seen) = (syntax::tokens(&source).unwrap_or_default(), BTreeSet::new());
            for it in syntax::declarations(&tokens) {
                let is_repeated = ["resource", "module", "var", "param"].contains(&it.keyword())
                    && !seen.insert(it.name());
                let spans = [it.decorators, it.tokens]
                    .into_iter()
                    .filter_map(syntax::span)
                    .filter(|_| is_repeated);
                dropped.extend(spans.flat_map(|span| line(span.start)..=line(span.end)));
            }
        }
        let Some(first) = dropped.first() else { return };
        self.repairs.notes.push(format!(
            "from line {first}, what {file} repeats or does not declare is now a comment"
        ));
        self.comment_out(file, &dropped);
    }

    fn comment_out(&mut self, file: &str, dropped: &BTreeSet<usize>) {
        let source = self.source(file);
        let lines = (1..).zip(source.split('\n'));
        let lines =
            lines.map(
                |(number, line)| {
                    if dropped.contains(&number) { format!("// {line}") } else { line.into() }
                },
            );
        self.bundle.texts.insert(file.into(), Vec::from_iter(lines).join("\n"));
    }

    /// Names the modules that have no name, which an older compiler asks for.
    fn name_modules(&mut self, file: &str, complaints: &[Complaint<'_>]) {
        let head = regex!(r"^(\s*module\s+(\w+)\s.*\{)\s*$");
        let mut lines: Vec<String> = self.source(file).split('\n').map(String::from).collect();
        for complaint in
            complaints.iter().filter(|it| it.code == "BCP035" && it.message.contains("\"name\""))
        {
            let Some(line) = complaint.line.checked_sub(1).and_then(|index| lines.get_mut(index))
            else {
                continue;
            };
            let Some(found) = head.captures(line).filter(|it| !it[1].contains("[for ")) else {
                continue;
            };
            self.repairs
                .notes
                .push(format!("the module {} got a name, which this Bicep needs", &found[2]));
            *line = format!("{} name: '{}'", &found[1], &found[2]);
        }
        self.bundle.texts.insert(file.into(), lines.join("\n"));
    }
}

/// The `targetScope` that a source states.
fn target_scope(source: &str) -> Option<&str> {
    Some(regex!(r"(?m)^\s*targetScope\s*=\s*'(\w+)'").captures(source)?.get(1)?.as_str())
}

/// An empty value of a Bicep type.
fn empty_value(kind: &str) -> &'static str {
    match kind {
        "array" => "[]",
        "object" => "{}",
        "bool" => "false",
        "int" => "0",
        _ => "''",
    }
}

/// The type that the uses of `name` suggest. `name` is a regular expression.
fn type_by_use(source: &str, name: &str) -> &'static str {
    // A key that is no loop's index is text.
    let by_key = regex_lite::Regex::new(&format!(r"\b{name}\[([A-Za-z_]\w*)\]")).ok();
    let is_index = |key: &str| regex!(r"(?i)^[ijkn]$|index|idx|count|number").is_match(key);
    let is_looped = |key: &str| {
        source.contains(&format!(" {key}) in ")) || source.contains(&format!("for {key} in range("))
    };
    let key = by_key.and_then(|it| it.captures(source));
    if key.is_some_and(|it| !is_index(&it[1]) && !is_looped(&it[1])) {
        return "object";
    }
    let uses = [
        (r"\bin\s+NAME\s*:|\bNAME\[[\w %*+-]+\]|length\(NAME\)", "array"),
        (r"\bNAME[.\[]|[tT]ags:\s*NAME\b|(union|items)\(NAME\b", "object"),
        (r"(if\s*\(|&&|\|\|)\s*!?NAME\s*(\)|&&|\|\|)|(:|=)\s*\(?!?NAME\)?\s+\?\s|!NAME\s", "bool"),
        (r"range\(\d+,\s*NAME\)|\bNAME [%*+<>-] \d", "int"),
    ];
    let used = |usage: &str| {
        regex_lite::Regex::new(&usage.replace("NAME", name)).is_ok_and(|it| it.is_match(source))
    };
    uses.iter().find(|(usage, _)| used(usage)).map_or("string", |(_, kind)| kind)
}
