//! JSON with placeholders such as `${name}` and `${guid:clientId}`, filled in for one resource.

use armrepro_engine::{DEFAULT_LOCATION, TENANT, Time};
use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::path::FieldPath;
use crate::ids;

/// Any JSON. Its strings may hold placeholders, and `$${` stands for `${`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Json")]
pub(crate) struct Derived(#[schemars(with = "Json")] Node);

#[derive(Clone, Debug)]
enum Node {
    Fixed(Json),
    Text(Vec<Piece>),
    Array(Vec<Node>),
    Object(Vec<(String, Node)>),
}

#[derive(Clone, Debug)]
enum Piece {
    Literal(String),
    Word(fn(&Subject<'_>) -> String),
    Guid(String),
    Hex(usize, String),
    Key(usize, String),
    Value(Option<FieldPath>),
}

/// What placeholders are filled in from.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) id: &'a str,
    pub(crate) resource: &'a Json,
    /// The name of the array element that the value is for.
    pub(crate) item: &'a str,
    /// The value that a preflight rule refused.
    pub(crate) refused: Option<&'a Json>,
    pub(crate) now: Time,
}

type Word = (&'static str, fn(&Subject<'_>) -> String);

const WORDS: &[Word] = &[
    ("id", |subject| subject.id.into()),
    ("name", |subject| ids::name(subject.id).into()),
    ("host", |subject| ids::fold(top_name(subject.id))),
    ("parent", |subject| ids::parent(subject.id).map(ids::name).unwrap_or_default().into()),
    ("item", |subject| subject.item.into()),
    ("location", |subject| {
        let location = subject.resource["location"].as_str().unwrap_or(DEFAULT_LOCATION);
        ids::fold(location).replace(' ', "")
    }),
    ("resourceGroup", |subject| scope_part(subject, "resourceGroups")),
    ("subscription", |subject| scope_part(subject, "subscriptions")),
    ("tenant", |_| TENANT.into()),
    ("now", |subject| subject.now.timestamp().to_string()),
    ("ip", |subject| address(subject, 20)),
    ("privateIp", |subject| address(subject, 10)),
];

impl TryFrom<Json> for Derived {
    type Error = String;

    fn try_from(json: Json) -> Result<Derived, String> {
        Node::parse(json).map(Derived)
    }
}

impl Derived {
    /// The value for `subject`. Whatever quotes a field that the resource lacks is left out.
    pub(crate) fn fill(&self, subject: &Subject<'_>) -> Option<Json> {
        self.0.fill(subject)
    }

    /// Whether it quotes a field of the resource, and so can change with each write.
    pub(crate) fn quotes_resource(&self) -> bool {
        self.0.quotes_resource()
    }
}

impl Node {
    fn parse(json: Json) -> Result<Node, String> {
        Ok(match json {
            Json::String(text) if text.contains("${") => Node::Text(parse_text(&text)?),
            Json::Array(items) => {
                Node::Array(items.into_iter().map(Node::parse).collect::<Result<_, _>>()?)
            }
            Json::Object(members) => {
                let members =
                    members.into_iter().map(|(key, value)| Ok((key, Node::parse(value)?)));
                Node::Object(members.collect::<Result<_, String>>()?)
            }
            fixed => Node::Fixed(fixed),
        })
    }

    fn fill(&self, subject: &Subject<'_>) -> Option<Json> {
        Some(match self {
            Node::Fixed(json) => json.clone(),
            Node::Array(items) => items.iter().filter_map(|item| item.fill(subject)).collect(),
            Node::Object(members) => {
                members.iter().filter_map(|(key, node)| Some((key, node.fill(subject)?))).collect()
            }
            Node::Text(pieces) if pieces.len() == 1 => pieces[0].fill(subject)?,
            Node::Text(pieces) => {
                let texts = pieces.iter().map(|piece| match piece.fill(subject)? {
                    Json::String(text) => Some(text),
                    other => Some(other.to_string()),
                });
                texts.collect::<Option<String>>()?.into()
            }
        })
    }

    fn quotes_resource(&self) -> bool {
        match self {
            Node::Fixed(_) => false,
            Node::Text(pieces) => pieces.iter().any(|piece| matches!(piece, Piece::Value(_))),
            Node::Array(items) => items.iter().any(Node::quotes_resource),
            Node::Object(members) => members.iter().any(|(_, node)| node.quotes_resource()),
        }
    }
}

fn parse_text(mut rest: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            pieces.push(Piece::Literal(format!("{before}${{")));
            rest = after;
            continue;
        }
        let (inside, after) =
            after.split_once('}').ok_or("a '${' is never closed: write '$${' for that text")?;
        pieces.extend([Piece::Literal(before.into()), Piece::parse(inside)?]);
        rest = after;
    }
    pieces.push(Piece::Literal(rest.into()));
    pieces.retain(|piece| !matches!(piece, Piece::Literal(text) if text.is_empty()));
    Ok(pieces)
}

impl Piece {
    fn parse(inside: &str) -> Result<Piece, String> {
        if let Some((_, word)) = WORDS.iter().find(|(name, _)| *name == inside) {
            return Ok(Piece::Word(*word));
        }
        let sized = |argument: &str| {
            let (size, label) = argument.split_once(':').unwrap_or((argument, ""));
            let size = size.parse().ok().filter(|size| (1..=256).contains(size));
            let size = size.ok_or_else(|| format!("'${{{inside}}}' needs a size from 1 to 256"))?;
            Ok::<(usize, String), String>((size, label.into()))
        };
        match inside.split_once(':').unwrap_or((inside, "")) {
            ("guid", label) => Ok(Piece::Guid(label.into())),
            ("hex", argument) => sized(argument).map(|(size, label)| Piece::Hex(size, label)),
            ("key", argument) => sized(argument).map(|(size, label)| Piece::Key(size, label)),
            ("value", "") => Ok(Piece::Value(None)),
            ("value", path) => Ok(Piece::Value(Some(path.to_owned().try_into()?))),
            _ => {
                let words = WORDS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
                Err(format!(
                    "'${{{inside}}}' is not a placeholder: there are {words}, guid:LABEL, \
                     hex:DIGITS:LABEL, key:BYTES:LABEL and value:PATH, and '$${{' is the text '${{'"
                ))
            }
        }
    }

    fn fill(&self, subject: &Subject<'_>) -> Option<Json> {
        let text = match self {
            Piece::Literal(text) => text.clone(),
            Piece::Word(word) => word(subject),
            Piece::Guid(label) => ids::guid(&seed(subject, label)),
            Piece::Hex(digits, label) => {
                bytes(subject, label).take(*digits).map(|byte| format!("{:x}", byte % 16)).collect()
            }
            Piece::Key(size, label) => {
                BASE64.encode(bytes(subject, label).take(*size).collect::<Vec<_>>())
            }
            Piece::Value(Some(path)) => return path.get(subject.resource).cloned(),
            Piece::Value(None) => return Some(subject.refused.cloned().unwrap_or_default()),
        };
        Some(text.into())
    }
}

fn seed(subject: &Subject<'_>, label: &str) -> String {
    format!("{}#{}#{label}", subject.id, subject.item)
}

fn bytes(subject: &Subject<'_>, label: &str) -> impl Iterator<Item = u8> {
    let seed = seed(subject, label);
    (0_u32..).flat_map(move |block| ids::digest(&format!("{seed}#{block}")))
}

fn address(subject: &Subject<'_>, network: u8) -> String {
    let [a, b, c, ..] = ids::digest(&seed(subject, "address"));
    // Azure keeps the first four addresses of a subnet, and the last.
    format!("{network}.{a}.{b}.{}", 4 + c % 250)
}

/// The name of the top-level resource that `id` is, or lies under.
fn top_name(id: &str) -> &str {
    ids::routing(id).and_then(|routing| routing.split('/').nth(2)).unwrap_or(ids::name(id))
}

fn scope_part(subject: &Subject<'_>, word: &str) -> String {
    ids::segment_after(subject.id, word).unwrap_or_default().into()
}
