//! All of a resource but its identity: property loops, `dependsOn`, the body and the reads.

use super::identity::text;
use super::reads::{self, Address, ReadKind};
use super::resource::{Presence, Resource};
use crate::defects::Defect;
use crate::expression::{self, Error, ErrorKind};
use crate::frame::{Frame, Site, each_expression};
use crate::refusal::{Result, Stop, see, tried};
use crate::template::{BODY, members};
use crate::value::{Entry, Object, Value, same};

/// The order in which ARM evaluates the body, which decides the first error.
const EVALUATION_ORDER: [&str; BODY.len()] = [
    "location",
    "extendedLocation",
    "kind",
    "managedBy",
    "managedByExtended",
    "plan",
    "identity",
    "zones",
    "placement",
    "scale",
    "tags",
    "sku",
];

pub(super) fn settle(frame: &Frame, resource: &mut Resource) -> Result<()> {
    let element = resource.element.clone();
    let site = frame.site().in_element(element.as_ref());
    match resource.presence {
        Presence::SetAside => return Ok(()),
        Presence::EmptyLoop => {
            return dependencies(&frame.site(), resource)
                .map_err(|error| resource.refuse(frame, error));
        }
        _ => {}
    }
    let mut pending = properties(&site, resource).map_err(|error| resource.refuse(frame, error))?;
    let mut evaluated = Object::default();
    let settled = dependencies(&site, resource)
        .and_then(|()| body(&site, resource, &mut evaluated, &mut pending))
        .and_then(|()| {
            resource.pending = pending.into();
            collect_reads(&site, resource)
        });
    let ordered =
        BODY.iter().filter_map(|name| evaluated.entry(name)).filter(|entry| !entry.value.is_null());
    ordered.for_each(|entry| drop(resource.body.insert_entry(entry.clone())));
    match settled {
        Ok(()) => check_body(frame, resource),
        Err(error) if resource.is_true() || matches!(error.kind, ErrorKind::Fault(_)) => {
            Err(resource.refuse(frame, error))
        }
        Err(error) if frame.session.fires(Defect::FalseResourceEvaluated) => {
            Err(resource.refuse(frame, error))
        }
        Err(_) => check_typed(frame, resource, |name| {
            evaluated.entry(name).or(resource.declaration.entry(name))
        }),
    }
}

/// `{"properties": …}` with its loops expanded, and without a template that the module evaluates itself.
fn properties(site: &Site, resource: &mut Resource) -> expression::Result<Object> {
    let mut pending = Object::default();
    let Some(entry) =
        resource.declaration.value.as_object().and_then(|members| members.entry("properties"))
    else {
        return Ok(pending);
    };
    let mut value = entry.value.clone();
    if let Some(members) = value
        .as_object()
        .filter(|_| resource.declaration.is_module && !resource.declaration.is_outer)
    {
        let mut members = members.clone();
        resource.template = members.remove("template");
        value = members.into();
    }
    pending.insert_entry(Entry {
        key: "properties".into(),
        value: site.expand_loops(&value)?,
        offset: entry.offset,
    });
    Ok(pending)
}

fn dependencies(site: &Site, resource: &mut Resource) -> expression::Result<()> {
    let Some(Value::Array(entries)) = resource.declaration.value.member("dependsOn") else {
        return Ok(());
    };
    for (index, written) in entries.iter().enumerate() {
        let entry = Entry {
            key: "dependsOn".into(),
            value: written.clone(),
            offset: entries.offset(index),
        };
        if matches!(resource.presence, Presence::EmptyLoop)
            && holds_call(site, &entry, |call| call.is("copyIndex"))?
        {
            continue;
        }
        match text(site, Some(&entry).filter(|entry| !entry.value.is_null()))? {
            Value::Unknown(_) => {}
            evaluated => {
                let address = Address::parse(evaluated.as_str().unwrap_or_default()).map_err(
                    |mut error| {
                        error.offset = entry.offset;
                        error
                    },
                )?;
                resource.depends_on.push((address, entry.offset));
            }
        }
    }
    Ok(())
}

fn body(
    site: &Site,
    resource: &Resource,
    evaluated: &mut Object,
    pending: &mut Object,
) -> expression::Result<()> {
    for name in EVALUATION_ORDER {
        let Some(written) = resource.declaration.entry(name) else { continue };
        let mut entry = Entry { key: name.into(), ..written.clone() };
        if matches!(name, "location" | "kind" | "managedBy") {
            entry.value = text(site, Some(written))?;
        } else if matches!(name, "tags" | "sku")
            && site.frame.template.language.is_unlimited()
            && holds_call(site, written, expression::Call::is_read)?
        {
            pending.insert_entry(entry);
            continue;
        } else {
            entry.value = site.evaluate(&written.value, written.offset)?;
        }
        evaluated.insert_entry(entry);
    }
    Ok(())
}

fn collect_reads(site: &Site, resource: &mut Resource) -> expression::Result<()> {
    let session = site.frame.session;
    let matters = resource.is_true()
        || resource.is_extension()
        || session.has(Defect::FalseResourceEvaluated)
        || session.has(Defect::FalseResourceReads);
    if !matters {
        return Ok(());
    }
    reads::collect(site, &resource.pending, &mut resource.reads)?;
    let in_loop = resource
        .reads
        .iter()
        .find(|read| read.kind == ReadKind::References)
        .filter(|_| resource.element.is_some());
    let Some(read) = in_loop.filter(|_| !site.frame.is_partial) else { return Ok(()) };
    let text = format!(
        "The template language function 'references' at {} is called within a resource copy.",
        session.line(read.offset)
    );
    let mut error = Error::invalid(see(text, "arm-function-reference"));
    error.offset = read.offset;
    Err(error)
}

fn check_body(frame: &Frame, resource: &Resource) -> Result<()> {
    let line = || frame.session.line(resource.declaration.offset);
    let refuse =
        |text: String| Err(resource.blame(Stop::invalid(see(text, "arm-syntax-resources"))));
    check_typed(frame, resource, |name| resource.body.entry(name))?;
    if let Some(sku) = resource.body.entry("sku") {
        members::check_sku(frame.session, &sku.value, sku.offset)
            .map_err(|error| resource.blame(Stop::unparsed(&error.message).at("", error.offset)))?;
    }
    if resource
        .body
        .get("tags")
        .is_some_and(|tags| !matches!(tags.unmarked(), Value::Object(_) | Value::Unknown(_)))
    {
        return refuse(format!(
            "The template resource '{}' at {} has invalid Tags property. The Tags property should be a dictionary or a \
             valid expression.",
            resource.name,
            line()
        ));
    }
    let site = frame.site().in_element(resource.element.as_ref());
    let id = tried(text(&site, resource.declaration.entry("id")))?.unwrap_or_default();
    match id.as_str() {
        Some(id) if !same(id, &resource.full_id) => refuse(format!(
            "The template resource '{}' at {} has invalid value of 'id' property. Expected value '{}' and actual value '{id}'.",
            resource.short_id(),
            line(),
            resource.full_id
        )),
        _ => Ok(()),
    }
}

/// ARM reads `plan` and `identity` into types of its own, even where an error left them as text.
fn check_typed<'e>(
    frame: &Frame,
    resource: &Resource,
    member: impl Fn(&str) -> Option<&'e Entry>,
) -> Result<()> {
    for (name, kind) in [("plan", "ResourcePlan"), ("identity", "ResourceIdentity")] {
        let Some(Entry { value: Value::String(text), offset, .. }) = member(name) else { continue };
        let (line, column) = frame.session.position(*offset);
        return Err(resource.blame(Stop::unparsed(&format!(
            "Error converting value \"{text}\" to type 'Azure.Deployments.Core.Definitions.Resources.{kind}'. Path '', \
             line {line}, position {column}."
        ))));
    }
    Ok(())
}

fn holds_call(
    site: &Site,
    entry: &Entry,
    wanted: fn(&expression::Call) -> bool,
) -> expression::Result<bool> {
    let mut found = false;
    each_expression(site.frame.session, &entry.value, entry.offset, &mut |parsed, _| {
        found |= parsed.expression.find_call(&mut |call| wanted(call));
        Ok(())
    })?;
    Ok(found)
}
