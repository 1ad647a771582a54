//! `index.html` in headless Chromium. `browser.js` uses the page as a reader would, and says what it saw.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use crate::common::{Project, coloured, known, parameters, refusing, succeeds};
use crate::contents::{commit, varied};
use crate::formats::marked_up;
use crate::{check_order, mixed, stored, trials};

/// How long the browser may stay silent before it counts as hung.
const PATIENCE: Duration = Duration::from_secs(180);

pub(crate) fn all() -> Vec<Trial> {
    let trials = trials![
        the_page_can_be_filtered_and_used_by_keyboard,
        every_view_has_an_address,
        the_command_is_copied_by_the_first_button,
        a_narrow_page_cuts_nothing_off,
        what_was_reported_is_searched_and_shown,
        the_page_has_all_that_a_result_holds,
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
    let script = include_str!("browser.js");
    project.write(
        "test.html",
        format!("<meta charset=utf-8><body><script id={scenario}>{script}</script>"),
    );
    let mut command = Command::new(chromium().unwrap());
    command.args(["--headless", "--disable-gpu", "--no-first-run", "--disable-sync"]);
    command.args(["--allow-file-access-from-files", "--enable-logging=stderr"]);
    command.args(["--disable-background-networking", "--disable-component-update"]);
    command.arg("--host-resolver-rules=MAP * ~NOTFOUND");
    command.arg(format!("--user-data-dir={}", project.path("profile").display()));
    // Chromium does not start as root with its sandbox on.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&project.path("").metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    command.arg(project.path("test.html")).stdout(Stdio::null()).stderr(Stdio::piped());

    let mut browser = command.spawn().unwrap();
    let (log, (sender, lines)) = (BufReader::new(browser.stderr.take().unwrap()), mpsc::channel());
    thread::spawn(move || log.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let mut logged = String::new();
    let seen = std::iter::from_fn(|| lines.recv_timeout(PATIENCE).ok()).find_map(|line| {
        logged += &format!("{line}\n");
        let bytes = line.split_once("SEEN ")?.1.split_once(" END")?.0.split(',');
        Some(Vec::from_iter(bytes.map(|byte| byte.parse::<u8>().unwrap())))
    });
    browser.kill().and_then(|()| browser.wait()).unwrap();
    // Its other processes write into the project until they notice.
    while lines.recv_timeout(Duration::from_secs(5)).is_ok() {}

    let seen: Json = serde_json::from_slice(&seen.expect(&logged)).unwrap();
    assert!(seen["error"].is_null() && !logged.contains("Uncaught"), "{seen}\n{logged}");
    seen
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

    let bug = ["armrepro test", "DeploymentFailed", "No.", "old fired", "inferred", "PUT", "400"];
    check_order(seen["bug"].as_str().unwrap(), &bug);
    check_order(seen["failure"].as_str().unwrap(), &["regressed", "Diff", "blue", "red"]);
    check_order(seen["timeline"].as_str().unwrap(), &["old", "since 2020-02-01, fixed 2020-03-01"]);
    assert_ne!(seen["backgrounds"][0], seen["backgrounds"][1]);
}

fn every_view_has_an_address() {
    let project = mixed();
    project.run("test --report out");
    let seen = observe(&project, "history");
    let start = " | , | fails,bug,later,passes | closed";
    let searched = "#text=bug | bug, | bug | closed";
    let passed = "#text=bug&verdict=passed | bug,passed | bug | closed";
    let open = "#text=bug&verdict=passed&case=bug&profile=ideal | bug,passed | bug | bug::ideal";
    let scrolled = "#text=bug&verdict=passed&at=defects | bug,passed | bug | closed";
    let foreign = "#verdict=stale&case=gone&profile=current | ,stale |  | closed";
    let there = [searched, passed, open, open, passed];
    let back = [open, passed, searched, start, passed];
    assert_eq!(seen["states"], json!([&there[..], &back, &[scrolled, foreign]].concat()));
    check_order(seen["page"].as_str().unwrap(), &["no result for gone::current", "No result gets"]);
}

fn the_command_is_copied_by_the_first_button() {
    let folder = PathBuf::from_iter(["cases", "fails"]);
    let command = format!("armrepro test {} --profile current", folder.display());
    let expected = json!({
        "stops": ["Close", "Copy command", "https://example.com/1"], "copied": command, "said": "Copied.", "selected": command,
    });
    let project = mixed();
    let labels = json!({"title": "Fails", "issue": "https://example.com/1"});
    project.json("cases/fails/case.json", labels).run("test --report out");
    assert_eq!(observe(&project, "copy"), expected);
}

fn a_narrow_page_cuts_nothing_off() {
    let (project, long) = (varied(), "a_name_without_any_place_to_break_".repeat(3));
    commit(&project);
    project.run("test --report night");
    project.case(&long, json!({"correct": {"status": "Succeeded"}, "word ".repeat(80): 1}));
    project.case("other", coloured(&long)).run("test --matrix --report today");
    project.run(&format!("report today {long} --baseline night --out out"));
    assert_eq!(observe(&project, "narrow"), json!({"320": [], "390": [], "820": []}));
}

fn what_was_reported_is_searched_and_shown() {
    let project = mixed();
    let mut mocks = refusing(&[("old", None, Some("2020-03-01")), ("other", None, None)]);
    mocks["replies"][1] =
        json!({"defect": "other", "method": "PUT", "path": "*", "status": 429, "times": 1});
    let error = json!({"code": "DeploymentActive", "message": "*it is still running*"});
    let report = json!({"status": "Failed", "error": {"details": [error]}});
    project
        .json("cases/bug/mocks.json", mocks)
        .json("cases/bug/expected.json", known(&["old"], "OldCode"))
        .case("busy", json!({"correct": {"status": "Succeeded"}, "known": [report]}))
        .run("test --profile current --report out");
    let seen = observe(&project, "reports");
    assert_eq!((&seen["found"], &seen["ofFixed"]), (&json!(["busy"]), &json!(["bug"])));
    let reported =
        ["unmodelled", "What was reported", "Failed", "DeploymentActive", "still running"];
    check_order(seen["unmodelled"].as_str().unwrap(), &reported);
    let defects =
        ["OldCode", "old did not fire · fixed 2020-03-01", "not about", "other fired · open"];
    check_order(seen["fixed"].as_str().unwrap(), &defects);
}

fn the_page_has_all_that_a_result_holds() {
    let project = varied();
    project.case("fails", coloured("blue")).case("typo", succeeds());
    project.json("cases/typo/case.json", json!({"title": "A typo", "tags": ["writes"]}));
    let id = commit(&project);
    project.run("test --report one");
    project.run("test cases/doubted cases/typo --lane latest --report two");
    project.run("report one two --out night");
    project.json("cases/fails/parameters.json", parameters("green"));
    project.write("cases/typo/template.json", "{").run("test --without open --report one");
    project.run("report one absent --baseline night --out out");

    let seen = observe(&project, "results");
    let rows: [(&str, &[&str]); 8] = [
        ("page", &[&id, "--without open", "another outcome", "green", "Failures", "Warnings"]),
        ("regressed: fails::current", &["Since the baseline", "is now in the diff", "Diff"]),
        ("regressed: predicts::current", &["Modify", r#"~ properties.colour: "green" => "red""#]),
        (
            "racy: races::current",
            &["Races", "template.json:", "2 more pairs", "NotFound", "dependsOn"],
        ),
        ("regressed: ruled::current", &["Provider rules", "storage-account-name", "3 to 24"]),
        ("passed: doubted::current", &["Warnings", "template.bicep:1"]),
        ("broken: typo::current", &["A typo", "writes", "template.json:1"]),
        ("missing: typo::current", &["latest", "A typo", "has no result"]),
    ];
    for (name, parts) in rows {
        check_order(seen[name].as_str().expect(name), parts);
    }
    assert!(!seen["page"].as_str().unwrap().contains("no longer run"));
    let order = "fails predicts races ruled typo doubted typo doubted refused";
    assert_eq!(seen["order"], order, "failing, then missing, then the rest");
    assert_eq!(
        json!([seen["tagged"], seen["warned"]]),
        json!([["typo", "typo"], ["ruled", "doubted"]])
    );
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
