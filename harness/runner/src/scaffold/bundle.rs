//! A template with the files that it needs, laid flat so that it compiles in a case's folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex_lite::{Captures, Regex};
use serde_json::{Value as Json, json};

use crate::bicep::{Bicep, Failure, has_extension};
use crate::case::{BICEP, FILES, TEMPLATE};
use crate::error::{Error, Result};
use crate::files;
use crate::regex::regex;

pub(super) const CONFIG: &str = "bicepconfig.json";

/// Files by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Bundle {
    pub(super) texts: BTreeMap<String, String>,
    /// Loaded files that are not UTF-8, and are copied byte for byte.
    pub(super) binaries: BTreeMap<String, Vec<u8>>,
}

/// Given a file and a path that it names, gives the file meant and its content, if there is one.
pub(super) type Open<'a> = dyn FnMut(&Path, &str) -> Result<Option<(PathBuf, Vec<u8>)>> + 'a;

impl Bundle {
    /// A template that is JSON already.
    pub(super) fn json(text: String) -> Bundle {
        Bundle { texts: [(TEMPLATE.into(), text)].into(), ..Bundle::default() }
    }

    /// The Bicep `text` of the file `main`, and all that it names, with each path made a plain name.
    pub(super) fn bicep(
        main: &Path,
        text: String,
        config: Option<String>,
        open: &mut Open<'_>,
    ) -> Result<Bundle> {
        let mut bundle = Bundle::default();
        let mut names = BTreeMap::from([(main.to_path_buf(), BICEP.to_string())]);
        let mut waiting = vec![(main.to_path_buf(), text.into_bytes())];
        while let Some((file, content)) = waiting.pop() {
            let mut text = match String::from_utf8(content) {
                Ok(text) => text,
                Err(other) => {
                    bundle.binaries.insert(names[&file].clone(), other.into_bytes());
                    continue;
                }
            };
            if file == main || has_extension(&file, "bicep") {
                let mut flat = BTreeMap::new();
                for path in references(&text) {
                    let (found, text) = open(&file, path)?.unzip();
                    let found = found.unwrap_or_else(|| path.into());
                    if !names.contains_key(&found) {
                        names.insert(found.clone(), free_name(path, &names));
                        waiting.extend(text.map(|text| (found.clone(), text)));
                    }
                    flat.insert(path, names[&found].clone());
                }
                let renamed = |found: &Captures<'_>| {
                    format!(
                        "{}'{}'",
                        &found[1],
                        flat.get(&found[2]).map_or(&found[2], String::as_str)
                    )
                };
                text = reference().replace_all(&text, renamed).into_owned();
            }
            bundle.texts.insert(names[&file].clone(), text);
        }
        // Always written, so that no file further up changes what the case compiles to.
        bundle.texts.insert(CONFIG.into(), config.unwrap_or_else(|| "{}\n".into()));
        Ok(bundle)
    }

    /// The JSON that its Bicep compiles to.
    pub(super) fn build(&self, bicep: &Bicep) -> Result<String, Failure> {
        bicep.build(&self.staged()?.path().join(BICEP))
    }

    /// The names of its Bicep files.
    pub(super) fn sources(&self) -> Vec<String> {
        self.texts.keys().filter(|name| has_extension(Path::new(name), "bicep")).cloned().collect()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.texts.contains_key(name) || self.binaries.contains_key(name)
    }

    /// Every file with its content.
    pub(super) fn files(&self) -> impl Iterator<Item = (&String, &[u8])> {
        let texts = self.texts.iter().map(|(name, text)| (name, text.as_bytes()));
        texts.chain(self.binaries.iter().map(|(name, bytes)| (name, bytes.as_slice())))
    }

    /// Whether a source loads a file by a path that is not a plain string, and so was not made flat.
    pub(super) fn loads_by_expression(&self) -> bool {
        let load =
            regex!(r"\bload(?:\w+Content|FileAsBase64|DirectoryFileInfo)\b(\(\s*'[\w.-]+')?");
        let sources = self.texts.iter().filter(|(name, _)| has_extension(Path::new(name), "bicep"));
        sources.flat_map(|(_, text)| load.captures_iter(text)).any(|found| found.get(1).is_none())
    }

    fn staged(&self) -> Result<tempfile::TempDir> {
        let folder = tempfile::tempdir()
            .map_err(|error| files::cannot("write", &std::env::temp_dir(), &error))?;
        self.files().try_for_each(|(name, content)| {
            files::write_atomically(&folder.path().join(name), content)
        })?;
        Ok(folder)
    }
}

/// The values of a `.bicepparam` block for `template`, whatever file it says that it is using.
pub(super) fn parameters(
    bicep: &Bicep,
    template: &Json,
    text: &str,
) -> Result<armrepro_engine::Parameters> {
    // The variables of whoever runs this are none of a stranger's business.
    let variable = regex!(r"(?:sys\.)?readEnvironmentVariable\(\s*('[^'$]*')\s*(?:,([^()]*))?\)");
    let text = variable.replace_all(text, |found: &Captures<'_>| {
        found.get(2).map_or(&found[1], |default| default.as_str()).to_string()
    });
    let reads = regex!(r"(?m)readEnvironmentVariable|\bload[A-Z]\w+|^\s*(import|extends)\b");
    if reads.is_match(&text) {
        return Err(Error::new("it reads files or environment variables"));
    }
    // The compiler refuses a file that leaves out a required parameter, as an excerpt does.
    let assigned = regex!(r"(?m)^\s*param\s+(\w+)").captures_iter(&text);
    let declared = assigned.filter_map(|found| {
        Some((found[1].to_string(), template.get("parameters")?.get(&found[1])?.clone()))
    });
    let mut outline = json!({"parameters": declared.collect::<Json>(), "resources": []});
    for key in ["$schema", "contentVersion", "languageVersion", "definitions"] {
        template.get(key).into_iter().for_each(|value| outline[key] = value.clone());
    }
    if outline.get("languageVersion").is_some() {
        outline["resources"] = json!({});
    }

    let file = "parameters.bicepparam";
    let using = regex!(r"(?m)^[ \t]*using\s.*$").replace_all(&text, format!("using '{TEMPLATE}'"));
    let files =
        [(file, using.into_owned()), (TEMPLATE, outline.to_string()), (CONFIG, "{}".into())];
    let texts = files.map(|(name, text)| (name.into(), text)).into();
    let folder = Bundle { texts, ..Bundle::default() }.staged()?;
    Ok(bicep.build_parameters(&folder.path().join(file)).map_err(without_folders)?.0)
}

pub(super) fn without_folders(failure: Failure) -> Error {
    match failure {
        Failure::Refused(errors) => Error::new(errors.without_folders()),
        Failure::Unusable(error) => error,
    }
}

/// The paths of the local files that a Bicep source names.
pub(super) fn references(source: &str) -> Vec<&str> {
    let paths = reference().captures_iter(source).filter_map(|found| Some(found.get(2)?.as_str()));
    paths.filter(|path| !regex!(r"^(br|ts)[:/].*:").is_match(path)).collect()
}

fn reference() -> &'static Regex {
    regex!(
        r"(?m)(^\s*(?:module\s+\w+|using|import\b[^']*?\bfrom)\s*|\bload[A-Z]\w+\(\s*)'([^'\n]+)'"
    )
}

/// The last part of a path, however its system spells paths.
pub(super) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// A plain name for `path` that no other file has, in any letter case.
fn free_name(path: &str, taken: &BTreeMap<PathBuf, String>) -> String {
    let name = regex!(r"^\.+|[^\w.-]").replace_all(base_name(path), "_");
    let is_free = |name: &String| {
        !taken
            .values()
            .map(String::as_str)
            .chain(FILES)
            .chain([CONFIG])
            .any(|other| other.eq_ignore_ascii_case(name))
    };
    let numbered = (2..).map(|number| format!("{number}-{name}"));
    std::iter::once(name.to_string()).chain(numbered).find(is_free).unwrap_or_default()
}
