//! The search for races, through `armrepro races`.

use serde_json::{Value as Json, json};

use crate::common::{Project, template};

const GROUP: &str = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/rg";

/// `base` with the members of `more`.
pub(crate) fn with(mut base: Json, more: Json) -> Json {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// A resource of a made-up type, which no provider rule knows.
pub(crate) fn thing(kind: &str, name: &str, more: Json) -> Json {
    let kind = format!("Example.Things/{kind}");
    with(json!({"type": kind, "apiVersion": "2024-01-01", "name": name, "properties": {}}), more)
}

pub(crate) fn module(name: &str, resources: Json, more: Json) -> Json {
    let properties = json!({
        "mode": "Incremental", "expressionEvaluationOptions": {"scope": "inner"},
        "template": template(json!({"resources": resources})),
    });
    let kind = "Microsoft.Resources/deployments";
    with(
        json!({"type": kind, "apiVersion": "2022-09-01", "name": name, "properties": properties}),
        more,
    )
}

/// A resource that reads the box `name`, which it does not declare.
pub(crate) fn reader(own: &str, name: &str) -> Json {
    let read =
        format!("[reference(resourceId('Example.Things/boxes', '{name}'), '2024-01-01').size]");
    thing("readers", own, json!({"properties": {"size": read}}))
}

pub(crate) fn sized(name: &str, size: u32) -> Json {
    thing("boxes", name, json!({"properties": {"size": size}}))
}

pub(crate) fn vault() -> Json {
    json!({
        "type": "Microsoft.KeyVault/vaults", "apiVersion": "2023-07-01", "name": "safe", "location": "westeurope",
        "properties": {
            "tenantId": "[tenant().tenantId]", "sku": {"family": "A", "name": "standard"},
            "enableRbacAuthorization": true,
        },
    })
}

pub(crate) fn secret(name: &str) -> Json {
    let (kind, name) = ("Microsoft.KeyVault/vaults/secrets", format!("safe/{name}"));
    json!({"type": kind, "apiVersion": "2023-07-01", "name": name, "properties": {"value": "text"}})
}

fn graph(resources: Json) -> Json {
    template(json!({
        "languageVersion": "2.1-experimental",
        "imports": {"graph": {"provider": "MicrosoftGraph", "version": "1.0.0"}},
        "resources": resources,
    }))
}

fn team(name: &str, more: Json) -> Json {
    let properties = json!({
        "uniqueName": name, "displayName": name, "mailNickname": name,
        "mailEnabled": false, "securityEnabled": true,
    });
    json!({"import": "graph", "type": "Microsoft.Graph/groups@v1.0", "properties": with(properties, more)})
}

/// What `races` prints for a template. It checks the exit status, and that each race's mocks give its ending.
#[track_caller]
fn search_in(template: Json, mocks: Json) -> Json {
    let project = Project::new();
    project.json("t.json", template).json("mocks.json", mocks.clone());
    let ended = project.run("races t.json --mocks mocks.json --output json");
    let printed = ended.json();
    let races = printed["races"].as_array().unwrap();
    ended.check(i32::from(!races.is_empty()), &[]);
    assert_eq!(project.run("races t.json --mocks mocks.json --output json").stdout, ended.stdout);
    for race in races {
        project.json("pin.json", with(race["mocks"].clone(), json!({"use": ["mocks.json"]})));
        let replay = project.run("deploy t.json --mocks pin.json --output json").json();
        assert_eq!((&replay["status"], &replay["error"]), (&race["status"], &race["error"]));
    }
    printed
}

#[track_caller]
fn search(resources: Json) -> Json {
    search_in(template(json!({"resources": resources})), json!({}))
}

/// For each race, the names of its two resources, its error's code and the kind of its advice.
#[track_caller]
fn check(printed: &Json, expected: &[&str]) {
    let line = |race: &Json| {
        let name = |key: &str| race[key].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
        let code = race["cause"]["code"].as_str().unwrap_or("differs");
        let advice = race["advice"][0]["kind"].as_str().unwrap_or("none");
        format!("{} {} {code} {advice}", name("first"), name("second"))
    };
    let found: Vec<_> = printed["races"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(found, expected, "{printed:#}");
}

#[test]
fn a_child_that_does_not_wait_for_its_parent() {
    let printed = search(json!([vault(), secret("key")]));
    check(&printed, &["safe key ParentResourceNotFound dependsOn"]);
    let race = &printed["races"][0];
    assert_eq!(race["first"], format!("{GROUP}/providers/Microsoft.KeyVault/vaults/safe"));
    assert_eq!(race["mocks"], json!({"writes": {"Microsoft.KeyVault/vaults/safe": {"delay": 1}}}));
    assert_eq!((&printed["status"], &race["usual"]), (&json!("Succeeded"), &json!(false)));
    assert!(race["firstAt"][0]["line"].as_u64() < race["secondAt"][0]["line"].as_u64());
}

#[test]
fn ordered_jobs_take_no_second_run() {
    let between = thing("boxes", "between", json!({"dependsOn": ["safe"]}));
    let printed =
        search(json!([vault(), between, with(secret("key"), json!({"dependsOn": ["between"]}))]));
    assert_eq!((&printed["races"], &printed["runs"]), (&json!([]), &json!(1)));
}

#[test]
fn a_race_that_the_usual_order_loses_and_those_that_it_hides() {
    let inner = module("inner", json!([reader("late", "b")]), json!({"dependsOn": ["key"]}));
    let printed = search(json!([secret("key"), vault(), sized("b", 1), inner]));
    check(
        &printed,
        &["safe key ParentResourceNotFound dependsOn", "b b ResourceNotFound dependsOn"],
    );
    assert_eq!([&printed["races"][0]["usual"], &printed["races"][1]["usual"]], [true, false]);
}

#[test]
fn modules_are_ordered_where_they_stand_side_by_side() {
    let deep = module("deep", json!([secret("a"), secret("b")]), json!({}));
    let modules = json!([
        module("store", json!([vault()]), json!({})),
        module("fill", json!([deep]), json!({}))
    ]);
    let printed = search(modules);
    check(&printed, &["safe a ParentResourceNotFound dependsOn"]);
    let (race, text) =
        (&printed["races"][0], printed["races"][0]["advice"][0]["text"].as_str().unwrap());
    assert!(text.starts_with("add module 'store'") && text.contains("of module 'fill'"), "{text}");
    assert_eq!((&race["pairs"], race["secondAt"].as_array().unwrap().len()), (&json!(2), 3));
}

#[test]
fn the_copies_of_a_loop_are_one_race() {
    let copies = json!({"name": "[format('safe/k{0}', copyIndex())]", "copy": {"name": "keys", "count": 300}});
    let printed = search(json!([vault(), with(secret(""), copies)]));
    check(&printed, &["safe k0 ParentResourceNotFound dependsOn"]);
    assert_eq!(printed["races"][0]["pairs"], 300);
    assert!(printed["runs"].as_u64().unwrap() < 10);
}

#[test]
fn a_read_beside_its_user_must_move() {
    let printed = search(json!([
        module("make", json!([sized("b", 1)]), json!({})),
        with(reader("r", "b"), json!({"dependsOn": ["make"]}))
    ]));
    check(&printed, &["b b ResourceNotFound moveRead"]);
}

#[test]
fn a_read_of_what_exists_may_see_either_value() {
    let modules = json!([
        module("grow", json!([sized("b", 2)]), json!({})),
        module("look", json!([reader("r", "b")]), json!({}))
    ]);
    let mocks = json!({"resources": {"Example.Things/boxes/b": {"properties": {"size": 1}}}});
    let printed = search_in(template(json!({"resources": modules})), mocks);
    check(&printed, &["b b differs dependsOn"]);
    let difference = &printed["races"][0]["differences"][0];
    assert_eq!([&difference["value"], &difference["otherwise"]], [1, 2]);
}

#[test]
fn two_writes_race_only_if_they_differ() {
    let writing = |sizes: [u32; 3]| {
        let each = |(name, size)| module(name, json!([sized("b", size)]), json!({}));
        search(["x", "y", "z"].into_iter().zip(sizes).map(each).collect())
    };
    check(&writing([1, 1, 1]), &[]);
    let printed = writing([1, 1, 2]);
    check(&printed, &["b b differs dependsOn"; 2]);
    assert_eq!(
        printed["races"][0]["mocks"]["writes"]["Example.Things/boxes/b"]["delay"],
        json!([0, 1, 0])
    );
}

#[test]
fn what_either_of_two_writes_makes_needs_both_held_back() {
    let maker = |name| module(name, json!([vault()]), json!({}));
    let printed =
        search(json!([maker("x"), maker("y"), module("fill", json!([secret("key")]), json!({}))]));
    check(
        &printed,
        &["safe key ParentResourceNotFound dependsOn", "safe safe ConflictError dependsOn"],
    );
}

#[test]
fn the_clock_alone_makes_no_race() {
    let stamped =
        thing("notes", "[parameters('now')]", json!({"properties": {"at": "[parameters('now')]"}}));
    let mut after = module("after", json!([stamped]), json!({"dependsOn": ["b"]}));
    after["properties"]["template"]["parameters"] =
        json!({"now": {"type": "string", "defaultValue": "[utcNow()]"}});
    let user = thing(
        "users",
        "u",
        json!({"properties": {"box": "[resourceId('Example.Things/boxes', 'b')]"}}),
    );
    let printed = search(json!([sized("b", 1), user, after]));
    check(&printed, &[]);
    assert!(printed["runs"].as_u64().unwrap() > 2, "the pair was not tried");
}

#[test]
fn modules_that_share_a_deployment_name() {
    let outer = |name, more| {
        let inner = module(
            "shared",
            json!([thing("boxes", "[guid(deployment().name)]", json!({}))]),
            json!({}),
        );
        module(name, json!([inner]), more)
    };
    // The second comes a turn too late to meet the first in the usual order.
    let mocks = json!({"writes": {"Example.Things/boxes/slow": {"seconds": 30}}});
    let resources = json!([
        sized("slow", 1),
        outer("x", json!({})),
        outer("y", json!({"dependsOn": ["slow"]}))
    ]);
    let printed = search_in(template(json!({"resources": resources})), mocks);
    check(&printed, &["shared shared DeploymentActive dependsOn"]);
    assert_eq!(printed["status"], "Succeeded");

    let copies = |mode| json!({"copy": {"name": "all", "count": 4, "mode": mode}});
    let name = "[format('m{0}', copyIndex())]";
    check(
        &search(json!([outer(name, copies("parallel"))])),
        &["shared shared DeploymentActive batchSize"],
    );
    check(&search(json!([outer(name, copies("serial"))])), &[]);
    let in_twos = json!({"copy": {"name": "all", "count": 4, "mode": "serial", "batchSize": 2}});
    check(&search(json!([outer(name, in_twos)])), &["shared shared DeploymentActive batchSize"]);
}

#[test]
fn modules_that_need_each_other_get_no_cycle() {
    let half = |name, own, other| {
        let look = module(&format!("{name}-look"), json!([reader(name, other)]), json!({}));
        module(name, json!([sized(own, 1), look]), json!({}))
    };
    let printed = search(json!([half("x", "a", "b"), half("y", "b", "a")]));
    check(&printed, &["b b ResourceNotFound none", "a a ResourceNotFound none"]);
}

#[test]
fn a_graph_object_that_another_module_makes() {
    let object = |kind, properties| json!({"import": "graph", "type": format!("Microsoft.Graph/{kind}@v1.0"), "properties": properties});
    let application = object("applications", json!({"uniqueName": "app", "displayName": "App"}));
    let trust = json!({"name": "app/ci", "audiences": ["a"], "issuer": "https://example.com", "subject": "s"});
    let credential = object("applications/federatedIdentityCredentials", trust);
    let wrap = |name, resources| {
        let mut module = module(name, json!([]), json!({}));
        module["properties"]["template"] = graph(resources);
        module
    };
    let modules =
        [wrap("make", json!({"app": application})), wrap("trust", json!({"ci": credential}))];
    check(&search(json!(modules)), &["app ci NotFound dependsOn"]);
}

#[test]
fn a_principal_may_not_have_replicated() {
    let members = json!({"members": {"relationships": ["[reference('crew').id]"]}});
    let resources = json!({
        "crew": team("crew", json!({})), "slow": sized("slow", 1),
        "outer": with(team("outer", members), json!({"dependsOn": ["crew", "slow"]})),
    });
    let mocks = |delay| json!({"replicationDelay": delay, "writes": {"*/slow": {"seconds": 90}}});
    check(&search_in(graph(resources.clone()), mocks(0)), &[]);
    let printed = search_in(graph(resources), mocks(60));
    check(&printed, &["crew outer NotFound none"]);
    assert_eq!(
        (&printed["status"], &printed["races"][0]["conflict"]),
        (&json!("Succeeded"), &json!("replicates"))
    );
}

#[test]
fn a_failure_in_every_order_is_no_race() {
    let project = Project::new();
    project.json("t.json", template(json!({"resources": [reader("r", "nowhere")]})));
    project
        .run("races t.json")
        .check(0, &["No race was found.", "fails in every order", "ResourceNotFound"]);
    project.json("t.json", template(json!({"resources": [sized("b", 1), sized("b", 1)]})));
    let ended = project.run("races t.json");
    assert!(ended.status == Some(2) && ended.stdout.contains("Nothing was searched."), "{ended:?}");
}

#[test]
fn harmless_pairs_are_tried_together() {
    let pair = |index| {
        let id = format!("[resourceId('Example.Things/boxes', 'b{index}')]");
        [
            sized(&format!("b{index}"), 1),
            thing("users", &format!("u{index}"), json!({"properties": {"box": id}})),
        ]
    };
    let mut resources: Vec<Json> = (0..100).flat_map(pair).collect();
    resources.extend([vault(), secret("key")]);
    let printed = search(resources.into());
    check(&printed, &["safe key ParentResourceNotFound dependsOn"]);
    assert!(printed["runs"].as_u64().unwrap() < 10, "{}", printed["runs"]);
}

#[test]
fn a_search_that_runs_out_says_what_it_left() {
    let secrets = (0..70).map(|index| secret(&format!("k{index}")));
    let project = Project::new();
    project.json(
        "t.json",
        template(json!({"resources": Json::from_iter([vault()].into_iter().chain(secrets))})),
    );
    let printed = project.run("races t.json --output json").check(1, &[]).json();
    let (found, left) = (printed["races"].as_array().unwrap().len(), &printed["untried"]);
    assert_eq!(found as u64 + left["pairs"].as_u64().unwrap(), 70);
    assert!(left["examples"][0][1].as_str().unwrap().ends_with(&format!("/k{found}")), "{left}");
}

#[test]
fn a_secret_stays_out_of_a_race() {
    let value = json!({"properties": {"size": "[parameters('word')]"}});
    let mut one = module("x", json!([thing("boxes", "b", value)]), json!({}));
    one["properties"]["template"]["parameters"] =
        json!({"word": {"type": "securestring", "defaultValue": "hunter2-x"}});
    let project = Project::new();
    project.json(
        "t.json",
        template(json!({"resources": [one, module("y", json!([sized("b", 1)]), json!({}))]})),
    );
    project.run("races t.json").check(1, &["is \"***\", and otherwise 1"]).lacks("hunter2");
    project.run("races t.json --output json").check(1, &[]).lacks("hunter2");
    project.run("races t.json --show-secrets").check(1, &["hunter2-x"]);
}

#[test]
fn a_write_that_does_harm_by_coming_first_is_told_to_wait() {
    let emptied = module("empty", json!([thing("boxes", "b", json!({}))]), json!({}));
    let look = module("look", json!([reader("r", "b")]), json!({}));
    let mocks = json!({"resources": {"Example.Things/boxes/b": {"properties": {"size": 1}}}});
    let printed = search_in(template(json!({"resources": [look, emptied]})), mocks);
    let race = &printed["races"][0];
    assert_eq!(race["mocks"], json!({"reads": {"Example.Things/boxes/b": {"delay": 1}}}));
    assert!(
        race["advice"][0]["text"].as_str().unwrap().starts_with("add module 'look'"),
        "{race:#}"
    );
}

#[test]
fn a_delay_leaves_the_rest_of_a_write_to_other_entries() {
    let project = Project::new();
    let stamp = json!({"properties": {"at": "[parameters('now')]"}});
    let mut after =
        module("after", json!([thing("notes", "n", stamp)]), json!({"dependsOn": ["b"]}));
    after["properties"]["template"]["parameters"] =
        json!({"now": {"type": "string", "defaultValue": "[utcNow('mm:ss')]"}});
    project.json("t.json", template(json!({"resources": [sized("b", 1), after]})));
    for (writes, time) in [
        (json!({"*/b": {"delay": 5}, "*": {"seconds": 20}}), "00:25"),
        (json!({"*/b": {"delay": [7], "seconds": 1}, "*/after": {"delay": 60}}), "01:08"),
    ] {
        project.json("mocks.json", json!({"writes": writes}));
        project.run("deploy t.json --mocks mocks.json --output json").check(0, &[time]);
    }
    project.json("mocks.json", json!({"writes": {"*": {"delay": -1}}}));
    project.run("deploy t.json --mocks mocks.json").check(2, &["mocks.json:", "a delay must be"]);
}

/// A network, and `count` subnets that wait only for it.
fn network(count: usize) -> Vec<Json> {
    let network = json!({
        "type": "Microsoft.Network/virtualNetworks", "apiVersion": "2023-11-01", "name": "net",
        "location": "westeurope", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}},
    });
    let subnet = |index| {
        json!({
            "type": "Microsoft.Network/virtualNetworks/subnets", "apiVersion": "2023-11-01",
            "name": format!("net/s{index}"), "dependsOn": ["net"],
            "properties": {"addressPrefix": format!("10.0.{index}.0/24")},
        })
    };
    [network].into_iter().chain((0..count).map(subnet)).collect()
}

#[test]
fn all_that_need_one_parent_are_one_race() {
    let printed = search(network(15).into());
    check(&printed, &["s0 s1 AnotherOperationInProgress dependsOn"]);
    let advice = printed["races"][0]["advice"].as_array().unwrap();
    let last = advice[9]["text"].as_str().unwrap();
    assert!(
        last.starts_with("add resource 'net/s9'") && last.contains("so on for 4 more"),
        "{last}"
    );
    assert_eq!(
        (&printed["status"], &printed["races"][0]["pairs"]),
        (&json!("Succeeded"), &json!(14))
    );
}

#[test]
fn a_resource_that_names_another_by_id_waits_for_the_last_part_of_it() {
    let subnet = "[resourceId('Microsoft.Network/virtualNetworks/subnets', 'net', 's0')]";
    let card = json!({
        "type": "Microsoft.Network/networkInterfaces", "apiVersion": "2023-11-01", "name": "card",
        "location": "westeurope",
        "properties": {"ipConfigurations": [{"name": "one", "properties": {"subnet": {"id": subnet}}}]},
    });
    let printed = search(network(1).into_iter().chain([card]).collect());
    check(&printed, &["s0 card InvalidResourceReference dependsOn"]);
}

#[test]
fn objects_that_the_mocks_cannot_tell_apart_are_not_one_thing() {
    let object = |name| json!({"import": "graph", "type": "apps/Deployment@v1", "properties": {"metadata": {"name": name}}});
    check(
        &search_in(graph(json!({"front": object("front"), "back": object("back")})), json!({})),
        &[],
    );
}
