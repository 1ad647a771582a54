//! `junit.xml`: a test suite for each lane. What is missing counts as an error.

use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};

use super::{Origin, Report, ReportEntry};
use crate::error::{Error, Result};
use crate::render;
use crate::result::Verdict;
use crate::terminal::{Terminal, plain};

pub(super) fn render(report: &Report) -> Result<String> {
    let mut junit = quick_junit::Report::new("armrepro");
    for lane in &report.lanes {
        let mut suite = new_suite(report, &lane.name);
        suite.add_properties(lane.bicep.iter().map(|version| ("bicep", version.as_str())));
        suite.add_test_cases(report.results.iter().filter(|e| e.lane == lane.name).map(test_case));
        for key in report.missing.iter().filter(|key| key.lane == lane.name) {
            let name = format!("{}::{}", key.case, key.profile);
            suite.add_test_case(gap(&lane.name, &name, "it was planned, and has no result"));
        }
        junit.add_test_suite(suite);
    }
    let problems = if report.is_empty() { report.gaps() } else { report.problems.clone() };
    if !problems.is_empty() {
        let mut suite = new_suite(report, "report");
        for (number, problem) in (1..).zip(&problems) {
            suite.add_test_case(gap("report", &format!("problem {number}"), problem));
        }
        junit.add_test_suite(suite);
    }
    let xml = junit.to_string().map_err(Error::new)?;
    // XML has no way to write these two.
    Ok(xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

fn new_suite(report: &Report, name: &str) -> TestSuite {
    let mut suite = TestSuite::new(line(name));
    let facts = report.origins.iter().flat_map(Origin::properties);
    suite.add_properties(facts.map(|(name, value)| Property::new(name, line(value))));
    // Few viewers show properties.
    if !report.origins.is_empty() {
        suite.set_system_out(line(&report.origins().join(". ")));
    }
    suite
}

fn test_case(ReportEntry { lane, result }: &ReportEntry) -> TestCase {
    let mut status = match result.verdict {
        Verdict::Skipped => TestCaseStatus::skipped(),
        verdict if verdict.fails() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::success(),
    };
    if let Some(message) = &result.message {
        status.set_message(line(message));
    }
    if result.verdict.fails() {
        status.set_type(result.verdict.to_string());
        status.set_description(Terminal::capture(|out| render::failure(out, result)));
    }
    let mut case = TestCase::new(line(&result.name()), status);
    case.set_classname(line(lane)).add_property(("verdict", &*result.verdict.to_string()));
    for (key, names) in [("fired", &result.fired), ("rule", &result.rules)] {
        case.add_properties(names.iter().map(|name| Property::new(key, line(name))));
    }
    if let Some(file) = &result.file {
        case.extra.insert("file".into(), line(file).into());
        case.extra.extend(result.line.map(|line| ("line".into(), line.to_string().into())));
    }
    // A failure's text has this already.
    let context = Terminal::capture(|out| render::context(out, 0, result));
    if !context.is_empty() && !result.verdict.fails() {
        case.set_system_out(context);
    }
    if !result.warnings.is_empty() {
        case.set_system_err(
            Terminal::capture(|out| render::warnings(out, &result.warnings)).trim(),
        );
    }
    case
}

fn gap(class: &str, name: &str, cause: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_type("missing").set_message(line(cause));
    let mut case = TestCase::new(line(name), status);
    case.set_classname(line(class));
    case
}

/// Text for an attribute, where a line break would not survive.
fn line(text: &str) -> String {
    text.lines().map(plain).collect::<Vec<_>>().join(" ")
}
