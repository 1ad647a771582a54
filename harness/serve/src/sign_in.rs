//! Who may call: one service principal, whose secret is made for the run.

use armrepro_arm::name::same;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value as Json, json};
use subtle::ConstantTimeEq;

use crate::message::{Incoming, Reply, RouteResult};
use crate::route::{RequestPath, Route};

/// The longest path. ARM's ids stay far below it.
const LONGEST_PATH: usize = 4096;
/// The largest body. ARM's own limit of 4 MB does not count white space, and the engine checks that.
const LARGEST_BODY: usize = 16 << 20;
/// The largest body of a client that has not signed in.
const LARGEST_FORM: usize = 64 << 10;

/// The server's address, and the one account that it knows.
#[derive(Clone)]
pub struct Account {
    /// The port on the loopback interface.
    pub port: u16,
    /// The tenant's id.
    pub tenant: String,
    /// The service principal's object id, which serves as its client id too.
    pub client: String,
    /// Its secret.
    pub secret: String,
}

impl Account {
    /// The server's address, with no slash at its end.
    pub fn endpoint(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    /// Checks all that needs no body, and gives the size that the body may have.
    pub(crate) fn admit(&self, incoming: &Incoming) -> RouteResult<usize> {
        let is_own = |name| same(&incoming.host, &format!("{name}:{}", self.port));
        if !["127.0.0.1", "localhost"].into_iter().any(is_own) {
            let message = format!("The Host header must name this server, {}.", self.endpoint());
            return Err(Reply::refusal(421, "InvalidHost", message));
        }
        if incoming.path().len() > LONGEST_PATH {
            return Err(Reply::refusal(
                414,
                "UriTooLong",
                format!("A path has at most {LONGEST_PATH} bytes."),
            ));
        }
        let route = RequestPath::parse(incoming.path()).route;
        if matches!(route, Route::Metadata | Route::OpenIdConfiguration | Route::Token) {
            return Ok(LARGEST_FORM);
        }
        let (scheme, token) = incoming.authorization.split_once(' ').unwrap_or_default();
        // A token ends in the secret, and the secret alone is a token too.
        if same(scheme, "Bearer") && self.is_secret(token.rsplit('.').next().unwrap_or_default()) {
            return Ok(LARGEST_BODY);
        }
        let refusal = match &*incoming.authorization {
            "" => Reply::refusal(
                401,
                "AuthenticationFailed",
                "Authentication failed. The 'Authorization' header is missing.",
            ),
            _ => Reply::refusal(401, "InvalidAuthenticationToken", "The access token is invalid."),
        };
        Err(refusal.with_header("www-authenticate", "Bearer"))
    }

    pub(crate) fn metadata(&self) -> Json {
        let endpoint = self.endpoint() + "/";
        json!({
            "name": "armrepro",
            "resourceManager": endpoint,
            "authentication": {"loginEndpoint": endpoint, "audiences": [endpoint], "tenant": "common"},
            "suffixes": {},
        })
    }

    /// The answer to a request for `path`, which starts with a tenant's id or name.
    pub(crate) fn open_id_configuration(&self, host: &str, path: &str) -> Json {
        let tenant = format!("https://{host}/{}", path.split('/').nth(1).unwrap_or_default());
        json!({
            "issuer": format!("{tenant}/v2.0"),
            "authorization_endpoint": format!("{tenant}/oauth2/v2.0/authorize"),
            "token_endpoint": format!("{tenant}/oauth2/v2.0/token"),
        })
    }

    /// Gives a token for the secret. Clients read the claims of a token, and none checks its signature.
    pub(crate) fn token(&self, form: &[u8]) -> Reply {
        let mut fields = form_urlencoded::parse(form);
        if !fields.any(|(name, value)| name == "client_secret" && self.is_secret(&value)) {
            let text = "armrepro signs in only a service principal with the secret in AZURE_CLIENT_SECRET.";
            return Reply::new(401, json!({"error": "invalid_client", "error_description": text}));
        }
        let Account { tenant, client, secret, .. } = self;
        let claims = json!({"aud": self.endpoint(), "tid": tenant, "oid": client, "sub": client, "appid": client, "idtyp": "app"});
        let [head, claims] = [json!({"alg": "none", "typ": "JWT"}), claims]
            .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
        Reply::ok(
            json!({"token_type": "Bearer", "expires_in": 86399, "access_token": format!("{head}.{claims}.{secret}")}),
        )
    }

    fn is_secret(&self, text: &str) -> bool {
        text.as_bytes().ct_eq(self.secret.as_bytes()).into()
    }
}

/// The refusal of a body that is larger than [`Account::admit`] allows.
pub(crate) fn too_large() -> Reply {
    Reply::refusal(
        413,
        "RequestContentTooLarge",
        "The request content size exceeds the maximum size of 4 MB.",
    )
}
