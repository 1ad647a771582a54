//! What a case is about, as far as that can be read of one that does not load.

use super::folders::Folders;
use super::{CASE, Settings, Test};
use crate::files::Layers;

impl Test {
    /// Its title, issue and tags. A file or a value that is wrong is passed over.
    pub(crate) fn labels(&self) -> Settings {
        let folders = Folders { lineage: self.lineage(), root: self.root() };
        let files = folders.lineage.iter().flat_map(|folder| folders.read(&folder.join(CASE)));
        let layers = Layers::new(files.filter(|file| file.content().is_ok()));
        let merged = layers.map(|layers| layers.merged).unwrap_or_default();
        let text = |json: &serde_json::Value| json.as_str().map(String::from);
        Settings {
            title: text(&merged["title"]),
            issue: text(&merged["issue"]),
            tags: merged["tags"].as_array().map(|tags| tags.iter().filter_map(text).collect()),
            ..Settings::default()
        }
    }
}
