//! The plans of a run's deployments, each made once if that gives the same result.
//!
//! ARM validates a module with each deployment above it, and again when the module starts. So a
//! module that stands three deep would be planned four times, mostly from the very same request.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::deployment::Deployment;
use crate::expression::{self, Value};
use crate::plan::{Graph, Plan};
use crate::refusal::{Result, tried};
use crate::services::Services;

/// A deployment whose template has passed its checks.
pub(crate) struct Validated {
    pub(crate) plan: Plan,
    pub(crate) graph: Graph,
    /// By resource, once it has been asked for.
    foreseen: Vec<OnceCell<Foreseen>>,
}

/// A resource's pending members before any job has run: each string is evaluated whole, or left as written.
pub(crate) struct Foreseen {
    pub(crate) members: Value,
    /// Whether no string was left, so that the resource's job would evaluate the same.
    pub(crate) is_whole: bool,
}

/// The plans of the modules that have been expanded and have not started, by their lineage.
#[derive(Default)]
pub(crate) struct Plans(RefCell<FxHashMap<Rc<str>, Rc<Validated>>>);

impl Plans {
    /// The plan of a deployment that is starting, and so will not be asked for again.
    pub(crate) fn take(
        &self,
        services: &Rc<Services>,
        deployment: Deployment,
    ) -> Result<Rc<Validated>> {
        let earlier = self.0.borrow_mut().remove(&deployment.lineage);
        let still_holds = |earlier: &Rc<Validated>| {
            let frame = &earlier.plan.frame;
            !frame.is_of_its_moment.get() && frame.deployment.is_identical(&deployment)
        };
        if let Some(earlier) = earlier.filter(still_holds) {
            return Ok(earlier);
        }
        let modules = deployment.modules.clone();
        let plan = Plan::new(services, deployment, false).map_err(|stop| stop.within(&modules))?;
        let graph = Graph::new(&plan).map_err(|stop| stop.within(&modules))?;
        let foreseen = plan.resources.iter().map(|_| OnceCell::new()).collect();
        Ok(Rc::new(Validated { plan, graph, foreseen }))
    }

    /// The plan of a module that is being expanded, which is kept for later.
    pub(crate) fn keep(
        &self,
        services: &Rc<Services>,
        deployment: Deployment,
    ) -> Result<Rc<Validated>> {
        let lineage = deployment.lineage.clone();
        let validated = self.take(services, deployment)?;
        self.0.borrow_mut().insert(lineage, validated.clone());
        Ok(validated)
    }
}

impl Validated {
    /// What can be known up front of the resource at `index`.
    pub(crate) fn foresee(&self, index: usize) -> Result<&Foreseen> {
        if let Some(known) = self.foreseen[index].get() {
            return Ok(known);
        }
        let found = self.whole_or_nothing(index)?;
        Ok(self.foreseen[index].get_or_init(|| found))
    }

    /// The pending members of the resource at `index`, if validation could evaluate them all.
    pub(crate) fn foreseen_whole(&self, index: usize) -> Option<&Value> {
        self.foreseen[index].get().filter(|it| it.is_whole).map(|it| &it.members)
    }

    fn whole_or_nothing(&self, index: usize) -> Result<Foreseen> {
        let resource = &self.plan.resources[index];
        let site = self.plan.site(resource);
        let is_whole = Cell::new(true);
        let whole_properties = resource.pending.member("properties").and_then(Value::as_str);
        let members = site.evaluate_or(&resource.pending, &mut |text| {
            is_whole.set(false);
            if whole_properties != Some(text) {
                return Ok(None);
            }
            let reprinted = || -> expression::Result<_> {
                let parsed = self.plan.frame.services.expressions.parse(text)?;
                parsed.map(|parsed| site.reprint(&parsed).map(Value::from)).transpose()
            };
            Ok(tried(reprinted())?.flatten())
        });
        Ok(match tried(members)? {
            Some(members) => Foreseen { members, is_whole: is_whole.get() },
            None => Foreseen { members: resource.pending.clone(), is_whole: false },
        })
    }
}
