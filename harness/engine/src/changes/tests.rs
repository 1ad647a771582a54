//! The expected deltas are those of Microsoft's engine.

use serde_json::json;

use super::*;

/// Checks the delta between two `properties`, written as `kind path` with children in brackets.
#[track_caller]
fn check(before: Json, after: Json, expected: &str) {
    fn brief(delta: &Json) -> String {
        let one = |change: &Json| {
            let children = change.get("children").map(|children| format!(" [{}]", brief(children)));
            let (kind, path) =
                (change["propertyChangeType"].as_str().unwrap(), change["path"].as_str().unwrap());
            format!(
                "{kind} {}{}",
                path.trim_start_matches("properties."),
                children.unwrap_or_default()
            )
        };
        delta.as_array().unwrap().iter().map(one).collect::<Vec<_>>().join(", ")
    }
    let change = compare("id", Some(json!({"properties": before})), json!({"properties": after}));
    assert_eq!(brief(&json!(change.delta)), expected);
}

#[test]
fn spelling_type_and_emptiness_are_no_change() {
    check(
        json!({"Key": 1, "on": "true", "gone": []}),
        json!({"key": "1", "on": true, "new": {"a": null}}),
        "",
    );
    check(json!({"net": "10.0.0.0/24"}), json!({"net": "10.0.0.5/24"}), "");
    check(
        json!({"id": "/providers/A.B/c/d", "path": "/a/b"}),
        json!({"id": "providers/a.b/c/d", "path": "/A/b"}),
        "Modify path",
    );
}

#[test]
fn a_stated_provisioning_state_has_no_effect() {
    check(
        json!({"provisioningState": "Failed"}),
        json!({"provisioningState": "Succeeded"}),
        "NoEffect provisioningState",
    );
}

#[test]
fn arrays_line_up_as_in_arm() {
    check(json!({"l": [{"a": 1}, {"a": 2}]}), json!({"l": [{"a": 2}]}), "Array l [Delete 0]");
    check(
        json!({"l": [{"a": {"b": 1}}]}),
        json!({"l": [{"a": {"b": 2}}]}),
        "Array l [Modify 0 [Modify a.b]]",
    );
    check(
        json!({"l": ["a", "b", "c", "x"]}),
        json!({"l": ["b", "a", "d", "c", "y"]}),
        "Array l [Delete 1, Delete 2, Delete 3, Create 0, Create 2, Create 3, Create 4]",
    );
}

#[test]
fn huge_arrays_line_up_by_position() {
    let list = |end: i32| json!({"l": std::iter::once(end).chain(0..50_000).chain([end]).collect::<Json>()});
    check(list(-1), list(-2), "Array l [Delete 0, Delete 50001, Create 0, Create 50001]");
}

#[test]
fn access_policies_match_on_their_principal() {
    let body = |ids: &[&str]| {
        let policies: Json =
            ids.iter().map(|id| json!({"tenantId": "t", "objectId": id})).collect();
        json!({"properties": {"accessPolicies": policies}})
    };
    for (operation, expected) in
        [("add", &["a", "b", "c"][..]), ("replace", &["B", "c"]), ("remove", &["a"])]
    {
        let mut vault = body(&["a", "b"]);
        assert!(apply_access_policies(&mut vault, operation, &body(&["B", "c"])));
        assert_eq!(vault, body(expected));
    }
    assert!(!apply_access_policies(&mut body(&[]), "add", &body(&["[reference('x').id]"])));
}
