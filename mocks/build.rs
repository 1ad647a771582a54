//! Lists the stand-in files `providers/<namespace>/<type>.json`, so that adding one takes no other change.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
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
    let output = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&output).join("families.rs"), format!("files! {{ FAMILIES: {names}}}"))
}
