//! The same cloud behind a private wiremock server on loopback.
//!
//! Starting a server costs more than running a case, so idle servers are kept, each with its open
//! connection, and lent to one cloud at a time.

mod wire;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use armrepro_arm::{Fault, Request, Response, Time, World};
use wiremock::{Mock, MockServer, matchers};

use crate::Cloud;

static IDLE: Mutex<Vec<Server>> = Mutex::new(Vec::new());

/// Puts `cloud` behind a server. Do not call it from asynchronous code.
pub fn serve(cloud: Cloud) -> Result<Served, Fault> {
    let idle = lock(&IDLE).pop();
    let server = idle.map_or_else(Server::start, Ok)?;
    let cloud = Arc::new(Mutex::new(cloud));
    *lock(&server.tenant) = Some(cloud.clone());
    Ok(Served { cloud, server: Some(server) })
}

/// A cloud that is reached over HTTP.
pub struct Served {
    cloud: Arc<Mutex<Cloud>>,
    /// Gone once a call has failed, so that a broken server is never lent again.
    server: Option<Server>,
}

impl Served {
    /// The cloud itself, for use between and after runs.
    pub fn cloud(&mut self) -> MutexGuard<'_, Cloud> {
        lock(&self.cloud)
    }
}

impl World for Served {
    fn call(&mut self, now: Time, request: &Request) -> Result<Response, Fault> {
        // ARM's own records are not behind a network in Azure either.
        if matches!(
            request,
            Request::Lookup { .. } | Request::Deployer | Request::Record(_) | Request::Stack { .. }
        ) {
            return self.cloud().call(now, request);
        }
        let server = self.server.take().ok_or_else(|| broken("an earlier call failed"))?;
        let answer =
            wire::exchange(&server.client, &server.origin, now, request).map_err(broken)?;
        self.server = Some(server);
        answer
    }

    fn lateness(&mut self, request: &Request) -> armrepro_arm::Lateness {
        self.cloud().lateness(request)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        if let Some(server) = self.server.take() {
            *lock(&server.tenant) = None;
            lock(&IDLE).push(server);
        }
    }
}

struct Server {
    /// Dropping it stops the server.
    _running: MockServer,
    origin: String,
    client: ureq::Agent,
    /// The cloud that it serves at present.
    tenant: Arc<Mutex<Option<Arc<Mutex<Cloud>>>>>,
}

impl Server {
    fn start() -> Result<Server, Fault> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(broken)?;
        let tenant: Arc<Mutex<Option<Arc<Mutex<Cloud>>>>> = Arc::default();
        let served = tenant.clone();
        let responder = move |request: &wiremock::Request| {
            wire::respond(wire::receive(request).map_err(broken).and_then(|(now, request)| {
                let cloud = lock(&served).clone().ok_or_else(|| broken("it serves no cloud"))?;
                lock(&cloud).call(now, &request)
            }))
        };
        // wiremock serves from a thread of its own; this runtime only sets it up.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let running = runtime.map_err(broken)?.block_on(async {
            let builder = MockServer::builder().listener(listener).disable_request_recording();
            let running = builder.start().await;
            running.register(Mock::given(matchers::any()).respond_with(responder)).await;
            running
        });
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .no_delay(true)
            .build();
        Ok(Server { origin: running.uri(), _running: running, client: config.into(), tenant })
    }
}

fn broken(cause: impl std::fmt::Display) -> Fault {
    Fault::Harness(format!("the mock server failed: {cause}"))
}

/// A panic fails its own case, and must not take the others with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
