//! `junit.xml`: a test suite for each lane. What is missing counts as an error.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, ReportEntry};
use crate::error::{Error, Result};
use crate::render;
use crate::result::Verdict;
use crate::terminal::{Terminal, plain};

pub(super) fn render(report: &Report) -> Result<String> {
    let mut junit = quick_junit::Report::new("armrepro");
    for lane in &report.lanes {
        let mut suite = TestSuite::new(line(&lane.name));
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
        let mut suite = TestSuite::new("report");
        for (number, problem) in (1..).zip(&problems) {
            suite.add_test_case(gap("report", &format!("problem {number}"), problem));
        }
        junit.add_test_suite(suite);
    }
    let xml = junit.to_string().map_err(Error::new)?;
    // XML has no way to write these two.
    Ok(xml.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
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
    case.add_properties(
        result.fired.iter().map(|name| quick_junit::Property::new("fired", line(name))),
    );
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
