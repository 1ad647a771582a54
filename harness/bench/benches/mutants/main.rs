//! Measures how many races `armrepro races` finds, against schedules that are picked at random.
//!
//! Each `dependsOn` entry of each public template is taken out in turn. `docs/races.md` describes
//! the method. `ARMREPRO_BINARY` and `PUBLIC_TEMPLATES` name the files, and `EVERY=N` takes only
//! each Nth template.

mod ending;
mod subject;

use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use serde_json::{Value as Json, json};
use subject::Subject;

/// How many random schedules each mutant is given.
const SCHEDULES: u64 = 50;
/// The share of the mutants that end differently in which a race must be found.
const TARGET: f64 = 0.99;

#[derive(Default)]
struct Counts {
    templates: usize,
    /// Templates that are refused before any job starts.
    refused: usize,
    /// Templates that have a race as they are. Every mutant of those would count as found.
    racy: usize,
    mutants: usize,
    /// Mutants whose declaration never runs, or that ARM refuses.
    idle: usize,
    /// Mutants, and templates as they are, that a random schedule ended differently.
    varying: usize,
    found: usize,
    /// Mutants with a race that no random schedule showed.
    beyond: usize,
    races: usize,
    replayed: usize,
}

fn main() -> ExitCode {
    let file = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_file());
    let (Some(binary), Some(templates)) = (file("ARMREPRO_BINARY"), file("PUBLIC_TEMPLATES"))
    else {
        eprintln!("ARMREPRO_BINARY and PUBLIC_TEMPLATES must name files: run `make mutants`");
        return ExitCode::FAILURE;
    };
    let every = env::var("EVERY").map_or(1, |every| every.parse().expect("EVERY is a number"));
    let templates = std::fs::File::open(templates).expect("the public templates");
    let lines = BufReader::new(flate2::read::GzDecoder::new(templates)).lines().step_by(every);
    let (lines, counts) = (Mutex::new(lines), Mutex::new(Counts::default()));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(line) = { lines.lock().expect("a lock").next() } {
                    let scenario =
                        serde_json::from_str(&line.expect("a line")).expect("a scenario");
                    measure(&binary, scenario, &counts);
                }
            });
        }
    });
    let Counts { templates, refused, racy, mutants, idle, varying, found, beyond, races, replayed } =
        counts.into_inner().expect("a lock");
    println!("{templates} templates: {refused} refused up front, {racy} with a race as they are");
    println!("{mutants} mutants of the others: {idle} never run or are refused");
    println!("{found} found, of {varying} that {SCHEDULES} random schedules end differently");
    println!("{beyond} more found, which no random schedule ended differently");
    println!("{replayed} of {races} reported races end as reported under their mocks");
    let holds = varying > 0 && found as f64 >= TARGET * varying as f64 && replayed == races;
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn measure(binary: &Path, scenario: Json, counts: &Mutex<Counts>) {
    let count = |add: &dyn Fn(&mut Counts)| add(&mut counts.lock().expect("a lock"));
    let (name, original) = (scenario["id"].as_str().expect("an id"), &scenario["template"]);
    let subject = Subject::new(binary, &scenario);
    count(&|counts| counts.templates += 1);
    subject.set_template(original);
    let usual = subject.deploy(&json!({}));
    if !has_started(&usual) {
        return count(&|counts| counts.refused += 1);
    }
    let search = |what: &str| {
        let races = subject.races();
        for race in &races {
            let replay = subject.deploy(&race["mocks"]);
            let is_same =
                (&replay["status"], &replay["error"]) == (&race["status"], &race["error"]);
            count(&|counts| counts.races += 1);
            count(&|counts| counts.replayed += usize::from(is_same));
            if !is_same {
                println!("not replayed: {name} {what}");
            }
        }
        races
    };
    let races = search("");
    if !races.is_empty() {
        races.iter().for_each(|race| println!("race: {name}: {}", race["summary"]));
        return count(&|counts| counts.racy += 1);
    }
    let judge = |what: &str, own: &Json, is_found: bool| {
        // A mutant may come further than its template, and so have dates that the template has not.
        let noise = ending::differences(own, &subject.deploy(&subject::all_late()));
        let differs = |seed| {
            let other = subject.deploy(&subject::random_schedule([&usual, own], seed));
            ending::differences(own, &other).difference(&noise).next().cloned()
        };
        let difference = (0..SCHEDULES).find_map(differs);
        count(&|counts| counts.varying += usize::from(difference.is_some()));
        count(&|counts| counts.found += usize::from(difference.is_some() && is_found));
        count(&|counts| counts.beyond += usize::from(difference.is_none() && is_found));
        if let Some(difference) = difference.filter(|_| !is_found) {
            println!("missed: {name} {what}: {difference}");
        }
    };
    judge("as it is", &usual, false);

    for (declaration, entries) in declarations(original, "") {
        count(&|counts| counts.mutants += entries);
        let edited = |edit: &dyn Fn(&mut Json)| {
            let mut template = original.clone();
            edit(template.pointer_mut(&declaration).expect("a declaration"));
            subject.set_template(&template);
            subject.deploy(&json!({}))
        };
        // Much of a public template is switched off. One run tells, in place of fifty for each entry.
        if edited(&|resource| resource["condition"] = false.into())["calls"] == usual["calls"] {
            count(&|counts| counts.idle += entries);
            continue;
        }
        for entry in 0..entries {
            let what = format!("without {declaration}/dependsOn/{entry}");
            let own =
                edited(&|it| drop(it["dependsOn"].as_array_mut().map(|all| all.remove(entry))));
            if has_started(&own) {
                judge(&what, &own, !search(&what).is_empty());
            } else {
                count(&|counts| counts.idle += 1);
            }
        }
    }
}

fn has_started(result: &Json) -> bool {
    result["status"] == "Succeeded" || result["status"] == "Failed"
}

/// The JSON pointer of each declaration at or below `holder` that has a `dependsOn`, with its length.
fn declarations(holder: &Json, pointer: &str) -> Vec<(String, usize)> {
    let resources: Vec<(String, &Json)> = match &holder["resources"] {
        Json::Array(all) => all.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect(),
        Json::Object(all) => {
            all.iter().map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it)).collect()
        }
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for (key, resource) in resources {
        let pointer = format!("{pointer}/resources/{key}");
        let entries = resource["dependsOn"].as_array().map_or(0, Vec::len);
        found.extend((entries > 0).then(|| (pointer.clone(), entries)));
        found.extend(declarations(resource, &pointer));
        let template = &resource["properties"]["template"];
        found.extend(declarations(template, &format!("{pointer}/properties/template")));
    }
    found
}
