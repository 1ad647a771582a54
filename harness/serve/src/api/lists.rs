//! Everything that is a list, with its filter and its pages, and what a subscription tells of itself.

use std::collections::BTreeSet;

use armrepro_arm::name::{fold, member, same};
use armrepro_arm::{SUBSCRIPTION, Scope, id, resource_type};
use armrepro_engine::Stack;
use serde_json::{Value as Json, json};

use super::Api;
use crate::filter::Filter;
use crate::message::{Incoming, Reply, RouteResult};
use crate::route::{RequestPath, Route};

/// The most items on one page.
const PAGE: usize = 200;
/// What ARM lists of a resource. Its `properties` take a `GET` of its own.
const LISTED: [&str; 11] = [
    "id",
    "name",
    "type",
    "sku",
    "kind",
    "managedBy",
    "location",
    "zones",
    "identity",
    "plan",
    "tags",
];
/// The version that a type is said to have, if nothing else is known of it.
const ANY_VERSION: &str = "2024-01-01";

impl Api {
    pub(super) fn list(&mut self, incoming: &Incoming, address: &RequestPath) -> RouteResult {
        let RequestPath { path, scope, route } = address;
        let owner = &scope.to_string();
        self.check_group(incoming, scope)?;
        let items = match route {
            Route::Subscriptions => self.subscriptions(),
            Route::Groups => self.under(owner, |id, _| id::resource_group_id(id) == Some(id)),
            Route::Stacks => self.under(path, |id, _| same(id::split_last(id).0, path)),
            Route::Resources => {
                self.under(owner, is_tracked).iter().map(|it| listed(incoming, it)).collect()
            }
            Route::Deployments => {
                let history = self.emulator.cloud().history(owner);
                history.iter().filter_map(|id| self.emulator.look_up(id)).collect()
            }
            Route::Collection => {
                return page(
                    incoming,
                    id::split(path).unwrap_or_default().0,
                    self.collection(incoming, address)?,
                );
            }
            _ => return Err(incoming.not_served()),
        };
        page(incoming, owner, items)
    }

    pub(super) fn fact(&self, incoming: &Incoming, path: &str) -> RouteResult {
        let mut fact = self
            .read(incoming, path)
            .map_err(|it| if it.status == 404 { incoming.not_served() } else { it })?;
        if fact.get("subscriptionId").is_some() {
            fact["state"] = "Enabled".into();
        }
        Ok(Reply::ok(fact))
    }

    /// A namespace, also with the types that only this cloud has: the Azure CLI looks for an API version here.
    pub(super) fn provider(&self, scope: &Scope, namespace: &str) -> Json {
        let id = format!("{scope}/providers/{namespace}");
        let mut provider = self.emulator.look_up(&id).unwrap_or_default();
        let mut types = provider["resourceTypes"].as_array().cloned().unwrap_or_default();
        let mut known: BTreeSet<_> =
            types.iter().filter_map(|it| it["resourceType"].as_str()).map(fold).collect();
        for (id, _) in self.emulator.cloud().resources_under(self.emulator.now, "") {
            let whole = id::resource_type(id);
            let (own, kind) = resource_type::split(&whole);
            if same(own, namespace) && known.insert(fold(kind)) {
                types.push(
                    json!({"resourceType": kind, "locations": [], "apiVersions": [ANY_VERSION]}),
                );
            }
        }
        (provider["id"], provider["resourceTypes"]) = (id.into(), types.into());
        provider
    }

    /// The default subscription, and each in which something lies.
    fn subscriptions(&self) -> Vec<Json> {
        let mut cloud = self.emulator.cloud();
        let others =
            cloud.resources_under(self.emulator.now, "").filter_map(|(id, _)| id::subscription(id));
        let mut others: BTreeSet<String> = others.map(str::to_lowercase).collect();
        drop(cloud);
        others.remove(SUBSCRIPTION);
        let show =
            |id: String| self.fact(&Incoming::default(), &format!("/subscriptions/{id}")).ok();
        [SUBSCRIPTION.into()]
            .into_iter()
            .chain(others)
            .filter_map(show)
            .map(|reply| reply.body)
            .collect()
    }

    /// The resources of one type in a scope, or the children of one type of a resource.
    fn collection(&mut self, incoming: &Incoming, address: &RequestPath) -> RouteResult<Vec<Json>> {
        let RequestPath { path, scope, .. } = address;
        match self.read(incoming, path) {
            Ok(Json::Object(mut list)) if list.get("value").is_some_and(Json::is_array) => {
                return Ok(list["value"].as_array_mut().map(std::mem::take).unwrap_or_default());
            }
            Err(refusal) if refusal.status != 404 => return Err(refusal),
            _ => {}
        }
        let (owner, _) = id::split(path).unwrap_or_default();
        let whole = id::resource_type(path);
        let (namespace, kind) = resource_type::split(&whole);
        let items = if kind.contains('/') {
            self.children(incoming, path)?
        } else {
            self.under(owner, |id, _| same(&id::resource_type(id), &whole))
        };
        if !items.is_empty() {
            return Ok(items);
        }
        // Providers have many lists that hold no resources, such as `skus`. To call those empty would be a guess.
        let provider = self.provider(&Scope::Tenant, namespace);
        let mut types = provider["resourceTypes"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|it| it["resourceType"].as_str());
        let is_made_up =
            !namespace.to_lowercase().starts_with("microsoft.") && scope.resource_group().is_some();
        if is_made_up || types.any(|known| same(known, kind)) {
            Ok(items)
        } else {
            Err(incoming.not_served())
        }
    }

    /// Those that were written by themselves, and those that stand inside their parent.
    fn children(&self, incoming: &Incoming, path: &str) -> RouteResult<Vec<Json>> {
        let (parent, kind) = id::split_last(path);
        let parent = self.read(incoming, parent)?;
        let mut children = self.under(path, |id, _| same(id::split_last(id).0, path));
        let mut seen: BTreeSet<_> =
            children.iter().filter_map(|it| it["name"].as_str()).map(fold).collect();
        let inline =
            member(&parent["properties"], kind).and_then(Json::as_array).into_iter().flatten();
        let names = inline
            .filter_map(|child| child["name"].as_str())
            .filter(|name| seen.insert(fold(name)));
        children
            .extend(names.filter_map(|name| self.read(incoming, &format!("{path}/{name}")).ok()));
        Ok(children)
    }

    fn under(&self, path: &str, is_wanted: impl Fn(&str, &Json) -> bool) -> Vec<Json> {
        let mut cloud = self.emulator.cloud();
        let wanted = cloud
            .resources_under(self.emulator.now, path)
            .filter(|(id, shown)| is_wanted(id, shown));
        wanted.map(|(_, shown)| shown.clone()).collect()
    }
}

/// Whether ARM itself lists a resource. Settings, most children and role assignments are known only to their providers.
fn is_tracked(id: &str, shown: &Json) -> bool {
    let (whole, owner) = (id::resource_type(id), id::split(id).map(|(owner, _)| owner));
    let is_top = id::parent(id).is_none()
        && !same(resource_type::namespace(&whole), "Microsoft.Authorization");
    owner.is_some()
        && owner == id::resource_group_id(id)
        && !same(&whole, Stack::TYPE)
        && (is_top || shown["location"].is_string())
}

fn listed(incoming: &Incoming, shown: &Json) -> Json {
    let mut listed: Json =
        LISTED.iter().filter_map(|&key| Some((key, shown.get(key)?.clone()))).collect();
    listed["name"] =
        Vec::from_iter(id::names(shown["id"].as_str().unwrap_or_default())).join("/").into();
    if incoming.query("$expand").is_some_and(|fields| fields.contains("provisioningState")) {
        listed["provisioningState"] =
            shown["properties"].get("provisioningState").cloned().unwrap_or("Succeeded".into());
    }
    listed
}

/// The page of `items`, which belong to `owner`, that the query asks for.
pub(super) fn page(incoming: &Incoming, owner: &str, mut items: Vec<Json>) -> RouteResult {
    let text = incoming.query("$filter").unwrap_or_default();
    let filter =
        Filter::parse(&text).ok_or_else(|| Reply::unsupported(format!("the filter \"{text}\"")))?;
    items.retain(|item| filter.fits(item, owner));
    let number = |name: &str| {
        let wrong = |_| {
            Reply::in_own_words(
                400,
                "InvalidQueryParameter",
                &format!("{name} must be a whole number."),
            )
        };
        incoming.query(name).map(|text| text.parse::<usize>().map_err(wrong)).transpose()
    };
    let first = number("$skiptoken")?.unwrap_or(0).min(items.len());
    let end = (first + number("$top")?.unwrap_or(PAGE).clamp(1, PAGE)).min(items.len());
    let mut page = json!({"value": items[first..end]});
    if end < items.len() {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(incoming.queries().filter(|(name, _)| !same(name, "$skiptoken")));
        // Some clients decode and encode a link's query again, and would keep a plus for a space.
        let query = query.finish().replace('+', "%20").replace("%24", "$");
        page["nextLink"] =
            format!("https://{}{}?{query}&$skiptoken={end}", incoming.host, incoming.path()).into();
    }
    Ok(Reply::ok(page))
}
