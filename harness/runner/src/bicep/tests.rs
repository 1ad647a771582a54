//! The source map and the check of committed JSON, on real output of the compiler.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use armrepro_arm::JsonPath;
use serde_json::Value as Json;
use walkdir::WalkDir;

use super::agreement::difference;
use super::source_map::SourceMap;
use super::sources::Sources;
use crate::files::JsonFile;
use crate::regex::regex;

fn marked() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bicep/marked")
}

/// Each string in the JSON, with its path and the stem and line of the source that it is traced to.
fn traced(source: &Path, json: &JsonFile) -> Vec<(JsonPath, String, Option<String>)> {
    let (mut map, content) = (SourceMap::default(), json.document.to_json());
    map.add_template(&json.document, &Arc::new(Sources::read(source)));
    let (mut waiting, mut found) = (vec![JsonPath::default()], Vec::new());
    while let Some(path) = waiting.pop() {
        waiting.extend(path.children(&content));
        let Some(Json::String(text)) = path.get(&content) else { continue };
        let place = map.place(&json.document.locate(&path)).map(|place| {
            let stem = place.file.path.file_stem().unwrap().to_string_lossy();
            format!("{stem}:{}", place.location().position.unwrap().0)
        });
        found.push((path, text.clone(), place));
    }
    found
}

/// `version-2.json` was compiled with the experimental feature `symbolicNameCodegen`.
#[test]
fn each_marked_value_is_found_on_its_line() {
    let compiled =
        [("main", "version-1", 40), ("main", "version-2", 40), ("imports", "imports", 7)];
    for (source, name, least) in compiled {
        let (json, mut count) =
            (JsonFile::read(&marked().join(format!("{name}.json"))).unwrap(), 0);
        for (path, text, place) in traced(&marked().join(format!("{source}.bicep")), &json) {
            // A name is compiled into those of the children, and into every later reference to the resource.
            let marks = regex!(r"(main|leaf|shared|more|imports|plain):\d+").find_iter(&text);
            let mark = marks.max_by_key(|mark| (mark.len(), mark.as_str()));
            let is_copied = path.last_key() == Some("dependsOn")
                || path.ends_in(&["copied", "id"])
                // A resource inside another takes its condition, and is shown at its own declaration.
                || path.last_key() == Some("condition") && ["main:71", "main:74", "main:80"].map(Some).contains(&place.as_deref());
            if text.starts_with("[createObject('b'") {
                // The whole body of this loop is one expression, so it is shown where the body starts.
                assert_eq!(place.as_deref(), Some("main:34"));
            } else if let Some(mark) = mark.filter(|_| !is_copied) {
                assert_eq!(place.as_deref(), Some(mark.as_str()), "{path} in {name}");
                count += 1;
            }
        }
        assert!(count >= least, "{count}");
    }
}

#[test]
fn resources_in_another_order_are_not_guessed_at() {
    let mut json = JsonFile::read(&marked().join("version-1.json")).unwrap().document.to_json();
    json["resources"].as_array_mut().unwrap().reverse();
    let json = JsonFile::parse(Path::new("reversed"), json.to_string()).unwrap();
    let names = traced(&marked().join("main.bicep"), &json).into_iter();
    let names: Vec<_> = names
        .filter(|(path, ..)| path.len() == 3 && path.ends_in(&["resources", "*", "name"]))
        .collect();
    assert!(
        names.iter().any(|(.., place)| place.is_some())
            && names.iter().any(|(.., place)| place.is_none())
    );
    for (_, text, place) in names {
        assert!(place.as_ref().is_none_or(|place| text.contains(place)), "{text} at {place:?}");
    }
}

/// The line at which the marked sources differ from their JSON, once `old` is `new` in one of them.
fn line_of_edit(file: &str, old: &str, new: &str) -> [Option<usize>; 2] {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    for entry in WalkDir::new(marked()).into_iter().flatten().filter(|it| it.path().is_file()) {
        let (mut text, name) = (
            fs::read_to_string(entry.path()).unwrap(),
            entry.path().strip_prefix(marked()).unwrap(),
        );
        if name == Path::new(file) {
            assert!(text.contains(old), "{old}");
            text = text.replace(old, new);
        }
        fs::write(folder.path().join(name), text).unwrap();
    }
    let sources = Sources::read(&folder.path().join("main.bicep"));
    ["version-1.json", "version-2.json"].map(|name| {
        let json = JsonFile::read(&marked().join(name)).unwrap().document.to_json();
        difference(&sources, &json).map(|place| place.location().position.unwrap().0)
    })
}

#[test]
fn an_edit_outruns_the_json_and_a_comment_does_not() {
    let edits = [
        ("main.bicep", "\n\n", " // A comment.\r\n", "none"),
        ("main.bicep", "first: 'main:7'", "first: 'other'", "7"),
        ("main.bicep", "first: 'main:7'", "", "6"),
        ("main.bicep", "bool = true", "bool = false", "13"),
        ("main.bicep", "param wanted", "@secure()\nparam extra string\nparam wanted", "14"),
        ("main.bicep", "range(0, length('main:16'))", "range(7, length('main:16'))", "15"),
        ("main.bicep", "var after", "garbage\nvar after", "23"),
        ("main.bicep", "if (plain != 'main:54')", "if (plain > 'main:54')", "54"),
        (
            "main.bicep",
            "second 'Example.Things/boxes@2024",
            "second 'Example.Things/boxes@2025",
            "87",
        ),
        ("main.bicep", "output bag", "output bag {", "1"),
        ("parts/leaf.bicep", "list: list", "list: bag", "10"),
    ];
    for (file, old, new, line) in edits {
        assert_eq!(line_of_edit(file, old, new), [line.parse().ok(); 2], "{new}");
    }
}

#[test]
fn all_that_our_cases_declare_is_found() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../cases");
    let sources =
        WalkDir::new(cases).into_iter().flatten().filter(|it| it.file_name() == "template.bicep");
    let mut count = 0;
    for source in sources.map(walkdir::DirEntry::into_path) {
        let json = JsonFile::read(&source.with_extension("json")).unwrap();
        let outrun =
            difference(&Sources::read(&source), &json.document.to_json()).map(|it| it.location());
        assert_eq!(outrun, None);
        for (path, _, place) in traced(&source, &json) {
            // What the compiler adds by itself has no line.
            let is_declared = ["parameters", "resources", "outputs"]
                .iter()
                .any(|it| path[0].as_key() == Some(it));
            assert!(place.is_some() || !is_declared, "{path} in {}", source.display());
            count += usize::from(is_declared);
        }
    }
    assert!(count > 1000, "{count}");
}
