//! All that `new` is given, read: the issue, the files of the command line, and the evidence.

use std::path::Path;

use armrepro_arm::Scope;
use armrepro_engine::Operation;
use serde_json::Value as Json;

use super::bundle::Bundle;
use super::candidate::Candidate;
use super::command::QuotedCommand;
use super::evidence::{self, Resources};
use super::finding::ThreadContext;
use super::ids::ForeignIds;
use super::issue::{self, Block, BlockKind, Issue};
use super::loaded::{LoadedTemplate, Unloadable};
use super::report::Symptoms;
use super::setup::Setup;
use super::{NewOptions, excerpt};
use crate::error::{Error, Result};
use crate::files::{self, JsonFile};
use crate::regex::regex;
use crate::terminal::counted;

/// The most templates that are taken from one thread.
const TEMPLATES: usize = 20;

const GRAPH_ADVICE: &str = "Graph's built-in extension is retired, and this Bicep takes the extension only from a registry: \
    run `new` again with --restore, or name an older Bicep with --bicep (0.29.47 has it built in)";

pub(super) struct Thread {
    pub(super) issue: Issue,
    blocks: Vec<Block>,
    /// The files of `--evidence`.
    evidence: Vec<Block>,
    command: QuotedCommand,
    /// The template of the command line, then those of the thread.
    candidates: Vec<Candidate>,
    scope: Option<Scope>,
}

pub(super) enum Templates {
    /// At least one, the case's own first.
    Loaded(Vec<LoadedTemplate>),
    /// None can be run. With a `refusal` there is not even a source to keep.
    Unusable { bundle: Bundle, supply: String, refusal: Option<Error> },
}

impl Thread {
    pub(super) fn read(options: &NewOptions, notes: &mut Vec<String>) -> Result<Thread> {
        let mut issue = options.issue.as_deref().map(read_issue).transpose()?.unwrap_or_default();
        let mut given = options.template.as_deref().map(Candidate::from_file).transpose()?;
        let parameters =
            options.parameters.as_deref().map(|path| options.bicep.parameters(path)).transpose()?;
        let mut parameters = parameters.map(|values| files::parameters_file(&values).to_string());
        let mut evidence = options
            .evidence
            .iter()
            .map(|path| files::read_text(path))
            .collect::<Result<Vec<_>>>()?;
        let mut scope = options.scope.as_ref().map(|scope| format!("{scope}/"));

        let as_given = given.as_ref().map(|given| given.bundle.clone());
        let sources = given.iter_mut().flat_map(|given| given.bundle.texts.values_mut());
        let texts = scope
            .iter_mut()
            .chain(issue.texts())
            .chain(sources)
            .chain(&mut parameters)
            .chain(&mut evidence);
        let mut texts: Vec<&mut String> = texts.collect();
        let ids = ForeignIds::find(texts.iter().map(|text| text.as_str()));
        if ids.count() > 0 {
            texts.iter_mut().for_each(|text| **text = ids.replace(text));
            notes.push(format!(
                "replaced {} by ours",
                counted(ids.count(), "subscription or tenant id")
            ));
        }
        if let Some(given) = given.as_mut().filter(|given| Some(&given.bundle) != as_given.as_ref())
        {
            given.source = None;
        }

        let mut blocks = issue.blocks();
        let is_template =
            |block: &Block| matches!(block.kind, BlockKind::Template | BlockKind::Bicep);
        // An export that stands alone is what was deployed.
        if given.is_none() && !blocks.iter().any(is_template) {
            blocks
                .iter_mut()
                .filter(|it| it.kind == BlockKind::Exported)
                .for_each(|it| it.kind = BlockKind::Template);
        }
        let mut candidates = candidates(given, &blocks)?;
        if candidates.len() > TEMPLATES {
            notes.push(format!(
                "of {} templates, the first {TEMPLATES} are taken",
                candidates.len()
            ));
            candidates.truncate(TEMPLATES);
        }
        if let Some((first, text)) = candidates.first_mut().zip(parameters) {
            first.parameters =
                Some(Block { post: 0, line: 1, name: None, kind: BlockKind::Parameters, text });
        }
        Ok(Thread {
            evidence: options
                .evidence
                .iter()
                .zip(evidence)
                .map(|(path, text)| evidence_block(path, text))
                .collect::<Result<_>>()?,
            scope: scope.map(|scope| scope.parse().map_err(Error::new)).transpose()?,
            command: issue.command(),
            issue,
            blocks,
            candidates,
        })
    }

    pub(super) fn context(&self) -> ThreadContext {
        ThreadContext {
            speaks_of_failure: self.issue.speaks_of_failure(&self.blocks),
            speaks_of_wrong_result: self.issue.speaks_of_wrong_result(&self.blocks),
            predates_bicep_29: self
                .issue
                .bicep_version()
                .is_some_and(|it| regex!(r"^0\.(1?\d|2[0-8])\.").is_match(&it)),
            compiler_error: self.issue.compiler_error(),
            left_out: Vec::new(),
        }
    }

    /// What the evidence says went wrong, or else what the description says, or else anyone.
    pub(super) fn reported(&self) -> Symptoms {
        self.reported_for(&[])
    }

    fn reported_for(&self, own: &[Block]) -> Symptoms {
        let description = self.blocks.iter().filter(|block| block.post == 0);
        let sources =
            [issue::reported(&self.evidence), issue::reported(own), issue::reported(description)];
        let found = sources.into_iter().find(|it| !it.is_empty());
        found.unwrap_or_else(|| issue::reported(self.evidence.iter().chain(&self.blocks)))
    }

    /// Compiles and reads the candidates. What is changed or passed over is said in `notes`.
    pub(super) fn templates(
        &self,
        options: &NewOptions,
        context: &mut ThreadContext,
        notes: &mut Vec<String>,
    ) -> Result<Templates> {
        let (mut templates, mut unusable) = (Vec::<LoadedTemplate>::new(), None);
        if self.candidates.first().is_some_and(Candidate::is_bicep) {
            options.bicep.find()?;
            if let Some((theirs, ours)) =
                self.issue.bicep_version().zip(options.bicep.version().ok()).filter(|(a, b)| a != b)
            {
                notes.push(format!("the report names Bicep {theirs}, and this is {ours}, which may emit other JSON; --bicep names another"));
            }
        }
        for candidate in &self.candidates {
            let scope = self.scope.as_ref().or(self.command.scope.as_ref());
            match LoadedTemplate::load(
                candidate.clone(),
                &options.bicep,
                scope,
                templates.first(),
                notes,
            ) {
                Ok(mut loaded) => {
                    (loaded.setup, loaded.mocks) = self.surroundings(options, Some(&loaded))?;
                    if templates.is_empty() {
                        loaded.assign(&self.command.assignments);
                        loaded.reported = self.reported_for(&candidate.reports);
                        if loaded.reported.is_empty() && self.issue.speaks_of_what_if() {
                            loaded.setup.operation = Operation::WhatIf;
                        }
                    }
                    templates.push(loaded);
                }
                Err(failure) => {
                    let Unloadable { bundle, error, is_sources_fault } = *failure;
                    let needs_graph = bundle
                        .texts
                        .values()
                        .any(|text| regex!(r"(?mi)^\s*extension\s.*graph").is_match(text));
                    let is_retired = needs_graph
                        && options
                            .bicep
                            .version()
                            .is_ok_and(|it| !regex!(r"^0\.([12]?\d|3[012])\.").is_match(&it));
                    if !is_sources_fault && !is_retired && templates.is_empty() {
                        return Err(error);
                    }
                    let supply = match is_retired {
                        true => GRAPH_ADVICE.into(),
                        false if candidate.is_bicep() => {
                            "mend the template's Bicep, and compile it with `armrepro build`".into()
                        }
                        false => "mend the template's JSON".into(),
                    };
                    // The user's own file is theirs to mend, where it is.
                    if candidate.post.is_none() && !is_retired {
                        let supply = format!("mend {}", candidate.origin);
                        return Ok(Templates::Unusable { bundle, supply, refusal: Some(error) });
                    }
                    notes.push(format!(
                        "the template at {} is left out:\n{error}",
                        candidate.origin
                    ));
                    context
                        .left_out
                        .extend((candidate.post == Some(0)).then(|| candidate.origin.clone()));
                    unusable.get_or_insert(Templates::Unusable { bundle, supply, refusal: None });
                    if candidate.post.is_none() {
                        break;
                    }
                }
            }
        }
        if !templates.is_empty() {
            return Ok(Templates::Loaded(templates));
        }
        let cause = "no code block in it holds a Bicep or ARM template. Give one with --template";
        Ok(unusable.unwrap_or_else(|| Templates::Unusable {
            bundle: Bundle::default(),
            supply: "get the template, and give it to `new` with --template".into(),
            refusal: Some(Error::in_file(options.issue.as_deref().unwrap_or(Path::new("")), cause)),
        }))
    }

    /// How a template is run, and the mocks that the evidence gives.
    pub(super) fn surroundings(
        &self,
        options: &NewOptions,
        loaded: Option<&LoadedTemplate>,
    ) -> Result<(Setup, Json)> {
        let all = || self.blocks.iter().chain(&self.evidence);
        let mut resources = Resources::new();
        for block in all() {
            if let BlockKind::Resources(more) = &block.kind {
                resources.extend(more.iter().cloned());
            }
        }
        let QuotedCommand { operation, mode, name, location, stack, .. } = self.command.clone();
        let scope = self.scope_of(loaded, &resources);
        for block in all().filter(|block| block.kind == BlockKind::Exported) {
            let path = block
                .name
                .as_deref()
                .map(Path::new)
                .or(options.issue.as_deref())
                .unwrap_or(Path::new(""));
            let text =
                excerpt::json(&block.text).map_or(block.text.clone(), |json| json.to_string());
            let group =
                Some(scope.clone()).filter(|it| it.resource_group().is_some()).unwrap_or_default();
            match JsonFile::parse(path, text).and_then(|file| evidence::exported(&file, &group)) {
                Ok(more) => resources.extend(more),
                Err(error) if self.evidence.contains(block) => return Err(error),
                // What someone pasted and called an export need not be one.
                Err(_) => {}
            }
        }
        let (mocks, in_group) =
            (evidence::mocks(&resources, &scope), scope.resource_group().is_some());
        let mode = if in_group { mode } else { Default::default() };
        let location = location.filter(|_| !in_group);
        Ok((Setup { scope, mode, name, location, stack, operation, ..Setup::default() }, mocks))
    }

    /// A compiled template knows its kind of scope, and the command or the evidence knows the name.
    fn scope_of(&self, loaded: Option<&LoadedTemplate>, resources: &Resources) -> Scope {
        let own = loaded.map(|loaded| loaded.view.target_scope()).unwrap_or_default();
        let is_sure = loaded.is_some_and(|it| {
            it.is_bicep() || it.template.document.text().contains("resourceGroup()")
        });
        let is_alike =
            |scope: &Scope| std::mem::discriminant(scope) == std::mem::discriminant(&own);
        let commanded = self
            .command
            .scope
            .clone()
            .filter(|it| if is_alike(it) { self.command.names_scope } else { !is_sure });
        let evident = evidence::group_of(resources).filter(is_alike);
        self.scope.clone().or(commanded).or(evident).unwrap_or(own.clone())
    }
}

fn read_issue(path: &Path) -> Result<Issue> {
    let (name, text) = match path.to_str() {
        Some("-") => {
            (Path::new("stdin"), files::read_stream(Path::new("stdin"), std::io::stdin())?)
        }
        _ => (path, files::read_text(path)?),
    };
    Issue::parse(&text).map_err(|error| {
        let cause = format!(
            "this is not the JSON of `gh issue view --json title,body,url,comments`: {error}"
        );
        Error::at(name, (error.line(), error.column()), cause)
    })
}

fn evidence_block(path: &Path, text: String) -> Result<Block> {
    let mut block = Block { name: Some(path.display().to_string()), ..Block::of_file(text) };
    match block.kind {
        BlockKind::Errors(_) | BlockKind::Changes(_) | BlockKind::Resources(_) => {}
        BlockKind::Template => block.kind = BlockKind::Exported,
        // An empty list says that there is nothing.
        _ if block.text.trim() == "[]" => {}
        _ => {
            if block.text.trim_start().starts_with(['{', '[']) {
                JsonFile::parse(path, block.text)?;
            }
            let cause = "this is no evidence that armrepro reads. Give what `az resource show`, `az resource list`, \
                `az deployment operation group list`, `az group export` or a what-if printed, or an error";
            return Err(Error::in_file(path, cause));
        }
    }
    Ok(block)
}

/// The thread's templates, with `given` in place of the description's first.
fn candidates(given: Option<Candidate>, blocks: &[Block]) -> Result<Vec<Candidate>> {
    let mut candidates = Candidate::from_thread(blocks)?;
    let Some(mut given) = given else { return Ok(candidates) };
    if candidates.first().is_some_and(|first| first.post == Some(0)) {
        let first = candidates.remove(0);
        (given.parameters, given.reports) = (first.parameters, first.reports);
    } else {
        given.parameters =
            blocks.iter().find(|block| block.post == 0 && block.is_parameters()).cloned();
    }
    candidates.insert(0, given);
    Ok(candidates)
}
