//! A run that is stepped from outside: its events, its records, and other orders of its jobs.

use armrepro_arm::Response;
use armrepro_engine::{Event, JobState, Outcome, Run, RunOptions};
use serde_json::{Value as Json, json};

use crate::{document, module, request, widget, world};

fn start(parts: Json) -> Run {
    Run::start(world(|_| None), &request(&document(parts)), RunOptions::default()).unwrap()
}

/// Runs every job, always picking the one that the usual order would pick last.
fn backwards(mut run: Run) -> Outcome {
    while let Some((job, _)) = { run.pending().last() } {
        run.step(job).unwrap();
    }
    run.finish().unwrap()
}

fn written_names(outcome: &Outcome) -> Vec<&str> {
    let writes = outcome.calls.iter().filter(|call| call.body.is_some());
    writes.map(|call| armrepro_arm::id::name(&call.path)).collect()
}

#[test]
fn each_job_is_ready_starts_calls_and_ends() {
    let mut run = start(
        json!({"resources": [widget("b", json!({"dependsOn": ["a"]})), widget("a", json!({}))]}),
    );
    assert_eq!(run.take_events(), [Event::Ready(1)]);
    run.step(1).unwrap();
    assert_eq!(
        run.take_events(),
        [Event::Started(1), Event::Called(1, 1), Event::Ended(1), Event::Ready(0)]
    );
    assert_eq!(run.calls()[1].path, run.jobs()[1].resource_id);
    assert_eq!((run.jobs()[0].state, run.jobs()[1].state), (JobState::Ready, JobState::Succeeded));
}

#[test]
fn the_caller_picks_among_the_pending_jobs_only() {
    let resources =
        [widget("a", json!({})), widget("b", json!({})), widget("c", json!({"dependsOn": ["a"]}))];
    let parts = json!({"resources": resources});
    assert_eq!(written_names(&start(parts.clone()).finish().unwrap()), ["a", "b", "c"]);
    assert_eq!(written_names(&backwards(start(parts.clone()))), ["b", "a", "c"]);
    assert_eq!(start(parts).step(2).unwrap_err().to_string(), "job 2 is not pending");
}

#[test]
fn new_guid_does_not_depend_on_the_order_of_jobs() {
    let inner = json!({
        "parameters": {"id": {"type": "string", "defaultValue": "[newGuid()]"}},
        "resources": [],
        "outputs": {"id": {"type": "string", "value": "[parameters('id')]"}},
    });
    let ids = ["[reference('a').outputs.id.value]", "[reference('b').outputs.id.value]"];
    let parts = json!({
        "resources": [module("a", inner.clone(), json!({})), module("b", inner, json!({}))],
        "outputs": {"ids": {"type": "array", "value": ids}},
    });
    let usual = start(parts.clone()).finish().unwrap().outputs.unwrap();
    assert_eq!(backwards(start(parts)).outputs.unwrap(), usual);
    assert_ne!(usual["ids"]["value"][0], usual["ids"]["value"][1]);
}

#[test]
fn the_record_grows_job_by_job() {
    let template = document(
        json!({"resources": [widget("a", json!({})), widget("b", json!({"dependsOn": ["a"]}))]}),
    );
    let refusal = Response::new(400, json!({"error": {"code": "No", "message": "No."}}));
    let refuses_b = world(move |request| match request {
        armrepro_arm::Request::Provider { path, .. } if path.ends_with("/b") => {
            Some(refusal.clone())
        }
        _ => None,
    });
    let mut run = Run::start(refuses_b, &request(&template), RunOptions::default()).unwrap();
    let states = |run: &Run| {
        let record = run.deployments().next().unwrap();
        let operations = record.operations_to_json();
        let all = [record.to_json()].into_iter().chain(operations);
        all.map(|it| it["properties"]["provisioningState"].clone()).collect::<Json>()
    };
    assert_eq!(states(&run), json!(["Running"]));
    run.step(0).unwrap();
    assert_eq!(states(&run), json!(["Running", "Succeeded"]));
    run.step(1).unwrap();
    assert_eq!(states(&run), json!(["Failed", "Succeeded", "Failed"]));

    let failed = &run.finish().unwrap().deployments[0].operations_to_json()[1]["properties"];
    assert_eq!(
        (&failed["statusCode"], &failed["statusMessage"]["error"]["code"]),
        (&json!("BadRequest"), &json!("No"))
    );
    assert_eq!(failed["targetResource"]["resourceName"], "b");
}
