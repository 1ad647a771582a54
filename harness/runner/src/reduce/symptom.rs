//! How a run ended, with the names, positions and values that an edit may change left out.

use std::collections::BTreeSet;

use armrepro_arm::name::fold;
use armrepro_arm::{ArmError, Segment, id};
use armrepro_engine::{
    Call, CallKind, Cause, Missing, Outcome, Part, Problem, Stage, Status, Term,
};

use crate::error_pattern::{Wording, leaves};

/// The code that ARM puts around the error of a module that has started.
const MODULE_FAILED: &str = "ResourceDeploymentFailure";

/// What two runs have in common if they fail in the same way.
///
/// Lifting a module takes away the levels of the error tree that only say that it failed. So these are
/// sets, and [`MODULE_FAILED`] is not among the codes.
#[derive(Debug, PartialEq)]
pub(super) struct Symptom {
    pub(super) status: Status,
    /// The codes of the innermost errors.
    pub(super) leaf_codes: BTreeSet<Option<String>>,
    codes: BTreeSet<Option<String>>,
    causes: BTreeSet<CauseKind>,
}

/// What two errors of one kind have in common. Without each of these, a mistake that an edit brings
/// in could pass for the one that was there.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CauseKind {
    code: Option<String>,
    stage: Stage,
    wording: &'static str,
    /// The member or declaration that is missing, or the type of the resource that is.
    lacking: Option<String>,
    /// The function that failed, or whose call a provider was sent as text.
    function: Option<String>,
    /// For a provider's error: whom the call went to, its method and its resource type.
    call: Option<(u8, Option<&'static str>, String)>,
    /// For a provider's error: the keys that lead to the property that it blames.
    property: Vec<String>,
    /// For a provider's error that blames no property: its words, less the names in them. A provider
    /// gives one code, such as `BadRequest`, to many mistakes, and sends nothing else to tell them by.
    provider_words: BTreeSet<String>,
}

impl Symptom {
    pub(super) fn of(outcome: &Outcome) -> Symptom {
        let mut codes = BTreeSet::new();
        let mut open: Vec<&ArmError> = outcome.error.iter().collect();
        while let Some(error) = open.pop() {
            let wraps_module = error.code.as_deref() == Some(MODULE_FAILED)
                && error.details.iter().any(|inner| {
                    inner.code.as_deref().is_some_and(|code| code.starts_with("Deployment"))
                });
            codes.extend((!wraps_module).then(|| error.code.clone()));
            open.extend(&error.details);
        }
        Symptom {
            status: outcome.status,
            leaf_codes: outcome.error.iter().flat_map(leaves).map(|it| it.code.clone()).collect(),
            codes,
            causes: outcome.causes.iter().map(|cause| CauseKind::of(outcome, cause)).collect(),
        }
    }
}

impl CauseKind {
    pub(super) fn of(outcome: &Outcome, cause: &Cause) -> CauseKind {
        let is_providers = cause.wording.is_empty();
        let call = cause.call.and_then(|index| outcome.calls.get(index)).filter(|_| is_providers);
        let property = match cause.place.as_ref().map(|place| &place.part) {
            // Without the indexes, which change when an earlier element is removed.
            Some(Part::Property { path, .. }) if is_providers => {
                path.iter().filter_map(Segment::as_key).map(fold).collect()
            }
            _ => Vec::new(),
        };
        let unblamed =
            leaves(&cause.error).into_iter().filter(|_| is_providers && property.is_empty());
        CauseKind {
            provider_words: unblamed.map(|it| Wording::new(&it.message).without_names()).collect(),
            code: cause.error.code.clone(),
            stage: cause.stage,
            wording: cause.wording,
            lacking: match (&cause.problem, &cause.missing) {
                (Problem::MissingMember { name, .. } | Problem::Undefined { name }, _) => {
                    Some(fold(name))
                }
                (_, Some(Missing::Resource(id))) => Some(fold(&id::resource_type(id))),
                _ => None,
            },
            function: function(cause).map(fold),
            call: call.map(|call| {
                (call.kind as u8, call.method.map(|it| it.as_str()), fold(&resource_type(call)))
            }),
            property,
        }
    }
}

fn function(cause: &Cause) -> Option<&str> {
    let mut term = cause.expression.as_ref()?;
    // A provider would refuse any text in that place. The bug is that this function's was sent.
    while let (Term::Access(pair), Problem::Unevaluated) = (term, &cause.problem) {
        term = &pair[0];
    }
    if let Term::Call(name, _) = term { Some(name) } else { None }
}

fn resource_type(call: &Call) -> String {
    match call.kind {
        CallKind::Extension => id::split_graph(&call.path).unwrap_or_default().0.into(),
        // Its path names the type and no resource.
        CallKind::Preflight => call.path.clone(),
        CallKind::Provider | CallKind::Secret => id::resource_type(&call.path),
    }
}

#[cfg(test)]
mod tests {
    use armrepro_arm::DefectSet;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::case::Transport;
    use crate::reduce::draft;

    /// The symptom of a template with these variables and one output.
    fn symptom(variables: Json, output: &str) -> Symptom {
        let template = json!({
            "$schema": "https://schema.management.azure.com/schemas/2019-04-01/deploymentTemplate.json#",
            "contentVersion": "1.0.0.0",
            "variables": variables,
            "resources": [],
            "outputs": {"result": {"type": "string", "value": output}},
        });
        let draft = json!({"version": 2, "steps": [{"template": template, "operation": "deploy"}]});
        let run = draft::scenario(&draft).unwrap().run(&DefectSet::new(), Transport::InProcess);
        let outcome = run.unwrap().outcome;
        assert!(!outcome.causes.is_empty(), "{output} does not fail");
        Symptom::of(&outcome)
    }

    fn read(resource_type: &str, name: &str) -> Symptom {
        symptom(
            json!({}),
            &format!("[reference(resourceId('{resource_type}', '{name}'), '2022-01-01').a]"),
        )
    }

    #[test]
    fn names_positions_and_values_are_set_aside() {
        assert_eq!(
            symptom(json!({"v": {"a": 1, "b": 2}}), "[variables('v').c]"),
            symptom(json!({"first": 1, "other": {"x": 1}}), "[concat(variables('other').c, 'x')]"),
        );
        assert_eq!(read("Microsoft.Web/sites", "a"), read("Microsoft.Web/sites", "b"));
    }

    #[test]
    fn what_tells_two_mistakes_apart_stays() {
        for (one, other) in [
            ("[variables('v').a]", "[variables('v').b]"),
            ("[variables('a')]", "[variables('b')]"),
            ("[toUpper(variables('v'))]", "[toLower(variables('v'))]"),
            ("[substring('a', 5, 1)]", "[substring('a', 'b', 1)]"),
        ] {
            assert_ne!(symptom(json!({"v": {}}), one), symptom(json!({"v": {}}), other), "{one}");
        }
        assert_ne!(read("Microsoft.Web/sites", "a"), read("Microsoft.Sql/servers", "a"));
    }
}
