//! A request to ARM's deployments API. The caller makes the root's, and a module's parent makes the module's.

use armrepro_arm::{Method, Mode, Scope};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

use crate::document::Document;
use crate::expression::{Entry, Object, Offset, Value};
use crate::sources::Sources;
use crate::stack_settings::Stack;

/// The name of a root deployment, unless the caller gives another.
pub const DEFAULT_NAME: &str = "main";

/// What to deploy, where, and under which name.
#[derive(Clone, Debug)]
pub struct DeploymentRequest {
    /// The deployment's name.
    pub name: String,
    /// Where it deploys to.
    pub scope: Scope,
    /// Where ARM keeps its record. Only a deployment outside any resource group has a location.
    pub location: Option<String>,
    /// Whether resources that the template lacks are deleted.
    pub mode: Mode,
    /// The stack that deploys, or that is deleted. It chooses the deployment's name.
    pub stack: Option<Stack>,
    /// The call that is made in place of a deployment.
    pub call: Option<DirectCall>,
    /// Whether a validation gives its record, as ARM's REST API does.
    pub(crate) wants_record: bool,
    /// A module's API version.
    pub(crate) api_version: Option<String>,
    /// The members beside `properties`, such as `tags`.
    members: Object,
    /// The template, the parameters and their like. A module states its mode here too.
    properties: Object,
    /// Where a module's `properties` stand.
    pub(crate) offset: Offset,
    /// The root's template file, and the file that its parameters came from.
    files: Option<(Document, Option<Document>)>,
}

/// A client's own call to a provider, outside any deployment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct DirectCall {
    /// What it does.
    pub method: Method,
    /// A resource's id. For a `POST`, an action follows it.
    pub path: String,
    /// Its `api-version`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub api_version: String,
    /// Its body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Json>,
}

/// The values that come with a template.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    /// Entries by name: `{"value": …}`, `{"reference": …}` or `{"expression": …}`.
    pub entries: Map<String, Json>,
    /// The request's other members that a parameters file can set: those of [`Parameters::SETTINGS`].
    pub settings: Map<String, Json>,
    /// The file that they came from, so that an error can point into it.
    pub file: Option<Document>,
}

impl Parameters {
    /// The keys that [`Parameters::settings`] may have.
    pub const SETTINGS: [&str; 3] =
        ["extensionConfigs", "externalInputs", "externalInputDefinitions"];
}

impl From<Map<String, Json>> for Parameters {
    fn from(entries: Map<String, Json>) -> Parameters {
        Parameters { entries, ..Parameters::default() }
    }
}

impl DeploymentRequest {
    /// An incremental deployment of `template`, named `main`, to the default resource group.
    pub fn new(template: &Document, parameters: &Parameters) -> DeploymentRequest {
        let value_of = |members: &Map<String, Json>| -> Object {
            members.iter().map(|(key, member)| (key.as_str(), Value::from(member))).collect()
        };
        let mut properties = value_of(&parameters.settings);
        properties.set("template", template.root().clone());
        properties.set("parameters", value_of(&parameters.entries));
        DeploymentRequest {
            name: DEFAULT_NAME.into(),
            scope: Scope::default(),
            location: None,
            mode: Mode::Incremental,
            stack: None,
            call: None,
            wants_record: false,
            api_version: None,
            members: Object::default(),
            properties,
            offset: 0,
            files: Some((template.clone(), parameters.file.clone())),
        }
    }

    /// The request of a client of the REST API, which has `envelope` beside its `properties`.
    ///
    /// The settings of `parameters` may be any other properties, a `templateLink` too.
    pub fn of_client(
        template: Option<&Document>,
        parameters: &Parameters,
        envelope: &Map<String, Json>,
    ) -> DeploymentRequest {
        let absent = Document::from_json("", &Json::Null);
        let mut request = DeploymentRequest::new(template.unwrap_or(&absent), parameters);
        if parameters.entries.is_empty() {
            request.properties.remove("parameters");
        }
        request.members =
            envelope.iter().map(|(key, it)| (key.as_str(), Value::from(it))).collect();
        request.location = request.members.get("location").map(Value::plain);
        DeploymentRequest { wants_record: true, ..request }
    }

    /// The request of a module, whose evaluated members are `body`. Its `properties` stand at `offset`.
    pub(crate) fn of_module(
        name: &str,
        scope: &Scope,
        api_version: &str,
        mut body: Object,
        offset: Offset,
    ) -> DeploymentRequest {
        let properties = body.remove("properties");
        DeploymentRequest {
            name: name.into(),
            scope: scope.clone(),
            location: body.get("location").map(Value::plain),
            mode: Mode::Incremental,
            stack: None,
            call: None,
            wants_record: false,
            api_version: Some(api_version.into()),
            members: body,
            properties: properties.as_ref().and_then(Value::as_object).cloned().unwrap_or_default(),
            offset,
            files: None,
        }
    }

    /// Sets the template of a module that its parent does not evaluate.
    pub(crate) fn set_template(&mut self, template: Value) {
        self.properties.set("template", template);
    }

    /// The request's `properties`, as ARM receives them.
    pub(crate) fn properties(&self) -> Value {
        let mut properties = self.properties.clone();
        if self.files.is_some() {
            properties.set("mode", format!("{:?}", self.mode));
        }
        properties.into()
    }

    /// What the request has beside its `properties`.
    pub(crate) fn envelope(&self) -> Object {
        let mut envelope = self.members.clone();
        if let (None, Some(location)) = (envelope.get("location"), &self.location) {
            envelope.set("location", location.as_str());
        }
        envelope
    }

    /// The numbering of a run's files, which starts with this request's template.
    pub(crate) fn sources(&self) -> Sources {
        let template = self.files.as_ref().map(|(template, _)| template.clone());
        Sources::new(template.unwrap_or_else(|| Document::from_json("", &Json::Null)))
    }

    /// The request with each parameter entry at its offset in the parameters file, which joins `sources`.
    pub(crate) fn with_offsets_in(&self, sources: &Sources) -> DeploymentRequest {
        let mut request = self.clone();
        let given = self.properties.get("parameters").and_then(Value::as_object);
        let (Some((_, Some(file))), Some(given)) = (&self.files, given) else { return request };
        let shift = sources.add(file);
        let written = file.root().member("parameters").unwrap_or(file.root()).as_object();
        let mut placed = Object::with_capacity(given.len());
        for entry in given.entries() {
            let found = written.and_then(|written| written.entry(&entry.key));
            let offset = found.map_or(0, |found| found.offset + shift);
            placed.insert_entry(Entry { offset, ..entry.clone() });
        }
        request.properties.set("parameters", placed);
        request
    }
}
