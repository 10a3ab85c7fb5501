//! Writing the request log from the browser's events.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard};

use chromiumoxide::cdp::browser_protocol::network::{GetResponseBodyParams, GetResponseBodyReturns};
use serde_json::Value;

use super::credentials::{Credentials, Scrubber};
use super::log::{Order, RequestLog};
use super::protocol::{UNKNOWN_HASH, refusal_in};
use super::request::{Detail, End, Passage, Request, Response, Sender};
use super::wire::{headers_of, kind_of, request_of};
use crate::page::devtools::{Devtools, text};
use crate::page::tabs::Tabs;
use crate::text::clip;
use crate::types::{RequestKind, WEBSOCKET, is_safe_method};

/// An answer that holds only errors is smaller.
const LARGEST_REFUSAL: usize = 256_000;

pub struct Network {
    pub(super) devtools: Arc<Devtools>,
    tabs: Arc<Tabs>,
    log: Mutex<RequestLog>,
    credentials: Mutex<Credentials>,
    /// The address of the page that started each worker, by the worker's DevTools session.
    workers: Mutex<HashMap<String, Arc<str>>>,
    is_guarded: AtomicBool,
}

impl Network {
    pub fn new(devtools: Arc<Devtools>, tabs: Arc<Tabs>) -> Self {
        let (log, credentials, workers) = (Mutex::default(), Mutex::default(), Mutex::default());
        Self { devtools, tabs, log, credentials, workers, is_guarded: AtomicBool::new(false) }
    }

    pub fn log(&self) -> MutexGuard<'_, RequestLog> {
        self.log.lock().unwrap()
    }

    pub(super) fn scrubber(&self) -> Arc<Scrubber> {
        self.credentials.lock().unwrap().scrubber(&self.devtools.redactor)
    }

    /// While the guard is on, a write has left only once the guard has let it go.
    pub(super) fn expect_guard(&self, is_guarded: bool) {
        self.is_guarded.store(is_guarded, SeqCst);
    }

    pub fn note_headers(&self, headers: &Value, is_answer: bool) {
        let (mut credentials, all) = (self.credentials.lock().unwrap(), headers.as_object().into_iter().flatten());
        let telling = all.filter(|(name, _)| !is_answer || name.eq_ignore_ascii_case("set-cookie"));
        telling.for_each(|(name, value)| credentials.note_header(name, text(value)));
    }

    /// `report` is the field's origin, a space, and its value.
    pub fn note_password(&self, report: &str) {
        let (origin, typed) = report.split_once(' ').unwrap_or_default();
        self.credentials.lock().unwrap().note_password(typed, origin);
    }

    /// Keeps a secret out of the log, whatever field it goes into.
    pub fn conceal(&self, secret: &str) {
        self.credentials.lock().unwrap().note_declared(secret);
    }

    /// What has gone into fields for passwords, each with its origin.
    pub fn typed_passwords(&self) -> Vec<(String, String)> {
        self.credentials.lock().unwrap().typed_passwords()
    }

    pub fn worker_started(&self, session: &str, parent: Option<&str>, info: &Value) {
        let (tabs, mut workers) = (self.tabs.list(), self.workers.lock().unwrap());
        let tab = parent.and_then(|parent| tabs.get(&tabs.tab_of(parent)?));
        let of_parent =
            tab.map(|tab| clip(&tab.url, 500).into()).or(parent.and_then(|parent| workers.get(parent).cloned()));
        workers.insert(session.into(), of_parent.unwrap_or_else(|| clip(text(&info["url"]), 500).into()));
    }

    pub fn is_worker(&self, session: &str) -> bool {
        self.workers.lock().unwrap().contains_key(session)
    }

    pub fn tab_closed(&self, tab: &str) {
        let mut log = self.log();
        log.abandon(|sender| sender.tab == tab);
        log.tabs_with_input.remove(tab);
    }

    pub fn worker_ended(&self, session: &str) {
        if self.workers.lock().unwrap().remove(session).is_some() {
            self.log().abandon(|sender| sender.tab.is_empty() && sender.frame == session);
        }
    }

    /// `tab` is empty for a worker.
    pub fn on_event(self: &Arc<Self>, session: &str, tab: &str, event: &str, params: &Value) {
        let id = text(&params["requestId"]);
        if event == "requestWillBeSent" {
            return self.announced(session, tab, id, params);
        }
        let mut log = self.log();
        let Some(&order) = log.hops(id).last() else { return };
        match event {
            "responseReceived" => answer(&mut log, order, &params["response"]),
            "loadingFinished" => {
                log.change(order, |request| {
                    request.size = params["encodedDataLength"].as_f64().map(|size| size as u64)
                });
                let is_json = |request: &Request| {
                    request.kind.is_call()
                        && request.response.as_ref().is_some_and(|answer| answer.mime_type.ends_with("json"))
                };
                if log.get(order).is_some_and(is_json) {
                    self.read_answer(session, id, order);
                } else {
                    log.end(order, End::Finished);
                }
            }
            "loadingFailed" if params["canceled"] == true => log.end(order, End::Abandoned),
            "loadingFailed" => {
                let by_proxy = log.get(order).and_then(|request| self.devtools.browser.proxy.failure(&request.url));
                let never_left = matches!(text(&params["blockedReason"]), "csp" | "mixed-content" | "inspector")
                    || text(&params["corsErrorStatus"]["corsError"]).contains("Preflight")
                    || text(&params["errorText"]).contains("SOCKS");
                if never_left && log.get(order).is_some_and(|request| request.passage == Passage::Sent) {
                    log.change(order, |request| request.passage = Passage::Undelivered);
                }
                log.end(
                    order,
                    End::Failed(by_proxy.map_or_else(|| text(&params["errorText"]).into(), |error| error.message)),
                );
            }
            _ => {}
        }
    }

    fn announced(&self, session: &str, tab: &str, id: &str, params: &Value) {
        let (kind, loader, frame) = (kind_of(&params["type"]), text(&params["loaderId"]), text(&params["frameId"]));
        let mut sender = self.sender_in(tab, frame, &kind, &params["request"]);
        sender.loader = loader.into();
        if let Some(page_url) = self.workers.lock().unwrap().get(session) {
            (sender.frame, sender.page_url) = (session.into(), page_url.clone());
        }
        // A worker's script is announced by its page, and finishes in the worker.
        let is_logged =
            text(&params["request"]["url"]).starts_with("http") && !(loader.is_empty() && kind == RequestKind::Script);
        let mut request = self.request_of(id, kind, sender, &params["request"]);
        let mut log = self.log();
        let hops = log.hops(id).to_vec();
        let known =
            hops.iter().position(|hop| log.get(*hop).is_some_and(|hop| !hop.is_announced)).unwrap_or(hops.len());
        match (params.get("redirectResponse"), known.checked_sub(1)) {
            // A form's answer is often a redirect, which comes with the next request.
            (Some(redirect), Some(last)) => {
                answer(&mut log, hops[last], redirect);
                log.end(hops[last], End::Finished);
            }
            // A service worker is heard through each of its tabs.
            (None, Some(_)) => return,
            (_, None) => {}
        }
        if let Some(paused) = hops.get(known) {
            let Request { kind, sender, .. } = request;
            log.change(*paused, |paused| (paused.is_announced, paused.kind, paused.sender) = (true, kind, sender));
        } else if is_logged {
            let is_guarded = self.is_guarded.load(SeqCst) && !is_safe_method(&request.method);
            (request.is_announced, request.passage) =
                (true, if is_guarded { Passage::Expected } else { Passage::Sent });
            log.start(request);
        }
    }

    /// Logs a request that has reached the guard, or adds to its entry what the page's own event left out.
    pub(super) fn paused(&self, params: &Value) -> Option<Order> {
        let (id, frame, kind) =
            (text(&params["networkId"]), text(&params["frameId"]), kind_of(&params["resourceType"]));
        let tab = self.tabs.list().get(frame).map(|tab| tab.target.clone());
        let tab = tab.unwrap_or_else(|| self.tabs.list().active.clone());
        let sender = self.sender_in(&tab, frame, &kind, &params["request"]);
        let mut request =
            Request { passage: Passage::Expected, ..self.request_of(id, kind, sender, &params["request"]) };
        let mut log = self.log();
        let is_unpaused = |hop: &Order| {
            log.get(*hop).is_some_and(|hop| !hop.was_paused && hop.end.is_none() && hop.method == request.method)
        };
        let announced = log.hops(id).iter().copied().find(is_unpaused).filter(|_| !id.is_empty());
        request.was_paused = true;
        let order = match announced {
            Some(order) => order,
            None => log.start(request.clone())?,
        };
        let is_classified = log.get(order)?.passage == Passage::Sent;
        log.change(order, |entry| {
            (entry.detail, entry.digest, entry.operation) = (request.detail, request.digest, request.operation);
            (entry.was_paused, entry.passage) = (true, Passage::Expected);
        });
        if !is_classified {
            log.classify(order, true);
        }
        Some(order)
    }

    pub(super) fn socket_opens(&self, host: &url::Host, port: u16) -> Option<Order> {
        let url = if port == 443 { format!("wss://{host}/") } else { format!("ws://{host}:{port}/") };
        let tab = self.tabs.list().active.clone();
        let sender = self.sender_in(&tab, "", &RequestKind::Websocket, &Value::Null);
        let detail = Detail { url, ..Detail::default() };
        let request = Request::new("", WEBSOCKET.into(), RequestKind::Websocket, sender, detail);
        let mut log = self.log();
        let order = log.start(Request { passage: Passage::Expected, ..request })?;
        log.classify(order, true);
        Some(order)
    }

    fn sender_in(&self, tab: &str, frame: &str, kind: &RequestKind, request: &Value) -> Sender {
        // A tab that goes to another site makes that site its own. A form belongs to the page that it leaves.
        let page_url = match self.tabs.list().get(tab) {
            Some(open) if *kind != RequestKind::Document || frame != tab || request["method"] != "GET" => {
                clip(&open.url, 500)
            }
            _ => self.devtools.page_text(&request["url"], 500),
        };
        Sender { tab: tab.into(), frame: frame.into(), loader: String::new(), page_url: page_url.into() }
    }

    fn request_of(&self, id: &str, kind: RequestKind, sender: Sender, request: &Value) -> Request {
        self.note_headers(&request["headers"], false);
        request_of(&self.devtools, id, kind, sender, request)
    }

    /// Keeps an answer in JSON. Its request stays open until then, since the answer may be a refusal.
    fn read_answer(self: &Arc<Self>, session: &str, id: &str, order: Order) {
        let (network, reading) =
            (self.clone(), self.devtools.cdp().send_now(Some(session), GetResponseBodyParams::new(id.to_owned())));
        tokio::spawn(async move {
            let answer =
                reading.await.ok().and_then(|raw| serde_json::from_str::<GetResponseBodyReturns>(raw.get()).ok());
            let json = answer.filter(|answer| !answer.base64_encoded).map(|answer| answer.body);
            let may_refuse = network.log().get(order).is_some_and(|request| !is_safe_method(&request.method));
            let small = json.as_ref().filter(|json| may_refuse && json.len() < LARGEST_REFUSAL);
            let refusal = small.and_then(|json| refusal_in(&serde_json::from_str(json).ok()?));
            network.devtools.apply(|| {
                let mut log = network.log();
                log.change(order, |request| {
                    request.is_unread &= json.is_none();
                    request.led.is_write &= refusal.as_deref() != Some(UNKNOWN_HASH);
                    let refusal = refusal.filter(|refusal| refusal != UNKNOWN_HASH);
                    request.refusal = refusal.map(|refusal| network.devtools.page_text(&refusal.into(), 300));
                });
                json.into_iter().for_each(|json| log.keep_json(order, json.into()));
                log.end(order, End::Finished);
            });
        });
    }

    /// A new document ends the requests of the one before it, and in a main frame those of the whole tab.
    pub fn committed(&self, tab: &str, frame: &Value) {
        let (id, mut log) = (text(&frame["id"]), self.log());
        log.abandon(|sender| {
            sender.loader != frame["loaderId"] && if id == tab { sender.tab == tab } else { sender.frame == id }
        });
        if id == tab {
            log.left_document(tab);
        }
    }

    pub fn download_failed(&self, guid: &str, url: String, why: String) {
        let detail = Detail { url, ..Detail::default() };
        let mut log = self.log();
        let order = log.start(Request::new(guid, "GET".into(), RequestKind::Download, Sender::default(), detail));
        order.into_iter().for_each(|order| log.end(order, End::Failed(why.clone())));
    }
}

fn answer(log: &mut RequestLog, order: Order, response: &Value) {
    if response["fromServiceWorker"] == true {
        log.change(order, |request| request.passage = Passage::Relayed);
    }
    let (protocol, mime_type) = (clip(text(&response["protocol"]), 20), clip(text(&response["mimeType"]), 100));
    let status = response["status"].as_u64().unwrap_or_default() as u16;
    log.answer(order, status, Response { headers: headers_of(&response["headers"]), protocol, mime_type });
}
