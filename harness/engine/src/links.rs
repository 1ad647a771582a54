//! Templates and parameters that a module names by address, by template spec or by relative path.

use armrepro_arm::name::same;
use armrepro_arm::{Request, ResourceId};

use crate::cause::Missing;
use crate::expression::{Object, Value};
use crate::message::{Message, message, see};
use crate::refusal::{Result, Stop};
use crate::services::Services;
use crate::template::members::stated;

/// The template of the module `name`, and the link by which it came, if any.
pub(crate) fn template(
    services: &Services,
    name: &str,
    properties: &Value,
    parent: Option<&Value>,
) -> Result<(Value, Option<Value>)> {
    let link = match (stated(properties, "template"), stated(properties, "templateLink")) {
        (Some(template), None) => return Ok((template.clone(), None)),
        (None, Some(link)) => resolve(&link.unmarked(), parent)?,
        (Some(_), Some(_)) => {
            return Err(refuse(
                name,
                "cannot have both the TemplateLink and Template property set. Please use one or \
                 the other.",
            ));
        }
        (None, None) => {
            return Err(refuse(
                name,
                "must have either the TemplateLink or Template property set.",
            ));
        }
    };
    let template = match (text(&link, "uri"), text(&link, "id")) {
        (Some(_), None) => download(services, &link)?,
        (None, Some(id)) => from_spec(services, id, text(&link, "relativePath"))?,
        (Some(_), Some(_)) => {
            return Err(refuse_link(
                name,
                "cannot have both the TemplateLink Id and TemplateLink Uri property set. Please \
                 use one or the other.",
            ));
        }
        (None, None) => {
            return Err(refuse_link(
                name,
                "must specify either the TemplateLink Uri or TemplateLink Id property.",
            ));
        }
    };
    services
        .shapes
        .check_template(&services.sources, &template)
        .map_err(|error| Stop::unparsed(error.message))?;
    if let Some((actual, wanted)) = differing_versions(&template, &link) {
        let text = message!(
            "The content version contained in the template '{actual}' does not match the content \
             version found in the deployment object's TemplateLink property '{wanted}'."
        );
        return Err(Stop::new("InvalidDeployment", see(text, "arm-syntax")));
    }
    Ok((template, Some(link)))
}

/// The parameter entries of the module `name`.
pub(crate) fn parameters(services: &Services, name: &str, properties: &Value) -> Result<Object> {
    match (stated(properties, "parameters"), stated(properties, "parametersLink")) {
        (_, None) => Ok(entries(properties)),
        (None, Some(link)) => linked_parameters(services, &link.unmarked()),
        (Some(_), Some(_)) => Err(refuse(
            name,
            "cannot have both the ParameterLink and Parameter property set. Please use one or \
             the other.",
        )),
    }
}

fn linked_parameters(services: &Services, link: &Value) -> Result<Object> {
    let file = download(services, link)?;
    let Some((actual, wanted)) = differing_versions(&file, link) else { return Ok(entries(&file)) };
    let text = message!(
        "The content version '{actual}' contained in the parameters file does not match the \
         content version found in the deployment object's ParameterLink property '{wanted}'."
    );
    Err(Stop::new("InvalidDeployment", see(text, "arm-create-parameter-file")))
}

/// The `contentVersion` of a linked `file` and the one that its `link` asks for, if both state one and they differ.
fn differing_versions(file: &Value, link: &Value) -> Option<(String, String)> {
    let wanted = link.member("contentVersion")?.plain();
    let actual = file.member("contentVersion")?.plain();
    (!same(&actual, &wanted)).then_some((actual, wanted))
}

fn entries(holder: &Value) -> Object {
    holder.member("parameters").and_then(Value::as_object).cloned().unwrap_or_default()
}

/// A `relativePath` with no template spec beside it continues the link by which its parent came.
fn resolve(link: &Value, parent: Option<&Value>) -> Result<Value> {
    let is_relative = text(link, "id").is_none();
    let Some(path) = text(link, "relativePath").filter(|_| is_relative) else {
        return Ok(link.clone());
    };
    let Some(parent) = parent else {
        let text = message!(
            "The relative path '{path}' could not be resolved.  Please ensure the parent \
             deployment references either an external URI or a template spec ID.  The \
             relativePath property cannot be used when creating a template deployment with a \
             local file."
        );
        return Err(Stop::new("InvalidTemplateSpec", text));
    };
    let mut resolved = parent.as_object().cloned().unwrap_or_default();
    resolved.remove("contentVersion");
    match text(parent, "uri") {
        Some(uri) => resolved.set("uri", beside(uri.split('?').next().unwrap_or_default(), path)),
        None => resolved
            .set("relativePath", beside(text(parent, "relativePath").unwrap_or_default(), path)),
    }
    Ok(resolved.into())
}

/// The file at `path`, seen from the folder of `file`.
fn beside(file: &str, path: &str) -> String {
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

fn download(services: &Services, link: &Value) -> Result<Value> {
    let link_address = text(link, "uri").unwrap_or_default();
    let mut uri = link_address.to_string();
    if !uri
        .split_once("://")
        .is_some_and(|(scheme, _)| same(scheme, "https") || same(scheme, "http"))
    {
        let text = message!(
            "The provided content link '{uri}' is invalid or not supported. Content link must be \
             an absolute URI not referencing local host or UNC path."
        );
        return Err(Stop::new("InvalidContentLink", text));
    }
    if let Some(query) = text(link, "queryString") {
        uri = format!("{uri}?{}", query.trim_start_matches('?'));
    }
    let response = services.client.ask(Request::Link { uri: uri.clone() })?.response;
    if response.status == 200 {
        return Ok(services.sources.add_linked(link_address, &response.body));
    }
    let text = message!(
        "Unable to download deployment content from '{uri}'. The tracking Id is '{}'.",
        services.support_id("tracking")
    );
    Err(Stop::new("InvalidContentLink", see(text, "arm-deploy-resources"))
        .missing(Missing::Link(uri)))
}

fn from_spec(services: &Services, id: &str, path: Option<&str>) -> Result<Value> {
    if !ResourceId::parse(id)
        .is_some_and(|id| same(&id.resource_type(), "Microsoft.Resources/templateSpecs/versions"))
    {
        let text = message!("The template link ID '{id}' is not a valid template spec version.");
        return Err(Stop::new("InvalidTemplateSpec", see(text, "arm-syntax")));
    }
    let answer = services.client.get(id, "2021-05-01")?;
    let unavailable = |what: String| {
        let text = message!(
            "{} Diagnostic information: timestamp '{}', tracking Id '{}', request correlation Id \
             '{}'.",
            see(
                message!("Unable to retrieve the template {what} from the resource ID '{id}'."),
                "arm-deploy-resources"
            ),
            services.client.now().timestamp().strftime("%Y%m%dT%H%M%SZ"),
            services.support_id("tracking"),
            services.support_id("correlation")
        );
        Stop::new("InvalidTemplateSpec", text).on_call(answer.call)
    };
    if answer.response.status != 200 {
        return Err(unavailable("content".into()));
    }
    let spec = services.sources.add_linked(id, &answer.response.body["properties"]);
    let Some(path) = path else {
        let lacking = "Required property 'mainTemplate' not found in JSON. Path 'properties', line 0, \
             position 0.";
        return spec
            .member("mainTemplate")
            .cloned()
            .ok_or_else(|| Stop::unparsed(lacking).on_call(answer.call));
    };
    let linked = spec.member("linkedTemplates").and_then(Value::as_array).unwrap_or_default();
    let found = linked
        .iter()
        .find(|artifact| text(artifact, "path").is_some_and(|own| same(&beside("", own), path)));
    found
        .and_then(|artifact| artifact.member("template"))
        .cloned()
        .ok_or_else(|| unavailable(format!("artifact '{path}'")))
}

fn text<'v>(object: &'v Value, key: &str) -> Option<&'v str> {
    object.member(key).and_then(Value::as_str).filter(|text| !text.is_empty())
}

fn refuse(name: &str, complaint: &'static str) -> Stop {
    Stop::new("InvalidDeployment", about(name, complaint))
}

fn refuse_link(name: &str, complaint: &'static str) -> Stop {
    Stop::new("InvalidTemplate", about(name, complaint))
}

fn about(name: &str, complaint: &'static str) -> Message {
    let text = Message::from(complaint).wrap(|text| format!("The deployment '{name}' {text}"));
    see(text, "arm-module")
}
