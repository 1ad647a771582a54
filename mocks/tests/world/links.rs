//! Members and owners, and Graph's defects.

use super::*;

fn ids(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("u{number}")).collect()
}

/// A mocks file with the users `u0` to `u199`, and `extra` beside them.
fn users(mut extra: Json) -> Json {
    extra["graph"]["users"] =
        ids(200).iter().map(|id| json!({"id": id, "userPrincipalName": id})).collect();
    extra
}

fn held(azure: &Azure, field: &str) -> Json {
    azure.cloud.graph()["groups/team"][field].clone()
}

#[test]
fn arrays_only_add_and_cannot_be_read() {
    let mut azure = Azure::new(users(json!({})));
    let first = azure.save("groups", team(json!({"members": ["u0", "u1"]})));
    assert_eq!(first.fired, ["graph-links-unreadable"]);
    assert_eq!(first.body.get("members"), None);
    let second = azure.save("groups", team(json!({"members": ["u0"]})));
    assert_eq!(second.fired, ["graph-links-append-only", "graph-links-unreadable"]);
    assert_eq!(held(&azure, "members"), json!(["u0", "u1"]));
    assert_eq!(azure.read("groups", json!({"uniqueName": "team"})).body.get("members"), None);
}

#[test]
fn arrays_are_limited_to_twenty_links() {
    let mut azure = Azure::new(users(json!({})));
    let refused = azure.save("groups", team(json!({"members": ids(17), "owners": ids(4)})));
    assert_refused(&refused, 400, "BadRequest", "more than 20 link changes");
    assert_eq!(refused.fired, ["graph-links-limit"]);
    assert_eq!(
        azure.save("groups", team(json!({"members": ids(16), "owners": ids(4)}))).status,
        200
    );
}

#[test]
fn ideal_arrays_replace_are_readable_and_unlimited() {
    let mut azure = Azure::ideal(users(json!({})));
    assert_eq!(
        azure.save("groups", team(json!({"members": ids(50)}))).body["members"],
        json!(ids(50))
    );
    assert_eq!(
        azure.save("groups", team(json!({"members": ["u7"]}))).body["members"],
        json!(["u7"])
    );
}

#[test]
fn relationships_append_unless_told_to_replace() {
    let replace = json!({"relationshipSemantics": "replace"});
    for (config, own, count) in [
        (Json::Null, Json::Null, 200),
        (Json::Null, json!("replace"), 1),
        (replace.clone(), Json::Null, 1),
        (replace, json!("append"), 200),
    ] {
        let mut azure = Azure::new(users(json!({})));
        azure.save("groups", team(json!({"members": {"relationships": ids(200)}})));
        let body =
            team(json!({"members": {"relationships": ["u0", "U0"], "relationshipSemantics": own}}));
        let saved = azure.call(extension(Method::Put, "groups", "1.0.0", config, body));
        assert_eq!(
            (&saved.body["members"], saved.fired.len()),
            (&json!({"relationships": ids(count)}), 0)
        );
    }
}

#[test]
fn a_reader_gets_the_shape_of_its_version() {
    let mut azure = Azure::ideal(users(
        json!({"graph": {"groups": [{"uniqueName": "team", "members": ["u0"]}]}}),
    ));
    let mut read = |version: &str| {
        let key = json!({"uniqueName": "team"});
        azure.call(extension(Method::Get, "groups", version, Json::Null, key)).body["members"]
            .clone()
    };
    assert_eq!([read("0.1.9-preview"), read("1.0.0")], [json!(["u0"]), json!(["u0"])]);
    assert_eq!(read("0.2.0-preview"), json!({"relationships": ["u0"]}));
    assert_eq!(read("1.1.0-preview")["relationships"][0]["id"], "u0");
}

#[test]
fn a_bad_link_fails_the_whole_write() {
    let mut azure = Azure::new(users(json!({})));
    let refused =
        azure.save("groups", team(json!({"members": {"relationships": ["u0", "ghost"]}})));
    assert_refused(&refused, 404, "NotFound", "Resource 'ghost' does not exist");
    let crowded = azure.save("groups", team(json!({"owners": {"relationships": ids(101)}})));
    assert_refused(&crowded, 400, "BadRequest", "100 owners");
    assert!(!azure.cloud.graph().contains_key("groups/team"));
}

#[test]
fn replace_fails_once_on_a_group_that_has_not_replicated() {
    let body =
        team(json!({"members": {"relationships": ["u0"], "relationshipSemantics": "replace"}}));
    let delayed = users(json!({"replicationDelay": 30}));
    let mut azure = Azure::new(delayed.clone());
    let first = azure.save("groups", body.clone());
    assert_refused(&first, 404, "NotFound", "Resource 'team' does not exist");
    assert_eq!(
        (first.fired, held(&azure, "members")),
        (vec!["graph-replace-reads-new-group".into()], json!([]))
    );
    assert_eq!(azure.save("groups", body.clone()).status, 200);
    assert_eq!(Azure::ideal(delayed).save("groups", body.clone()).status, 200);
    assert_eq!(Azure::new(users(json!({}))).save("groups", body).status, 200);
}

#[test]
fn the_caller_owns_a_new_group_and_may_not_say_so() {
    let signed_in = users(json!({"caller": "me"}));
    let owned_by = |id: &str| team(json!({"owners": {"relationships": [id]}}));
    let mut azure = Azure::new(signed_in.clone());
    let refused = azure.save("groups", owned_by("me"));
    assert_refused(&refused, 400, "BadRequest", "duplicate values");
    assert_eq!(refused.fired, ["graph-caller-owner-duplicate"]);
    azure.save("groups", owned_by("u0"));
    assert_eq!(held(&azure, "owners"), json!(["me", "u0"]));
    assert_eq!(azure.save("groups", owned_by("me")).status, 200);
    assert_eq!(Azure::ideal(signed_in).save("groups", owned_by("me")).status, 200);
}
