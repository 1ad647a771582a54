//! What-if: predicts each resource as far as it can be known, then compares it with what is there.

mod listing;
mod reads;

use std::cell::Cell;

use rustc_hash::FxHashMap;

pub(crate) use listing::Changes;
use listing::Prediction;
use reads::{Known, Predictor};

use crate::defects::Defect;
use crate::expression::{self, ErrorKind};
use crate::frame::{Site, each_expression};
use crate::plan::{Graph, Plan, Presence, ReadKind, Resource, Target, camel_case};
use crate::refusal::{Result, Stop, tried};
use crate::session::Session;
use crate::submission::Submission;
use crate::validation::Expansion;
use crate::value::{Object, Offset, Value, fold};

pub(crate) fn predict<'w>(session: &'w Session<'w>, root: Submission) -> Result<Changes> {
    let mut oracle = Oracle {
        session,
        expansion: Expansion::new(session, &root),
        known: FxHashMap::default(),
        predictions: Vec::new(),
    };
    let plan = Plan::new(session, root, true)?;
    oracle.visit(&plan, None)?;
    oracle.expansion.preflight.send()?;
    listing::compare(session, &plan.frame.submission, oracle.predictions)
}

struct Oracle<'w> {
    session: &'w Session<'w>,
    expansion: Expansion<'w>,
    /// What reads can see of the resources and modules that have been visited, by folded id.
    known: FxHashMap<String, Known>,
    predictions: Vec<Prediction>,
}

/// A piece of a template, folded as far as it goes.
struct Folded {
    /// What later reads see.
    value: Value,
    /// What providers and the user see. It differs only under [`Defect::WhatIfSkipsModule`].
    shown: Value,
    /// Whether that defect left anything as written that would else have been folded or refused.
    differs: bool,
}

impl<'w> Oracle<'w> {
    /// Predicts the resources of one deployment, and gives its outputs.
    ///
    /// `doubt` is the undecided condition of a module that it stands in.
    fn visit(&mut self, plan: &Plan<'w>, doubt: Option<&Value>) -> Result<Object> {
        self.visit_all(plan, doubt).map_err(|stop| stop.within(&plan.frame.submission.modules))
    }

    fn visit_all(&mut self, plan: &Plan<'w>, doubt: Option<&Value>) -> Result<Object> {
        let graph = self.check_graph(plan)?;
        self.expansion.note_groups(plan);
        for index in dependencies_first(plan) {
            let resource = &plan.resources[index];
            let doubt = if let Presence::Undecided(condition) = &resource.presence {
                Some(condition)
            } else {
                doubt
            };
            if resource.is_extension() {
                self.visit_extension(plan, resource)?;
            } else if resource.is_written() {
                let depends_on = graph.as_ref().map(|graph| graph.written_before(plan, index));
                self.visit_resource(plan, resource, depends_on.unwrap_or_default(), doubt)?;
            }
        }
        let mut outputs = Object::default();
        for output in &plan.outputs {
            let label = format!("output '{}'", output.name);
            let subject = || format!("{label} at {}", self.session.line(output.offset));
            let folded =
                self.fold(plan, plan.frame.site(), &output.value.value, output.value.offset);
            let folded = folded
                .map_err(|error| Stop::expression(&subject(), error).at(&label, output.offset))?;
            outputs.insert(camel_case(&output.name), output.show(&plan.frame, folded.value));
        }
        Ok(outputs)
    }

    /// What-if has no use for the job graph. ARM builds it only to preflight extension resources, after the providers.
    fn check_graph(&mut self, plan: &Plan) -> Result<Option<Graph>> {
        if self.session.has(Defect::WhatIfSkipsModule) {
            return Graph::new(plan).map(Some).inspect_err(|_| {
                if !plan.resources.iter().any(Resource::is_extension) {
                    self.session.fires(Defect::WhatIfSkipsModule);
                }
            });
        }
        if plan.resources.iter().any(|resource| resource.is_extension() && resource.is_written())
            && let Err(stop) = Graph::new(plan)
        {
            self.expansion.preflight.refuse_extensions(stop.within(&plan.frame.submission.modules));
        }
        Ok(None)
    }

    fn visit_resource(
        &mut self,
        plan: &Plan<'w>,
        resource: &Resource,
        depends_on: Vec<&str>,
        doubt: Option<&Value>,
    ) -> Result<()> {
        let folded = self
            .fold(plan, plan.site(resource), &resource.pending, 0)
            .map_err(|error| resource.refuse(&plan.frame, error))?;
        if folded.differs && !resource.declaration.is_module {
            self.session.fires(Defect::WhatIfSkipsModule);
        }
        if resource.declaration.is_module {
            return self.visit_module(plan, resource, &folded.value, doubt);
        }
        let is_unreadable = |name| matches!(resource.body.get(name), Some(Value::Unknown(_)));
        if !resource.is_obscure
            && !["zones", "sku", "plan", "identity", "extendedLocation"]
                .into_iter()
                .any(is_unreadable)
        {
            self.expansion.preflight.add(plan, resource, &folded.shown, depends_on)?;
        }
        if !resource.declaration.options.only_if_not_exists && doubt.is_none() {
            let properties = folded.value.member("properties").cloned().unwrap_or_default();
            self.known.insert(
                fold(&resource.full_id).into_owned(),
                Known::Resource { api_version: resource.api_version.clone(), properties },
            );
        }
        self.predictions.push(Prediction::new(self.session, resource, &folded.shown, doubt)?);
        Ok(())
    }

    fn visit_module(
        &mut self,
        plan: &Plan<'w>,
        module: &Resource,
        pending: &Value,
        doubt: Option<&Value>,
    ) -> Result<()> {
        if self.session.has(Defect::WhatIfSkipsModule) && self.skips(plan, module, pending)? {
            self.session.fires(Defect::WhatIfSkipsModule);
            return Ok(());
        }
        let properties = pending.member("properties").unwrap_or(&Value::Null);
        let is_opaque = |value: &Value| matches!(value, Value::Unknown(_));
        let holds_unknown =
            |name| properties.member(name).is_some_and(|value| value.summary().unknown);
        if module.is_obscure
            || is_opaque(properties)
            || properties.member("parameters").is_some_and(is_opaque)
            || ["template", "templateLink", "parametersLink"].into_iter().any(holds_unknown)
        {
            self.expansion.warn_skipped(module);
            return Ok(());
        }
        let Some(submission) = self.expansion.enter(plan, module, pending)? else { return Ok(()) };
        let modules = submission.modules.clone();
        let inner = match Plan::new(self.session, submission, true) {
            Err(Stop::Refused(refusal))
                if refusal.origins.iter().any(|origin| origin.is_unknown_count) =>
            {
                let text = format!(
                    "The nested deployment '{}' at {} could not be expanded because it contains \
                     one or more copy count expressions that cannot be evaluated prior to the \
                     start of the deployment: {}",
                    module.full_id,
                    self.session.line(module.declaration.offset),
                    refusal.error.message.split_once(": ").map_or("", |(_, quoted)| quoted)
                );
                self.session.warn("NestedDeploymentShortCircuited", None, text);
                return Ok(());
            }
            planned => planned.map_err(|stop| stop.within(&modules))?,
        };
        let outputs = self.session.budget.descend(|| self.visit(&inner, doubt))?;
        self.known
            .insert(fold(&module.full_id).into_owned(), Known::Module { outputs: outputs.into() });
        Ok(())
    }

    fn visit_extension(&mut self, plan: &Plan<'w>, resource: &Resource) -> Result<()> {
        if resource.is_true() && !self.session.has(Defect::WhatIfSkipsModule) {
            let symbol = resource.label();
            let text =
                format!("The v1 extensible resource '{symbol}' is not supported for what-if.");
            self.session.warn("ExtensibleResourceNotSupported", Some(symbol), text);
        }
        let is_old = self.session.has(Defect::WhatIfSkipsModule);
        if !resource.is_written() && !is_old {
            return Ok(());
        }
        let Some(Folded { value, .. }) =
            tried(self.fold(plan, plan.site(resource), &resource.pending, 0))?
        else {
            return Ok(());
        };
        if !is_old {
            let properties = value.member("properties").cloned().unwrap_or_default();
            self.known.insert(reads::symbol_key(plan, resource), Known::Extension { properties });
        }
        if value.summary().unknown {
            Ok(())
        } else {
            self.expansion.preflight.add_extension(plan, resource, &value)
        }
    }

    fn fold(
        &self,
        plan: &Plan,
        site: Site,
        value: &Value,
        offset: Offset,
    ) -> expression::Result<Folded> {
        let predictor = Predictor { plan, known: &self.known };
        let site = site.reading(&predictor);
        if !self.session.has(Defect::WhatIfSkipsModule) {
            let value = site.replace_strings(value, offset, &mut |text| {
                site.evaluate_string(text).map_err(|mut error| {
                    // ARM folds reads in a second pass, where no declaration takes the blame.
                    let reads = self
                        .session
                        .parse(text)
                        .is_ok_and(|parsed| parsed.is_some_and(|parsed| parsed.reads));
                    if reads && error.kind == ErrorKind::Invalid {
                        error.kind = ErrorKind::Unowned;
                    }
                    error
                })
            })?;
            return Ok(Folded { shown: value.clone(), value, differs: false });
        }
        // Each string is evaluated whole or not at all, as in preflight.
        let differs = Cell::new(false);
        let whole_or =
            |left: &dyn Fn(expression::Expr) -> Option<Value>| {
                site.replace_strings(value, offset, &mut |text| match tried(
                    site.evaluate_string(text),
                )? {
                    Some(Some(whole)) if !whole.summary().unknown => Ok(Some(whole)),
                    Some(None) => Ok(None),
                    partial => {
                        differs.set(
                            differs.get()
                                || partial
                                    .flatten()
                                    .is_none_or(|partial| partial.to_json() != **text),
                        );
                        Ok(tried(self.session.parse(text))?
                            .flatten()
                            .and_then(|parsed| left(parsed.expression)))
                    }
                })
            };
        let value = whole_or(&|written| Some(Value::Unknown(written.into())))?;
        Ok(Folded { value, shown: whole_or(&|_| None)?, differs: differs.get() })
    }

    /// Under [`Defect::WhatIfSkipsModule`]: whether a module's evaluated members still look like expressions.
    fn skips(&self, plan: &Plan, module: &Resource, pending: &Value) -> Result<bool> {
        let mut skips = pending.summary().unknown;
        // Only what is known before any read is made gets scanned.
        let early =
            tried(plan.site(module).evaluate_or(&module.pending, &mut |_| Ok(Some(Value::Null))))?
                .unwrap_or_default();
        let parameters =
            early.member("properties").and_then(|properties| properties.member("parameters"));
        let scanned = each_expression(
            self.session,
            &parameters.map(Value::unmarked).unwrap_or_default(),
            0,
            &mut |_, _| {
                skips = true;
                Ok(())
            },
        );
        scanned.map_err(|error| {
            self.session.fires(Defect::WhatIfSkipsModule);
            module.blame(Stop::evaluation(error))
        })?;
        Ok(skips)
    }
}

/// The resources in an order in which each comes after those that it names. A cycle is cut anywhere.
fn dependencies_first(plan: &Plan) -> Vec<usize> {
    let earlier = |index: usize| {
        let resource = &plan.resources[index];
        let named = resource.depends_on.iter().flat_map(|(address, _)| plan.find(address));
        let read = resource.reads.iter().flat_map(|read| match (&read.kind, plan.target(read)) {
            (ReadKind::References, _) => plan.elements(read).unwrap_or_default(),
            (ReadKind::Reference, Ok(Target::Resource(index))) => vec![index],
            _ => Vec::new(),
        });
        named.chain(read).collect::<Vec<_>>().into_iter()
    };
    let (mut order, mut seen) = (Vec::new(), vec![false; plan.resources.len()]);
    for start in 0..plan.resources.len() {
        let mut path = Vec::from_iter((!seen[start]).then(|| (start, earlier(start))));
        while let Some((index, rest)) = path.last_mut() {
            seen[*index] = true;
            match rest.find(|&next| !seen[next]) {
                Some(next) => path.push((next, earlier(next))),
                None => order.extend(path.pop().map(|(index, _)| index)),
            }
        }
    }
    order
}
