//! ARM's built-in functions, one family a file.
//!
//! To add one, write a plain function in its family's file and give it a row in the table at the
//! top of that file. Its signature checks its arguments (see [`signature`]). Its doc comment has an
//! example, "`f(1)` is `2`" or "`f(1)` fails", which runs as a test.
//!
//! `reference()`, `references()`, `target()` and `list*()` are not here: the context answers them.

mod arrays;
mod collections;
mod dates;
mod deployment;
mod encodings;
mod hashes;
mod ids;
mod lambdas;
mod logic;
mod lookups;
mod networks;
mod numbers;
mod objects;
mod signature;
mod strings;
mod uris;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
pub(super) use signature::{Invocation, check_arity, mistyped};

use super::Result;
use super::lazy::{Flow, Lazy};
use crate::expression::Value;

const FAMILIES: &[&[Builtin]] = &[
    arrays::FUNCTIONS,
    collections::FUNCTIONS,
    dates::FUNCTIONS,
    deployment::FUNCTIONS,
    encodings::FUNCTIONS,
    hashes::FUNCTIONS,
    ids::FUNCTIONS,
    lambdas::FUNCTIONS,
    logic::FUNCTIONS,
    lookups::FUNCTIONS,
    networks::FUNCTIONS,
    numbers::FUNCTIONS,
    objects::FUNCTIONS,
    strings::FUNCTIONS,
    uris::FUNCTIONS,
];

/// A row of a family's table.
#[derive(Debug)]
pub(super) struct Builtin {
    pub(super) name: &'static str,
    pub(super) kind: Evaluation,
}

#[derive(Debug)]
pub(super) enum Evaluation {
    /// Its arguments are evaluated first.
    Eager {
        function: fn(&Invocation<'_>) -> Result<Value>,
        /// How many levels of its arguments it looks at. In what-if, deeper ones may be unknown.
        depth: usize,
    },
    /// It evaluates the arguments that it needs.
    Lazy(fn(&mut Lazy<'_, '_>) -> Flow),
}

/// The row of a plain function. One that only moves members about says how deep it looks.
macro_rules! eager {
    ($name:literal, $function:expr) => {
        eager!($name, $function, depth = usize::MAX)
    };
    ($name:literal, $function:expr, depth = $depth:expr) => {
        super::Builtin {
            name: $name,
            kind: super::Evaluation::Eager {
                function: |invocation| super::signature::Callable::invoke($function, invocation),
                depth: $depth,
            },
        }
    };
}
use eager;

/// The row of a function that evaluates its own arguments.
const fn lazy(name: &'static str, function: fn(&mut Lazy<'_, '_>) -> Flow) -> Builtin {
    Builtin { name, kind: Evaluation::Lazy(function) }
}

pub(super) fn all() -> impl Iterator<Item = &'static Builtin> {
    FAMILIES.iter().copied().flatten()
}

/// The function of this name, in any letter case.
pub(super) fn find(name: &str) -> Option<&'static Builtin> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Builtin>> =
        LazyLock::new(|| all().map(|builtin| (builtin.name, builtin)).collect());
    let usual = BY_NAME.get(name).copied();
    usual.or_else(|| all().find(|builtin| builtin.name.eq_ignore_ascii_case(name)))
}
