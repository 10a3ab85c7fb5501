//! Watching the active tab as it is painted.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use chromiumoxide::cdp::browser_protocol::page::{
    ScreencastFrameAckParams, StartScreencastFormat, StartScreencastParams, StopScreencastParams,
};
use futures::Stream;
use serde::Serialize;
use serde_json::Value;

use crate::error::Result;
use crate::page::devtools::text;
use crate::page::engine::Engine;
use crate::page::observe::screenshot;
use crate::types::{Dialog, Tab, Viewport};

/// Chromium paints no more frames for us while a few are unacknowledged, which holds it to about 15 a second.
const ACK_DELAY: Duration = Duration::from_millis(150);
/// It drops those frames for good, so after this much quiet the last state is fetched.
const QUIET: Duration = Duration::from_millis(400);

#[derive(Default)]
struct Screencast {
    watchers: usize,
    /// The DevTools session that is casting.
    source: Option<String>,
    /// In base64.
    latest: Arc<str>,
}

#[derive(Serialize)]
pub struct LiveState {
    pub tabs: Vec<Tab>,
    pub dialog: Option<Dialog>,
    pub viewport: Viewport,
    /// While a file chooser is open, whether it takes several files.
    pub chooser: Option<bool>,
    /// The origin that asks for HTTP authentication.
    pub sign_in: Option<String>,
}

pub struct LiveView {
    engine: Arc<Engine>,
    cast: Mutex<Screencast>,
}

struct Watcher<'a>(&'a LiveView);

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        self.0.cast.lock().unwrap().watchers -= 1;
        self.0.aim();
    }
}

impl LiveView {
    pub(in crate::page) fn new(engine: Arc<Engine>) -> Self {
        Self { engine, cast: Mutex::default() }
    }

    pub(in crate::page) fn painted(&self, session: &str, params: &Value) {
        self.cast.lock().unwrap().latest = text(&params["data"]).into();
        let (cdp, session) = (self.engine.cdp().clone(), session.to_owned());
        let ack = ScreencastFrameAckParams::new(params["sessionId"].as_i64().unwrap_or_default());
        tokio::spawn(async move {
            tokio::time::sleep(ACK_DELAY).await;
            cdp.post(Some(&session), ack);
        });
    }

    /// Casts the active tab if anyone watches, and no other. Returns that tab.
    fn aim(&self) -> String {
        let (tabs, cdp) = (self.engine.tabs.list(), self.engine.cdp());
        let mut cast = self.cast.lock().unwrap();
        let wanted = tabs.session_of(&tabs.active).filter(|_| cast.watchers > 0);
        if wanted != cast.source {
            let start = StartScreencastParams::builder().format(StartScreencastFormat::Jpeg).quality(70).build();
            wanted.iter().for_each(|session| cdp.post(Some(session), start.clone()));
            let earlier = std::mem::replace(&mut cast.source, wanted);
            earlier.iter().for_each(|session| cdp.post(Some(session), StopScreencastParams {}));
        }
        tabs.active.clone()
    }

    fn latest(&self) -> Arc<str> {
        self.cast.lock().unwrap().latest.clone()
    }

    /// The latest frame, once it is not `seen` or another tab has come to the front.
    async fn news(&self, seen: &Arc<str>) -> Result<Arc<str>> {
        let tab = self.aim();
        let is_news = |latest: &Arc<str>| latest != seen || self.engine.tabs.list().active != tab;
        self.engine.devtools.until(|| Some(self.latest()).filter(is_news)).await
    }

    /// JPEGs of the active tab, with secrets masked. A slow reader gets the latest and misses the rest.
    pub fn frames(&self) -> impl Stream<Item = Vec<u8>> {
        async_stream::stream! {
            self.cast.lock().unwrap().watchers += 1;
            let _watcher = Watcher(self);
            let (mut seen, mut caught_up) = (self.latest(), false);
            while !self.engine.cdp().is_closed() {
                let patience = if caught_up { Duration::MAX } else { QUIET };
                let painted = tokio::time::timeout(patience, self.news(&seen)).await.ok().and_then(Result::ok);
                caught_up = painted.is_none();
                let fresh = painted.filter(|frame| *frame != seen).inspect(|frame| seen = frame.clone());
                // A painted frame is from a moment ago, when nobody knew where the secrets were.
                let jpeg = match fresh.filter(|_| self.engine.redactor().is_empty()) {
                    Some(frame) => BASE64_STANDARD.decode(&*frame).ok(),
                    None => screenshot(&self.engine, false).await.ok(),
                };
                if let Some(jpeg) = jpeg {
                    yield jpeg;
                }
            }
        }
    }
}
