//! Naming requests by method and address, as `safe_requests` and `expect.write` do.

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde::{Deserialize, Serialize};
use url::{Position, Url};
use utoipa::ToSchema;

use crate::error::{Error, Result, check_range};

/// The method that stands for opening a WebSocket.
pub const WEBSOCKET: &str = "WS";
const ID: &str = "{id}";
/// A number, or a long run of hexadecimal digits such as a UUID.
const ID_PATTERN: &str = "[0-9]+|[0-9a-fA-F-]{16,}";

/// A method and a path, with a host before it if it matters: `POST /search*`. `*` is any text, and `{id}` a number or
/// a UUID. `#name` at the end is one GraphQL or JSON-RPC operation, and `WS host` the WebSockets to a host.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String)]
pub struct RequestPattern(Box<Parts>);

#[derive(Debug, Clone)]
struct Parts {
    written: String,
    method: String,
    host: Option<Regex>,
    path: Option<Regex>,
    has_query: bool,
    operation: Option<String>,
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn wildcards(text: &str) -> String {
    let literal = |text: &str| {
        let pieces: Vec<String> = text.split(ID).map(|piece| regex::escape(&decoded(piece))).collect();
        pieces.join(&format!("(?:{ID_PATTERN})"))
    };
    text.split('*').map(literal).collect::<Vec<_>>().join(".*")
}

impl TryFrom<String> for RequestPattern {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        check_range("the length of a request's pattern", Some(written.len()), 0..=4000)?;
        let wrong = |why: &str| Error::invalid(format!("{written:?} {why}"));
        let is_method = |word: &&str| *word == "*" || word.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
        let parts = written.trim().split_once(char::is_whitespace).filter(|(method, _)| is_method(method));
        let (method, address) = parts.ok_or_else(|| wrong("is not a method and a path, such as \"POST /search*\""))?;
        let (method, address) = (method.to_uppercase(), address.trim());
        let (address, operation) = address.split_once('#').map_or((address, None), |(url, name)| (url, Some(name)));
        let schemeless = address.split_once("://").filter(|(scheme, _)| !scheme.contains('/'));
        let address = schemeless.map_or(address, |(_, rest)| rest);
        let (host, path) = match address.strip_prefix('*').filter(|rest| !rest.starts_with(['.', ':'])) {
            Some(_) => ("", address),
            None => address.split_at(address.find('/').unwrap_or(address.len())),
        };
        if method == WEBSOCKET && !matches!(path, "" | "/" | "/*" | "*") {
            return Err(wrong("has a path, but a WebSocket is known only by its host"));
        }
        let compile = |pattern: String| Regex::new(&pattern).map_err(|_| wrong("is too long"));
        let host = (!host.is_empty()).then(|| compile(format!("(?i)^{}(?::[0-9]+)?$", wildcards(host))));
        Ok(Self(Box::new(Parts {
            host: host.transpose()?,
            path: (!path.is_empty()).then(|| compile(format!("(?s)^{}$", wildcards(path)))).transpose()?,
            has_query: path.contains('?'),
            operation: operation.map(decoded),
            method,
            written: written.trim().into(),
        })))
    }
}

impl From<RequestPattern> for String {
    fn from(pattern: RequestPattern) -> Self {
        pattern.0.written
    }
}

impl RequestPattern {
    pub fn matches(&self, method: &str, url: &str, operation: Option<&str>) -> bool {
        let (own, Ok(url)) = (&self.0, Url::parse(url)) else { return false };
        let path = decoded(if own.has_query { &url[Position::BeforePath..Position::AfterQuery] } else { url.path() });
        let host =
            format!("{}:{}", url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
        // A server may resolve `..%2f`, and end up outside what was named.
        let climbs = decoded(url.path()).split(['/', '\\', ';']).any(|segment| segment == "..");
        (own.method == "*" && method != WEBSOCKET || own.method.eq_ignore_ascii_case(method))
            && own.host.as_ref().is_none_or(|pattern| pattern.is_match(&host))
            && own.path.as_ref().is_none_or(|pattern| pattern.is_match(&path) && !climbs)
            && own.operation.as_deref().is_none_or(|wanted| operation == Some(wanted))
    }

    /// The line that covers a request, and those that differ from it only in their ids and query.
    pub fn line_for(method: &str, url: &str, operation: Option<&str>, with_host: bool) -> String {
        static IS_ID: std::sync::LazyLock<Regex> =
            std::sync::LazyLock::new(|| Regex::new(&format!("^(?:{ID_PATTERN})$")).unwrap());
        let Ok(url) = Url::parse(url) else { return format!("{method} /") };
        let host = &url[Position::BeforeHost..Position::AfterPort];
        if method == WEBSOCKET {
            return format!("{method} {host}");
        }
        let segments: Vec<&str> =
            url.path().split('/').map(|part| if IS_ID.is_match(part) { ID } else { part }).collect();
        let operation = operation.map(|name| format!("#{}", name.replace('%', "%25"))).unwrap_or_default();
        format!("{method} {}{}{operation}", if with_host { host } else { "" }, segments.join("/").replace('*', "%2A"))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    fn covers(pattern: &str, request: &str) -> bool {
        let (method, url) = request.split_once(' ').unwrap();
        let (url, operation) = url.split_once('#').map_or((url, None), |(url, name)| (url, Some(name)));
        RequestPattern::try_from(pattern.to_owned()).unwrap().matches(method, url, operation)
    }

    #[test]
    fn a_pattern_covers_what_it_names_and_no_more() {
        for (pattern, request, covered) in [
            ("POST /search*", "POST http://a.test/search/users?q=1", true),
            (" post   /search ", "POST http://a.test/search?q=1", true),
            ("POST /search", "PUT http://a.test/search", false),
            ("POST /search", "POST http://a.test/search/delete", false),
            ("POST /search*", "POST http://a.test/delete?next=/search", false),
            ("POST /search*", "POST http://a.test/search/..%2Fdelete", false),
            ("POST /rpc?do=list*", "POST http://a.test/rpc?do=drop", false),
            ("POST /rpc?do=list*", "POST http://a.test/rpc?do=list&page=2", true),
            ("POST */query", "POST http://a.test/v1/query", true),
            ("* /bücher/{id}", "PATCH http://a.test/b%C3%BCcher/17", true),
            ("POST /users/{id}", "POST http://a.test/users/5/delete", false),
            ("POST https://*.a.test/hit", "POST https://stats.a.test/hit", true),
            ("POST *.a.test", "POST https://evil.test/x.a.test", false),
            ("POST a.test:81/hit", "POST http://a.test/hit", false),
            ("POST /graphql#track", "POST http://a.test/graphql#track", true),
            ("POST /graphql#track", "POST http://a.test/graphql#order,track", false),
            ("WS wss://a.test", "WS wss://a.test/", true),
            ("* /*", "WS wss://a.test/", false),
        ] {
            assert_eq!(covers(pattern, request), covered, "{pattern} for {request}");
        }
        for wrong in ["/search", "POST", "", "WS a.test/socket"] {
            assert!(RequestPattern::try_from(wrong.to_owned()).is_err(), "{wrong}");
        }
    }

    #[test]
    fn the_suggested_line_covers_its_request_and_no_longer_path() {
        let mut random = StdRng::seed_from_u64(4);
        let pieces = ["a", "17", "*", "{id}", "ü", " ", "%2F", ".x", "(", "/", "+", "%", ":"];
        for _ in 0..300 {
            let path: String = (0..5).map(|_| pieces[random.random_range(0..pieces.len())]).collect();
            let url = Url::parse(&format!("http://a.test:81/x{path}")).unwrap();
            let line = RequestPattern::line_for("POST", url.as_str(), Some("save"), random.random());
            assert!(covers(&line, &format!("POST {url}#save")), "{line} for {url}");
            assert!(!covers(&line, &format!("POST {url}/more#save")) && !covers(&line, &format!("POST {url}#drop")));
        }
    }
}
