//! The evaluator's one error.

use std::ops::{Deref, DerefMut};

use armrepro_arm::Fault;

use super::Expr;
use crate::expression::{Offset, Value};
use crate::message::{Message, Problem};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an expression has no value.
#[derive(Clone, Debug)]
pub(crate) struct Error(Box<Details>);

#[derive(Clone, Debug)]
pub(crate) struct Details {
    pub(crate) kind: ErrorKind,
    /// ARM's text, before the template's part wraps it.
    pub(crate) message: Message,
    /// The innermost call or access that failed. The evaluator fills it in.
    pub(crate) expression: Option<Expr>,
    /// That expression's operands, as far as they were evaluated.
    pub(crate) operands: Vec<(Expr, Value)>,
    /// For a failed access: the object or array that lacks a member, then the keys that the
    /// expression follows from it, the missing one first.
    pub(crate) lacking: Option<(Value, Vec<Value>)>,
    /// Where the string that holds the expression stands. The template's walker fills it in.
    pub(crate) offset: Offset,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    /// The text does not parse.
    Syntax,
    /// A function or an access refused its operands.
    Invalid,
    /// A parameter, a variable or a loop is not valid, and the message is complete.
    Declaration,
    /// As `Invalid`, but ARM's message will not name the declaration that holds the expression.
    Unowned,
    /// What-if met a loop whose count is unknown. The message is complete.
    UnknownCount,
    /// armrepro's own failure, which nothing may swallow.
    Fault(Fault),
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<Message>) -> Error {
        Error(Box::new(Details {
            kind,
            message: message.into(),
            expression: None,
            operands: Vec::new(),
            lacking: None,
            offset: 0,
        }))
    }

    pub(crate) fn invalid(message: impl Into<Message>) -> Error {
        Error::new(ErrorKind::Invalid, message)
    }

    /// Whether this is armrepro's own failure, which nothing may swallow.
    pub(crate) fn is_fault(&self) -> bool {
        matches!(self.kind, ErrorKind::Fault(_))
    }

    /// Names something that ARM does and the emulator does not.
    pub(super) fn unsupported(feature: impl Into<String>) -> Error {
        Fault::Unsupported(feature.into()).into()
    }

    /// Says what is wrong, for the tools that act on errors.
    pub(super) fn with(mut self, problem: Problem) -> Error {
        self.message.problem = Some(problem.into());
        self
    }

    /// Says where the string that holds the expression stands, unless that is known already.
    pub(crate) fn at_offset(mut self, offset: Offset) -> Error {
        if self.offset == 0 {
            self.offset = offset;
        }
        self
    }

    /// Records where the error arose, unless an inner expression has already done so.
    pub(super) fn at(
        mut self,
        expression: &Expr,
        operands: impl Iterator<Item = (Expr, Value)>,
    ) -> Error {
        if self.expression.is_none() {
            self.expression = Some(expression.clone());
            self.operands = operands.collect();
        }
        self
    }
}

/// An [`ErrorKind::Invalid`] error with a formatted message.
macro_rules! invalid {
    ($($message:tt)+) => { $crate::expression::Error::invalid($crate::message::message!($($message)+)) };
}

/// The same, ending in ARM's pointer to a help page.
macro_rules! misuse {
    ($page:expr, $($message:tt)+) => {
        $crate::expression::Error::invalid($crate::message::see(
            $crate::message::message!($($message)+),
            $page,
        ))
    };
}

pub(super) use invalid;
pub(super) use misuse;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::new(ErrorKind::Fault(fault), Message::default())
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}
