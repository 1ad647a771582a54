//! Absolute URIs as `System.Uri` normalises them, which is not quite as browsers do.

use std::fmt;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

const ESCAPED: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'<')
    .add(b'>')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

#[derive(Clone, Default)]
pub(in crate::expression) struct Uri {
    pub(in crate::expression) scheme: String,
    /// With its `@`, or empty.
    user: String,
    pub(in crate::expression) host: Option<String>,
    /// Nothing if it is the scheme's default.
    pub(in crate::expression) port: Option<u16>,
    pub(in crate::expression) path: String,
    /// With its `?`, or empty.
    pub(in crate::expression) query: String,
    /// With its `#`, or empty.
    fragment: String,
}

impl Uri {
    pub(in crate::expression) fn parse(text: &str) -> Option<Uri> {
        // One letter before a colon is a drive.
        let (scheme, rest) = split_scheme(text.trim()).filter(|(scheme, _)| scheme.len() > 1)?;
        let mut uri = Uri { scheme: scheme.to_ascii_lowercase(), ..Uri::default() };
        let rest = match rest.strip_prefix("//") {
            Some(rest) => uri.read_authority(rest)?,
            None if uri.default_port().is_some() => return None,
            None => rest,
        };
        Some(uri.with_reference("", rest))
    }

    /// Parses a URI in which everything that needs escaping already is escaped.
    pub(in crate::expression) fn parse_escaped(text: &str) -> Option<Uri> {
        let ascii: String = text.trim().chars().filter(char::is_ascii).collect();
        Uri::parse(text).filter(|_| normalise(&ascii).len() <= ascii.len() && !ascii.contains(' '))
    }

    /// Resolves a reference against this URI.
    pub(in crate::expression) fn join(&self, reference: &str) -> Option<Uri> {
        let reference = reference.trim();
        if split_scheme(reference).is_some() {
            return Uri::parse(reference);
        }
        if reference.starts_with("//") {
            return Uri::parse(&format!("{}:{reference}", self.scheme));
        }
        let kept = match reference.chars().next() {
            None => return Some(self.clone()),
            Some('#') => return Some(Uri { fragment: normalise(reference), ..self.clone() }),
            Some('?') => &self.path,
            Some('/' | '\\') => "",
            Some(_) => &self.path[..self.path.rfind('/').map_or(0, |slash| slash + 1)],
        };
        Some(self.clone().with_reference(kept, reference))
    }

    /// The URI with its spaces and letters unescaped.
    pub(in crate::expression) fn to_readable(&self) -> String {
        let bytes = unescape_where(&self.to_string(), |byte| {
            !byte.is_ascii() || b" \"<>^`{|}".contains(&byte)
        });
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn read_authority<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (authority, rest) =
            text.split_at(text.find(['/', '\\', '?', '#']).unwrap_or(text.len()));
        let (user, address) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
        let (host, port) = address
            .rsplit_once(':')
            .filter(|(_, port)| !port.contains(']'))
            .unwrap_or((address, ""));
        let is_name =
            host.chars().all(|next| next.is_alphanumeric() || matches!(next, '-' | '.' | '_'));
        let is_ipv6 = host.starts_with('[') && host.ends_with(']');
        if !is_name && !is_ipv6 || host.is_empty() && self.default_port().is_some() {
            return None;
        }
        if !port.is_empty() {
            self.port = Some(port.parse().ok()?).filter(|&port| Some(port) != self.default_port());
        }
        (self.user, self.host) = (normalise(user), Some(host.to_lowercase()));
        Some(rest)
    }

    /// Takes the path, query and fragment from `reference`, whose path continues `kept`.
    fn with_reference(mut self, kept: &str, reference: &str) -> Uri {
        let (rest, fragment) = reference.split_at(reference.find('#').unwrap_or(reference.len()));
        let (path, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        self.path = format!("{kept}{}", normalise(&path.replace('\\', "/")));
        if self.host.is_some() {
            self.path = without_dots(&self.path);
        }
        Uri { query: normalise(query), fragment: normalise(fragment), ..self }
    }

    fn default_port(&self) -> Option<u16> {
        match &*self.scheme {
            "http" | "ws" => Some(80),
            "https" | "wss" => Some(443),
            "ftp" => Some(21),
            _ => None,
        }
    }
}

impl fmt::Display for Uri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.scheme)?;
        if let Some(host) = &self.host {
            write!(f, "//{}{host}", self.user)?;
        }
        if let Some(port) = self.port {
            write!(f, ":{port}")?;
        }
        write!(f, "{}{}{}", self.path, self.query, self.fragment)
    }
}

fn split_scheme(text: &str) -> Option<(&str, &str)> {
    text.split_once(':').filter(|(scheme, _)| {
        scheme.starts_with(|first: char| first.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    })
}

/// Escapes what must be, a stray `%` included, and unescapes what need not be.
fn normalise(text: &str) -> String {
    let bytes =
        unescape_where(text, |byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte));
    utf8_percent_encode(&String::from_utf8_lossy(&bytes), ESCAPED).to_string()
}

fn unescape_where(text: &str, wanted: impl Fn(u8) -> bool) -> Vec<u8> {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let digits =
            piece.get(..2).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if wanted(byte) => {
                bytes.extend([byte].into_iter().chain(piece.bytes().skip(2)))
            }
            Some(_) => bytes.extend("%".bytes().chain(piece.bytes())),
            None => bytes.extend("%25".bytes().chain(piece.bytes())),
        }
    }
    bytes
}

/// Resolves the segments `.` and `..` of an absolute path.
fn without_dots(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        kept.push("");
    }
    format!("/{}", kept.join("/"))
}
