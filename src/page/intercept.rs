//! Requests that are paused on their way out: forms that need approval, and those that get the session's headers.

use chromiumoxide::cdp::browser_protocol::fetch::{self, RequestStage};
use chromiumoxide::cdp::browser_protocol::network::{self, ResourceType};
use serde_json::Value;

use super::Page;
use super::events::{Tracker, text};
use super::state::State;
use crate::egress::site;
use crate::error::Result;

impl State {
    /// The request's headers with the session's own, if it goes to one of their sites.
    fn headers_for(&mut self, params: &Value) -> Option<Vec<fetch::HeaderEntry>> {
        let origin = url::Url::parse(text(&params["request"]["url"])).ok()?.origin().ascii_serialization();
        // An address that did not open has no claim, and neither has one that a redirect led to.
        let opens_first = !self.has_shown_a_site && self.helper.is_none();
        if opens_first && params["resourceType"] == "Document" && params["redirectedRequestId"].is_null() {
            self.first_site = Some(site::site_of(&origin).unwrap_or_else(|_| origin.clone()));
        }
        let settings = &self.settings;
        let sites = if settings.header_sites.is_empty() { self.first_site.as_slice() } else { &settings.header_sites };
        if settings.headers.is_empty() || !sites.iter().any(|own| site::covers(own, &origin)) {
            return None;
        }
        let theirs = params["request"]["headers"].as_object()?.iter().map(|(name, value)| (name, text(value)));
        let kept = theirs.filter(|(name, _)| !settings.headers.keys().any(|own| own.eq_ignore_ascii_case(name)));
        let ours = settings.headers.iter().map(|(name, value)| (name, &**value));
        Some(kept.chain(ours).map(|(name, value)| fetch::HeaderEntry::new(name, value)).collect())
    }
}

impl Tracker {
    /// The helper tab gets a blank page for every origin. Elsewhere, a form POST is stopped while posts are held.
    pub(super) fn request_paused(&self, state: &mut State, session: Option<&str>, params: &Value) {
        let id = text(&params["requestId"]).to_owned();
        if session.is_some() {
            let html = fetch::HeaderEntry::new("content-type", "text/html");
            let blank = fetch::FulfillRequestParams::new(id, 200);
            let body = Some("PCFkb2N0eXBlIGh0bWw+".to_owned().into());
            self.cdp.post(session, fetch::FulfillRequestParams { response_headers: Some(vec![html]), body, ..blank });
        } else if state.holds_posts && params["request"]["method"] == "POST" && params["resourceType"] == "Document" {
            state.held_post = Some(self.page_text(&params["request"]["url"], 500));
            self.cdp.post(None, fetch::FailRequestParams::new(id, network::ErrorReason::Aborted));
        } else if params.get("responseStatusCode").or(params.get("responseErrorReason")).is_some() {
            // Prefetch rules can also be a file that a response header names; see no_prefetch.js.
            let mut headers = params["responseHeaders"].as_array().into_iter().flatten();
            if headers.any(|header| text(&header["value"]).starts_with("application/speculationrules")) {
                self.cdp.post(None, fetch::FailRequestParams::new(id, network::ErrorReason::Aborted));
            } else {
                self.cdp.post(None, fetch::ContinueRequestParams::new(id));
            }
        } else {
            let headers = state.headers_for(params);
            self.cdp.post(None, fetch::ContinueRequestParams { headers, ..fetch::ContinueRequestParams::new(id) });
        }
    }
}

impl Page {
    /// Pausing costs each request a round trip, so only documents are paused unless there are headers to add.
    pub(super) async fn intercept(&self) -> Result<()> {
        let paused = |resource_type, stage| fetch::RequestPattern {
            url_pattern: None,
            resource_type,
            request_stage: Some(stage),
        };
        let patterns = if self.tracker.state().settings.headers.is_empty() {
            vec![paused(Some(ResourceType::Document), RequestStage::Request)]
        } else {
            vec![paused(None, RequestStage::Request), paused(Some(ResourceType::Other), RequestStage::Response)]
        };
        Ok(self.cdp().send(None, fetch::EnableParams::builder().patterns(patterns).build()).await.map(drop)?)
    }

    pub fn stop_holding_posts(&self) {
        self.tracker.state().holds_posts = false;
    }

    /// While on, no form is sent by POST, however the page goes about it; the action fails as `approval_required`.
    pub async fn hold_posts(&self, hold: bool) -> Result<()> {
        let held = std::mem::replace(&mut self.tracker.state().holds_posts, hold);
        if hold && !held { self.intercept().await } else { Ok(()) }
    }
}
