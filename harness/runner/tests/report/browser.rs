//! `index.html` in headless Chromium. `browser.js` uses the page as a reader would, and says what it saw.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use crate::common::{Project, coloured, succeeds};
use crate::formats::marked_up;
use crate::{check_order, mixed, run, stored, trials};

pub(crate) fn all() -> Vec<Trial> {
    let trials = trials![
        the_page_can_be_filtered_and_used_by_keyboard,
        text_stays_text_in_the_page,
        a_large_report_is_drawn_a_page_at_a_time,
    ];
    trials.into_iter().map(|trial| trial.with_ignored_flag(chromium().is_none())).collect()
}

fn chromium() -> Option<PathBuf> {
    let usual = || ["chromium", "google-chrome"].iter().find_map(|name| which::which(name).ok());
    env::var_os("ARMREPRO_CHROMIUM").map(PathBuf::from).or_else(usual)
}

/// What the scenario of this name in `browser.js` sees in `out/index.html`.
fn observe(project: &Project, scenario: &str) -> Json {
    let script = format!("<script id='{scenario}'>{}</script>", include_str!("browser.js"));
    project.write("test.html", project.read("out/index.html") + &script);
    let mut command = Command::new(chromium().unwrap());
    command.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-sync", "--dump-dom"]);
    command.args(["--disable-background-networking", "--disable-component-update"]);
    command.arg("--host-resolver-rules=MAP * ~NOTFOUND");
    command.arg(format!("--user-data-dir={}", project.path("profile").display()));
    // Chromium does not start as root with its sandbox on.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&project.path("").metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    let ended = run(command.arg(project.path("test.html")));
    let seen = ended.stdout.split_once("<body>").and_then(|(_, rest)| rest.split_once("</body>"));
    serde_json::from_str(seen.unwrap_or_default().0).unwrap_or_else(|_| panic!("{}", ended.stderr))
}

fn the_page_can_be_filtered_and_used_by_keyboard() {
    let project = mixed();
    project.case("fails", succeeds()).run("test --report night");
    project.case("fails", coloured("blue")).run("test --report today");
    project.run("report today absent --baseline night --out out");
    let seen = observe(&project, "use");

    let news = ["1 test failed", "absent", "1 now failing", "Failures", "Cases by profiles"];
    check_order(seen["page"].as_str().unwrap(), &news);
    let matrix = ["fails ..✕.", "bug .●✓✓", "later ..–.", "passes ..✓."];
    assert_eq!(seen["matrix"], json!(matrix));
    let filtered = json!({
        "text": ["later"], "error": ["bug"], "tag": ["bug"], "verdict": ["bug", "passes"],
        "failing": ["fails"], "defect": ["bug"], "nothing": [],
    });
    assert_eq!(seen["filtered"], filtered);
    let visited = [
        "regressed: fails::current",
        "passed: bug::current",
        "passed: bug::ideal",
        "passed: bug::ideal",
        "reproduced: bug::2020-02-01",
    ];
    assert_eq!((&seen["visited"], &seen["tabStops"]), (&json!(visited), &json!(1)));
    assert_eq!((&seen["focusReturns"], &seen["slash"]), (&json!(true), &json!("text")));

    let bug = ["DeploymentFailed", "No.", "Evidence", "inferred", "PUT", "400", "armrepro test"];
    check_order(seen["bug"].as_str().unwrap(), &bug);
    check_order(seen["failure"].as_str().unwrap(), &["regressed", "Diff", "blue", "red"]);
    check_order(seen["timeline"].as_str().unwrap(), &["old", "since 2020-02-01, fixed 2020-03-01"]);
    assert_ne!(seen["backgrounds"][0], seen["backgrounds"][1]);
}

fn text_stays_text_in_the_page() {
    let seen = observe(&marked_up(), "markup");
    assert_eq!((&seen["foreign"], &seen["protocols"]), (&json!(0), &json!(["file:", "https:"])));
    let text = seen["detail"].as_str().unwrap();
    let markup = "</script></pre><img src=x onerror=alert(1)> ]]> a|b";
    check_order(text, &[markup, r"{{data}} %0A \u{1b}[31m", "javascript:", "ARM's error", markup]);
}

fn a_large_report_is_drawn_a_page_at_a_time() {
    let project = mixed();
    project.run("test --profile current --report one");
    let mut report = stored(&project, "one");
    let result = |number: usize| {
        let mut result = report["results"][usize::from(number == 9_999)].clone();
        result["case"] = format!("case-{:04}", number / 10).into();
        result["profile"] = format!("2024-{:02}", number % 10 + 1).into();
        result
    };
    report["results"] = (0..10_000).map(result).collect();
    report["planned"] = 10_000.into();
    project
        .json("one/results.json", report)
        .run("report one --out out")
        .check(1, &["1 test failed"]);
    let expected = json!({"first": "case-0999", "rows": [400, 800], "found": ["case-0987"]});
    assert_eq!(observe(&project, "large"), expected);
}
