//! Requests that are paused on their way out: writes that the guard rules on, those that get the session's headers, and
//! those that a site wants a login for.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use chromiumoxide::cdp::browser_protocol::fetch::{self, RequestStage};
use chromiumoxide::cdp::browser_protocol::network::{ErrorReason, ResourceType};
use futures::FutureExt;
use serde_json::Value;

use super::blocking::Blocking;
use super::guard::{Guard, Paused};
use super::logins::Logins;
use super::ruling::{RunRules, WritePolicy};
use super::tracker::Network;
use crate::egress::site;
use crate::error::Result;
use crate::ids::RunId;
use crate::page::devtools::{Devtools, text};
use crate::page::secrets::Secrets;
use crate::types::is_safe_method;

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
    network: Arc<Network>,
    guard: Arc<Guard>,
    headers: Mutex<ExtraHeaders>,
    logins: Logins,
    blocking: Mutex<Blocking>,
}

impl Interceptor {
    /// A document passes its requests through the interceptor only if that was on when it loaded, so it always is.
    pub fn start(devtools: Arc<Devtools>, network: Arc<Network>, guard: Arc<Guard>) -> Arc<Self> {
        let interceptor = Arc::new(Self {
            devtools,
            network,
            guard,
            headers: Mutex::default(),
            logins: Logins::default(),
            blocking: Mutex::default(),
        });
        interceptor.devtools.cdp().post(None, interceptor.settings());
        let weak = Arc::downgrade(&interceptor);
        interceptor.devtools.browser.proxy.judge_websockets(Box::new(move |host, port| {
            let (admit, admitted) = tokio::sync::oneshot::channel();
            if let Some(Self { devtools, network, guard, .. }) = weak.upgrade().as_deref() {
                devtools.apply(|| guard.admit(network.socket_opens(host, port), Paused::Socket(admit)));
            }
            admitted.map(Result::ok).boxed()
        }));
        interceptor
    }

    /// Holds for the session's whole life.
    pub async fn restrict(&self, policy: WritePolicy) -> Result<()> {
        let is_read_only = policy.read_only;
        self.guard.change_rules(|rules, _| rules.session = policy);
        if is_read_only { self.enable().await } else { Ok(()) }
    }

    pub async fn begin_run(&self, run: RunId, policy: WritePolicy) -> Result<()> {
        self.guard.change_rules(|rules, log| {
            (rules.run, log.run) =
                (RunRules { policy, first: log.mark(), earlier_inputs: log.inputs, ..RunRules::default() }, Some(run));
            log.unjournaled.clear();
        });
        let is_in_force = self.guard.state().rules.are_in_force();
        if is_in_force { self.enable().await } else { Ok(()) }
    }

    /// From now on, pictures, videos and fonts are not loaded.
    pub async fn skip_media(&self) -> Result<()> {
        let kinds = vec![ResourceType::Image, ResourceType::Media, ResourceType::Font];
        self.blocking.lock().unwrap().kinds = kinds;
        self.enable().await
    }

    pub async fn block(&self, blocking: Blocking) -> Result<()> {
        if blocking.kinds.is_empty() && blocking.lists.is_empty() {
            return Ok(());
        }
        *self.blocking.lock().unwrap() = blocking;
        self.enable().await
    }

    pub fn set_run_read_only(&self, is_read_only: bool) {
        self.guard.change_rules(|rules, _| rules.run.policy.read_only = is_read_only);
    }

    /// From now on, nothing that the run has sent is sent again.
    pub async fn forbid_repeats(&self) -> Result<()> {
        self.guard.change_rules(|rules, _| rules.run.sends_once = true);
        self.enable().await
    }

    /// Stops the writes that still wait. A browser that is about to close keeps the run's rules to its end.
    pub fn end_run(&self, is_closing: bool) {
        self.guard.withdraw_all();
        if !is_closing {
            self.guard.change_rules(|rules, log| (rules.run, log.run) = (RunRules::default(), None));
            self.devtools.cdp().post(None, self.settings());
        }
    }

    pub async fn add_headers(&self, values: BTreeMap<String, String>, sites: Vec<String>) -> Result<()> {
        if values.is_empty() {
            return Ok(());
        }
        *self.headers.lock().unwrap() = ExtraHeaders { values, sites, ..ExtraHeaders::default() };
        self.enable().await
    }

    /// From now on, a site that asks for HTTP authentication is answered from `secrets`, if there are any.
    pub async fn sign_in_from(&self, secrets: Option<Arc<dyn Secrets>>) -> Result<()> {
        if self.logins.take_from(secrets) { self.enable().await } else { Ok(()) }
    }

    /// From now on, a site that asks for HTTP authentication is always answered, if only with a refusal.
    pub async fn answer_challenges(&self) -> Result<()> {
        self.logins.always_answers.store(true, std::sync::atomic::Ordering::Relaxed);
        self.enable().await
    }

    pub async fn give_login(&self, origin: String, username: String, password: String) -> Result<()> {
        self.logins.give(origin, (username, password));
        self.answer_challenges().await
    }

    pub fn challenged(&self, params: &Value, asker: Option<String>) {
        self.logins.answer(self.devtools.clone(), params, asker);
    }

    pub fn committed(&self, frame: &Value) {
        self.headers.lock().unwrap().has_shown_a_site |= text(&frame["url"]).starts_with("http");
    }

    async fn enable(&self) -> Result<()> {
        Ok(self.devtools.cdp().send(None, self.settings()).await.map(drop)?)
    }

    /// Pausing costs a request a round trip and a copy of its body, so no more kinds are paused than must be. Beacons
    /// always are, because a page that is being left announces them in no other way.
    fn settings(&self) -> fetch::EnableParams {
        use ResourceType::{CspViolationReport, Document, Fetch, Other, Ping, Xhr};
        let paused = |resource_type, stage| fetch::RequestPattern {
            url_pattern: None,
            resource_type,
            request_stage: Some(stage),
        };
        let kinds = match self.guard.state().rules.are_in_force() {
            true => &[Ping, Document, Xhr, Fetch, CspViolationReport, Other][..],
            false if self.logins.are_given() => &[Ping, Document, Xhr, Fetch],
            false => &[Ping],
        };
        let Blocking { kinds: skipped, lists } = &*self.blocking.lock().unwrap();
        let patterns = match self.headers.lock().unwrap().values.is_empty() {
            true if !lists.is_empty() => vec![paused(None, RequestStage::Request)],
            true => kinds.iter().chain(skipped).map(|kind| paused(Some(kind.clone()), RequestStage::Request)).collect(),
            false => vec![paused(None, RequestStage::Request), paused(Some(Other), RequestStage::Response)],
        };
        fetch::EnableParams::builder().patterns(patterns).handle_auth_requests(self.logins.are_given()).build()
    }

    /// `is_callers` is false while a tab of our own is open, whose request this may be.
    pub fn paused(&self, params: &Value, asker: Option<String>, is_callers: bool) {
        let (id, cdp) = (text(&params["requestId"]).to_owned(), self.devtools.cdp());
        if params.get("responseStatusCode").or(params.get("responseErrorReason")).is_some() {
            // Prefetch rules can also be a file that a response header names; see no_prefetch.js.
            let mut headers = params["responseHeaders"].as_array().into_iter().flatten();
            return match headers.any(|header| text(&header["value"]).starts_with("application/speculationrules")) {
                true => cdp.post(None, fetch::FailRequestParams::new(id, ErrorReason::Aborted)),
                false => cdp.post(None, fetch::ContinueRequestParams::new(id)),
            };
        }
        if self.blocking.lock().unwrap().stops(params, asker.as_deref()) {
            return cdp.post(None, fetch::FailRequestParams::new(id, ErrorReason::BlockedByClient));
        }
        let headers = self.headers.lock().unwrap().added_to(params, is_callers);
        let go_on = fetch::ContinueRequestParams { headers, ..fetch::ContinueRequestParams::new(id) };
        if !is_safe_method(text(&params["request"]["method"])) {
            self.guard.admit(self.network.paused(params), Paused::Request(go_on));
        } else if params["resourceType"] == "Document" {
            self.guard.navigate(text(&params["frameId"]), go_on);
        } else {
            cdp.post(None, go_on);
        }
    }
}
