//! One test for each case and each provider's file.

use armrepro_suite::armrepro;
use datatest_stable::{Result, Utf8Path};
use serde_json::Value as Json;

datatest_stable::harness! {
    { test = case, root = "../../cases", pattern = r"^[^/]+/case\.json$" },
    { test = lint, root = "../../mocks/providers", pattern = r"\.json$" },
}

/// The harness prints an error with `{:?}`, so these tests fail by assertion.
fn lint(path: &Utf8Path) -> Result<()> {
    let ended = armrepro(&["lint", path.as_str()]);
    assert!(ended.status == 0, "\n{}{}", ended.stdout, ended.stderr);
    Ok(())
}

/// Lints a case with its variants, and holds it to this library's own rules.
fn case(path: &Utf8Path) -> Result<()> {
    lint(path)?;
    let is_name = |name: &str| {
        name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'/'))
    };
    let results =
        armrepro(&["test", path.as_str(), "--profile", "ideal", "--output", "json"]).json();
    for result in results["results"].as_array().ok_or("no results")? {
        let text = |key: &str| result[key].as_str().unwrap_or_default();
        let name = text("case");
        assert!(is_name(name), "{name}: a folder's name is in lower case, with hyphens");
        assert!(text("issue").starts_with("https://"), "{name}: 'issue' must link to the report");
        let tags = result["tags"].as_array().map_or(&[][..], Vec::as_slice);
        assert!(!tags.is_empty(), "{name}: 'tags' must name the mechanism");
        assert!(
            tags.iter().filter_map(Json::as_str).all(is_name),
            "{name}: a tag is in lower case"
        );
    }
    Ok(())
}
