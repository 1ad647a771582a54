//! Finds the policies that are assigned over a resource, with their definitions and parameters.

use std::sync::LazyLock;

use armrepro_arm::id;
use armrepro_arm::name::{member, same};
use armrepro_arm::resource_type::MANAGEMENT_GROUPS;
use serde_json::Value as Json;

use crate::cloud::Cloud;
use crate::cloud::store::StoredResource;
use crate::condition::{Env, Operand, Undecided};
use crate::merge::Object;

pub(super) const ASSIGNMENTS: &str = "Microsoft.Authorization/policyAssignments";
const EXEMPTIONS: &str = "Microsoft.Authorization/policyExemptions";
/// Management groups nest at most six deep below the root.
const GROUP_DEPTH: usize = 8;

/// The built-in definitions that are known, by GUID.
static BUILT_IN: LazyLock<Json> = LazyLock::new(|| {
    serde_json::from_str(include_str!("policies.json")).expect("a test assigns each definition")
});

/// One definition, as one assignment applies it.
pub(super) struct AssignedPolicy<'a> {
    pub(super) id: &'a str,
    /// The definition's `properties`.
    pub(super) definition: &'a Json,
    /// Its name within an initiative.
    pub(super) reference: Option<&'a str>,
    pub(super) parameters: Object,
}

impl Cloud {
    /// The enforced assignments whose scope holds `id`, and does not leave it out.
    pub(super) fn assignments_over(&self, id: &str) -> Vec<&StoredResource> {
        let scopes = self.scopes_over(id);
        let all = scopes.iter().flat_map(|scope| self.at_scope(scope, ASSIGNMENTS));
        let holds = |assignment: &&StoredResource| {
            let mut left_out = list(property(assignment, "notScopes")).filter_map(Json::as_str);
            !same(text(property(assignment, "enforcementMode")), "DoNotEnforce")
                && !left_out.any(|scope| scopes.iter().any(|own| same(own, scope)))
        };
        all.filter(holds).collect()
    }

    /// The definitions of an assignment from which the resource is not exempt.
    pub(super) fn policies_of<'a>(
        &'a self,
        assignment: &'a StoredResource,
        env: Env<'_>,
    ) -> Result<Vec<AssignedPolicy<'a>>, Undecided> {
        let scopes = self.scopes_over(&env.resource.id);
        let exemptions = scopes.iter().flat_map(|scope| self.at_scope(scope, EXEMPTIONS));
        let exemptions = exemptions.filter(|exemption| {
            let end = text(property(exemption, "expiresOn")).parse::<jiff::Timestamp>();
            same(text(property(exemption, "policyAssignmentId")), &assignment.id)
                && !end.is_ok_and(|end| end <= env.around.now().timestamp())
        });
        let exempt: Vec<Vec<&str>> = exemptions
            .map(|it| list(property(it, "policyDefinitionReferenceIds")).map(text).collect())
            .collect();
        if exempt.iter().any(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let given = list_values(property(assignment, "parameters"));
        let given = given.map(|(name, value)| (name.clone(), value.clone())).collect();
        let whole = self.assigned(text(property(assignment, "policyDefinitionId")), None, given)?;
        let Some(parts) = member(whole.definition, "policyDefinitions") else {
            return Ok(vec![whole]);
        };
        let facts = serde_json::json!({"parameters": whole.parameters});
        let parts = list(parts).filter_map(|part| {
            let reference = member(part, "policyDefinitionReferenceId").and_then(Json::as_str);
            let is_exempt =
                exempt.iter().flatten().any(|it| same(it, reference.unwrap_or_default()));
            (!is_exempt).then_some((part, reference))
        });
        let policies = parts.map(|(part, reference)| {
            let given = list_values(field(part, "parameters")).map(|(name, value)| {
                let operand = Operand::parse(value).map_err(Undecided::Unsupported)?;
                Ok((name.clone(), operand.value(Env { facts: &facts, ..env })?.into_owned()))
            });
            let given = given.collect::<Result<_, Undecided>>()?;
            self.assigned(text(field(part, "policyDefinitionId")), reference, given)
        });
        policies.collect()
    }

    fn assigned<'a>(
        &'a self,
        id: &'a str,
        reference: Option<&'a str>,
        mut parameters: Object,
    ) -> Result<AssignedPolicy<'a>, Undecided> {
        let stored = self.store.get(id).map(|definition| &definition.stated()["properties"]);
        let built_in =
            || id::split(id).filter(|it| it.0.is_empty()).and(member(&BUILT_IN, id::name(id)));
        let is_whole =
            |it: &&Json| member(it, "policyRule").or(member(it, "policyDefinitions")).is_some();
        let definition = stored.filter(is_whole).or_else(built_in).ok_or_else(|| {
            Undecided::Unsupported(format!("the mocks' `resources` do not have the rule of {id}"))
        })?;
        for (name, declared) in field(definition, "parameters").as_object().into_iter().flatten() {
            if !parameters.keys().any(|given| same(given, name)) {
                parameters
                    .extend(member(declared, "defaultValue").map(|it| (name.clone(), it.clone())));
            }
        }
        Ok(AssignedPolicy { id, definition, reference, parameters })
    }

    /// The management groups that the mocks put over `id`, then each leading part of `id`.
    fn scopes_over(&self, id: &str) -> Vec<String> {
        let mut placed = self.store.ids_of("Microsoft.Management/managementGroups/subscriptions");
        let lowest = match id::subscription(id) {
            Some(own) => placed.find(|it| same(id::name(it), own)).and_then(id::parent),
            None => id::split(id)
                .map(|it| it.0)
                .filter(|it| same(&id::resource_type(it), MANAGEMENT_GROUPS)),
        };
        let parent = |group: &&str| {
            let details = property(self.store.get(group)?, "details");
            member(member(details, "parent")?, "id")?.as_str()
        };
        let groups = std::iter::successors(lowest, parent).take(GROUP_DEPTH);
        let ends = id.match_indices('/').map(|(slash, _)| slash).chain([id.len()]);
        let own: Vec<&str> = ends.map(|end| &id[..end]).collect();
        let groups: Vec<&str> =
            groups.filter(|group| !own.iter().any(|it| same(it, group))).collect();
        groups.into_iter().rev().chain(own).map(String::from).collect()
    }

    fn at_scope(
        &self,
        scope: &str,
        of_type: &str,
    ) -> impl Iterator<Item = &StoredResource> + use<'_> {
        self.store.under(&format!("{scope}/providers/{of_type}"))
    }
}

pub(super) fn property<'a>(resource: &'a StoredResource, key: &str) -> &'a Json {
    field(&resource.stated()["properties"], key)
}

pub(super) fn field<'a>(json: &'a Json, key: &str) -> &'a Json {
    member(json, key).unwrap_or(&Json::Null)
}

pub(super) fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

pub(super) fn list(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

/// The entries of `{"name": {"value": …}}`.
pub(super) fn list_values(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    let entries = json.as_object().into_iter().flatten();
    entries.filter_map(|(name, entry)| Some((name, member(entry, "value")?)))
}
