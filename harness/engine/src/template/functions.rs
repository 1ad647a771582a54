//! The functions that a template defines for itself.

use armrepro_arm::name::fold;
use rustc_hash::FxHashMap;

use super::{Loader, Template, schema};
use crate::cause::Part;
use crate::expression::{Entry, Offset, Value};
use crate::message::{Message, message, see};
use crate::refusal::{Result, Stop};

pub(crate) struct Function {
    /// `namespace.name`, as declared.
    pub(crate) name: String,
    /// Each has a `name` and is a type.
    pub(crate) parameters: Vec<Value>,
    /// A type with a `value`.
    pub(crate) output: Value,
    offset: Offset,
    /// The folded names of the user functions that it calls.
    calls: Vec<String>,
}

/// The template's functions by their folded names.
pub(super) fn read(loader: Loader, template: &Template) -> Result<FxHashMap<String, Function>> {
    let mut functions = FxHashMap::default();
    let mut order = Vec::new();
    let namespaces = template.value.member("functions").and_then(Value::as_array);
    for (position, namespace) in namespaces.unwrap_or_default().iter().enumerate() {
        if namespace.is_null() {
            return Err(refuse("One of template functions has empty or invalid content.".into()));
        }
        let prefix = namespace.member("namespace").and_then(Value::as_str).unwrap_or_default();
        for member in namespace
            .member("members")
            .and_then(Value::as_object)
            .map_or(&[][..], |members| members.entries())
        {
            let function =
                read_one(loader, template, (position, prefix), member).map_err(|stop| {
                    stop.at(Part::Function(format!("{prefix}.{}", member.key)), member.offset)
                })?;
            let key = fold(&function.name);
            if functions.contains_key(&key) {
                return Err(refuse(message!(
                    "The template has duplicated functions defined: '{}'.",
                    function.name
                )));
            }
            order.push(key.clone());
            functions.insert(key, function);
        }
    }
    if functions.len() > 64 {
        let count = functions.len();
        return Err(refuse(message!(
            "The number of template functions exceeded limit. Limit: '64' and actual: '{count}'."
        )));
    }
    let mut cleared = Vec::new();
    for key in &order {
        check_recursion(loader, &functions, key, &mut Vec::new(), &mut cleared)?;
    }
    Ok(functions)
}

/// Reads one `member` of the namespace `prefix`, which is at `position` in the template's list.
fn read_one(
    loader: Loader,
    template: &Template,
    (position, prefix): (usize, &str),
    member: &Entry,
) -> Result<Function> {
    let Entry { key, value, offset } = member;
    let not_valid =
        |complaint: Message| {
            let line = loader.sources.line(*offset);
            Err(refuse(complaint.wrap(|text| {
                format!("The template function '{key}' at {line} is not valid. {text}")
            })))
        };
    let invalid_characters =
        |name: &str| name.chars().filter(|c| !c.is_alphanumeric() && *c != '_').collect::<String>();
    let (in_prefix, in_name) = (invalid_characters(prefix), invalid_characters(key));
    if prefix.is_empty() || !in_prefix.is_empty() {
        let complaint = match prefix {
            "" => "cannot be null or empty".into(),
            _ => format!("'{prefix}' contains invalid characters '{in_prefix}'"),
        };
        let line = loader.sources.line(*offset);
        return Err(refuse(message!(
            "The template function at {line} is not valid. The function namespace {complaint}."
        )));
    }
    if !in_name.is_empty() {
        return not_valid(message!("The function name contains invalid characters '{in_name}'."));
    }
    let parameters = value.member("parameters").and_then(Value::as_array).unwrap_or_default();
    if parameters.len() > 32 {
        return Err(refuse(message!(
            "The number of parameters for template function '{key}' exceeded limit. Limit: '32' \
             and actual: '{}'.",
            parameters.len()
        )));
    }
    let mut names = Vec::new();
    let place = (Part::Function(format!("{prefix}.{key}")), *offset);
    let root = format!("functions[{position}].members.{key}");
    for (index, parameter) in parameters.iter().enumerate() {
        let name = parameter.member("name").and_then(Value::as_str).unwrap_or_default();
        if name.is_empty() {
            return Err(refuse(message!(
                "The template function '{key}' has invalid parameter at {}. The parameter name \
                 cannot be null or empty.",
                loader.sources.line(*offset)
            )));
        }
        if names.contains(&fold(name)) {
            return not_valid(message!("There are duplicated parameter names defined: '{name}'."));
        }
        names.push(fold(name));
        let path = format_args!("{root}.parameters[{index}]");
        schema::check(template, ("template parameter", name), path, &place, parameter)?;
    }
    let output = value.member("output").cloned().unwrap_or_default();
    schema::check(
        template,
        ("template output", key),
        format_args!("{root}.output"),
        &place,
        &output,
    )?;
    let Some(body) = output.as_object().and_then(|output| output.entry("value")) else {
        return Err(refuse(message!(
            "The template function '{key}' at {} has invalid output. The 'value' property must \
             be specified.",
            loader.sources.line(*offset)
        )));
    };
    let (mut calls, mut reads) = (Vec::new(), Vec::new());
    loader
        .expressions
        .each_call(body, &mut |call| {
            let is_barred = call.is_read()
                || ["copyIndex", "utcNow", "newGuid"].iter().any(|name| call.is(name));
            if is_barred && !reads.contains(&call.name) {
                reads.push(call.name.clone());
            } else if call.name.contains('.') {
                calls.push(fold(&call.name));
            }
        })
        .map_err(Stop::evaluation)?;
    if !reads.is_empty() {
        return not_valid(message!(
            "These function calls are not supported in a function definition: '{}'.",
            reads.join(",")
        ));
    }
    Ok(Function {
        name: format!("{prefix}.{key}"),
        parameters: parameters.to_vec(),
        output,
        offset: *offset,
        calls,
    })
}

fn check_recursion<'f>(
    loader: Loader,
    functions: &'f FxHashMap<String, Function>,
    key: &str,
    callers: &mut Vec<&'f str>,
    cleared: &mut Vec<&'f str>,
) -> Result<()> {
    let Some(Function { name, calls, offset, .. }) = functions.get(key) else { return Ok(()) };
    if cleared.contains(&name.as_str()) {
        return Ok(());
    }
    if let Some(start) = callers.iter().position(|caller| caller == name) {
        let text = message!(
            "The template function '{name}' at {} is not valid. Recursion is not supported in \
             user-defined functions. Detected a cycle ({}).",
            loader.sources.line(*offset),
            callers[start..].join(" -> ")
        );
        return Err(refuse(text).at(Part::Function(name.to_string()), *offset));
    }
    callers.push(name);
    calls
        .iter()
        .try_for_each(|callee| check_recursion(loader, functions, callee, callers, cleared))?;
    cleared.extend(callers.pop());
    Ok(())
}

fn refuse(text: Message) -> Stop {
    Stop::invalid(see(text, "arm-syntax-functions"))
}
