//! The same answers over HTTP as in process.

use armrepro_mocks::http::serve;

use super::*;

fn cloud() -> Cloud {
    let mocks = json!({
        "secrets": {"*/secrets/*": "hüsh"},
        "links": {"https://example.com/a?b=c&d=e+f#g": {"float": 0.1}},
        "writes": {"*/slow": {"seconds": 1.5, "poll": "location"}},
        "replies": [
            {"path": "*/moved", "status": 302, "headers": {"Location": "/elsewhere", "odd name": "é\n"}},
            {"path": "*/empty", "status": 204, "body": {"but": "not empty"}},
            {"path": "*/long", "status": 429, "headers": {"X": "x".repeat(100_000)}},
        ],
    });
    Azure::new(mocks).cloud
}

#[test]
fn both_transports_give_the_same_bytes() {
    let deep = (0..125).fold(json!(1e300), |inner, _| json!([inner]));
    let long = "n".repeat(100_000);
    let names =
        ["plain", "a b?c#d%2F&+;\\é\n", "..", "a//b/", "slow", "moved", "empty", "long", &long];
    let mut requests = vec![
        preflight("Microsoft.Web/sites", vec![json!({"name": "a", "properties": "[b()]"})]),
        extension(Method::Put, "groups", "1.0.0", json!({"a": 1}), team(json!({"members": []}))),
        extension(Method::Get, "groups", "1.0.0", Json::Null, json!({"uniqueName": "né"})),
        extension(Method::Preview, "groups", "1.0.0", Json::Null, json!({"z": 1, "a": deep})),
        Request::Link { uri: "https://example.com/a?b=c&d=e+f#g".into() },
        Request::Lookup { path: DEFAULT_SCOPE.into() },
        provider(Phase::Run, Method::Get, "no slash", None),
        provider(Phase::Run, Method::Preview, "A.B/c/d", None),
    ];
    for name in names {
        let id = format!("Microsoft.Storage/storageAccounts/{name}");
        requests.extend([
            provider(Phase::Run, Method::Put, &id, Some(json!({"z": deep, "a": null}))),
            provider(Phase::Preflight, Method::Get, &id, None),
            provider(Phase::Run, Method::Post, &format!("{id}/listKeys"), None),
            provider(Phase::Run, Method::Delete, &format!("{id}/parts/a"), None),
            Request::Secret { vault: full("Microsoft.KeyVault/vaults/v"), name: name.into() },
        ]);
    }
    let (mut direct, mut served) = (cloud(), serve(cloud()).unwrap());
    for (second, request) in requests.iter().enumerate() {
        let now = Time::default().after(second as f64);
        let [direct, served] = [direct.call(now, request), served.call(now, request)]
            .map(|answer| json!(answer).to_string());
        assert_eq!(direct, served);
    }
    assert_eq!(direct.resources(), served.cloud().resources());
    assert_eq!(direct.graph(), served.cloud().graph());
}

#[test]
fn clouds_never_share_a_server_or_its_past() {
    let put = provider(Phase::Run, Method::Put, "A.B/c/d", Some(json!({})));
    let get = provider(Phase::Run, Method::Get, "A.B/c/d", None);
    let status =
        |world: &mut dyn World, request| world.call(Time::default(), request).unwrap().status;
    let (mut first, mut second) = (serve(cloud()).unwrap(), serve(cloud()).unwrap());
    status(&mut first, &put);
    assert_eq!([status(&mut first, &get), status(&mut second, &get)], [200, 404]);
    drop(first);
    assert_eq!(status(&mut serve(cloud()).unwrap(), &get), 404);
}
