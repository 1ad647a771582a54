//! Tries what a colleague would to make a report show, the plainest thing first.

use armrepro_arm::{ArmError, DefectSet};
use armrepro_engine::{Operation, ParameterView, ValueType};
use serde_json::{Value as Json, json};

use super::complete::{CompletionGoal, complete, without_default_group};
use super::inputs::DraftInputs;
use super::loaded::LoadedTemplate;
use super::report::Symptoms;
use super::setup::Setup;
use super::survey::Survey;
use super::{parameters, race};
use crate::case::Transport;
use crate::error::Result;
use crate::error_pattern::leaves;
use crate::files::ParameterEntries;
use crate::placeholder;
use crate::profile::{Defects, Era};
use crate::regex::regex;

/// The most other values of parameters that are tried.
const VALUES: usize = 60;

/// The deployment's name where a module has the default one.
const OTHER_NAME: &str = "outermost";

/// As `search`, but it renames the deployment if our name for it is all that makes the template fail.
pub(super) fn search_under_a_free_name(
    loaded: &mut LoadedTemplate,
    root: Option<&Survey>,
) -> Result<Survey> {
    let clashes = |survey: &Survey| {
        let errors =
            survey.other_failure().and_then(|it| it.error.as_ref()).map(leaves).unwrap_or_default();
        errors
            .iter()
            .any(|it| matches!(it.code.as_deref(), Some("InvalidDeployment" | "DeploymentActive")))
    };
    let usual = search(loaded, root)?;
    if loaded.setup.name.is_some() || !clashes(&usual) {
        return Ok(usual);
    }
    loaded.setup.name = Some(OTHER_NAME.into());
    let renamed = search(loaded, root).ok().filter(|it| !clashes(it));
    loaded.setup.name.take_if(|_| renamed.is_none());
    Ok(renamed.unwrap_or(usual))
}

/// The survey of the first attempt that shows the report, or else of the plainest. A variant starts from its `root`.
pub(super) fn search(loaded: &LoadedTemplate, root: Option<&Survey>) -> Result<Survey> {
    let inherited = root.filter(|_| loaded.reported.is_empty());
    let reported = inherited.map_or(&loaded.reported, |root| &root.reported);
    let made_up = parameters::missing_for(&loaded.template, &loaded.parameters);
    let mocks = root.map_or(&loaded.mocks, |root| root.inputs.mocks());
    let start = DraftInputs::new(loaded.parameters.clone(), made_up, mocks.clone());
    let deployment = loaded.setup.with_steps(Operation::Deploy, false);
    let deploy = |inputs: &DraftInputs| {
        race::outcome_without_races(&loaded.scenario(&deployment, inputs).ok()?)
    };
    let goal =
        |keeps_reported| CompletionGoal { scope: &loaded.setup.scope, reported, keeps_reported };
    let mut working = complete(start.clone(), &goal(false), &deploy);
    // In a variant's mocks, a null would only take back what the case's own say.
    if root.is_none()
        && let Some(cleared) = without_default_group(&working, &loaded.setup.scope, &deploy)
    {
        working = complete(cleared, &goal(false), &deploy);
    }

    let setup = match inherited {
        Some(root) => loaded.setup.with_steps(root.setup.operation, root.setup.after_deployment),
        None if reported.changes.is_empty() => loaded.setup.clone(),
        None => {
            let needs_a_cloud =
                reported.changes[0].is_surprising() && mocks.get("resources").is_none();
            loaded.setup.with_steps(Operation::WhatIf, needs_a_cloud)
        }
    };
    let mut plain = Survey::new(loaded, setup.clone(), working.clone(), reported)?;
    if reported.is_empty() && root.is_none() {
        // Noise shows only against what is there already.
        if setup.operation == Operation::WhatIf && plain.fired.is_empty() {
            let later = Survey::new(
                loaded,
                setup.with_steps(Operation::WhatIf, true),
                working.clone(),
                reported,
            );
            if let Some(noisy) =
                later.ok().filter(|it| !it.fired.is_empty() && it.other_failure().is_none())
            {
                return Ok(noisy);
            }
        }
        plain.races = race::all(&loaded.scenario(&setup, &working)?);
    }
    if reported.is_empty() || inherited.is_some() {
        return Ok(plain);
    }
    let shows = |setup: &Setup, inputs: &DraftInputs, reported: &Symptoms| {
        Survey::new(loaded, setup.clone(), inputs.clone(), reported)
            .ok()
            .filter(|it| !it.shown.is_empty())
    };
    let by_race = |inputs: &DraftInputs| {
        reported.errors.first()?;
        let pinned = race::find(inputs, reported, |it| loaded.scenario(&deployment, it).ok())?;
        let survey = shows(&deployment, &pinned.inputs, &pinned.reported)?;
        Some(Survey { races: vec![pinned.race], reported: reported.clone(), ..survey })
    };
    // An error that comes with no defect may be a race that the usual order loses.
    if (plain.shown.is_empty() || plain.by_the_rules().is_some())
        && let Some(survey) = by_race(&working)
    {
        return Ok(survey);
    }
    if !plain.shown.is_empty() {
        return Ok(plain);
    }

    let steps = [
        (Operation::Deploy, false),
        (Operation::WhatIf, false),
        (Operation::Deploy, true),
        (Operation::WhatIf, true),
    ];
    let others = steps.map(|(operation, is_later)| setup.with_steps(operation, is_later));
    let by_steps = || {
        others
            .iter()
            .filter(|other| **other != setup)
            .find_map(|other| shows(other, &working, reported))
    };
    let by_values = || {
        other_values(loaded, &working, reported).into_iter().take(VALUES).find_map(
            |(name, value, needs_defect)| {
                let inputs = working
                    .with_parameter(&name, value)
                    .filter(|it| may_show(loaded, &setup, it, reported))?;
                shows(&setup, &inputs, reported)
                    .filter(|it| !needs_defect || it.by_the_rules().is_none())
            },
        )
    };
    // The copies of a loop can only meet if there are two.
    let by_loops = || {
        let longer = complete(working.with_longer_arrays()?, &goal(false), &deploy);
        by_race(&longer).or_else(|| shows(&setup, &longer, reported))
    };
    // The report may be about the very thing that was made up.
    let unmended = || {
        shows(&deployment, &complete(start, &goal(true), &deploy), reported)
            .filter(|it| !names_another(loaded, it))
    };
    let by_omission = || {
        let mut names = working.made_up_parameters().map(|(name, _)| name);
        let name =
            names.find(|name| cause_of(reported).contains(&format!("parameter '{name}'")))?;
        shows(&setup, &working.without_parameter(name), reported)
    };
    let by_fresh_values = || {
        let earlier = Some(fresh_values(loaded)).filter(|it| !it.is_empty())?;
        shows(&Setup { earlier, ..setup.with_steps(setup.operation, true) }, &working, reported)
    };
    Ok(by_steps()
        .or_else(by_fresh_values)
        .or_else(by_loops)
        .or_else(by_values)
        .or_else(unmended)
        .or_else(by_omission)
        .unwrap_or(plain))
}

/// The words of the error that the report is about.
fn cause_of(reported: &Symptoms) -> &str {
    reported.errors.first().and_then(|error| error.cause()).map_or("", |cause| &cause.message)
}

/// Whether the report names one of the template's own literals, and the run is about something else.
fn names_another(loaded: &LoadedTemplate, survey: &Survey) -> bool {
    let message = cause_of(&survey.reported);
    let Some(name) = regex!(r"'(?:[\w./]+/)?([\w.-]+)'").captures(message) else { return false };
    let says_it = |error: &ArmError| {
        leaves(error).iter().any(|it| it.message.contains(&format!("{}'", &name[1])))
    };
    loaded.template.document.text().contains(&format!("\"name\": \"{}\"", &name[1]))
        && !survey.shown.iter().filter_map(|it| it.error.as_ref()).any(says_it)
}

/// What an earlier deployment had for the parameters that are new each time.
fn fresh_values(loaded: &LoadedTemplate) -> ParameterEntries {
    let earlier = |declared: ParameterView| {
        let default =
            declared.default.as_ref()?.as_str().filter(|_| loaded.lacks(&declared.name))?;
        let value = match default {
            "[newGuid()]" => placeholder::guid(&declared.name),
            "[utcNow()]" => "20200101T000000Z".into(),
            _ => return None,
        };
        Some((declared.name, json!({"value": value})))
    };
    loaded.view.parameters().into_iter().filter_map(earlier).collect()
}

/// Values that the reporter may have had, each with whether only a defect makes it count.
fn other_values(
    loaded: &LoadedTemplate,
    inputs: &DraftInputs,
    reported: &Symptoms,
) -> Vec<(String, Json, bool)> {
    let mut values = Vec::new();
    for declared in loaded
        .view
        .parameters()
        .into_iter()
        .filter(|it| it.declared_type.value_type() == Some(ValueType::Bool))
    {
        let own = inputs
            .made_up_parameters()
            .find(|(name, _)| *name == declared.name)
            .map(|(_, value)| value);
        let truth = own
            .or(declared.default.as_ref())
            .and_then(Json::as_bool)
            .filter(|_| loaded.lacks(&declared.name));
        values.extend(truth.map(|truth| (declared.name, json!(!truth), false)));
    }
    // An empty value breaks many a template, which says nothing about the report.
    for (name, value) in inputs.made_up_parameters() {
        let empty = [json!(""), json!([])]
            .into_iter()
            .find(|it| std::mem::discriminant(it) == std::mem::discriminant(value));
        values.extend(empty.map(|empty| (name.to_string(), empty, true)));
    }
    let message = cause_of(reported);
    for quoted in regex!(r"'(?:[\w.]+/)*([\w. -]{1,80})'|^(\S+) is not a valid")
        .captures_iter(message)
        .take(4)
    {
        let text = quoted.get(1).or(quoted.get(2)).map_or("", |it| it.as_str());
        let texts = inputs.made_up_parameters().filter(|(_, value)| value.is_string());
        values.extend(texts.map(|(name, _)| (name.to_string(), text.into(), false)));
    }
    values
}

/// Whether the report shows with no defect, with today's or with all. That costs less than a survey.
fn may_show(
    loaded: &LoadedTemplate,
    setup: &Setup,
    inputs: &DraftInputs,
    reported: &Symptoms,
) -> bool {
    let Ok(scenario) = loaded.scenario(setup, inputs) else { return false };
    let defects = Defects::built_in();
    let sets = [
        DefectSet::new(),
        defects.active(&Era::Current.into()),
        defects.names().map(String::from).collect(),
    ];
    sets.iter().any(|set| {
        scenario
            .run(set, Transport::InProcess)
            .is_ok_and(|run| reported.fit(&run.outcome).is_some())
    })
}
