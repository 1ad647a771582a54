//! What `deployment()`, `resourceGroup()` and their kin tell a template.

use armrepro_arm::{Fault, Request, Scope};

use super::Frame;
use super::site::not_expected;
use crate::expression::{Error, ErrorKind, Fact, Object, Result, Value};
use crate::message::{Message, message, see};
use crate::template::types::Kind;
use crate::template::{Extension, section};

pub(super) fn tell(frame: &Frame, fact: Fact<'_>) -> Result<Value> {
    let scope = &frame.deployment.scope;
    let subscription = || scope.subscription().map(|id| format!("/subscriptions/{id}"));
    match fact {
        Fact::Deployment => frame.remember("deployment".into(), || Ok(deployment(frame))),
        Fact::DeploymentHeading => frame.remember("heading".into(), || Ok(heading(frame).into())),
        Fact::Deployer => frame.remember("deployer".into(), || {
            Ok(Value::from(&frame.services.client.ask(Request::Deployer)?.response.body))
        }),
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
            frame.is_of_its_moment.set(true);
            frame.look_up(scope.to_string())
        }
        Fact::ManagementGroup => Err(no_metadata("MANAGEMENTGROUP")),
        Fact::Subscription => {
            frame.look_up(subscription().ok_or_else(|| no_metadata("SUBSCRIPTION"))?)
        }
        Fact::ResourceGroup => {
            frame.deployment.group.clone().ok_or_else(|| not_expected("RESOURCEGROUP"))
        }
        Fact::Providers(namespace) => {
            let suffix = namespace.map(|namespace| format!("/{namespace}")).unwrap_or_default();
            let path = format!("{}/providers{suffix}", subscription().unwrap_or_default());
            frame.share(&path, || frame.look_up(path.clone()), |_| true)
        }
        Fact::Extension(alias) => {
            let extension = frame.template.extension(alias).ok_or_else(|| {
                Error::invalid(message!(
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
            known.get(symbol).cloned().ok_or_else(|| Error::invalid(unknown_resource(symbol)))
        }
        Fact::ExternalInput(key) => {
            let input = frame
                .deployment
                .properties
                .member("externalInputs")
                .and_then(|inputs| inputs.member(key));
            let definitions = frame.deployment.properties.member("externalInputDefinitions");
            input.and_then(|input| input.member("value")).cloned().ok_or_else(|| {
// A client such as the Azure CLI works the value out from the definition, and sends it along.
if let Some(definition) = definitions.and_then(|all| all.member(key)) {
let kind = definition.member("kind").map(Value::plain).unwrap_or_default();
let feature = format!("the external input '{key}' of kind '{kind}'; give its value under externalInputs in the parameters file");
return Fault::Unsupported(feature).into();
}
                Error::invalid(see(
                    message!("The deployment external input value '{key}' is not found."),
                    "arm-syntax",
                ))
            })
        }
        Fact::RoleDefinitions => {
            let path = format!(
                "{}/providers/Microsoft.Authorization/roleDefinitions",
                subscription().unwrap_or_default()
            );
            // A list that mocks give is asked for by each deployment, as ARM does.
            let is_built_in = |roles: &Value| roles.member("isPartial").is_some();
            frame.share(&path, || frame.fetch(path.clone(), "2022-04-01"), is_built_in)
        }
        Fact::Locations(subscription) => {
            frame.fetch(format!("/subscriptions/{subscription}/locations"), "2022-12-01")
        }
    }
}

impl Frame {
    /// An extension's configuration, each item as `{"value": …}`.
    pub(crate) fn configuration(&self, extension: &Extension) -> Result<Object> {
        let declared =
            self.site().evaluate(extension.config.as_ref().unwrap_or(&Value::Null), 0)?;
        let given = self
            .deployment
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
            Ok(self.services.client.look_up(path)?.as_ref().map(Value::from).unwrap_or_default())
        })
    }

    fn fetch(&self, path: String, api_version: &str) -> Result<Value> {
        self.is_of_its_moment.set(true);
        self.remember(path.clone(), || {
            Ok(self.services.client.import(&self.services.client.get(&path, api_version)?))
        })
    }

    /// What `find` gives, which is kept for the whole run if it `lasts`.
    fn share(
        &self,
        path: &str,
        find: impl FnOnce() -> Result<Value>,
        lasts: fn(&Value) -> bool,
    ) -> Result<Value> {
        if let Some(known) = self.services.registries.borrow().get(path) {
            return Ok(known.clone());
        }
        let found = find()?;
        if lasts(&found) {
            self.services.registries.borrow_mut().insert(path.into(), found.clone());
        }
        Ok(found)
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
    Error::new(ErrorKind::Declaration, message!("The deployment metadata '{name}' is not valid."))
}

fn deployment(frame: &Frame) -> Value {
    let deployment = &frame.deployment;
    let mut properties = Object::default();
    if let Some(link) = &deployment.link {
        properties.set("templateLink", link.clone());
    }
    let template = match frame.template.value.address() == deployment.template.address() {
        true => frame.template.shown.get_or_init(|| with_type_names(&deployment.template)).clone(),
        // A lazy frame's template lacks some sections.
        false => with_type_names(&deployment.template),
    };
    properties.set("template", template);
    properties.set("parameters", deployment.parameters.clone());
    if let Some(options) = deployment.properties.member("expressionEvaluationOptions") {
        properties.set("expressionEvaluationOptions", options.clone());
    }
    properties.set("mode", format!("{:?}", deployment.mode));
    properties.set("provisioningState", "Accepted");
    properties.set("deploymentContext", Object::default());
    let mut shown = heading(frame);
    shown.set("properties", properties);
    shown.into()
}

fn heading(Frame { deployment, .. }: &Frame) -> Object {
    let mut shown = Object::default();
    shown.set("name", deployment.name.as_str());
    for (key, value) in deployment.envelope.iter() {
        shown.set(key.clone(), value.clone());
    }
    shown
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

pub(crate) fn unknown_resource(word: &str) -> Message {
    see(message!("The template resource '{word}' is not found."), "arm-syntax")
}
