//! Calls of `reference()`, `references()`, `target()` and `list*()`, which are collected up front.

use armrepro_arm::ResourceId;
use armrepro_arm::id::segments;
use armrepro_arm::name::same;

use crate::expression::{self, Call, Error, Expr, Offset, Result, Text, Value};
use crate::frame::Site;
use crate::message::{Message, message, see};
use crate::refusal::tried;

/// One read, with its arguments evaluated.
#[derive(Clone, Debug)]
pub(crate) struct Read {
    pub(crate) kind: ReadKind,
    pub(crate) address: Address,
    pub(crate) api_version: Option<String>,
    /// Whether the whole resource is wanted, and not only its `properties`.
    pub(crate) is_full: bool,
    /// Whether the expression takes only `outputs` from it, as most reads of a module do.
    pub(crate) takes_outputs: bool,
    pub(crate) body: Option<Value>,
    pub(crate) offset: Offset,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ReadKind {
    Reference,
    References,
    Target,
    /// The action, as the function was spelled.
    List(Text),
}

/// How a `dependsOn` entry or a read names a resource.
#[derive(Clone, Debug)]
pub(crate) enum Address {
    /// A symbol, a name or the name of a loop.
    Word(String),
    /// `Namespace/type/name…`
    Short(String),
    Full(ResourceId),
}

impl Address {
    pub(super) fn parse(text: &str) -> Result<Address> {
        let refuse = |text: Message| Error::invalid(see(text, "arm-function-reference"));
        let parts: Vec<&str> = segments(text).collect();
        match parts.len() {
            0 => Err(refuse("The resource identifier is null or empty.".into())),
            1 => Ok(Address::Word(parts[0].into())),
            count if count % 2 == 1 => Ok(Address::Short(parts.join("/"))),
            _ => ResourceId::parse(text)
                .map(Address::Full)
                .ok_or_else(|| refuse(message!("The resource identifier '{text}' is malformed."))),
        }
    }
}

impl Read {
    pub(crate) fn new(function: &str, arguments: &[Value]) -> Result<Read> {
        let kind = match function.to_ascii_lowercase().as_str() {
            "reference" => ReadKind::Reference,
            "references" => ReadKind::References,
            "target" => ReadKind::Target,
            _ => ReadKind::List(function.into()),
        };
        check_arguments(function, &kind, arguments)?;
        let text = |index: usize| arguments.get(index).map(Value::plain);
        let (address, api_version, mode, body) = match kind {
            ReadKind::Reference => (text(0), text(1), text(2), None),
            ReadKind::References => (text(0), None, text(1), None),
            ReadKind::Target => (Some(function.into()), None, text(0), None),
            ReadKind::List(_) => {
                (text(0), text(1), None, arguments.get(2).filter(|body| !body.is_null()))
            }
        };
        Ok(Read {
            kind,
            address: Address::parse(&address.unwrap_or_default())?,
            api_version,
            is_full: mode.is_some_and(|mode| same(&mode, "Full")),
            takes_outputs: false,
            body: body.cloned(),
            offset: 0,
        })
    }
}

/// Adds the reads in `value` that may be needed, which is all but those known up front to be dead.
///
/// What-if wants them only to put resources in order, so it passes over those that it cannot evaluate.
pub(super) fn collect(
    site: &Site,
    value: &Value,
    offset: Offset,
    reads: &mut Vec<Read>,
) -> Result<()> {
    site.frame.services.expressions.each(value, offset, &mut |parsed, offset| {
        if parsed.holds_read() { Collector { site, reads, offset }.visit(parsed) } else { Ok(()) }
    })
}

struct Collector<'a> {
    site: &'a Site<'a>,
    reads: &'a mut Vec<Read>,
    offset: Offset,
}

impl Collector<'_> {
    fn visit(&mut self, expression: &Expr) -> Result<()> {
        self.site.frame.services.budget.descend(|| match expression {
            Expr::Value(_) => Ok(()),
            Expr::Access(access) => match (&access.base, &access.key) {
                (Expr::Call(call), Expr::Value(key)) if call.is("reference") => {
                    self.add(call, key.as_str() == Some("outputs"))
                }
                (base, key) => self.visit(base).and_then(|()| self.visit(key)),
            },
            Expr::Call(call) if call.is_read() => self.add(call, false),
            Expr::Call(call) => {
                let live = self.live_arguments(expression, call)?;
                live.iter().try_for_each(|argument| self.visit(argument))
            }
        })
    }

    fn live_arguments<'e>(&self, whole: &Expr, call: &'e Call) -> Result<&'e [Expr]> {
        let decide = |expression| {
            Ok::<_, Error>(
                tried(expression::evaluate(self.site, expression))?
                    .and_then(|value| value.unmarked().as_bool()),
            )
        };
        let arguments = &call.arguments[..];
        if !whole.holds_read() {
            return Ok(&[]);
        }
        if let ([condition, _, _], true) = (arguments, call.is("if")) {
            return Ok(decide(condition)?.map_or(arguments, |holds| {
                if holds { &arguments[1..2] } else { &arguments[2..] }
            }));
        }
        Ok(if (call.is("and") || call.is("or")) && decide(whole)?.is_some() {
            &[]
        } else {
            arguments
        })
    }

    fn add(&mut self, call: &Call, takes_outputs: bool) -> Result<()> {
        let arguments = call
            .arguments
            .iter()
            .map(|argument| Ok(expression::evaluate(self.site, argument)?.unmarked()));
        let read = arguments
            .collect::<Result<Vec<_>>>()
            .and_then(|arguments| Read::new(&call.name, &arguments));
        let read = if self.site.frame.is_partial { tried(read)? } else { Some(read?) };
        match read {
            Some(read) => self.reads.push(Read { offset: self.offset, takes_outputs, ..read }),
            None => call.arguments.iter().try_for_each(|argument| self.visit(argument))?,
        }
        Ok(())
    }
}

fn check_arguments(function: &str, kind: &ReadKind, arguments: &[Value]) -> Result<()> {
    let count = arguments.len();
    let not_text = arguments.iter().position(|argument| argument.as_str().is_none());
    let wrong_count = |expected: &str| {
        message!(
            "The template language function '{function}' has '{count}' arguments: expected \
             number of arguments {expected}."
        )
    };
    let out_of = |least: usize| {
        let text = message!(
            "Unable to evaluate template language function '{function}': function requires \
             between {least} and {} argument(s) while {count} were provided.",
            least + 1
        );
        see(text, format_args!("arm-resource-functions/#{function}"))
    };
    Err(Error::invalid(match (kind, not_text) {
        (ReadKind::Reference, _) if !(1..=3).contains(&count) => {
            see(wrong_count("shouldn't be greater than 3"), "arm-function-reference")
        }
        (ReadKind::Reference, _)
            if arguments.iter().any(|argument| argument.as_str().is_none_or(str::is_empty)) =>
        {
            see(
                "The provided arguments for template language function 'reference' is not valid: \
                 all function arguments should be string literals.",
                "arm-functions",
            )
        }
        (ReadKind::List(_), _) if !(2..=3).contains(&count) => {
            see(wrong_count("is two or three"), "arm-functions")
        }
        (ReadKind::References, _) if !(1..=2).contains(&count) => out_of(1),
        (ReadKind::Target, _) if count > 1 => out_of(0),
        (ReadKind::References | ReadKind::Target, Some(index)) => {
            let text = message!(
                "The parameter at index '{}' of function '{function}' has invalid type '{}', \
                 expecting type 'String'.",
                index + 1,
                arguments[index].type_name()
            );
            see(text, "arm-syntax-functions")
        }
        _ => return Ok(()),
    }))
}
