//! A pasted what-if result: the text of the Azure CLI or of PowerShell, or ARM's JSON.

use armrepro_arm::id;
use armrepro_arm::name::{member, same};
use armrepro_engine::{Change, PropertyChange};
use serde_json::{Value as Json, json};

use crate::regex::regex;

/// What what-if told the reporter about one resource.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ReportedChange {
    /// Absent if only the lines of its properties were pasted.
    pub(crate) resource_type: Option<String>,
    pub(crate) change_type: String,
    /// The paths of the properties that would change.
    pub(crate) paths: Vec<String>,
}

impl ReportedChange {
    /// The changes in a text. Prose has lists that look alike, so it needs what-if's own marks.
    pub(crate) fn read(text: &str, is_code: bool) -> Vec<ReportedChange> {
        let text = regex!(r"(?m)\x1b?\[[0-9;]+m|^\d{4}-\d\d-\d\dT[\d:.]+Z ").replace_all(text, "");
        let resource = regex!(r"^\s*([-+~=*x]) +(\S*[A-Za-z]\.\w+/[^/\s]+/.*?)( +\[[\w-]+\])?\s*$");
        let property = regex!(r"^(\s*)[-+~] +([A-Za-z][\w.$-]*):");
        let is_result = regex!(r"(?m)^\s*(Scope: /|Resource changes:)").is_match(&text);
        let (mut changes, mut depth) = (Vec::<ReportedChange>::new(), usize::MAX);
        for line in text.lines() {
            let heading = resource.captures(line).filter(|it| !it[2].contains(": "));
            if let Some(found) = heading.filter(|it| is_result || it.get(3).is_some()) {
                let change_type = match &found[1] {
                    "-" => "Delete",
                    "+" => "Create",
                    "~" => "Modify",
                    "=" => "NoChange",
                    "*" => "Ignore",
                    _ => "Unsupported",
                };
                changes.push(ReportedChange::new(Some(&found[2]), change_type));
                depth = usize::MAX;
            } else if let Some(found) = property.captures(line).filter(|it| it[1].len() <= depth) {
                if changes.is_empty() && is_code && found[2].starts_with("properties.") {
                    changes.push(ReportedChange::new(None, "Modify"));
                }
                if let Some(change) = changes.last_mut().filter(|it| it.change_type == "Modify") {
                    depth = found[1].len();
                    change.paths.push(found[2].into());
                }
            }
        }
        changes
    }

    /// The changes that `--no-pretty-print` or the REST API gave.
    pub(crate) fn from_json(json: &Json) -> Option<Vec<ReportedChange>> {
        let changes = member(member(json, "properties").unwrap_or(json), "changes")?.as_array()?;
        let change = |change: &Json| {
            let text = |json, key| member(json, key).and_then(Json::as_str);
            let delta = member(change, "delta").and_then(Json::as_array).into_iter().flatten();
            let delta = delta.filter(|it| text(it, "propertyChangeType") != Some("NoEffect"));
            Some(ReportedChange {
                paths: delta.filter_map(|it| text(it, "path")).map(String::from).collect(),
                ..ReportedChange::new(text(change, "resourceId"), text(change, "changeType")?)
            })
        };
        changes.iter().map(change).collect()
    }

    fn new(id: Option<&str>, change_type: &str) -> ReportedChange {
        let full =
            |id: &str| if id.starts_with('/') { id.into() } else { format!("/providers/{id}") };
        let resource_type = id.map(|id| id::resource_type(&full(id))).filter(|it| it.contains('/'));
        ReportedChange { resource_type, change_type: change_type.into(), paths: Vec::new() }
    }

    /// Whether it is of a kind that people complain of. That a new resource is created is no news.
    pub(crate) fn is_surprising(&self) -> bool {
        ["Modify", "Delete", "Unsupported"].contains(&self.change_type.as_str())
    }

    /// As much of it as `actual` shows, if that is anything. The reporter's names are not ours.
    pub(crate) fn fit(&self, actual: &Change) -> Option<ReportedChange> {
        let own_type = id::resource_type(&actual.resource_id);
        let is_alike = json!(actual.change_type) == *self.change_type
            && self.resource_type.as_ref().is_none_or(|wanted| same(wanted, &own_type));
        let is_reported = |change: &&PropertyChange| self.paths.iter().any(|it| covers(change, it));
        let paths = Vec::from_iter(
            actual.delta.iter().flatten().filter(is_reported).map(|it| it.path_text()),
        );
        (is_alike && paths.is_empty() == self.paths.is_empty())
            .then(|| ReportedChange { paths, ..self.clone() })
    }

    /// The `changes` of an outcome in which `$some` or `$none` of the resources change like this.
    pub(crate) fn pattern(&self, quantifier: &str) -> Json {
        let key = self
            .resource_type
            .as_ref()
            .and_then(|it| it.split_once('/'))
            .map_or("*".into(), |(namespace, types)| {
                format!("*/{namespace}/{}/*", types.replace('/', "/*/"))
            });
        let mut change = json!({"changeType": self.change_type});
        if !self.paths.is_empty() {
            let paths: std::collections::BTreeSet<_> = self.paths.iter().collect();
            change["delta"] = json!({"$where": {"path": {"$oneOf": paths}}, "$count": paths.len()});
        }
        json!({key: {quantifier: change}})
    }
}

/// Whether `change` is about `path`. What-if lists an object that comes or goes whole as one change.
fn covers(change: &PropertyChange, path: &str) -> bool {
    let (own, path) = (change.path_text().to_lowercase() + ".", path.to_lowercase() + ".");
    let Some(rest) = path.strip_prefix(&own) else { return own.starts_with(&path) };
    let holds = |whole| rest.split_terminator('.').try_fold(whole, member).is_some();
    rest.is_empty() || change.before.iter().chain(&change.after).any(holds)
}

impl std::fmt::Display for ReportedChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} {}",
            self.change_type,
            self.resource_type.as_deref().unwrap_or("a resource")
        )?;
        if self.paths.is_empty() { Ok(()) } else { write!(f, ": {}", self.paths.join(", ")) }
    }
}
