//! Outputs: what is settled up front, and their values at the end.

use super::reads::{self, Read};
use crate::cause::Part;
use crate::expression::{self, Entry, Expr, Offset, Text, Value};
use crate::frame::{Frame, Site, ValueOwner, check_type};
use crate::refusal::{Result, Stop};

/// An output whose condition holds.
pub(crate) struct Output {
    pub(crate) name: Text,
    pub(crate) offset: Offset,
    schema: Value,
    /// With its loop expanded, and yet to be evaluated.
    pub(crate) value: Entry,
    pub(crate) reads: Vec<Read>,
}

pub(super) fn plan(frame: &Frame) -> Result<Vec<Output>> {
    let mut outputs = Vec::new();
    for declared in frame.template.outputs.entries() {
        let planned = plan_one(frame, declared)
            .map_err(|stop| stop.at(Part::Output(declared.key.to_string()), declared.offset));
        outputs.extend(planned?);
    }
    Ok(outputs)
}

fn plan_one(frame: &Frame, declared: &Entry) -> Result<Option<Output>> {
    let Entry { key: name, value: schema, offset } = declared;
    let site = frame.site();
    let entry = |key| schema.as_object().and_then(|members| members.entry(key));
    if let Some(condition) = entry("condition").filter(|condition| !condition.value.is_null())
        && site.evaluate_as(condition, "Boolean").map_err(Stop::evaluation)?.as_bool()
            == Some(false)
    {
        return Ok(None);
    }
    let refuse = |error| {
        Stop::expression(
            &Part::Output(name.to_string()),
            frame.services.sources.line(*offset),
            error,
        )
    };
    let value = match (entry("copy").filter(|copy| !copy.value.is_null()), entry("value")) {
        (Some(copy), _) => Entry {
            value: site.expand_output_loop(&copy.value, copy.offset).map_err(refuse)?,
            ..copy.clone()
        },
        (None, Some(value)) => value.clone(),
        (None, None) => return Ok(None),
    };
    let mut output = Output {
        name: name.clone(),
        offset: *offset,
        schema: schema.clone(),
        value,
        reads: Vec::new(),
    };
    // What is written as a literal is held to the output's type at once.
    let literal = site.replace_strings(&output.value.value, output.value.offset, &mut |text| {
        Ok(frame.services.expressions.parse(text)?.map(|parsed| Value::Unknown(parsed.into())))
    });
    let literal = literal.map_err(refuse)?;
    reads::collect(&site, &output.value.value, output.value.offset, &mut output.reads)
        .map_err(refuse)?;
    if entry("copy").is_none() {
        output.check(&site, &literal).map_err(|error| Stop::because(error, Stop::invalid))?;
    }
    Ok(Some(output))
}

impl Output {
    pub(crate) fn part(&self) -> Part {
        Part::Output(self.name.to_string())
    }

    /// The value, checked against the output's type.
    pub(crate) fn evaluate(&self, site: &Site) -> expression::Result<Value> {
        let value = site.evaluate(&self.value.value, self.value.offset)?;
        self.check(site, &value)?;
        Ok(value)
    }

    fn check(&self, site: &Site, value: &Value) -> expression::Result<()> {
        check_type(site, ValueOwner::Output(&self.name), &self.schema, value).map_err(
            |mut error| {
                error.offset = self.value.offset;
                let written = self
                    .value
                    .value
                    .as_str()
                    .and_then(expression::source)
                    .and_then(|source| expression::parse(source).ok());
                error
                    .operands
                    .push((written.unwrap_or_else(|| Expr::Value(value.clone())), value.clone()));
                error.lacking = Some((value.clone(), Vec::new()));
                error
            },
        )
    }

    /// The output as ARM shows it.
    pub(crate) fn show(&self, frame: &Frame, value: Value) -> Value {
        frame.show(&self.schema, value).into()
    }
}

/// A name as ARM's serialiser writes a key: the leading capitals lowered, up to the start of the next word.
pub(crate) fn camel_case(name: &Text) -> Text {
    if !name.starts_with(char::is_uppercase) {
        return name.clone();
    }
    let letters: Vec<char> = name.chars().collect();
    let capitals = letters.iter().take_while(|letter| letter.is_uppercase()).count();
    let keeps_last =
        capitals > 1 && letters.get(capitals).is_some_and(|next| !next.is_whitespace());
    let (lowered, rest) = letters.split_at(capitals - usize::from(keeps_last));
    let lowered = lowered.iter().flat_map(|letter| letter.to_lowercase());
    String::from_iter(lowered.chain(rest.iter().copied())).into()
}
