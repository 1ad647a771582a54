//! The syntax tree of an expression.

use std::fmt;
use std::sync::Arc;

use crate::value::{Text, Value, same};

/// An expression. Cloning it is cheap.
///
/// `{}` prints it as what-if does, without the brackets; `{:#}` leaves out the spaces after commas.
#[derive(Clone, Debug)]
pub(crate) enum Expr {
    /// A string or integer literal; after partial evaluation, any value.
    Value(Value),
    Call(Arc<Call>),
    Access(Arc<Access>),
}

#[derive(Debug)]
pub(crate) struct Call {
    /// The name as it was written. A user function's has a dot.
    pub(crate) name: Text,
    pub(crate) arguments: Vec<Expr>,
}

/// `base.key` or `base[key]`.
#[derive(Debug)]
pub(crate) struct Access {
    pub(crate) base: Expr,
    pub(crate) key: Expr,
}

impl Expr {
    pub(crate) fn call(name: impl Into<Text>, arguments: Vec<Expr>) -> Expr {
        Expr::Call(Arc::new(Call { name: name.into(), arguments }))
    }

    pub(crate) fn access(base: Expr, key: Expr) -> Expr {
        Expr::Access(Arc::new(Access { base, key }))
    }
}

impl Call {
    /// Whether this calls the function `name`.
    pub(crate) fn is(&self, name: &str) -> bool {
        same(&self.name, name)
    }

    /// Whether this is `reference()`, `references()`, `target()` or a `list*()` function.
    pub(crate) fn is_read(&self) -> bool {
        let lists = self.name.get(..4).is_some_and(|start| same(start, "list"));
        lists && !self.name.contains('.')
            || self.is("reference")
            || self.is("references")
            || self.is("target")
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}
