//! What `deployment()`, `resourceGroup()` and their kin tell a template.

use super::Frame;
use super::site::not_expected;
use crate::expression::{Error, ErrorKind, Fact, Result};
use crate::refusal::see;
use crate::template::types::Kind;
use crate::template::{Extension, section};
use crate::value::{Object, Value};
use crate::{DEPLOYER, Phase, Scope, TENANT};

pub(super) fn tell(frame: &Frame, fact: Fact<'_>) -> Result<Value> {
    let scope = &frame.submission.scope;
    let subscription = || scope.subscription().map(|id| format!("/subscriptions/{id}"));
    match fact {
        Fact::Deployment => frame.remember("deployment".into(), || Ok(deployment(frame))),
        Fact::Deployer => {
            Ok(Object::of([("objectId", DEPLOYER.into()), ("tenantId", TENANT.into())]))
        }
        Fact::Tenant => {
            let tenants = frame.look_up("/tenants".into())?;
            Ok(tenants
                .member("value")
                .and_then(Value::as_array)
                .and_then(<[Value]>::first)
                .cloned()
                .unwrap_or_default())
        }
        Fact::ManagementGroup if matches!(scope, Scope::ManagementGroup(_)) => {
            frame.look_up(scope.to_string())
        }
        Fact::ManagementGroup => Err(no_metadata("MANAGEMENTGROUP")),
        Fact::Subscription => {
            frame.look_up(subscription().ok_or_else(|| no_metadata("SUBSCRIPTION"))?)
        }
        Fact::ResourceGroup => {
            frame.submission.group.clone().ok_or_else(|| not_expected("RESOURCEGROUP"))
        }
        Fact::Providers(namespace) => {
            let suffix = namespace.map(|namespace| format!("/{namespace}")).unwrap_or_default();
            frame.look_up(format!("{}/providers{suffix}", subscription().unwrap_or_default()))
        }
        Fact::Extension(alias) => {
            let extension = frame.template.extension(alias).ok_or_else(|| {
                Error::invalid(format!(
                    "The extension with the alias '{alias}' cannot be found in the template."
                ))
            })?;
            Ok(Object::of([
                ("name", extension.name.as_str().into()),
                ("version", extension.version.as_str().into()),
                ("config", frame.configuration(extension)?.into()),
            ]))
        }
        Fact::ResourceInfo(symbol) => {
            let known = frame.resource_info.get().ok_or_else(|| not_expected("resourceInfo"))?;
            known
                .get(symbol)
                .cloned()
                .ok_or_else(|| Error::invalid(crate::plan::unknown_resource(symbol)))
        }
        Fact::ExternalInput(key) => {
            let input = frame
                .submission
                .properties
                .member("externalInputs")
                .and_then(|inputs| inputs.member(key));
            input.and_then(|input| input.member("value")).cloned().ok_or_else(|| {
                Error::invalid(see(
                    format!("The deployment external input value '{key}' is not found."),
                    "arm-syntax",
                ))
            })
        }
        Fact::RoleDefinitions => {
            let path = format!(
                "{}/providers/Microsoft.Authorization/roleDefinitions",
                subscription().unwrap_or_default()
            );
            frame.fetch(path, "2022-04-01")
        }
        Fact::Locations(subscription) => {
            frame.fetch(format!("/subscriptions/{subscription}/locations"), "2022-12-01")
        }
    }
}

impl Frame<'_> {
    /// An extension's configuration, each item as `{"value": …}`.
    pub(crate) fn configuration(&self, extension: &Extension) -> Result<Object> {
        let declared =
            self.site().evaluate(extension.config.as_ref().unwrap_or(&Value::Null), 0)?;
        let given = self
            .submission
            .properties
            .member("extensionConfigs")
            .and_then(|all| all.member(&extension.alias));
        let mut configuration = Object::default();
        for (key, item) in declared.as_object().into_iter().flat_map(Object::iter) {
            let value = if extension.is_import { Some(item) } else { item.member("defaultValue") };
            value.into_iter().for_each(|value| {
                configuration.set(key.clone(), Object::of([("value", value.clone())]))
            });
        }
        for (key, item) in given.and_then(Value::as_object).into_iter().flat_map(Object::iter) {
            configuration.set(key.clone(), item.clone());
        }
        Ok(configuration)
    }

    fn look_up(&self, path: String) -> Result<Value> {
        self.remember(path.clone(), || {
            Ok(self.session.look_up(path)?.as_ref().map(Value::from).unwrap_or_default())
        })
    }

    fn fetch(&self, path: String, api_version: &str) -> Result<Value> {
        self.remember(path.clone(), || {
            Ok(self.session.import(&self.session.get(Phase::Preflight, &path, api_version)?))
        })
    }

    fn remember(&self, key: String, find: impl FnOnce() -> Result<Value>) -> Result<Value> {
        if let Some(known) = self.facts.borrow().get(&key) {
            return Ok(known.clone());
        }
        let found = find()?;
        self.facts.borrow_mut().insert(key, found.clone());
        Ok(found)
    }
}

fn no_metadata(name: &str) -> Error {
    Error::new(ErrorKind::Declaration, format!("The deployment metadata '{name}' is not valid."))
}

fn deployment(frame: &Frame) -> Value {
    let submission = &frame.submission;
    let mut properties = Object::default();
    if let Some(link) = &submission.link {
        properties.set("templateLink", link.clone());
    }
    properties.set("template", with_type_names(&submission.template));
    properties.set("parameters", submission.parameters.clone());
    if let Some(options) = submission.properties.member("expressionEvaluationOptions") {
        properties.set("expressionEvaluationOptions", options.clone());
    }
    properties.set("mode", format!("{:?}", submission.mode));
    properties.set("provisioningState", "Accepted");
    properties.set("deploymentContext", Object::default());
    let mut deployment = Object::default();
    deployment.set("name", submission.name.as_str());
    for (key, value) in submission.body.iter() {
        deployment.set(key.clone(), value.clone());
    }
    deployment.set("properties", properties);
    deployment.into()
}

/// The template as ARM gives it back, with its own spelling of the parameters' and outputs' types.
fn with_type_names(template: &Value) -> Value {
    let mut shown = template.as_object().cloned().unwrap_or_default();
    for name in ["parameters", "outputs"].into_iter().filter(|name| template.member(name).is_some())
    {
        let declarations = section(template, name);
        let respelled = declarations.iter().map(|(key, declaration)| {
            let mut members = declaration.as_object().cloned().unwrap_or_default();
            if let Some(kind) =
                declaration.member("type").and_then(Value::as_str).and_then(Kind::named)
            {
                members.set("type", kind.name());
            }
            (key.clone(), members.into())
        });
        shown.set(name, respelled.collect::<Object>());
    }
    shown.into()
}
