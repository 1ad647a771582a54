//! A running `armrepro serve`, and a small HTTPS client for it. The benchmark uses this file too.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::Value as Json;

pub(crate) const SUBSCRIPTION: &str = "/subscriptions/11111111-1111-1111-1111-111111111111";

pub(crate) struct Server {
    pub(crate) process: Child,
    pub(crate) variables: BTreeMap<String, String>,
    tls: Arc<ClientConfig>,
}

pub(crate) struct Connection {
    pub(crate) stream: BufReader<StreamOwned<ClientConnection, TcpStream>>,
    /// The `Host` and the `Authorization` of each request.
    pub(crate) host: String,
    pub(crate) secret: String,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    /// The path and query that the reply says to poll.
    pub(crate) poll: String,
    pub(crate) body: Json,
}

impl Server {
    /// Starts `command`, and reads the variables that it prints up to a line that starts with `#`.
    pub(crate) fn start(command: &mut Command) -> Server {
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let variable = |line: String| {
            let (name, value) = line.trim_start_matches("export ").split_once('=')?;
            Some((name.into(), shlex::split(value)?.pop()?))
        };
        let variables: BTreeMap<String, String> =
            lines.take_while(|line| !line.starts_with('#')).filter_map(variable).collect();
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(&variables["SSL_CERT_FILE"]).unwrap()).unwrap();
        #[allow(deprecated, reason = "it is the one that the server has")]
        let tls =
            ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        Server { process, variables, tls: tls.with_no_client_auth().into() }
    }

    pub(crate) fn connect(&self) -> Connection {
        let host = self.variables["ARMREPRO_ENDPOINT"].replace("https://", "");
        let socket = TcpStream::connect(&host).unwrap();
        socket.set_nodelay(true).unwrap();
        let session =
            ClientConnection::new(self.tls.clone(), "127.0.0.1".try_into().unwrap()).unwrap();
        let stream = BufReader::new(StreamOwned::new(session, socket));
        Connection { stream, host, secret: self.variables["AZURE_CLIENT_SECRET"].clone() }
    }
}

impl Drop for Server {
    /// With a signal that it handles, the server removes its private folder.
    fn drop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            let asked = Command::new("kill").arg(self.process.id().to_string()).status();
            if cfg!(windows) || !asked.is_ok_and(|status| status.success()) {
                self.process.kill().unwrap();
            }
            self.process.wait().unwrap();
        }
    }
}

impl Connection {
    pub(crate) fn send(&mut self, method: &str, target: &str, body: &Json) -> Reply {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.write(method, target, body.len(), &body);
        self.read()
    }

    /// Deploys `template` and gives the status in which that ends.
    pub(crate) fn deploy(&mut self, id: &str, template: &Json) -> Json {
        let body = serde_json::json!({"properties": {"mode": "Incremental", "template": template}});
        let accepted = self.send("PUT", id, &body);
        assert!(accepted.status < 300, "{accepted:?}");
        self.send("GET", &accepted.poll, &Json::Null).body["status"].take()
    }

    /// Sends a request that claims a body of `length` bytes.
    pub(crate) fn write(&mut self, method: &str, target: &str, length: usize, body: &str) {
        let Connection { stream, host, secret } = self;
        let query = if target.contains('?') { "" } else { "?api-version=2024-03-01" };
        let request = format!(
            "{method} {target}{query} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {secret}\r\n\
             Content-Length: {length}\r\n\r\n{body}"
        );
        stream.get_mut().write_all(request.as_bytes()).unwrap();
        stream.get_mut().flush().unwrap();
    }

    pub(crate) fn read(&mut self) -> Reply {
        let head: Vec<_> = (&mut self.stream)
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty())
            .collect();
        let header =
            |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        let mut body =
            vec![0; header("content-length").map_or(0, |length| length.parse().unwrap())];
        self.stream.read_exact(&mut body).unwrap();
        let poll = header("azure-asyncoperation").or(header("location")).unwrap_or_default();
        Reply {
            status: head[0][9..12].parse().unwrap(),
            poll: poll.replace(&format!("https://{}", self.host), ""),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        }
    }
}
