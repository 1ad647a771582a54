//! Why a run was refused or failed, traced back to the template.

use std::fmt;

use armrepro_arm::{ArmError, JsonPath};
use serde::Serialize;
use serde_json::Value as Json;

use crate::document::Position;
use crate::message::Problem;
use crate::term::Term;

/// The origin of one error.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    /// The part of the pipeline that met it.
    pub stage: Stage,
    /// The error as ARM gives it.
    pub error: ArmError,
    /// The engine's sentence with blanks for names and values: two errors of one kind have the same.
    ///
    /// It is empty for an error that a provider or an extension sent.
    pub wording: &'static str,
    /// What is wrong.
    pub problem: Problem,
    /// The modules that lead to it, outermost first.
    pub modules: Vec<Place>,
    /// The declaration at fault. Its position is that of the very value, where that is known.
    pub place: Option<Place>,
    /// The innermost expression that failed, or the expression that a provider refused as text.
    pub expression: Option<Term>,
    /// The operands of that expression, each with its value, as far as they were evaluated.
    pub operands: Vec<(Term, Json)>,
    /// The index in [`Outcome::calls`](crate::Outcome::calls) of the call that was refused.
    pub call: Option<usize>,
    /// What the world would have had to hold for this not to happen.
    pub missing: Option<Missing>,
}

impl Cause {
    /// The most exact position that is known: that of the place, or else of the innermost module.
    pub fn position(&self) -> Option<&Position> {
        self.modules.iter().chain(&self.place).rev().find_map(|place| place.position.as_ref())
    }
}

/// A part of the pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    /// The checks of the template itself.
    #[default]
    Validation,
    /// A provider's or an extension's preflight.
    Preflight,
    /// A job.
    Run,
    /// The evaluation of outputs.
    Outputs,
}

/// A part of a template, and where it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// What stands there.
    pub part: Part,
    /// Absent for what stands in no file, such as a parameter from the command line.
    pub position: Option<Position>,
}

/// A part of a template or of its request. It prints as `resource 'site'`, for example.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Part {
    /// The request as a whole.
    #[default]
    Request,
    /// A top-level member, such as `variables` or `$schema`.
    Section(&'static str),
    /// A parameter, by name.
    Parameter(String),
    /// A variable, by name.
    Variable(String),
    /// A type in `definitions`, by name.
    Definition(String),
    /// A user function, as `namespace.name`.
    Function(String),
    /// An assert, by name.
    Assert(String),
    /// An output, by name.
    Output(String),
    /// A resource, by its symbol or else its name.
    Resource(String),
    /// A module, by its symbol or else its name.
    Module(String),
    /// A value in the body of a resource.
    Property {
        /// The resource's symbol or name.
        resource: String,
        /// The way from the resource to the value.
        path: JsonPath,
    },
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Part::Request => f.write_str("the request"),
            Part::Section(name) => f.write_str(name),
            Part::Parameter(name) => write!(f, "parameter '{name}'"),
            Part::Variable(name) => write!(f, "variable '{name}'"),
            Part::Definition(name) => write!(f, "definition '{name}'"),
            Part::Function(name) => write!(f, "function '{name}'"),
            Part::Assert(name) => write!(f, "assert '{name}'"),
            Part::Output(name) => write!(f, "output '{name}'"),
            Part::Resource(name) => write!(f, "resource '{name}'"),
            Part::Module(name) => write!(f, "module '{name}'"),
            Part::Property { resource, path } if path.is_empty() => {
                write!(f, "resource '{resource}'")
            }
            Part::Property { resource, path } => write!(f, "'{path}' of resource '{resource}'"),
        }
    }
}

/// Something that a template needed and the world did not have.
#[derive(Clone, Debug, PartialEq)]
pub enum Missing {
    /// The answer to a call lacks a member.
    Member {
        /// The index in [`Outcome::calls`](crate::Outcome::calls).
        call: usize,
        /// The way from the answer's top to the value that the template wanted.
        path: JsonPath,
    },
    /// A resource or a resource group, by id.
    Resource(String),
    /// A Key Vault secret, as `<vault id>/secrets/<name>`.
    Secret(String),
    /// An extension's object, by an id such as `Microsoft.Graph/groups/team`.
    Object(String),
    /// A user, a group or a service principal in the directory, by object id.
    Principal(String),
    /// A linked template, by address.
    Link(String),
}
