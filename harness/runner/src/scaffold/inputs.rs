//! The parameters and the mocks of a case in the making, and which of their values are made up.

use armrepro_arm::name::{member, same};
use armrepro_arm::{JsonPath, Segment};
use armrepro_engine::{Cause, Parameters, Position, Term};
use serde_json::{Map, Value as Json, json};

use crate::files::ParameterEntries;
use crate::missing_mocks::get_or_create;
use crate::placeholder;

#[derive(Clone, Debug)]
pub(super) struct DraftInputs {
    /// `{"parameters": …, "mocks": …}`, so that one path can lead into either.
    pub(super) both: Json,
    /// Where the made-up values are. Nothing else is ever changed.
    pub(super) placeholders: Vec<JsonPath>,
    /// The linked templates that have a stand-in, by address.
    pub(super) stubs: Vec<String>,
}

impl DraftInputs {
    pub(super) fn new(
        mut given: ParameterEntries,
        made_up: ParameterEntries,
        mocks: Json,
    ) -> DraftInputs {
        let placeholders = made_up.keys().map(|name| parameter(name)).collect();
        given.extend(made_up);
        DraftInputs {
            both: json!({"parameters": given, "mocks": mocks}),
            placeholders,
            stubs: Vec::new(),
        }
    }

    /// The content of the parameters file. Its `settings` are never made up, so the caller has them.
    pub(super) fn parameters(&self, settings: &Map<String, Json>) -> Parameters {
        let entries = self.both["parameters"].as_object().cloned().unwrap_or_default();
        Parameters { entries, settings: settings.clone(), file: None }
    }

    pub(super) fn mocks(&self) -> &Json {
        &self.both["mocks"]
    }

    pub(super) fn with(&self, path: &[Segment], value: Json) -> Option<DraftInputs> {
        let mut changed = self.clone();
        *get_or_create(&mut changed.both, path)? = value;
        Some(changed)
    }

    /// These with a made-up value for the parameter `name`.
    pub(super) fn with_parameter(&self, name: &str, value: Json) -> Option<DraftInputs> {
        let (path, mut changed) = (parameter(name), self.with(&parameter(name), value)?);
        changed.placeholders.extend(Some(path).filter(|path| !self.placeholders.contains(path)));
        Some(changed)
    }

    /// These without the made-up value of the parameter `name`.
    pub(super) fn without_parameter(&self, name: &str) -> DraftInputs {
        let mut changed = self.clone();
        changed.both["parameters"].as_object_mut().map(|entries| entries.shift_remove(name));
        changed.placeholders.retain(|path| *path != parameter(name));
        changed
    }

    /// These with a second element in each made-up array of one, if there is such an array.
    pub(super) fn with_longer_arrays(&self) -> Option<DraftInputs> {
        let mut longer = None;
        for (path, value) in
            self.values().into_iter().filter(|(path, _)| path[0].as_key() == Some("parameters"))
        {
            if let Some([only]) = value.as_array().map(Vec::as_slice) {
                let changed = longer.get_or_insert_with(|| self.clone());
                get_or_create(&mut changed.both, &path)?
                    .as_array_mut()?
                    .push(placeholder::sibling(only));
            }
        }
        longer
    }

    /// These with `more` in their mocks: whole sections, or entries of those that they have.
    pub(super) fn with_mocks(&self, more: &Json) -> DraftInputs {
        let mut changed = self.clone();
        for (name, section) in more.as_object().into_iter().flatten() {
            match (&mut changed.both["mocks"][name], section) {
                (Json::Object(entries), Json::Object(more)) => entries.extend(more.clone()),
                (old, _) => *old = section.clone(),
            }
        }
        changed
    }

    /// The made-up parameters, each with its value.
    pub(super) fn made_up_parameters(&self) -> impl Iterator<Item = (&str, &Json)> {
        let own = self.placeholders.iter().filter(|path| path[0].as_key() == Some("parameters"));
        own.filter_map(|path| Some((path[1].as_key()?, path.get(&self.both)?)))
    }

    /// The section of the mocks that each of the other placeholders is in.
    pub(super) fn made_up_mocks(&self) -> impl Iterator<Item = &str> {
        self.placeholders
            .iter()
            .filter(|path| path[0].as_key() == Some("mocks"))
            .filter_map(|path| path[1].as_key())
    }

    /// The provider rules that are switched off.
    pub(super) fn rules_off(&self) -> impl Iterator<Item = &String> {
        self.mocks()["rules"].as_object().into_iter().flat_map(Map::keys)
    }

    /// Every made-up value and every value inside one, the newest and the innermost first.
    pub(super) fn values(&self) -> Vec<(JsonPath, &Json)> {
        let mut values = Vec::new();
        let mut waiting: Vec<JsonPath> = self.placeholders.iter().rev().cloned().collect();
        while let Some(path) = waiting.pop() {
            waiting.extend(path.children(&self.both));
            values.extend(path.get(&self.both).map(|value| (path, value)));
        }
        values.reverse();
        values
    }

    /// Whether `cause` may be of our own making: it wants a mock, or what failed may use a made-up value.
    pub(super) fn may_cause(&self, cause: &Cause, has_stubs: bool) -> bool {
        let has_parameters = self.made_up_parameters().next().is_some();
        let has_mocks =
            has_stubs || !self.stubs.is_empty() || self.made_up_mocks().next().is_some();
        if cause.missing.is_some() || !has_parameters && !has_mocks {
            return cause.missing.is_some();
        }
        let Some(position) = cause.position() else { return true };
        let Some(term) = written_at(position) else { return true };
        // In a module, any parameter may have come from any value.
        let is_made_up = |name: &str| {
            !cause.modules.is_empty()
                || self.made_up_parameters().any(|(own, _)| same(own, name))
                // Whoever had to give some values may have given this one too.
                || has_parameters && member(&self.both["parameters"], name).is_none()
        };
        let is_quoted = self
            .values()
            .iter()
            .filter_map(|(_, it)| it.as_str())
            .any(|it| it.len() > 4 && cause.error.message.contains(it));
        is_quoted
            || !term.reads().is_empty()
            || has_mocks && term.to_string().contains("resourceGroup().tags")
            || cause.call.is_some()
                && cause.expression.is_none()
                && has_mocks
                && term.operands().len() > 1
            || uses(&term, &is_made_up, has_parameters)
            || matches!(cause.place.as_ref().map(|it| &it.part), Some(armrepro_engine::Part::Parameter(name)) if is_made_up(name))
    }
}

fn parameter(name: &str) -> JsonPath {
    JsonPath::of(["parameters", name, "value"])
}

/// The expression that gives all of the value at `position`.
fn written_at(position: &Position) -> Option<Term> {
    position.path().get(&position.document().to_json()).map(Term::from_template)
}

fn uses(term: &Term, is_made_up: &dyn Fn(&str) -> bool, counts_variables: bool) -> bool {
    match term.arguments_of("parameters") {
        Some([name]) => name.as_str().is_none_or(is_made_up),
        _ if term.arguments_of("variables").is_some() => counts_variables,
        _ => term.operands().iter().any(|operand| uses(operand, is_made_up, counts_variables)),
    }
}
