//! Applies the checks of one call in their order, and makes the answer of the first that refuses.

use std::sync::Arc;

use armrepro_arm::{Absent, Blame, BodyWarning, Fault, JsonPath, Response, id};
use serde_json::json;

use super::mechanisms::{Examination, Examined, Offence};
use super::view::View;
use crate::condition::{RuleResource, text_of};
use crate::format::RulePhase;
use crate::rules::Check;

/// What the rules make of one call.
#[derive(Default)]
pub(in crate::cloud) struct Ruling {
    pub(super) refused: Option<(Arc<Check>, Offence)>,
    pub(in crate::cloud) warnings: Vec<BodyWarning>,
}

impl Ruling {
    /// Applies one check, unless an earlier one has refused.
    pub(super) fn apply(
        &mut self,
        view: &View<'_>,
        check: &Arc<Check>,
        target: &str,
        subjects: &[Examined<'_>],
    ) -> Result<(), Fault> {
        if self.refused.is_some() {
            return Ok(());
        }
        match Examination::new(view, check, target, subjects).run()? {
            Some(Offence { path, .. })
                if check.is_builtin && view.cloud.enforcement.book.only_warns =>
            {
                self.warn(check, path, check.name().into());
            }
            Some(Offence { path, absent: Some(id), .. })
                if check.rule.reference.is_some() && view.cloud.may_hold(&id) =>
            {
                let message = format!(
                    "Azure refuses this unless {id} exists, and the mocks do not say what its resource group holds."
                );
                self.warn(check, path, message);
            }
            Some(offence) if check.rule.error.is_some() => {
                self.refused = Some((check.clone(), offence))
            }
            Some(Offence { path, text, .. }) => self.warn(check, path, text_of(&text).into()),
            None => {}
        }
        Ok(())
    }

    fn warn(&mut self, check: &Check, path: JsonPath, message: String) {
        let blame = Blame { item: 0, path };
        self.warnings.push(BodyWarning { code: check.name().into(), message, blame });
    }

    /// Applies the checks of these phases to a resource, and to the children in its body.
    pub(super) fn examine(
        &mut self,
        view: &View<'_>,
        subject: Examined<'_>,
        phases: &[RulePhase],
        target: &str,
    ) -> Result<(), Fault> {
        let Examined { resource, facts, .. } = &subject;
        let rules = view.cloud.rules_for(&resource.id);
        let children = rules.inline.iter().map(|array| {
            let children = array.children(&resource.id, resource.body).into_iter();
            // A name that is still an expression is no name yet.
            let known =
                children.filter(|it| !resource.is_preview || !id::name(&it.id).ends_with(']'));
            let subjects = known.map(|child| Examined {
                resource: RuleResource { id: child.id.into(), body: child.body, ..*resource },
                path: child.path,
                facts: facts.clone(),
            });
            subjects.collect::<Vec<_>>()
        });
        let children: Vec<_> = children.collect();
        for (check, array) in rules.checks.iter().filter(|it| phases.contains(&it.0.rule.phase())) {
            let subjects = array.map_or(std::slice::from_ref(&subject), |array| &children[array]);
            self.apply(view, check, target, subjects)?;
        }
        Ok(())
    }

    /// Whether the refusal comes only at the end of a long-running operation.
    pub(in crate::cloud) fn is_polled(&self) -> bool {
        self.refused.as_ref().is_some_and(|(check, _)| check.rule.polled == Some(true))
    }

    /// The answer, if the call is refused.
    pub(in crate::cloud) fn refusal(&self) -> Option<Response> {
        let (check, Offence { path, text, absent, .. }) = self.refused.as_ref()?;
        let status = check.rule.status.map_or(400, |status| status.0);
        Some(Response {
            fired: check.rule.defect.iter().cloned().collect(),
            blame: (!path.is_empty()).then(|| Blame { item: 0, path: path.clone() }),
            rule: check.info.clone(),
            warnings: self.warnings.clone(),
            absent: absent.clone().map(Absent::Resource),
            ..Response::new(status, json!({"error": text}))
        })
    }
}
