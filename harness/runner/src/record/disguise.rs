//! Keeps secrets out of a recording. Each gives way to a text of the same shape, which passes the same checks.

use std::cmp::Reverse;

use armrepro_arm::id;
use armrepro_engine::{
    DeploymentRequest, Document, Parameters, SHORTEST_INSIDE_TEXT, Secrets, declared_secrets,
};
use armrepro_serve::ClientWork;
use serde_json::{Map, Value as Json};

use crate::case::Scenario;
use crate::files::pretty;
use crate::regex::regex;

/// The engine takes all of a `list*()` answer for secret. What is shorter than this is a label such as `key1`.
const SHORTEST_KEY: usize = 16;

/// The secrets, the longest first.
pub(super) struct Disguise(Vec<String>);

impl Disguise {
    /// For the secrets in the mocks of `served` and in `works`, and the keys among those that the runs `met`.
    pub(super) fn new<'a>(
        served: &Scenario,
        works: impl Iterator<Item = &'a ClientWork>,
        met: &Secrets,
    ) -> Disguise {
        let mut secrets = Secrets::default();
        met.iter()
            .filter(|secret| secret.len() >= SHORTEST_KEY)
            .for_each(|secret| secrets.insert(secret));
        for layers in served.mocks.layers() {
            ["secrets", "masked"]
                .into_iter()
                .for_each(|section| secrets.insert_json(&layers.merged[section]));
            note_by_key(&layers.merged["actions"], false, &mut secrets);
        }
        for work in works {
            secrets.append(declared_secrets(&work.request));
            if let Some((call, body)) =
                work.request.call.as_ref().and_then(|it| Some((it, it.body.as_ref()?)))
            {
                let is_secret = id::resource_type(&call.path).to_lowercase().ends_with("/secrets");
                note_by_key(body, is_secret, &mut secrets);
            }
        }
        let mut secrets: Vec<String> = secrets.iter().map(String::from).collect();
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        Disguise(secrets)
    }

    pub(super) fn members<'a>(
        &self,
        members: impl IntoIterator<Item = (&'a String, &'a Json)>,
    ) -> Map<String, Json> {
        members.into_iter().map(|(key, member)| (key.clone(), self.json(member))).collect()
    }

    pub(super) fn json(&self, json: &Json) -> Json {
        map_texts(json, &|text| {
            let is_inside =
                |secret: &&String| secret.len() >= SHORTEST_INSIDE_TEXT || *secret == text;
            self.0
                .iter()
                .filter(is_inside)
                .fold(text.into(), |text: String, it| text.replace(it, &stand_in(it)))
        })
    }
}

/// The text of a template. One that holds a secret itself, as a default or for a module, is written anew.
pub(super) fn template(template: &Document) -> String {
    let secrets = declared_secrets(&DeploymentRequest::new(template, &Parameters::default()));
    if secrets.iter().next().is_none() {
        return template.text().trim().to_owned() + "\n";
    }
    let literal = |text: &str| format!("'{}'", text.replace('\'', "''"));
    pretty(&map_texts(
        &template.to_json(),
        &|text| match secrets.iter().any(|secret| secret == text) {
            true => stand_in(text),
            false => secrets.iter().fold(text.into(), |text: String, it| {
                text.replace(&literal(it), &literal(&stand_in(it)))
            }),
        },
    ))
}

/// A direct write does not say what is secret in it, so that goes by the keys.
///
/// `holds_secrets` says that a `value` in `json` is one.
fn note_by_key(json: &Json, holds_secrets: bool, secrets: &mut Secrets) {
    match json {
        Json::Array(items) => {
            items.iter().for_each(|item| note_by_key(item, holds_secrets, secrets))
        }
        Json::Object(members) => {
            let is_telling = |key: &str| {
                regex!(r"(?i)(password|secret|key|token|connection_?string)s?\d?$").is_match(key)
            };
            let holds_secrets = holds_secrets || json["name"].as_str().is_some_and(is_telling);
            for (key, member) in members {
                match member.as_str().filter(|text| !text.starts_with("/subscriptions/")) {
                    Some(text) if is_telling(key) || holds_secrets && key == "value" => {
                        secrets.insert(text)
                    }
                    _ => note_by_key(member, holds_secrets || is_telling(key), secrets),
                }
            }
        }
        _ => {}
    }
}

fn map_texts(json: &Json, map: &dyn Fn(&str) -> String) -> Json {
    match json {
        Json::String(text) => map(text).into(),
        Json::Array(items) => items.iter().map(|item| map_texts(item, map)).collect(),
        Json::Object(members) => {
            members.iter().map(|(key, it)| (key.clone(), map_texts(it, map))).collect()
        }
        plain => plain.clone(),
    }
}

/// It keeps the length, the kinds of character and the separators, as rules for passwords and keys want.
fn stand_in(secret: &str) -> String {
    let letter = |letter: char| match letter {
        '0'..='9' => '0',
        'A'..='Z' => 'X',
        '-' | '_' | '.' | '=' | ';' | ':' | '/' => letter,
        _ if letter.is_alphabetic() => 'x',
        _ => '!',
    };
    secret.chars().map(letter).collect()
}
