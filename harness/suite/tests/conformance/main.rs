//! Holds the engine to the recordings of Microsoft's. `recordings/README.md` has the rules.

mod levels;
#[path = "../scenario/mod.rs"]
mod scenario;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use levels::{Difference, LEVELS};
use serde::Deserialize;
use serde_json::{Value as Json, json};

datatest_stable::harness! {
    { test = agrees_with, root = "recordings", pattern = r"\.jsonl\.gz$" },
}

const KNOWN: &str = "recordings/differences.json";

/// Differences, each under `<file> <profile> <id> <level>`.
type Differences = BTreeMap<String, Vec<Difference>>;

/// Scenarios that are known to differ for one reason.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    reason: String,
    scenarios: Differences,
}

fn agrees_with(path: &Path) -> datatest_stable::Result<()> {
    let suite = path.file_prefix().unwrap().to_str().unwrap();
    let scenarios = scenario::read(path);
    let profiles: BTreeSet<_> = scenarios
        .iter()
        .flat_map(|scenario| scenario["expected"].as_object().unwrap().keys())
        .collect();
    assert!(!profiles.is_empty(), "{suite} has no scenarios");
    let found: Differences =
        profiles.into_iter().flat_map(|profile| differences(suite, profile, &scenarios)).collect();

    let known = known(suite);
    let new =
        found.iter().filter(|(name, how)| known.get(*name) != Some(how)).map(|(name, how)| {
            let what = if known.contains_key(name) { "changed" } else { "new" };
            format!("{what}: {}", json!({name: how}))
        });
    let gone =
        known.keys().filter(|name| !found.contains_key(*name)).map(|name| format!("gone: {name}"));
    let surprises: Vec<_> = new.chain(gone).collect();
    assert!(
        surprises.is_empty(),
        "the differences are not those of {KNOWN}:\n{}",
        surprises.join("\n")
    );
    Ok(())
}

/// Runs a suite under one profile, prints its row of scores, and gives each difference by name.
fn differences(suite: &str, profile: &str, scenarios: &[Json]) -> Differences {
    let mut scores = [(0, 0); LEVELS.len()];
    let mut differences = Differences::new();
    for scenario in scenarios {
        let Some(recorded) = scenario["expected"].get(profile) else { continue };
        let id = scenario["id"].as_str().unwrap();
        let actual = scenario::run(scenario, profile).unwrap_or_else(|refusal| {
            // The message starts with a temporary folder, whose name changes from run to run.
            let reason = refusal.split_once("template.json").map_or(&*refusal, |(_, rest)| rest);
            json!({"status": reason.trim_matches([':', ' ', '\n'])})
        });
        for ((found, level), (same, scored)) in
            levels::judge(id, recorded, &actual).into_iter().zip(LEVELS).zip(&mut scores)
        {
            let Some(found) = found else { continue };
            *scored += 1;
            if found.is_empty() {
                *same += 1;
            } else {
                differences.insert(format!("{suite} {profile} {id} {level}"), found);
            }
        }
    }
    let cells = LEVELS
        .iter()
        .zip(scores)
        .map(|(level, (same, scored))| format!("  {level} {same:>4}/{scored:<4}"));
    println!("{suite:<12}{profile:<8}{}", cells.collect::<String>());
    differences
}

fn known(suite: &str) -> Differences {
    let groups: Vec<Known> = serde_json::from_slice(&std::fs::read(KNOWN).unwrap()).unwrap();
    let mut known = Differences::new();
    for group in groups {
        assert!(!group.reason.is_empty(), "{KNOWN}: {:?} have no reason", group.scenarios);
        for (name, how) in group.scenarios {
            let file = name.split(' ').next().unwrap();
            assert!(
                Path::new(&format!("recordings/{file}.jsonl.gz")).exists(),
                "{KNOWN}: '{name}' names no file"
            );
            if file == suite {
                assert!(!known.contains_key(&name), "{KNOWN}: '{name}' is listed twice");
                known.insert(name, how);
            }
        }
    }
    known
}
