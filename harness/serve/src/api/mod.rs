//! The routes. This file admits a request and hands it on; each of the others serves one kind of thing.

mod deployments;
mod lists;
mod polling;
mod resources;
mod stacks;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use armrepro_arm::{ArmError, DEPLOYER, DefectSet, Fault, Request, TENANT, Time, World};
use armrepro_mocks::Cloud;

use crate::emulator::Emulator;
use crate::message::{Incoming, Reply, RouteResult, own_error};
use crate::route::{RequestPath, Route};
use crate::sign_in::{Account, too_large};
use crate::work::Observer;

/// Azure Resource Manager, as its clients see it.
pub struct Api {
    account: Account,
    emulator: Emulator,
    /// How many operations have been given a token.
    tokens: u64,
    /// What a poll of each of the latest operations answers, by token.
    results: BTreeMap<u64, Reply>,
    /// Whether a client has written the group `rg`, which every cloud starts with.
    has_made_default_group: bool,
}

impl Api {
    /// Serves `cloud` under `defects`, to clients that name `port` and know `secret`.
    pub fn new(
        mut cloud: Cloud,
        defects: DefectSet,
        (port, secret): (u16, String),
        observer: Observer,
    ) -> Api {
        let deployer = cloud.call(Time::default(), &Request::Deployer).unwrap_or_default().body;
        let text = |key: &str, default: &str| deployer[key].as_str().unwrap_or(default).to_owned();
        let account = Account {
            port,
            tenant: text("tenantId", TENANT),
            client: text("objectId", DEPLOYER),
            secret,
        };
        let emulator = Emulator::new(cloud, defects, observer);
        Api {
            account,
            emulator,
            tokens: 0,
            results: BTreeMap::new(),
            has_made_default_group: false,
        }
    }

    /// Who may call.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// Answers a request that comes `elapsed` real time after the start. A panic fails this request alone.
    pub fn handle(&mut self, incoming: &Incoming, elapsed: Duration) -> Reply {
        let answer = self.guarded(|api| {
            if incoming.body.len() > api.account.admit(incoming)? {
                return Err(too_large());
            }
            api.emulator.catch_up(elapsed);
            api.route(incoming, &RequestPath::parse(incoming.path()))
        });
        self.file_endings();
        answer
            .unwrap_or_else(|error| Ok(Reply::of_error(500, &error)))
            .unwrap_or_else(|refusal| refusal)
    }

    /// Runs the deployments that no client waited for, and gives the final cloud.
    pub fn finish(&mut self) -> impl Deref<Target = Cloud> {
        // Each panic takes one deployment with it, so this ends.
        while self.guarded(|api| api.emulator.run_around("")).is_err() {}
        self.emulator.cloud()
    }

    fn guarded<T>(&mut self, work: impl FnOnce(&mut Api) -> T) -> Result<T, ArmError> {
        catch_unwind(AssertUnwindSafe(|| work(self))).map_err(|_| {
            // The panic's own text may quote a secret.
            let fault = Fault::Harness(
                "armrepro panicked, which is a bug; RUST_BACKTRACE=1 shows where".into(),
            );
            let error = own_error(&fault, &fault);
            self.emulator.fail_abandoned(&error);
            error
        })
    }

    fn route(&mut self, incoming: &Incoming, address: &RequestPath) -> RouteResult {
        let (method, RequestPath { path, scope, route }) = (&*incoming.method, address);
        match (route, method) {
            (Route::Metadata, "GET") => return Ok(Reply::ok(self.account.metadata())),
            (Route::OpenIdConfiguration, "GET") => {
                return Ok(Reply::ok(self.account.open_id_configuration(&incoming.host, path)));
            }
            (Route::Token, "POST") => return Ok(self.account.token(&incoming.body)),
            (Route::Metadata | Route::OpenIdConfiguration | Route::Token, _) => {
                return Err(incoming.not_served());
            }
            (Route::Unknown, _) => return self.scripted(incoming, path),
            _ if incoming.api_version().is_empty() => {
                let message =
                    "The api-version query parameter (?api-version=) is required for all requests.";
                return Err(Reply::refusal(400, "MissingApiVersionParameter", message));
            }
            // These show nothing that a deployment changes, or they decide for themselves.
            (Route::Subscriptions | Route::Fact | Route::Provider(..) | Route::TemplateHash, _) => {
            }
            (Route::Deployment(..) | Route::Stack(..) | Route::Result(_), _) => {}
            _ => self.emulator.run_around(&scope.to_string()),
        }
        match (route, method) {
            (Route::Deployment(name, rest), _) => self.deployment(incoming, scope, name, rest),
            (Route::Stack(name, rest), _) => self.stack(incoming, scope, name, rest),
            (Route::Result(token), "GET") => self.poll(token),
            (Route::TemplateHash, "POST") => deployments::calculate_hash(incoming),
            (Route::Resource, _) => self.resource(incoming, path),
            (Route::Tags(owner), _) => self.tags(incoming, owner),
            (Route::Collection, "POST") => self.action(incoming, path),
            (Route::NameAvailability, "POST") => self.name_availability(incoming, path),
            (Route::Fact, "GET") => self.fact(incoming, path),
            (Route::Provider(namespace, false), "GET")
            | (Route::Provider(namespace, true), "POST") => {
                Ok(Reply::ok(self.provider(scope, namespace)))
            }
            (_, "GET") => self.list(incoming, address),
            _ => Err(incoming.not_served()),
        }
    }
}
