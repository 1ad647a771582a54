//! The two ways in which ARM's what-if has expanded a template. One is chosen for the whole run.

use std::cell::Cell;

use crate::defects::{Defect, DefectSwitches};
use crate::expression::{self, ErrorKind, Expr, Offset, Value};
use crate::frame::Site;
use crate::plan::{Graph, Plan, Resource};
use crate::preflight::Preflight;
use crate::refusal::{Result, Stop, tried};

pub(super) fn choose(defects: &DefectSwitches) -> &'static dyn Strategy {
    if defects.has(Defect::WhatIfSkipsModule) { &WholeStrings } else { &PartialEvaluation }
}

pub(super) trait Strategy {
    /// Checks the job graph as far as this way does, and gives it if providers are told of dependencies.
    fn job_graph(&self, plan: &Plan, preflight: &mut Preflight) -> Result<Option<Graph>>;

    /// A piece of a template with all that is known evaluated, as later reads see it.
    fn fold(&self, site: Site, value: &Value, offset: Offset) -> expression::Result<Value>;

    /// The body of a resource as providers and the user see it, given as `written` and as `folded`.
    fn show(&self, site: Site, written: &Value, folded: &Value) -> expression::Result<Value>;

    /// Whether `module`, whose members have been `folded`, is left out with no warning.
    fn hides_module(&self, plan: &Plan, module: &Resource, folded: &Value) -> Result<bool>;

    /// Whether what-if knows of extension resources, or only passes them on to preflight.
    fn knows_extensions(&self) -> bool;
}

/// Today's way: each expression is evaluated as far as its operands are known.
struct PartialEvaluation;

impl Strategy for PartialEvaluation {
    /// ARM builds the graph only to preflight extension resources, which comes after the providers.
    fn job_graph(&self, plan: &Plan, preflight: &mut Preflight) -> Result<Option<Graph>> {
        if plan.resources.iter().any(|resource| resource.is_extension() && resource.is_written())
            && let Err(stop) = Graph::new(plan)
        {
            preflight.refuse_extensions(stop.within(&plan.frame.deployment.modules));
        }
        Ok(None)
    }

    fn fold(&self, site: Site, value: &Value, offset: Offset) -> expression::Result<Value> {
        site.replace_strings(value, offset, &mut |text| {
            site.evaluate_string(text).map_err(|mut error| {
                // ARM folds reads in a second pass, whose errors do not name the declaration.
                let parsed = site.frame.services.expressions.parse(text);
                let reads =
                    parsed.is_ok_and(|parsed| parsed.is_some_and(|parsed| parsed.holds_read()));
                if reads && error.kind == ErrorKind::Invalid {
                    error.kind = ErrorKind::Unowned;
                }
                error
            })
        })
    }

    fn show(&self, _: Site, _: &Value, folded: &Value) -> expression::Result<Value> {
        Ok(folded.clone())
    }

    fn hides_module(&self, _: &Plan, _: &Resource, _: &Value) -> Result<bool> {
        Ok(false)
    }

    fn knows_extensions(&self) -> bool {
        true
    }
}

/// The way of [`Defect::WhatIfSkipsModule`]: as in preflight, each string is evaluated whole or not at all.
struct WholeStrings;

impl Strategy for WholeStrings {
    fn job_graph(&self, plan: &Plan, _: &mut Preflight) -> Result<Option<Graph>> {
        Graph::new(plan).map(Some).inspect_err(|_| {
            // With extension resources, today's what-if would have refused it too.
            if !plan.resources.iter().any(Resource::is_extension) {
                note_effect(&plan.frame.services.defects);
            }
        })
    }

    fn fold(&self, site: Site, value: &Value, offset: Offset) -> expression::Result<Value> {
        let unknown = |written: Expr| Some(Value::Unknown(written.into()));
        Ok(whole_strings(site, value, offset, unknown)?.0)
    }

    fn show(&self, site: Site, written: &Value, _: &Value) -> expression::Result<Value> {
        let (shown, differs) = whole_strings(site, written, 0, |_| None)?;
        if differs {
            note_effect(&site.frame.services.defects);
        }
        Ok(shown)
    }

    /// A module is hidden if any of its members is unknown, or a parameter's value looks like an expression.
    fn hides_module(&self, plan: &Plan, module: &Resource, folded: &Value) -> Result<bool> {
        let services = &plan.frame.services;
        // Only what is known before any read is made gets scanned.
        let early = plan.site(module).evaluate_or(&module.pending, &mut |_| Ok(Some(Value::Null)));
        let early = tried(early)?.unwrap_or_default();
        let parameters = early.member("properties").and_then(|it| it.member("parameters"));
        let parameters = parameters.map(Value::unmarked).unwrap_or_default();
        let mut is_hidden = folded.summary().unknown;
        let scanned = services.expressions.each(&parameters, 0, &mut |_, _| {
            is_hidden = true;
            Ok(())
        });
        if is_hidden || scanned.is_err() {
            note_effect(&services.defects);
        }
        scanned.map_err(|error| module.blame(Stop::evaluation(error)))?;
        Ok(is_hidden)
    }

    fn knows_extensions(&self) -> bool {
        false
    }
}

/// Lists the defect as fired: the result is not what today's what-if would give.
fn note_effect(defects: &DefectSwitches) {
    defects.fires(Defect::WhatIfSkipsModule);
}

/// `value` with each string evaluated whole, or else replaced by what `left` makes of it.
///
/// The flag says whether partial evaluation would have folded or refused one that was left.
fn whole_strings(
    site: Site,
    value: &Value,
    offset: Offset,
    left: impl Fn(Expr) -> Option<Value>,
) -> expression::Result<(Value, bool)> {
    let differs = Cell::new(false);
    let value = site.replace_strings(value, offset, &mut |text| match tried(
        site.evaluate_string(text),
    )? {
        Some(Some(whole)) if !whole.summary().unknown => Ok(Some(whole)),
        Some(None) => Ok(None),
        partial => {
            if partial.flatten().is_none_or(|partial| partial.to_json() != **text) {
                differs.set(true);
            }
            let parsed = tried(site.frame.services.expressions.parse(text))?.flatten();
            Ok(parsed.and_then(&left))
        }
    })?;
    Ok((value, differs.get()))
}
