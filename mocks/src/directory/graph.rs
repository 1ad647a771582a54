//! Graph's reads and upserts.

use armrepro_arm::{DefectSet, Response, Time};
use serde_json::{Value as Json, json};

use super::errors::GraphError;
use super::kinds::{
    APPLICATIONS, CREDENTIALS, GRANTS, GROUPS, GraphType, ROLE_ASSIGNMENTS, SERVICE_PRINCIPALS,
};
use super::links::{self, Switches};
use super::{Directory, ExtensionCall};
use crate::answer::ok;
use crate::merge::{Object, merge};
use crate::stable;

const DOMAIN: &str = "example.onmicrosoft.com";
const CREDENTIALS_PER_APPLICATION: usize = 20;

impl Directory {
    pub(super) fn read(
        &self,
        call: &ExtensionCall<'_>,
        defects: &DefectSet,
        kind: &GraphType,
        body: &Object,
    ) -> Response {
        let found = self.visible(call.now, kind, &kind.key(body).unwrap_or_default());
        self.respond(call, Switches::new(defects), kind, found)
    }

    pub(super) fn upsert(
        &mut self,
        call: &ExtensionCall<'_>,
        defects: &DefectSet,
        kind: &GraphType,
        body: &Object,
        computed: &[&Object],
    ) -> Response {
        let mut switches = Switches::new(defects);
        let written = self.write(call, &mut switches, kind, body, computed);
        self.respond(call, switches, kind, written)
    }

    /// A new object, with what Graph itself sets and the fields in the order that Graph shows.
    pub(super) fn fresh(&self, now: Time, kind: &GraphType, key: &str, body: &Object) -> Object {
        let object_path = format!("Microsoft.Graph/{}/{key}", kind.name);
        let created = now.timestamp().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let text = |name: &str| body.get(name).and_then(Json::as_str).unwrap_or_default();
        let fields = match kind.name {
            GROUPS => {
                let has_mail = body.get("mailEnabled") == Some(&Json::Bool(true));
                let [a, b, c, d] = words(&object_path);
                json!({
                    "classification": null,
                    "createdDateTime": created,
                    "creationOptions": [],
                    "description": null,
                    "displayName": key,
                    "groupTypes": [],
                    "mail": has_mail.then(|| format!("{}@{DOMAIN}", text("mailNickname"))),
                    "proxyAddresses": [],
                    "renewedDateTime": created,
                    "securityIdentifier": format!("S-1-12-1-{a}-{b}-{c}-{d}"),
                })
            }
            APPLICATIONS => json!({
                "appId": stable::guid(&format!("{object_path}#appId")),
                "appRoles": [],
                "createdDateTime": created,
                "displayName": key,
                "identifierUris": [],
                "publisherDomain": DOMAIN,
                "signInAudience": "AzureADMyOrg",
            }),
            SERVICE_PRINCIPALS => {
                let application = self.application(key);
                let inherited = |name: &str| application.and_then(|it| it.get(name)).cloned();
                // A copy of the roles would outlive their removal from the application.
                let roles = inherited("appRoles").filter(|_| !self.has_catalogue);
                json!({
                    "accountEnabled": true,
                    "appDisplayName": inherited("displayName"),
                    "appOwnerOrganizationId": self.tenant,
                    "appRoles": roles.unwrap_or_else(|| json!([])),
                    "displayName": inherited("displayName"),
                    "resourceSpecificApplicationPermissions": [],
                    "servicePrincipalNames": [key],
                    "servicePrincipalType": "Application",
                    "signInAudience": inherited("signInAudience"),
                })
            }
            ROLE_ASSIGNMENTS => {
                let principal = self.principals.get(text("principalId"));
                json!({
                    "createdDateTime": created,
                    "principalDisplayName": principal.map(|it| &it.display_name),
                    "principalType": principal.and_then(|it| it.kind),
                })
            }
            _ => json!({}),
        };
        let mut object = Object::new();
        object.insert("id".into(), stable::object_id(&object_path).into());
        object.insert("deletedDateTime".into(), Json::Null);
        object.extend(fields.as_object().cloned().unwrap_or_default());
        for name in kind.read_only() {
            object.entry(name).or_insert(Json::Null);
        }
        object
    }

    fn write(
        &mut self,
        call: &ExtensionCall<'_>,
        switches: &mut Switches<'_>,
        kind: &GraphType,
        body: &Object,
        computed: &[&Object],
    ) -> Result<Object, GraphError> {
        let key = kind.require_key(body)?;
        let place = self.collection(kind.name).find_key(&key);
        let earlier = place.and_then(|place| self.collection(kind.name).get(place)).cloned();
        let is_new = earlier.is_none();
        kind.check(body, is_new)?;
        self.check_references(call.now, kind, &key, body)?;
        let mut object = match earlier {
            // A role assignment cannot be updated.
            Some(earlier) if kind.name == ROLE_ASSIGNMENTS => return Ok(earlier),
            Some(earlier) => earlier,
            None => self.fresh(call.now, kind, &key, body),
        };
        let fields = body.iter().filter(|(name, _)| {
            !kind.links.contains(&name.as_str()) && kind.read_only().all(|it| it != *name)
        });
        object.extend(fields.map(|(name, value)| (name.clone(), value.clone())));
        let changes = links::requested(call, kind, body)?;
        let mut linked = object.clone();
        self.link(call.now, switches, kind, &changes, is_new, &mut linked)?;
        let is_cut_short =
            is_new && kind.name == GROUPS && self.lists_too_early(switches, &changes);
        if !is_cut_short {
            object = linked;
        }
        computed.iter().for_each(|fields| merge(&mut object, fields));
        self.principals.note_object(kind, &object, Some(call.now));
        self.collection(kind.name).put(place, object.clone());
        if is_cut_short { Err(GraphError::NotFound(key)) } else { Ok(object) }
    }

    fn respond(
        &self,
        call: &ExtensionCall<'_>,
        mut switches: Switches<'_>,
        kind: &GraphType,
        result: Result<Object, GraphError>,
    ) -> Response {
        let response = match result {
            Err(refusal) => refusal.response(call.now, &self.object_path(call)),
            Ok(object) => {
                let context =
                    format!("https://graph.microsoft.com/v1.0/$metadata#{}/$entity", kind.name);
                let mut shown = Object::from_iter([("@odata.context".into(), context.into())]);
                shown.extend(object);
                if kind.name == SERVICE_PRINCIPALS && self.has_catalogue {
                    self.show_application(&mut shown);
                }
                self.show_links(call, &mut switches, kind, &mut shown);
                ok(shown.into())
            }
        };
        Response { fired: switches.fired, ..response }
    }

    /// A service principal shows what its application offers at that moment, beside its own entries.
    fn show_application(&self, principal: &mut Object) {
        let application = principal.get("appId").and_then(|id| self.application(id.as_str()?));
        let offered = |name| application.and_then(|it| it.get(name));
        let lists = [
            (
                "oauth2PermissionScopes",
                offered("api").and_then(|it| it.get("oauth2PermissionScopes")),
            ),
            ("appRoles", offered("appRoles")),
            ("servicePrincipalNames", offered("identifierUris")),
            ("replyUrls", offered("web").and_then(|it| it.get("redirectUris"))),
        ];
        let same = |one: &Json, other: &Json| {
            one == other || !one["id"].is_null() && one["id"] == other["id"]
        };
        for (name, inherited) in lists {
            let mut all = inherited.and_then(Json::as_array).cloned().unwrap_or_default();
            let mut own = principal.get(name).and_then(Json::as_array).cloned().unwrap_or_default();
            own.retain(|item| !all.iter().any(|other| same(item, other)));
            all.extend(own);
            principal.insert(name.into(), all.into());
        }
    }

    /// The object with this key, if it has replicated. A managed identity is a service principal too.
    fn visible(&self, now: Time, kind: &GraphType, key: &str) -> Result<Object, GraphError> {
        let collection = self.collections.get(kind.name);
        let stored = collection.and_then(|it| it.get(it.find_key(key)?)).cloned();
        let identity = || {
            let (id, principal) =
                self.principals.of_client(key).filter(|_| kind.name == SERVICE_PRINCIPALS)?;
            let mut object = self.fresh(now, kind, key, &Object::new());
            object.insert("id".into(), id.into());
            object.insert("appId".into(), key.into());
            object.insert("displayName".into(), principal.display_name.clone());
            object.insert("servicePrincipalType".into(), "ManagedIdentity".into());
            Some(object)
        };
        let found =
            stored.or_else(identity).filter(|object| !self.is_replicating(now, object.get("id")));
        found.ok_or_else(|| GraphError::NotFound(key.into()))
    }

    /// Checks the other objects that a body names, links aside.
    fn check_references(
        &self,
        now: Time,
        kind: &GraphType,
        key: &str,
        body: &Object,
    ) -> Result<(), GraphError> {
        let is_early = |name: &str| self.is_replicating(now, body.get(name));
        match kind.name {
            ROLE_ASSIGNMENTS | GRANTS
                if ["principalId", "clientId", "resourceId"].into_iter().any(is_early) =>
            {
                Err(GraphError::Quoted("Not a valid reference update."))
            }
            CREDENTIALS => self.check_credential(now, key, body),
            _ => Ok(()),
        }
    }

    fn check_credential(&self, now: Time, key: &str, body: &Object) -> Result<(), GraphError> {
        let (application, _) =
            key.split_once('/').ok_or_else(|| GraphError::NotFound(key.into()))?;
        let applications = self.collections.get(APPLICATIONS);
        let owner = applications.and_then(|all| all.get(all.find_key(application)?));
        if owner.is_none_or(|owner| self.is_replicating(now, owner.get("id"))) {
            return Err(GraphError::NotFound(application.into()));
        }
        let Some(all) = self.collections.get(CREDENTIALS) else { return Ok(()) };
        let others: Vec<_> =
            all.under(application).filter(|it| !all.key(it).eq_ignore_ascii_case(key)).collect();
        let is_twin = |other: &&Object| {
            ["issuer", "subject"].iter().all(|it| other.get(*it) == body.get(*it))
        };
        if others.iter().any(is_twin) {
            let rule = "The application already has a credential with this issuer and subject";
            return Err(GraphError::Broken(rule.into()));
        }
        if others.len() >= CREDENTIALS_PER_APPLICATION {
            let rule = format!(
                "An application may have {CREDENTIALS_PER_APPLICATION} federated credentials"
            );
            return Err(GraphError::Broken(rule));
        }
        Ok(())
    }

    fn application(&self, app_id: &str) -> Option<&Object> {
        let applications = self.collections.get(APPLICATIONS)?;
        applications.get(applications.find_field("appId", &app_id.into())?)
    }

    fn is_replicating(&self, now: Time, id: Option<&Json>) -> bool {
        id.and_then(Json::as_str).is_some_and(|id| self.principals.is_replicating(now, id))
    }
}

/// The four numbers of a cloud group's security identifier, which spell out its id.
fn words(object_path: &str) -> [u32; 4] {
    let id = u128::from_le_bytes(stable::digest(object_path));
    [0, 32, 64, 96].map(|shift| (id >> shift) as u32)
}
