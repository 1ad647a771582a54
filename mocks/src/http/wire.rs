//! Requests and answers as HTTP.
//!
//! Calls take the REST form that ARM gives them, with what REST has no place for in headers of our
//! own. What a URL or a status line cannot carry unchanged travels whole, as JSON.

use std::error::Error;

use armrepro_arm::{Fault, Method, Phase, Request, Response, Time};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use wiremock::ResponseTemplate;

/// The request's kind, its virtual time and its phase, as a JSON array.
const CALL: &str = "x-armrepro-call";
/// The whole answer but for its body, fired defects included. Without it, the body is the whole.
const ANSWER: &str = "x-armrepro-answer";
/// The longest path or header that is sent as such.
const LONGEST: usize = 4096;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const OPERATIONS: [(Method, &str); 3] =
    [(Method::Get, "/get"), (Method::Put, "/save"), (Method::Preview, "/previewSave")];

type Wire<T> = Result<T, Box<dyn Error>>;

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
enum RequestKind {
    Provider,
    Preflight,
    Extension,
    Secret,
    Link,
    Whole,
}

struct RestCall {
    kind: RequestKind,
    phase: Option<Phase>,
    method: Method,
    path: String,
    /// The one query parameter.
    query: Option<(&'static str, String)>,
    body: Vec<u8>,
}

/// Sends a request and reads the answer. The outer error is the transport's own.
pub(super) fn exchange(
    client: &ureq::Agent,
    origin: &str,
    now: Time,
    request: &Request,
) -> Wire<Result<Response, Fault>> {
    let rest = match as_rest(request)?.filter(RestCall::fits_a_url) {
        Some(rest) => rest,
        None => RestCall::post(RequestKind::Whole, "/request", request)?,
    };
    let query = rest.query.map(|(name, value)| format!("?{name}={}", escape(&value)));
    let head = ureq::http::Request::builder()
        .method(rest.method.as_str())
        .uri(format!("{origin}{}{}", escape(&rest.path), query.unwrap_or_default()))
        .header(CALL, serde_json::to_string(&(rest.kind, now, rest.phase))?);
    let mut answer = match rest.method {
        Method::Get | Method::Delete => client.run(head.body(())?)?,
        _ => client.run(head.header("content-type", "application/json").body(rest.body)?)?,
    };
    let body = answer.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
    let Some(head) = answer.headers().get(ANSWER) else { return parse(&body) };
    let head: Response = parse(unescape(head.to_str()?)?.as_bytes())?;
    Ok(Ok(Response { status: answer.status().as_u16(), body: parse(&body)?, ..head }))
}

/// Reads what [`exchange`] sent.
pub(super) fn receive(http: &wiremock::Request) -> Wire<(Time, Request)> {
    let call = http.headers.get(CALL).ok_or("the request is not the engine's")?;
    let (kind, now, phase): (RequestKind, Time, Option<Phase>) = parse(call.as_bytes())?;
    let phase = phase.ok_or("the request has no phase");
    let path = unescape(http.url.path())?;
    let query =
        http.url.query_pairs().next().map(|(_, value)| value.into_owned()).unwrap_or_default();
    let request = match kind {
        RequestKind::Provider => Request::Provider {
            phase: phase?,
            method: serde_json::from_value(http.method.as_str().into())?,
            path,
            api_version: query,
            body: (!http.body.is_empty()).then(|| parse(&http.body)).transpose()?,
        },
        RequestKind::Preflight => {
            let mut body: Json = parse(&http.body)?;
            let Json::Array(resources) = body["resources"].take() else { Err("no resources")? };
            Request::Preflight {
                scope: text(&body["scope"])?,
                resource_type: text(&body["type"])?,
                resources,
            }
        }
        RequestKind::Extension => {
            let mut body: Json = parse(&http.body)?;
            let operation = OPERATIONS.iter().find(|(_, operation)| *operation == path);
            Request::Extension {
                phase: phase?,
                method: operation.ok_or("unknown operation")?.0,
                provider: text(&body["import"]["provider"])?,
                version: text(&body["import"]["version"])?,
                config: body["import"]["config"].take(),
                resource_type: text(&body["resource"]["type"])?,
                properties: body["resource"]["properties"].take(),
            }
        }
        RequestKind::Secret => {
            let (vault, name) = path.rsplit_once("/secrets/").ok_or("no secret is named")?;
            Request::Secret { vault: vault.into(), name: name.into() }
        }
        RequestKind::Link => Request::Link { uri: query },
        RequestKind::Whole => parse(&http.body)?,
    };
    Ok((now, request))
}

/// Writes the answer that [`exchange`] reads.
pub(super) fn respond(answer: Result<Response, Fault>) -> ResponseTemplate {
    let mut response = match answer {
        // HTTP allows no body with these statuses, where a mocks file does.
        Ok(response) if !matches!(response.status, 204 | 205 | 304) => response,
        whole => return ResponseTemplate::new(200).set_body_json(whole),
    };
    let body = response.body.take();
    let head = escape(&json!(response).to_string());
    if head.len() > LONGEST {
        return ResponseTemplate::new(200)
            .set_body_json(Ok::<_, Fault>(Response { body, ..response }));
    }
    ResponseTemplate::new(response.status).insert_header(ANSWER, head).set_body_json(body)
}

fn as_rest(request: &Request) -> Wire<Option<RestCall>> {
    Ok(Some(match request {
        Request::Provider { method: Method::Preview, .. }
        | Request::Provider { method: Method::Get | Method::Delete, body: Some(_), .. } => {
            return Ok(None);
        }
        Request::Provider { phase, method, path, api_version, body } => RestCall {
            phase: Some(*phase),
            method: *method,
            query: Some(("api-version", api_version.clone())),
            body: body.as_ref().map(serde_json::to_vec).transpose()?.unwrap_or_default(),
            ..RestCall::get(RequestKind::Provider, path)
        },
        Request::Preflight { scope, resource_type, resources } => {
            let body = json!({"scope": scope, "type": resource_type, "resources": resources});
            RestCall::post(
                RequestKind::Preflight,
                &format!("{scope}/providers/{resource_type}/preflight"),
                &body,
            )?
        }
        Request::Extension {
            phase,
            method,
            provider,
            version,
            config,
            resource_type,
            properties,
        } => {
            let Some((_, path)) = OPERATIONS.iter().find(|(it, _)| it == method) else {
                return Ok(None);
            };
            let body = json!({
                "import": {"provider": provider, "version": version, "config": config},
                "resource": {"type": resource_type, "properties": properties},
            });
            RestCall { phase: Some(*phase), ..RestCall::post(RequestKind::Extension, path, &body)? }
        }
        Request::Secret { vault, name } if !name.contains('/') => {
            RestCall::get(RequestKind::Secret, &format!("{vault}/secrets/{name}"))
        }
        Request::Link { uri } => RestCall {
            query: Some(("uri", uri.clone())),
            ..RestCall::get(RequestKind::Link, "/link")
        },
        _ => return Ok(None),
    }))
}

impl RestCall {
    fn get(kind: RequestKind, path: &str) -> RestCall {
        RestCall {
            kind,
            phase: None,
            method: Method::Get,
            path: path.into(),
            query: None,
            body: Vec::new(),
        }
    }

    fn post(kind: RequestKind, path: &str, body: &impl serde::Serialize) -> Wire<RestCall> {
        Ok(RestCall {
            method: Method::Post,
            body: serde_json::to_vec(body)?,
            ..RestCall::get(kind, path)
        })
    }

    /// Whether the path would arrive as it left. A URL parser resolves dot segments.
    fn fits_a_url(&self) -> bool {
        self.path.starts_with('/')
            && !self.path.split('/').any(|segment| matches!(segment, "." | ".."))
            && self.path.len() + self.query.as_ref().map_or(0, |(_, value)| value.len()) <= LONGEST
    }
}

/// The engine bounds the depth of values, and allows more than `serde_json` does.
fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Wire<T> {
    let mut deserializer = serde_json::Deserializer::from_slice(bytes);
    deserializer.disable_recursion_limit();
    Ok(T::deserialize(&mut deserializer)?)
}

fn text(value: &Json) -> Wire<String> {
    Ok(value.as_str().ok_or("a text is missing")?.into())
}

fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

fn unescape(text: &str) -> Wire<String> {
    Ok(percent_decode_str(text).decode_utf8()?.into())
}
