//! What reads give in what-if: what the template itself states, and else the read with its full id.

use armrepro_arm::name::{fold, same};
use rustc_hash::FxHashMap;

use crate::expression::{Expr, Object, Result, Value};
use crate::frame::ReadResolver;
use crate::plan::{Plan, Read, ReadKind, Resource, Target};

/// What a template states of something that has been visited.
pub(super) enum Known {
    Resource { api_version: String, properties: Value },
    Extension { properties: Value },
    Module { outputs: Value },
}

pub(super) struct PredictedReads<'a> {
    pub(super) plan: &'a Plan,
    /// By folded id, or by [`symbol_key`].
    pub(super) known: &'a FxHashMap<String, Known>,
}

/// What stands in for the id of an extension resource.
pub(super) fn symbol_key(plan: &Plan, resource: &Resource) -> String {
    format!("{}#{}", plan.frame.deployment.id, resource.label())
}

impl ReadResolver for PredictedReads<'_> {
    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value> {
        let read = Read::new(function, arguments)?;
        if let Some(elements) = self.elements(&read, arguments) {
            return elements.iter().map(|each| self.read("reference", each)).collect();
        }
        Ok(match self.known(&read) {
            Some(Known::Module { outputs }) => {
                wrap(Object::of([("outputs", outputs.clone())]), &read)
            }
            Some(Known::Resource { properties: whole @ Value::Unknown(_), .. })
                if !read.is_full =>
            {
                whole.clone()
            }
            _ => {
                let written =
                    || Expr::call(function, arguments.iter().cloned().map(Expr::from).collect());
                Value::Unknown(
                    self.unfolded_read(function, arguments).unwrap_or_else(written).into(),
                )
            }
        })
    }

    fn predicted(&self, function: &str, arguments: &[Value]) -> Option<Value> {
        let read = Read::new(function, arguments).ok()?;
        if let Some(elements) = self.elements(&read, arguments) {
            let each = |each: &Vec<Value>| {
                self.predicted("reference", each).or_else(|| self.read("reference", each).ok())
            };
            return elements.iter().map(each).collect();
        }
        let (Known::Resource { properties, .. } | Known::Extension { properties }) =
            self.known(&read)?
        else {
            return None;
        };
        (read.is_full || properties.as_object().is_some()).then(|| wrap(properties.clone(), &read))
    }

    fn unfolded_read(&self, function: &str, arguments: &[Value]) -> Option<Expr> {
        let read = Read::new(function, arguments)
            .ok()
            .filter(|read| matches!(read.kind, ReadKind::Reference | ReadKind::List(_)))?;
        let (id, api_version) = match self.plan.target(&read).ok()? {
            Target::Outside(_) => return None,
            Target::Resource(index) => {
                let resource = Some(&self.plan.resources[index])
                    .filter(|resource| !resource.is_extension() && !resource.has_unknown_id)?;
                (
                    resource.full_id.as_str(),
                    read.api_version.as_ref().unwrap_or(&resource.api_version).as_str(),
                )
            }
        };
        let arguments =
            [id.into(), api_version.into()].into_iter().chain(arguments.iter().skip(2).cloned());
        Some(Expr::call(function, arguments.map(Expr::from).collect()))
    }
}

impl PredictedReads<'_> {
    /// What is known of the target of a `reference()`, if it is read at the API version that it is written with.
    fn known(&self, read: &Read) -> Option<&Known> {
        let key = match self.plan.target(read).ok().filter(|_| read.kind == ReadKind::Reference)? {
            Target::Outside(id) => fold(&id.to_string()),
            Target::Resource(index) if self.plan.resources[index].is_extension() => {
                symbol_key(self.plan, &self.plan.resources[index])
            }
            Target::Resource(index) => fold(&self.plan.resources[index].full_id),
        };
        self.known.get(&key).filter(|known| match (known, &read.api_version) {
            (Known::Resource { api_version, .. }, Some(wanted)) => same(api_version, wanted),
            _ => true,
        })
    }

    /// For `references()` of a loop that has true elements: the arguments of a `reference()` to each.
    fn elements(&self, read: &Read, arguments: &[Value]) -> Option<Vec<Vec<Value>>> {
        let elements =
            (read.kind == ReadKind::References).then(|| self.plan.elements(read).ok())??;
        let each = elements.into_iter().map(|index| {
            let element = &self.plan.resources[index];
            let full = arguments
                .get(1)
                .into_iter()
                .flat_map(|mode| [element.api_version.as_str().into(), mode.clone()]);
            [element.label().into()].into_iter().chain(full).collect()
        });
        Some(each.collect::<Vec<_>>()).filter(|each| !each.is_empty())
    }
}

/// `'Full'` resolves only `.properties`.
fn wrap(properties: Value, read: &Read) -> Value {
    if read.is_full { Object::of([("Properties", properties)]) } else { properties }
}
