//! Assertions say what people mean, and those that cannot fail are found.

use serde_json::{Value as Json, json};

use crate::common::{Project, template};

/// A case with the accounts `closed` and `open`, of which the second is public.
fn project(version: u8, correct: Json) -> Project {
    let account = |name: &str, is_public: bool| {
        json!({
            "type": "Example.Store/accounts", "apiVersion": "2024-01-01", "name": name,
            "properties": {"allowPublicAccess": is_public, "settings": [{"name": "X"}], "$count": 1},
        })
    };
    let project = Project::new();
    project.json(
        "cases/a/template.json",
        template(json!({"resources": [account("closed", false), account("open", true)]})),
    );
    project.json("cases/a/case.json", json!({"version": version, "title": "Accounts"}));
    let mut expected = json!({"correct": correct});
    expected["correct"]["status"] = "Succeeded".into();
    project.json("cases/a/expected.json", expected);
    project
}

fn accounts(pattern: Json) -> Json {
    json!({"resources": {"*/accounts/*": pattern}})
}

fn public(is_public: bool) -> Json {
    json!({"properties": {"allowPublicAccess": is_public}})
}

#[test]
fn a_star_means_every_match_and_a_mismatch_names_the_resource() {
    project(1, accounts(public(false))).run("test").check(0, &["1 passed"]);
    for pattern in [public(false), json!({"$none": public(true)})] {
        let parts = [
            "not as asserted: Example.Store/accounts/open, at cases/a/template.json:",
            "\"allowPublicAccess\": true",
        ];
        project(2, accounts(pattern)).run("test").check(1, &parts).lacks("accounts/closed");
    }
    let settings = json!({"properties": {"settings": {"$some": {"name": "X"}}}, "$count": 2});
    project(2, accounts(settings)).run("test").check(0, &["1 passed"]);
    project(2, json!({"resources": {"*/acounts/*": {}}})).run("test").check(1, &["(ids found)"]);
}

#[test]
fn an_operator_that_makes_no_sense_is_refused_at_its_line() {
    for (pattern, cause) in [
        (json!({"$evry": {}}), "did you mean '$every'?"),
        (json!({"name": {"$regex": "("}}), "no regular expression"),
        (json!({"$count": -1}), "whole number"),
        (json!({"$oneOf": []}), "at least one"),
        (json!({"a": {"$min": 2, "$max": 1}}), "no number is"),
        (json!({"a": {"$where": {}}}), "needs one of"),
    ] {
        project(2, accounts(pattern)).run("test").check(1, &["broken", "expected.json:", cause]);
    }
}

#[test]
fn lint_finds_what_cannot_fail() {
    let typo = json!({"properties": {"allowPublicAcess": true}});
    for (correct, cause) in [
        (
            json!({"noCalls": [{"path": "*/account/*", "body": public(true)}]}),
            "did you mean 'accounts'?",
        ),
        (
            json!({"noCalls": [{"path": "*/accounts/*", "body": typo}]}),
            "did you mean 'allowPublicAccess'?",
        ),
        (json!({"resources": {"*/acounts/*": {"$absent": true}}}), "did you mean 'accounts'?"),
        (json!({"resources": {"*/vaults/*": {"$none": public(true)}}}), "matches nothing"),
        (accounts(json!({"$none": typo})), "did you mean 'allowPublicAccess'?"),
        (accounts(json!({"properties": {"allowpublicaccess": {"$not": true}}})), "did you mean"),
        (accounts(json!({"$count": {"$min": 0}})), "no count is less than 0"),
        (json!({"outputs": {}}), "asserts nothing"),
    ] {
        project(2, correct).run("lint").check(1, &["expected.json:", cause, "1 finding"]);
    }
    for sound in [
        json!({"resources": {"*/vaults/*": {"$absent": true}}}),
        accounts(json!({"$none": {"tags": {}}})),
    ] {
        project(2, sound).run("lint").check(0, &["0 findings"]);
    }
    project(1, json!({})).run("lint").check(0, &["is version 1", "0 findings"]);
}

#[test]
fn lint_finds_an_error_that_is_only_arms_wrapper() {
    let project = project(2, json!({}));
    let known = json!([{"status": "Failed", "error": {"code": "DeploymentFailed"}}]);
    project
        .json("cases/a/expected.json", json!({"correct": {"status": "Succeeded"}, "known": known}));
    project.run("lint").check(1, &["around every error"]);
}

#[test]
fn a_second_run_must_change_nothing() {
    let project = project(2, json!({"idempotent": true}));
    project.run("test").check(0, &["1 passed"]);
    for (default, shown) in
        [("[utcNow('yyyyMMdd')]", "20260102"), ("[newGuid()]", "properties.stamp")]
    {
        project.json("cases/a/template.json", template(json!({
            "parameters": {"p": {"type": "string", "defaultValue": default}},
            "resources": [{"type": "A.B/c", "apiVersion": "2024-01-01", "name": "x", "properties": {"stamp": "[parameters('p')]"}}],
        })));
        project.run("test").check(1, &["(the second run)", "A.B/c/x", shown]);
    }
}

#[test]
fn a_what_if_case_shows_its_deltas() {
    let project = project(2, json!({}));
    project.json(
        "cases/a/case.json",
        json!({"version": 2, "title": "Accounts", "operation": "whatIf"}),
    );
    project.json(
        "cases/a/mocks.json",
        json!({"resources": {"Example.Store/accounts/open": public(false)}}),
    );
    project.json("cases/a/expected.json", json!({"correct": {"status": "Predicted"}}));
    project.run("explain cases/a").check(0, &["~ properties.allowPublicAccess: false => true"]);
    let result = project.run("test --output json").json();
    assert_eq!(result["results"][0]["changes"][1]["delta"][0]["after"], true);
}

#[test]
fn migrate_keeps_verdicts_comments_and_layout() {
    let project = project(1, json!({}));
    let expected = |every: &str, count: &str| {
        format!(
            "{{\r\n  // Kept.\r\n  \"correct\": {{\"status\": \"Succeeded\", \"resources\": {{\r\n    \"*/accounts/*\": {every},\r\n    \
         \"Example.Store/accounts/open\": {{\"properties\": {{\"{count}\": 1}}}}, }}}}\r\n}}\r\n"
        )
    };
    let closed = public(false).to_string();
    project.write("cases/a/expected.json", expected(&closed, "$count"));
    project.write("cases/a/case.json", "{\n    // Why.\n    \"title\": \"Accounts\"\n}\n");
    let sound = project.json(
        "cases/a/sound/expected.json",
        json!({"correct": {"status": "Succeeded", "resources": {"*/accounts/*": {}}}}),
    );
    let (sound, before) = (sound.read("cases/a/sound/expected.json"), project.verdicts(""));
    assert_eq!(before, ["a::current passed", "a/sound::current passed"]);

    project
        .run("migrate cases/a/sound")
        .check(0, &["a/expected.json: wrote $some", "1 case migrated"]);
    assert_eq!(
        project.read("cases/a/case.json"),
        "{\n    \"version\": 2,\n    // Why.\n    \"title\": \"Accounts\"\n}\n"
    );
    assert_eq!(
        project.read("cases/a/expected.json"),
        expected(&format!("{{ \"$some\": {closed} }}"), "$$count")
    );
    assert_eq!(
        (project.read("cases/a/sound/expected.json"), project.verdicts("")),
        (sound, before)
    );
    project.run("migrate").check(0, &["0 cases migrated, 1 up to date"]);
}

#[test]
fn migrate_leaves_a_case_that_does_not_load() {
    let project = project(1, json!({}));
    let before = project.write("cases/a/bad/expected.json", "{").read("cases/a/case.json");
    project.run("migrate").check(1, &["1 not migrated"]);
    assert_eq!(project.read("cases/a/case.json"), before);
}
