//! Calls that are no job of a deployment: a client's own, and the deletions of a stack.

use armrepro_arm::name::fold;
use armrepro_arm::{ArmError, Fault, Method, ResourceId, id};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::deletes::in_order;
use super::exchange::{Exchange, ExchangeStep};
use crate::cause::Stage;
use crate::deployment::missing_group;
use crate::order::dependencies_first;
use crate::refusal::{Halt, Refusal, Result, Stop};
use crate::request::DirectCall;
use crate::services::Services;

/// Makes a client's call, and waits for its operation. Whether to try again is the client's choice.
pub(crate) fn call_directly(services: &Services, call: &DirectCall) -> Result<()> {
    let (path, action) = match call.method {
        Method::Post => Some(id::split_last(&call.path)).map(|(path, it)| (path, Some(it))),
        _ => None,
    }
    .unwrap_or((&call.path, None));
    let id = ResourceId::parse(path)
        .ok_or_else(|| Fault::Harness(format!("'{path}' is not the id of a resource")))?;
    let client = &services.client;
    if id.scope.resource_group().is_some() && client.look_up(id.scope.to_string())?.is_none() {
        // A mocks file may declare a resource and leave its group out.
        let listing = client.look_up(format!("{}/resources", id.scope))?.unwrap_or_default();
        if listing["value"].get(0).is_none() {
            return Err(missing_group(&id.scope).during(Stage::Run));
        }
    }
    let (body, first) = (call.body.clone(), client.transcript().calls.len());
    let mut exchange = Exchange::provider(call.method, &id, action, &call.api_version, body);
    let step = exchange.advance(services);
    if let Some(refused) = client.transcript().calls.get(first).filter(|it| it.status >= 400) {
        let error = ArmError::from_json(refused.response.as_ref().unwrap_or(&Json::Null));
        return Err(Stop::from(error).on_call(Some(first)).during(Stage::Run));
    }
    wait_for(services, exchange, step)
}

/// Deletes `ids`, each after those that use it or lie in it. It gives those that are still there, and why.
///
/// A deletion that failed is tried again for as long as others succeed after it.
pub(crate) fn delete_all(
    services: &Services,
    ids: &[String],
) -> Result<Vec<(String, Refusal)>, Halt> {
    let bodies = listed_bodies(services, ids)?;
    let resources =
        ids.iter().map(|id| (id.as_str(), bodies.get(&fold(id)).unwrap_or(&Json::Null)));
    let deletions = in_order(&resources.collect::<Vec<_>>());
    let mut round = dependencies_first(ids.len(), |index| deletions[index].after.clone());
    let mut failed: Vec<(usize, Refusal)> = Vec::new();
    while !round.is_empty() {
        let mut worth_retrying = 0;
        for index in round {
            let mut exchange = Exchange::delete(&ids[index]);
            let step = exchange.advance(services);
            match wait_for(services, exchange, step) {
                Ok(()) => {
                    // What could not be deleted by itself has now gone with its parent.
                    failed.retain(|(inner, _)| !id::is_within(&ids[*inner], &ids[index]));
                    worth_retrying = failed.len();
                }
                Err(stop) => failed.push((index, stop.refusal()?)),
            }
        }
        round = failed.drain(..worth_retrying).map(|(index, _)| index).collect();
    }
    Ok(failed.into_iter().map(|(index, refusal)| (ids[index].clone(), refusal)).collect())
}

/// What ARM lists of the groups that `ids` lie in, by folded id.
fn listed_bodies(services: &Services, ids: &[String]) -> Result<FxHashMap<String, Json>, Fault> {
    let (mut bodies, mut seen) = (FxHashMap::default(), FxHashSet::default());
    for group in
        ids.iter().filter_map(|id| id::resource_group_id(id)).filter(|it| seen.insert(fold(it)))
    {
        let mut listing =
            services.client.look_up(format!("{group}/resources"))?.unwrap_or_default();
        for body in listing["value"].as_array_mut().into_iter().flatten() {
            bodies.insert(fold(body["id"].as_str().unwrap_or_default()), body.take());
        }
    }
    Ok(bodies)
}

/// Goes on with `exchange`, whose last step came to `step`, until it ends.
fn wait_for(
    services: &Services,
    mut exchange: Exchange,
    mut step: Result<ExchangeStep>,
) -> Result<()> {
    while let ExchangeStep::Wait(seconds) = step.map_err(|stop| stop.during(Stage::Run))? {
        services.client.wait_until(services.client.now().after(seconds));
        step = exchange.advance(services);
    }
    Ok(())
}
