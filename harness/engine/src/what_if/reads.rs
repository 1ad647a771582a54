//! What reads give in what-if: what the template itself states, and else the read with its full id.

use rustc_hash::FxHashMap;

use crate::expression::{Expr, Result};
use crate::frame::Reader;
use crate::plan::{Plan, Read, ReadKind, Target};
use crate::value::{Object, Value, fold, same};

pub(super) enum Known {
    Resource { api_version: String, properties: Value },
    Module { outputs: Value },
}

pub(super) struct Predictor<'a, 'w> {
    pub(super) plan: &'a Plan<'w>,
    pub(super) known: &'a FxHashMap<String, Known>,
}

/// A read of something that has an id.
struct Resolved {
    read: Read,
    id: String,
    api_version: Option<String>,
}

impl Reader for Predictor<'_, '_> {
    fn read(&self, function: &str, arguments: &[Value]) -> Result<Value> {
        let read = Read::new(function, arguments)?;
        if let (ReadKind::References, Ok(elements)) = (&read.kind, self.plan.elements(&read)) {
            let each = elements.into_iter().map(|index| {
                let element = &self.plan.resources[index];
                let mut each = vec![Value::from(element.label())];
                each.extend(
                    arguments
                        .get(1)
                        .into_iter()
                        .flat_map(|mode| [element.api_version.as_str().into(), mode.clone()]),
                );
                self.predicted("reference", &each).map_or_else(|| self.read("reference", &each), Ok)
            });
            return each.collect();
        }
        let resolved = self
            .resolve(function, arguments)
            .filter(|resolved| resolved.read.kind == ReadKind::Reference);
        if let Some(Known::Module { outputs }) =
            resolved.and_then(|resolved| self.known.get(&*fold(&resolved.id)))
        {
            return Ok(wrap(Object::of([("outputs", outputs.clone())]), &read));
        }
        let written = || Expr::call(function, arguments.iter().cloned().map(Expr::Value).collect());
        Ok(Value::Unknown(self.unfolded_read(function, arguments).unwrap_or_else(written).into()))
    }

    fn predicted(&self, function: &str, arguments: &[Value]) -> Option<Value> {
        let Resolved { read, id, api_version: wanted } = self.resolve(function, arguments)?;
        let Known::Resource { api_version, properties } = self.known.get(&*fold(&id))? else {
            return None;
        };
        let applies = read.kind == ReadKind::Reference
            && wanted.is_some_and(|wanted| same(&wanted, api_version));
        (applies && properties.as_object().is_some()).then(|| wrap(properties.clone(), &read))
    }

    fn unfolded_read(&self, function: &str, arguments: &[Value]) -> Option<Expr> {
        let Resolved { id, api_version, .. } = self.resolve(function, arguments)?;
        let rest = arguments.iter().skip(2).cloned();
        let arguments = [id.into()].into_iter().chain(api_version.map(Value::from)).chain(rest);
        Some(Expr::call(function, arguments.map(Expr::Value).collect()))
    }
}

impl Predictor<'_, '_> {
    fn resolve(&self, function: &str, arguments: &[Value]) -> Option<Resolved> {
        let read = Read::new(function, arguments)
            .ok()
            .filter(|read| matches!(read.kind, ReadKind::Reference | ReadKind::List(_)))?;
        let api_version = read.api_version.clone();
        match self.plan.target(&read).ok()? {
            Target::Outside(id) => {
                let id = arguments[0]
                    .as_str()
                    .filter(|written| written.starts_with('/'))
                    .map_or_else(|| id.full(), String::from);
                Some(Resolved { read, id, api_version })
            }
            Target::Resource(index) => {
                let resource = Some(&self.plan.resources[index])
                    .filter(|resource| !resource.is_extension() && !resource.is_obscure)?;
                let api_version = api_version.or_else(|| Some(resource.api_version.clone()));
                Some(Resolved { read, id: resource.full_id.clone(), api_version })
            }
        }
    }
}

/// `'Full'` resolves only `.properties`.
fn wrap(properties: Value, read: &Read) -> Value {
    if read.is_full { Object::of([("Properties", properties)]) } else { properties }
}
