//! All of a resource but its identity: property loops, `dependsOn`, the body and the reads.

use armrepro_arm::name::same;

use super::body;
use super::reads::{self, Address, ReadKind};
use super::resource::{Presence, Resource};
use crate::defects::Defect;
use crate::expression::{self, Entry, Error, ErrorKind, Object, Value};
use crate::frame::{Frame, Site};
use crate::message::{message, see};
use crate::refusal::{Result, Stop, tried};
use crate::template::BODY;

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
        .and_then(|()| evaluate_body(&site, resource, &mut evaluated, &mut pending))
        .and_then(|()| {
            resource.pending = pending.into();
            collect_reads(&site, resource)
        });
    if let Err(error) = settled {
        if error.is_fault()
            || resource.is_true()
            || frame.services.defects.fires(Defect::FalseResourceEvaluated)
        {
            return Err(resource.refuse(frame, error));
        }
        // The error left these two as expression text, which ARM then fails to deserialise.
        for name in ["plan", "identity"] {
            let left = resource
                .declaration
                .entry(name)
                .filter(|entry| entry.value.as_str().is_some() && evaluated.get(name).is_none());
            left.into_iter().for_each(|entry| drop(evaluated.insert_entry(entry.clone())));
        }
    }
    for entry in BODY.iter().filter_map(|name| evaluated.entry(name)) {
        let value = as_sent(frame, resource, entry).map_err(|stop| resource.blame(stop))?;
        if !value.is_null() {
            resource.body.insert_entry(Entry { value, ..entry.clone() });
        }
    }
    check_id(frame, resource)
}

/// Checks an evaluated member of the body, and gives it as ARM sends it.
fn as_sent(frame: &Frame, resource: &Resource, member: &Entry) -> Result<Value> {
    let (sources, declaration) = (&frame.services.sources, &resource.declaration);
    if &*member.key == "tags" {
        declaration.check_tags(sources, &resource.name, member)?;
    }
    let written = declaration.value.member(&member.key).and_then(Value::as_str);
    let is_computed = written.is_some() && written != member.value.as_str();
    body::deserialise(sources, member, is_computed)
        .map_err(|error| Stop::unparsed(error.message).at_offset(error.offset))
}

/// `{"properties": …}` with its loops expanded, and without a template that the module evaluates itself.
fn properties(site: &Site, resource: &mut Resource) -> expression::Result<Object> {
    let mut pending = Object::default();
    let Some(entry) = resource.declaration.entry("properties") else {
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
    // ARM expands no loops in a child that is declared inside its parent.
    let expanded =
        if resource.parent.is_some() { value.clone() } else { site.expand_loops(&value)? };
    if let Some(element) =
        resource.element.as_ref().filter(|_| expanded.address() != value.address())
        && let Some(name) = loop_named(&value, &element.name)
    {
        let text = message!(
            "The template resource '{}' at {} has repeated names. The name '{name}' is already \
             being used in another copy element of this resource, please use unique names.",
            resource.name,
            site.frame.services.sources.line(entry.offset)
        );
        let error = Error::new(ErrorKind::Declaration, see(text, "arm-resource-loops"));
        return Err(error.at_offset(entry.offset));
    }
    pending.insert_entry(Entry { key: "properties".into(), value: expanded, offset: entry.offset });
    Ok(pending)
}

/// Finds a property loop called `name` in any letter case, and gives its own spelling.
fn loop_named<'v>(value: &'v Value, name: &str) -> Option<&'v str> {
    if let Some(items) = value.as_array() {
        return items.iter().find_map(|item| loop_named(item, name));
    }
    let loops = value.member("copy").and_then(Value::as_array).unwrap_or_default();
    let mut names = (loops.iter().filter(|definition| definition.member("input").is_some()))
        .filter_map(|definition| definition.member("name")?.as_str());
    let deeper = || value.as_object()?.iter().find_map(|(_, member)| loop_named(member, name));
    names.find(|own| same(own, name)).or_else(deeper)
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
            && site.frame.services.expressions.holds_call(&entry, |call| call.is("copyIndex"))?
        {
            continue;
        }
        match site.evaluate_text(Some(&entry))? {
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

fn evaluate_body(
    site: &Site,
    resource: &Resource,
    evaluated: &mut Object,
    pending: &mut Object,
) -> expression::Result<()> {
    for name in EVALUATION_ORDER {
        let Some(written) = resource.declaration.entry(name) else { continue };
        let mut entry = Entry { key: name.into(), ..written.clone() };
        if matches!(name, "location" | "kind" | "managedBy" | "managedByExtended") {
            entry.value = match site.evaluate(&written.value, written.offset)? {
                Value::Null => Value::Null,
                _ if name == "managedByExtended" => site.evaluate_as(written, "Array")?,
                text @ Value::String(_) => text,
                _ => site.evaluate_text(Some(written))?,
            };
        } else if matches!(name, "tags" | "sku")
            && site.frame.template.language.is_unlimited()
            && site.frame.services.expressions.holds_call(written, expression::Call::is_read)?
        {
            pending.insert_entry(entry);
            continue;
        } else if name == "tags"
            && site.frame.is_partial
            && site.frame.services.expressions.holds_call(written, expression::Call::is_read)?
        {
            entry.value = site.evaluate_or(&written.value, &mut |_| Ok(None))?;
        } else {
            entry.value = site.evaluate(&written.value, written.offset)?;
        }
        evaluated.insert_entry(entry);
    }
    Ok(())
}

fn collect_reads(site: &Site, resource: &mut Resource) -> expression::Result<()> {
    let services = &site.frame.services;
    let matters = resource.is_true()
        || resource.is_extension()
        || services.defects.has(Defect::FalseResourceEvaluated)
        || services.defects.has(Defect::FalseResourceReads);
    if !matters {
        return Ok(());
    }
    reads::collect(site, &resource.pending, resource.declaration.offset, &mut resource.reads)?;
    let in_loop = resource
        .reads
        .iter()
        .find(|read| read.kind == ReadKind::References)
        .filter(|_| resource.element.is_some());
    let Some(read) = in_loop.filter(|_| !site.frame.is_partial) else { return Ok(()) };
    let text = message!(
        "The template language function 'references' at {} is called within a resource copy.",
        services.sources.line(read.offset)
    );
    let mut error = Error::invalid(see(text, "arm-function-reference"));
    error.offset = read.offset;
    Err(error)
}

fn check_id(frame: &Frame, resource: &Resource) -> Result<()> {
    let site = frame.site().in_element(resource.element.as_ref());
    let id = match site.evaluate_text(resource.declaration.entry("id")) {
        Err(error) if resource.is_true() => return Err(resource.refuse(frame, error)),
        id => tried(id)?.unwrap_or_default(),
    };
    let Some(id) = id.as_str().filter(|id| !id.is_empty() && !same(id, &resource.full_id)) else {
        return Ok(());
    };
    let text = message!(
        "The template resource '{}' at {} has invalid value of 'id' property. Expected value \
         '{}' and actual value '{id}'.",
        resource.short_id(),
        frame.services.sources.line(resource.declaration.offset),
        resource.full_id
    );
    Err(resource.blame(Stop::invalid(see(text, "arm-syntax-resources"))))
}
