//! JSON with placeholders such as `${name}` and `${guid:clientId}`, filled in for one resource.

use armrepro_arm::name::fold;
use armrepro_arm::{DEFAULT_LOCATION, Time, id};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use super::path::FieldPath;
use crate::pattern::wildcard_match;
use crate::{catalogue, stable};

/// Any JSON. Its strings may hold placeholders, and `$${` stands for `${`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Json")]
pub(crate) struct Derived(#[schemars(with = "Json")] DerivedJson);

#[derive(Clone, Debug)]
enum DerivedJson {
    Fixed(Json),
    Text(Vec<Piece>),
    Array(Vec<DerivedJson>),
    Object(Vec<(String, DerivedJson)>),
    /// `$match`: the value of the first pattern that a field's text fits. An absent field is the empty text.
    Match(FieldPath, Vec<(String, DerivedJson)>),
    /// `$pairs`: an array of `name` and `value`, as one object.
    Pairs(FieldPath),
}

#[derive(Clone, Debug)]
enum Piece {
    Literal(String),
    Word(fn(&Placeholders<'_>) -> String),
    Guid(String),
    Hex(usize, String),
    Key(usize, String),
    Value(Option<FieldPath>),
    Version(FieldPath),
}

/// What placeholders are filled in from.
#[derive(Clone, Copy)]
pub(crate) struct Placeholders<'a> {
    pub(crate) id: &'a str,
    pub(crate) resource: &'a Json,
    /// The name of the array element that the value is for.
    pub(crate) item: &'a str,
    /// The value that a preflight rule refused.
    pub(crate) refused: Option<&'a Json>,
    pub(crate) tenant: &'a str,
    pub(crate) now: Time,
}

type Word = (&'static str, fn(&Placeholders<'_>) -> String);

const WORDS: &[Word] = &[
    ("id", |values| values.id.into()),
    ("name", |values| id::name(values.id).into()),
    ("host", |values| id::names(values.id).next().unwrap_or_default().to_lowercase()),
    ("parent", |values| id::parent(values.id).map(id::name).unwrap_or_default().into()),
    ("parentId", |values| id::parent(values.id).unwrap_or_default().into()),
    ("scope", |values| id::split(values.id).map_or("/", |(owner, _)| owner).into()),
    ("item", |values| values.item.into()),
    ("location", |values| {
        let location = values.resource["location"].as_str().unwrap_or(DEFAULT_LOCATION);
        location.to_lowercase().replace(' ', "")
    }),
    ("locationName", |values| {
        let location = values.resource["location"].as_str().unwrap_or(DEFAULT_LOCATION);
        catalogue::locations::find(location).map_or(location, |known| known.display_name).into()
    }),
    ("resourceGroup", |values| id::resource_group(values.id).unwrap_or_default().into()),
    ("subscription", |values| id::subscription(values.id).unwrap_or_default().into()),
    ("tenant", |values| values.tenant.into()),
    ("now", |values| values.now.timestamp().to_string()),
    ("ip", |values| stable::address(&seed(values, "address"), 20)),
    ("privateIp", |values| stable::address(&seed(values, "address"), 10)),
];

impl TryFrom<Json> for Derived {
    type Error = String;

    fn try_from(json: Json) -> Result<Derived, String> {
        DerivedJson::parse(json).map(Derived)
    }
}

impl Derived {
    /// The value for `values`. Whatever quotes a field that the resource lacks is left out.
    pub(crate) fn fill(&self, values: &Placeholders<'_>) -> Option<Json> {
        self.0.fill(values)
    }

    /// Whether it quotes a field of the resource, and so can change with each write.
    pub(crate) fn quotes_resource(&self) -> bool {
        !self.quoted().is_empty()
    }

    /// The paths of the fields that it quotes.
    pub(crate) fn quoted(&self) -> Vec<&FieldPath> {
        let mut paths = Vec::new();
        self.0.add_quoted(&mut paths);
        paths
    }
}

impl DerivedJson {
    fn parse(json: Json) -> Result<DerivedJson, String> {
        Ok(match json {
            Json::String(text) if text.contains("${") => DerivedJson::Text(parse_text(&text)?),
            Json::Array(items) => DerivedJson::Array(
                items.into_iter().map(DerivedJson::parse).collect::<Result<_, _>>()?,
            ),
            Json::Object(mut members) => {
                let mut path = |key: &str| match members.shift_remove(key) {
                    Some(Json::String(path)) => FieldPath::try_from(path).map(Some),
                    Some(_) => Err(format!("'{key}' needs the path of a field")),
                    None => Ok(None),
                };
                let (matched, pairs) = (path("$match")?, path("$pairs")?);
                let members =
                    members.into_iter().map(|(key, value)| Ok((key, DerivedJson::parse(value)?)));
                let members: Vec<_> = members.collect::<Result<_, String>>()?;
                match (matched, pairs) {
                    (None, None) => DerivedJson::Object(members),
                    (Some(path), None) => DerivedJson::Match(path, members),
                    (None, Some(path)) if members.is_empty() => DerivedJson::Pairs(path),
                    _ => return Err("'$pairs' must be the only key of its object".into()),
                }
            }
            fixed => DerivedJson::Fixed(fixed),
        })
    }

    fn fill(&self, values: &Placeholders<'_>) -> Option<Json> {
        Some(match self {
            DerivedJson::Fixed(json) => json.clone(),
            DerivedJson::Array(items) => {
                items.iter().filter_map(|item| item.fill(values)).collect()
            }
            DerivedJson::Object(members) => {
                members.iter().filter_map(|(key, node)| Some((key, node.fill(values)?))).collect()
            }
            DerivedJson::Match(path, arms) => {
                let text = fold(&path.get(values.resource).map(plain).unwrap_or_default());
                let fits =
                    |patterns: &str| patterns.split('|').any(|it| wildcard_match(&fold(it), &text));
                let (_, arm) = arms.iter().find(|(patterns, _)| fits(patterns))?;
                arm.fill(values).filter(|value| !value.is_null())?
            }
            DerivedJson::Pairs(path) => {
                let pairs =
                    path.get(values.resource).and_then(Json::as_array).into_iter().flatten();
                pairs
                    .filter_map(|pair| Some((pair["name"].as_str()?, pair["value"].clone())))
                    .collect()
            }
            DerivedJson::Text(pieces) if pieces.len() == 1 => pieces[0].fill(values)?,
            DerivedJson::Text(pieces) => {
                let texts = pieces.iter().map(|piece| piece.fill(values).as_ref().map(plain));
                texts.collect::<Option<String>>()?.into()
            }
        })
    }

    fn add_quoted<'a>(&'a self, paths: &mut Vec<&'a FieldPath>) {
        match self {
            DerivedJson::Fixed(_) => {}
            DerivedJson::Pairs(path) => paths.push(path),
            DerivedJson::Match(path, arms) => {
                paths.push(path);
                arms.iter().for_each(|(_, arm)| arm.add_quoted(paths));
            }
            DerivedJson::Text(pieces) => {
                paths.extend(pieces.iter().filter_map(|piece| match piece {
                    Piece::Value(Some(path)) | Piece::Version(path) => Some(path),
                    _ => None,
                }))
            }
            DerivedJson::Array(items) => items.iter().for_each(|item| item.add_quoted(paths)),
            DerivedJson::Object(members) => members.iter().for_each(|(_, it)| it.add_quoted(paths)),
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
            ("version", path) => Ok(Piece::Version(path.to_owned().try_into()?)),
            ("value", "") => Ok(Piece::Value(None)),
            ("value", path) => Ok(Piece::Value(Some(path.to_owned().try_into()?))),
            _ => {
                let words = WORDS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
                Err(format!(
                    "'${{{inside}}}' is not a placeholder: there are {words}, guid:LABEL, \
                     hex:DIGITS:LABEL, key:BYTES:LABEL, version:PATH and value:PATH, and '$${{' is the text '${{'"
                ))
            }
        }
    }

    fn fill(&self, values: &Placeholders<'_>) -> Option<Json> {
        let text = match self {
            Piece::Literal(text) => text.clone(),
            Piece::Word(word) => word(values),
            Piece::Guid(label) => stable::guid(&seed(values, label)),
            Piece::Hex(digits, label) => stable::hex(&seed(values, label), *digits),
            Piece::Key(size, label) => stable::key(&seed(values, label), *size),
            Piece::Version(path) => {
                // The field may be a secret. Two bytes of its hash tell values apart, and confirm no guess.
                let [a, b, ..] =
                    md5::compute(path.get(values.resource).map(plain).unwrap_or_default()).0;
                stable::hex(&seed(values, &format!("version{a}.{b}")), 32)
            }
            Piece::Value(Some(path)) => return path.get(values.resource).cloned(),
            Piece::Value(None) => return Some(values.refused.cloned().unwrap_or_default()),
        };
        Some(text.into())
    }
}

fn seed(values: &Placeholders<'_>, label: &str) -> String {
    format!("{}#{}#{label}", values.id, values.item)
}

fn plain(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
