//! A case as one JSON value, so that one kind of edit can remove any part of it.
//!
//! ```text
//! {"steps": [{"template", "parameters", "settings", "operation", "mocks", "wait", "status"}], "mocks", "scope", "mode", "name", "location", "version"}
//! ```
//!
//! What has its default is left out.

use std::path::Path;

use armrepro_arm::{JsonPath, Mode, Scope};
use armrepro_engine::{DEFAULT_NAME, Parameters, TemplateView};
use armrepro_mocks::builtin_names;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::case::{MOCKS, MockFiles, Scenario, ScenarioStep, TEMPLATE};
use crate::files::{JsonFile, Layers, Root};

/// The draft of `scenario`.
pub(super) fn of(scenario: &Scenario) -> Json {
    let step = |step: &ScenarioStep| {
        without_nulls(json!({
            "template": step.template.document.to_json(),
            "parameters": step.parameters.entries,
            "settings": Some(&step.parameters.settings).filter(|settings| !settings.is_empty()),
            "operation": step.operation,
            "mocks": step.mocks.as_ref().map(flatten),
            "wait": Some(step.wait).filter(|wait| *wait > 0.0),
            "status": step.status,
            "target": Some(&step.target).filter(|target| **target != Default::default()),
        }))
    };
    without_nulls(json!({
        "steps": scenario.steps.iter().map(step).collect::<Json>(),
        "mocks": flatten(&scenario.mocks),
        "scope": scope_setting(&scenario.scope),
        "version": scenario.version,
        "name": Some(&scenario.steps[0].name).filter(|name| *name != DEFAULT_NAME),
        "location": scenario.steps[0].location,
        "mode": Some(scenario.mode).filter(|mode| *mode != Mode::default()),
    }))
}

/// What `draft` runs, if it is still a valid case.
pub(super) fn scenario(draft: &Json) -> Option<Scenario> {
    let source = |name: &str, json: &Json| JsonFile::parse(Path::new(name), json.to_string()).ok();
    let mocks = |json: &Json| {
        MockFiles::resolve(Layers::new([source(MOCKS, json)?]).ok()?, &Root::Anywhere).ok()
    };
    let step = |step: &Json| {
        Some(ScenarioStep {
            parameters: parameters(step),
            operation: setting(step, "operation")?,
            mocks: step.get("mocks").map_or(Some(None), |json| mocks(json).map(Some))?,
            wait: step["wait"].as_f64().unwrap_or_default(),
            status: setting(step, "status"),
            target: setting(step, "target").unwrap_or_default(),
            name: setting(draft, "name").unwrap_or(DEFAULT_NAME.into()),
            location: setting(draft, "location"),
            ..ScenarioStep::new(source(TEMPLATE, step.get("template")?)?)
        })
    };
    let scenario = Scenario {
        version: setting(draft, "version")?,
        scope: scope(draft),
        mode: setting(draft, "mode").unwrap_or_default(),
        mocks: draft.get("mocks").map_or_else(|| Some(MockFiles::default()), mocks)?,
        steps: draft["steps"].as_array()?.iter().map(step).collect::<Option<_>>()?,
    };
    scenario.check().ok().map(|()| scenario)
}

pub(super) fn scope(draft: &Json) -> Scope {
    draft["scope"].as_str().and_then(|id| id.parse().ok()).unwrap_or_default()
}

/// How a draft writes `scope`. The default is left out.
pub(super) fn scope_setting(scope: &Scope) -> Option<String> {
    match scope {
        Scope::Tenant => Some("/".into()),
        scope => (*scope != Scope::default()).then(|| scope.to_string()),
    }
}

/// The content of the parameters file of one of a draft's steps.
pub(super) fn parameters(step: &Json) -> Parameters {
    let members = |key: &str| step[key].as_object().cloned().unwrap_or_default();
    Parameters { entries: members("parameters"), settings: members("settings"), file: None }
}

/// The path of each step's template.
pub(super) fn roots(draft: &Json) -> Vec<JsonPath> {
    JsonPath::of(["steps"]).children(draft).iter().map(|step| step.child("template")).collect()
}

/// Every template as it is now, each before those that it holds.
pub(super) fn templates(draft: &Json) -> Vec<TemplateView> {
    roots(draft).iter().flat_map(|root| TemplateView::at(draft, root).templates()).collect()
}

/// The path of the parameter entries that a template is given. A step has them beside it, as a module does.
pub(super) fn arguments(template: &JsonPath) -> JsonPath {
    template.parent().unwrap_or_default().child("parameters")
}

pub(super) fn without_nulls(mut json: Json) -> Json {
    json.as_object_mut()
        .into_iter()
        .for_each(|members| members.retain(|_, value| !value.is_null()));
    json
}

fn setting<T: DeserializeOwned>(holder: &Json, name: &str) -> Option<T> {
    T::deserialize(holder.get(name)?).ok()
}

/// One mocks file in place of one and all that it uses. Its `use` names only built-in stand-ins.
pub(crate) fn flatten(mocks: &MockFiles) -> Json {
    let files: Vec<&Json> = mocks.layers().map(|layers| &layers.merged).collect();
    let mut flat = json!({});
    files.iter().for_each(|file| overlay(&mut flat, file, 0));
    let uses: Option<Vec<&Vec<Json>>> = files.iter().map(|file| file["use"].as_array()).collect();
    match uses.filter(|uses| !uses.is_empty()) {
        Some(uses) => {
            let used = || uses.iter().copied().flatten().filter_map(Json::as_str);
            let is_used = |name: &&str| used().any(|used| used.eq_ignore_ascii_case(name));
            flat["use"] = builtin_names().into_iter().filter(is_used).collect();
        }
        None => drop(JsonPath::of(["use"]).remove(&mut flat)),
    }
    flat
}

/// Lays one mocks file over another. The lists of replies, rules and Graph objects add up.
pub(super) fn overlay(lower: &mut Json, higher: &Json, depth: usize) {
    match (lower, higher) {
        (Json::Object(members), Json::Object(changes)) => {
            for (name, change) in changes {
                overlay(members.entry(name).or_insert(Json::Null), change, depth + 1);
            }
        }
        (Json::Array(items), Json::Array(more)) if depth <= 2 => {
            drop(items.splice(..0, more.iter().cloned()))
        }
        (lower, _) => lower.clone_from(higher),
    }
}
