//! What a write needs and takes, as far as the rules know. The search for races starts from this.

use armrepro_arm::{Time, id};
use serde_json::Value as Json;

use super::keys::Keying;
use super::view::View;
use crate::cloud::Cloud;
use crate::condition::{Env, Found, RuleResource};
use crate::format::{Registry, Rule, Side};

/// How one write bears on other resources.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Footprint {
    /// What takes one write at a time, and is involved in this one.
    pub occupies: Vec<Occupancy>,
    /// The ids in the body that must exist, and that the write then keeps in use.
    pub refers_to: Vec<String>,
    /// Its unique keys. Two resources with an equal one cannot both be written.
    pub claims: Vec<String>,
    /// The ids of the children that stand in the body, such as a network's subnets.
    pub lists: Vec<String>,
}

/// A write's part in a `busy` rule. One that `needs` fails while another `holds` the same two names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// The name of the rule.
    pub rule: String,
    /// The id of what takes one write at a time. Its letter case does not count.
    pub resource: String,
    /// Whether this write keeps others out for as long as it takes.
    pub holds: bool,
    /// Whether this write is refused while another keeps it out.
    pub needs: bool,
}

impl Cloud {
    /// The footprint of a `PUT` of `body` to `id`, under the rules that are on.
    pub fn footprint(&self, id: &str, api_version: &str, body: &Json) -> Footprint {
        let own = RuleResource { api_version, ..RuleResource::new(id, body) };
        let view = View { written: Some(&own), ..View::new(self, Time::default()) };
        let rules = self.rules_for(id);
        let children = rules.inline.iter().map(|array| {
            let children = array.children(id, body).into_iter();
            children
                .map(|it| RuleResource { api_version, ..RuleResource::new(it.id, it.body) })
                .collect()
        });
        let children: Vec<Vec<RuleResource<'_>>> = children.collect();
        let mut footprint = Footprint {
            occupies: self.occupancies(id, api_version, body),
            lists: children.iter().flatten().map(|child| child.id.to_string()).collect(),
            ..Footprint::default()
        };
        for (check, array) in rules.checks.iter().filter(|(check, _)| check.rule.error.is_some()) {
            let rule = &check.rule;
            for resource in array.map_or(std::slice::from_ref(&own), |array| &children[array]) {
                if (rule.unique.is_some() || rule.disjoint.is_some()) && rule.among.is_none() {
                    let keys = Keying::own(rule).keys(&view, resource).into_iter();
                    footprint
                        .claims
                        .extend(keys.map(|it| format!("{}\n{}", check.name(), it.text)));
                }
                if rule.reference.is_some() || rule.registry == Some(Registry::Role) {
                    footprint.refers_to.extend(references(rule, Env::new(&view, resource)));
                }
            }
        }
        footprint.refers_to.retain(|other| other.starts_with('/') && !id::is_within(other, id));
        for list in [&mut footprint.refers_to, &mut footprint.claims] {
            list.sort();
            list.dedup();
        }
        footprint
    }

    pub(super) fn occupancies(&self, id: &str, api_version: &str, body: &Json) -> Vec<Occupancy> {
        let resource = RuleResource { api_version, ..RuleResource::new(id, body) };
        let view = View::new(self, Time::default());
        let env = Env::new(&view, &resource);
        let rules = self.rules_for(id);
        let own = rules.checks.iter().filter(|(_, array)| array.is_none());
        let occupied = own.filter_map(|(check, _)| {
            let rule = &check.rule;
            let resource = rule.busy.as_ref()?.value(env).ok()?.as_str()?.to_owned();
            rule.condition.as_ref().is_none_or(|it| it.holds(env) == Ok(true)).then(|| Occupancy {
                rule: check.name().into(),
                resource,
                holds: rule.only != Some(Side::Needs),
                needs: rule.only != Some(Side::Holds),
            })
        });
        occupied.collect()
    }
}

/// The ids that a check would look for.
fn references(rule: &Rule, env: Env<'_>) -> Vec<String> {
    let found: Vec<Found<'_>> = rule.path.0.iter().flat_map(|it| it.find(env)).collect();
    let places =
        found.iter().map(|found| found.within(env)).chain(rule.path.0.is_empty().then_some(env));
    let wanted =
        places.filter(|env| rule.condition.as_ref().is_none_or(|it| it.holds(*env) != Ok(false)));
    let ids = wanted.flat_map(|env| match &rule.reference {
        Some(field) => {
            field.find(env).iter().filter_map(|found| found.as_sent().cloned()).collect()
        }
        None => Vec::from_iter(env.value().cloned()),
    });
    ids.filter_map(|id| id.as_str().map(String::from)).collect()
}
