//! A request to ARM's deployments API, the root's or a module's, and the checks of the request itself.

use serde_json::Value as Json;

use crate::ids::deployment_id;
use crate::limits::MODULE_DEPTH;
use crate::links;
use crate::plan::Resource;
use crate::refusal::{Result, Stop, place, see};
use crate::session::Session;
use crate::template::members::{self, Unreadable};
use crate::value::{Object, Offset, Value, same};
use crate::{DEFAULT_LOCATION, Deployment, Fault, Missing, Mode, Phase, Place, Scope};

const LONGEST_NAME: usize = 64;
const LARGEST_REQUEST: u32 = 4 << 20;

#[derive(Clone)]
pub(crate) struct Submission {
    pub(crate) name: String,
    pub(crate) id: String,
    pub(crate) scope: Scope,
    pub(crate) mode: Mode,
    /// A module's. The root is deployed with the newest.
    pub(crate) api_version: Option<String>,
    /// `location` and `tags`.
    pub(crate) body: Object,
    pub(crate) properties: Value,
    pub(crate) template: Value,
    /// The parameter entries, by name.
    pub(crate) parameters: Object,
    /// The `templateLink` by which the template came, with its address made whole.
    pub(crate) link: Option<Value>,
    /// What `resourceGroup()` gives.
    pub(crate) group: Option<Value>,
    /// The modules that lead here, outermost first, this one included.
    pub(crate) modules: Vec<Place>,
}

/// Why a module's request is being read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    /// Its parent is being validated or predicted.
    Expansion,
    /// It is starting.
    Start,
}

impl Submission {
    pub(crate) fn root(session: &Session, deployment: &Deployment) -> Result<Submission> {
        let Deployment { template, parameters, scope, mode, .. } = deployment;
        let parameters: Object =
            parameters.iter().map(|(name, entry)| (name.as_str(), Value::from(entry))).collect();
        let properties = Object::of([
            ("template", template.root.clone()),
            ("parameters", parameters.clone().into()),
            ("mode", format!("{mode:?}").into()),
        ]);
        check_size(&properties)?;
        members::check_request(session, &properties, 0, true).map_err(unreadable)?;
        let mut body = Object::default();
        let group = match scope.resource_group() {
            Some(_) => Some(find_group(session, scope)?.ok_or_else(|| missing_group(scope))?),
            None if *mode == Mode::Complete => {
                let text = "Specified deployment mode 'Complete' is not supported for deployment at the \
                     current scope.";
                return Err(Stop::new("InvalidDeployment", see(text, "deployment-modes")));
            }
            None => {
                body.set("location", DEFAULT_LOCATION);
                None
            }
        };
        check_entries(&parameters)?;
        Ok(Submission {
            name: "main".into(),
            id: deployment_id(scope, "main"),
            scope: scope.clone(),
            mode: *mode,
            api_version: None,
            body,
            properties,
            template: template.root.clone(),
            parameters,
            link: None,
            group,
            modules: Vec::new(),
        })
    }

    /// The request of `module`, given its evaluated members. The caller finds its resource group.
    pub(crate) fn module(
        &self,
        session: &Session,
        module: &Resource,
        body: &Object,
        occasion: Occasion,
    ) -> Result<Submission> {
        let (label, offset) = (format!("module '{}'", module.label()), module.declaration.offset);
        let mut submission = self
            .read_module(session, module, body, occasion)
            .map_err(|stop| stop.at(&label, offset))?;
        submission.modules.push(place(label, offset));
        if submission.modules.len() > MODULE_DEPTH {
            return Err(
                Fault::Limit(format!("modules are nested more than {MODULE_DEPTH} deep")).into()
            );
        }
        Ok(submission)
    }

    fn read_module(
        &self,
        session: &Session,
        module: &Resource,
        body: &Object,
        occasion: Occasion,
    ) -> Result<Submission> {
        let name = &module.name;
        let mut body = body.clone();
        let mut properties = body
            .remove("properties")
            .as_ref()
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default();
        if let Some(template) = &module.template {
            properties.set("template", template.clone());
        }
        let properties = Value::from(properties);
        if occasion == Occasion::Start {
            check_size(&properties)?;
            check_name(name)?;
        }
        let offset: Offset = module.declaration.entry("properties").map_or(0, |entry| entry.offset);
        members::check_request(session, &properties, offset, occasion == Occasion::Start).map_err(
            |error| match occasion {
                Occasion::Start => unreadable(error),
                Occasion::Expansion => {
                    let text = format!(
                        "The nested deployment '{name}' failed validation: '{}'.",
                        error.message
                    );
                    Stop::new("InvalidTemplate", text).at("", error.offset)
                }
            },
        )?;
        check_module(name, &module.id.scope, &body, &properties)?;
        let (template, link) = links::template(session, name, &properties, self.link.as_ref())?;
        let parameters = links::parameters(session, name, &properties)?;
        check_entries(&parameters)?;
        Ok(Submission {
            name: name.clone(),
            id: module.full_id.clone(),
            scope: module.id.scope.clone(),
            mode: Mode::Incremental,
            api_version: Some(module.api_version.clone()),
            body,
            properties,
            template,
            parameters,
            link,
            group: None,
            modules: self.modules.clone(),
        })
    }
}

/// The resource group that `scope` names, as `resourceGroup()` gives it, if it exists by now.
pub(crate) fn find_group(session: &Session, scope: &Scope) -> Result<Option<Value>, Fault> {
    let found: Option<Json> = match session.look_up(scope.to_string())? {
        Some(group) => Some(group),
        None => {
            let response =
                session.get(Phase::Preflight, &scope.to_string(), "2021-04-01")?.response;
            (response.status == 200).then_some(response.body)
        }
    };
    Ok(found.as_ref().map(Value::from))
}

/// What `resourceGroup()` will give once a template's `group` is written.
pub(crate) fn declared_group(group: &Resource) -> Value {
    let mut shown = Object::default();
    shown.set("id", group.full_id.as_str());
    shown.set("name", group.name.as_str());
    shown.set("type", crate::ids::RESOURCE_GROUPS);
    for (key, value) in group.body.iter() {
        shown.set(key.clone(), value.clone());
    }
    shown.set("properties", Object::of([("provisioningState", "Succeeded".into())]));
    shown.into()
}

pub(crate) fn missing_group(scope: &Scope) -> Stop {
    let name = scope.resource_group().unwrap_or_default();
    Stop::new("ResourceGroupNotFound", format!("Resource group '{name}' could not be found."))
        .missing(Missing::ResourceGroup(scope.to_string()))
}

fn unreadable(error: Unreadable) -> Stop {
    let text = format!(
        "The request content was invalid and could not be deserialized: '{}'.",
        error.message
    );
    Stop::new("InvalidRequestContent", text).at("the request", error.offset)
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
        format!("has a length of '{length}' which exceeds the maximum length of '{LONGEST_NAME}'.")
    } else if !invalid.is_empty() {
        let invalid = String::from_iter(invalid);
        format!(
            "has these invalid characters: '{invalid}'. The name can only be a letter, digit, \
             '-', '.' or '_'."
        )
    } else {
        return Ok(());
    };
    let text = format!("The provided deployment name '{name}' {complaint}");
    Err(Stop::new("InvalidDeployment", see(text, "arm-deploy-resources")))
}

fn check_module(name: &str, scope: &Scope, body: &Object, properties: &Value) -> Result<()> {
    let mode = properties.member("mode").and_then(Value::as_str).unwrap_or_default();
    if !same(mode, "Incremental") {
        let text = format!(
            "Specified deployment mode '{mode}' is not supported for nested deployment '{name}'."
        );
        return Err(Stop::new("InvalidNestedDeploymentMode", see(text, "arm-module")));
    }
    if properties.member("onErrorDeployment").is_some() {
        let text = "The deployment definition is invalid; the 'OnErrorDeployment' property can't be \
             used in a nested deployment.";
        return Err(Stop::new("InvalidDeployment", see(text, "arm-redeploy")));
    }
    let has_location = body.get("location").is_some_and(|location| location.as_str() != Some(""));
    let text = match (scope.resource_group(), has_location) {
        (Some(_), true) => {
            format!("The 'location' property is not allowed for '{name}' at resource group scope.")
        }
        (None, false) => format!("The 'location' property must be specified for '{name}'."),
        _ => return Ok(()),
    };
    Err(Stop::new("InvalidDeployment", see(text, "arm-deployment-subscription")))
}

fn check_entries(parameters: &Object) -> Result<()> {
    for entry in parameters.entries() {
        let (name, help) =
            (&entry.key, "Please see https://aka.ms/arm-create-parameter-file for details.");
        let (code, text) = if name.is_empty() {
            (
                "InvalidDeploymentParameterKey",
                format!("One of the deployment parameters has an empty key. {help}"),
            )
        } else if entry.value.is_null() {
            (
                "InvalidDeploymentParameter",
                format!("The deployment parameter '{name}' has an empty definition. {help}"),
            )
        } else if parameters
            .entries()
            .iter()
            .find(|other| same(&other.key, name))
            .is_some_and(|first| first.key != *name)
        {
            let text = format!(
                "The deployment parameters are using case sensitive names. The error parameter \
                 name(s): {name}."
            );
            ("CaseSensitiveDeploymentParameterNamesFound", see(text, "arm-syntax-parameters"))
        } else if entry.value.member("type").is_some() {
            (
                "InvalidDeploymentParameterType",
                format!(
                    "The type of deployment parameter '{name}' should not be specified. {help}"
                ),
            )
        } else {
            continue;
        };
        return Err(Stop::new(code, text).at(format!("parameter '{name}'"), entry.offset));
    }
    Ok(())
}
