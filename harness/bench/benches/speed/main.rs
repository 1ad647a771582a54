//! Measures the release binary against its speed targets, each as a ratio within this one run.
//!
//! `make bench` runs it, and `docs/performance.md` describes the method.

mod cache;
mod catalogue;
mod large_mocks;
mod measure;
mod races;
mod reduce;
mod rules;
mod serve;
mod work;

use std::env;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use measure::{Job, fastest, in_turns};
use serde_json::{Value as Json, json};

/// One measurement and the bound that it must keep.
struct Row {
    work: String,
    measured: f64,
    unit: &'static str,
    target: Target,
    /// The times or sizes behind the figure.
    basis: String,
}

enum Target {
    AtMost(f64),
    AtLeast(f64),
}

fn main() -> ExitCode {
    if measure::serve_as_parent() {
        return ExitCode::SUCCESS;
    }
    let Some(binary) = existing("ARMREPRO_BINARY") else {
        eprintln!("ARMREPRO_BINARY does not name a file: run `make bench`");
        return ExitCode::FAILURE;
    };
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let bench = Bench { binary, folder: scratch.path().into() };
    let mut rows = Vec::new();
    rows.extend(existing("REFERENCE_ENGINE").map(|engine| bench.small_template(&engine)));
    rows.extend(
        existing("PUBLIC_TEMPLATES").into_iter().flat_map(|file| bench.largest_templates(&file)),
    );
    rows.extend(bench.growth(
        "80 to 800 resources, chained",
        [80, 800].map(|count| work::resources(count, true)),
    ));
    rows.extend(bench.growth(
        "80 to 800 resources, side by side",
        [80, 800].map(|count| work::resources(count, false)),
    ));
    rows.extend(bench.growth("50 to 500 modules", [50, 500].map(work::modules)));
    rows.extend(bench.rules());
    rows.extend(bench.races(existing("PUBLIC_TEMPLATES").as_deref()));
    rows.extend(bench.catalogue());
    rows.extend(bench.many_cases());
    rows.extend(bench.large_mocks());
    rows.extend(bench.reduced_chains());
    rows.push(bench.transports());
    rows.extend(serve::rows(&bench.binary));
    rows.extend(existing("ARMREPRO_BICEP").map(|bicep| bench.compile_cache(&bicep)));

    println!("| Work | Measured | Target | Holds | Basis |\n|---|---|---|---|---|");
    let mut all_hold = true;
    for Row { work, measured, unit, target, basis } in rows {
        let (words, bound, holds) = match target {
            Target::AtMost(bound) => ("at most", bound, measured <= bound),
            Target::AtLeast(bound) => ("at least", bound, measured >= bound),
        };
        println!(
            "| {work} | {measured:.1}{unit} | {words} {bound}{unit} | {} | {basis} |",
            if holds { "yes" } else { "NO" }
        );
        all_hold &= holds;
    }
    if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The file that an environment variable names, if there is one.
fn existing(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|path| path.is_file())
}

struct Bench {
    binary: PathBuf,
    folder: PathBuf,
}

impl Bench {
    fn small_template(&self, reference: &Path) -> Row {
        let template = work::resources(2, true);
        let input = work::write(
            &self.folder,
            "scenario.jsonl",
            &json!({"id": "small", "template": template}),
        );
        let theirs = Job::new(reference, [""; 0]).reading(&input).seconds(3);
        let ours = self.deploy("small.json", &template).seconds(50);
        Row {
            work: "One small template, against Microsoft's engine".into(),
            measured: theirs / ours,
            unit: "×",
            target: Target::AtLeast(300.0),
            basis: times(theirs, ours),
        }
    }

    /// The ten largest, and the thirty after them so that the figure does not rest on a few.
    fn largest_templates(&self, recordings: &Path) -> [Row; 3] {
        let file = std::fs::File::open(recordings).expect("the public templates");
        let lines = BufReader::new(flate2::read::GzDecoder::new(file)).lines();
        let mut scenarios: Vec<Json> = lines
            .map(|line| serde_json::from_str(&line.expect("a line")).expect("a scenario"))
            .collect();
        scenarios.sort_by_cached_key(|scenario| {
            std::cmp::Reverse(scenario["template"].to_string().len())
        });
        scenarios.truncate(40);
        let [(deploying, parsing, peak), (deploying_next, parsing_next, _)] =
            [&scenarios[..10], &scenarios[10..]].map(|part| self.public_templates(part));
        let work = "The ten largest public templates";
        [
            ratio(&format!("{work}, against parsing them"), 3.0, deploying, parsing),
            memory(work, 100.0, peak),
            ratio("The next thirty, against parsing them", 16.0, deploying_next, parsing_next),
        ]
    }

    /// The seconds that deploying and parsing all of `scenarios` take, and the peak memory.
    fn public_templates(&self, scenarios: &[Json]) -> (f64, f64, f64) {
        let (mut parsing, mut deploying, mut peak) = (0.0, 0.0, 0.0_f64);
        for scenario in scenarios {
            let text = scenario["template"].to_string();
            parsing += fastest(15, || serde_json::from_str::<Json>(&text).expect("a template"));
            let (mut mocks, parameters) =
                (scenario["mocks"].clone(), json!({"parameters": scenario["parameters"]}));
            mocks["use"] = json!([]);
            let job = self
                .deploy("large.json", &scenario["template"])
                .with("--parameters", work::write(&self.folder, "parameters.json", &parameters))
                .with("--mocks", work::write(&self.folder, "mocks.json", &mocks))
                .with("--scope", scenario["scope"].as_str().expect("a scope"))
                .may_fail();
            deploying += job.seconds(15);
            peak = peak.max(job.megabytes());
        }
        (deploying, parsing, peak)
    }

    fn growth(&self, work: &str, [small, large]: [Json; 2]) -> [Row; 2] {
        let (small, large) = (self.deploy("fewer.json", &small), self.deploy("more.json", &large));
        let (less, more) = (small.megabytes(), large.megabytes());
        let basis = format!("{more:.1} MB and {less:.1} MB");
        let [slower, faster] = in_turns([large, small], 15);
        [
            ratio(&format!("{work}: time"), 12.0, slower, faster),
            Row {
                work: format!("{work}: memory"),
                measured: more / less,
                unit: "×",
                target: Target::AtMost(12.0),
                basis,
            },
        ]
    }

    fn many_cases(&self) -> [Row; 2] {
        let [few, many] = [1_000, 10_000].map(|count| {
            Job::new(&self.binary, [Path::new("test"), &work::suite(&self.folder, count)])
        });
        let peak = memory("10,000 cases", 500.0, many.megabytes());
        let [slower, faster] = in_turns([many, few], 5);
        [ratio("1,000 to 10,000 cases: time", 12.0, slower, faster), peak]
    }

    fn transports(&self) -> Row {
        let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cases");
        let over = |transport| {
            Job::new(&self.binary, [Path::new("test"), &cases, Path::new("--matrix")])
                .with("--transport", transport)
        };
        let [http, in_process] = in_turns(["http", "in-process"].map(over), 3);
        ratio("Our matrix over HTTP, against in process", 10.0, http, in_process)
    }

    fn deploy(&self, name: &str, template: &Json) -> Job {
        Job::new(&self.binary, [Path::new("deploy"), &work::write(&self.folder, name, template)])
            .with("--output", "json")
    }
}

fn ratio(work: &str, bound: f64, slower: f64, faster: f64) -> Row {
    Row {
        work: work.into(),
        measured: slower / faster,
        unit: "×",
        target: Target::AtMost(bound),
        basis: times(slower, faster),
    }
}

fn memory(work: &str, bound: f64, megabytes: f64) -> Row {
    Row {
        work: format!("{work}: memory"),
        measured: megabytes,
        unit: " MB",
        target: Target::AtMost(bound),
        basis: "peak resident".into(),
    }
}

fn times(slower: f64, faster: f64) -> String {
    format!("{:.1} ms and {:.1} ms", slower * 1000.0, faster * 1000.0)
}
