//! A request that ARM has accepted, the root's or a module's, and the checks of the request itself.

use std::rc::Rc;

use armrepro_arm::name::same;
use armrepro_arm::resource_type::DEPLOYMENTS;
use armrepro_arm::{ArmError, DEFAULT_LOCATION, Fault, Mode, Scope};
use serde_json::json;

use crate::cause::{Missing, Part};
use crate::client::Client;
use crate::expression::{Object, Offset, Value};
use crate::limits::MODULE_DEPTH;
use crate::links;
use crate::message::{message, see};
use crate::refusal::{ModuleChain, Result, Stop};
use crate::request::DeploymentRequest;
use crate::services::Services;
use crate::template::members::{Unreadable, stated};

const LONGEST_NAME: usize = 64;
const LARGEST_REQUEST: u32 = 4 << 20;

/// A deployment whose request is well formed, with its template and parameters at hand.
#[derive(Clone)]
pub(crate) struct Deployment {
    pub(crate) name: String,
    pub(crate) id: String,
    pub(crate) scope: Scope,
    pub(crate) mode: Mode,
    /// A module's. The root is deployed with the newest.
    pub(crate) api_version: Option<String>,
    /// What the request has beside its `properties`, such as `location` and `tags`.
    pub(crate) envelope: Object,
    pub(crate) properties: Value,
    pub(crate) template: Value,
    /// The parameter entries, by name.
    pub(crate) parameters: Object,
    /// The `templateLink` by which the template came, with its address made whole.
    pub(crate) link: Option<Value>,
    /// What `resourceGroup()` gives. The caller finds a module's.
    pub(crate) group: Option<Value>,
    /// The modules that lead here, this one included.
    pub(crate) modules: ModuleChain,
    /// The start of the run and the ids of those modules. No other deployment has the same.
    pub(crate) lineage: Rc<str>,
}

/// Why a module's request is being read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    /// Its parent is being validated or predicted. ARM is lenient then, and leaves the name unchecked.
    Expansion,
    /// It is starting, as the root always is.
    Start,
}

impl Deployment {
    /// Accepts the request that a run begins with.
    pub(crate) fn root(services: &Services, request: &DeploymentRequest) -> Result<Deployment> {
        let mut request = request.with_offsets_in(&services.sources);
        let scope = &request.scope;
        check_shape(services, &request, Occasion::Start)?;
        let group = match scope.resource_group() {
            Some(_) => {
                Some(find_group(&services.client, scope)?.ok_or_else(|| missing_group(scope))?)
            }
            None if request.mode == Mode::Complete => {
                let text = "Specified deployment mode 'Complete' is not supported for deployment at the \
                     current scope.";
                return Err(Stop::new("InvalidDeployment", see(text, "deployment-modes")));
            }
            None => None,
        };
        // A deployment to a resource group is kept where that group is, so clients send no location.
        request.location =
            group.is_none().then(|| request.location.unwrap_or(DEFAULT_LOCATION.into()));
        let lineage = services.client.now().0.to_string().into();
        Ok(Deployment { group, lineage, ..Deployment::new(services, request, None)? })
    }

    /// Accepts the request of one of this deployment's modules, which is declared at `offset`.
    pub(crate) fn module(
        &self,
        services: &Services,
        request: DeploymentRequest,
        (part, offset): (Part, Offset),
        occasion: Occasion,
    ) -> Result<Deployment> {
        let accept = || {
            check_shape(services, &request, occasion)?;
            check_module(&request)?;
            if self.modules.len() >= MODULE_DEPTH {
                let limit = format!("modules are nested more than {MODULE_DEPTH} deep");
                return Err(Fault::Limit(limit).into());
            }
            Deployment::new(services, request, self.link.as_ref())
        };
        let module = accept().map_err(|stop| stop.at(part.clone(), offset))?;
        Ok(Deployment {
            modules: self.modules.iter().cloned().chain([(part, offset)]).collect(),
            lineage: [&self.lineage, &*module.id].concat().into(),
            ..module
        })
    }

    /// Whether `other` was made from the same request, for the same declaration and the same group.
    pub(crate) fn is_identical(&self, other: &Deployment) -> bool {
        let are_identical = |one: &Option<Value>, other: &Option<Value>| match (one, other) {
            (Some(one), Some(other)) => one.is_identical(other),
            _ => one.is_none() && other.is_none(),
        };
        self.lineage == other.lineage
            && self.modules == other.modules
            && self.api_version == other.api_version
            && self.template.address() == other.template.address()
            && self.envelope.is_identical(&other.envelope)
            && self.properties.is_identical(&other.properties)
            && self.parameters.is_identical(&other.parameters)
            && are_identical(&self.link, &other.link)
            && are_identical(&self.group, &other.group)
    }

    /// Fetches what the request links to. `parent_link` is where its parent's template came from.
    fn new(
        services: &Services,
        request: DeploymentRequest,
        parent_link: Option<&Value>,
    ) -> Result<Deployment> {
        check_location(&services.client, &request)?;
        let (envelope, properties) = (request.envelope(), request.properties());
        if stated(&properties, "provisioningState").is_some() {
            let text = see("The deployment definition is invalid.", "arm-deploy-resources");
            return Err(Stop::new("InvalidDeployment", text));
        }
        let DeploymentRequest { name, scope, mode, api_version, .. } = request;
        let (template, link) = links::template(services, &name, &properties, parent_link)?;
        let parameters = links::parameters(services, &name, &properties)?;
        check_entries(&parameters)?;
        Ok(Deployment {
            id: format!("{scope}/providers/{DEPLOYMENTS}/{name}"),
            name,
            scope,
            mode,
            api_version,
            envelope,
            properties,
            template,
            parameters,
            link,
            group: None,
            modules: ModuleChain::default(),
            lineage: Rc::default(),
        })
    }
}

/// The resource group that `scope` names, as `resourceGroup()` gives it, if it exists by now.
pub(crate) fn find_group(client: &Client, scope: &Scope) -> Result<Option<Value>, Fault> {
    if let Some(group) = client.look_up(scope.to_string())? {
        return Ok(Some(Value::from(&group)));
    }
    let response = client.get(&scope.to_string(), "2021-04-01")?.response;
    Ok((response.status == 200).then(|| Value::from(&response.body)))
}

pub(crate) fn missing_group(scope: &Scope) -> Stop {
    let name = scope.resource_group().unwrap_or_default();
    Stop::new("ResourceGroupNotFound", message!("Resource group '{name}' could not be found."))
        .missing(Missing::Resource(scope.to_string()))
}

/// Outside a resource group, a deployment's name keeps the location of its first use.
fn check_location(client: &Client, request: &DeploymentRequest) -> Result<()> {
    let DeploymentRequest { name, scope, location: Some(location), .. } = request else {
        return Ok(());
    };
    let id = format!("{scope}/providers/{DEPLOYMENTS}/{name}");
    if client.look_up(id.clone())?.is_none_or(|earlier| earlier["location"] == **location) {
        return Ok(());
    }
    let answer = client.admit(&id, json!({"location": location}))?;
    match answer.response.status {
        200 => Ok(()),
        _ => Err(Stop::from(ArmError::from_json(&answer.response.body)).on_call(answer.call)),
    }
}

/// Checks what ARM does as it reads a request: its size, its name, and each member's type.
fn check_shape(services: &Services, request: &DeploymentRequest, occasion: Occasion) -> Result<()> {
    let (name, properties) = (&request.name, request.properties());
    let is_starting = occasion == Occasion::Start;
    if is_starting {
        check_size(&properties)?;
        check_name(name)?;
    }
    let checked =
        services.shapes.check_request(&services.sources, &properties, request.offset, is_starting);
    checked.map_err(|Unreadable { message, offset }| match occasion {
        Occasion::Start => {
            let message = message.wrap(|text| {
                format!("The request content was invalid and could not be deserialized: '{text}'.")
            });
            Stop::new("InvalidRequestContent", message).at(Part::Request, offset)
        }
        Occasion::Expansion => {
            let message = message.wrap(|text| {
                format!("The nested deployment '{name}' failed validation: '{text}'.")
            });
            Stop::new("InvalidTemplate", message).at_offset(offset)
        }
    })
}

/// The size is that of the compact JSON, which is what the Azure CLI sends.
fn check_size(properties: &Value) -> Result<()> {
    if properties.summary().size <= LARGEST_REQUEST {
        return Ok(());
    }
    Err(Stop::new(
        "RequestContentTooLarge",
        "The request content size exceeds the maximum size of 4 MB.",
    ))
}

fn check_name(name: &str) -> Result<()> {
    let length = name.encode_utf16().count();
    let mut invalid: Vec<char> = Vec::new();
    for letter in
        name.chars().filter(|letter| !letter.is_alphanumeric() && !"-_.()".contains(*letter))
    {
        if !invalid.contains(&letter) {
            invalid.push(letter);
        }
    }
    let complaint = if length > LONGEST_NAME {
        message!("has a length of '{length}' which exceeds the maximum length of '{LONGEST_NAME}'.")
    } else if !invalid.is_empty() {
        let invalid = String::from_iter(invalid);
        message!(
            "has these invalid characters: '{invalid}'. The name can only be a letter, digit, \
             '-', '.' or '_'."
        )
    } else {
        return Ok(());
    };
    let text = complaint.wrap(|text| format!("The provided deployment name '{name}' {text}"));
    Err(Stop::new("InvalidDeployment", see(text, "arm-deploy-resources")))
}

fn check_module(request: &DeploymentRequest) -> Result<()> {
    let (DeploymentRequest { name, scope, location, .. }, properties) =
        (request, request.properties());
    let mode = properties.member("mode").and_then(Value::as_str).unwrap_or_default();
    if !same(mode, "Incremental") {
        let text = message!(
            "Specified deployment mode '{mode}' is not supported for nested deployment '{name}'."
        );
        return Err(Stop::new("InvalidNestedDeploymentMode", see(text, "arm-module")));
    }
    if stated(&properties, "onErrorDeployment").is_some() {
        let text = "The deployment definition is invalid; the 'OnErrorDeployment' property can't be \
             used in a nested deployment.";
        return Err(Stop::new("InvalidOnErrorDeployment", see(text, "arm-redeploy")));
    }
    let has_location = location.as_ref().is_some_and(|location| !location.is_empty());
    let text = match (scope.resource_group(), has_location) {
        (Some(_), true) => {
            message!("The 'location' property is not allowed for '{name}' at resource group scope.")
        }
        (None, false) => message!("The 'location' property must be specified for '{name}'."),
        _ => return Ok(()),
    };
    Err(Stop::new("InvalidDeployment", see(text, "arm-deployment-subscription")))
}

fn check_entries(parameters: &Object) -> Result<()> {
    let has_twins = parameters.has_keys_differing_in_case();
    for entry in parameters.entries() {
        let (name, help) =
            (&entry.key, "Please see https://aka.ms/arm-create-parameter-file for details.");
        let (code, text) = if name.is_empty() {
            (
                "InvalidDeploymentParameterKey",
                message!("One of the deployment parameters has an empty key. {help}"),
            )
        } else if entry.value.is_null() {
            (
                "InvalidDeploymentParameter",
                message!("The deployment parameter '{name}' has an empty definition. {help}"),
            )
        } else if has_twins
            && parameters
                .entries()
                .iter()
                .find(|other| same(&other.key, name))
                .is_some_and(|first| first.key != *name)
        {
            let text = message!(
                "The deployment parameters are using case sensitive names. The error parameter \
                 name(s): {name}."
            );
            ("CaseSensitiveDeploymentParameterNamesFound", see(text, "arm-syntax-parameters"))
        } else if entry.value.member("type").is_some() {
            (
                "InvalidDeploymentParameterType",
                message!(
                    "The type of deployment parameter '{name}' should not be specified. {help}"
                ),
            )
        } else {
            continue;
        };
        return Err(Stop::new(code, text).at(Part::Parameter(name.to_string()), entry.offset));
    }
    Ok(())
}
