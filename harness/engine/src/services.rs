//! What all the deployments of one run share. Each part has its own module; this only holds them together.

use std::cell::RefCell;
use std::rc::Rc;

use armrepro_arm::{BodyWarning, DefectSet, Time};
use rustc_hash::FxHashMap;

use crate::cause::{Part, Place};
use crate::client::{Client, SharedWorld};
use crate::defects::DefectSwitches;
use crate::expression::{Expressions, Offset, Value};
use crate::guids::Guids;
use crate::limits::Budget;
use crate::secrets::Secrets;
use crate::sources::Sources;
use crate::template::members::ShapeChecker;
use crate::template::{Loader, TemplateCache};
use crate::warnings::Warnings;

pub(crate) struct Services {
    pub(crate) budget: Rc<Budget>,
    pub(crate) client: Client,
    pub(crate) defects: DefectSwitches,
    pub(crate) expressions: Expressions,
    pub(crate) guids: Guids,
    /// Large facts that every module would otherwise ask for again, by path.
    pub(crate) registries: RefCell<FxHashMap<String, Value>>,
    pub(crate) secrets: RefCell<Secrets>,
    pub(crate) shapes: ShapeChecker,
    pub(crate) sources: Sources,
    pub(crate) templates: TemplateCache,
    pub(crate) warnings: Warnings,
}

impl Services {
    pub(crate) fn new(
        world: SharedWorld,
        sources: Sources,
        defects: DefectSet,
        start: Time,
        guids: Guids,
    ) -> Rc<Services> {
        let budget = Rc::<Budget>::default();
        Rc::new(Services {
            client: Client::new(world, budget.clone(), start),
            defects: DefectSwitches::new(defects),
            expressions: Expressions::new(budget.clone()),
            guids,
            registries: RefCell::default(),
            secrets: RefCell::default(),
            shapes: ShapeChecker::default(),
            sources,
            templates: TemplateCache::default(),
            warnings: Warnings::default(),
            budget,
        })
    }

    /// The parts that the checks of a template's shape need.
    pub(crate) fn loader(&self) -> Loader<'_> {
        Loader { sources: &self.sources, expressions: &self.expressions }
    }

    /// Notes all the text in `value` as secret.
    pub(crate) fn keep_secret(&self, value: &Value) {
        let mut secrets = self.secrets.borrow_mut();
        value
            .each_leaf(&mut |leaf| leaf.as_str().into_iter().for_each(|text| secrets.insert(text)));
    }

    /// Notes a warning about the property `part`, which stands at `offset`.
    pub(crate) fn warn(&self, warning: &BodyWarning, (part, offset): (Part, Offset)) {
        self.warnings.add(warning, offset, Place { part, position: self.sources.position(offset) });
    }

    /// A new id of the kind that ARM's messages quote for support, such as a `tracking` id.
    pub(crate) fn support_id(&self, purpose: &str) -> String {
        self.guids.next_support_id(purpose, self.client.now())
    }
}
