//! Reads the `generated/` folder of Azure/bicep-types-az. Descriptions and the shapes' names are left behind.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::graph::{Graph, Label};

/// Required, read-only and write-only. The other flags concern only Bicep's compiler.
const KEPT_FLAGS: u8 = 0b111;
/// Every resource has these, and they alone would make each version's body differ from the last.
const IMPLIED_PROPERTIES: [&str; 3] = ["id", "type", "apiVersion"];

pub(crate) struct TypeData {
    pub(crate) graph: Graph,
    /// By name in lower case.
    pub(crate) types: BTreeMap<String, ResourceType>,
}

#[derive(Default)]
pub(crate) struct ResourceType {
    /// As the newest version spells it.
    pub(crate) name: String,
    /// The node of each version.
    pub(crate) versions: BTreeMap<String, usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    resources: BTreeMap<String, Reference>,
    #[serde(default)]
    resource_functions: BTreeMap<String, BTreeMap<String, Vec<Reference>>>,
}

#[derive(Deserialize)]
struct Reference {
    #[serde(rename = "$ref")]
    target: String,
}

/// Any entry of a `types.json`. Its `$type` says which members it has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Shape {
    #[serde(rename = "$type")]
    kind: String,
    name: String,
    resource_type: String,
    body: Option<Reference>,
    output: Option<Reference>,
    readable_scopes: u8,
    writable_scopes: u8,
    #[serde(alias = "baseProperties")]
    properties: IndexMap<String, Property>,
    additional_properties: Option<Reference>,
    discriminator: String,
    elements: Option<Elements>,
    item_type: Option<Reference>,
    #[serde(alias = "minLength")]
    min_value: Option<i64>,
    #[serde(alias = "maxLength")]
    max_value: Option<i64>,
    pattern: Option<String>,
    sensitive: Option<bool>,
    value: String,
}

#[derive(Deserialize)]
struct Property {
    #[serde(rename = "type")]
    shape: Reference,
    flags: u8,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Elements {
    Alternatives(Vec<Reference>),
    Variants(IndexMap<String, Reference>),
}

/// What the data says of one type in one version.
#[derive(Default)]
struct Definition {
    name: String,
    body: Option<usize>,
    scopes: (u8, u8),
    actions: BTreeMap<String, usize>,
}

pub(crate) fn read(source: &Path) -> Result<TypeData> {
    let folders = [source.join("generated"), source.to_owned()];
    let folder = folders.iter().find(|folder| folder.join("index.json").is_file());
    let folder = folder.ok_or_else(|| {
        format!("{}: neither index.json nor generated/index.json is there", source.display())
    })?;
    let index_path = folder.join("index.json");
    let in_index = |cause: String| format!("{}: {cause}", index_path.display());
    let index: Index = read_json(&index_path)?;
    let mut graph = Graph::default();
    let mut definitions: BTreeMap<(String, String), Definition> = BTreeMap::new();
    for (name, entries) in index.by_file().map_err(in_index)? {
        let path = folder.join(name);
        let shapes: Vec<Shape> = read_json(&path)?;
        let mut file = File { path, shapes: &shapes, graph: &mut graph, seen: HashMap::new() };
        for IndexEntry { name, version, place } in entries {
            let key = (name.to_ascii_lowercase(), version.to_ascii_lowercase());
            file.define(definitions.entry(key).or_default(), name, place)?;
        }
    }
    let types = assemble(&mut graph, definitions);
    if types.is_empty() {
        return Err(in_index("it lists no resource type".into()));
    }
    Ok(TypeData { graph, types })
}

fn assemble(
    graph: &mut Graph,
    definitions: BTreeMap<(String, String), Definition>,
) -> BTreeMap<String, ResourceType> {
    let mut types: BTreeMap<String, ResourceType> = BTreeMap::new();
    let any = graph.add(Label::Any, Vec::new());
    // Some types, such as a workflow's triggers in old versions, have actions and no body.
    for ((key, version), definition) in definitions {
        let Definition { name, body, scopes: (readable, writable), actions } = definition;
        let children = body.or(Some(any)).into_iter().chain(actions.values().copied()).collect();
        let label = Label::Resource { readable, writable, actions: actions.into_keys().collect() };
        let known = types.entry(key).or_default();
        known.name = name;
        known.versions.insert(version, graph.add(label, children));
    }
    types
}

struct IndexEntry<'a> {
    name: &'a str,
    version: &'a str,
    place: &'a str,
}

impl Index {
    /// Every resource and action, by the file that holds it.
    fn by_file(&self) -> Result<BTreeMap<&str, Vec<IndexEntry<'_>>>> {
        let mut all = Vec::new();
        for (key, reference) in &self.resources {
            let (name, version) =
                key.split_once('@').ok_or_else(|| format!("'{key}' has no API version"))?;
            all.push((name, version, reference));
        }
        for (name, versions) in &self.resource_functions {
            for (version, actions) in versions {
                all.extend(actions.iter().map(|action| (&**name, &**version, action)));
            }
        }
        let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (name, version, Reference { target }) in all {
            let start = target.find('#').ok_or_else(|| format!("'{target}' is no reference"))?;
            let (file, place) = target.split_at(start);
            files.entry(file).or_default().push(IndexEntry { name, version, place });
        }
        Ok(files)
    }
}

/// One `types.json`, on its way into the graph.
struct File<'a> {
    path: PathBuf,
    shapes: &'a [Shape],
    graph: &'a mut Graph,
    /// The node of each reference. One that is still being read has none, until it is met again.
    seen: HashMap<(&'a str, bool), Option<usize>>,
}

impl<'a> File<'a> {
    fn define(&mut self, definition: &mut Definition, name: &str, place: &str) -> Result<()> {
        let shape = self.shape(place)?;
        match (&*shape.kind, &shape.body, &shape.output) {
            ("ResourceType", Some(body), _) => {
                definition.name = name.into();
                definition.body = Some(self.node(body, true)?);
                definition.scopes = (shape.readable_scopes, shape.writable_scopes);
            }
            ("ResourceFunctionType", _, Some(output)) => {
                if definition.body.is_none() {
                    definition.name.clone_from(&shape.resource_type);
                }
                definition.actions.insert(shape.name.clone(), self.node(output, false)?);
            }
            _ => return Err(self.error(place, "is neither a resource nor an action")),
        }
        Ok(())
    }

    fn node(&mut self, reference: &'a Reference, is_body: bool) -> Result<usize> {
        let key = (&*reference.target, is_body);
        match self.seen.entry(key) {
            Entry::Occupied(seen) => {
                return Ok(*seen.into_mut().get_or_insert_with(|| self.graph.reserve()));
            }
            Entry::Vacant(unseen) => drop(unseen.insert(None)),
        }
        let (label, children) = self.content(&reference.target, is_body)?;
        let node = match self.seen[&key] {
            Some(reserved) => {
                self.graph.fill(reserved, label, children);
                reserved
            }
            None => self.graph.add(label, children),
        };
        self.seen.insert(key, Some(node));
        Ok(node)
    }

    fn content(&mut self, place: &str, is_body: bool) -> Result<(Label, Vec<usize>)> {
        let shape = self.shape(place)?;
        let bounds = (shape.min_value, shape.max_value);
        let leaf = |label| Ok((label, Vec::new()));
        match (&*shape.kind, &shape.elements, &shape.item_type) {
            ("AnyType" | "NullType" | "BuiltInType", ..) => leaf(Label::Any),
            ("BooleanType", ..) => leaf(Label::Boolean),
            ("IntegerType", ..) => leaf(Label::Integer(bounds)),
            ("StringLiteralType", ..) => leaf(Label::Literal(shape.value.clone())),
            ("StringType", ..) => leaf(Label::Text {
                length: bounds,
                pattern: shape.pattern.clone(),
                is_sensitive: shape.sensitive == Some(true),
            }),
            ("ArrayType", _, Some(item)) => {
                Ok((Label::Array(bounds), vec![self.node(item, false)?]))
            }
            ("UnionType", Some(Elements::Alternatives(all)), _) => {
                let children = all.iter().map(|one| self.node(one, false));
                Ok((Label::Union(all.len()), children.collect::<Result<_>>()?))
            }
            ("ObjectType", ..) => self.object(shape, is_body),
            ("DiscriminatedObjectType", Some(Elements::Variants(all)), _) => {
                let (label, properties) = self.object(shape, is_body)?;
                let mut children = vec![self.graph.add(label, properties)];
                for variant in all.values() {
                    children.push(self.node(variant, is_body)?);
                }
                let (discriminator, names) = (shape.discriminator.clone(), all.keys().cloned());
                Ok((Label::Variants { discriminator, names: names.collect() }, children))
            }
            (kind, ..) => Err(self.error(place, &format!("is an unknown or incomplete '{kind}'"))),
        }
    }

    fn object(&mut self, shape: &'a Shape, is_body: bool) -> Result<(Label, Vec<usize>)> {
        let (mut properties, mut children) = (Vec::new(), Vec::new());
        for (name, property) in &shape.properties {
            if !(is_body && IMPLIED_PROPERTIES.contains(&&**name)) {
                properties.push((name.clone(), property.flags & KEPT_FLAGS));
                children.push(self.node(&property.shape, false)?);
            }
        }
        if let Some(other) = &shape.additional_properties {
            children.push(self.node(other, false)?);
        }
        Ok((Label::Object { properties, is_open: shape.additional_properties.is_some() }, children))
    }

    fn shape(&self, place: &str) -> Result<&'a Shape> {
        let index = place.strip_prefix("#/").and_then(|index| index.parse::<usize>().ok());
        let shape = index.and_then(|index| self.shapes.get(index));
        shape.ok_or_else(|| self.error(place, "is not in this file"))
    }

    fn error(&self, place: &str, cause: &str) -> String {
        format!("{}: the shape '{place}' {cause}", self.path.display())
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let failed = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let text = std::fs::read_to_string(path).map_err(|error| failed(&error))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| failed(&error))
}
