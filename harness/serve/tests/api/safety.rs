use std::time::Duration;

use armrepro_arm::DefectSet;
use armrepro_serve::Incoming;
use serde_json::json;

use crate::{Client, GROUP, SECRET, deployment, incoming, refusal, widget};

#[test]
fn a_request_needs_our_host_and_the_secret() {
    let (mut azure, good) = (Client::new(json!({})), incoming("GET", GROUP, &json!("")));
    let mut status = |incoming: Incoming| azure.api.handle(&incoming, Duration::ZERO).status;
    for (host, wanted) in
        [("LOCALHOST:8443", 200), ("example.com:8443", 421), ("localhost:1", 421), ("", 421)]
    {
        assert_eq!(status(Incoming { host: host.into(), ..good.clone() }), wanted, "{host}");
    }
    for authorization in ["", "Bearer ", "Bearer open", "Basic open-sesame", "Bearer open-sesame."]
    {
        assert_eq!(
            status(Incoming { authorization: authorization.into(), ..good.clone() }),
            401,
            "{authorization}"
        );
    }
    assert_eq!(status(Incoming { target: GROUP.into(), ..good }), 400);
}

#[test]
fn a_token_is_given_for_the_secret_alone() {
    let mut azure = Client::new(json!({}));
    let mut send = |incoming, token: &str| {
        azure.api.handle(
            &Incoming { authorization: format!("Bearer {token}"), ..incoming },
            Duration::ZERO,
        )
    };
    let configuration =
        send(incoming("GET", "/t/v2.0/.well-known/openid-configuration", &json!("")), "").body;
    let ask = |secret: &str| {
        incoming(
            "POST",
            configuration["token_endpoint"].as_str().unwrap(),
            &json!(format!("client_id=a&client_secret={secret}")),
        )
    };
    assert_eq!(send(ask("guess"), "").body["error"], "invalid_client");
    let token = send(ask(SECRET), "").body["access_token"].take();
    assert_eq!(send(incoming("GET", GROUP, &json!("")), token.as_str().unwrap()).status, 200);
}

#[test]
fn a_bad_body_is_refused_with_its_cause() {
    let mut azure = Client::new(json!({}));
    for path in [widget("w"), format!("{GROUP}/providers/Microsoft.Resources/deployments/d")] {
        for body in
            ["", "{", "[]", "null", &"[".repeat(100_000), r#"{"properties": {template:{"a" 1}}}"#]
        {
            assert_eq!(
                refusal(&azure.send("PUT", &path, &json!(body))),
                (400, "InvalidRequestContent"),
                "{body:.40}"
            );
        }
        assert_eq!(
            refusal(&azure.send("PUT", &path, &json!(" ".repeat(17 << 20)))),
            (413, "RequestContentTooLarge")
        );
    }
}

#[test]
fn a_panic_or_a_fault_fails_one_deployment_and_frees_its_name() {
    let mut is_first = true;
    let observer =
        Box::new(move |_: &_, _: Result<&_, &_>| assert!(!std::mem::take(&mut is_first)));
    let mut azure = Client::observed(json!({}), &DefectSet::new(), observer);
    let id = &format!("{GROUP}/providers/Microsoft.Resources/deployments/d");
    let other = azure.send("PUT", &format!("{id}2"), &deployment(&["other"]));
    let accepted = azure.send("PUT", id, &deployment(&[]));
    assert_eq!(refusal(&azure.poll(&accepted)), (500, "ArmreproFailure"));
    assert_eq!(azure.poll(&other).body["status"], "Succeeded");
    assert_eq!(azure.poll(&accepted).body["error"]["code"], "ArmreproFailure");

    let mut odd = deployment(&["w"]);
    let unsupported = "[string(json(if(empty(reference('w')), '1', 'NaN')))]";
    odd["properties"]["template"]["outputs"] =
        json!({"o": {"type": "string", "value": unsupported}});
    assert_eq!(azure.complete("PUT", id, &odd)["error"]["code"], "ArmreproUnsupported");
    assert_eq!(azure.get(id)["properties"]["provisioningState"], "Failed");
    assert_eq!(azure.complete("PUT", id, &deployment(&[]))["status"], "Succeeded");
}
