//! The four files and the annotations: what they hold, and that a user's text stays text in each.

use libtest_mimic::Trial;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::common::{Project, coloured, parameters, refusing, widget};
use crate::{FILES, check_order, mixed, run, stored, trials};

/// Markup of every format that a report is written in or shown by.
pub(crate) const MARKUP: &str = "</script></pre><img src=x onerror=alert(1)> ]]> a|b ``` \
    [x](javascript:alert(1)) **b** {{data}} %0A \u{1b}[31m\u{9b}\u{ffff}\n::error::forged\r\n##[error]x";

pub(crate) fn all() -> Vec<Trial> {
    trials![
        results_have_the_documented_shape,
        junit_counts_failures_and_skips,
        a_summary_leads_with_failures_and_stays_short,
        a_run_gives_the_same_bytes_and_spares_other_files,
        text_stays_text_in_json_and_xml,
        text_stays_text_in_markdown,
        a_failure_is_annotated_once_on_its_file,
        text_stays_text_in_annotations,
        no_secret_reaches_a_report,
        a_folder_that_cannot_be_written_is_an_error,
    ]
}

/// Two failures with markup in a title, a tag, a diff, an error and a defect. One has a bad link.
pub(crate) fn marked_up() -> Project {
    let (project, mut mocks) = (Project::new(), refusing(&[("open", None, None)]));
    mocks["defects"]["open"]["summary"] = MARKUP.into();
    mocks["replies"][0]["body"]["error"] = json!({"code": MARKUP, "message": MARKUP});
    let settings = json!({"title": MARKUP, "tags": [MARKUP], "issue": "javascript:alert(1)"});
    project
        .case("a&b,[c]", coloured(MARKUP))
        .json("cases/a&b,[c]/case.json", settings)
        .json("cases/a&b,[c]/mocks.json", mocks)
        .case("typo", json!({ MARKUP: 1 }))
        .json("cases/typo/case.json", json!({"title": MARKUP}));
    project.run("test --report out").check(1, &["2 FAILED"]);
    project
}

fn results_have_the_documented_shape() {
    let project = mixed();
    let printed = project.run("test --report out --output json").check(1, &[]).json();
    let mut report = stored(&project, "out");
    let mut results = report.as_object_mut().unwrap().remove("results").unwrap();
    // A CI system may name a commit.
    report.as_object_mut().unwrap().remove("origins");
    let expected = json!({
        "version": 1, "ok": false, "complete": true, "planned": 6,
        "summary": {"passed": 3, "reproduced": 1, "skipped": 1, "regressed": 1},
        "lanes": [{"name": "committed"}], "problems": [], "missing": [],
    });
    assert_eq!(report, expected);
    for result in results.as_array_mut().unwrap() {
        assert_eq!(result.as_object_mut().unwrap().remove("lane").unwrap(), "committed");
    }
    assert_eq!(results, printed["results"]);
}

fn junit_counts_failures_and_skips() {
    let project = mixed();
    project.run("test --report out");
    let text = project.read("out/junit.xml");
    let xml = roxmltree::Document::parse(&text).unwrap();
    let only = |tag| {
        let found: Vec<_> = xml.descendants().filter(|node| node.has_tag_name(tag)).collect();
        assert_eq!(found.len(), 1, "{tag} in {text}");
        found[0]
    };
    let counts = ["tests", "failures", "errors"].map(|key| only("testsuite").attribute(key));
    assert_eq!(counts, ["6", "1", "0"].map(Some));
    assert_eq!(only("skipped").attribute("message"), Some("not yet"));
    assert_eq!(only("failure").parent().unwrap().attribute("name"), Some("fails::current"));
    check_order(only("failure").text().unwrap(), &["regressed", "blue", "red", "armrepro test"]);
}

fn a_summary_leads_with_failures_and_stays_short() {
    let project = mixed();
    for number in 0..60 {
        project.case(&format!("long-{number}"), coloured(&"long ".repeat(4000)));
    }
    project.run("test --profile current,ideal --report out");
    let summary = project.read("out/summary.md");
    let first = "| **regressed** | fails | current, ideal |";
    check_order(&summary, &["122 tests failed", first, "and 36 more", "<pre>", "## Lanes"]);
    assert!(summary.len() < 20_000, "{}", summary.len());
}

fn a_run_gives_the_same_bytes_and_spares_other_files() {
    let project = mixed();
    project.write("two/notes.txt", "mine");
    project.run("test --matrix --report one");
    project.run("test --matrix --report two");
    project.run("report one --out three");
    for (file, other) in FILES.iter().flat_map(|file| [(file, "two"), (file, "three")]) {
        assert!(project.read(&format!("one/{file}")) == project.read(&format!("{other}/{file}")));
    }
    assert_eq!(project.read("two/notes.txt"), "mine");
}

fn text_stays_text_in_json_and_xml() {
    let project = marked_up();
    assert_eq!(stored(&project, "out")["results"][0]["title"], MARKUP);
    for file in FILES {
        let text = project.read(&format!("out/{file}"));
        assert!(!text.contains(['\u{1b}', '\u{9b}']), "{file} steers a terminal");
    }
    let text = project.read("out/junit.xml");
    let xml = roxmltree::Document::parse(&text).unwrap();
    assert!(!xml.descendants().any(|node| node.has_tag_name("img")));
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    check_order(failure.text().unwrap(), &["a&b,[c]", "<img src=x onerror=alert(1)> ]]> a|b"]);
}

fn text_stays_text_in_markdown() {
    let summary = marked_up().read("out/summary.md");
    let (mut html, mut text, mut cells) = (String::new(), String::new(), Vec::new());
    for event in Parser::new_ext(&summary, Options::ENABLE_TABLES) {
        match event {
            Event::Html(part) | Event::InlineHtml(part) => html += &part,
            Event::Start(Tag::TableCell) => cells.push(std::mem::take(&mut text)),
            Event::Text(part) => text += &part,
            Event::Code(_) | Event::Start(Tag::Link { .. } | Tag::CodeBlock(_)) => {
                panic!("{event:?} in:\n{summary}")
            }
            _ => {}
        }
    }
    assert!(cells.iter().any(|cell| cell.contains("]]> a|b ``` [x](javascript")), "{cells:?}");
    let tags: Vec<_> = html.split('<').skip(1).map(|tag| tag.split('>').next().unwrap()).collect();
    assert_eq!(tags, ["details", "summary", "/summary", "pre", "/pre", "/details"].repeat(2));
    assert!(!summary.lines().any(|line| line.trim_start().starts_with("::")), "{summary}");
}

/// The workflow commands that the words of `line` print on GitHub Actions.
pub(crate) fn commands(project: &Project, line: &str) -> Vec<String> {
    let mut command = project.command(&line.split(' ').collect::<Vec<_>>());
    let ended =
        run(command.env("GITHUB_ACTIONS", "true").env("GITHUB_WORKSPACE", project.path("")));
    ended.lacks("##[").lacks("\u{1b}");
    let printed = ended.stdout + &ended.stderr;
    let lines = printed.split(['\r', '\n']).filter(|line| line.trim_start().starts_with("::"));
    lines.map(String::from).collect()
}

fn a_failure_is_annotated_once_on_its_file() {
    let project = mixed();
    project.run("test").lacks("::error");
    let start = "::error file=cases/fails/expected.json,line=2,title=regressed%3A fails under ";
    for line in ["test --matrix --report out", "test --output json", "report out --out all"] {
        let commands = commands(&project, line);
        assert!(commands.len() == 1 && commands[0].starts_with(start), "{commands:?}");
    }
    let mut command = project.command(&["test", "--output", "json"]);
    run(command.env("GITHUB_ACTIONS", "true")).json();
}

fn text_stays_text_in_annotations() {
    let commands = commands(&marked_up(), "test");
    assert_eq!(commands.len(), 2, "{commands:?}");
    check_order(&commands[0], &["::error file=cases/a&b%2C[c]/expected.json,", "%250A"]);
}

fn no_secret_reaches_a_report() {
    let (project, mut template) = (Project::new(), widget());
    template["parameters"]["colour"]["type"] = "securestring".into();
    template["resources"][0]["name"] = "[concat('w-', parameters('colour'))]".into();
    project
        .case("a", coloured("blue"))
        .json("cases/a/template.json", template)
        .json("cases/a/parameters.json", parameters("hunter2"));
    project.run("test --show-secrets --report out").check(1, &["hunter2"]);
    for file in FILES {
        let text = project.read(&format!("out/{file}"));
        assert!(text.contains("***") && !text.contains("hunter2"), "{file}:\n{text}");
    }
    let annotation = &commands(&project, "test --show-secrets")[0];
    assert!(annotation.contains("***") && !annotation.contains("hunter2"), "{annotation}");
}

fn a_folder_that_cannot_be_written_is_an_error() {
    let project = mixed();
    project.write("out", "mine").run("test --report out").check(2, &["out: cannot create"]);
    assert_eq!(project.read("out"), "mine");
}
