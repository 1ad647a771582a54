//! Microsoft Graph's extension, spelt as the compiler at hand takes it.

use armrepro_engine::Document;
use regex_lite::{Captures, Regex};
use serde_json::json;

use super::{Complaint, Workshop};
use crate::files::pretty;
use crate::regex::regex;
use crate::scaffold::bundle::CONFIG;

/// The types in the registry whose members are a list of ids, as those of the built-in extension were.
const LIKE_BUILT_IN: &str = "0.1.8-preview";
/// The types whose members are `relationships`.
const RELEASED: &str = "1.0.0";

/// A line that brings in Graph: its keyword, what it names, and the rest.
fn declaration() -> &'static Regex {
    regex!(
        r"(?mi)^[ \t]*(extension|provider|import)[ \t]+('[^'\n]*graph[^'\n]*'|\w*graph\w*)([ \t]+as[ \t]+\w+)?[ \t]*(//.*)?\r?$"
    )
}

/// The second number of a release such as `0.29.47`.
fn minor(release: &dyn Fn() -> Option<String>) -> u32 {
    release()
        .and_then(|it| it.strip_prefix("0.")?.split('.').next()?.parse().ok())
        .unwrap_or(u32::MAX)
}

impl Workshop<'_> {
    /// Compilers before 0.36 take an extension only with a flag, which later ones have dropped.
    pub(super) fn prepare_graph(&mut self, release: &dyn Fn() -> Option<String>) {
        let uses_types = |text: &str| text.contains("'Microsoft.Graph/");
        let sources = self.bundle.sources();
        if !sources.iter().any(|file| {
            uses_types(&self.source(file)) || declaration().is_match(&self.source(file))
        }) {
            return;
        }
        // The first spelling, with a version, crashes the compilers that came after it.
        let versioned =
            regex!(r"(?mi)^[ \t]*(?:extension|provider|import)[ \t]+'microsoftGraph@[^'\n]*'");
        for file in sources {
            let mut source = self.source(&file);
            if let Some(old) = versioned.find(&source).filter(|_| minor(release) >= 29) {
                self.repairs
                    .notes
                    .push(format!("`{}` became `extension microsoftGraph`", old.as_str().trim()));
                source = versioned.replace_all(&source, "extension microsoftGraph").into_owned();
                self.bundle.texts.insert(file.clone(), source.clone());
            }
            if uses_types(&source)
                && !regex!(r"(?m)^\s*(extension|provider)\s").is_match(&source)
                && !declaration().is_match(&source)
            {
                self.append(&file, "extension microsoftGraph\n");
            }
        }
        let mut config =
            Document::parse("", self.source(CONFIG)).map_or(json!({}), |it| it.to_json());
        let before = config.clone();
        let flags = config
            .as_object_mut()
            .map(|it| it.entry("experimentalFeaturesEnabled").or_insert(json!({})));
        match flags.and_then(|flags| flags.as_object_mut()) {
            Some(flags) if minor(release) < 36 => {
                drop(flags.insert("extensibility".into(), true.into()))
            }
            Some(flags) if flags.contains_key("extensibility") => {
                drop(flags.shift_remove("extensibility"))
            }
            _ => return,
        }
        if config != before {
            self.bundle.texts.insert(CONFIG.into(), pretty(&config));
        }
    }

    /// Respells each of Graph's lines that the compiler refuses.
    pub(super) fn respell_graph(
        &mut self,
        file: &str,
        complaints: &[Complaint<'_>],
        release: &dyn Fn() -> Option<String>,
    ) {
        let source = self.source(file);
        let mut changes = Vec::new();
        let respell = |found: &Captures<'_>| {
            let line =
                found.get(0).map_or(0, |all| source[..all.start()].matches('\n').count() + 1);
            let Some(complaint) = complaints.iter().find(|it| it.line == line) else {
                return found[0].to_string();
            };
            let new = match minor(release) {
                ..29 => "provider microsoftGraph".into(),
                29..33 if complaint.code != "BCP407" => "extension microsoftGraph".into(),
                // It only wants a download.
                _ if found[2].starts_with("'br") || complaint.code == "BCP190" => {
                    return found[0].to_string();
                }
                _ => {
                    let api = if source.contains("@beta'") { "beta" } else { "v1.0" };
                    let types =
                        if source.contains("relationships") { RELEASED } else { LIKE_BUILT_IN };
                    format!(
                        "extension 'br:mcr.microsoft.com/bicep/extensions/microsoftgraph/{api}:{types}'"
                    )
                }
            };
            if new == found[0].trim() && complaint.code == "BCP190" {
                changes
                    .push("Graph's extension is now the one that is built into this Bicep".into());
            } else if new != found[0].trim() {
                changes
                    .push(format!("`{}` became `{new}`, which this Bicep takes", found[0].trim()));
            }
            new
        };
        let respelt = declaration().replace_all(&source, respell).into_owned();
        if changes.is_empty() {
            return;
        }
        // The report's own settings name the extension in a way that this compiler does not know.
        if let Ok(mut config) = Document::parse("", self.source(CONFIG)).map(|it| it.to_json())
            && config.as_object_mut().and_then(|it| it.shift_remove("extensions")).is_some()
        {
            self.bundle.texts.insert(CONFIG.into(), pretty(&config));
        }
        // One built-in extension has the types of both of Graph's APIs.
        let mut seen = std::collections::BTreeSet::new();
        let once = |found: &Captures<'_>| {
            if seen.insert(found[0].to_string()) { found[0].to_string() } else { String::new() }
        };
        self.bundle
            .texts
            .insert(file.into(), declaration().replace_all(&respelt, once).into_owned());
        self.repairs.notes.append(&mut changes);
    }
}
