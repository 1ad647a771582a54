//! Imports small type data, and reads it back with the mocks' own reader.

#[allow(dead_code, reason = "the mocks use the rest")]
#[path = "../../../mocks/src/catalogue/data.rs"]
mod data;

use std::fs;

use data::{Bounds, Definition, Property, ShapeKind, TypeShape, TypeTable};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

fn to(index: usize) -> Json {
    json!({"$ref": format!("#/{index}")})
}

/// A type whose `properties` hold themselves.
fn shapes(version: &str) -> Json {
    let property =
        |index, flags| json!({"type": to(index), "flags": flags, "description": "Prose"});
    json!([
        {"$type": "ResourceType", "body": to(1), "readableScopes": 12, "writableScopes": 8},
        {"$type": "ObjectType", "properties": {
            "apiVersion": property(2, 10), "name": property(3, 9), "properties": property(4, 0),
        }},
        {"$type": "StringLiteralType", "value": version},
        {"$type": "StringType", "maxLength": 24, "pattern": "^[a-z]+$"},
        {"$type": "ObjectType", "properties": {"inner": property(4, 0), "host": property(3, 2)}},
        {"$type": "ResourceFunctionType", "name": "listKeys", "resourceType": "A.B/c", "output": to(4)},
    ])
}

fn checkout(edit: impl Fn(&mut Json)) -> TempDir {
    let folder = TempDir::new().unwrap();
    let generated = folder.path().join("generated");
    fs::create_dir(&generated).unwrap();
    for version in ["2020-01-01", "2024-01-01"] {
        let mut shapes = shapes(version);
        edit(&mut shapes);
        fs::write(generated.join(format!("{version}.json")), shapes.to_string()).unwrap();
    }
    let index = json!({
        "resources": {
            "A.B/c@2024-01-01": {"$ref": "2024-01-01.json#/0"},
            "a.b/C@2020-01-01": {"$ref": "2020-01-01.json#/0"},
        },
        "resourceFunctions": {"a.b/c": {"2024-01-01": [{"$ref": "2024-01-01.json#/5"}]}},
    });
    fs::write(generated.join("index.json"), format!("\u{feff}{index}")).unwrap();
    folder
}

fn properties(shape: TypeShape) -> Vec<Property> {
    let ShapeKind::Object { properties, .. } = shape.kind() else { panic!("not an object") };
    properties.collect()
}

#[test]
fn what_is_imported_reads_back_with_each_shape_stored_once() {
    let folder = checkout(|_| {});
    let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
    super::import(folder.path(), &first).unwrap();
    super::import(&folder.path().join("generated"), &second).unwrap();
    let bytes = fs::read(first).unwrap();
    assert_eq!(bytes, fs::read(second).unwrap());
    assert!(!String::from_utf8_lossy(&bytes).contains("Prose"));

    let known = TypeTable(bytes.leak()).from("a.b/C").next().unwrap();
    assert_eq!(known.name(), "A.B/c");
    let [old, new] = known.definitions().collect::<Vec<Definition>>()[..] else { panic!() };
    assert_eq!((old.version, new.version, new.scopes()), ("2020-01-01", "2024-01-01", (12, 8)));
    assert!(old.body() == new.body(), "equal cycles from two files are one shape");
    assert_eq!(old.actions().count(), 0);
    assert_eq!(new.actions().map(|(name, _)| name).collect::<Vec<_>>(), ["listKeys"]);

    let [name, own] = properties(new.body())[..] else { panic!() };
    let ShapeKind::Text { pattern, length, .. } = name.shape.kind() else { panic!() };
    assert_eq!((pattern, length), (Some("^[a-z]+$"), Bounds { least: None, most: Some(24) }));
    let [inner, host] = properties(own.shape)[..] else { panic!() };
    assert!(name.is_required() && host.is_read_only() && inner.shape == own.shape);
}

#[test]
fn bad_data_names_its_file_and_leaves_the_old_catalogue() {
    let faults = [
        (json!({"$type": "TupleType"}), "'#/3' is an unknown or incomplete 'TupleType'"),
        (json!({"$type": "ArrayType", "itemType": to(99)}), "'#/99' is not in this file"),
        (json!({"$type": "StringType", "maxLength": "long"}), "expected i64 at line 1"),
    ];
    for (shape, cause) in faults {
        let folder = checkout(|shapes| shapes[3] = shape.clone());
        let output = folder.path().join("types.bin");
        fs::write(&output, "old").unwrap();
        let error = super::import(folder.path(), &output).unwrap_err();
        assert!(error.contains("2020-01-01.json") && error.contains(cause), "{error}");
        assert_eq!(fs::read(output).unwrap(), b"old");
    }
    let empty = TempDir::new().unwrap();
    let error = super::import(empty.path(), &empty.path().join("types.bin")).unwrap_err();
    assert!(error.contains("neither index.json nor generated/index.json"), "{error}");
}
