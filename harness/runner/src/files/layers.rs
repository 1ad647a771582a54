//! A variant's `case.json` or `mocks.json`, merged over those of the folders above it.

use std::fmt;
use std::path::Path;

use armrepro_arm::{JsonPath, Segment};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value as Json};

use super::JsonFile;
use super::json_file::from_json;
use crate::error::{Error, Result};

/// The merged content of several files. An error still names the file that gave the value.
#[derive(Clone, Debug)]
pub(crate) struct Layers {
    /// Each file with its own content, the outermost first.
    files: Vec<(JsonFile, Json)>,
    pub(crate) merged: Json,
}

impl Layers {
    /// Merges `sources`, each over the one before. None at all give an empty object.
    pub(crate) fn new(sources: impl IntoIterator<Item = JsonFile>) -> Result<Layers> {
        let mut layers = Layers { files: Vec::new(), merged: Map::new().into() };
        for source in sources {
            let content = source.content()?;
            match layers.files.is_empty() {
                true => layers.merged = content.clone(),
                false => merge(&mut layers.merged, &content, 0),
            }
            layers.files.push((source, content));
        }
        Ok(layers)
    }

    /// The files that were merged.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|(source, _)| source.path.as_path())
    }

    /// The merged content as a `T`.
    pub(crate) fn typed<T: DeserializeOwned>(&self) -> Result<T> {
        from_json(&self.merged).map_err(|(path, cause)| self.error(&path, cause))
    }

    /// An error at the value that `path` leads to in the merged content.
    pub(crate) fn error(&self, path: &[Segment], cause: impl fmt::Display) -> Error {
        match self.origin(path) {
            Some((source, path)) => source.error(&path, cause),
            None => Error::new(cause),
        }
    }

    /// The file that gave the value at `path`, and its path in that file.
    pub(crate) fn origin(&self, path: &[Segment]) -> Option<(&JsonFile, JsonPath)> {
        let mut path = path.to_vec();
        if let [Segment::Key(section), Segment::Index(index), ..] = &mut path[..]
            && section == REPLIES
        {
            for (source, content) in self.files.iter().rev() {
                let count = content[REPLIES].as_array().map_or(0, Vec::len);
                if *index < count {
                    return Some((source, path[..].into()));
                }
                *index -= count;
            }
        }
        // An array comes whole from one file. Of files that reach as far, the last wins.
        let keys =
            || path.iter().map_while(|s| if let Segment::Key(k) = s { Some(k) } else { None });
        let reach = |content: &Json| {
            keys().scan(content, |json, key| json.get(key).map(|inner| *json = inner)).count()
        };
        let (source, _) = self.files.iter().max_by_key(|(_, content)| reach(content))?;
        Some((source, path[..].into()))
    }
}

const REPLIES: &str = "replies";

/// Objects merge by key, `null` removes, the child's replies come first, and all else replaces.
fn merge(parent: &mut Json, child: &Json, depth: usize) {
    let (Json::Object(members), Json::Object(changes)) = (&mut *parent, child) else {
        return *parent = child.clone();
    };
    for (key, change) in changes {
        // The keys of a section are ids, which match in any letter case.
        let twin = (depth == 1 && !members.contains_key(key))
            .then(|| members.keys().find(|other| other.eq_ignore_ascii_case(key)).cloned());
        let key = twin.flatten().unwrap_or_else(|| key.clone());
        match (members.get_mut(&key), change) {
            // The entry may come from a file beneath, by `use`, where this null then removes it.
            (None, Json::Null) if depth == 1 => drop(members.insert(key, Json::Null)),
            (_, Json::Null) => drop(members.shift_remove(&key)),
            (Some(Json::Array(old)), Json::Array(new)) if depth == 0 && key == REPLIES => {
                old.splice(..0, new.iter().cloned());
            }
            (Some(old), _) => merge(old, change, depth + 1),
            (None, _) => drop(members.insert(key, change.clone())),
        }
    }
}
