//! What an action really did.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Setting;
use super::observation::{Dialog, Element, Observation};
use crate::error::Failure;
use crate::store::files::File;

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
    /// What `evaluate`, `read`, `find` and `scroll` found, and what `fill` and `select` read back.
    pub value: Option<Value>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ActionResult {
    /// How many actions have been made by hand in this session, with this one.
    pub number: usize,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The page, once what the action started had settled.
    pub observation: Observation,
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
    /// Forms and calls that the site accepted by a method other than GET, each as `METHOD url`.
    pub sent_requests: Vec<String>,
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
pub struct FailedRequest {
    pub method: String,
    pub url: String,
    /// What it was for, such as `document`, `fetch` or `image`.
    pub kind: String,
    pub status: Option<u16>,
    /// Why there was no answer.
    pub error: Option<String>,
}

impl FailedRequest {
    /// Whether it is a call of the site at `page_url`, as against a tracker's or a picture's.
    pub fn is_call_of(&self, page_url: &str) -> bool {
        let site = |url: &str| {
            let url = url::Url::parse(url).ok()?;
            url.host_str().map(|host| url.domain().and_then(psl::domain_str).unwrap_or(host).to_owned())
        };
        matches!(&*self.kind, "document" | "fetch" | "xhr") && site(&self.url) == site(page_url)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ConsoleMessage {
    pub level: String,
    pub text: String,
}

/// Appends to a list that keeps only its latest entries, so that a noisy page cannot make it grow.
pub fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= 50 {
        list.remove(0);
    }
    list.push(item);
}
