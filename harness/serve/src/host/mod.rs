//! The server itself: a loopback port, a private folder for clients, and the command that runs against it.
//!
//! The engine is not shared between threads. So one thread has the sockets and the command, and hands
//! each request to the caller's thread, which has the [`Api`].

mod azure_cli;
mod command;
mod signals;
mod transport;

use std::ffi::OsString;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::mpsc;
use std::time::Instant;

use armrepro_arm::{DefectSet, SUBSCRIPTION};
use armrepro_mocks::Cloud;
use ring::rand::{SecureRandom, SystemRandom};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use self::signals::Signals;
use crate::api::Api;
use crate::work::Observer;

pub use self::azure_cli::AzBicep;

/// Variables that would lead a client to other credentials, or to another cloud.
const MISLEADING: [&str; 5] = [
    "ARM_CLOUD_METADATA_URL",
    "AZURE_CLIENT_CERTIFICATE_PATH",
    "AZURE_FEDERATED_TOKEN_FILE",
    "AZURE_PASSWORD",
    "AZURE_USERNAME",
];

/// How to serve.
pub struct HostOptions<'a> {
    /// The port, or 0 for any that is free.
    pub port: u16,
    /// The program and its arguments. With none, the server runs until a signal ends it.
    pub command: &'a [OsString],
    /// The Bicep CLI that `az` is to use, if there is one.
    pub bicep: Option<AzBicep<'a>>,
    /// Whether Ctrl-C is ours to handle, which it is not inside somebody else's program.
    pub takes_signals: bool,
}

/// A server whose port is open.
pub struct Host {
    api: Api,
    command: Vec<OsString>,
    environment: Vec<(String, Option<OsString>)>,
    /// It holds the secret, and goes when the server does.
    folder: TempDir,
    listener: TcpListener,
    runtime: Runtime,
    signals: Signals,
    tls: TlsAcceptor,
}

impl Host {
    /// Opens the port, and makes the secret, the certificate and the folder of the Azure CLI.
    pub fn open(
        options: &HostOptions<'_>,
        cloud: Cloud,
        defects: DefectSet,
        observer: Observer,
    ) -> io::Result<Host> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(|error| {
            io::Error::other(format!("cannot listen on port {}: {error}", options.port))
        })?;
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let signals = runtime.block_on(async { Signals::new(options.takes_signals) })?;
        let api =
            Api::new(cloud, defects, (listener.local_addr()?.port(), new_secret()?), observer);
        let (tls, certificate) = transport::certify().map_err(io::Error::other)?;

        let (folder, account) = (private_folder()?, api.account());
        let bundle = folder.path().join("certificate.pem");
        std::fs::write(&bundle, certificate)?;
        let bypassed =
            ["no_proxy", "NO_PROXY"].into_iter().find_map(|name| std::env::var(name).ok());
        let bypassed = match bypassed.as_deref() {
            None | Some("") => "127.0.0.1,localhost".into(),
            Some("*") => "*".into(),
            Some(others) => format!("127.0.0.1,localhost,{others}"),
        };
        let set: [(&str, OsString); 10] = [
            ("ARMREPRO_ENDPOINT", account.endpoint().into()),
            ("AZURE_AUTHORITY_HOST", account.endpoint().into()),
            ("AZURE_TENANT_ID", account.tenant.clone().into()),
            ("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION.into()),
            ("AZURE_CLIENT_ID", account.client.clone().into()),
            ("AZURE_CLIENT_SECRET", account.secret.clone().into()),
            ("REQUESTS_CA_BUNDLE", bundle.clone().into()),
            ("SSL_CERT_FILE", bundle.into()),
            ("NO_PROXY", (&bypassed).into()),
            ("no_proxy", bypassed.into()),
        ];
        let mut environment: Vec<_> =
            set.into_iter().map(|(name, value)| (name.into(), Some(value))).collect();
        environment.extend(MISLEADING.map(|name| (name.into(), None)));
        azure_cli::prepare(folder.path(), account, options.bicep, &mut environment)?;
        environment.retain(|(name, value)| value.is_some() || std::env::var_os(name).is_some());
        let command = options.command.into();
        Ok(Host { api, command, environment, folder, listener, runtime, signals, tls })
    }

    /// The variables that a client needs. One with no value must be removed.
    pub fn environment(&self) -> &[(String, Option<OsString>)] {
        &self.environment
    }

    /// Serves until the command ends or a signal comes, and gives the exit status.
    ///
    /// `warn` is told of each request that failed for a reason of armrepro's own.
    pub fn serve(self, warn: &mut dyn FnMut(&str)) -> (io::Result<u8>, Api) {
        let Host { mut api, command, environment, folder, listener, runtime, mut signals, tls } =
            self;
        let (requests, queue) = mpsc::channel();
        let account = api.account().clone();
        // The runtime goes with the thread, and with it every sender, which ends the loop below.
        let outer = std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::spawn(transport::listen(listener.try_into()?, tls, account, requests));
                command::supervise(&command, &environment, &mut signals).await
            })
        });
        let start = Instant::now();
        for (incoming, client) in queue {
            let reply = api.handle(&incoming, start.elapsed());
            reply.own_failure().into_iter().for_each(&mut *warn);
            // The client may have hung up.
            drop(client.send(reply));
        }
        drop(folder);
        (outer.join().unwrap_or_else(|_| Err(io::Error::other("the server panicked"))), api)
    }
}

fn new_secret() -> io::Result<String> {
    let mut bytes = [0; 24];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| io::Error::other("the system gives no random numbers"))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("armrepro-serve-").tempdir()
}
