//! Writing the request log from the browser's events.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use super::log::RequestLog;
use super::request::{End, Request, Sender};
use crate::page::devtools::{Devtools, text};
use crate::page::tabs::Tabs;
use crate::text::clip;
use crate::types::{RequestKind, is_write};

const LONGEST_URL: usize = 500;

pub struct Network {
    devtools: Arc<Devtools>,
    tabs: Arc<Tabs>,
    log: Mutex<RequestLog>,
}

impl Network {
    pub fn new(devtools: Arc<Devtools>, tabs: Arc<Tabs>) -> Self {
        Self { devtools, tabs, log: Mutex::default() }
    }

    pub fn log(&self) -> MutexGuard<'_, RequestLog> {
        self.log.lock().unwrap()
    }

    pub fn on_event(&self, tab: &str, event: &str, params: &Value) {
        let id = text(&params["requestId"]);
        // A form's answer is often a redirect, which comes with the next request.
        if let Some(status) = params["response"]["status"].as_u64().or(params["redirectResponse"]["status"].as_u64()) {
            self.log().answer(id, status as u16);
        }
        match event {
            "requestWillBeSent" => match self.request_in(tab, params) {
                Some(request) => self.log().start(id, request),
                None => self.log().end(id, End::Finished),
            },
            "loadingFinished" => self.log().end(id, End::Finished),
            "loadingFailed" if params["canceled"] == true => self.log().end(id, End::Abandoned),
            "loadingFailed" => {
                let mut log = self.log();
                let by_proxy = log.open_by_id(id).and_then(|request| self.devtools.browser.proxy.failure(&request.url));
                log.end(
                    id,
                    End::Failed(by_proxy.map_or_else(|| text(&params["errorText"]).into(), |error| error.message)),
                );
            }
            _ => {}
        }
    }

    fn request_in(&self, tab: &str, params: &Value) -> Option<Request> {
        let (request, loader) = (&params["request"], text(&params["loaderId"]));
        let kind = serde_json::from_value(text(&params["type"]).to_lowercase().into()).ok()?;
        // A worker's script is announced here and finishes in the worker, which we do not watch.
        if !text(&request["url"]).starts_with("http") || loader.is_empty() && kind == RequestKind::Script {
            return None;
        }
        let method = clip(text(&request["method"]), 32);
        let body = match request["postData"].as_str() {
            Some(body) => Some(self.devtools.redactor.text(body).into_owned()),
            None => (request["hasPostData"] != true).then(String::new),
        };
        let url = self.devtools.page_text(&request["url"], LONGEST_URL);
        let frame = text(&params["frameId"]);
        // A tab that is sent to another site makes that site its own.
        let page_url = match self.tabs.list().get(tab) {
            Some(open) if kind != RequestKind::Document || frame != tab => clip(&open.url, LONGEST_URL),
            _ => url.clone(),
        };
        let sender = Sender { tab: tab.into(), frame: frame.into(), loader: loader.into(), page_url: page_url.into() };
        let body = body.filter(|_| is_write(&method));
        Some(Request::new(method, url, kind, body, sender))
    }

    /// A new document ends the requests of the one before it, and in a main frame those of the whole tab.
    pub fn committed(&self, tab: &str, frame: &Value) {
        let id = text(&frame["id"]);
        self.log().abandon(|sender| {
            sender.loader != frame["loaderId"] && if id == tab { sender.tab == tab } else { sender.frame == id }
        });
    }

    pub fn download_failed(&self, guid: &str, url: String, why: String) {
        let mut log = self.log();
        log.start(guid, Request::new("GET".into(), url, RequestKind::Download, None, Sender::default()));
        log.end(guid, End::Failed(why));
    }
}
