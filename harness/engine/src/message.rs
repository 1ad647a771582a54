//! The text of one of ARM's errors, with what a tool needs to know of it without reading that text.

use std::fmt;

use serde_json::Value as Json;

/// What is wrong, where a tool can do something about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Problem {
    /// A value lacks a member that an expression reads or a type requires.
    MissingMember {
        /// The member's key.
        name: String,
        /// The keys that the value has.
        available: Vec<String>,
    },
    /// A value has the wrong type.
    WrongType {
        /// The types that would do.
        expected: Vec<JsonType>,
    },
    /// A value is not among a parameter's `allowedValues`.
    NotAllowed {
        /// The value that was given.
        value: Json,
        /// The values that would do.
        allowed: Vec<Json>,
    },
    /// A parameter, a variable or a function is used and not declared, or a parameter is not given.
    Undefined {
        /// Its name, as it was written.
        name: String,
    },
    /// A provider's preflight refused expression text, which ARM sends if it needs a runtime value.
    Unevaluated,
    /// Anything else.
    #[default]
    Other,
}

/// The types of value that a template can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum JsonType {
    Boolean,
    Integer,
    String,
    Array,
    Object,
}

impl Problem {
    /// A value should have had one of the types that `names` lists in ARM's way: `Integer, String`.
    pub(crate) fn wrong_type(names: &str) -> Problem {
        use JsonType::{Array, Boolean, Integer, Object, String};
        let is_listed = |json_type: &JsonType| names.contains(&format!("{json_type:?}"));
        let expected = [Boolean, Integer, String, Array, Object].into_iter().filter(is_listed);
        Problem::WrongType { expected: expected.collect() }
    }
}

/// An error's text. Make one with [`message!`], or from a string literal.
#[derive(Clone, Debug, Default)]
pub(crate) struct Message {
    pub(crate) text: String,
    /// The format string of the innermost sentence, which is the same whatever names it quotes.
    pub(crate) wording: &'static str,
    pub(crate) problem: Option<Box<Problem>>,
}

/// Like `format!`, but the result remembers its format string.
macro_rules! message {
    ($wording:literal $($arguments:tt)*) => {
        $crate::message::Message {
            text: format!($wording $($arguments)*),
            wording: $wording,
            problem: None,
        }
    };
}
pub(crate) use message;

impl Message {
    pub(crate) fn with(self, problem: Problem) -> Message {
        Message { problem: Some(problem.into()), ..self }
    }

    /// The same error inside a longer text, as ARM quotes one message in another.
    pub(crate) fn wrap(self, around: impl FnOnce(&str) -> String) -> Message {
        Message { text: around(&self.text), ..self }
    }
}

impl From<&'static str> for Message {
    fn from(wording: &'static str) -> Message {
        Message { text: wording.into(), wording, problem: None }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// `message`, and the help link with which ARM ends most of them.
pub(crate) fn see(message: impl Into<Message>, topic: impl fmt::Display) -> Message {
    message
        .into()
        .wrap(|text| format!("{text} Please see https://aka.ms/{topic} for usage details."))
}
