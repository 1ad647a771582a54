//! What a template states of a resource, standing in for a read of it in what-if.
//!
//! The provider may add members. So where a stated object lacks one, the access is not an error: it
//! is made on the read itself, and left over. That holds wherever the object travels in an expression.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::evaluator::MEMBER_COST;
use super::{Context, Result, access};
use crate::expression::{Object, Value};

/// The stated objects of one evaluation, by address, each with the unknown value that it stands for.
#[derive(Default)]
pub(super) struct Stated(FxHashMap<*const Object, (Arc<Object>, Value)>);

impl Stated {
    /// A copy of `stated` whose objects are known to stand for the same parts of `open`.
    pub(super) fn track(
        &mut self,
        context: &dyn Context,
        stated: &Value,
        open: &Value,
    ) -> Result<Value> {
        match stated {
            Value::Object(object) => {
                context.budget().spend((object.len() + 4) * MEMBER_COST)?;
                // Resources can share an object, so only a copy has an address of its own.
                let copy = Arc::new(Object::clone(object));
                self.0.insert(Arc::as_ptr(&copy), (copy.clone(), open.clone()));
                Ok(Value::Object(copy))
            }
            Value::Array(items) if stated.summary().depth > 1 => {
                let track = |(item, index)| {
                    self.track(context, item, &access::member(context, open, &Value::Int(index))?)
                };
                items.iter().zip(0..).map(track).collect()
            }
            _ => Ok(stated.clone()),
        }
    }

    /// An ordinary access, unless `base` is a stated object.
    pub(super) fn member(
        &mut self,
        context: &dyn Context,
        base: &Value,
        key: &Value,
    ) -> Result<Value> {
        let found = access::member(context, base, key);
        let Some((_, open)) =
            base.as_object().and_then(|object| self.0.get(&std::ptr::from_ref(object)))
        else {
            return found;
        };
        let open = access::member(context, open, key)?;
        match found {
            Ok(Value::Unknown(_)) => Ok(open),
            Ok(stated) => self.track(context, &stated, &open),
            Err(error) if error.lacking.is_some() => Ok(open),
            Err(error) => Err(error),
        }
    }
}
