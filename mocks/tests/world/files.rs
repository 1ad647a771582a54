//! Reading, checking and layering mocks files.

use armrepro_arm::Segment;
use armrepro_mocks::{check_provider, wildcard_match};

use super::*;

fn complaint(mocks: Json) -> String {
    match serde_json::from_value::<Mocks>(mocks) {
        Ok(mocks) => mocks.check(&DefectSet::from(["known-defect".into()])).unwrap_err().message,
        Err(error) => error.to_string(),
    }
}

#[test]
fn every_mistake_is_named() {
    let rule = |path: &str| json!({"preflight": [{"type": "A.B/c", "path": path, "expect": "object", "error": {"code": "X"}}]});
    let field = |value: &str| json!({"types": {"A.B/c": {"readOnly": {"properties.a": value}}}});
    for (mocks, words) in [
        (json!({"resource": {}}), "unknown field `resource`"),
        (json!({"version": 3}), "reads versions 1 and 2"),
        (json!({"resources": {"logs": {}}}), "not a resource id"),
        (json!({"graph": {"group": []}}), "did you mean 'groups'"),
        (json!({"replies": [{"path": "*", "status": 99}]}), "not an HTTP status"),
        (
            json!({"replies": [{"path": "*", "status": 200, "method": "FETCH"}]}),
            "unknown variant `FETCH`",
        ),
        (
            json!({"replies": [{"path": "*", "status": 200, "defect": "known-defcet"}]}),
            "did you mean 'known-defect'",
        ),
        (json!({"writes": {"*": {"seconds": -1}}}), "from 0 to"),
        (json!({"writes": {"*": {"error": {"error": {}}}}}), "needs a `code` or a `message`"),
        (json!({"defects": {"a": {"summary": "s", "since": "2024-02-30"}}}), "not a date"),
        (
            json!({"defects": {"a": {"summary": "s", "since": "2024-02", "until": "2024-02-01"}}}),
            "never held",
        ),
        (json!({"defects": {"a,b": {"summary": "s"}}}), "a defect's name"),
        (json!({"types": {"A.B/c@2024-01-01": {}}}), "not a resource type"),
        (json!({"types": {"A.B/c": {"writeOnly": ["a[*]"]}}}), "must end in a key"),
        (rule("properties..a"), "not a path"),
        (rule("a[x]"), "not a path"),
        (field("${nmae}"), "not a placeholder"),
        (field("${name"), "never closed"),
        (field("${hex:9999:a}"), "a size from 1 to 256"),
    ] {
        let complaint = complaint(mocks);
        assert!(complaint.contains(words), "{complaint}");
    }
}

#[test]
fn a_failed_check_gives_the_way_to_the_value() {
    let mocks: Mocks =
        serde_json::from_value(json!({"replies": [{"path": "*", "status": 200, "defect": "x"}]}))
            .unwrap();
    let way = [Segment::Key("replies".into()), Segment::Index(0), Segment::Key("defect".into())];
    assert_eq!(mocks.check(&DefectSet::new()).unwrap_err().path, way);
}

#[test]
fn the_schema_describes_every_section() {
    let schema = schemars::schema_for!(Mocks).to_value();
    assert_eq!(schema["additionalProperties"], false);
    for (name, section) in schema["properties"].as_object().unwrap() {
        assert!(section["description"].is_string(), "{name}");
    }
    assert_eq!(schema["properties"]["replies"]["type"], json!(["array", "null"]));
}

#[test]
fn every_built_in_file_is_sound() {
    for name in builtin_names() {
        let path = format!("{}/providers/{name}.json", env!("CARGO_MANIFEST_DIR"));
        // A namespace may have only its folder of families, which a unit test checks.
        if let Ok(text) = std::fs::read_to_string(path) {
            assert_eq!(check_provider(name, &text), Ok(()), "{name}");
        }
    }
    assert!(check_provider("Microsoft.New", "{}").is_err());
    assert!(check_provider("Microsoft.Web", r#"{"replies": []}"#).is_err());
    assert!(
        check_provider("Microsoft.Web", r#"{"types": {"Microsoft.Sql/servers": {}}}"#).is_err()
    );
}

#[test]
fn a_higher_file_comes_first() {
    let file = |level: u16| {
        parse(json!({
            "resources": {"A.B/c/d": {"level": level}},
            "actions": {"*/list": level},
            "graph": {"groups": [{"uniqueName": "g", "level": level}]},
            "replies": [{"path": "A.B/c/e", "status": 400 + level}],
        }))
    };
    let cloud = Cloud::new(&[], &[&file(1), &file(2)], &Scope::default(), &DefectSet::new());
    let mut azure = Azure { cloud, now: Time::default() };
    assert_eq!(azure.get("A.B/c/d").body["level"], 2);
    assert_eq!(azure.post("A.B/c/d/list").body, 2);
    assert_eq!(azure.read("groups", json!({"uniqueName": "g"})).body["level"], 2);
    assert_eq!(azure.get("A.B/c/e").status, 402);
}

#[test]
fn short_ids_follow_the_scope() {
    let scope = Scope::ResourceGroup("s".into(), "g".into());
    assert_eq!(
        id::expand("A.B/c/d", &scope),
        "/subscriptions/s/resourceGroups/g/providers/A.B/c/d"
    );
    assert_eq!(id::expand("A.B/c/d", &Scope::Tenant), "/providers/A.B/c/d");
    assert_eq!(
        id::expand("Microsoft.Resources/resourceGroups/h", &scope),
        "/subscriptions/s/resourceGroups/h"
    );
    for unchanged in ["/providers/A.B/c/d", "*/A.B/c/d", "Microsoft.Graph/groups/g"] {
        assert_eq!(id::expand(unchanged, &scope), unchanged);
    }
    let cloud = Cloud::new(&[], &[], &scope, &DefectSet::new());
    assert!(cloud.resources().contains_key("/subscriptions/s/resourceGroups/g"));
}

#[test]
fn stars_match_any_text_without_backtracking() {
    for (pattern, text, matches) in [
        ("", "", true),
        ("*", "", true),
        ("a*b*c", "a/b/b/c", true),
        ("a*a", "a", false),
        ("a*bc*c", "abc", false),
        ("A", "a", false),
        (r"a\*", "a*", true),
        (r"a\*", "ab", false),
        ("é*ü", "éü", true),
        (&("*a".repeat(200) + "*b*"), &"a".repeat(100_000), false),
    ] {
        assert_eq!(wildcard_match(pattern, text), matches, "{pattern}");
    }
}
