//! The file of `--state`: a mocks file that carries the cloud from one command to the next.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use armrepro_arm::name::fold;
use armrepro_arm::{Scope, id};
use armrepro_engine::Secrets;
use armrepro_mocks::Cloud;
use serde_json::{Value as Json, json};

use crate::case::MockFiles;
use crate::error::{Error, Result};
use crate::files::{JsonFile, JsonText, Layers, Root, cannot, write_privately};

/// A state file, which need not exist yet.
pub(crate) struct State {
    path: PathBuf,
    text: JsonText,
    /// The `resources` of the other mocks files, which would come back unless the state removes them.
    declared: Vec<String>,
}

impl State {
    /// Opens the file at `path`, and gives the mocks that lay its cloud over `mocks`.
    pub(crate) fn open(path: &Path, mocks: Option<MockFiles>) -> Result<(State, MockFiles)> {
        let sections = mocks.iter().flat_map(MockFiles::layers);
        let sections = sections.filter_map(|layers| layers.merged["resources"].as_object());
        let declared = sections.flat_map(|resources| resources.keys().cloned()).collect();
        let mut state = State { path: path.into(), text: JsonText::default(), declared };
        if !path.try_exists().map_err(|error| cannot("read", path, &error))? {
            // Say so now, and not when the work is done.
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
            if folder.is_some_and(|folder| !folder.is_dir()) {
                return Err(Error::in_file(path, "cannot write: there is no such folder"));
            }
            return Ok((state, mocks.unwrap_or_default()));
        }
        state.path = path.canonicalize().map_err(|error| cannot("read", path, &error))?;
        if !state.path.is_file() {
            return Err(Error::in_file(path, "this is not a plain file"));
        }
        // An empty file, as `mktemp` leaves one, is an empty cloud.
        if state.path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            return Ok((state, mocks.unwrap_or_default()));
        }
        let file = JsonFile::read(path)?;
        state.text = JsonText(file.document.text().into());
        let own = MockFiles::resolve(Layers::new([file])?, &Root::Anywhere)?;
        let Some(mut mocks) = mocks else { return Ok((state, own)) };
        mocks.push(own);
        Ok((state, mocks))
    }

    /// Replaces the file's cloud by `cloud`. Its other sections stay, with their comments.
    ///
    /// `scope` is where short ids lie. Those of `secrets` that the cloud holds stay secret for later commands.
    pub(crate) fn save(&self, cloud: &Cloud, scope: &Scope, secrets: &Secrets) -> Result<()> {
        let mut sections = Json::from(cloud.to_mocks());
        let resources = sections["resources"].as_object().into_iter().flat_map(|all| all.keys());
        let present: BTreeSet<String> = resources.map(|id| fold(id)).collect();
        for id in self.declared.iter().map(|id| id::expand(id, scope)) {
            if !present.contains(&fold(&id)) {
                sections["resources"][id] = Json::Null;
            }
        }
        let mut held = BTreeSet::new();
        find_secrets(&sections, secrets, &mut held);
        sections["masked"] = json!(held);
        let mut text = self.text.clone();
        for (name, section) in sections.as_object().into_iter().flatten().rev() {
            text.set(&[name], section);
        }
        write_privately(&self.path, text.0)
    }
}

fn find_secrets(json: &Json, secrets: &Secrets, found: &mut BTreeSet<String>) {
    let mut note = |text: &str| found.extend(secrets.found_in(text).into_iter().map(String::from));
    match json {
        Json::String(text) => note(text),
        Json::Array(items) => items.iter().for_each(|item| find_secrets(item, secrets, found)),
        Json::Object(members) => {
            members.keys().for_each(|key| note(key));
            members.values().for_each(|member| find_secrets(member, secrets, found));
        }
        _ => {}
    }
}
