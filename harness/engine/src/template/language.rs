//! A template's `$schema` and `languageVersion`, and the features that each version has.

use armrepro_arm::Fault;
use armrepro_arm::name::same;

use crate::cause::Part;
use crate::expression::Value;
use crate::message::{Message, message, see};
use crate::refusal::{Result, Stop};

const SCHEMA_VERSIONS: [&str; 5] =
    ["2014-04-01-preview", "2015-01-01", "2018-05-01", "2019-04-01", "2019-08-01"];

/// The `languageVersion`, if there is one.
#[derive(Clone, Debug)]
pub(crate) struct Language(pub(super) Option<String>);

impl Language {
    /// Whether resources have symbolic names.
    pub(crate) fn is_symbolic(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn is_experimental(&self) -> bool {
        self.0.as_ref().is_some_and(|version| version != "2.0")
    }

    /// Whether this is 2.1 or later, which lift some limits.
    pub(crate) fn is_unlimited(&self) -> bool {
        self.0.as_ref().is_some_and(|version| version.as_str() > "2.1")
    }

    /// Refuses `feature` in a template with no language version.
    pub(crate) fn require(&self, feature: &str) -> Result<()> {
        if self.is_symbolic() {
            return Ok(());
        }
        Err(Stop::invalid(message!(
            "Template language version must be specified in order to use feature '{feature}'."
        )))
    }

    /// Refuses `feature` in any but an experimental language version.
    pub(crate) fn require_experimental(&self, feature: &str) -> Result<()> {
        self.require(feature)?;
        if self.is_experimental() {
            return Ok(());
        }
        Err(Stop::invalid(message!(
            "Template language version '2.0' does not support feature '{feature}'."
        )))
    }
}

/// Checks the `$schema`, and gives the language version.
pub(super) fn read(template: &Value) -> Result<Language> {
    let text = |name| template.member(name).and_then(Value::as_str);
    let offset = |name| {
        template.as_object().and_then(|object| object.entry(name)).map_or(0, |entry| entry.offset)
    };
    let refuse =
        |name, text: Message| Err(Stop::invalid(text).at(Part::Section(name), offset(name)));
    let schema = text("$schema").unwrap_or_default();
    if !schema
        .split('/')
        .any(|segment| SCHEMA_VERSIONS.iter().any(|version| same(segment, version)))
    {
        let versions = SCHEMA_VERSIONS.join(",");
        let text = message!(
            "Template schema '{schema}' is not supported. Supported versions are '{versions}'."
        );
        return refuse("$schema", see(text, "arm-syntax"));
    }
    match text("languageVersion").map(str::to_ascii_lowercase).as_deref() {
        None => Ok(Language(None)),
        Some(
            version @ ("2.0" | "1.9-experimental" | "1.10-experimental" | "2.1-experimental"
            | "2.2-experimental"),
        ) => Ok(Language(Some(version.into()))),
        Some(version) if version.ends_with("-experimental") && version > "2.2" => {
            Err(Fault::Unsupported(format!("the language version '{version}'")).into())
        }
        Some(_) => {
            let version = text("languageVersion").unwrap_or_default();
            refuse(
                "languageVersion",
                message!("The template language version '{version}' is not recognized."),
            )
        }
    }
}
