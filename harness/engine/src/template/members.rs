//! The members that each part of a request may have, checked as ARM's deserialiser checks them.
//!
//! The messages are that deserialiser's, so they name ARM's own .NET types.

use crate::session::Session;
use crate::value::{Entry, Offset, Value, same};

use super::types::Kind;

/// Why a value cannot be read, and where it stands.
pub(crate) struct Unreadable {
    pub(crate) message: String,
    pub(crate) offset: Offset,
}

impl Unreadable {
    pub(crate) fn new(
        session: &Session,
        complaint: &str,
        path: &str,
        offset: Offset,
    ) -> Unreadable {
        let (line, column) = session.position(offset);
        let space = if complaint.ends_with('\n') { "" } else { " " };
        Unreadable {
            message: format!("{complaint}{space}Path '{path}', line {line}, position {column}."),
            offset,
        }
    }
}

/// What a member may hold. Null is always allowed, and counts as absent.
#[derive(Clone, Copy)]
enum Shape {
    Any,
    /// Anything but an object or an array.
    Text,
    /// A boolean, and not an expression.
    Truth,
    /// The name of a deployment mode.
    Mode,
    /// The name of a parameter type.
    TypeName,
    /// An array, with the .NET type that ARM reads it into.
    List(&'static Shape, &'static str),
    /// An object with free keys.
    Map(&'static Shape, &'static str),
    /// An object with these members, of which the first so many are required.
    Record(&'static Record),
    /// An array in version 1, and an object with symbolic names.
    Resources,
    /// A type, wherever one may nest in another; `true` and `false` too.
    Schema,
}

struct Record {
    name: &'static str,
    required: usize,
    members: &'static [(&'static str, Shape)],
    /// Whether it has the members of a type as well.
    typed: bool,
}

use Shape::{Any, List, Map, Resources, Schema, Text, TypeName};

const fn record(
    name: &'static str,
    required: usize,
    members: &'static [(&'static str, Shape)],
) -> Record {
    Record { name, required, members, typed: false }
}

const fn typed(name: &'static str, members: &'static [(&'static str, Shape)]) -> Record {
    Record { name, required: 0, members, typed: true }
}

const TEMPLATE: Record = record(
    "Template",
    3,
    &[
        ("$schema", Text),
        ("contentVersion", Text),
        ("resources", Resources),
        ("languageVersion", Text),
        ("apiProfile", Text),
        ("metadata", Any),
        (
            "definitions",
            Map(
                &Shape::Record(&DEFINITION),
                "Azure.Deployments.Core.Definitions.Schema.TemplateTypeDefinition",
            ),
        ),
        (
            "parameters",
            Map(
                &Shape::Record(&PARAMETER),
                "Azure.Deployments.Core.Definitions.Schema.TemplateInputParameter",
            ),
        ),
        (
            "variables",
            Map(
                &Any,
                "Azure.Deployments.Core.Entities.TemplateGenericProperty`1[Newtonsoft.Json.Linq.JToken]",
            ),
        ),
        (
            "functions",
            List(
                &Shape::Record(&NAMESPACE),
                "Azure.Deployments.Core.Definitions.Schema.TemplateFunctionNamespace",
            ),
        ),
        (
            "outputs",
            Map(
                &Shape::Record(&OUTPUT),
                "Azure.Deployments.Core.Definitions.Schema.TemplateOutputParameter",
            ),
        ),
        (
            "imports",
            Map(
                &Shape::Record(&IMPORT),
                "Azure.Deployments.Core.Definitions.Schema.TemplateImport",
            ),
        ),
        (
            "extensions",
            Map(
                &Shape::Record(&EXTENSION),
                "Azure.Deployments.Core.Definitions.Schema.TemplateExtension",
            ),
        ),
        (
            "asserts",
            Map(
                &Any,
                "Azure.Deployments.Core.Entities.TemplateGenericProperty`1[Newtonsoft.Json.Linq.JToken]",
            ),
        ),
    ],
);

const TYPE: &[(&str, Shape)] = &[
    ("type", TypeName),
    ("$ref", Text),
    ("nullable", Text),
    ("metadata", Any),
    ("allowedValues", List(&Any, "Newtonsoft.Json.Linq.JToken")),
    ("minValue", Text),
    ("maxValue", Text),
    ("minLength", Text),
    ("maxLength", Text),
    (
        "properties",
        Map(&Schema, "Azure.Deployments.Core.Definitions.Schema.TemplateTypeDefinition"),
    ),
    ("additionalProperties", Schema),
    ("items", Schema),
    (
        "prefixItems",
        List(&Schema, "Azure.Deployments.Core.Definitions.Schema.TemplateTypeDefinition"),
    ),
    ("discriminator", Shape::Record(&DISCRIMINATOR)),
    ("validate", Any),
    ("sealed", Any),
    ("required", Any),
    ("pattern", Any),
];

const DEFINITION: Record = typed("TemplateTypeDefinition", &[]);
const PARAMETER: Record = typed("TemplateInputParameter", &[("defaultValue", Any), ("value", Any)]);
const OUTPUT: Record = typed(
    "TemplateOutputParameter",
    &[("value", Any), ("condition", Any), ("copy", Shape::Record(&OUTPUT_COPY))],
);
const DISCRIMINATOR: Record = record(
    "DiscriminatorConstraintDefinition",
    2,
    &[
        ("propertyName", Text),
        (
            "mapping",
            Map(&Schema, "Azure.Deployments.Core.Definitions.Schema.TemplateTypeDefinition"),
        ),
    ],
);
const NAMESPACE: Record = record(
    "TemplateFunctionNamespace",
    2,
    &[
        ("namespace", Text),
        (
            "members",
            Map(
                &Shape::Record(&FUNCTION),
                "Azure.Deployments.Core.Definitions.Schema.TemplateFunction",
            ),
        ),
    ],
);
const FUNCTION: Record = record(
    "TemplateFunction",
    1,
    &[
        ("output", Shape::Record(&OUTPUT)),
        (
            "parameters",
            List(
                &Shape::Record(&ARGUMENT),
                "Azure.Deployments.Core.Definitions.Schema.TemplateFunctionParameter",
            ),
        ),
        ("metadata", Any),
    ],
);
const ARGUMENT: Record = typed("TemplateFunctionParameter", &[("name", Text), ("value", Any)]);
const IMPORT: Record =
    record("TemplateImport", 2, &[("provider", Text), ("version", Text), ("config", Any)]);
const EXTENSION: Record =
    record("TemplateExtension", 2, &[("name", Text), ("version", Text), ("config", Any)]);
const OUTPUT_COPY: Record = record("TemplateOutputCopy", 2, &[("count", Any), ("input", Any)]);
const COPY: Record = record(
    "TemplateResourceCopy",
    2,
    &[("name", Text), ("count", Any), ("mode", Text), ("batchSize", Any), ("input", Any)],
);

const RESOURCE: Record = record(
    "TemplateResource",
    1,
    &[
        ("type", Text),
        ("name", Text),
        ("apiVersion", Text),
        ("properties", Any),
        ("location", Text),
        (
            "dependsOn",
            List(&Text, "Azure.Deployments.Core.Entities.TemplateGenericProperty`1[System.String]"),
        ),
        ("condition", Any),
        ("copy", Shape::Record(&COPY)),
        ("existing", Shape::Truth),
        ("tags", Any),
        ("scope", Text),
        ("subscriptionId", Text),
        ("resourceGroup", Text),
        ("kind", Text),
        ("sku", Any),
        ("identity", Any),
        ("zones", Any),
        ("plan", Any),
        ("scale", Any),
        ("placement", Any),
        ("extendedLocation", Any),
        ("managedBy", Text),
        ("managedByExtended", Any),
        ("id", Text),
        ("import", Text),
        ("extension", Text),
        ("@options", Any),
        ("comments", Text),
        ("metadata", Any),
        ("resources", Resources),
    ],
);

const ENTRY: Record = record(
    "DeploymentParameterDefinition",
    0,
    &[
        ("value", Any),
        ("reference", Shape::Record(&REFERENCE)),
        ("expression", Text),
        ("type", Any),
        ("metadata", Any),
    ],
);
const REFERENCE: Record = record(
    "KeyVaultParameterReference",
    2,
    &[
        ("keyVault", Shape::Record(&record("KeyVaultReference", 1, &[("id", Text)]))),
        ("secretName", Text),
        ("secretVersion", Text),
    ],
);

const PROPERTIES: Record = record(
    "DeploymentPropertiesContent",
    1,
    &[
        ("mode", Shape::Mode),
        ("template", Shape::Record(&TEMPLATE)),
        (
            "parameters",
            Map(
                &Shape::Record(&ENTRY),
                "Azure.Deployments.Core.Definitions.DeploymentParameterDefinition",
            ),
        ),
        ("expressionEvaluationOptions", Any),
        ("templateLink", Any),
        ("parametersLink", Any),
        ("debugSetting", Any),
        ("onErrorDeployment", Any),
        ("extensionConfigs", Any),
        ("externalInputs", Any),
        ("externalInputDefinitions", Any),
        ("validationLevel", Any),
    ],
);

/// Checks the `properties` of a deployment request: its mode, its parameters and its template.
///
/// A module that is only being expanded gets away with members that ARM does not know.
pub(crate) fn check_request(
    session: &Session,
    properties: &Value,
    offset: Offset,
    is_strict: bool,
) -> Result<(), Unreadable> {
    let mut reader =
        Reader { session, path: vec![Step::Key("properties")], is_strict, is_clean: true };
    reader.check(Shape::Record(&PROPERTIES), properties, offset)
}

/// Checks a template that came by a link.
pub(crate) fn check_template(session: &Session, template: &Value) -> Result<(), Unreadable> {
    Reader { session, path: Vec::new(), is_strict: false, is_clean: true }.check(
        Shape::Record(&TEMPLATE),
        template,
        0,
    )
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct Reader<'a, 'w> {
    session: &'a Session<'w>,
    path: Vec<Step<'a>>,
    is_strict: bool,
    /// Whether every member so far was known.
    is_clean: bool,
}

impl<'a> Reader<'a, '_> {
    fn check(&mut self, shape: Shape, value: &'a Value, offset: Offset) -> Result<(), Unreadable> {
        match (shape, value) {
            (Any, _)
            | (_, Value::Null | Value::Unknown(_) | Value::Marked(_))
            | (Schema, Value::Bool(_)) => Ok(()),
            (Schema, _) => self.check(Shape::Record(&DEFINITION), value, offset),
            (Text | TypeName, Value::Array(_) | Value::Object(_)) => {
                let token = if value.as_array().is_some() { '[' } else { '{' };
                self.fail(
                    format!("Unexpected character encountered while parsing value: {token}."),
                    offset,
                )
            }
            (Text, _) | (Shape::Truth, Value::Bool(_)) => Ok(()),
 (Shape::Truth, _) => self.fail(format!("Could not convert string to boolean: {}.", super::types::plain(value)), offset),
 (Shape::Mode, Value::String(mode)) if same(mode, "Incremental") || same(mode, "Complete") => Ok(()),
 (Shape::Mode, _) => self.mismatch(value, "Azure.Deployments.Core.Entities.DeploymentMode", offset),
 (Shape::Record(record), Value::Array(_)) if record.name.starts_with("Template") => {
 self.fail(format!("Cannot populate JSON array onto type 'Azure.Deployments.Core.Definitions.Schema.{}'.", record.name), offset) }
 (Shape::Record(record), Value::String(_) | Value::Int(_) | Value::Bool(_)) if record.name.starts_with("Template") => {
 self.fail(format!("Unexpected initial token '{}' when populating object. Expected JSON object or array.", value.type_name()), offset) }
            (TypeName, _) if value.as_str().and_then(Kind::named).is_some() => Ok(()),
            (TypeName, _) => {
                self.path.clear();
                self.mismatch(
                    value,
                    "Azure.Deployments.Core.Entities.TemplateParameterType",
                    offset,
                )
            }
            (List(item, _), Value::Array(items)) => self.each_item(*item, items),
            (Resources, Value::Array(items)) => self.each_item(Shape::Record(&RESOURCE), items),
            (Map(member, _), Value::Object(members)) => {
                self.each_member(members.entries(), |_| Some(*member), "")
            }
            (Resources, Value::Object(members)) => {
                self.each_member(members.entries(), |_| Some(Shape::Record(&RESOURCE)), "")
            }
            (Shape::Record(record), Value::Object(members)) => {
                let shape_of = |key: &str| {
                    let mut known =
                        record.members.iter().chain(if record.typed { TYPE } else { &[] });
                    known.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, shape)| *shape)
                };
                self.each_member(members.entries(), shape_of, record.name)?;
                let is_lacking = |name: &str| {
                    value.member(name).is_none_or(|member| {
                        member.as_str() == Some("") && matches!(name, "contentVersion" | "$schema" | "type" | "name")
                    })
                };
                match record.members[..record.required].iter().find(|(name, _)| is_lacking(name)) {
                    Some((name, _)) if members.get(name).is_some() => self.fail(
                        format!("Required property '{name}' expects a value but got null."),
                        offset,
                    ),
                    Some((name, _)) => {
                        self.fail(format!("Required property '{name}' not found in JSON."), offset)
                    }
                    None => Ok(()),
                }
            }
            (List(_, item), _) => self.mismatch(value, &format!("{item}[]"), offset),
            (Resources, _) => self.mismatch(
                value,
                "Azure.Deployments.Core.Definitions.Schema.TemplateResource[]",
                offset,
            ),
            (Map(_, member), _) => {
                let map = "Microsoft.WindowsAzure.ResourceStack.Common.Collections.InsensitiveDictionary`1";
                self.mismatch(value, &format!("{map}[{member}]"), offset)
            }
            (Shape::Record(record), _) => {
                
                self.mismatch(
                    value,
                    &format!("Azure.Deployments.Core.Definitions.{}", record.name),
                    offset,
                )
            }
        }
    }

    /// Loop copies share their template, and each is submitted more than once.
    fn check_once(
        &mut self,
        shape: Shape,
        template: &'a Value,
        offset: Offset,
    ) -> Result<(), Unreadable> {
        if !self.session.readable.borrow().contains_key(&template.address()) {
            self.check(shape, template, offset)?;
            if self.is_clean {
                self.session.readable.borrow_mut().insert(template.address(), template.clone());
            }
        }
        Ok(())
    }

    fn each_item(
        &mut self,
        shape: Shape,
        items: &'a crate::value::Array,
    ) -> Result<(), Unreadable> {
        for (index, item) in items.iter().enumerate() {
            self.path.push(Step::Index(index));
            self.check(shape, item, items.offset(index))?;
            self.path.pop();
        }
        Ok(())
    }

    fn each_member(
        &mut self,
        members: &'a [Entry],
        shape_of: impl Fn(&str) -> Option<Shape>,
        owner: &str,
    ) -> Result<(), Unreadable> {
        for Entry { key, value, offset } in members {
            self.path.push(Step::Key(key));
            match shape_of(key) {
                Some(shape) if self.path.len() == 2 && same(key, "template") => {
                    self.check_once(shape, value, *offset)?
                }
                None if !self.is_strict => self.is_clean = false,
                Some(shape) => self.check(shape, value, *offset)?,
                None => {
                    return self.fail(
                        format!("Could not find member '{key}' on object of type '{owner}'."),
                        *offset,
                    );
                }
            }
            self.path.pop();
        }
        Ok(())
    }

    fn mismatch(&self, value: &Value, wanted: &str, offset: Offset) -> Result<(), Unreadable> {
        self.fail(mismatch(value, wanted), offset)
    }

    fn fail(&self, complaint: String, offset: Offset) -> Result<(), Unreadable> {
        let mut path = String::new();
        for step in &self.path {
            match step {
                Step::Key(key) => path.extend([if path.is_empty() { "" } else { "." }, key]),
                Step::Index(index) => path.push_str(&format!("[{index}]")),
            }
        }
        Err(Unreadable::new(self.session, &complaint, &path, offset))
    }
}

/// The complaint about a value that does not fit the .NET type `wanted`.
pub(crate) fn mismatch(value: &Value, wanted: &str) -> String {
    const OBJECT: &str = r#"JSON object (e.g. {"name":"value"})"#;
    const ARRAY: &str = "JSON array (e.g. [1,2,3])";
    let (found, needed, other) = match value {
        Value::Array(_) => (
            ARRAY,
            OBJECT,
            "to an array or a type that implements a collection interface (e.g. ICollection, IList) like List<T> that \
             can be deserialized from a JSON array. JsonArrayAttribute can also be added to the type to force it to \
             deserialize from a JSON array",
        ),
        Value::Object(_) => (
            OBJECT,
            ARRAY,
            "so that it is a normal .NET type (e.g. not a primitive type like integer, not a collection type like an \
             array or List<T>) that can be deserialized from a JSON object. JsonObjectAttribute can also be added to \
             the type to force it to deserialize from a JSON object",
        ),
        Value::String(text) => {
            return format!("Error converting value \"{text}\" to type '{wanted}'.");
        }
        _ => {
            return format!(
                "Error converting value {} to type '{wanted}'.",
                super::types::plain(value)
            );
        }
    };
    format!(
        "Cannot deserialize the current {found} into type '{wanted}' because the type requires a {needed} to deserialize \
         correctly.\nTo fix this error either change the JSON to a {needed} or change the deserialized type {other}.\n"
    )
}
