//! The parameter values that come with a request: given, computed, or fetched from Key Vault.

use armrepro_arm::name::same;
use armrepro_arm::{ArmError, Request, ResourceId, status_name};

use super::Frame;
use crate::cause::Part;
use crate::expression::{self, Entry, Expr, Object, Value};
use crate::message::{message, see};
use crate::refusal::{Refusal, Result, Stop};
use crate::template::types::{self, Kind};

const MOST_SECRETS: usize = 299;

/// The supplied values, by the names of the template's parameters.
pub(super) fn read(frame: &Frame) -> Result<Object> {
    let entries = frame.deployment.parameters.entries();
    if entries.iter().filter(|entry| entry.value.member("reference").is_some()).count()
        > MOST_SECRETS
    {
        let text = message!(
            "The deployment has specified too many KeyVault parameter references. The maximun of \
             KeyVault parameter references is '{MOST_SECRETS}'."
        );
        return Err(Stop::new("InvalidDeployment", see(text, "arm-keyvault-secure-parameter")));
    }
    let mut supplied = Object::with_capacity(entries.len());
    let mut unfetched = Vec::new();
    for Entry { key, value: entry, offset } in entries {
        let value = match value_of(frame, key, entry)
            .map_err(|stop| stop.at(Part::Parameter(key.to_string()), *offset))
        {
            Err(Stop::Refused(refusal))
                if refusal.origins.iter().any(|origin| origin.call.is_some()) =>
            {
                unfetched.push(*refusal);
                continue;
            }
            value => value?,
        };
        // A check that fails before this parameter is bound must not show it either.
        if frame
            .template
            .parameters
            .get(key)
            .and_then(|schema| types::kind(&frame.template.value, schema))
            .is_some_and(Kind::is_secure)
        {
            frame.services.keep_secret(&value);
        }
        supplied.insert_entry(Entry { key: key.clone(), value, offset: *offset });
    }
    if let Some(refusal) = all_unfetched(frame, unfetched) {
        return Err(refusal.into());
    }
    let declared = &frame.template.parameters;
    let unknown: Vec<&Entry> =
        entries.iter().filter(|entry| declared.get(&entry.key).is_none()).collect();
    let Some(first) = unknown.first() else { return Ok(supplied) };
    let text = message!(
        "The following parameters were supplied, but do not correspond to any parameters defined \
         in the template: '{}'. The parameters defined in the template are: '{}'.",
        unknown.iter().map(|entry| &*entry.key).collect::<Vec<_>>().join(", "),
        declared.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(", ")
    );
    Err(Stop::invalid(see(text, "arm-pass-parameter-values"))
        .at(Part::Parameter(first.key.to_string()), first.offset))
}

/// The same with no checks: a value that fails is unknown.
pub(super) fn read_leniently(frame: &Frame) -> Object {
    let value = |name, entry| value_of(frame, name, entry).unwrap_or_else(|_| unknown());
    let entries = frame.deployment.parameters.iter();
    entries.map(|(name, entry)| (name.clone(), value(name, entry))).collect()
}

/// A value of which partial evaluation knows nothing, not even where it comes from.
pub(crate) fn unknown() -> Value {
    Value::Unknown(Expr::call("unknown", Vec::new()).into())
}

/// The refusal for secrets that could not be fetched. Of several, each has its HTTP status as its code.
fn all_unfetched(frame: &Frame, mut refusals: Vec<Refusal>) -> Option<Refusal> {
    let calls = &frame.services.client.transcript().calls;
    let status = |refusal: &Refusal| {
        refusal.origins.iter().find_map(|origin| origin.call).map_or(0, |call| calls[call].status)
    };
    if refusals.len() > 1 {
        refusals.iter_mut().for_each(|it| it.error.code = Some(status_name(status(it))));
    }
    Refusal::together(refusals, status)
}

fn value_of(frame: &Frame, name: &str, entry: &Value) -> Result<Value> {
    if matches!(entry, Value::Unknown(_)) {
        return Ok(unknown());
    }
    if matches!(entry, Value::Marked(_)) {
        let value = Expr::access(Expr::Value(entry.clone()), Expr::Value("value".into()));
        return expression::evaluate(&frame.site(), &value).map_err(Stop::evaluation);
    }
    match (entry.member("value"), entry.member("reference"), entry.member("expression")) {
        (Some(_), Some(_), _) => Err(Stop::new(
            "DeploymentParameterValueAndReferenceConflict",
            message!(
                "The deployment parameter '{name}' has specified both Value and Reference. \
                 Please specify either the value or the reference. See \
                 https://aka.ms/arm-keyvault-secure-parameter for details."
            ),
        )),
        (Some(value), ..) => Ok(value.clone()),
        (_, Some(reference), _) => secret(frame, name, &reference.unmarked()),
        (_, _, Some(expression)) => frame.site().evaluate(expression, 0).map_err(Stop::evaluation),
        _ => Ok(Value::Null),
    }
}

fn secret(frame: &Frame, parameter: &str, reference: &Value) -> Result<Value> {
    let vault = reference.member("keyVault").and_then(|vault| vault.member("id"));
    let name = reference.member("secretName");
    if frame.is_partial {
        let arguments = [vault, name, reference.member("secretVersion")].into_iter().flatten();
        let arguments = arguments.map(|argument| Expr::Value(argument.clone())).collect();
        return Ok(Value::Unknown(Expr::call(expression::KEY_VAULT_SECRET, arguments).into()));
    }
    let vault = vault.and_then(Value::as_str).unwrap_or_default();
    let is_vault = |id: ResourceId| {
        id.scope.resource_group().is_some()
            && same(&id.resource_type(), "Microsoft.KeyVault/vaults")
    };
    if !ResourceId::parse(vault).is_some_and(is_vault) {
        let text = message!(
            "The resource identifier of the KeyVault parameter '{parameter}' is invalid. Please \
             specify the value following \
             '/subscriptions/{{subscriptionId}}/resourcegroups/{{resourceGroupName}}/\
             providers/Microsoft.KeyVault/vaults/{{vaultName}}' \
             format. See https://aka.ms/arm-keyvault-secure-parameter for usage details."
        );
        return Err(Stop::new("KeyVaultParameterReferenceInvalidResourceId", text));
    }
    let name = name.and_then(Value::as_str).unwrap_or_default();
    frame.is_of_its_moment.set(true);
    let answer =
        frame.services.client.ask(Request::Secret { vault: vault.into(), name: name.into() })?;
    if answer.response.status == 200 {
        let secret = Value::from(&answer.response.body);
        frame.services.keep_secret(&secret);
        return Ok(secret);
    }
    let error = ArmError::from_json(&answer.response.body);
    let (code, text) = match error.code.as_deref() {
        Some("VaultNotFound") => (
            "KeyVaultParameterReferenceNotFound",
            message!("The specified KeyVault '{vault}' could not be found."),
        ),
        _ => (
            "KeyVaultParameterReferenceSecretRetrieveFailed",
            message!(
                "The secret of KeyVault parameter '{parameter}' cannot be retrieved. Http status \
                 code: '{}'. Error message: '{}'.",
                status_name(answer.response.status),
                error.message
            ),
        ),
    };
    Err(Stop::new(code, see(text, "arm-keyvault-secure-parameter")).on_call(answer.call))
}
