//! The syntax tree of an expression.

use std::sync::Arc;

use armrepro_arm::name::is_word;

use super::functions::{self, Builtin};
use crate::expression::{Text, Value};

/// The function by which what-if shows a Key Vault reference that it has not fetched.
pub(crate) const KEY_VAULT_SECRET: &str = "getKeyVaultSecret";

/// An expression. Cloning it is cheap.
///
/// `{}` prints it as what-if does, without the brackets; `{:#}` leaves out the spaces after commas.
/// Both show a marked value as its origin, and `{:+}` shows it in clear.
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
    pub(super) builtin: Option<&'static Builtin>,
    is_read: bool,
    /// Whether it is a read, or has one anywhere in its arguments.
    holds_read: bool,
    extent: Extent,
}

/// `base.key` or `base[key]`.
#[derive(Debug)]
pub(crate) struct Access {
    pub(crate) base: Expr,
    pub(crate) key: Expr,
    holds_read: bool,
    extent: Extent,
}

/// What is known of an expression as printed. Parts are shared, so its size can far exceed its memory.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    /// About the bytes of its text.
    pub(crate) size: usize,
    /// Calls and accesses inside one another.
    pub(crate) depth: usize,
    /// Whether any part derives from a secure parameter.
    pub(crate) secret: bool,
    /// Whether any part will fetch a secret when the deployment runs, as `listKeys()` does.
    pub(crate) fetches_secret: bool,
}

impl Extent {
    fn around(own_size: usize, parts: impl Iterator<Item = Extent>) -> Extent {
        parts.fold(Extent { size: own_size, depth: 1, ..Extent::default() }, |whole, part| Extent {
            size: whole.size.saturating_add(part.size),
            depth: whole.depth.max(part.depth + 1),
            secret: whole.secret || part.secret,
            fetches_secret: whole.fetches_secret || part.fetches_secret,
        })
    }

    pub(super) fn of(value: &Value) -> Extent {
        let summary = value.summary();
        let plain = !summary.unknown && !summary.marked;
        match value {
            Value::Unknown(residual) => residual.extent(),
            Value::Marked(marked) => {
                let origin = marked.origin.extent();
                Extent {
                    size: origin.size.max(summary.size as usize),
                    secret: marked.secret,
                    ..origin
                }
            }
            Value::Array(items) if !plain => Extent::around(2, items.iter().map(Extent::of)),
            Value::Object(object) if !plain => {
                let inner = Extent::around(2, object.iter().map(|(_, member)| Extent::of(member)));
                Extent { size: inner.size.max(summary.size as usize), ..inner }
            }
            _ => Extent {
                size: summary.size as usize,
                depth: summary.depth.into(),
                ..Extent::default()
            },
        }
    }
}

impl Expr {
    pub(crate) fn call(name: impl Into<Text>, arguments: Vec<Expr>) -> Expr {
        let name = name.into();
        let mut extent = Extent::around(name.len() + 2, arguments.iter().map(Expr::extent));
        let is_list = is_list_function(&name);
        extent.fetches_secret |= is_list || name == KEY_VAULT_SECRET;
        let is = |word| is_word(&name, word);
        let is_read = is_list || is("reference") || is("references") || is("target");
        let holds_read = is_read || arguments.iter().any(Expr::holds_read);
        let builtin = if is_read { None } else { functions::find(&name) };
        Expr::Call(Arc::new(Call { name, arguments, builtin, is_read, holds_read, extent }))
    }

    /// Whether a read stands anywhere in it.
    pub(crate) fn holds_read(&self) -> bool {
        match self {
            Expr::Value(_) => false,
            Expr::Call(call) => call.holds_read,
            Expr::Access(access) => access.holds_read,
        }
    }

    /// Whether `is_wanted` holds for any call in the expression. It is asked outermost first.
    pub(crate) fn find_call(&self, is_wanted: &mut dyn FnMut(&Call) -> bool) -> bool {
        match self {
            Expr::Value(_) => false,
            Expr::Call(call) => {
                is_wanted(call)
                    || call.arguments.iter().any(|argument| argument.find_call(is_wanted))
            }
            Expr::Access(access) => {
                access.base.find_call(is_wanted) || access.key.find_call(is_wanted)
            }
        }
    }

    pub(crate) fn access(base: Expr, key: Expr) -> Expr {
        let extent = Extent::around(2, [base.extent(), key.extent()].into_iter());
        let holds_read = base.holds_read() || key.holds_read();
        Expr::Access(Arc::new(Access { base, key, holds_read, extent }))
    }

    #[inline]
    pub(crate) fn extent(&self) -> Extent {
        match self {
            Expr::Value(Value::String(text)) => {
                Extent { size: text.len() + 3, ..Extent::default() }
            }
            Expr::Value(value) => Extent::of(value),
            Expr::Call(call) => call.extent,
            Expr::Access(access) => access.extent,
        }
    }
}

impl From<Value> for Expr {
    fn from(value: Value) -> Expr {
        match value {
            Value::Unknown(residual) => Arc::unwrap_or_clone(residual),
            known => Expr::Value(known),
        }
    }
}

impl Call {
    /// Whether this calls the function `name`.
    pub(crate) fn is(&self, name: &str) -> bool {
        is_word(&self.name, name)
    }

    /// Whether this is `reference()`, `references()`, `target()` or a `list*()` function.
    pub(crate) fn is_read(&self) -> bool {
        self.is_read
    }
}

fn is_list_function(name: &str) -> bool {
    name.get(..4).is_some_and(|start| is_word(start, "list")) && !name.contains('.')
}
