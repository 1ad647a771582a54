//! Retries, polls and durations on the virtual clock.

use armrepro_arm::{Request, Response};
use armrepro_engine::{CallKind, Operation, Outcome, Status};
use serde_json::{Value as Json, json};

use crate::{document, run, widget};

/// Deploys one widget whose provider gives `answers` in turn, and the last for ever.
fn deploy(options: Json, answers: &[Response]) -> Outcome {
    let template = document(json!({"resources": {"a": widget("a", json!({"@options": options}))}}));
    let (answers, mut turn) = (answers.to_vec(), 0);
    run(Operation::Deploy, &template, &[], move |request| {
        matches!(request, Request::Provider { .. }).then(|| {
            turn += 1;
            answers[turn.min(answers.len()) - 1].clone()
        })
    })
}

/// Each provider call as `<second> <method> <last segment>`.
fn calls(outcome: &Outcome) -> Vec<String> {
    let calls = outcome.calls.iter().filter(|call| call.kind == CallKind::Provider);
    let last = |path: &str| path.rsplit('/').next().unwrap().to_string();
    calls
        .map(|call| {
            format!(
                "{} {} {}",
                call.time.seconds(),
                call.method.unwrap().as_str(),
                last(&call.path)
            )
        })
        .collect()
}

#[track_caller]
fn check(answers: &[Response], expected: &[&str], code: Option<&str>) {
    let outcome = deploy(json!({}), answers);
    assert_eq!(calls(&outcome), expected);
    assert_eq!(outcome.error.and_then(|error| error.details[0].code.clone()).as_deref(), code);
}

fn state(status: u16, state: &str) -> Response {
    Response::new(status, json!({"properties": {"provisioningState": state}}))
}

fn refusal(status: u16, code: &str) -> Response {
    Response::new(status, json!({"error": {"code": code, "message": "No."}}))
}

fn operation(status: &str) -> Response {
    Response::new(200, json!({"status": status, "error": {"code": "OutOfStock", "message": "No."}}))
}

fn header(mut response: Response, name: &str, value: &str) -> Response {
    response.headers.push((name.into(), value.into()));
    response
}

#[test]
fn only_transient_errors_are_retried() {
    let done = state(200, "Succeeded");
    for transient in [
        refusal(408, "A"),
        refusal(429, "A"),
        refusal(502, "A"),
        refusal(409, "ConflictingConcurrentWriteNotAllowed"),
    ] {
        check(&[transient, done.clone()], &["0 PUT a", "15 PUT a"], None);
    }
    check(
        &[header(refusal(400, "A"), "Retry-After", "7"), done.clone()],
        &["0 PUT a", "7 PUT a"],
        None,
    );
    check(&[refusal(409, "Conflict"), done], &["0 PUT a"], Some("Conflict"));
}

#[test]
fn a_retry_waits_as_long_as_the_provider_asks_within_the_contract() {
    for (asked, second_try) in [("60", "60 PUT a"), ("3600", "600 PUT a")] {
        let throttled = header(refusal(429, "Busy"), "Retry-After", asked);
        check(&[throttled, state(200, "Succeeded")], &["0 PUT a", second_try], None);
    }
}

#[test]
fn retries_back_off_and_end() {
    let outcome = deploy(json!({}), &[header(refusal(503, "Down"), "Retry-After", "1")]);
    let times: Vec<f64> = outcome.calls[1..].iter().map(|call| call.time.seconds()).collect();
    let waits: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert_eq!(waits[..6], [5.0, 5.0, 5.0, 8.0, 16.0, 32.0]);
    assert_eq!((waits.len(), waits[19]), (20, 1200.0));
    assert_eq!(outcome.error.unwrap().details[0].code.as_deref(), Some("Down"));
}

#[test]
fn retry_on_matches_codes_exactly() {
    let options = json!({"retryOn": [["Busy"], 2]});
    assert_eq!(
        calls(&deploy(options.clone(), &[refusal(400, "Busy")])),
        ["0 PUT a", "15 PUT a", "30 PUT a"]
    );
    assert_eq!(calls(&deploy(options, &[refusal(400, "busy")])), ["0 PUT a"]);
}

#[test]
fn a_resource_is_polled_until_its_state_is_final() {
    let creating = header(state(201, "Creating"), "Retry-After", "900");
    check(
        &[creating.clone(), state(200, "Creating"), state(200, "Succeeded")],
        &["0 PUT a", "600 GET a", "615 GET a"],
        None,
    );
    check(
        &[creating, state(200, "Canceled")],
        &["0 PUT a", "600 GET a"],
        Some("ResourceDeploymentFailure"),
    );
}

#[test]
fn a_final_state_wins_over_headers() {
    check(
        &[header(state(200, "Succeeded"), "Azure-AsyncOperation", "https://h.example/status")],
        &["0 PUT a"],
        None,
    );
}

#[test]
fn an_operation_is_polled_and_then_its_location_read() {
    let accepted = header(
        Response::new(202, Json::Null),
        "Location",
        "https://h.example/result?api-version=1",
    );
    let both = header(accepted.clone(), "Azure-AsyncOperation", "https://h.example/status");
    let done = state(200, "Succeeded");
    check(
        &[accepted, Response::new(202, Json::Null), done.clone()],
        &["0 PUT a", "15 GET result", "30 GET result"],
        None,
    );
    check(
        &[both, refusal(404, "NotYet"), operation("Running"), operation("Succeeded"), done],
        &["0 PUT a", "15 GET status", "30 GET status", "45 GET status", "45 GET result"],
        None,
    );
}

#[test]
fn a_failed_operation_shows_its_error() {
    let accepted =
        header(state(201, "Creating"), "Azure-AsyncOperation", "https://h.example/status");
    let failure =
        deploy(json!({}), &[accepted, operation("Failed")]).error.unwrap().details.remove(0);
    assert_eq!(failure.code.as_deref(), Some("ResourceDeploymentFailure"));
    assert_eq!(failure.details[0].code.as_deref(), Some("OutOfStock"));
}

#[test]
fn an_operation_times_out_after_two_hours() {
    let outcome = deploy(json!({}), &[state(200, "Creating")]);
    assert_eq!((outcome.status, outcome.end.seconds()), (Status::Failed, 7200.0));
}

#[test]
fn a_job_starts_when_the_last_that_it_waits_for_has_ended() {
    let resources = [
        widget("slow", json!({})),
        widget("last", json!({"dependsOn": ["slow", "quick"]})),
        widget("quick", json!({})),
    ];
    let outcome =
        run(Operation::Deploy, &document(json!({"resources": resources})), &[], |request| {
            match request {
                Request::Provider { path, .. } => Some(Response {
                    seconds: if path.ends_with("slow") { 90.0 } else { 1.0 },
                    ..state(200, "Succeeded")
                }),
                _ => None,
            }
        });
    assert_eq!(calls(&outcome), ["0 PUT slow", "0 PUT quick", "90 PUT last"]);
    assert_eq!(outcome.end.seconds(), 91.0);
}
