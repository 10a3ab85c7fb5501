//! One entry of the request log.

use std::sync::Arc;

use tokio::time::Instant;

use crate::types::{FailedRequest, Impact, RequestKind, is_write};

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

/// The document that made a request.
#[derive(Debug, Clone, Default)]
pub struct Sender {
    pub tab: String,
    pub frame: String,
    pub loader: String,
    /// The address of the tab.
    pub page_url: Arc<str>,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub kind: RequestKind,
    /// Redacted. Absent if it was long or not text, and once the request is old.
    pub body: Option<String>,
    pub sender: Sender,
    pub started: Instant,
    /// The number of the action that was under way or last done.
    pub action: u64,
    /// Whether anything had been pressed or entered since a page was last opened by its address.
    pub follows_input: bool,
    /// Whether it began while that action was being performed, and not while it settled.
    pub is_prompt: bool,
    /// Whether it is a document, or is prompt and that action pressed or entered something.
    pub is_asked_for: bool,
    /// Whether the page had been seen to call its endpoint by itself.
    pub is_polled: bool,
    /// Whether it is a write that the page has been seen to send by itself, byte for byte.
    pub is_routine: bool,
    pub status: Option<u16>,
    pub answered: Option<Instant>,
    pub end: Option<End>,
}

impl Request {
    /// The log fills in what led to it.
    pub fn new(method: String, url: String, kind: RequestKind, body: Option<String>, sender: Sender) -> Self {
        Self {
            method,
            url,
            kind,
            body,
            sender,
            started: Instant::now(),
            action: 0,
            follows_input: false,
            is_prompt: false,
            is_asked_for: false,
            is_polled: false,
            is_routine: false,
            status: None,
            answered: None,
            end: None,
        }
    }

    pub fn is_write(&self) -> bool {
        is_write(&self.method)
    }

    /// `METHOD url`.
    pub fn line(&self) -> String {
        format!("{} {}", self.method, self.url)
    }

    /// Polls of one endpoint differ only in their query.
    pub fn endpoint(&self) -> String {
        format!("{} {}", self.method, self.url.split(['?', '#']).next().unwrap_or_default())
    }

    pub fn is_accepted_write(&self) -> bool {
        self.is_write() && self.kind.is_call() && self.status.is_some_and(|status| status < 400)
    }

    /// A heartbeat and a save that was put off look alike, so this ranks a write and never hides it.
    pub fn may_be_poll(&self) -> bool {
        self.is_polled && !self.is_asked_for
    }

    /// How it failed, if it did. The browser asks every site for an icon, which is not the page's doing.
    pub fn failure(&self) -> Option<FailedRequest> {
        let (status, error) = match &self.end {
            _ if self.status >= Some(400) && !self.url.ends_with("/favicon.ico") => (self.status, None),
            Some(End::Failed(error)) => (None, Some(error.clone())),
            _ => return None,
        };
        Some(FailedRequest {
            method: self.method.clone(),
            url: self.url.clone(),
            kind: self.kind.clone(),
            status,
            error,
        })
    }

    pub fn impact(&self) -> Option<Impact> {
        Some(self.failure()?.impact(&self.sender.page_url))
    }
}
