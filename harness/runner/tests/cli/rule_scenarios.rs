//! For each of 91 rules, a template that Azure refuses and one that it takes, in several shapes.
//!
//! Each line of `rule_scenarios.jsonl` has `steps`, perhaps `mocks`, and the innermost error `code`,
//! which is null for a control. The answers are model-labelled from the rules' sources.

use serde_json::{Value as Json, json};

use crate::common::{Project, succeeds};

fn scenarios() -> Vec<Json> {
    let lines = include_str!("rule_scenarios.jsonl").lines();
    let all: Vec<Json> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(all.len(), 2 * 91);
    all
}

fn bugs() -> Vec<Json> {
    scenarios().into_iter().filter(|scenario| !scenario["code"].is_null()).collect()
}

fn rule_of(scenario: &Json) -> &str {
    scenario["id"].as_str().unwrap().split('/').next().unwrap()
}

/// Runs the scenarios as one suite, and gives each with its result.
fn run(scenarios: Vec<Json>, version: u8, options: &str) -> Vec<(Json, Json)> {
    let project = Project::new();
    let name = |scenario: &Json| scenario["id"].as_str().unwrap().replace('/', "-");
    for scenario in &scenarios {
        let file = |file: &str| format!("cases/{}/{file}", name(scenario));
        let mut case = json!({"version": version, "title": "A rule", "steps": []});
        for (index, template) in scenario["steps"].as_array().unwrap().iter().enumerate() {
            project.json(&file(&format!("{index}.json")), template.clone());
            case["steps"]
                .as_array_mut()
                .unwrap()
                .push(json!({"template": format!("{index}.json")}));
        }
        for key in ["scope", "mode"].into_iter().filter(|key| !scenario[key].is_null()) {
            case[key] = scenario[key].clone();
        }
        project.json(&file("case.json"), case).json(&file("expected.json"), succeeds());
        project.json(&file("mocks.json"), scenario.get("mocks").cloned().unwrap_or(json!({})));
    }
    let printed =
        project.run(format!("test --profile current --output json {options}").trim()).json();
    let results = printed["results"].as_array().unwrap();
    let with_result = |scenario: Json| {
        let result = results.iter().find(|it| it["case"] == name(&scenario)).unwrap().clone();
        (scenario, result)
    };
    scenarios.into_iter().map(with_result).collect()
}

fn leaf_codes(error: &Json) -> Vec<&Json> {
    match error["details"].as_array() {
        Some(details) => details.iter().flat_map(leaf_codes).collect(),
        None => vec![&error["code"]],
    }
}

/// Checks that each bug is refused by its rule in its last step, and that each control passes.
#[track_caller]
fn check(results: &[(Json, Json)], keeps_status: bool) {
    let is_right = |(scenario, result): &&(Json, Json)| {
        if scenario["code"].is_null() {
            return result["verdict"] == "passed";
        }
        let codes = scenario["code"].as_array().cloned().unwrap_or(vec![scenario["code"].clone()]);
        leaf_codes(&result["error"]).iter().any(|code| codes.contains(code))
            && result["step"] == scenario["steps"].as_array().unwrap().len()
            && result["rules"] == json!([rule_of(scenario)])
            && (!keeps_status || scenario.get("status").is_none_or(|it| *it == result["status"]))
    };
    let wrong = results.iter().filter(|pair| !is_right(pair));
    let wrong = wrong.map(|(scenario, it)| {
        format!("{}: {} {} {}", scenario["id"], it["message"], it["rules"], it["error"])
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// The scenarios with `reshape` applied to each template, less those that it leaves as they are.
fn reshaped(reshape: impl Fn(&Json, &mut Json)) -> Vec<Json> {
    let changed = scenarios().into_iter().filter_map(|original| {
        let mut scenario = original.clone();
        scenario["steps"].as_array_mut().unwrap().iter_mut().for_each(|it| reshape(&original, it));
        (scenario != original).then_some(scenario)
    });
    changed.collect()
}

/// The resources of a template that are no modules.
fn plain_resources(template: &mut Json) -> impl Iterator<Item = &mut Json> {
    let all = template["resources"].as_array_mut().unwrap().iter_mut();
    all.filter(|resource| resource["type"] != "Microsoft.Resources/deployments")
}

#[test]
fn each_rule_refuses_its_bug_and_takes_its_control() {
    check(&run(scenarios(), 2, ""), true);
}

#[cfg(feature = "http")]
#[test]
fn over_http_too() {
    check(&run(scenarios(), 2, "--transport http"), true);
}

#[test]
fn in_a_module_too() {
    let wrapped = reshaped(|scenario, template| {
        let mut module = json!({
            "type": "Microsoft.Resources/deployments", "apiVersion": "2022-09-01", "name": "outer",
            "properties": {"mode": "Incremental", "expressionEvaluationOptions": {"scope": "inner"}, "template": template},
        });
        if !scenario["scope"].is_null() {
            module["location"] = "westeurope".into();
        }
        *template = json!({"$schema": template["$schema"], "contentVersion": "1.0.0.0", "resources": [module]});
    });
    check(&run(wrapped, 2, ""), true);
}

#[test]
fn in_a_loop_and_in_capitals_too() {
    let looped = reshaped(|_, template| {
        for (index, resource) in plain_resources(template).enumerate() {
            resource["type"] = resource["type"].as_str().unwrap().to_uppercase().into();
            if resource["copy"].is_null() {
                resource["copy"] = json!({"name": format!("loop{index}"), "count": 1});
            }
        }
    });
    check(&run(looped, 2, ""), true);
}

/// Preflight then sees only expression text, and must leave the values to the write.
#[test]
fn with_values_that_are_known_only_at_run_time_too() {
    fn delay(json: &mut Json) {
        match json {
            Json::String(text) if !text.starts_with('[') => {
                *text = format!(
                    "[if(empty(reference(resourceGroup().id, '2022-09-01', 'Full')), '', '{text}')]"
                );
            }
            Json::Array(items) => items.iter_mut().for_each(delay),
            Json::Object(members) => members.values_mut().for_each(delay),
            _ => {}
        }
    }
    let delayed = reshaped(|scenario, template| {
        let resources = plain_resources(template).filter(|_| scenario["scope"].is_null());
        resources.filter_map(|resource| resource.get_mut("properties")).for_each(delay);
    });
    assert_eq!(delayed.len(), 133);
    check(&run(delayed, 2, ""), false);
}

#[test]
fn with_inline_children_written_as_resources_too() {
    let split = reshaped(|scenario, template| {
        // These two are about what the parent's own body holds.
        if ["subnet-in-use-removed", "scope-locked"].contains(&rule_of(scenario)) {
            return;
        }
        let mut resources = Vec::new();
        let mut last_child: Option<Json> = None;
        for mut parent in template["resources"].as_array().unwrap().clone() {
            let (kind, name) =
                (parent["type"].as_str().unwrap().to_owned(), parent["name"].clone());
            if let Some((waits, child)) = parent["dependsOn"].as_array_mut().zip(last_child.clone())
            {
                waits.push(child);
            }
            for array in ["subnets", "securityRules"] {
                let children =
                    parent["properties"].as_object_mut().and_then(|it| it.shift_remove(array));
                for child in children.iter().flat_map(|children| children.as_array().unwrap()) {
                    let names = [&name, &child["name"]].map(|name| name.as_str().unwrap());
                    let owner = json!(format!("[resourceId('{kind}', '{}')]", names[0]));
                    let waits: Json = [owner].into_iter().chain(last_child.take()).collect();
                    last_child = Some(
                        format!("[resourceId('{kind}/{array}', '{}')]", names.join("', '")).into(),
                    );
                    resources.push(json!({
                        "type": format!("{kind}/{array}"), "apiVersion": parent["apiVersion"],
                        "name": names.join("/"), "dependsOn": waits, "properties": child["properties"],
                    }));
                }
            }
            parent.as_object_mut().unwrap().retain(|_, member| !member.is_null());
            resources.push(parent);
        }
        if last_child.is_some() {
            template["resources"] = resources.into();
        }
    });
    assert!(split.len() > 25);
    check(&run(split, 2, ""), true);
}

#[test]
fn each_rule_is_switched_off_by_its_name() {
    let mut bugs = bugs();
    for bug in &mut bugs {
        bug["mocks"]["rules"] = json!({rule_of(bug): false});
    }
    for (bug, result) in run(bugs, 2, "") {
        let mut others = result["rules"].as_array().into_iter().flatten();
        assert!(others.all(|rule| rule != rule_of(&bug)), "{result}");
        // Some templates break a second rule once the first is off.
        assert!(result["status"] == "Succeeded" || result["rules"].is_array(), "{result}");
    }
}

#[test]
fn version_1_has_no_rules() {
    for (bug, result) in run(bugs(), 1, "") {
        let is_older = rule_of(&bug) == "deployment-active";
        assert_eq!(
            (result["status"] == "Succeeded", &result["rules"]),
            (!is_older, &Json::Null),
            "{result}"
        );
    }
}
