//! What an action really did.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::element::Element;
use super::file::File;
use super::locator::Setting;
use super::observation::Dialog;
use super::request::FailedRequest;
use super::web_url::path_of;
use crate::error::{Error, Failure, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Outcome {
    /// True only if the action happened.
    pub ok: bool,
    pub error: Option<Failure>,
    /// The element that the action was aimed at.
    pub target: Option<Element>,
    /// Where that element stood.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setting: Option<Setting>,
    /// The element that a drag was aimed at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<Element>,
    pub effects: Effects,
    /// What `evaluate`, `read`, `find` and `scroll` found, what `fill` and `select` read back, and the `output` and `log`
    /// of `code`.
    #[schema(value_type = Option<Value>)]
    pub value: Option<ActionValue>,
}

/// What happened since the last action's result, so that late effects are reported too.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Effects {
    pub changed: bool,
    pub navigation: Option<Navigation>,
    /// A new tab becomes the active one.
    pub new_tabs: Vec<String>,
    pub closed_tabs: Vec<String>,
    pub dialogs: Vec<Dialog>,
    pub downloads: Vec<File>,
    /// The writes that a site accepted, other than polling and telemetry, each as `METHOD url`.
    pub sent_requests: Vec<String>,
    /// With the writes that `read_only` or an approver kept from being sent.
    pub failed_requests: Vec<FailedRequest>,
    /// Requests that the action started and that had not ended when it stopped waiting.
    pub pending_requests: Vec<String>,
    pub console: Vec<ConsoleMessage>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Navigation {
    pub url: String,
    /// Absent when the page changed its address without loading a document.
    pub status: Option<u16>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ConsoleMessage {
    pub level: String,
    pub text: String,
}

/// Callers see plain JSON, and that is how a stored value is read back.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ActionValue {
    Json(Value),
    #[serde(skip_deserializing)]
    Matches(Matches),
    #[serde(skip_deserializing)]
    Scrolled(Scrolled),
    #[serde(skip_deserializing)]
    Collected(Collected),
    #[serde(skip_deserializing)]
    Code(CodeResult),
}

#[derive(Debug, Clone, Serialize)]
pub struct Matches {
    pub total: usize,
    pub matches: Vec<Match>,
    pub all_frames_searched: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Match {
    pub r#ref: Option<String>,
    /// As a snapshot has it.
    pub line: String,
    /// The page's own words in it.
    pub text: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Scrolled {
    /// In pixels.
    pub moved: u64,
    /// The rows that went by in an inner area.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<String>>,
    pub at_end: Option<bool>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Collected {
    /// The JSON pointer of the list.
    pub into: String,
    pub added: usize,
    pub already_had: usize,
    pub total: usize,
}

/// What a code step gave, also if it failed.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CodeResult {
    /// What it passed to `output`.
    pub output: Option<Value>,
    pub log: String,
}

impl ActionValue {
    pub fn json(value: impl Into<Value>) -> Self {
        Self::Json(value.into())
    }

    pub fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl Outcome {
    /// For something that was done or refused without touching the page.
    pub fn of(result: Result<Option<ActionValue>>) -> Self {
        match result {
            Ok(value) => Self { ok: true, value, ..Self::default() },
            Err(error) => Self { error: Some(error.into()), ..Self::default() },
        }
    }

    /// The outcome of an action that worked. One that did not is the failure of whatever depended on it.
    pub fn required(mut self) -> Result<Self> {
        self.error.take().map_or(Ok(self), |failure| Err(Error::from_failure(failure)))
    }
}

impl Effects {
    /// Its writes and downloads, in the words that a model's history has for them.
    pub fn deeds(&self) -> impl Iterator<Item = String> {
        let sent = self.sent_requests.iter().map(|request| format!("sent {request}"));
        sent.chain(self.downloads.iter().map(|file| format!("downloaded {}", file.name)))
    }

    /// Whether another document or tab may be in front now.
    pub fn left_page(&self) -> bool {
        self.navigation.is_some() || !self.new_tabs.is_empty() || !self.closed_tabs.is_empty()
    }

    /// Whether a form on the page at `url` was sent, and answered by that page.
    pub fn has_stayed_on(&self, url: &str) -> bool {
        let is_there = |other: &str| path_of(other) == path_of(url);
        let is_loaded = self.navigation.as_ref().is_some_and(|to| to.status.is_some() && is_there(&to.url));
        is_loaded && self.sent_requests.iter().filter_map(|request| request.split(' ').nth(1)).any(is_there)
    }

    pub fn alerts(&self) -> impl Iterator<Item = &str> {
        self.dialogs.iter().filter(|dialog| dialog.is_alert()).map(|dialog| &*dialog.message)
    }
}
