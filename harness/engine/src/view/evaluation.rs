//! The value of an expression at one place in a template, as far as it is known before anything runs.

use std::rc::Rc;

use armrepro_arm::resource_type::DEPLOYMENTS;
use armrepro_arm::{DefectSet, JsonPath, Scope, Time, id};
use serde_json::Value as Json;

use super::{ResourceView, TemplateView};
use crate::client::SharedWorld;
use crate::declared_secrets::declared_secrets;
use crate::deployment::{Deployment, find_group};
use crate::expression::{self, Object, Value};
use crate::frame::{Frame, unknown};
use crate::guids::Guids;
use crate::request::DeploymentRequest;
use crate::services::Services;
use crate::term::Term;

/// The value that `term` would have at `place`, a path in the template of `request`.
///
/// There is none if it fails, needs a read or a loop's index, differs from run to run, or owes
/// anything to a secret. Nothing is deployed, and only the parameters and variables that are
/// needed are evaluated, so a mistake in another one does no harm.
pub fn evaluate_at(
    world: SharedWorld,
    request: &DeploymentRequest,
    place: &JsonPath,
    term: &Term,
) -> Option<Json> {
    let services =
        Services::new(world, request.sources(), DefectSet::new(), Time::default(), Guids::new(0));
    services.secrets.replace(declared_secrets(request));
    let frame = frame_at(&services, request, place)?;
    let value = expression::evaluate(&frame.site(), &term.to_expression()).ok()?;
    let (summary, secrets) = (value.summary(), services.secrets.borrow());
    let mut is_hidden = summary.unknown || summary.marked;
    value.each_leaf(&mut |leaf| {
        is_hidden |= leaf.as_str().is_some_and(|text| !secrets.found_in(text).is_empty());
    });
    (!is_hidden).then(|| value.to_json())
}

/// The frame whose parameters and variables an expression at `place` sees.
fn frame_at(
    services: &Rc<Services>,
    request: &DeploymentRequest,
    place: &JsonPath,
) -> Option<Frame> {
    let root = Deployment::root(services, request).ok()?;
    let mut view =
        TemplateView { path: JsonPath::default(), nesting: None, value: root.template.clone() };
    let mut scope = root.scope.clone();
    let mut frame = Frame::lazy(services, root).ok()?;
    let leads_there = |resource: &ResourceView| {
        resource.template.as_ref().is_some_and(|nested| place.is_within(&nested.path))
    };
    while let Some(module) = view.resources().into_iter().find(leads_there) {
        view = module.template?;
        scope = target_scope(&frame, &module.value, &scope)?;
        if view.has_own_scope() {
            let deployment = deployment_of(&frame, &module.value, &view.value, &scope);
            frame = Frame::lazy(services, deployment).ok()?;
        }
    }
    Some(frame)
}

/// The value of a piece of the template, or an unknown one if it fails.
fn evaluated(frame: &Frame, written: &Value) -> Value {
    let site = frame.site();
    let value = site.expand_loops(written).and_then(|expanded| site.evaluate(&expanded, 0));
    value.unwrap_or_else(|_| unknown())
}

/// Where `module` deploys to, if that is known. The template that declares it deploys to `outer`.
fn target_scope(frame: &Frame, module: &Value, outer: &Scope) -> Option<Scope> {
    let text = |name| match module.member(name).map(|written| evaluated(frame, written)) {
        None | Some(Value::Null) => Some(None),
        Some(value) => Some(Some(value.as_str()?.to_owned()).filter(|text| !text.is_empty())),
    };
    Some(match (text("scope")?, text("subscriptionId")?, text("resourceGroup")?) {
        (Some(scope), ..) => id::expand(&scope, &Scope::Tenant).parse().ok()?,
        (None, subscription, Some(group)) => {
            Scope::ResourceGroup(subscription.or(outer.subscription().map(String::from))?, group)
        }
        (None, Some(subscription), None) => Scope::Subscription(subscription),
        (None, None, None) => outer.clone(),
    })
}

/// The deployment that `module` would start, with an unknown value for all that `parent` cannot tell yet.
fn deployment_of(parent: &Frame, module: &Value, template: &Value, scope: &Scope) -> Deployment {
    let properties = module.member("properties").cloned().unwrap_or_default();
    let declared = template.member("parameters").and_then(Value::as_object);
    let parameters = match properties.member("parameters") {
        None => Object::default(),
        Some(Value::Object(entries)) => {
            entries.iter().map(|(name, entry)| (name.clone(), evaluated(parent, entry))).collect()
        }
        Some(computed) => evaluated(parent, computed).as_object().cloned().unwrap_or_else(|| {
            let names = declared.into_iter().flat_map(Object::iter);
            names.map(|(name, _)| (name.clone(), unknown())).collect()
        }),
    };
    // `deployment()` shows the envelope's members, and unlike `Deployment::name` those can be unknown.
    let envelope: Object = ["name", "location"]
        .into_iter()
        .filter_map(|key| Some((key, evaluated(parent, module.member(key)?))))
        .collect();
    let name = envelope.get("name").and_then(Value::as_str).unwrap_or_default().to_owned();
    // A group that the run is yet to create has only its id and its name so far.
    let group = scope.resource_group().map(|name| {
        find_group(&parent.services.client, scope).ok().flatten().unwrap_or_else(|| {
            let known = [("id", scope.to_string().as_str().into()), ("name", name.into())];
            let others = ["type", "location", "tags", "properties"].map(|key| (key, unknown()));
            known.into_iter().chain(others).collect::<Object>().into()
        })
    });
    Deployment {
        id: id::compose(&scope.to_string(), DEPLOYMENTS, &name),
        name,
        scope: scope.clone(),
        envelope,
        properties,
        template: template.clone(),
        parameters,
        link: None,
        group,
        ..parent.deployment.clone()
    }
}
