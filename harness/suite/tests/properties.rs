//! What must hold for any template. The cases are random but seeded, so every run is the same.

mod scenario;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

const WIDGETS: &str = "Microsoft.Example/widgets";

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    /// Damages the recorded templates, since wholly random JSON never gets past the first check.
    #[test]
    fn no_template_panics_the_engine(
        pick: Index,
        damage in vec((any::<Index>(), any::<Index>(), proptest::option::of(oddity())), 1..4),
        operation in select(&["deploy", "validate", "whatIf"]),
        profile in select(&["current", "2024-05", "2024-12"]),
    ) {
        static RECORDED: LazyLock<Vec<Json>> = LazyLock::new(|| {
            let all = scenario::read(Path::new("recordings/semantics.jsonl.gz"));
            all.into_iter().filter(|scenario| !scenario["id"].as_str().unwrap().starts_with("limits/")).collect()
        });
        let mut scenario = pick.get(&RECORDED).clone();
        scenario["operation"] = operation.into();
        for (target, source, oddity) in damage {
            let template = &mut scenario["template"];
            let places = pointers(template, String::new());
            let replacement = oddity.unwrap_or_else(|| template.pointer(source.get::<String>(&places)).unwrap().clone());
            *template.pointer_mut(target.get::<String>(&places)).unwrap() = replacement;
        }
        if let Err(refusal) = scenario::run(&scenario, profile) {
            prop_assert!(!refusal.is_empty() && !refusal.contains("panic"), "{refusal}\n{}", scenario["template"]);
        }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_order_of_resources_changes_no_result(
        (resources, shuffled) in graph().prop_flat_map(|resources| (Just(resources.clone()), Just(resources).prop_shuffle())),
    ) {
        let last = format!("[reference('w{}')]", resources.len() - 1);
        let deploy = |resources: Vec<Json>| {
            let template = scenario::template(resources.into(), json!({"last": {"type": "object", "value": last}}));
            scenario::run(&json!({"template": template}), "current").unwrap()
        };
        let (first, second) = (deploy(resources), deploy(shuffled));
        prop_assert_eq!(&first["status"], "Succeeded");
        prop_assert_eq!(&first["outputs"], &second["outputs"]);
        prop_assert_eq!(written(&first), written(&second));
    }

    #[test]
    fn what_if_after_a_deployment_shows_no_change(bodies in vec(object(data()), 1..4)) {
        let resources: Json = bodies.iter().enumerate().map(|(index, body)| widget(index, body.clone())).collect();
        let template = scenario::template(resources, json!({}));
        let deployed = scenario::run(&json!({"template": template}), "current").unwrap();
        let again = json!({"template": template, "operation": "whatIf", "mocks": {"resources": written(&deployed)}});
        let predicted = scenario::run(&again, "current").unwrap();
        let changes: Vec<_> = predicted["changes"].as_array().unwrap().iter().map(|change| &change["changeType"]).collect();
        prop_assert_eq!(changes, vec!["NoChange"; bodies.len()]);
    }
}

/// Widgets that each read or depend on some earlier ones, so that nothing races.
fn graph() -> impl Strategy<Value = Vec<Json>> {
    vec((data(), vec((any::<Index>(), any::<bool>()), 0..3)), 2..7).prop_map(|nodes| {
        let node = |(index, (data, links)): (usize, (Json, Vec<(Index, bool)>))| {
            let (mut seen, mut depends_on) = (Vec::new(), Vec::new());
            for (earlier, reads) in links.into_iter().filter(|_| index > 0) {
                let name = format!("w{}", earlier.index(index));
                if reads {
                    seen.push(format!("[reference('{name}')]"))
                } else {
                    depends_on.push(name)
                }
            }
            let mut widget = widget(index, json!({"data": data, "seen": seen}));
            widget["dependsOn"] = depends_on.into();
            widget
        };
        nodes.into_iter().enumerate().map(node).collect()
    })
}

fn widget(index: usize, properties: Json) -> Json {
    json!({"type": WIDGETS, "apiVersion": "2024-01-01", "name": format!("w{index}"), "location": "westeurope", "properties": properties})
}

/// JSON without expressions.
fn data() -> impl Strategy<Value = Json> {
    let texts = ["", "1", "true", "Text", "é", "10.0.0.1/24", "[open", "/providers/A.B/c/d"];
    let leaf = prop_oneof![
        select(vec![Json::Null, json!(true), json!(1.5), json!(2.0)]),
        any::<i64>().prop_map(Json::from),
        select(texts.to_vec()).prop_map(Json::from),
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        prop_oneof![vec(inner.clone(), 0..4).prop_map(Json::from), object(inner)]
    })
}

fn object(member: impl Strategy<Value = Json>) -> impl Strategy<Value = Json> {
    btree_map(select(&["a", "b", "C", "d.e", "name"]), member, 0..4).prop_map(Json::from_iter)
}

/// A value that is seldom expected where it lands.
fn oddity() -> impl Strategy<Value = Json> {
    let texts = [
        "[",
        "[]",
        "/",
        "a/b",
        "[null()]",
        "[copyIndex()]",
        "[reference('a')]",
        "[div(1, 0)]",
        "[createObject()]",
    ];
    prop_oneof![data(), select(texts.to_vec()).prop_map(Json::from), (-1..3).prop_map(Json::from)]
}

/// The JSON pointer of `value` and of everything in it.
fn pointers(value: &Json, own: String) -> Vec<String> {
    let children: Vec<(String, &Json)> = match value {
        Json::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Json::Object(members) => members
            .iter()
            .map(|(key, member)| (key.replace('~', "~0").replace('/', "~1"), member))
            .collect(),
        _ => Vec::new(),
    };
    let below =
        children.into_iter().flat_map(|(key, child)| pointers(child, format!("{own}/{key}")));
    below.chain([own.clone()]).collect()
}

/// The bodies that a deployment wrote, by id.
fn written(result: &Json) -> BTreeMap<&str, &Json> {
    let writes = result["calls"].as_array().unwrap().iter().filter(|call| call["method"] == "PUT");
    writes.map(|call| (call["path"].as_str().unwrap(), &call["body"])).collect()
}
