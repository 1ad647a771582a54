//! The speed of the search for races, in deployments' times and as a template grows.

use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::{Value as Json, json};

use crate::measure::{Job, in_turns};
use crate::{Bench, Row, ratio, work};

/// How the subnets of one network are declared.
#[derive(Clone, Copy)]
enum Subnets {
    Loop,
    SerialLoop,
    OneByOne,
}

impl Bench {
    pub(crate) fn races(&self, public_templates: Option<&Path>) -> Vec<Row> {
        let mut rows = Vec::new();
        for (work, template) in [
            ("800 resources side by side", work::resources(800, false)),
            ("800 subnets in a serial loop", network(800, Subnets::SerialLoop)),
            ("500 modules", work::modules(500)),
        ] {
            let [searching, deploying] =
                in_turns(["races", "deploy"].map(|command| self.on(command, &template)), 9);
            rows.push(ratio(&format!("Races, with no pair: {work}"), 2.0, searching, deploying));
        }
        rows.extend(public_templates.map(|file| self.races_of_largest(file)));
        let shapes: [(&str, &dyn Fn(usize) -> Json); 4] = [
            ("resources, side by side", &|count| work::resources(count, false)),
            ("subnets, in a loop", &|count| network(count, Subnets::Loop)),
            ("subnets, in a serial loop", &|count| network(count, Subnets::SerialLoop)),
            ("subnets, one by one", &|count| network(count, Subnets::OneByOne)),
        ];
        for (work, template) in shapes {
            let jobs = [80, 800].map(|count| self.on("races", &template(count)).may_fail());
            let [less, more] = in_turns(jobs, 9);
            rows.push(ratio(&format!("Races, 80 to 800 {work}"), 15.0, more, less));
        }
        rows
    }

    /// The one of the ten largest public templates whose search takes the most deployments' time.
    fn races_of_largest(&self, recordings: &Path) -> Row {
        let file = std::fs::File::open(recordings).expect("the public templates");
        let lines = BufReader::new(flate2::read::GzDecoder::new(file)).lines();
        let mut scenarios: Vec<Json> =
            lines.map(|it| serde_json::from_str(&it.expect("a line")).expect("JSON")).collect();
        scenarios.sort_by_cached_key(|it| std::cmp::Reverse(it["template"].to_string().len()));
        let times = scenarios[..10].iter().map(|scenario| {
            let parameters = json!({"parameters": scenario["parameters"]});
            // Rules refuse some made-up parameters up front, and then there would be nothing to search.
            let mut mocks = scenario["mocks"].clone();
            let job = |command, mocks: &Json| {
                self.on(command, &scenario["template"])
                    .with("--parameters", work::write(&self.folder, "parameters.json", &parameters))
                    .with("--mocks", work::write(&self.folder, "mocks.json", mocks))
                    .with("--scope", scenario["scope"].as_str().expect("a scope"))
                    .may_fail()
            };
            if !job("validate", &mocks).succeeds() {
                mocks["rules"] = false.into();
            }
            in_turns(["races", "deploy"].map(|command| job(command, &mocks)), 5)
        });
        let slowest = times.max_by(|[a, b], [c, d]| (a / b).total_cmp(&(c / d)));
        let [searching, deploying] = slowest.expect("ten templates");
        ratio("Races, the slowest of the ten largest public templates", 30.0, searching, deploying)
    }

    fn on(&self, command: &str, template: &Json) -> Job {
        // Templates of two sizes take turns, so each has a file of its own.
        let name = format!("races-{}.json", template.to_string().len());
        let file = work::write(&self.folder, &name, template);
        Job::new(&self.binary, [Path::new(command), &file])
    }
}

/// A network and its subnets, `count` resources in all.
fn network(count: usize, subnets: Subnets) -> Json {
    let resource = |kind: &str, name: &str, properties: Json| {
        let kind = format!("Microsoft.Network/virtualNetworks{kind}");
        json!({"type": kind, "apiVersion": "2023-11-01", "name": name, "properties": properties})
    };
    let subnet = |index: &str| {
        let prefix = format!("[cidrSubnet('10.0.0.0/8', 24, {index})]");
        let name = format!("[format('net/part{{0}}', {index})]");
        let mut subnet = resource("/subnets", &name, json!({"addressPrefix": prefix}));
        subnet["dependsOn"] = json!(["net"]);
        subnet
    };
    let mut template = work::resources(0, false);
    let resources = &mut template["resources"];
    resources["net"] =
        resource("", "net", json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/8"]}}));
    resources["net"]["location"] = "westeurope".into();
    let mode = match subnets {
        Subnets::Loop => "parallel",
        Subnets::SerialLoop => "serial",
        Subnets::OneByOne => {
            (1..count).for_each(|at| resources[format!("part{at}")] = subnet(&at.to_string()));
            return template;
        }
    };
    resources["parts"] = subnet("copyIndex()");
    resources["parts"]["copy"] = json!({"name": "parts", "count": count - 1, "mode": mode});
    template
}
