//! A request that failed, and what that says about the task.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::domain::registrable_domain;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    Document,
    Fetch,
    Xhr,
    Script,
    Stylesheet,
    Download,
    #[serde(untagged)]
    Other(String),
}

impl RequestKind {
    /// Whether a page's script made it.
    pub fn is_scripted(&self) -> bool {
        matches!(self, Self::Fetch | Self::Xhr)
    }

    /// Whether it asks a site for something, as against a picture, a font or a beacon.
    pub fn is_call(&self) -> bool {
        self.is_scripted() || matches!(self, Self::Document | Self::Download)
    }
}

/// Whether a request with this method may change something.
pub fn is_write(method: &str) -> bool {
    !matches!(method, "GET" | "HEAD" | "OPTIONS")
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FailedRequest {
    pub method: String,
    pub url: String,
    /// What it was for, such as `document`, `fetch` or `image`.
    #[schema(value_type = String)]
    pub kind: RequestKind,
    pub status: Option<u16>,
    /// Why there was no answer.
    pub error: Option<String>,
}

/// What a failed request means, from the least to the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    /// Pictures, fonts and beacons fail on every site.
    Incidental,
    ForeignRead,
    /// The page's own site said that there is no such thing, or not for us. Pages ask such questions in normal use.
    Denied,
    /// The page's own site could not give what was asked for.
    Outage,
    ForeignWrite,
    RefusedWrite,
}

impl Impact {
    pub fn is_write(self) -> bool {
        matches!(self, Self::ForeignWrite | Self::RefusedWrite)
    }

    /// Whether what the page now shows cannot be relied on.
    pub fn spoils_page(self) -> bool {
        matches!(self, Self::Outage | Self::RefusedWrite)
    }
}

fn owner_of(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    url.host_str().map(|host| url.domain().and_then(registrable_domain).unwrap_or(host).to_owned())
}

impl FailedRequest {
    pub fn impact(&self, page_url: &str) -> Impact {
        let is_own = self.kind == RequestKind::Download || owner_of(&self.url) == owner_of(page_url);
        match (is_write(&self.method), is_own) {
            _ if !self.kind.is_call() => Impact::Incidental,
            (true, true) => Impact::RefusedWrite,
            (true, false) => Impact::ForeignWrite,
            (false, false) => Impact::ForeignRead,
            (false, true) if self.status.is_some_and(|status| status < 429) => Impact::Denied,
            (false, true) => Impact::Outage,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_judged_by_its_method_kind_site_and_status() {
        for (method, url, kind, status, impact) in [
            ("POST", "https://api.shop.example.com/save", "fetch", Some(422), Impact::RefusedWrite),
            ("POST", "https://stats.example.org/hit", "xhr", None, Impact::ForeignWrite),
            ("POST", "https://shop.example.com/hit", "ping", Some(500), Impact::Incidental),
            ("GET", "https://shop.example.com/me", "fetch", Some(401), Impact::Denied),
            ("HEAD", "https://shop.example.com/rows", "fetch", Some(503), Impact::Outage),
            ("GET", "blob:https://shop.example.com/1", "download", None, Impact::Outage),
            ("GET", "https://ads.example.org/", "document", None, Impact::ForeignRead),
        ] {
            let written =
                serde_json::json!({"method": method, "url": url, "kind": kind, "status": status, "error": null});
            let request = FailedRequest::deserialize(&written).unwrap();
            assert_eq!(request.impact("https://shop.example.com/cart"), impact, "{written}");
            assert_eq!(serde_json::to_value(request).unwrap(), written);
        }
    }
}
