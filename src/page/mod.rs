//! Seeing and operating the pages of one browser. CDP types stay inside this folder and `browser`.

mod act;
mod action;
mod budget;
mod capture;
mod choose;
mod cookies;
mod downloads;
mod drag;
mod events;
mod fill;
mod foresee;
mod frames;
mod intercept;
mod keyboard;
mod lasting;
mod lines;
mod live;
mod navigate;
mod observation;
mod observe;
mod outcome;
mod paint;
mod pointer;
mod read;
mod relay;
mod relay_rules;
mod scripts;
mod scroll;
mod settings;
mod settle;
mod state;
mod storage;
mod target;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::storage::GetCookiesParams;
use chromiumoxide::cdp::browser_protocol::target::{
    FilterEntry, SetAutoAttachParams, SetDiscoverTargetsParams, TargetFilter,
};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;

pub use act::Secrets;
pub use action::{Action, Text};
pub use cookies::Cookie;
pub use downloads::{LARGEST_FILE, safe_file_name};
pub use foresee::Foresight;
pub use lasting::{Description, RULES_SCRIPT, Setting};
pub use lines::{complaints, inert};
pub use live::{Input, LiveState};
pub use observation::{Element, Observation, ObserveOptions};
pub use outcome::{ActionResult, Effects, FailedRequest, Outcome, push_bounded};
pub use paint::draw_refs;
pub use read::{Document, ReadOptions};
pub use settings::{PageSettings, Viewport};
pub use storage::{OriginStorage, StorageState};

use self::events::Tracker;
use self::frames::Refs;
use crate::browser::{Browser, Cdp};
use crate::egress::Proxy;
use crate::error::{Error, Result};
use crate::redact::Redactor;

/// One browser with its tabs. Callers take turns; see `sessions`.
pub struct Page {
    browser: Browser,
    tracker: Arc<Tracker>,
    refs: Mutex<Refs>,
    /// A digest of the last observation, to tell whether an action changed anything.
    last_seen: Mutex<u64>,
    pub redactor: Arc<Redactor>,
}

fn attach_to(kinds: &[&str]) -> SetAutoAttachParams {
    let filter = TargetFilter::new(
        kinds.iter().map(|kind| FilterEntry { exclude: None, r#type: Some((*kind).into()) }).collect::<Vec<_>>(),
    );
    SetAutoAttachParams { flatten: Some(true), filter: Some(filter), ..SetAutoAttachParams::new(true, true) }
}

/// Gives `work` a deadline. The error says what never happened.
async fn within<T>(limit: Duration, what: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = || Error::conflict("timeout", format!("{what} within {} s", limit.as_secs_f32()));
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| Err(late()))
}

impl Page {
    /// Takes over a fresh browser, and returns once its blank tab answers.
    pub async fn open(browser: Browser) -> Result<Self> {
        let redactor = Arc::new(Redactor::default());
        let tracker = Tracker::start(browser.cdp.clone(), browser.subfolder("downloads")?, redactor.clone());
        let page = Self { browser, tracker, refs: Mutex::default(), last_seen: Mutex::default(), redactor };
        page.cdp().post(None, SetDiscoverTargetsParams::new(true));
        page.cdp().post(None, page.tracker.download_behavior());
        // The first request would otherwise wait for the cookie store to open.
        page.cdp().post(None, GetCookiesParams::default());
        within(Duration::from_secs(45), "the browser did not open a tab", async {
            page.cdp().send(None, attach_to(&["page"])).await?;
            page.tracker.until(|state| state.active_tab().map(drop)).await?;
            Ok(page.send(&*page.main_frame()?, EvaluateParams::new("0")).await?)
        })
        .await?;
        page.tracker.state().take_effects();
        Ok(page)
    }

    /// Has the blank tab load its fonts and compile the engine, which the first real page then finds done.
    pub async fn rehearse(&self) {
        let rehearsal = async { self.call::<()>(&self.main_frame()?, "rehearse", ()).await };
        let _ = within(Duration::from_secs(10), "no answer", rehearsal).await;
    }

    fn cdp(&self) -> &Cdp {
        &self.browser.cdp
    }

    pub fn proxy(&self) -> &Proxy {
        &self.browser.proxy
    }

    pub fn browser_version(&self) -> &str {
        &self.browser.version
    }

    pub fn is_alive(&self) -> bool {
        !self.cdp().is_closed()
    }

    /// Resolves when the browser has ended, for any reason.
    pub async fn ended(&self) {
        self.cdp().closed().await;
    }

    /// Resolves when the browser or its active tab has died.
    pub async fn crashed(&self) {
        let _ = self.tracker.until(|state| state.active_tab().filter(|tab| tab.crashed).map(drop)).await;
    }

    pub fn close(&self) {
        self.cdp().close();
    }

    /// The active tab's URL.
    pub fn url(&self) -> String {
        let url = self.tracker.state().active_tab().map(|tab| tab.url.clone()).unwrap_or_default();
        self.redactor.text(&url).into_owned()
    }
}
