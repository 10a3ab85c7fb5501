//! Requests that are paused on their way out: forms that need approval, those that get the session's headers, and
//! those that a site wants a login for.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use chromiumoxide::cdp::browser_protocol::fetch::{self, RequestStage};
use chromiumoxide::cdp::browser_protocol::network::{ErrorReason, ResourceType};
use serde_json::Value;

use super::logins::Logins;
use crate::egress::site;
use crate::error::Result;
use crate::page::devtools::{Devtools, text};
use crate::page::secrets::Secrets;

#[derive(Default)]
struct ExtraHeaders {
    values: BTreeMap<String, String>,
    /// With none, they go to `first_site`.
    sites: Vec<String>,
    first_site: Option<String>,
    has_shown_a_site: bool,
}

impl ExtraHeaders {
    /// The request's headers with the session's own, if it goes to one of their sites.
    fn added_to(&mut self, params: &Value, is_callers: bool) -> Option<Vec<fetch::HeaderEntry>> {
        let origin = url::Url::parse(text(&params["request"]["url"])).ok()?.origin().ascii_serialization();
        // An address that did not open has no claim, and neither has one that a redirect led to.
        let opens_first = !self.has_shown_a_site && is_callers;
        if opens_first && params["resourceType"] == "Document" && params["redirectedRequestId"].is_null() {
            self.first_site = Some(site::site_of(&origin).unwrap_or_else(|_| origin.clone()));
        }
        let sites = if self.sites.is_empty() { self.first_site.as_slice() } else { &self.sites };
        if self.values.is_empty() || !sites.iter().any(|own| site::covers(own, &origin)) {
            return None;
        }
        let theirs = params["request"]["headers"].as_object()?.iter().map(|(name, value)| (name, text(value)));
        let kept = theirs.filter(|(name, _)| !self.values.keys().any(|own| own.eq_ignore_ascii_case(name)));
        let ours = self.values.iter().map(|(name, value)| (name, &**value));
        Some(kept.chain(ours).map(|(name, value)| fetch::HeaderEntry::new(name, value)).collect())
    }
}

pub struct Interceptor {
    devtools: Arc<Devtools>,
    headers: Mutex<ExtraHeaders>,
    holds_posts: AtomicBool,
    /// The address of the last form that was stopped.
    held_post: Mutex<Option<String>>,
    logins: Logins,
}

impl Interceptor {
    pub fn new(devtools: Arc<Devtools>) -> Self {
        Self {
            devtools,
            headers: Mutex::default(),
            holds_posts: AtomicBool::new(false),
            held_post: Mutex::default(),
            logins: Logins::default(),
        }
    }

    pub async fn add_headers(&self, values: BTreeMap<String, String>, sites: Vec<String>) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        *self.headers.lock().unwrap() = ExtraHeaders { values, sites, ..ExtraHeaders::default() };
        self.enable().await
    }

    /// While on, no form is sent by POST, however the page goes about it; the action fails as `approval_required`.
    pub async fn hold_posts(&self, hold: bool) -> Result<()> {
        let held = self.holds_posts.swap(hold, SeqCst);
        if hold && !held { self.enable().await } else { Ok(()) }
    }

    /// From now on, a site that asks for HTTP authentication is answered from `secrets`, if there are any.
    pub async fn sign_in_from(&self, secrets: Option<Arc<dyn Secrets>>) -> Result<()> {
        if self.logins.take_from(secrets) { self.enable().await } else { Ok(()) }
    }

    pub fn challenged(&self, params: &Value, asker: Option<String>) {
        self.logins.answer(self.devtools.clone(), params, asker);
    }

    pub fn stop_holding_posts(&self) {
        self.holds_posts.store(false, SeqCst);
    }

    pub fn take_held_post(&self) -> Option<String> {
        self.held_post.lock().unwrap().take()
    }

    pub fn committed(&self, frame: &Value) {
        self.headers.lock().unwrap().has_shown_a_site |= text(&frame["url"]).starts_with("http");
    }

    /// Pausing costs each request a round trip, so few kinds are paused unless there are headers to add.
    async fn enable(&self) -> Result<()> {
        let paused = |resource_type, stage| fetch::RequestPattern {
            url_pattern: None,
            resource_type,
            request_stage: Some(stage),
        };
        let patterns = if self.headers.lock().unwrap().values.is_empty() {
            let scripted = [ResourceType::Xhr, ResourceType::Fetch].into_iter().filter(|_| self.logins.are_given());
            scripted.chain([ResourceType::Document]).map(|kind| paused(Some(kind), RequestStage::Request)).collect()
        } else {
            vec![paused(None, RequestStage::Request), paused(Some(ResourceType::Other), RequestStage::Response)]
        };
        let enable = fetch::EnableParams::builder().patterns(patterns).handle_auth_requests(self.logins.are_given());
        Ok(self.devtools.cdp().send(None, enable.build()).await.map(drop)?)
    }

    /// `is_callers` is false while a tab of our own is open, whose request this may be.
    pub fn paused(&self, params: &Value, is_callers: bool) {
        let (id, cdp) = (text(&params["requestId"]).to_owned(), self.devtools.cdp());
        if self.holds_posts.load(SeqCst)
            && params["request"]["method"] == "POST"
            && params["resourceType"] == "Document"
        {
            *self.held_post.lock().unwrap() = Some(self.devtools.page_text(&params["request"]["url"], 500));
            cdp.post(None, fetch::FailRequestParams::new(id, ErrorReason::Aborted));
        } else if params.get("responseStatusCode").or(params.get("responseErrorReason")).is_some() {
            // Prefetch rules can also be a file that a response header names; see no_prefetch.js.
            let mut headers = params["responseHeaders"].as_array().into_iter().flatten();
            if headers.any(|header| text(&header["value"]).starts_with("application/speculationrules")) {
                cdp.post(None, fetch::FailRequestParams::new(id, ErrorReason::Aborted));
            } else {
                cdp.post(None, fetch::ContinueRequestParams::new(id));
            }
        } else {
            let headers = self.headers.lock().unwrap().added_to(params, is_callers);
            cdp.post(None, fetch::ContinueRequestParams { headers, ..fetch::ContinueRequestParams::new(id) });
        }
    }
}
