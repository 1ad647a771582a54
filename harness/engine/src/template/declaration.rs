//! Resources as they are declared, before loops and expressions.

use std::rc::Rc;

use armrepro_arm::id::segments;
use armrepro_arm::name::same;
use armrepro_arm::resource_type::DEPLOYMENTS;
use armrepro_arm::{Fault, JsonPath};

use super::members::{stated, truth};
use super::{BODY, Loader, Options, Template, evaluation_scope, extensions};
use crate::cause::Part;
use crate::document::offset_at;
use crate::expression::{Entry, Offset, Text, Value, source};
use crate::message::{Message, message, see};
use crate::refusal::{Result, Stop};
use crate::sources::Sources;

pub(crate) struct Declaration {
    pub(crate) value: Value,
    pub(crate) offset: Offset,
    pub(crate) symbol: Option<Text>,
    /// The type. That of a child declared inside its parent starts with the parent's.
    pub(crate) resource_type: String,
    /// The index of the declaration that this one stands inside.
    pub(crate) parent: Option<usize>,
    /// Whether the name continues the parent's.
    pub(crate) is_relative: bool,
    pub(crate) is_existing: bool,
    pub(crate) is_module: bool,
    /// Whether a module's template is evaluated by the parent too.
    pub(crate) is_outer: bool,
    /// The index in [`Template::extensions`].
    pub(crate) extension: Option<usize>,
    pub(crate) options: Options,
}

impl Declaration {
    pub(crate) fn entry(&self, name: &str) -> Option<&Entry> {
        self.value.as_object()?.entry(name).filter(|entry| !entry.value.is_null())
    }

    /// The name as written, with any expression in it.
    pub(crate) fn written_name(&self) -> &str {
        self.value.member("name").and_then(Value::as_str).unwrap_or_default()
    }

    fn written_type(&self) -> &str {
        self.value.member("type").and_then(Value::as_str).unwrap_or_default()
    }

    /// What ARM's messages call it before its name is known.
    pub(crate) fn label(&self) -> &str {
        self.symbol.as_deref().unwrap_or_else(|| self.written_name())
    }

    /// The value at `path` in the body of its resource `label`, and where that is written.
    pub(crate) fn property(&self, label: &str, path: &JsonPath) -> (Part, Offset) {
        let part = Part::Property { resource: label.into(), path: path.clone() };
        (part, offset_at(&self.value, self.offset, path))
    }

    /// The refusal of a resource with no API version, or with an empty one.
    pub(crate) fn no_api_version(&self, sources: &Sources, template: &Template) -> Stop {
        let (name, line) = (self.written_name(), sources.line(self.offset));
        let Some(profile) = template.value.member("apiProfile").and_then(Value::as_str) else {
            return refuse(message!(
                "The template resource '{name}' is not valid. Both api-version property at \
                 {line} and api-profile property for the template cannot be null or empty. \
                 Either explicitly specify the api-version for the resource or specify the \
                 api-profile for the template."
            ));
        };
        // Which versions a real profile holds is in Azure's provider registry, which is not emulated.
        if profile.ends_with("-profile") || profile.ends_with("-hybrid") {
            return Fault::Unsupported(format!(
                "taking an API version from the apiProfile '{profile}'"
            ))
            .into();
        }
        refuse(message!(
            "The template resource '{name}' is not valid. The api-version property at {line} is \
             not defined. The api-profile '{profile}' for the template does not match any valid \
             api-version for the resource type '{}'.  Either explicitly specify the api-version \
             for the resource or specify the correct api-profile for the template..",
            self.resource_type
        ))
    }

    /// Refuses `tags` that are plain text. ARM checks this before it evaluates them, and again after.
    pub(crate) fn check_tags(&self, sources: &Sources, name: &str, tags: &Entry) -> Result<()> {
        let is_text =
            tags.value.type_name() == "String" && !matches!(tags.value, Value::Unknown(_));
        if !is_text || tags.value.as_str().and_then(source).is_some() {
            return Ok(());
        }
        let text = message!(
            "The template resource '{name}' at {} has invalid Tags property. The Tags property \
             should be a dictionary or a valid expression.",
            sources.line(tags.offset)
        );
        Err(Stop::invalid(see(text, "arm-syntax-resources").wrap(|text| format!("{text} "))))
    }

    /// Whether it has a `scope` that is not empty as written.
    fn has_scope(&self) -> bool {
        stated(&self.value, "scope").is_some()
    }
}

pub(super) fn read(loader: Loader, template: &Template) -> Result<Vec<Rc<Declaration>>> {
    let mut list = DeclarationList { loader, template, declarations: Vec::new() };
    match template.value.member("resources") {
        Some(Value::Object(symbols)) => {
            for Entry { key, value, offset } in symbols.entries() {
                template.language.require("SymbolicNames")?;
                list.read(Some(key), value, *offset, None)?;
            }
        }
        Some(Value::Array(items)) if template.language.is_symbolic() && !items.is_empty() => {
            let text = "You must use symbolic resource names when a template language version is \
                 specified.";
            return Err(Stop::invalid(see(text, "arm-syntax-resources"))
                .at(Part::Section("resources"), items.offset(0)));
        }
        resources => list.read_all(resources, None)?,
    }
    Ok(list.declarations)
}

struct DeclarationList<'a> {
    loader: Loader<'a>,
    template: &'a Template,
    declarations: Vec<Rc<Declaration>>,
}

impl DeclarationList<'_> {
    fn read_all(&mut self, resources: Option<&Value>, parent: Option<usize>) -> Result<()> {
        let Some(Value::Array(items)) = resources else { return Ok(()) };
        items
            .iter()
            .enumerate()
            .try_for_each(|(index, item)| self.read(None, item, items.offset(index), parent))
    }

    fn read(
        &mut self,
        symbol: Option<&Text>,
        value: &Value,
        offset: Offset,
        parent: Option<usize>,
    ) -> Result<()> {
        let text = |name| value.member(name).and_then(Value::as_str).unwrap_or_default();
        let owner = parent
            .map(|index| &self.declarations[index])
            .filter(|_| !segments(text("type")).next().is_some_and(|first| first.contains('.')));
        let resource_type = owner.map_or_else(
            || segments(text("type")).collect::<Vec<_>>().join("/"),
            |owner| format!("{}/{}", owner.resource_type, text("type")),
        );
        let mut declaration = Declaration {
            value: value.clone(),
            offset,
            symbol: symbol.cloned(),
            is_module: same(&resource_type, DEPLOYMENTS),
            resource_type,
            parent,
            is_relative: owner.is_some(),
            is_existing: value.member("existing").and_then(truth).unwrap_or(false),
            is_outer: false,
            extension: None,
            options: Options::default(),
        };
        self.check(&mut declaration)
            .map_err(|stop| stop.at(Part::Resource(declaration.label().into()), offset))?;
        self.declarations.push(Rc::new(declaration));
        self.read_all(value.member("resources"), Some(self.declarations.len() - 1))
    }

    fn check(&self, declaration: &mut Declaration) -> Result<()> {
        if declaration.value.is_null() {
            return Err(refuse("One of template resources has empty or invalid content."));
        }
        self.check_symbol(declaration)?;
        declaration.extension =
            extensions::of(self.template, &declaration.value, declaration.label())?;
        if declaration.extension.is_none() {
            self.check_identity(declaration)?;
        } else if source(declaration.written_type()).is_some() {
            let (symbol, line) =
                (declaration.label(), self.loader.sources.line(declaration.offset));
            return Err(refuse(message!(
                "The template resource '{symbol}' at {line} is not valid. The type property \
                 cannot be an expression."
            )));
        }
        self.check_copy(declaration)?;
        declaration.options = Options::of(self.template, &declaration.value, declaration.label())?;
        if declaration.is_module {
            declaration.is_outer = evaluation_scope::is_outer(
                self.loader.sources,
                &self.template.language,
                &declaration.value,
            )?;
        } else if let Some(properties) = declaration.entry("properties") {
            let reads_target =
                self.loader.expressions.holds_call(properties, |call| call.is("target"));
            if reads_target.map_err(Stop::evaluation)? {
                self.template.language.require("TargetFunction")?;
            }
        }
        Ok(())
    }

    fn check_symbol(&self, declaration: &Declaration) -> Result<()> {
        let Some(symbol) = &declaration.symbol else { return Ok(()) };
        let invalid: String =
            symbol.chars().filter(|c| !c.is_alphanumeric() && !matches!(c, '_' | ':')).collect();
        if !invalid.is_empty() {
            return Err(Stop::invalid(message!(
                "The provided symbolic name '{symbol}' has these invalid characters: \
                 '{invalid}'. The name can only be a letter, digit, or '_'."
            )));
        }
        if declaration.entry("resources").is_some() {
            let text = message!(
                "Resource '{symbol}' is using symbolic names, so it cannot declare nested \
                 resources."
            );
            return Err(Stop::invalid(see(text, "arm-syntax")));
        }
        Ok(())
    }

    fn check_identity(&self, declaration: &Declaration) -> Result<()> {
        let name = declaration.written_name();
        let subject = || {
            format!(
                "The template resource '{name}' at {}",
                self.loader.sources.line(declaration.offset)
            )
        };
        if declaration.entry("name").is_none() {
            return Err(Stop::invalid(see(
                "Invalid template resource. The 'name' property must be specified.",
                "arm-syntax",
            )));
        }
        let complaint = match source(declaration.written_type()) {
            Some(_) => Some("cannot be an expression"),
            _ if segments(&declaration.resource_type).count() < 2 => Some("is invalid"),
            _ => None,
        };
        if let Some(complaint) = complaint {
            return Err(refuse(
                Message::from(complaint)
                    .wrap(|text| format!("{} is not valid. The type property {text}.", subject())),
            ));
        }
        if stated(&declaration.value, "apiVersion").is_none() {
            return Err(declaration.no_api_version(self.loader.sources, self.template));
        }
        if declaration.entry("existing").is_some() {
            self.template.language.require("ExistingResources")?;
        }
        if declaration.is_existing
            && let Some(member) = BODY
                .iter()
                .chain(&["properties", "id"])
                .find(|member| declaration.entry(member).is_some())
        {
            return Err(Stop::invalid(message!(
                "Property '{member}' cannot be supplied for a resource with 'existing' set \
                     to true."
            )));
        }
        for member in ["subscriptionId", "resourceGroup"]
            .into_iter()
            .filter(|member| declaration.entry(member).is_some())
        {
            if !declaration.is_existing && !declaration.is_module {
                let allowed = match self.template.language.is_symbolic() {
                    true => "using 'existing', or on resources ",
                    false => "",
                };
                return Err(refuse(message!(
                    "{} is invalid. The '{member}' property is only supported for resources \
                     {allowed}of type '{DEPLOYMENTS}'.",
                    subject()
                )));
            }
        }
        if let Some(tags) = declaration.entry("tags") {
            declaration.check_tags(self.loader.sources, name, tags)?;
        }
        if let Some(other) = ["ResourceGroup", "SubscriptionId"]
            .into_iter()
            .find(|other| declaration.entry(other).is_some())
            && declaration.is_module
            && declaration.has_scope()
        {
            return Err(Stop::invalid(message!(
                "{} is invalid. The nested deployment scope is ambiguous. Both 'Scope' and \
                 '{other}' properties cannot be set on the resource. Please use either 'Scope' \
                 or '{other}' property.",
                subject()
            )));
        }
        let entries =
            declaration.value.member("dependsOn").and_then(Value::as_array).unwrap_or_default();
        if entries.iter().any(|entry| entry.is_null() || entry.as_str() == Some("")) {
            return Err(refuse(message!(
                "{} is invalid. 'DependsOn' property contains a null or empty resource id.",
                subject()
            )));
        }
        if declaration.parent.is_some() && !declaration.is_module && declaration.has_scope() {
            return Err(refuse(message!(
                "{} is invalid. 'Scope' property is not allowed for a nested resource.",
                subject()
            )));
        }
        Ok(())
    }

    fn check_copy(&self, declaration: &Declaration) -> Result<()> {
        let Some(Entry { value: copy, offset, .. }) = declaration.entry("copy") else {
            return Ok(());
        };
        let name = declaration.written_name();
        if declaration.parent.is_some() {
            let (line, column) = self.loader.sources.line_and_column(*offset);
            let text = message!(
                "The template resource '{name}' at line '{line}' column '{column}' is not valid. \
                 Copying nested resources is not supported."
            );
            return Err(Stop::invalid(see(text, "arm-multiple-instances")));
        }
        let line = || self.loader.sources.line(*offset);
        let is_number =
            |value: &Value| value.as_int().is_some() || value.as_str().and_then(source).is_some();
        let text = match copy.member("count") {
            Some(count) if !is_number(count) => message!(
                "The template resource '{name}' at {} is invalid. Resource copy count must be an \
                 integer value or template expression.",
                line()
            ),
            _ if copy.member("input").is_some() => message!(
                "The template resource '{name}' at {} has an unexpected copy input value. The \
                 input property isn't supported for resource copy.",
                line()
            ),
            _ => return Ok(()),
        };
        Err(Stop::invalid(see(text, "arm-resource-loops")))
    }
}

fn refuse(text: impl Into<Message>) -> Stop {
    Stop::invalid(see(text, "arm-syntax-resources"))
}
