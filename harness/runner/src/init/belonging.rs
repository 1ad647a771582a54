//! Finds the parameters files of a template, and names a case after each.

use std::path::{Path, PathBuf};

use armrepro_engine::TemplateView;
use walkdir::{DirEntry, WalkDir};

use crate::bicep::{has_extension, used_template};
use crate::case::CASE;
use crate::files::read_parameters;

/// Folders of what tools have downloaded or built.
const FOREIGN: [&str; 5] = ["node_modules", "target", "bin", "obj", "venv"];

/// The words in a file's name that do not tell it from the others.
const COMMON: [&str; 4] = ["parameters", "params", "param", "parameter"];

/// Every file below `root` that gives parameters to `source`, in the order of their paths.
pub(super) fn parameters_files(
    source: &Path,
    template: &TemplateView,
    root: &Path,
) -> Vec<PathBuf> {
    let is_searched = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign =
            name.starts_with('.') || FOREIGN.contains(&&*name) || entry.path().join(CASE).exists();
        source.starts_with(entry.path()) || !is_foreign
    };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_searched);
    let files = entries.flatten().filter(|it| it.file_type().is_file()).map(DirEntry::into_path);
    let compiled = |path: &Path| {
        used_template(&path.with_extension("bicepparam")).is_ok_and(|it| it == source)
    };
    let belongs = |path: &PathBuf| match has_extension(path, "bicepparam") {
        true => compiled(path),
        // JSON beside a `.bicepparam` of its name was built from that.
        false => is_json_of(source, template, path) && !compiled(path),
    };
    files.filter(belongs).collect()
}

/// JSON does not name its template. It belongs by its own name, or by giving just what the template takes.
fn is_json_of(source: &Path, template: &TemplateView, path: &Path) -> bool {
    if path == source || !has_extension(path, "json") && !has_extension(path, "jsonc") {
        return false;
    }
    let words = words(path);
    let is_near = source.parent().is_some_and(|folder| path.starts_with(folder));
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    let is_common = |word: &String| COMMON.contains(&word.to_lowercase().as_str());
    let says_parameters =
        words.iter().chain([&folder.to_string_lossy().into_owned()]).any(is_common);
    let given = (is_near || says_parameters).then(|| read_parameters(path).ok()).flatten();
    let Some(given) =
        given.filter(|it| it.file.as_ref().is_some_and(|it| it.has_key("parameters")))
    else {
        return false;
    };
    let owner = words
        .first()
        .map(|word| ["bicep", "json"].map(|it| path.with_file_name(format!("{word}.{it}"))));
    if let Some(owners) = owner.filter(|all| all.iter().any(|it| it != path && it.is_file())) {
        return owners.iter().any(|it| it == source);
    }
    let is_given = |name: &str| given.entries.keys().any(|it| it.eq_ignore_ascii_case(name));
    !given.entries.is_empty()
        && given.entries.keys().all(|name| template.parameter(name).is_some())
        && template.parameters().iter().all(|it| !it.is_required() || is_given(&it.name))
}

/// `dev` for `main.dev.bicepparam`, `dev.parameters.json` or `dev/main.bicepparam`; else the template's name.
pub(super) fn case_name(source: &Path, parameters: Option<&Path>) -> String {
    let own = words(source);
    let is_telling =
        |word: &String| !own.contains(word) && !COMMON.contains(&word.to_lowercase().as_str());
    let of_file = parameters.map(words).unwrap_or_default().into_iter().filter(is_telling);
    let folder = parameters.and_then(Path::parent).filter(|it| Some(*it) != source.parent());
    let of_folder = folder.and_then(Path::file_name).map(|it| it.to_string_lossy().into_owned());
    let choices =
        [of_file.collect(), of_folder.into_iter().filter(is_telling).collect(), own.clone()];
    choices
        .into_iter()
        .find(|it: &Vec<String>| !it.is_empty())
        .map_or("main".into(), |it| it.join("-"))
}

/// The parts of a file's name between its dots, less the extension.
fn words(path: &Path) -> Vec<String> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    stem.split('.').filter(|word| !word.is_empty()).map(String::from).collect()
}
