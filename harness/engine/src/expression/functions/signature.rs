//! Checks a call's arguments against the signature of a plain Rust function.
//!
//! | Parameter | Takes |
//! |---|---|
//! | `&Invocation` | no argument: the call itself, for its name, context and budget |
//! | `&str`, `i64`, `i32`, `bool`, `&[Value]`, `&Object` | one argument of that type |
//! | `&Value` | one argument of any type |
//! | `Option<T>` | one, if there is one |
//! | `Rest<T>` | all that remain |

use std::ops::RangeInclusive;

use crate::expression::error::{invalid, misuse};
use crate::expression::syntax::Call;
use crate::expression::{Context, Error, Expr, Object, Result, Value, dotnet, partial};
use crate::message::{Message, Problem, see};

/// One call of a function whose arguments are evaluated.
#[derive(Clone, Copy)]
pub(in crate::expression) struct Invocation<'a> {
    /// The function's name, as ARM spells it.
    pub(in crate::expression) name: &'static str,
    pub(in crate::expression) call: &'a Call,
    pub(in crate::expression) context: &'a dyn Context,
    pub(in crate::expression) arguments: &'a [Value],
}

impl Invocation<'_> {
    /// This call, with values for arguments.
    pub(in crate::expression) fn folded(&self) -> Expr {
        partial::folded(self.call, self.arguments)
    }

    /// This call as what-if leaves it over.
    pub(in crate::expression) fn residual(&self) -> Result<Value> {
        partial::unknown(self.context, self.folded())
    }

    pub(super) fn spend(&self, work: usize) -> Result<()> {
        Ok(self.context.budget().spend(work)?)
    }

    /// Charges for a walk through all of every argument.
    pub(super) fn spend_on_arguments(&self) -> Result<()> {
        self.spend(self.arguments.iter().map(|argument| argument.summary().size as usize * 8).sum())
    }

    /// The error that the argument at `index` is not of the type `wanted`.
    pub(super) fn wrong_type(&self, index: usize, wanted: &str) -> Error {
        mistyped(
            self.name,
            Some(index),
            &format!("of type '{wanted}'"),
            self.arguments[index].type_name(),
        )
    }

    /// The error that the first argument is of none of the types `wanted`.
    pub(super) fn none_of(&self, wanted: &str) -> Error {
        let wanted = format!("one of the following types '{wanted}'");
        mistyped(self.name, Some(0), &wanted, self.arguments[0].type_name())
    }

    /// The error that a function of one argument cannot convert it.
    pub(super) fn unconvertible(&self) -> Error {
        self.bad_value("The value cannot be converted to the target type.")
    }

    /// The error that the function cannot work with its arguments, for `reason`. `page` has its help.
    pub(super) fn unable(&self, page: &str, reason: Message) -> Error {
        let name = self.name;
        let around =
            |text: &str| format!("Unable to evaluate template language function '{name}': {text}.");
        Error::invalid(see(reason.wrap(around), page))
    }

    pub(super) fn bad_value(&self, reason: &str) -> Error {
        invalid!(
            "The template language function '{}' was invoked with a parameter that is not valid. {reason}",
            self.name
        )
    }

    /// Checks that the first argument holds only elements of the types `allowed`.
    pub(super) fn check_elements(&self, items: &[Value], allowed: &[&str]) -> Result<()> {
        self.spend(items.len() * 8)?;
        let (mut types, mut indexes) = (Vec::new(), Vec::new());
        for (index, kind) in items.iter().map(Value::type_name).enumerate() {
            if !allowed.contains(&kind) {
                indexes.push(index.to_string());
                if !types.contains(&kind) {
                    types.push(kind);
                }
            }
        }
        if indexes.is_empty() {
            return Ok(());
        }
        Err(misuse!(
            "arm-functions",
            "The template language function '{}' expects its first parameter to be an array only \
             containing elements of type(s) '{}'. The provided value contains elements with \
             disallowed type(s) '{}' in index(es) {}.",
            self.name,
            allowed.join(", "),
            types.join(", "),
            indexes.join(", ")
        ))
    }

    /// A string member that an object argument must have.
    pub(super) fn required<'o>(&self, object: &'o Object, key: &str) -> Result<&'o str> {
        let member = object.get(key).ok_or_else(|| {
            let name = self.name;
            invalid!("The input object to the '{name}' function is missing the required property '{key}''.")
        })?;
        member.as_str().ok_or_else(|| wrong_member(member, "String"))
    }
}

/// The error that a member of an object argument is not of the type `wanted`.
pub(super) fn wrong_member(member: &Value, wanted: &str) -> Error {
    invalid!(
        "Evaluation result of language expression '{}' is type '{}', expected type is '{wanted}'.",
        dotnet::json::write(member),
        member.type_name()
    )
}

/// The error for an argument of the wrong type. A function's only parameter has no `index`.
pub(in crate::expression) fn mistyped(
    function: &str,
    index: Option<usize>,
    wanted: &str,
    found: &str,
) -> Error {
    let parameter = match index {
        None => "its parameter".into(),
        Some(index @ 0..3) => format!("its {} parameter", ["first", "second", "third"][index]),
        Some(index) => format!("the parameter at position {index}"),
    };
    misuse!(
        "arm-functions",
        "The template language function '{function}' expects {parameter} to be {wanted}. The \
         provided value is of type '{found}'."
    )
    .with(Problem::wrong_type(wanted))
}

pub(in crate::expression) fn check_arity(
    function: &str,
    allowed: RangeInclusive<usize>,
    given: usize,
) -> Result<()> {
    if allowed.contains(&given) {
        return Ok(());
    }
    let unable = format!("Unable to evaluate template language function '{function}'");
    let required = match allowed.into_inner() {
        (_, 0) => {
            return Err(misuse!(
                "arm-functions",
                "The provided parameters for template language function '{function}' is not valid. \
                 The function does not accept parameters."
            ));
        }
        (least, usize::MAX) => {
            let count = match least {
                1 => "one parameter".into(),
                2 => "two parameter".into(),
                _ => format!("{least} parameters"),
            };
            return Err(misuse!("arm-functions", "{unable}. At least {count} should be provided."));
        }
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("between {least} and {most}"),
    };
    Err(misuse!(
        format_args!("arm-resource-functions/#{function}"),
        "{unable}: function requires {required} argument(s) while {given} were provided."
    ))
}

/// The arguments that remain, of which there must be `LEAST`.
pub(super) struct Rest<T, const LEAST: usize = 0>(pub(super) Vec<T>);

/// Hands out a call's arguments in order.
pub(super) struct Cursor<'a> {
    invocation: &'a Invocation<'a>,
    next: usize,
    /// Whether the function takes one argument at most, which ARM's messages then do not number.
    sole: bool,
}

impl<'a> Cursor<'a> {
    fn convert<T>(&mut self, wanted: &str, convert: impl Fn(&'a Value) -> Option<T>) -> Result<T> {
        let (index, value) = (self.next, &self.invocation.arguments[self.next]);
        self.next += 1;
        convert(value).ok_or_else(|| {
            mistyped(
                self.invocation.name,
                (!self.sole).then_some(index),
                &format!("of type '{wanted}'"),
                value.type_name(),
            )
        })
    }

    fn remaining(&self) -> usize {
        self.invocation.arguments.len() - self.next
    }
}

/// A type that a function's parameter may have.
pub(super) trait Parameter<'a>: Sized {
    /// The least and the most arguments that it takes.
    const TAKES: (usize, usize) = (1, 1);

    fn take(cursor: &mut Cursor<'a>) -> Result<Self>;
}

macro_rules! parameters {
    ($($type:ty: $name:literal, $convert:expr;)*) => {
        $(impl<'a> Parameter<'a> for $type {
            fn take(cursor: &mut Cursor<'a>) -> Result<Self> {
                cursor.convert($name, $convert)
            }
        })*
    };
}

parameters! {
    &'a Value: "Token", Some;
    &'a str: "String", Value::as_str;
    i64: "Integer", Value::as_int;
    bool: "Boolean", Value::as_bool;
    &'a [Value]: "Array", Value::as_array;
    &'a Object: "Object", Value::as_object;
}

impl<'a> Parameter<'a> for i32 {
    fn take(cursor: &mut Cursor<'a>) -> Result<i32> {
        dotnet::int32(i64::take(cursor)?)
    }
}

impl<'a> Parameter<'a> for &'a Invocation<'a> {
    const TAKES: (usize, usize) = (0, 0);

    fn take(cursor: &mut Cursor<'a>) -> Result<Self> {
        Ok(cursor.invocation)
    }
}

impl<'a, T: Parameter<'a>> Parameter<'a> for Option<T> {
    const TAKES: (usize, usize) = (0, 1);

    fn take(cursor: &mut Cursor<'a>) -> Result<Self> {
        (cursor.remaining() > 0).then(|| T::take(cursor)).transpose()
    }
}

impl<'a, T: Parameter<'a>, const LEAST: usize> Parameter<'a> for Rest<T, LEAST> {
    const TAKES: (usize, usize) = (LEAST, usize::MAX);

    fn take(cursor: &mut Cursor<'a>) -> Result<Self> {
        (0..cursor.remaining()).map(|_| T::take(cursor)).collect::<Result<_>>().map(Rest)
    }
}

/// What a function may return: anything that makes a value, or a `Result` of it.
pub(super) trait Returned {
    fn into_result(self) -> Result<Value>;
}

impl<T: Into<Value>> Returned for T {
    fn into_result(self) -> Result<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Returned for Result<T> {
    fn into_result(self) -> Result<Value> {
        self.map(Into::into)
    }
}

/// A plain function whose parameters are `Parameters`.
pub(super) trait Callable<'a, Parameters> {
    fn invoke(self, invocation: &'a Invocation<'a>) -> Result<Value>;
}

impl<'a, F: Fn() -> R, R: Returned> Callable<'a, ()> for F {
    fn invoke(self, invocation: &'a Invocation<'a>) -> Result<Value> {
        check_arity(invocation.name, 0..=0, invocation.arguments.len())?;
        self().into_result()
    }
}

macro_rules! functions {
    ($(($($type:ident),+))*) => {
        $(impl<'a, F, R: Returned, $($type: Parameter<'a>),+> Callable<'a, ($($type,)+)> for F
        where
            F: Fn($($type),+) -> R,
        {
            fn invoke(self, invocation: &'a Invocation<'a>) -> Result<Value> {
                let least = 0 $(+ $type::TAKES.0)+;
                let most = 0usize $(.saturating_add($type::TAKES.1))+;
                check_arity(invocation.name, least..=most, invocation.arguments.len())?;
                let mut cursor = Cursor { invocation, next: 0, sole: most == 1 };
                self($($type::take(&mut cursor)?),+).into_result()
            }
        })*
    };
}

functions! { (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, G) }
