//! Lists the stand-in files, their defects and the catalogue's namespaces.

#[path = "src/catalogue/data.rs"]
#[expect(dead_code, reason = "only the names of the types are read here")]
mod data;

use std::path::Path;
use std::{env, fs, io};

use serde_json::{Map, Value as Json};

fn main() -> io::Result<()> {
    let output = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&output).join("families.rs"), families()?)?;
    fs::write(Path::new(&output).join("defects.json"), defects()?)?;
    fs::write(Path::new(&output).join("namespaces.rs"), namespaces()?)
}

/// The files `providers/<namespace>/<type>.json`, so that adding one takes no other change.
fn families() -> io::Result<String> {
    println!("cargo::rerun-if-changed=providers");
    let mut types = Vec::new();
    for folder in fs::read_dir("providers")? {
        let folder = folder?;
        if !folder.file_type()?.is_dir() {
            continue;
        }
        for file in fs::read_dir(folder.path())? {
            if let Some(kind) = file?.file_name().to_string_lossy().strip_suffix(".json") {
                types.push(format!("{}/{kind}", folder.file_name().display()));
            }
        }
    }
    types.sort();
    let names: String = types.iter().map(|name| format!("{name:?}, ")).collect();
    Ok(format!("files! {{ FAMILIES: {names}}}"))
}

/// The `defects` sections of the files `providers/*.json` as one object, in the order of their names.
fn defects() -> io::Result<String> {
    let paths = fs::read_dir("providers")?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    let mut all = Map::new();
    for path in paths {
        let file: Json = serde_json::from_slice(&fs::read(&path)?)
            .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
        all.extend(file["defects"].as_object().cloned().unwrap_or_default());
    }
    Ok(Json::from(all).to_string())
}

/// Each namespace once, so that a run need not read the name of every type to list them.
fn namespaces() -> io::Result<String> {
    println!("cargo::rerun-if-changed=catalogue/types.bin");
    let types = data::TypeTable(fs::read("catalogue/types.bin")?.leak()).from("");
    let mut all = Vec::from_iter(types.filter_map(|known| known.name().split('/').next()));
    all.dedup_by(|one, other| one.eq_ignore_ascii_case(other));
    Ok(format!("{:?}", all.join(" ")))
}
