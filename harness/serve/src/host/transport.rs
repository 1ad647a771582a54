//! TLS and HTTP. Each connection is a task of its own, so a slow or a broken one holds up no other.

use std::error::Error;
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming as Stream};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;

use crate::message::{Incoming, Reply, RouteResult};
use crate::sign_in::{Account, too_large};

/// How long a client may take over its handshake, its headers or its body.
const PATIENCE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// The way to the thread that answers, with the way back for each request.
pub(super) type Requests = mpsc::Sender<(Incoming, oneshot::Sender<Reply>)>;

/// A new certificate for the loopback interface, as PEM. Its key stays in memory.
pub(super) fn certify() -> Result<(TlsAcceptor, String), Box<dyn Error + Send + Sync>> {
    let mut parameters = rcgen::CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?;
    parameters.distinguished_name.push(rcgen::DnType::CommonName, "armrepro serve");
    parameters.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ServerAuth];
    let since_1970 = SystemTime::UNIX_EPOCH.elapsed()?;
    let now = rcgen::date_time_ymd(1970, 1, 1) + since_1970;
    (parameters.not_before, parameters.not_after) = (now - DAY, now + 365 * DAY);
    let key = rcgen::KeyPair::generate()?;
    let certificate = parameters.self_signed(&key)?;
    #[allow(
        deprecated,
        reason = "it lacks post-quantum key exchange, which a loopback port has no need of"
    )]
    let provider = tokio_rustls::rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth();
    let config = config
        .with_single_cert(vec![certificate.der().clone()], key.serialize_der().try_into()?)?;
    Ok((Arc::new(config).into(), certificate.pem()))
}

pub(super) async fn listen(
    listener: TcpListener,
    tls: TlsAcceptor,
    account: Account,
    requests: Requests,
) {
    loop {
        match listener.accept().await {
            Ok((socket, _)) => {
                drop(tokio::spawn(converse(socket, tls.clone(), account.clone(), requests.clone())))
            }
            // Mostly there is no file descriptor left, until another connection closes.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

/// Serves one connection. However it ends, there is nobody to tell.
async fn converse(
    socket: TcpStream,
    tls: TlsAcceptor,
    account: Account,
    requests: Requests,
) -> Option<()> {
    socket.set_nodelay(true).ok()?;
    let stream = timeout(PATIENCE, tls.accept(socket)).await.ok()?.ok()?;
    let service = service_fn(async |request| {
        let reply = match receive(request, &account).await {
            Ok(incoming) => {
                let (back, reply) = oneshot::channel();
                drop(requests.send((incoming, back)));
                reply.await?
            }
            Err(refusal) => refusal,
        };
        Ok::<_, oneshot::error::RecvError>(response(reply))
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    http.serve_connection(TokioIo::new(stream), service).await.ok()
}

/// Reads a request. Nothing is kept of the body of one that is not admitted.
async fn receive(request: Request<Stream>, account: &Account) -> RouteResult<Incoming> {
    let (head, mut body) = request.into_parts();
    let header = |name| {
        head.headers.get(name).and_then(|it| it.to_str().ok()).unwrap_or_default().to_owned()
    };
    let mut incoming = Incoming {
        method: head.method.to_string(),
        target: head.uri.path_and_query().map(ToString::to_string).unwrap_or_default(),
        host: head.uri.authority().map_or_else(|| header(HOST), ToString::to_string),
        authorization: header(AUTHORIZATION),
        body: Vec::new(),
    };
    let read = async {
        let (limit, cut_off) =
            (account.admit(&incoming)?, || Reply::unreadable("the body broke off"));
        while incoming.body.len() as u64 + body.size_hint().lower() <= limit as u64 {
            let Some(frame) = body.frame().await else { return Ok(()) };
            incoming.body.extend(frame.map_err(|_| cut_off())?.into_data().unwrap_or_default());
        }
        Err(too_large())
    };
    let read = timeout(PATIENCE, read).await.unwrap_or_else(|_| Err(Reply::empty(408)));
    if read.is_err() {
        // A client that is still sending would see a reset in place of the refusal.
        tokio::spawn(timeout(
            PATIENCE,
            async move { while let Some(Ok(_)) = body.frame().await {} },
        ));
    }
    read.map(|()| incoming)
}

fn response(Reply { status, headers, body }: Reply) -> Response<Full<Bytes>> {
    let mut response =
        Response::new(if body.is_null() { Full::default() } else { body.to_string().into() });
    // A mock may have scripted a status or a header that HTTP does not allow.
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    let valid = |(name, value): (String, String)| {
        Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
    };
    response.headers_mut().extend(headers.into_iter().filter_map(valid));
    if !body.is_null() {
        response
            .headers_mut()
            .insert(CONTENT_TYPE, HeaderValue::from_static("application/json; charset=utf-8"));
    }
    response
}
