//! What-if: predicts each resource as far as it can be known, then compares it with what is there.

mod listing;
mod reads;
mod replaced_secrets;
mod strategy;

use std::rc::Rc;

use armrepro_arm::name::fold;
use rustc_hash::FxHashMap;

use self::listing::{Changes, Prediction};
use self::reads::{Known, PredictedReads};
use self::strategy::Strategy;
use crate::deployment::Deployment;
use crate::expression::{self, Object, Offset, Value};
use crate::frame::Site;
use crate::order::dependencies_first;
use crate::outcome::Diagnostic;
use crate::plan::{Plan, Presence, ReadKind, Resource, Target, camel_case};
use crate::refusal::{Result, Stop, tried};
use crate::services::Services;
use crate::validation::Expansion;

/// The changes that deploying `root` would make, and ARM's warnings about what it could not predict.
pub(crate) fn predict(
    services: &Rc<Services>,
    root: Deployment,
) -> Result<(Changes, Vec<Diagnostic>)> {
    let mut predictor = Predictor {
        services,
        strategy: strategy::choose(&services.defects),
        expansion: Expansion::new(services, &root),
        known: FxHashMap::default(),
        predictions: Vec::new(),
    };
    let plan = Plan::new(services, root, true)?;
    predictor.visit(&plan, None)?;
    let mut diagnostics = predictor.expansion.finish()?;
    let changes = listing::compare(
        services,
        &plan.frame.deployment,
        predictor.predictions,
        &mut diagnostics,
    )?;
    Ok((changes, diagnostics))
}

/// Walks a template and its modules, each resource after those that it reads.
struct Predictor<'s> {
    services: &'s Rc<Services>,
    strategy: &'static dyn Strategy,
    expansion: Expansion<'s>,
    /// What reads can see of the resources and modules that have been visited, by folded id.
    known: FxHashMap<String, Known>,
    predictions: Vec<Prediction>,
}

impl Predictor<'_> {
    /// Predicts the resources of one deployment, and gives its outputs.
    ///
    /// `undecided` is the condition of a module around it, if what-if cannot decide that.
    fn visit(&mut self, plan: &Plan, undecided: Option<&Value>) -> Result<Object> {
        let visited = self.visit_resources(plan, undecided).and_then(|()| self.outputs(plan));
        visited.map_err(|stop| stop.within(&plan.frame.deployment.modules))
    }

    fn visit_resources(&mut self, plan: &Plan, undecided: Option<&Value>) -> Result<()> {
        let graph = self.strategy.job_graph(plan, &mut self.expansion.preflight)?;
        self.expansion.note_groups(plan);
        for index in dependencies_first(plan.resources.len(), |index| named_by(plan, index)) {
            let resource = &plan.resources[index];
            let undecided = match &resource.presence {
                Presence::Undecided(condition) => Some(condition),
                _ => undecided,
            };
            if resource.is_extension() {
                self.visit_extension(plan, resource)?;
            } else if resource.is_written() && resource.declaration.is_module {
                self.visit_module(plan, resource, undecided)?;
            } else if resource.is_written() {
                let depends_on = graph.as_ref().map(|graph| graph.written_before(plan, index));
                self.visit_resource(plan, resource, depends_on.unwrap_or_default(), undecided)?;
            }
        }
        Ok(())
    }

    fn outputs(&self, plan: &Plan) -> Result<Object> {
        let mut outputs = Object::default();
        for output in &plan.outputs {
            let folded =
                self.fold(plan, plan.frame.site(), &output.value.value, output.value.offset);
            let folded = folded.map_err(|error| {
                let line = self.services.sources.line(output.offset);
                Stop::expression(&output.part(), line, error).at(output.part(), output.offset)
            })?;
            outputs.insert(camel_case(&output.name), output.show(&plan.frame, folded));
        }
        Ok(outputs)
    }

    fn visit_resource(
        &mut self,
        plan: &Plan,
        resource: &Resource,
        depends_on: Vec<&str>,
        undecided: Option<&Value>,
    ) -> Result<()> {
        let refuse = |error| resource.refuse(&plan.frame, error);
        let folded = self.fold(plan, plan.site(resource), &resource.pending, 0).map_err(refuse)?;
        let reads = PredictedReads { plan, known: &self.known };
        let shown =
            self.strategy.show(plan.site(resource).reading(&reads), &resource.pending, &folded);
        let shown = shown.map_err(refuse)?;
        // ARM reads these members into types of its own, so it cannot send them as expressions.
        let is_unknown = |name| matches!(resource.body.get(name), Some(Value::Unknown(_)));
        let typed = ["zones", "sku", "plan", "identity", "extendedLocation"];
        if !resource.has_unknown_id && !typed.into_iter().any(is_unknown) {
            self.expansion.preflight.add(plan, resource, &shown, depends_on)?;
        }
        if !resource.declaration.options.only_if_not_exists && undecided.is_none() {
            let properties = folded.member("properties").cloned().unwrap_or_default();
            let known = Known::Resource { api_version: resource.api_version.clone(), properties };
            self.known.insert(fold(&resource.full_id), known);
        }
        self.predictions.push(Prediction::new(self.services, resource, folded, &shown, undecided)?);
        Ok(())
    }

    fn visit_module(
        &mut self,
        plan: &Plan,
        module: &Resource,
        undecided: Option<&Value>,
    ) -> Result<()> {
        let folded = self.fold(plan, plan.site(module), &module.pending, 0);
        let folded = folded.map_err(|error| module.refuse(&plan.frame, error))?;
        if self.strategy.hides_module(plan, module, &folded)? {
            self.expansion.note_secrets(module, &folded);
            return Ok(());
        }
        let properties = folded.member("properties").unwrap_or(&Value::Null);
        let is_unknown = |value: &Value| matches!(value, Value::Unknown(_));
        let holds_unknown = |name| properties.member(name).is_some_and(|it| it.summary().unknown);
        if module.has_unknown_id
            || is_unknown(properties)
            || properties.member("parameters").is_some_and(is_unknown)
            || ["template", "templateLink", "parametersLink"].into_iter().any(holds_unknown)
        {
            self.expansion.skip(module, &folded);
            return Ok(());
        }
        let Some(deployment) = self.expansion.enter(plan, module, &folded)? else { return Ok(()) };
        let modules = deployment.modules.clone();
        let inner = match Plan::new(self.services, deployment, true) {
            Ok(inner) => inner,
            Err(stop) => return self.skip_if_uncountable(module, stop.within(&modules)),
        };
        let outputs = self.services.budget.descend(|| self.visit(&inner, undecided))?;
        self.known.insert(fold(&module.full_id), Known::Module { outputs: outputs.into() });
        Ok(())
    }

    /// A module with a loop that what-if cannot count gives a warning. Any other `stop` stands.
    fn skip_if_uncountable(&mut self, module: &Resource, stop: Stop) -> Result<()> {
        let refusal = stop.refusal()?;
        let Some(reason) = refusal.origins.iter().find_map(|origin| origin.unknown_count.as_ref())
        else {
            return Err(refusal.into());
        };
        let text = format!(
            "The nested deployment '{}' at {} could not be expanded because it contains one or more \
             copy count expressions that cannot be evaluated prior to the start of the deployment: \
             '{reason}'.",
            module.full_id,
            self.services.sources.line(module.declaration.offset),
        );
        self.expansion.warn("NestedDeploymentShortCircuited", None, text);
        Ok(())
    }

    fn visit_extension(&mut self, plan: &Plan, resource: &Resource) -> Result<()> {
        let is_known = self.strategy.knows_extensions();
        if is_known && resource.is_true() {
            let symbol = resource.label();
            let text =
                format!("The v1 extensible resource '{symbol}' is not supported for what-if.");
            self.expansion.warn("ExtensibleResourceNotSupported", Some(symbol), text);
        }
        if is_known && !resource.is_written() {
            return Ok(());
        }
        let folded = tried(self.fold(plan, plan.site(resource), &resource.pending, 0))?;
        let Some(folded) = folded else { return Ok(()) };
        if is_known {
            let properties = folded.member("properties").cloned().unwrap_or_default();
            self.known.insert(reads::symbol_key(plan, resource), Known::Extension { properties });
        }
        if folded.summary().unknown {
            return Ok(());
        }
        self.expansion.preflight.add_extension(plan, resource, &folded)
    }

    fn fold(
        &self,
        plan: &Plan,
        site: Site,
        value: &Value,
        offset: Offset,
    ) -> expression::Result<Value> {
        self.strategy.fold(
            site.reading(&PredictedReads { plan, known: &self.known }),
            value,
            offset,
        )
    }
}

/// The resources that the one at `index` depends on, or reads with `reference()` or `references()`.
fn named_by(plan: &Plan, index: usize) -> Vec<usize> {
    let resource = &plan.resources[index];
    let named = resource.depends_on.iter().flat_map(|(address, _)| plan.find(address));
    let read = resource.reads.iter().flat_map(|read| match (&read.kind, plan.target(read)) {
        (ReadKind::References, _) => plan.elements(read).unwrap_or_default(),
        (ReadKind::Reference, Ok(Target::Resource(index))) => vec![index],
        _ => Vec::new(),
    });
    named.chain(read).collect()
}
