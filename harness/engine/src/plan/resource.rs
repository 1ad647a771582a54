//! One resource of a deployment, and the expansion of resource loops that gives them all.

use std::rc::Rc;

use armrepro_arm::ResourceId;
use armrepro_arm::name::{fold, same};

use super::reads::{Address, Read};
use crate::cause::Part;
use crate::defects::Defect;
use crate::expression::{Entry, Object, Offset, Text, Value};
use crate::frame::{Element, Frame};
use crate::message::{Message, message, see};
use crate::refusal::{Result, Stop};
use crate::template::Declaration;
use crate::{expression, limits};

pub(crate) struct Resource {
    pub(crate) declaration: Rc<Declaration>,
    pub(crate) element: Option<Element>,
    /// The symbolic name, with the index of a loop's element.
    pub(crate) symbol: Option<String>,
    /// The resource that this one is declared inside.
    pub(crate) parent: Option<usize>,
    /// In a serial loop, the elements of the batch before.
    pub(crate) batch: Rc<[usize]>,
    pub(crate) presence: Presence,
    /// All segments of the name.
    pub(crate) name: String,
    pub(crate) api_version: String,
    pub(crate) id: ResourceId,
    /// Empty for an extension resource. In what-if it may be an expression.
    pub(crate) full_id: String,
    /// Whether what-if cannot tell the id or the API version.
    pub(crate) has_unknown_id: bool,
    /// The members that are evaluated up front, such as `location`.
    pub(crate) body: Object,
    /// An object of the members that wait for the resource's job: `properties`, for one.
    pub(crate) pending: Value,
    /// The template of a module that its parent does not evaluate.
    pub(crate) template: Option<Value>,
    pub(crate) depends_on: Vec<(Address, Offset)>,
    pub(crate) reads: Vec<Read>,
}

#[derive(Clone, Debug)]
pub(crate) enum Presence {
    True,
    False,
    /// False, and with no valid name or scope.
    SetAside,
    /// It stands for a loop with no elements.
    EmptyLoop,
    /// What-if cannot decide this condition.
    Undecided(Value),
}

impl Resource {
    pub(crate) fn is_true(&self) -> bool {
        matches!(self.presence, Presence::True | Presence::Undecided(_))
    }

    /// Whether it is a real resource with a valid name, true or false.
    pub(crate) fn is_identified(&self) -> bool {
        !matches!(self.presence, Presence::SetAside | Presence::EmptyLoop)
    }

    pub(crate) fn is_extension(&self) -> bool {
        self.declaration.extension.is_some()
    }

    /// Whether the deployment writes it, as it does a module.
    pub(crate) fn is_written(&self) -> bool {
        self.is_true() && !self.declaration.is_existing
    }

    /// What ARM's messages call it.
    pub(crate) fn label(&self) -> &str {
        let name = Some(self.name.as_str()).filter(|name| !name.is_empty());
        self.symbol.as_deref().or(name).unwrap_or_else(|| self.declaration.written_name())
    }

    /// The short id, or the symbol of a resource that has none.
    pub(crate) fn short_id(&self) -> &str {
        if self.full_id.is_empty() { self.label() } else { &self.id.short }
    }

    /// The members to send: those evaluated up front, then `pending` as it has been evaluated.
    pub(crate) fn body_with(&self, pending: &Value) -> Object {
        let mut body = self.body.clone();
        for entry in pending.as_object().map_or(&[][..], Object::entries) {
            if !entry.value.is_null() || same(&entry.key, "properties") {
                body.insert_entry(entry.clone());
            }
        }
        body
    }

    /// What an error calls this resource, and where it is declared.
    pub(crate) fn part_and_offset(&self) -> (Part, Offset) {
        let part = if self.declaration.is_module { Part::Module } else { Part::Resource };
        (part(self.label().into()), self.declaration.offset)
    }

    /// Points `stop` at this resource, unless it points at a more exact place already.
    pub(crate) fn blame(&self, stop: Stop) -> Stop {
        let (part, offset) = self.part_and_offset();
        stop.at(part, offset)
    }

    /// The refusal for an expression of this resource that fails up front.
    pub(crate) fn refuse(&self, frame: &Frame, error: expression::Error) -> Stop {
        let line = frame.services.sources.line(self.declaration.offset);
        self.blame(Stop::expression(&Part::Resource(self.label().into()), line, error))
    }

    /// The symbol, and what `resourceInfo()` gives for it.
    pub(super) fn info(&self) -> Option<(String, Value)> {
        let symbol = self.symbol.clone().filter(|_| !self.full_id.is_empty())?;
        let members = [
            ("name", &self.name),
            ("type", &self.declaration.resource_type),
            ("id", &self.full_id),
            ("apiVersion", &self.api_version),
        ];
        Some((symbol, Object::of(members.map(|(key, text)| (key, text.as_str().into())))))
    }

    fn new(frame: &Frame, declaration: &Rc<Declaration>, element: Option<Element>) -> Resource {
        let symbol = declaration.symbol.as_ref().map(|symbol| match &element {
            Some(element) => format!("{symbol}[{}]", element.index),
            None => symbol.to_string(),
        });
        Resource {
            declaration: declaration.clone(),
            element,
            symbol,
            parent: None,
            batch: Rc::default(),
            presence: Presence::True,
            name: String::new(),
            api_version: String::new(),
            id: ResourceId { scope: frame.deployment.scope.clone(), short: String::new() },
            full_id: String::new(),
            has_unknown_id: false,
            body: Object::default(),
            pending: Value::Null,
            template: None,
            depends_on: Vec::new(),
            reads: Vec::new(),
        }
    }
}

/// The template's resources, with nothing evaluated but their loops.
pub(super) fn expand(frame: &Frame) -> Result<Vec<Resource>> {
    let declarations = &frame.template.resources;
    let roots: Vec<usize> =
        (0..declarations.len()).filter(|&index| declarations[index].parent.is_none()).collect();
    let (looped, plain): (Vec<_>, Vec<_>) =
        roots.into_iter().partition(|&index| declarations[index].entry("copy").is_some());
    let mut resources = Vec::with_capacity(declarations.len());
    for index in plain {
        add_family(frame, &mut resources, index, None)?;
    }
    let mut names = rustc_hash::FxHashSet::default();
    for index in looped {
        let Some(copy) = declarations[index].entry("copy") else { continue };
        let mut whole = Resource::new(frame, &declarations[index], None);
        let Turns { name, count, batch_size } = turns(frame, &whole, copy)?;
        if !names.insert(fold(&name)) && frame.template.language.is_symbolic() {
            let (line, column) = frame.services.sources.line_and_column(copy.offset);
            return Err(whole.blame(Stop::invalid(message!(
                "The resource copy with name '{name}' at line '{line}' column '{column}' has \
                 already been defined. Duplicate resource copy names are not allowed in \
                 templates using symbolic names."
            ))));
        }
        if count == 0 {
            (whole.presence, whole.element) =
                (Presence::EmptyLoop, Some(Element { name, index: 0 }));
            if frame.services.defects.has(Defect::EmptyLoopEvaluated) {
                check_name_at_zero(frame, &whole)?;
            }
            resources.push(whole);
            continue;
        }
        let (mut before, mut current) = (Rc::<[usize]>::default(), Vec::new());
        for turn in 0..count {
            if Some(current.len()) == batch_size {
                before = std::mem::take(&mut current).into();
            }
            let first = resources.len();
            add_family(
                frame,
                &mut resources,
                index,
                Some(Element { name: name.clone(), index: turn }),
            )?;
            resources[first].batch = before.clone();
            current.push(first);
        }
    }
    Ok(resources)
}

/// The way of [`Defect::EmptyLoopEvaluated`].
fn check_name_at_zero(frame: &Frame, empty: &Resource) -> Result<()> {
    let Some(name) = empty.declaration.entry("name") else { return Ok(()) };
    match frame.site().in_element(empty.element.as_ref()).evaluate(&name.value, name.offset) {
        Err(error) if frame.services.defects.fires(Defect::EmptyLoopEvaluated) => {
            Err(empty.refuse(frame, error))
        }
        _ => Ok(()),
    }
}

/// Adds the declaration at `root`, then all that are declared inside it.
fn add_family(
    frame: &Frame,
    resources: &mut Vec<Resource>,
    root: usize,
    element: Option<Element>,
) -> Result<()> {
    let first = resources.len();
    for (index, declaration) in frame.template.resources.iter().enumerate().skip(root) {
        if index > root && declaration.parent.is_none() {
            break;
        }
        frame.services.budget.spend(limits::RESOURCE)?;
        let parent = declaration.parent.map(|parent| first + parent - root);
        resources.push(Resource { parent, ..Resource::new(frame, declaration, element.clone()) });
    }
    Ok(())
}

struct Turns {
    name: Text,
    count: usize,
    /// For a serial loop.
    batch_size: Option<usize>,
}

fn turns(frame: &Frame, whole: &Resource, copy: &Entry) -> Result<Turns> {
    let site = frame.site();
    let refuse = |error| whole.refuse(frame, error);
    let member = |name, kind| {
        let entry = copy
            .value
            .as_object()
            .and_then(|members| members.entry(name))
            .filter(|entry| !entry.value.is_null());
        entry.map(|entry| site.evaluate_as(entry, kind)).transpose().map_err(refuse)
    };
    let complain = |complaint: Message| {
        let (name, line) =
            (whole.declaration.written_name(), frame.services.sources.line(copy.offset));
        Err(whole.blame(Stop::invalid(see(
            complaint.wrap(|text| format!("The template resource '{name}' at {line} {text}")),
            "arm-resource-loops",
        ))))
    };
    let name = site.loop_name(&copy.value, copy.offset).map_err(refuse)?;
    let count = site.count(&copy.value, copy.offset).map_err(refuse)?;
    let mode = member("mode", "String")?;
    let mode = mode.as_ref().and_then(Value::as_str).filter(|mode| !mode.is_empty());
    let size = member("batchSize", "Integer")?.as_ref().and_then(Value::as_int);
    let batch_size = match (mode.unwrap_or("Parallel"), size) {
        (mode, Some(..0)) if same(mode, "Serial") => {
            let complaint = "has an invalid copy batch size. The copy batch size must be a non-negative \
                 integer value.";
            return Err(refuse(site.refuse_loop(copy.offset, complaint.into())));
        }
        (mode, Some(size))
            if same(mode, "Serial")
                && size > count as i64
                && frame.services.defects.fires(Defect::BatchSizeLimited) =>
        {
            let complaint = message!(
                "has an invalid copy batch size. The copy batch size must be a non-negative \
                 integer value and cannot exceed the copy count '{count}'."
            );
            return Err(refuse(site.refuse_loop(copy.offset, complaint)));
        }
        (mode, size) if same(mode, "Serial") => {
            Some(size.unwrap_or(1) as usize).filter(|size| *size > 0)
        }
        (mode, None) if same(mode, "Parallel") => None,
        (mode, Some(_)) if same(mode, "Parallel") => {
            return complain(
                "has an unexpected copy batch size value. The copy batch size is only supported \
                 for copy mode values: 'Serial'."
                    .into(),
            );
        }
        (mode, _) => {
            return complain(message!(
                "has an invalid copy mode '{mode}'. The supported values are 'Parallel,Serial'."
            ));
        }
    };
    Ok(Turns { name, count, batch_size })
}
