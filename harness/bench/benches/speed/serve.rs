//! The targets of `armrepro serve`: its start, many clients at once, and its memory over time.

#[path = "../../../runner/tests/cli/server.rs"]
mod server;

use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Instant;

use serde_json::{Value as Json, json};

use self::server::{Connection, SUBSCRIPTION, Server};
use crate::measure::fastest;
use crate::{Row, Target};

const CLIENTS: usize = 16;
const DEPLOYMENTS: usize = 1_000;

pub(crate) fn rows(binary: &Path) -> Vec<Row> {
    let start = || Server::start(Command::new(binary).arg("serve"));
    let first_answer = fastest(15, || {
        let server = start();
        assert_eq!(server.connect().send("GET", "/subscriptions", &Json::Null).status, 200);
        server
    });
    let first = Row {
        work: "The server's first answer".into(),
        measured: first_answer * 1000.0,
        unit: " ms",
        target: Target::AtMost(100.0),
        basis: "from the start of the process, with the TLS handshake".into(),
    };
    vec![first, many_clients(&start()), overlaps(&start()), memory(&start())]
}

fn many_clients(server: &Server) -> Row {
    let started = Instant::now();
    let kept: usize = at_once(server, |azure, client| {
        let group = new_group(azure, &format!("g{client}"));
        let numbers = (client..DEPLOYMENTS).step_by(CLIENTS);
        let succeeded = numbers
            .filter(|number| {
                azure.deploy(&deployment(&group, *number), &identity(*number)) == "Succeeded"
            })
            .count();
        let mut listed = |path: String| {
            azure.send("GET", &path, &Json::Null).body["value"].as_array().map_or(0, Vec::len)
        };
        succeeded
            .min(listed(format!("{group}/resources")))
            .min(listed(format!("{group}/providers/Microsoft.Resources/deployments")))
    });
    Row {
        work: "16 clients deploy 1,000 times: lost".into(),
        measured: DEPLOYMENTS.abs_diff(kept) as f64,
        unit: "",
        target: Target::AtMost(0.0),
        basis: format!(
            "statuses, resources and history; {:.0} ms in all",
            started.elapsed().as_secs_f64() * 1000.0
        ),
    }
}

fn overlaps(server: &Server) -> Row {
    let id = deployment(&new_group(&mut server.connect(), "shared"), 0);
    let body = json!({"properties": {"mode": "Incremental", "template": identity(0)}});
    let refused = at_once(server, |azure, _| {
        usize::from(azure.send("PUT", &id, &body).body["error"]["code"] == "DeploymentActive")
    });
    Row {
        work: "16 clients deploy one name at once: not refused".into(),
        measured: (CLIENTS - refused) as f64,
        unit: "",
        target: Target::AtMost(1.0),
        basis: format!("{refused} got DeploymentActive"),
    }
}

/// Each deployment has a new name and writes the same resource, so only the history could grow.
fn memory(server: &Server) -> Row {
    let mut azure = server.connect();
    let group = new_group(&mut azure, "busy");
    let [full, later] = [0..1_000, 1_000..10_000].map(|numbers| {
        numbers.for_each(|number| {
            assert_eq!(azure.deploy(&deployment(&group, number), &identity(0)), "Succeeded")
        });
        let ps = Command::new("ps")
            .args(["-o", "rss=", "-p", &server.process.id().to_string()])
            .output();
        String::from_utf8_lossy(&ps.expect("ps").stdout).trim().parse::<f64>().expect("a size")
            * 1024.0
            / 1e6
    });
    Row {
        work: "1,000 to 10,000 deployments to one group: memory".into(),
        measured: later / full,
        unit: "×",
        target: Target::AtMost(1.2),
        basis: format!("{later:.1} MB and {full:.1} MB"),
    }
}

/// The sum of what each client counts, on a connection of its own.
fn at_once(server: &Server, client: impl Fn(&mut Connection, usize) -> usize + Sync) -> usize {
    let connections: Vec<_> = (0..CLIENTS).map(|_| server.connect()).collect();
    thread::scope(|scope| {
        let client = &client;
        let start = |(number, mut azure)| scope.spawn(move || client(&mut azure, number));
        let threads: Vec<_> = connections.into_iter().enumerate().map(start).collect();
        threads.into_iter().map(|thread| thread.join().expect("a client")).sum()
    })
}

fn new_group(azure: &mut Connection, name: &str) -> String {
    let id = format!("{SUBSCRIPTION}/resourceGroups/{name}");
    assert_eq!(azure.send("PUT", &id, &json!({"location": "eastus"})).status, 201);
    id
}

fn deployment(group: &str, number: usize) -> String {
    format!("{group}/providers/Microsoft.Resources/deployments/d{number}")
}

fn identity(number: usize) -> Json {
    json!({
        "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
        "contentVersion": "1.0.0.0",
        "resources": [{
            "type": "Microsoft.ManagedIdentity/userAssignedIdentities", "apiVersion": "2023-01-31",
            "name": format!("identity{number}"), "location": "eastus",
        }],
    })
}
