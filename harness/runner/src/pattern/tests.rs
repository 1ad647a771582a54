use serde_json::{Value as Json, json};

use super::*;

/// Also checks that the projection differs from the pattern exactly when the match fails.
#[track_caller]
fn check(pattern: Json, actual: Json, expected: bool) {
    assert_eq!(matches(&pattern, Some(&actual), &["set"]), expected);
    assert_eq!(project(&pattern, Some(&actual), &["set"]) == Some(pattern), expected);
}

#[test]
fn stars_match_any_text() {
    check(json!("*not * valid*"), json!("is not at all\n valid"), true);
    check(json!("ab*ba"), json!("aba"), false);
    check(json!("a*b*c"), json!("acb"), false);
    check(json!("*"), json!(1), false);
    check(json!(r"env[\*]*"), json!("env[*].name"), true);
    check(json!(r"env[\*]"), json!("env[0]"), false);
    check(json!(r"a\b"), json!(r"a\b"), true);
}

#[test]
fn objects_match_by_the_keys_given() {
    check(json!({"a": {"b": 1}}), json!({"a": {"b": 1.0, "c": 2}, "d": 3}), true);
    check(json!({"a": null}), json!({}), false);
    check(json!({"a": {"$absent": true}}), json!({}), true);
    check(json!({"a": {"$absent": true}}), json!({"a": null}), false);
    check(json!({"a": {"$absent": false}}), json!({}), false);
}

#[test]
fn arrays_match_whole() {
    check(json!([1, {"a": 1}]), json!([1, {"a": 1, "b": 2}]), true);
    check(json!([1]), json!([1, 2]), false);
    check(json!([1, 2]), json!([2, 1]), false);
}

#[test]
fn sets_match_in_any_order_and_exact_number() {
    check(json!({"set": ["*", "a*", "ab"]}), json!({"set": ["ab", "ac", "x"]}), true);
    check(json!({"set": ["a", "a"]}), json!({"set": ["a", "b"]}), false);
    check(json!({"set": ["a"]}), json!({"set": ["a", "a"]}), false);
    check(json!({"set": []}), json!({}), true);
}

#[test]
fn operators_speak_of_elements() {
    let rules = json!([{"port": 22, "in": true}, {"port": 443, "in": true}, {"port": 1}]);
    for (pattern, expected) in [
        (json!({"$every": {"port": {"$min": 1, "$max": 443}}}), true),
        (json!({"$every": {"in": true}}), false),
        (json!({"$some": {"port": 22}, "$count": 3}), true),
        (json!({"$some": {"port": 22}, "$count": {"$max": 2}}), false),
        (json!({"$none": {"port": 22}}), false),
        (json!({"$none": {"port": 80}}), true),
        (
            json!({"$where": {"in": true}, "$every": {"port": {"$oneOf": [22, 443]}}, "$count": 2}),
            true,
        ),
        (json!({"$where": {"in": false}, "$every": {}}), false),
    ] {
        check(pattern, rules.clone(), expected);
    }
    check(json!({"$every": 1}), json!([]), false);
    check(json!({"a": {"$none": 1}}), json!({}), false);
    check(json!({"set": {"$none": 1, "$count": 0}}), json!({}), true);
}

#[test]
fn operators_speak_of_one_value() {
    check(json!({"$regex": "^st[a-z]+$"}), json!("store"), true);
    check(json!({"$regex": "1"}), json!(1), false);
    check(json!({"$min": 1}), json!("2"), false);
    check(json!({"a": {"$not": true}}), json!({}), true);
    check(json!({"a": {"$not": true}}), json!({"a": true}), false);
    check(json!({"a": 1, "$not": {"b": 2}}), json!({"a": 1, "b": 2}), false);
}

#[test]
fn a_member_may_be_named_like_an_operator() {
    check(json!({"$$count": 1, "$schema": "s"}), json!({"$count": 1, "$schema": "s"}), true);
    check(json!({"$count": 1}), json!({"$count": 1}), false);
    check(json!(r"a\*"), json!(r"a\*"), false);
}

#[test]
fn an_id_with_a_star_speaks_of_every_match() {
    let holds =
        |pattern: Json, found: Json| matches(&syntax::of_matches(&pattern), Some(&found), &[]);
    let both = || json!([{"a": 1}, {"a": 2}]);
    assert!(!holds(json!({"a": 1}), both()) && !holds(json!({}), json!([])));
    assert!(holds(json!({"$some": {"a": 1}}), both()));
    assert!(!holds(json!({"$count": 2, "a": 1}), both()));
    assert!(!holds(json!({"$every": {"a": 1}, "a": {"$min": 1}}), both()));
    assert!(holds(json!({"$where": {"a": 2}, "a": 2}), both()));
    assert!(!holds(json!({"$not": {"a": 1}}), both()));
    assert!(holds(json!({"$not": {"$every": {"a": 1}}}), both()));
    assert!(holds(json!({"$absent": true}), json!([])) && !holds(json!({"$absent": true}), both()));
    assert!(holds(json!({"$oneOf": [{"$absent": true}, {"a": 1}]}), json!([])));
}
