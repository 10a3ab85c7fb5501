//! Keeping the state up to date from the browser's events. They are read loosely, so that a field that a newer
//! Chromium adds or renames loses nothing else.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use chromiumoxide::cdp::browser_protocol::{page, target};
use chromiumoxide::cdp::js_protocol::runtime;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::observation::Dialog;
use super::outcome::{ConsoleMessage, FailedRequest, Navigation, push_bounded};
use super::state::{Phase, Request, State, Tab, Target};
use crate::browser::{Cdp, CdpError};
use crate::error::Result;
use crate::redact::Redactor;
use crate::text::clip;

const MOST_TABS: usize = 30;
const MOST_REQUESTS: usize = 2000;

pub struct Tracker {
    pub cdp: Cdp,
    pub download_folder: PathBuf,
    pub redactor: Arc<Redactor>,
    pub changed: Notify,
    state: Mutex<State>,
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Tracker {
    pub fn start(cdp: Cdp, download_folder: PathBuf, redactor: Arc<Redactor>) -> Arc<Self> {
        let tracker =
            Arc::new(Self { cdp, download_folder, redactor, changed: Notify::new(), state: Mutex::default() });
        let weak = Arc::downgrade(&tracker);
        tracker.cdp.listen(move |event| {
            let (Some(tracker), Some(method)) = (weak.upgrade(), event.method) else { return };
            if method.ends_with("ExtraInfo") || method == "Network.dataReceived" {
                return;
            }
            let params = event.params.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
            tracker.handle(event.session_id, method, &params);
            tracker.changed.notify_waiters();
        });
        tracker
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Waits until `found` finds something in the state.
    pub async fn until<T>(&self, found: impl Fn(&State) -> Option<T>) -> Result<T> {
        loop {
            let changed = self.changed.notified();
            if let Some(value) = found(&self.state()) {
                return Ok(value);
            }
            tokio::select! { () = changed => {}, () = self.cdp.closed() => return Err(CdpError::Closed.into()) }
        }
    }

    /// Redacts before cutting, so that no half of a secret is left.
    pub(super) fn page_text(&self, value: &Value, limit: usize) -> String {
        clip(&self.redactor.text(text(value)), limit)
    }

    fn handle(self: &Arc<Self>, session: Option<&str>, method: &str, params: &Value) {
        let state = &mut *self.state();
        match method {
            "Target.attachedToTarget" => self.attached(state, session, params),
            "Target.detachedFromTarget" => self.detached(state, text(&params["sessionId"])),
            "Target.targetInfoChanged" => {
                if let Some(tab) = state.tab_mut(text(&params["targetInfo"]["targetId"])) {
                    tab.title = self.page_text(&params["targetInfo"]["title"], 300);
                }
            }
            "Target.targetCrashed" => {
                let id = text(&params["targetId"]);
                state.tab_mut(id).into_iter().for_each(|tab| tab.crashed = true);
                state.loading.remove(id);
                state.targets.get(id).into_iter().for_each(|target| self.cdp.abandon(&target.session));
            }
            "Browser.downloadWillBegin" => self.download_began(state, params),
            "Browser.downloadProgress" => self.download_progressed(state, params),
            "Fetch.requestPaused" => self.request_paused(state, session, params),
            _ => {
                let Some((session, tab)) = session.and_then(|session| Some((session, state.tab_of(session)?))) else {
                    return;
                };
                match method.split_once('.') {
                    Some(("Page", event)) => self.page_event(state, session, &tab, event, params),
                    Some(("Network", event)) => self.network_event(state, &tab, event, params),
                    Some(("Runtime", event)) => self.console_event(state, event, params),
                    Some(("Input", "dragIntercepted")) => state.dragged = Some(params["data"].clone()),
                    _ => {}
                }
            }
        }
    }

    fn attached(&self, state: &mut State, parent: Option<&str>, params: &Value) {
        let (session, info) = (text(&params["sessionId"]), &params["targetInfo"]);
        let (id, opener) = (text(&info["targetId"]), info["openerId"].as_str());
        let is_tab = info["type"] == "page";
        if is_tab && state.helper == Some(None) && opener.is_none() {
            state.helper = Some(Some(session.into()));
        } else if is_tab && state.tabs.len() >= MOST_TABS {
            self.cdp.post(None, target::CloseTargetParams::new(id.to_owned()));
            let text = format!("a tab was not opened, because a session has at most {MOST_TABS}");
            push_bounded(&mut state.effects.console, ConsoleMessage { level: "error".into(), text });
        } else if is_tab || info["type"] == "iframe" {
            let tab = if is_tab { Some(id.to_owned()) } else { parent.and_then(|parent| state.tab_of(parent)) };
            state.targets.insert(id.into(), Target { session: session.into(), tab: tab.unwrap_or_default() });
            state.engines.remove(id);
            state.settings.prepare(&self.cdp, session, is_tab);
            if is_tab {
                Self::add_tab(state, id, opener);
            }
        } else if parent.is_none() {
            return;
        }
        self.cdp.post(Some(session), runtime::RunIfWaitingForDebuggerParams {});
    }

    fn add_tab(state: &mut State, target: &str, opener: Option<&str>) {
        state.tabs_opened += 1;
        let id = format!("t{}", state.tabs_opened);
        push_bounded(&mut state.effects.new_tabs, id.clone());
        if state.popup_announced.take().is_some() || opener.is_some() {
            state.set_phase(target, target, Phase::Requested);
        }
        let opener = opener.map(str::to_owned).or_else(|| Some(state.active.clone()));
        state.active = target.into();
        state.tabs.push(Tab {
            id,
            target: target.into(),
            opener,
            url: "about:blank".into(),
            title: String::new(),
            status: None,
            shown_status: None,
            unreachable: None,
            dialog: None,
            crashed: false,
        });
    }

    fn detached(&self, state: &mut State, session: &str) {
        self.cdp.abandon(session);
        let gone: Vec<_> = state.targets.extract_if(|_, target| target.session == session).collect();
        for (id, _) in gone {
            state.engines.remove(&id);
            state.loading.remove(&id);
            if state.tab_mut(&id).is_some() {
                state.remove_tab(&id);
                state.targets.retain(|_, frame| frame.tab != id);
                if state.tabs.is_empty() {
                    self.cdp.post(None, target::CreateTargetParams::new("about:blank"));
                }
            }
        }
    }

    fn page_event(&self, state: &mut State, session: &str, tab: &str, event: &str, params: &Value) {
        let frame = text(&params["frameId"]);
        match event {
            "frameRequestedNavigation" if params["disposition"] == "currentTab" => {
                state.set_phase(frame, tab, Phase::Requested)
            }
            "frameRequestedNavigation" | "windowOpen" => state.popup_announced = Some(Instant::now()),
            "frameStartedLoading" => state.set_phase(frame, tab, Phase::Fetching),
            "frameNavigated" => self.committed(state, tab, &params["frame"]),
            "domContentEventFired"
                if state.loading.get(tab).is_some_and(|loading| loading.phase == Phase::Committed) =>
            {
                state.set_phase(tab, tab, Phase::Parsed);
            }
            // The old document stopping says nothing about a navigation that it has just asked for.
            "frameStoppedLoading"
                if state.loading.get(frame).is_some_and(|loading| loading.phase != Phase::Requested) =>
            {
                state.loading.remove(frame);
            }
            "frameDetached" if params["reason"] != "swap" => {
                state.loading.remove(frame);
                state.engines.remove(frame);
                state.requests.retain(|_, request| request.frame != frame);
            }
            "navigatedWithinDocument" => {
                state.loading.retain(|id, loading| id != frame || loading.phase != Phase::Requested);
                let url = self.page_text(&params["url"], 8000);
                if let Some(tab) = state.tab_mut(frame).filter(|tab| tab.url != url) {
                    tab.url = url.clone();
                    let status = state.effects.navigation.as_ref().and_then(|earlier| earlier.status);
                    state.effects.navigation = Some(Navigation { url, status });
                }
            }
            "javascriptDialogOpening" => {
                let dialog =
                    Dialog { r#type: text(&params["type"]).into(), message: self.page_text(&params["message"], 1000) };
                push_bounded(&mut state.effects.dialogs, dialog.clone());
                if matches!(&*dialog.r#type, "alert" | "beforeunload") {
                    self.cdp.post(Some(session), page::HandleJavaScriptDialogParams::new(true));
                } else if let Some(opened_in) = state.tab_mut(tab) {
                    opened_in.dialog = Some(dialog);
                    // It blocks every page of its process, so it comes to the front.
                    state.active = tab.into();
                }
            }
            "screencastFrame" => self.frame_painted(state, session, params),
            "javascriptDialogClosed" => state.tab_mut(tab).into_iter().for_each(|tab| tab.dialog = None),
            "fileChooserOpened" => {
                state.chooser = params["backendNodeId"]
                    .as_i64()
                    .map(|node| (session.into(), node, params["mode"] == "selectMultiple"))
            }
            _ => {}
        }
    }

    fn committed(&self, state: &mut State, tab: &str, frame: &Value) {
        let id = text(&frame["id"]);
        state.engines.remove(id);
        state.set_phase(id, tab, Phase::Committed);
        let is_main = id == tab;
        state.requests.retain(|_, request| {
            request.loader == frame["loaderId"] || if is_main { request.tab != tab } else { request.frame != id }
        });
        if let Ok(url) = url::Url::parse(text(&frame["url"]))
            && is_main
            && matches!(url.scheme(), "http" | "https")
            && state.origins.len() < 500
        {
            state.origins.insert(url.origin().ascii_serialization());
        }
        state.has_shown_a_site |= text(&frame["url"]).starts_with("http");
        let is_active = state.active == id;
        let Some(tab) = state.tab_mut(id) else { return };
        tab.unreachable = frame["unreachableUrl"].as_str().map(str::to_owned);
        let url =
            tab.unreachable.clone().unwrap_or_else(|| [text(&frame["url"]), text(&frame["urlFragment"])].concat());
        (tab.url, tab.crashed, tab.dialog) = (self.page_text(&url.into(), 8000), false, None);
        tab.shown_status = tab.status.take();
        let navigation = Navigation { url: tab.url.clone(), status: tab.shown_status };
        if is_active {
            (state.effects.navigation, state.last_commit) = (Some(navigation), Some(Instant::now()));
        }
    }

    fn network_event(&self, state: &mut State, tab: &str, event: &str, params: &Value) {
        let id = text(&params["requestId"]);
        let failure = |request: &Request, status, error| FailedRequest {
            method: request.method.clone(),
            url: request.url.clone(),
            kind: request.kind.clone(),
            status,
            error,
        };
        // A form's answer is often a redirect, which comes with the next request.
        let status = params["response"]["status"].as_u64().or(params["redirectResponse"]["status"].as_u64());
        if let Some(request) = state.requests.get(id).filter(|_| status.is_some_and(|status| status < 400))
            && !matches!(&*request.method, "GET" | "HEAD" | "OPTIONS")
            && matches!(&*request.kind, "document" | "fetch" | "xhr")
            && !state.background.contains_key(&request.endpoint())
        {
            push_bounded(&mut state.effects.sent_requests, format!("{} {}", request.method, request.url));
        }
        match event {
            "requestWillBeSent"
                if text(&params["request"]["url"]).starts_with("http") && state.requests.len() < MOST_REQUESTS =>
            {
                let request = Request {
                    method: text(&params["request"]["method"]).into(),
                    url: self.page_text(&params["request"]["url"], 500),
                    kind: text(&params["type"]).to_lowercase(),
                    frame: text(&params["frameId"]).into(),
                    loader: text(&params["loaderId"]).into(),
                    tab: tab.into(),
                    started: Instant::now(),
                    answered: None,
                };
                if request.kind == "document" {
                    state.set_phase(&request.frame, tab, Phase::Fetching);
                } else if !state.acting && matches!(&*request.kind, "fetch" | "xhr") {
                    state.note_background(request.endpoint(), false);
                }
                // A worker's script is announced here and finishes in the worker, which we do not watch.
                if !request.loader.is_empty() || request.kind != "script" {
                    state.requests.insert(id.into(), request);
                }
            }
            "responseReceived" => {
                let status = params["response"]["status"].as_u64().map(|status| status as u16);
                if let Some(tab) = state.tab_mut(text(&params["frameId"])).filter(|_| params["type"] == "Document") {
                    tab.status = status;
                }
                let Some(request) = state.requests.get_mut(id) else { return };
                request.answered = Some(Instant::now());
                if status >= Some(400) && !request.url.ends_with("/favicon.ico") {
                    push_bounded(&mut state.effects.failed_requests, failure(request, status, None));
                    state.requests.remove(id);
                }
            }
            "loadingFinished" => drop(state.requests.remove(id)),
            "loadingFailed" => {
                if let Some(request) = state.requests.remove(id).filter(|_| params["canceled"] != true) {
                    let error = Some(text(&params["errorText"]).to_owned());
                    push_bounded(&mut state.effects.failed_requests, failure(&request, None, error));
                }
            }
            _ => {}
        }
    }

    fn console_event(&self, state: &mut State, event: &str, params: &Value) {
        let shown = |object: &Value| match object.get("value").or(object.get("description")) {
            Some(Value::String(text)) => text.clone(),
            Some(other) => other.to_string(),
            None => text(&object["type"]).to_owned(),
        };
        let (level, message) = match event {
            "consoleAPICalled" => {
                let arguments = params["args"].as_array().into_iter().flatten().map(shown);
                (text(&params["type"]), arguments.collect::<Vec<_>>().join(" "))
            }
            "exceptionThrown" => ("error", shown(&params["exceptionDetails"]["exception"])),
            _ => return,
        };
        let message = ConsoleMessage { level: level.into(), text: self.page_text(&message.into(), 500) };
        push_bounded(&mut state.effects.console, message);
    }
}
