//! Each resource's condition, name, API version and scope.

use armrepro_arm::id::segments;
use armrepro_arm::name::{fold, same};
use armrepro_arm::{ResourceId, Scope};
use rustc_hash::FxHashMap;

use super::module;
use super::resource::{Presence, Resource};
use crate::defects::Defect;
use crate::expression::{self, ErrorKind, Expr, Value};
use crate::frame::{Frame, Site};
use crate::message::{Message, message, see};
use crate::refusal::{Result, Stop};

/// Why a resource has no identity. Most such resources are false and raise no error, so the
/// message is made only when it is needed.
enum Flaw {
    Expression(expression::Error),
    EmptyName,
    EmptyApiVersion,
    Segments {
        expected: usize,
    },
    /// A module's, with what follows "The template resource … is invalid."
    Module(Message),
    /// What-if cannot build the id. This is an error even for a false resource.
    WhatIfId(expression::Error),
}

pub(super) fn settle(frame: &Frame, resources: &mut [Resource]) -> Result<()> {
    for resource in resources.iter_mut().filter(|resource| resource.is_identified()) {
        let Some(condition) = resource.declaration.entry("condition") else { continue };
        let site = frame.site().in_element(resource.element.as_ref());
        resource.presence = match site
            .evaluate_as(condition, "Boolean")
            .map_err(|error| resource.refuse(frame, error))?
        {
            Value::Bool(true) => Presence::True,
            Value::Bool(false) => Presence::False,
            unknown => Presence::Undecided(unknown),
        };
    }
    for index in 0..resources.len() {
        let (earlier, rest) = resources.split_at_mut(index);
        let Some((resource, later)) = rest.split_first_mut() else { break };
        if !resource.is_identified() || resource.is_extension() {
            continue;
        }
        let parent = resource
            .parent
            .map(|parent| &earlier[parent])
            .filter(|_| resource.declaration.is_relative);
        if parent.is_some_and(|parent| !parent.is_identified()) {
            resource.presence = Presence::SetAside;
            continue;
        }
        let Err(flaw) = identify(frame, resource, parent) else { continue };
        let mut family =
            later.iter().take_while(|other| other.parent.is_some_and(|parent| parent >= index));
        let is_fatal = match &flaw {
            Flaw::Expression(error) => error.is_fault(),
            other => matches!(other, Flaw::WhatIfId(_)),
        };
        if is_fatal
            || resource.is_true()
            || family.any(Resource::is_true)
            || frame.services.defects.fires(Defect::FalseResourceEvaluated)
        {
            return Err(refusal(frame, resource, parent, flaw));
        }
        resource.presence = Presence::SetAside;
    }
    if !frame.is_partial && frame.services.defects.has(Defect::FalseTwinWins) {
        drop_later_twins(frame, resources);
    }
    Ok(())
}

/// The way of [`Defect::FalseTwinWins`], which what-if did not share.
fn drop_later_twins(frame: &Frame, resources: &mut [Resource]) {
    let mut is_first_true = FxHashMap::default();
    let is_declared = |it: &&mut Resource| {
        it.is_identified() && !it.is_extension() && !it.declaration.is_existing
    };
    for resource in resources.iter_mut().filter(is_declared) {
        let is_kept = *is_first_true.entry(fold(&resource.full_id)).or_insert(resource.is_true());
        if !is_kept && resource.is_true() && frame.services.defects.fires(Defect::FalseTwinWins) {
            resource.presence = Presence::False;
        }
    }
}

fn identify(frame: &Frame, resource: &mut Resource, parent: Option<&Resource>) -> Result<(), Flaw> {
    let (declaration, element) = (resource.declaration.clone(), resource.element.clone());
    let site = frame.site().in_element(element.as_ref());
    let member = |name| site.evaluate_text(declaration.entry(name));
    let name = member("name")?;
    resource.name = shown(&name);
    let api_version = member("apiVersion")?;
    resource.api_version = shown(&api_version);
    let placing = [member("subscriptionId")?, member("resourceGroup")?, member("scope")?];
    let is_unknown = |value: &Value| matches!(value, Value::Unknown(_));
    resource.has_unknown_id = [&name, &api_version].into_iter().chain(&placing).any(is_unknown)
        || parent.is_some_and(|parent| parent.has_unknown_id);
    let [subscription, group, extended] =
        placing.each_ref().map(|value| value.as_str().filter(|text| !text.is_empty()));
    let (scope, extended) = match parent {
        Some(parent) => (
            parent.id.scope.clone(),
            Some(parent.id.split().0).filter(|owner| !owner.is_empty()).map(String::from),
        ),
        None => {
            place(&frame.deployment.scope, declaration.is_module, subscription, group, extended)
        }
    };
    if resource.has_unknown_id {
        let owner = match (&placing[2], &extended) {
            (unknown @ Value::Unknown(_), _) => unknown.clone(),
            (_, Some(owner)) => format!("{scope}/providers/{owner}").into(),
            (_, None) => scope.to_string().into(),
        };
        let arguments = [owner, declaration.resource_type.as_str().into(), name].map(Expr::Value);
        resource.full_id = format!("[{}]", Expr::call("extensionResourceId", arguments.into()));
        resource.id = ResourceId { scope, short: resource.full_id.clone() };
        return Ok(());
    }
    if resource.name.trim().is_empty() {
        return Err(Flaw::EmptyName);
    }
    if resource.api_version.is_empty() {
        return Err(Flaw::EmptyApiVersion);
    }
    if declaration.is_module {
        module::check_api_version(&declaration, &resource.api_version, &scope)
            .map_err(Flaw::Module)?;
    }
    let expected = segments(&declaration.resource_type).count()
        - parent.map_or(1, |parent| segments(&parent.declaration.resource_type).count());
    if segments(&resource.name).count() != expected {
        return Err(Flaw::Segments { expected });
    }
    if let Some(parent) = parent {
        resource.name = format!("{}/{}", parent.name, resource.name);
    }
    resource.name = segments(&resource.name).collect::<Vec<_>>().join("/");
    resource.id =
        ResourceId::new(scope, extended.as_deref(), &declaration.resource_type, &resource.name);
    resource.full_id = resource.id.to_string();
    check_what_if_id(&site, resource, [subscription, group]).map_err(Flaw::WhatIfId)
}

/// What-if builds each id with `resourceId()`, which refuses a subscription or a group with a slash.
fn check_what_if_id(
    site: &Site,
    resource: &Resource,
    placing: [Option<&str>; 2],
) -> expression::Result<()> {
    if !site.frame.is_partial
        || !placing.iter().flatten().any(|part| part.contains('/'))
        || site.frame.services.defects.has(Defect::WhatIfSkipsModule)
    {
        return Ok(());
    }
    let arguments = (placing.into_iter().flatten())
        .chain([resource.declaration.resource_type.as_str()])
        .chain(segments(&resource.name));
    let call = Expr::call("resourceId", arguments.map(|text| Expr::Value(text.into())).collect());
    expression::evaluate(site, &call).map(drop).map_err(|mut error| {
        if error.kind == ErrorKind::Invalid {
            error.kind = ErrorKind::Unowned;
        }
        error
    })
}

/// The scope of a resource, and the short id of the resource that it extends.
fn place(
    own: &Scope,
    is_module: bool,
    subscription: Option<&str>,
    group: Option<&str>,
    extended: Option<&str>,
) -> (Scope, Option<String>) {
    let scope = match (subscription, group) {
        (None, None) => own.clone(),
        (Some(subscription), None) => Scope::Subscription(subscription.into()),
        (subscription, Some(group)) => match subscription.or(own.subscription()) {
            Some(subscription) => Scope::ResourceGroup(subscription.into(), group.into()),
            None => own.clone(),
        },
    };
    let parts: Vec<&str> = segments(extended.unwrap_or_default()).collect();
    let extended = match extended {
        Some("/") => return (Scope::Tenant, None),
        Some(extended) if !parts.is_empty() => extended,
        _ => return (scope, None),
    };
    // ARM drops the subscription and the group from a resource's full id, wherever it points. Any
    // other text, such as the id of a subscription or of a group, goes into the path whole.
    let short = ResourceId::parse(extended)
        .filter(|_| extended.starts_with('/') || !same(parts[0], "providers"))
        .filter(|_| parts.iter().any(|part| same(part, "providers")))
        .map_or_else(|| parts.join("/"), |id| id.short);
    let is_reachable = |named: &Scope| match named {
        Scope::ManagementGroup(_) if !is_module => scope.subscription().is_none(),
        Scope::ManagementGroup(_) | Scope::Subscription(_) => {
            is_module && scope.resource_group().is_none()
        }
        _ => false,
    };
    let named = extended.parse().or_else(|_| format!("/providers/{short}").parse());
    named.ok().filter(is_reachable).map_or((scope, Some(short)), |named| (named, None))
}

fn shown(text: &Value) -> String {
    match text {
        Value::Unknown(residual) => format!("[{residual}]"),
        _ => text.as_str().unwrap_or_default().into(),
    }
}

fn refusal(frame: &Frame, resource: &Resource, parent: Option<&Resource>, flaw: Flaw) -> Stop {
    let (name, kind) = (&resource.name, &resource.declaration.resource_type);
    let offset = resource.declaration.entry("name").map_or(0, |entry| entry.offset);
    let line = frame.services.sources.line(resource.declaration.offset);
    let text = match flaw {
        Flaw::Expression(error) | Flaw::WhatIfId(error) => return resource.refuse(frame, error),
        Flaw::EmptyApiVersion => {
            let sources = &frame.services.sources;
            return resource.blame(resource.declaration.no_api_version(sources, &frame.template));
        }
        Flaw::Module(complaint) => {
            let around =
                |text: &str| format!("The template resource '{name}' at {line} is invalid. {text}");
            return resource.blame(Stop::invalid(complaint.wrap(around)));
        }
        Flaw::EmptyName => message!(
            "'{name}' of type '{kind}' at {line} is not valid. The name property cannot be null or \
             empty."
        ),
        Flaw::Segments { expected } => {
            let written_type = resource.declaration.value.member("type").map(Value::plain);
            let (kind, owner) = match parent {
                Some(parent) => (
                    written_type.as_ref().unwrap_or(kind),
                    format!(" with parent resource '{}'", parent.name),
                ),
                None => (kind, String::new()),
            };
            message!(
                "'{name}' of type '{kind}' at {line}{owner} has an invalid name. The name '{name}' \
                 contains '{}' name segment(s) separated by '/', but '{expected}' segment(s) were \
                 expected.",
                segments(name).count()
            )
        }
    };
    resource.blame(
        Stop::invalid(see(
            text.wrap(|text| format!("The template resource {text}")),
            "arm-syntax-resources",
        ))
        .at_offset(offset),
    )
}

impl From<expression::Error> for Flaw {
    fn from(error: expression::Error) -> Flaw {
        Flaw::Expression(error)
    }
}
