//! Makes the catalogue of types from Microsoft's type data: `armrepro-importer SOURCE OUTPUT`.
//!
//! `source` reads the data into a `graph`, which merges equal shapes, and `writer` lays them out as
//! `mocks/src/catalogue/data.rs` reads them. The same data always gives the same bytes.

mod graph;
mod source;
#[cfg(test)]
mod tests;
mod writer;

use std::io::Write as _;
use std::path::Path;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, String>;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [source, output] = &arguments[..] else {
        eprintln!(
            "usage: armrepro-importer SOURCE OUTPUT\n\
             SOURCE is a checkout of Azure/bicep-types-az, or its generated/ folder."
        );
        return ExitCode::from(2);
    };
    match import(Path::new(source), Path::new(output)) {
        Ok(summary) => {
            println!("{summary}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// Replaces `output` only once all of `source` has been read.
fn import(source: &Path, output: &Path) -> Result<String> {
    let data = source::read(source)?;
    let bytes = writer::write(&data)?;
    replace(output, &bytes).map_err(|error| format!("{}: {error}", output.display()))?;
    let versions: usize = data.types.values().map(|known| known.versions.len()).sum();
    Ok(format!("{} types in {versions} versions, {} bytes", data.types.len(), bytes.len()))
}

fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file =
        tempfile::Builder::new().make_in(folder, |new| std::fs::File::create_new(new))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
