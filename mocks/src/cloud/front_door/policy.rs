//! Azure Policy's `deny`. Effects that refuse nothing are not applied.

use armrepro_arm::name::{member, same, strip_prefix};
use armrepro_arm::{Fault, id};
use serde_json::{Value as Json, json};

use super::assignments::{ASSIGNMENTS, AssignedPolicy, field, list, list_values, property, text};
use super::objection::Objection;
use crate::cloud::Cloud;
use crate::cloud::records::is_deployment;
use crate::cloud::store::StoredResource;
use crate::condition::{Condition, Env, Operand, Undecided};
use crate::format::RulePhase;
use crate::merge::Object;

/// What one policy does with a call.
enum Effect {
    None,
    /// With the `evaluatedExpressions` of its violation.
    Denies(Vec<Json>),
    /// It may change the body before any `deny` sees it.
    Alters,
}

impl Cloud {
    /// The violations of the resource in `env`. A policy that cannot be evaluated is a fault.
    pub(super) fn deny_by_policy(
        &self,
        phase: RulePhase,
        env: Env<'_>,
    ) -> Result<Option<Objection>, Fault> {
        if !self.store.has_had(ASSIGNMENTS) || is_deployment(&env.resource.id) {
            return Ok(None);
        }
        let own_type = id::resource_type(&env.resource.id);
        // A template that assigns a policy goes on to assign more, and roles for their identities.
        let is_governance = ["Microsoft.Authorization/", "Microsoft.PolicyInsights/"]
            .iter()
            .any(|namespace| strip_prefix(&own_type, namespace).is_some());
        let (mut violations, mut altering, mut undecided) = (Vec::new(), None, None);
        for assignment in self.assignments_over(&env.resource.id) {
            let policies = match self.policies_of(assignment, env) {
                Err(_) if is_governance || phase == RulePhase::Delete => continue,
                policies => policies,
            };
            let applied = policies.and_then(|policies| {
                for policy in &policies {
                    match effect(assignment, policy, phase, env)? {
                        Effect::Denies(shown) => {
                            violations.push(violation(assignment, policy, shown))
                        }
                        Effect::Alters => altering = Some(assignment),
                        Effect::None => {}
                    }
                }
                Ok(())
            });
            if let Err(Undecided::Unsupported(cause)) = applied {
                undecided.get_or_insert((assignment, cause));
            }
        }
        let alters = "it may modify a resource that another policy would deny as it is written";
        let undecided = match violations.is_empty() {
            true => undecided,
            false => altering.map(|assignment| (assignment, alters.to_owned())),
        };
        if let Some((assignment, cause)) = undecided {
            let name = id::name(&assignment.id);
            return Err(Fault::Unsupported(format!("the policy assignment '{name}': {cause}")));
        }
        Ok((!violations.is_empty()).then(|| objection(violations)))
    }
}

fn effect(
    assignment: &StoredResource,
    policy: &AssignedPolicy<'_>,
    phase: RulePhase,
    env: Env<'_>,
) -> Result<Effect, Undecided> {
    let rule = field(policy.definition, "policyRule");
    let facts = json!({
        "parameters": policy.parameters,
        "policy": {"assignmentId": assignment.id, "definitionId": policy.id, "definitionReferenceId": policy.reference},
    });
    let env = Env { facts: &facts, ..env };
    let effect =
        Operand::parse(field(field(rule, "then"), "effect")).map_err(Undecided::Unsupported)?;
    let effect = text(&*effect.value(env)?).to_lowercase();
    let is_overridden =
        ["overrides", "resourceSelectors"].map(|key| list(property(assignment, key)).count() > 0);
    let matters = match phase {
        RulePhase::Delete => effect == "denyaction",
        _ => ["deny", "modify", "append"].contains(&&*effect) || is_overridden[0],
    };
    if !matters || !is_in_mode(text(field(policy.definition, "mode")), env) {
        return Ok(Effect::None);
    }
    let condition = Condition::parse(field(rule, "if")).map_err(Undecided::Unsupported);
    let holds = condition.as_ref().map_err(Undecided::clone).and_then(|it| it.holds(env));
    match (holds, &*effect) {
        (Ok(false), _) => Ok(Effect::None),
        (_, "modify" | "append") => Ok(Effect::Alters),
        (Err(Undecided::Unknown), _) => Ok(Effect::None),
        (Err(undecided), _) => Err(undecided),
        _ if is_overridden.contains(&true) => {
            Err(Undecided::Unsupported("it has `overrides` or `resourceSelectors`".into()))
        }
        (_, "deny") => Ok(Effect::Denies(condition?.evaluated(env))),
        _ => Err(Undecided::Unsupported("its effect is denyAction".into())),
    }
}

/// `All` is every resource, and `Indexed` those with a location and tags. Other modes are not ARM's.
fn is_in_mode(mode: &str, env: Env<'_>) -> bool {
    let resource = env.resource;
    let is_located = || {
        let is_top_level = id::split(&resource.id).is_some() && id::parent(&resource.id).is_none();
        is_top_level
            && member(resource.body, "location").is_some()
            && id::resource_group_id(&resource.id).is_some()
    };
    same(mode, "All")
        || (mode.is_empty() || same(mode, "Indexed"))
            && (env.around.is_tracked(resource) || is_located())
}

/// The entry of `additionalInfo`, and the assignment's own message if it has one.
fn violation(
    assignment: &StoredResource,
    policy: &AssignedPolicy<'_>,
    shown: Vec<Json>,
) -> (Json, Option<String>) {
    let display = |name: &Json, id: &str| name.as_str().unwrap_or(id::name(id)).to_owned();
    let given = list_values(property(assignment, "parameters"));
    let info = json!({
        "evaluationDetails": {"evaluatedExpressions": shown},
        "policyDefinitionId": policy.id,
        "policyDefinitionName": id::name(policy.id),
        "policyDefinitionDisplayName": display(field(policy.definition, "displayName"), policy.id),
        "policyDefinitionEffect": "deny",
        "policyAssignmentId": assignment.id,
        "policyAssignmentName": id::name(&assignment.id),
        "policyAssignmentDisplayName": display(property(assignment, "displayName"), &assignment.id),
        "policyAssignmentScope": id::split(&assignment.id).map(|(scope, _)| scope),
        "policyAssignmentParameters": given.map(|(name, it)| (name.clone(), it.clone())).collect::<Object>(),
    });
    let message_for = |wanted: &str| {
        let mut messages = list(property(assignment, "nonComplianceMessages"));
        messages.find(|it| same(text(field(it, "policyDefinitionReferenceId")), wanted))
    };
    let message = policy.reference.and_then(message_for).or_else(|| message_for(""));
    (info, message.map(|it| text(field(it, "message")).into()))
}

fn objection(violations: Vec<(Json, Option<String>)>) -> Objection {
    let identifiers = violations.iter().map(|(info, _)| {
        json!({
            "policyAssignment": {"name": info["policyAssignmentDisplayName"], "id": info["policyAssignmentId"]},
            "policyDefinition": {"name": info["policyDefinitionDisplayName"], "id": info["policyDefinitionId"]},
        })
    });
    let reasons: Vec<&str> = violations.iter().filter_map(|(_, it)| it.as_deref()).collect();
    let found = json!({"identifiers": identifiers.collect::<Json>().to_string(), "reasons": reasons.join("','")});
    let entries =
        violations.into_iter().map(|(info, _)| json!({"type": "PolicyViolation", "info": info}));
    Objection { additional_info: Some(entries.collect()), ..found.into() }
}
