//! `"idempotent": true`: what a second run of the judged step does.

use armrepro_arm::id;
use serde_json::{Map, Value as Json, json};

use crate::case::{Scenario, ScenarioRun, ScenarioStep, Transport};
use crate::diff::{flat_rows, resource_changes};
use crate::mask::Mask;
use crate::pattern::SHOWN;

/// A day, an hour, a minute and a second, so that `utcNow()` differs in any usual format.
const PAUSE: f64 = 90_061.0;

/// What goes wrong or changes if the judged step of `first` is run once more. Secrets that only that run knows are masked.
pub(super) fn second_run(scenario: &Scenario, first: &ScenarioRun) -> Option<Json> {
    let mut twice = scenario.clone();
    twice.steps.truncate(first.step);
    let judged = twice.steps.last_mut()?;
    judged.status = None;
    let again = ScenarioStep { mocks: None, wait: PAUSE, ..judged.clone() };
    twice.steps.push(again);
    let second = match twice.run(&first.defects, Transport::InProcess) {
        Ok(second) => second,
        Err(error) => return Some(twice.fault(&error, false).to_string().into()),
    };
    let mut difference = Map::new();
    if !second.outcome.status.is_success() {
        difference.insert("status".into(), json!(second.outcome.status));
        difference.insert("error".into(), json!(second.outcome.error));
    }
    // A stack notes each of its deployments, so it never stays as it was.
    let mut changes = resource_changes(&first.cloud, &second.cloud);
    changes.retain(|change| id::resource_type(&change.resource_id) != armrepro_engine::Stack::TYPE);
    for change in changes.iter().take(SHOWN) {
        let rows = flat_rows(change.delta.as_deref().unwrap_or_default()).into_iter();
        let rows = rows.map(|row| (row.path, json!({"before": row.before, "after": row.after})));
        let shown = change.delta.as_ref().map_or(json!(change.change_type), |_| rows.collect());
        difference.insert(id::shorten(&change.resource_id, &scenario.scope).into(), shown);
    }
    let mut difference = Json::from(Some(difference).filter(|it| !it.is_empty())?);
    Mask::new(&second.outcome.secrets).json(&mut difference);
    Some(difference)
}
