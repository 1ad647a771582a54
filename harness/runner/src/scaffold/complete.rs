//! Runs a template again and again, and makes up what each run found missing.

use armrepro_arm::name::same;
use armrepro_arm::{DEFAULT_SCOPE, JsonPath, Scope, id};
use armrepro_engine::{Cause, Job, JobKind, Missing, Outcome, Problem};
use serde_json::{Value as Json, json};

use super::inputs::DraftInputs;
use super::linked;
use super::report::Symptoms;
use super::shapes::{RUNS, ShapeSearch, progress};
use crate::missing_mocks::{add_missing, get_or_create};

pub(super) struct CompletionGoal<'a> {
    pub(super) scope: &'a Scope,
    pub(super) reported: &'a Symptoms,
    /// Whether the reported failure is left as it is. To mend it may be to hide the bug.
    pub(super) keeps_reported: bool,
}

/// Adds to `inputs` until `run` succeeds, or fails only as `goal` wants, or nothing helps any more.
pub(super) fn complete(
    mut inputs: DraftInputs,
    goal: &CompletionGoal<'_>,
    run: &dyn Fn(&DraftInputs) -> Option<Outcome>,
) -> DraftInputs {
    let Some(mut outcome) = run(&inputs) else { return inputs };
    let mut search = ShapeSearch::new(run);
    let is_reported = |cause: &Cause| goal.reported.fit_error(&cause.error).is_some();
    let is_kept = |cause: &Cause| goal.keeps_reported && is_reported(cause);
    // Shapes that only trade one error for another are dropped again, so the first error stands.
    let mut settled = inputs.clone();
    while search.runs < RUNS {
        let causes: Vec<&Cause> = outcome.causes.iter().filter(|it| !is_kept(it)).collect();
        let mut is_changed = false;
        for cause in &causes {
            is_changed |= name_the_evidence(&mut inputs, cause)
                || supply(&mut inputs, &outcome, cause, goal.scope);
        }
        if !is_changed {
            if let Some((changed, next)) =
                causes.iter().find_map(|cause| search.reshape(&inputs, &outcome, cause))
            {
                let obeys_a_rule = causes.iter().any(|cause| outcome.rule_of(cause).is_some());
                if progress(&next) > progress(&outcome)
                    || next.causes.len() < outcome.causes.len()
                    || next.causes.iter().any(is_kept)
                    || obeys_a_rule && next.causes.iter().all(|cause| next.rule_of(cause).is_some())
                {
                    settled = changed.clone();
                }
                (inputs, outcome) = (changed, next);
                continue;
            }
            // The reporter got past these rules, so it is a blanked name or a cut that breaks them.
            let unreported =
                causes.iter().filter(|cause| !goal.reported.is_empty() && !is_reported(cause));
            let Some(rule) = unreported.filter_map(|cause| outcome.rule_of(cause)).next() else {
                break;
            };
            if inputs.rules_off().any(|name| *name == rule.name) {
                break;
            }
            inputs = inputs.with_mocks(&json!({"rules": {&rule.name: false}}));
        }
        search.runs += 1;
        settled = inputs.clone();
        let Some(next) = run(&inputs) else { break };
        outcome = next;
    }
    settled
}

/// Adds to the mocks what `cause` found missing, unless it is there already.
fn supply(inputs: &mut DraftInputs, outcome: &Outcome, cause: &Cause, scope: &Scope) -> bool {
    let mocks = &mut inputs.both["mocks"];
    if let Some((address, path, template)) = linked::stub(outcome, cause, scope) {
        let Some(place) = get_or_create(mocks, &path).filter(|place| place.is_null()) else {
            return false;
        };
        *place = template;
        inputs.stubs.push(address);
        return true;
    }
    let added = add_missing(mocks, outcome, cause, scope).or_else(|| add_tags(mocks, cause, scope));
    inputs.placeholders.extend(added.as_ref().map(|path| JsonPath::of(["mocks"]).join(path)));
    added.is_some()
}

/// The inputs without our default group, if the template makes a group of that name itself.
///
/// Ours would refuse another location, and hide a module that does not wait for the template's.
pub(super) fn without_default_group(
    inputs: &DraftInputs,
    scope: &Scope,
    run: &dyn Fn(&DraftInputs) -> Option<Outcome>,
) -> Option<DraftInputs> {
    if scope.resource_group().is_some() || inputs.mocks()["resources"].get(DEFAULT_SCOPE).is_some()
    {
        return None;
    }
    let outcome = run(inputs)?;
    let writes_it = |job: &Job| job.kind == JobKind::Write && same(&job.resource_id, DEFAULT_SCOPE);
    let clashes = |it: &Cause| it.error.code.as_deref() == Some("InvalidResourceGroupLocation");
    if !outcome.jobs.iter().any(writes_it) && !outcome.causes.iter().any(clashes) {
        return None;
    }
    inputs.with(&JsonPath::of(["mocks", "resources", DEFAULT_SCOPE]), Json::Null)
}

/// Gives the deployment's resource group tags, if `cause` is a read of those. ARM omits them while there are none.
fn add_tags(mocks: &mut Json, cause: &Cause, scope: &Scope) -> Option<JsonPath> {
    let is_read = matches!(&cause.problem, Problem::MissingMember { name, .. } if name == "tags")
        && cause.expression.as_ref().is_some_and(|it| it.to_string().contains("resourceGroup()"));
    let path = JsonPath::of(["resources", &scope.to_string(), "tags"]);
    scope.resource_group().filter(|_| is_read)?;
    *get_or_create(mocks, &path).filter(|it| it.is_null())? = json!({"example": "tag"});
    let location = get_or_create(mocks, &path.parent()?.child("location"))?;
    if location.is_null() {
        *location = armrepro_arm::DEFAULT_LOCATION.into();
    }
    Some(path)
}

/// Where a made-up name asks for a resource, gives it the name of one of that type that the evidence has.
fn name_the_evidence(inputs: &mut DraftInputs, cause: &Cause) -> bool {
    let Some(Missing::Resource(wanted)) = &cause.missing else { return false };
    let evidence = inputs.mocks()["resources"].as_object().into_iter().flat_map(|all| all.keys());
    let is_given =
        |key: &&String| !inputs.placeholders.contains(&JsonPath::of(["mocks", "resources", key]));
    let is_alike = |key: &&String| {
        same(&id::resource_type(&id::expand(key, &Scope::default())), &id::resource_type(wanted))
    };
    let Some(name) = evidence.filter(is_given).find(is_alike).map(|key| id::name(key).to_string())
    else {
        return false;
    };
    let asking = inputs
        .made_up_parameters()
        .find(|(_, value)| **value == id::name(wanted) && **value != name);
    let changed = asking.and_then(|(parameter, _)| inputs.with_parameter(parameter, name.into()));
    changed.map(|changed| *inputs = changed).is_some()
}
