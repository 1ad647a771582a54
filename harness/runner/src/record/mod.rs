//! `serve --record`: what the clients did, as the steps of a case.

mod disguise;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use armrepro_arm::{ArmError, DEFAULT_SCOPE, DefectSet, Method, Mode, Scope, Time, id};
use armrepro_engine::{DEFAULT_NAME, Operation, Outcome, Parameters, Secrets, Status};
use armrepro_serve::ClientWork;
use serde_json::{Map, Value as Json, json};

use self::disguise::Disguise;
use crate::case::steps::STEPS;
use crate::case::{
    CASE, EXPECTED, MOCKS, MockFiles, Scenario, ScenarioRun, ScenarioStep, Target, Transport,
    no_template,
};
use crate::error::Result;
use crate::error_pattern;
use crate::files::{JsonFile, Layers, Root, parameters_file, pretty, write_folder};
use crate::mask::Mask;
use crate::reduce::draft::flatten;

/// The work that a case can repeat, in the order in which it ended.
#[derive(Default)]
pub(crate) struct Recording {
    steps: Vec<RecordedStep>,
    /// How much was left out, by the reason.
    left_out: BTreeMap<&'static str, usize>,
}

struct RecordedStep {
    work: ClientWork,
    status: Status,
    error: Option<ArmError>,
    end: Time,
}

/// The files of a case, by name.
#[derive(Default)]
struct RecordedFiles(BTreeMap<PathBuf, String>);

impl Recording {
    /// Notes `work`, which has no outcome if armrepro could not do it.
    pub(crate) fn add(&mut self, work: &ClientWork, outcome: Option<&Outcome>) {
        let Some(Outcome { status, error, end, .. }) = outcome else {
            return self.leave_out("armrepro could not do them");
        };
        let is_linked =
            work.template.is_none() || work.parameters.settings.contains_key("parametersLink");
        if work.operation.has_template() && is_linked {
            return self.leave_out("they link to their template or parameters");
        }
        if *status == Status::Rejected
            && error.iter().any(|it| it.code.as_deref() == Some("DeploymentActive"))
        {
            return self.leave_out("they overlapped another, which steps never do");
        }
        // An action that succeeds changes nothing in the mocks.
        if status.is_success()
            && work.request.call.as_ref().is_some_and(|it| it.method == Method::Post)
        {
            return;
        }
        // The Azure CLI validates before each deployment, which then validates again.
        let text =
            |work: &ClientWork| work.template.as_ref().map(|template| template.text().to_owned());
        self.steps.pop_if(|last| {
            (last.status, work.operation) == (Status::Valid, Operation::Deploy)
                && (&last.work.request.scope, &last.work.parameters.entries)
                    == (&work.request.scope, &work.parameters.entries)
                && text(&last.work) == text(work)
        });
        if self.steps.len() == STEPS {
            return self.leave_out("a case has no room for more steps");
        }
        self.steps.push(RecordedStep {
            work: work.clone(),
            status: *status,
            error: error.clone(),
            end: *end,
        });
    }

    fn leave_out(&mut self, reason: &'static str) {
        *self.left_out.entry(reason).or_default() += 1;
    }

    /// Writes the case into `folder`, and gives what the user should know of it.
    ///
    /// The server began as `served` does, ran under `defects`, and met `secrets`.
    pub(crate) fn write(
        &self,
        folder: &Path,
        served: &Scenario,
        defects: &DefectSet,
        secrets: &Secrets,
    ) -> Result<Vec<String>> {
        let left_out = self
            .left_out
            .iter()
            .map(|(reason, count)| format!("{count} of the requests are not recorded: {reason}"));
        let mut remarks: Vec<String> = left_out.collect();
        let Some(last) = self.steps.last() else {
            remarks.push(format!(
                "nothing was deployed or written, so there is no case in {}",
                folder.display()
            ));
            return Ok(remarks);
        };
        let disguise = Disguise::new(served, self.steps.iter().map(|step| &step.work), secrets);
        let (mut files, mut scenario) = (RecordedFiles::default(), served.clone());
        if served.mocks.layers().next().is_some() {
            let text = pretty(&disguise.json(&flatten(&served.mocks)));
            let layers = Layers::new([JsonFile::parse(MOCKS.as_ref(), &text)?])?;
            scenario.mocks = MockFiles::resolve(layers, &Root::Anywhere)?;
            files.0.insert(MOCKS.into(), text);
        }
        let (mut entries, mut end) = (Vec::new(), Time::default());
        for step in &self.steps {
            let (entry, replayed) = step.write(&mut files, &disguise, end)?;
            entries.push(entry);
            scenario.steps.push(replayed);
            end = step.end;
        }
        let title = "What a script did under armrepro serve";
        files
            .0
            .insert(CASE.into(), pretty(&json!({"version": 2, "title": title, "steps": entries})));

        // What is derived from a secret differs in the replay, so the replay's details are the ones to assert.
        let replay = scenario.run(defects, Transport::InProcess).ok().filter(|run| {
            (run.step, run.outcome.status) == (self.steps.len(), last.status)
                && codes(run.outcome.error.as_ref()) == codes(last.error.as_ref())
        });
        let correct = replay.as_ref().map_or_else(
            || ending(last.status, last.error.clone(), &Mask::new(secrets)),
            expectation,
        );
        files.0.insert(
            EXPECTED.into(),
            format!(
                "// How the script ended. If that is a bug, say here what should happen.\n{}",
                pretty(&json!({"correct": correct}))
            ),
        );
        write_folder(folder, files.0)?;
        if replay.is_none() {
            remarks.push(format!(
                "the case in {} does not end as the script did: the ending depends on a secret's value, on \
                 requests that overlapped, or on one that is not recorded",
                folder.display()
            ));
        }
        Ok(remarks)
    }
}

impl RecordedStep {
    /// Adds this step's files. It gives its entry in `case.json`, and the same as it will be loaded.
    fn write(
        &self,
        files: &mut RecordedFiles,
        disguise: &Disguise,
        previous_end: Time,
    ) -> Result<(Json, ScenarioStep)> {
        let ClientWork { operation, template, parameters, start, .. } = &self.work;
        let (mut entry, mut step) = (Map::new(), ScenarioStep::new(no_template()));
        if let Some(template) = template {
            let text = disguise::template(template);
            step = ScenarioStep::new(JsonFile::parse("template.json".as_ref(), &text)?);
            entry.insert("template".into(), files.add("template", text).into());
        }
        let settings = parameters
            .settings
            .iter()
            .filter(|(key, _)| Parameters::SETTINGS.contains(&key.as_str()));
        step.parameters.settings = disguise.members(settings);
        step.parameters.entries = disguise.members(&parameters.entries);
        if !step.parameters.entries.is_empty() || !step.parameters.settings.is_empty() {
            entry.insert(
                "parameters".into(),
                files.add("parameters", pretty(&parameters_file(&step.parameters))).into(),
            );
        }
        (step.operation, step.target) = (*operation, target(&self.work, disguise));
        if !matches!(operation, Operation::Deploy | Operation::Request) {
            entry.insert("operation".into(), json!(operation));
        }
        entry.extend(json!(step.target).as_object_mut().map(std::mem::take).unwrap_or_default());
        // With the same times, `utcNow()` and `newGuid()` give what they gave to the script.
        step.wait = Time(start.0.saturating_sub(previous_end.0)).seconds();
        entry.insert("wait".into(), step.wait.into());
        step.status = Some(self.status).filter(|status| !status.is_success());
        entry.extend(step.status.map(|status| ("status".into(), json!(status))));
        Ok((entry.into(), step))
    }
}

impl RecordedFiles {
    /// The name of a file with this `text`: one that is there already, or else a new one that starts with `stem`.
    fn add(&mut self, stem: &str, text: String) -> String {
        let mut names = (1..).map(|number| format!("{stem}-{number}.json"));
        let name = names
            .find(|name| self.0.get(Path::new(name)).is_none_or(|other| *other == text))
            .unwrap_or_default();
        self.0.insert(name.clone().into(), text);
        name
    }
}

/// The keys of the step that repeats `work`, less those that have their default.
fn target(work: &ClientWork, disguise: &Disguise) -> Target {
    let request = &work.request;
    let written =
        |scope: &Scope| if *scope == Scope::Tenant { "/".into() } else { scope.to_string() };
    let stack = request.stack.as_ref().map(|stack| {
        let mut settings =
            json!({"name": stack.name, "actionOnUnmanage": stack.action_on_unmanage});
        if stack.deny_settings != Default::default() {
            settings["denySettings"] = json!(stack.deny_settings);
        }
        if stack.scope != request.scope {
            settings["scope"] = written(&stack.scope).into();
        }
        settings
    });
    let mut call = request.call.clone();
    call.iter_mut().flat_map(|call| &mut call.body).for_each(|body| *body = disguise.json(body));
    Target {
        scope: (request.scope != Scope::default()).then(|| written(&request.scope)),
        mode: Some(request.mode).filter(|mode| *mode != Mode::default()),
        name: Some(request.name.clone()).filter(|name| name != DEFAULT_NAME && stack.is_none()),
        location: request.location.clone(),
        stack,
        request: call,
    }
}

/// The code of each error in a tree.
fn codes(error: Option<&ArmError>) -> Vec<Option<&str>> {
    let Some(error) = error else { return Vec::new() };
    let inner = error.details.iter().flat_map(|detail| codes(Some(detail)));
    [error.code.as_deref()].into_iter().chain(inner).collect()
}

fn ending(status: Status, error: Option<ArmError>, mask: &Mask) -> Json {
    let mut ending = json!({"status": status});
    if let Some(mut error) = error {
        mask.error(&mut error);
        ending["error"] = error_pattern::pattern(&error);
    }
    ending
}

/// The ending of `run`, its plain outputs, and the resources that it deletes and leaves.
fn expectation(run: &ScenarioRun) -> Json {
    let mask = Mask::new(&run.outcome.secrets);
    let mut expectation = ending(run.outcome.status, run.outcome.error.clone(), &mask);
    for (name, output) in run.outcome.outputs.iter().flatten() {
        expectation["outputs"][name] = match &output["value"] {
            Json::String(text) if mask.text(text) == *text && !text.contains(['*', '\\']) => {
                text.as_str().into()
            }
            plain @ (Json::Bool(_) | Json::Number(_)) => plain.clone(),
            _ => json!({"$absent": false}),
        };
    }
    let deletions = run.outcome.calls.iter().filter(|call| call.method == Some(Method::Delete));
    let (left, gone) = (run.cloud.written(), json!({"$absent": true}));
    let ids = deletions
        .map(|call| (&call.path, gone.clone()))
        .chain(left.keys().map(|id| (id, json!({}))));
    for (id, pattern) in
        ids.filter(|(id, _)| *id != DEFAULT_SCOPE && !id.contains('*') && mask.text(id) == **id)
    {
        expectation["resources"][id::shorten(id, &Scope::default())] = pattern;
    }
    expectation
}
