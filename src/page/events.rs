//! Handing each of the browser's events to the parts that it concerns.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use chromiumoxide::cdp::browser_protocol::target::GetTargetInfoParams;
use chromiumoxide::cdp::js_protocol::runtime::RunIfWaitingForDebuggerParams;
use serde_json::Value;

use super::act::NativeUi;
use super::console::Console;
use super::devtools::text;
use super::engine::Engine;
use super::network::{Downloads, Guard, Interceptor, Network};
use super::profile::SiteStorage;
use super::remote::LiveView;
use super::tabs::{MOST_TABS, PASSWORD_BINDING, watch_requests};

pub struct Events {
    pub engine: Arc<Engine>,
    pub network: Arc<Network>,
    pub downloads: Arc<Downloads>,
    pub interceptor: Arc<Interceptor>,
    pub guard: Arc<Guard>,
    pub console: Arc<Console>,
    pub native: Arc<NativeUi>,
    pub storage: Arc<SiteStorage>,
    pub live: Arc<LiveView>,
}

impl Events {
    /// Listens for as long as the returned value is kept.
    pub fn listen(self) -> Arc<Self> {
        let events = Arc::new(self);
        let weak = Arc::downgrade(&events);
        events.engine.cdp().listen(move |event| {
            let (Some(events), Some(method)) = (weak.upgrade(), event.method) else { return };
            // The headers as they went over the wire matter only for their cookies.
            let has_cookie = || event.params.is_some_and(|raw| raw.get().contains("ookie\":\""));
            if method.ends_with("ExtraInfo") && !has_cookie() || method == "Network.dataReceived" {
                return;
            }
            let params = event.params.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
            events.engine.devtools.apply(|| events.route(event.session_id, method, &params));
        });
        events
    }

    fn route(&self, session: Option<&str>, method: &str, params: &Value) {
        let tabs = &self.engine.tabs;
        match (method, session) {
            ("Target.attachedToTarget", _) => self.attached(session, text(&params["sessionId"]), &params["targetInfo"]),
            ("Target.detachedFromTarget", _) => self.detached(text(&params["sessionId"])),
            ("Target.targetInfoChanged", _) => tabs.retitled(&params["targetInfo"]),
            ("Target.targetCrashed", _) => tabs.crashed(text(&params["targetId"])),
            ("Browser.downloadWillBegin", _) => {
                tabs.load_became_download(text(&params["frameId"]));
                self.downloads.began(params);
            }
            ("Browser.downloadProgress", _) => self.downloads.progressed(params),
            ("Fetch.requestPaused", Some(session)) => self.storage.serve_blank_page(session, params),
            ("Fetch.requestPaused", None) => {
                self.interceptor.paused(params, self.asker_of(params), !self.storage.has_tab())
            }
            ("Fetch.authRequired", None) => self.interceptor.challenged(params, self.asker_of(params)),
            ("Network.requestWillBeSentExtraInfo", _) => self.network.note_headers(&params["headers"], false),
            ("Network.responseReceivedExtraInfo", _) => self.network.note_headers(&params["headers"], true),
            ("Runtime.bindingCalled", _) if params["name"] == PASSWORD_BINDING => {
                self.network.note_password(text(&params["payload"]))
            }
            (_, Some(session)) => {
                let tab = tabs.list().tab_of(session);
                match (tab, method.strip_prefix("Network.")) {
                    (Some(tab), _) => self.route_in_tab(session, &tab, method, params),
                    (None, Some(event)) if self.network.is_worker(session) => {
                        self.network.on_event(session, "", event, params)
                    }
                    (None, _) => {}
                }
            }
            (_, None) => {}
        }
    }

    /// The origin of the page that made a paused request, unless that is for a tab's own document.
    fn asker_of(&self, paused: &Value) -> Option<String> {
        let tabs = self.engine.tabs.list();
        let own = tabs.get(text(&paused["frameId"]));
        if own.is_some() && paused["resourceType"] == "Document" {
            return None;
        }
        let page = own.or(tabs.active_tab()).and_then(|tab| url::Url::parse(&tab.url).ok());
        Some(page.map(|page| page.origin().ascii_serialization()).unwrap_or_default())
    }

    fn route_in_tab(&self, session: &str, tab: &str, method: &str, params: &Value) {
        match method.split_once('.').unwrap_or_default() {
            ("Page", "screencastFrame") => self.live.painted(session, params),
            ("Page", "fileChooserOpened") => self.native.chooser_opened(session, params),
            ("Input", "dragIntercepted") => self.native.drag_began(params),
            ("Page", event) => {
                self.engine.tabs.on_page_event(session, tab, event, params);
                match event {
                    "frameNavigated" => self.committed(tab, &params["frame"]),
                    "frameAttached" => self.engine.has_had_frames.store(true, SeqCst),
                    "loadEventFired" => self.read_title(tab),
                    "frameDetached" if params["reason"] != "swap" => self.frame_gone(text(&params["frameId"])),
                    _ => {}
                }
            }
            ("Network", event) => {
                self.engine.tabs.on_network_event(tab, event, params);
                self.network.on_event(session, tab, event, params);
            }
            ("Runtime", event) => self.console.on_event(&self.engine.devtools, event, params),
            _ => {}
        }
    }

    /// Chromium does not announce the title that a document comes with.
    fn read_title(&self, tab: &str) {
        let asked = self.engine.cdp().send_now(None, GetTargetInfoParams::builder().target_id(tab.to_owned()).build());
        let tabs = self.engine.tabs.clone();
        tokio::spawn(async move {
            if let Some(answer) = asked.await.ok().and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok()) {
                tabs.retitled(&answer["targetInfo"]);
            }
        });
    }

    fn attached(&self, parent: Option<&str>, session: &str, info: &Value) {
        let is_document = info["type"] == "page" || info["type"] == "iframe";
        if text(&info["type"]).ends_with("worker") {
            self.network.worker_started(session, parent, info);
            watch_requests(self.engine.cdp(), Some(session));
        } else if !is_document && parent.is_none() {
            return;
        }
        if is_document && !self.storage.claims(session, info) {
            self.engine.forget(text(&info["targetId"]));
            if !self.engine.tabs.attach(parent, session, info) {
                self.console.add("error", format!("a tab was not opened, because a session has at most {MOST_TABS}"));
            }
            self.engine.tabs.close_if_internal(text(&info["targetId"]), text(&info["url"]));
        }
        self.engine.cdp().post(Some(session), RunIfWaitingForDebuggerParams {});
    }

    fn detached(&self, session: &str) {
        self.engine.cdp().abandon(session);
        self.network.worker_ended(session);
        if let Some(target) = self.engine.tabs.detach(session) {
            self.engine.forget(&target);
            self.network.tab_closed(&target);
        }
    }

    fn committed(&self, tab: &str, frame: &Value) {
        if frame["id"] == tab {
            self.engine.tabs.close_if_internal(tab, text(&frame["url"]));
        }
        self.engine.forget(text(&frame["id"]));
        self.network.committed(tab, frame);
        self.interceptor.committed(frame);
        if frame["id"] == tab {
            self.guard.forget_forms();
            self.native.take_chooser();
            self.storage.visited(text(&frame["url"]));
        }
    }

    fn frame_gone(&self, frame: &str) {
        self.engine.forget(frame);
        self.network.log().abandon(|sender| sender.frame == frame);
    }
}
