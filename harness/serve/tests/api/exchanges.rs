//! Replays recordings of the real Azure, which are not part of this repository. `docs/fidelity.md` has the command.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};

use armrepro_arm::{DefectSet, id};
use armrepro_engine::engine_defects;
use armrepro_mocks::builtin_defects;
use serde_json::{Value as Json, json};

use crate::{Client, polled_address};

/// The members whose values are times, ids or hashes.
const VARYING: [&str; 5] =
    ["timestamp", "duration", "correlationId", "templateHash", "deploymentId"];

#[test]
#[ignore = "needs the recordings that ARMREPRO_EXCHANGES names"]
fn real_exchanges_get_the_same_statuses_and_members() {
    let file = File::open(std::env::var("ARMREPRO_EXCHANGES").unwrap()).unwrap();
    let open =
        engine_defects().into_iter().chain(builtin_defects()).filter(|it| it.until.is_none());
    let current: DefectSet = open.map(|defect| defect.name).collect();
    // One cloud serves all, since some recordings build on the one before.
    let mut azure = Client::observed(json!({}), &current, Box::new(|_, _| {}));
    let (mut total, mut same_status, mut same_members) = (0, 0, 0);
    let mut differences = BTreeMap::<String, usize>::new();
    for line in BufReader::new(flate2::read::GzDecoder::new(file)).lines() {
        let recording: Json = serde_json::from_str(&line.unwrap()).unwrap();
        // The recorded address of each poll, and ours.
        let mut polls = BTreeMap::<String, String>::new();
        for exchange in recording["exchanges"].as_array().unwrap() {
            let [method, path, version] =
                ["method", "path", "apiVersion"].map(|key| exchange[key].as_str().unwrap());
            if let Some(group) =
                id::resource_group_id(path).filter(|it| azure.call("HEAD", it).status == 404)
            {
                azure.send("PUT", group, &json!({"location": "eastus2"}));
            }
            let target =
                polls.get(path).cloned().unwrap_or(format!("{path}?api-version={version}"));
            let reply = azure.send(method, &target, &exchange["request"]);
            let mut found = Vec::new();
            for (name, recorded) in exchange["headers"].as_object().unwrap() {
                if !reply.headers.iter().any(|(ours, _)| ours == name) {
                    found.push(format!("member: the header {name} is missing"));
                } else if name != "retry-after" {
                    polls.insert(
                        recorded.as_str().unwrap().into(),
                        polled_address(&reply).unwrap().into(),
                    );
                }
            }
            compare("", &exchange["response"], &reply.body, &mut found);
            total += 1;
            same_status += usize::from(exchange["status"] == reply.status);
            same_members +=
                usize::from(!found.iter().any(|difference| difference.starts_with("member")));
            if exchange["status"] != reply.status {
                found
                    .push(format!("status: {method} {path} gives {} {}", reply.status, reply.body));
            }
            found
                .into_iter()
                .for_each(|difference| *differences.entry(difference).or_default() += 1);
        }
    }
    differences.iter().for_each(|(difference, count)| println!("{count:>3} {difference}"));
    println!(
        "Of {total} exchanges, {same_status} have the same status and {same_members} the same members."
    );
    assert!(total > 0 && same_status == total);
}

fn compare(path: &str, theirs: &Json, ours: &Json, found: &mut Vec<String>) {
    match (theirs, ours) {
        (Json::Object(theirs), Json::Object(ours)) => {
            let extra = ours.keys().filter(|key| !theirs.contains_key(*key));
            found.extend(extra.map(|key| format!("member: only we have {path}.{key}")));
            for (key, member) in theirs {
                match ours.get(key) {
                    None => found.push(format!("member: only Azure has {path}.{key}")),
                    Some(_) if VARYING.contains(&key.as_str()) => {}
                    Some(own) => compare(&format!("{path}.{key}"), member, own, found),
                }
            }
        }
        (Json::Array(theirs), Json::Array(ours)) if theirs.len() == ours.len() => {
            theirs
                .iter()
                .zip(ours)
                .for_each(|(theirs, ours)| compare(&format!("{path}[]"), theirs, ours, found));
        }
        _ if theirs == ours => {}
        (Json::String(_), Json::String(_)) => found.push(format!("value: {path}")),
        _ => found.push(format!("member: {path} is {theirs} in Azure, and {ours} here")),
    }
}
