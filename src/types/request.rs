//! Requests as callers see them: in the log, as writes, while they wait for approval, and when they fail.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::RunId;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestKind {
    Document,
    Fetch,
    Xhr,
    Script,
    Stylesheet,
    Download,
    Websocket,
    #[serde(untagged)]
    Other(String),
}

impl RequestKind {
    /// Whether a page's script made it, and can read its answer.
    pub fn is_scripted(&self) -> bool {
        matches!(self, Self::Fetch | Self::Xhr)
    }

    /// Whether it asks a site for something, as against a picture, a font or a beacon.
    pub fn is_call(&self) -> bool {
        self.is_scripted() || matches!(self, Self::Document | Self::Download)
    }
}

/// Whether HTTP says that a request with this method changes nothing.
pub fn is_safe_method(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS")
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FailedRequest {
    pub method: String,
    pub url: String,
    /// What it was for, such as `document`, `fetch` or `image`.
    #[schema(value_type = String)]
    pub kind: RequestKind,
    pub status: Option<u16>,
    /// Why there was no answer, or the error that an answer with a good status held.
    pub error: Option<String>,
    #[serde(default)]
    #[schema(ignore)]
    pub impact: Impact,
}

impl FailedRequest {
    /// `METHOD url (why)`, with the address cut to `limit`.
    pub fn in_words(&self, limit: usize) -> String {
        let why = self.error.clone().or(self.status.map(|status| status.to_string())).unwrap_or_default();
        format!("{} {} ({})", self.method, crate::text::clip(&self.url, limit), crate::text::clip(&why, 300))
    }
}

/// What a failed request means, from the least to the gravest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Impact {
    /// Pictures, fonts, telemetry and heartbeats fail on every site.
    #[default]
    Incidental,
    ForeignRead,
    /// The page's own site said that there is no such thing, or not for us. Pages ask such questions in normal use.
    Denied,
    /// A write that was kept in the browser, and that the task did not need to be sent.
    Withheld,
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

/// `refused` is an error status, or an answer with only GraphQL or JSON-RPC errors. `blocked` never left the browser.
/// `unknown` left it, and no answer was seen.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WriteOutcome {
    Accepted,
    Refused,
    Blocked,
    Unknown,
}

/// A request that may have changed something.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Write {
    /// Its place in the session's request log.
    pub number: u64,
    /// `WS` for a WebSocket.
    pub method: String,
    pub url: String,
    /// What a GraphQL or JSON-RPC request calls.
    pub operation: Option<String>,
    pub outcome: WriteOutcome,
    pub status: Option<u16>,
    pub error: Option<String>,
    /// Whether it is the page's own polling or telemetry.
    pub background: bool,
    /// The line for `safe_requests` or `expect.write` that covers it.
    pub endpoint: String,
}

/// A write that waits in the browser. Approval sends this very request, once.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct HeldRequest {
    pub method: String,
    pub url: String,
    /// The line for `safe_requests` that covers it, and what `remember` applies to.
    pub endpoint: String,
    /// From its query and its body, with the changed ones first and secrets redacted.
    pub fields: Vec<RequestField>,
    /// False if it holds more than `fields` show.
    pub complete: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RequestField {
    /// In JSON, the path with dots.
    pub name: String,
    /// Null for one that the form had and no longer sends, such as a box that was unticked.
    pub value: Option<String>,
    /// Whether it differs from what the page first held, or else from the last write to this address.
    pub changed: bool,
    /// What it was before, if it has changed and had a value.
    pub was: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Header {
    pub name: String,
    pub value: String,
}

/// One entry of a session's request log. Secrets and credentials are redacted.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct LoggedRequest {
    /// From 1, in the order in which they began.
    pub number: u64,
    /// The run that was under way.
    pub run_id: Option<RunId>,
    pub started_at: DateTime<Utc>,
    /// Until its answer began.
    pub wait_ms: Option<u64>,
    pub duration_ms: Option<u64>,
    pub method: String,
    pub url: String,
    /// What it was for, such as `document`, `fetch` or `image`.
    #[schema(value_type = String)]
    pub kind: RequestKind,
    pub status: Option<u16>,
    pub error: Option<String>,
    /// How it ended, if it is a write.
    pub write: Option<WriteOutcome>,
    pub request_headers: Vec<Header>,
    /// Null if it had none, or was over 256 kB.
    pub request_body: Option<String>,
    /// Such as `http/1.1` or `h2`.
    pub protocol: Option<String>,
    pub response_headers: Vec<Header>,
    pub mime_type: Option<String>,
    /// The bytes that came over the network.
    pub size: Option<u64>,
    /// Whether `…/requests/{number}/body` has its JSON.
    pub has_body: bool,
}
