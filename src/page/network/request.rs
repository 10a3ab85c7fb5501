//! One entry of the request log.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use tokio::time::Instant;

use super::credentials::is_plain;
use super::fields::Fields;
use super::protocol::Operation;
use crate::ids::RunId;
use crate::text::clip;
use crate::types::{Header, RequestKind, RequestPattern, is_safe_method, registrable_domain};

/// What an action does to a page, as far as its requests go.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Deed {
    #[default]
    Opens,
    /// Presses or enters something.
    Input,
    /// Scrolls or hovers.
    Points,
    Looks,
}

#[derive(Debug, Clone, PartialEq)]
pub enum End {
    Finished,
    Failed(String),
    /// Cancelled, or left behind by its document.
    Abandoned,
}

/// Why a write was made.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Cause {
    /// Something was pressed or entered in its page.
    Input,
    /// Its page was opened.
    #[default]
    Load,
    /// It is a poll or telemetry.
    Background,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stop {
    ReadOnly,
    /// Nobody is asked about polls and telemetry.
    Background,
    Rejected,
    AlreadySent,
    /// The page, or the run, gave up on it while it waited for approval.
    Withdrawn,
}

/// Whether a write has left the browser.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Passage {
    #[default]
    Sent,
    /// It has yet to reach the guard.
    Expected,
    Held,
    Stopped(Stop),
    /// The browser or the proxy did not let it out.
    Undelivered,
    /// A service worker answered it. What that sent has an entry of its own.
    Relayed,
}

/// The document that made a request.
#[derive(Debug, Clone, Default)]
pub struct Sender {
    /// Empty for a worker.
    pub tab: String,
    pub frame: String,
    pub loader: String,
    /// The address of the tab.
    pub page_url: Arc<str>,
}

/// What a write was aimed at, as the actions before it show.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Subject {
    /// The last two picks of a record: the kind of control with its page, and the record.
    pub records: [Option<(u64, u64)>; 2],
    /// All that has been selected and ticked.
    pub settings: u64,
    /// The control that was last pressed.
    pub control: u64,
}

/// The larger parts of a request, which old entries lose.
#[derive(Debug, Default)]
pub struct Detail {
    pub url: String,
    pub headers: Vec<Header>,
    pub body: Option<String>,
    pub fields: Fields,
}

impl Detail {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|header| &*header.value)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Response {
    pub headers: Vec<Header>,
    pub protocol: String,
    pub mime_type: String,
}

#[derive(Debug, Clone)]
pub struct Request {
    /// The browser's.
    pub id: String,
    pub method: String,
    pub url: String,
    pub kind: RequestKind,
    pub sender: Sender,
    pub operation: Option<Operation>,
    pub digest: Option<u64>,
    pub detail: Option<Arc<Detail>>,
    pub started_at: DateTime<Utc>,
    /// For one that was held, when it was let go.
    pub started: Instant,
    pub led: Lead,
    /// Whether the page's event for it has come, and whether the guard's has. Either may be first.
    pub is_announced: bool,
    pub was_paused: bool,
    pub passage: Passage,
    pub status: Option<u16>,
    pub answered: Option<Instant>,
    pub response: Option<Arc<Response>>,
    /// Whether the answer lets a page of another origin read it.
    pub is_shared: bool,
    pub json: Option<Arc<str>>,
    /// Whether its answer may hold a refusal, and has not been read.
    pub is_unread: bool,
    pub refusal: Option<String>,
    /// Whether it failed, and a later write did what it was for.
    pub is_put_right: bool,
    /// Whether its acceptance has been noted for a report.
    pub is_noted: bool,
    pub size: Option<u64>,
    pub end: Option<(End, Instant)>,
}

/// What led to a request, and so what it is.
#[derive(Debug, Clone, Default)]
pub struct Lead {
    pub run: Option<RunId>,
    /// The number of the action that was under way or last done.
    pub action: u64,
    /// How many inputs the session had had.
    pub inputs: u64,
    /// Whether anything had been pressed or entered since a page was last opened by its address.
    pub follows_input: bool,
    /// Whether anything had been pressed or entered in its tab's present document.
    pub page_had_input: bool,
    /// Whether it began while that action was being performed, and not while it settled.
    pub is_prompt: bool,
    /// Whether it is a document, or is prompt and that action pressed or entered something.
    pub is_asked_for: bool,
    /// Whether it began while an action waited for a new document.
    pub is_loading: bool,
    pub is_write: bool,
    /// Whether it holds text that was entered.
    pub has_entry: bool,
    pub cause: Cause,
    /// Whether an earlier write to its endpoint was stopped in the same way.
    pub is_old_news: bool,
    pub subject: Subject,
}

fn owner_of(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    url.host_str().map(|host| url.domain().and_then(registrable_domain).unwrap_or(host).to_owned())
}

impl Request {
    /// The log fills in what led to it.
    pub fn new(id: &str, method: String, kind: RequestKind, sender: Sender, detail: Detail) -> Self {
        let started_at = Utc::now();
        Self {
            id: id.into(),
            method,
            url: clip(&detail.url, 500),
            kind,
            sender,
            operation: None,
            digest: detail.fields.digest(started_at),
            detail: Some(detail.into()),
            started_at,
            started: Instant::now(),
            led: Lead::default(),
            is_announced: false,
            was_paused: false,
            passage: Passage::Sent,
            status: None,
            answered: None,
            response: None,
            is_shared: false,
            json: None,
            is_unread: false,
            refusal: None,
            is_put_right: false,
            is_noted: false,
            size: None,
            end: None,
        }
    }

    pub fn is_write(&self) -> bool {
        self.led.is_write
    }

    /// Whether it is a write, and neither a poll nor telemetry.
    pub fn is_change(&self) -> bool {
        self.led.is_write && self.led.cause != Cause::Background
    }

    /// Whether it would be a write if the caller had not declared it safe.
    pub fn may_write(&self) -> bool {
        !is_safe_method(&self.method) && !self.operation.as_ref().is_some_and(|operation| operation.is_query)
    }

    pub fn is_foreign(&self) -> bool {
        self.kind != RequestKind::Download && owner_of(&self.url) != owner_of(&self.sender.page_url)
    }

    /// Whether it has a mark that telemetry does not have.
    pub fn is_api_call(&self) -> bool {
        let is_signed = |detail: &Arc<Detail>| {
            let is_json = detail.header("content-type").is_some_and(|kind| kind.contains("json"));
            // Trackers have cookies too, but send no JSON with them.
            let mut credentials = detail.headers.iter().filter(|header| !is_plain(&header.name));
            credentials.any(|header| is_json || !header.name.eq_ignore_ascii_case("cookie"))
        };
        let is_authorized = self.kind.is_scripted() && self.detail.as_ref().is_some_and(is_signed);
        self.method != "POST" && self.kind.is_scripted() || self.operation.is_some() || is_authorized
    }

    pub fn is_tabs_form(&self) -> bool {
        self.kind == RequestKind::Document && self.sender.frame == self.sender.tab
    }

    pub fn operation_name(&self) -> Option<&str> {
        self.operation.as_ref().map(|operation| &*operation.name)
    }

    pub fn matches(&self, pattern: &RequestPattern) -> bool {
        let url = self.detail.as_ref().map_or(&self.url, |detail| &detail.url);
        pattern.matches(&self.method, url, self.operation_name())
    }

    /// `METHOD url`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.url)
    }

    /// Polls of one endpoint differ only in their query and body.
    pub fn endpoint(&self) -> String {
        let address = self.url.split(['?', '#']).next().unwrap_or_default();
        format!("{} {address} {}", self.method, self.operation_name().unwrap_or_default())
    }

    /// What a caller would write to name it.
    pub fn pattern_line(&self) -> String {
        RequestPattern::line_for(&self.method, &self.url, self.operation_name(), self.is_foreign())
    }
}
