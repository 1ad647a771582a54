//! The checks of a mocks file that look at more than one value.

use std::fmt;

use armrepro_arm::name::{fold, strip_prefix};
use armrepro_arm::{DefectSet, Segment, id, resource_type};

use super::provider_rule::OnOr;
use super::{Mocks, collections};

/// What is wrong with a mocks file that has the right shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid {
    /// The way from the top of the file to the value at fault.
    pub path: Vec<Segment>,
    /// The cause.
    pub message: String,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Invalid {}

type Checked = Result<(), Invalid>;

fn key(name: &str) -> Segment {
    Segment::Key(name.into())
}

fn invalid<const N: usize>(path: [Segment; N], message: String) -> Checked {
    Err(Invalid { path: path.into(), message })
}

fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it))
}

impl Mocks {
    /// Checks what deserialising cannot. `known_defects` names those declared outside this file.
    pub fn check(&self, known_defects: &DefectSet) -> Checked {
        self.check_resources()?;
        self.check_graph()?;
        self.check_types()?;
        self.check_defects()?;
        self.check_rules()?;
        self.check_defect_uses(known_defects)
    }

    /// Checks that this is the built-in file of `namespace`, and speaks of nothing else.
    pub(crate) fn check_builtin(&self, namespace: &str) -> Checked {
        self.check(&DefectSet::new())?;
        if let Some((path, name)) =
            self.type_names().find(|(_, name)| resource_type::namespace(name) != namespace)
        {
            return Err(Invalid {
                path,
                message: format!("'{name}' is not a type of {namespace}"),
            });
        }
        for defect in self.defects() {
            let path = [key("defects"), key(&defect.name)];
            if defect.issue.is_none() {
                return invalid(path, "a built-in defect needs a link in `issue`".into());
            }
            if !self.defect_uses().any(|(_, name)| name == defect.name) {
                return invalid(path, format!("no rule depends on '{}'", defect.name));
            }
        }
        Ok(())
    }

    fn check_resources(&self) -> Checked {
        let is_short = |id: &str| id::is_short(id) && id.split('/').count() % 2 == 1;
        match self.resources.keys().find(|id| !id.starts_with('/') && !is_short(id)) {
            None => Ok(()),
            Some(id) => invalid(
                [key("resources"), key(id)],
                format!(
                    "'{id}' is not a resource id: give a full id, or a short one such as \
                     Microsoft.Storage/storageAccounts/logs. Graph objects belong in `graph`"
                ),
            ),
        }
    }

    /// Other extensions have collections too, so only a near miss of a Graph name is an error.
    fn check_graph(&self) -> Checked {
        for name in self.graph.keys().filter(|name| !collections::ALL.contains(&name.as_str())) {
            let short = strip_prefix(name, "Microsoft.Graph/").unwrap_or(name);
            let is_near = |known: &&str| {
                strsim::damerau_levenshtein(&fold(id::name(known)), &fold(id::name(short))) <= 2
            };
            if let Some(near) = collections::ALL.into_iter().find(is_near) {
                let message = format!("unknown collection '{name}': did you mean '{near}'?");
                return invalid([key("graph"), key(name)], message);
            }
        }
        Ok(())
    }

    fn check_types(&self) -> Checked {
        let is_type = |name: &str| {
            name.contains('/') && !name.contains(['@', '*']) && !name.split('/').any(str::is_empty)
        };
        if let Some((path, name)) = self.type_names().find(|(_, name)| !is_type(name)) {
            let message = format!("'{name}' is not a resource type: write Namespace/type");
            return Err(Invalid { path, message });
        }
        for (name, stand_in) in &self.types {
            let set = stand_in.read_only.keys().chain(stand_in.defaults.keys());
            let set = set.chain(stand_in.fills.keys());
            let mut edited = set.chain(&stand_in.write_only).chain(&stand_in.inline);
            if edited.any(|path| path.last_key().is_none()) {
                let message = "the path of a field must end in a key, not in an array's element";
                return invalid([key("types"), key(name)], message.into());
            }
        }
        Ok(())
    }

    fn check_rules(&self) -> Checked {
        for (name, entry) in self.named_rules() {
            let place = [key("rules"), key(name)];
            if !is_plain_name(name) {
                let message = "a rule's name is made of letters, digits, '-', '_' and '.'";
                return invalid(place, message.into());
            }
            if let OnOr::Given(rule) = entry {
                rule.check().map_err(|(way, message)| Invalid {
                    path: [&place, &way[..]].concat(),
                    message,
                })?;
            }
        }
        Ok(())
    }

    fn check_defects(&self) -> Checked {
        for (name, defect) in &self.defects {
            if !is_plain_name(name) {
                let message = "a defect's name is made of letters, digits, '-', '_' and '.'";
                return invalid([key("defects"), key(name)], message.into());
            }
            if defect.since.is_some() && defect.until.is_some() && defect.until <= defect.since {
                let message = format!("'{name}' never held: `until` must be later than `since`");
                return invalid([key("defects"), key(name), key("until")], message);
            }
        }
        Ok(())
    }

    fn check_defect_uses(&self, known: &DefectSet) -> Checked {
        let is_declared = |name: &str| known.contains(name) || self.defects.contains_key(name);
        let Some((path, name)) = self.defect_uses().find(|(_, name)| !is_declared(name)) else {
            return Ok(());
        };
        let names = known.iter().chain(self.defects.keys());
        let nearest = names.map(|known| (strsim::damerau_levenshtein(known, name), known)).min();
        let advice = match nearest {
            Some((distance, near)) if distance <= name.len() / 2 => {
                format!("did you mean '{near}'?")
            }
            _ => "declare it in `defects`".into(),
        };
        Err(Invalid { path, message: format!("unknown defect '{name}': {advice}") })
    }

    fn type_names(&self) -> impl Iterator<Item = (Vec<Segment>, &str)> {
        let stand_ins = self.types.keys().map(|name| (vec![key("types"), key(name)], &**name));
        stand_ins.chain(self.preflight.iter().enumerate().map(|(index, rule)| {
            (vec![key("preflight"), Segment::Index(index), key("type")], &*rule.resource_type)
        }))
    }

    fn defect_uses(&self) -> impl Iterator<Item = (Vec<Segment>, &str)> {
        let replies = self.replies.iter().enumerate();
        let replies = replies.map(|(at, reply)| ("replies", Segment::Index(at), &reply.defect));
        let rules = self.preflight.iter().enumerate();
        let rules = rules.map(|(at, rule)| ("preflight", Segment::Index(at), &rule.defect));
        let writes = self.writes.iter();
        let writes =
            writes.filter_map(|(id, write)| Some(("writes", key(id), &write.as_ref()?.defect)));
        let noise = self.types.iter().flat_map(|(name, stand_in)| {
            let place = |at| vec![key("types"), key(name), key("whatIf"), Segment::Index(at)];
            stand_in.what_if.iter().enumerate().map(move |(at, noise)| (place(at), &*noise.defect))
        });
        let named = self.named_rules().filter_map(|(name, entry)| match entry {
            OnOr::Given(rule) => Some((name, std::iter::once(rule).chain(&rule.checks))),
            OnOr::On(_) => None,
        });
        let named =
            named.flat_map(|(name, all)| all.map(|rule| ("rules", key(name), &rule.defect)));
        let named = replies.chain(rules).chain(named).chain(writes).filter_map(
            |(section, entry, defect)| {
                Some((vec![key(section), entry, key("defect")], defect.as_deref()?))
            },
        );
        named.chain(noise)
    }
}
