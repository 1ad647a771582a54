//! The members that each part of a request may have, and the .NET types that ARM reads them into.

/// What a member may hold. Null is always allowed, and counts as absent.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Any,
    /// Anything but an object or an array.
    Text,
    /// A boolean, a number, or the text `true` or `false`. It cannot be an expression.
    Truth,
    /// A number, which may be written as text.
    Bound,
    /// The name of a deployment mode.
    Mode,
    /// A number, or one or more of these names with commas between them, and the .NET type of that.
    Flags(&'static [&'static str], &'static str),
    /// The name of a parameter type.
    TypeName,
    /// An array, with the .NET type that ARM reads it into.
    List(&'static Shape, &'static str),
    /// An object with free keys that ignore case, and the .NET type of its members.
    Map(&'static Shape, &'static str),
    /// The same, for keys that keep their case.
    Dictionary(&'static Shape, &'static str),
    /// An object with these members, of which the first so many are required.
    Record(&'static Record),
    /// This shape, or an empty string, which then counts as null.
    OrEmpty(&'static Shape),
    /// An array in version 1, and an object with symbolic names.
    Resources,
    /// A type, wherever one may nest in another; `true` and `false` too.
    Schema,
}

pub(super) struct Record {
    /// The last part of the namespace of its .NET type.
    pub(super) namespace: &'static str,
    pub(super) name: &'static str,
    pub(super) required: usize,
    pub(super) members: &'static [(&'static str, Shape)],
    /// Whether it has the members of a type as well.
    pub(super) typed: bool,
    /// Whether it may have any other member too.
    pub(super) is_open: bool,
}

use Shape::{Any, Dictionary, List, Map, OrEmpty, Resources, Schema, Text, TypeName};

const TOKEN: &str =
    "Azure.Deployments.Core.Entities.TemplateGenericProperty`1[Newtonsoft.Json.Linq.JToken]";

const TYPE_DEFINITION: &str = "Azure.Deployments.Core.Definitions.Schema.TemplateTypeDefinition";

const fn record(
    name: &'static str,
    required: usize,
    members: &'static [(&'static str, Shape)],
) -> Record {
    Record { namespace: "Definitions", name, required, members, typed: false, is_open: false }
}

const fn typed(name: &'static str, members: &'static [(&'static str, Shape)]) -> Record {
    Record { typed: true, ..record(name, 0, members) }
}

const fn entity(
    name: &'static str,
    required: usize,
    members: &'static [(&'static str, Shape)],
) -> Record {
    Record { namespace: "Entities", ..record(name, required, members) }
}

pub(super) const TEMPLATE: Record = record(
    "Template",
    3,
    &[
        ("$schema", Text),
        ("contentVersion", Text),
        ("resources", Resources),
        ("languageVersion", Text),
        ("apiProfile", Text),
        ("metadata", Map(&Any, TOKEN)),
        ("definitions", Map(&Shape::Record(&DEFINITION), TYPE_DEFINITION)),
        (
            "parameters",
            Map(
                &Shape::Record(&PARAMETER),
                "Azure.Deployments.Core.Definitions.Schema.TemplateInputParameter",
            ),
        ),
        ("variables", Map(&Any, TOKEN)),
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
        ("asserts", Map(&Any, TOKEN)),
    ],
);

pub(super) const TYPE: &[(&str, Shape)] = &[
    ("type", TypeName),
    ("$ref", Text),
    ("nullable", Text),
    ("metadata", Any),
    ("allowedValues", List(&Any, "Newtonsoft.Json.Linq.JToken")),
    ("minValue", Shape::Bound),
    ("maxValue", Shape::Bound),
    ("minLength", Shape::Bound),
    ("maxLength", Shape::Bound),
    ("properties", Map(&Schema, TYPE_DEFINITION)),
    ("additionalProperties", Schema),
    ("items", Schema),
    ("prefixItems", List(&Schema, TYPE_DEFINITION)),
    ("discriminator", Shape::Record(&DISCRIMINATOR)),
    ("validate", Any),
    ("sealed", Any),
    ("required", Any),
    ("pattern", Any),
];

pub(super) const DEFINITION: Record = typed("TemplateTypeDefinition", &[]);
const PARAMETER: Record = typed("TemplateInputParameter", &[("defaultValue", Any), ("value", Any)]);
const OUTPUT: Record = typed(
    "TemplateOutputParameter",
    &[("value", Any), ("condition", Any), ("copy", Shape::Record(&OUTPUT_COPY))],
);
const DISCRIMINATOR: Record = record(
    "DiscriminatorConstraintDefinition",
    2,
    &[("propertyName", Text), ("mapping", Map(&Schema, TYPE_DEFINITION))],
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

pub(super) const RESOURCE: Record = record(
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

const ENTRIES: Shape = Dictionary(
    &Shape::Record(&ENTRY),
    "Azure.Deployments.Core.Definitions.DeploymentParameterDefinition",
);
const DEBUG_SETTING: Record = entity(
    "DeploymentDebugSetting",
    1,
    &[(
        "detailLevel",
        Shape::Flags(
            &["None", "RequestContent", "ResponseContent"],
            "Azure.Deployments.Core.Entities.DeploymentDebugDetailLevel",
        ),
    )],
);
const TEMPLATE_LINK: Record = Record {
    is_open: true,
    ..entity(
        "DeploymentTemplateContentLink",
        0,
        &[("contentVersion", Text), ("relativePath", Text), ("queryString", Text)],
    )
};
const PARAMETERS_LINK: Record =
    entity("DeploymentContentLink", 0, &[("uri", Text), ("contentVersion", Text)]);
const ON_ERROR: Record =
    entity("OnErrorDeployment", 1, &[("type", Text), ("deploymentName", Text)]);
const VALIDATION_LEVEL: Shape = Shape::Flags(
    &["Template", "Provider", "ProviderNoRbac"],
    "System.Nullable`1[Azure.Deployments.Core.Entities.DeploymentValidationLevel]",
);

pub(super) const PROPERTIES: Record = record(
    "DeploymentPropertiesContent",
    1,
    &[
        ("mode", Shape::Mode),
        ("template", OrEmpty(&Shape::Record(&TEMPLATE))),
        ("parameters", ENTRIES),
        ("expressionEvaluationOptions", Any),
        ("templateLink", OrEmpty(&Shape::Record(&TEMPLATE_LINK))),
        ("parametersLink", OrEmpty(&Shape::Record(&PARAMETERS_LINK))),
        ("debugSetting", OrEmpty(&Shape::Record(&DEBUG_SETTING))),
        ("onErrorDeployment", OrEmpty(&Shape::Record(&ON_ERROR))),
        ("extensionConfigs", Any),
        ("externalInputs", Any),
        ("externalInputDefinitions", Any),
        ("validationLevel", OrEmpty(&VALIDATION_LEVEL)),
        ("provisioningState", Text),
        // These belong to a deployment's response. ARM reads them in a request too, and ignores them.
        ("outputs", ENTRIES),
        ("correlationId", Text),
        ("templateHash", Text),
        ("timestamp", Text),
        ("duration", Text),
        ("error", Any),
        ("providers", List(&Any, "Azure.Deployments.Core.Definitions.MinResourceProvider")),
        (
            "dependencies",
            List(&Any, "Azure.Deployments.Core.Definitions.DeploymentDependencyDefinition"),
        ),
        (
            "outputResources",
            List(&Any, "Azure.Deployments.Core.Definitions.Resources.ResourceProxyDefinition"),
        ),
        (
            "validatedResources",
            List(&Any, "Azure.Deployments.Core.Definitions.DeploymentPreflightResource"),
        ),
    ],
);
