//! Following the browser's tabs through its events.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::{page, target};
use serde_json::Value;
use tokio::time::Instant;

use super::list::{Attached, TabList};
use super::loads::{Loads, Phase};
use super::settings::PageSettings;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::within;
use crate::page::devtools::{Devtools, push_latest, text};
use crate::types::{Dialog, Navigation, Tab, Viewport};

pub const MOST_TABS: usize = 30;
/// Past this many in one action, an alert is left open, so that a loop of them ends the action.
const MOST_DISMISSED: usize = 20;
const LONGEST_URL: usize = 8000;

pub struct Tabs {
    devtools: Arc<Devtools>,
    list: Mutex<TabList>,
    loads: Mutex<Loads>,
    settings: Mutex<PageSettings>,
}

impl Tabs {
    pub fn new(devtools: Arc<Devtools>) -> Self {
        Self { devtools, list: Mutex::default(), loads: Mutex::default(), settings: Mutex::default() }
    }

    /// Whoever needs both locks takes this one first.
    pub fn list(&self) -> MutexGuard<'_, TabList> {
        self.list.lock().unwrap()
    }

    pub fn loads(&self) -> MutexGuard<'_, Loads> {
        self.loads.lock().unwrap()
    }

    pub fn viewport(&self) -> Viewport {
        self.settings.lock().unwrap().viewport
    }

    /// The active tab's URL.
    pub fn url(&self) -> String {
        let url = self.list().active_tab().map(|tab| tab.url.clone()).unwrap_or_default();
        self.devtools.redactor.text(&url).into_owned()
    }

    /// The confirm or prompt that waits in the active tab.
    pub fn dialog(&self) -> Option<Dialog> {
        self.list().active_tab()?.dialog.clone()
    }

    pub fn listed(&self) -> Result<Vec<Tab>> {
        let listed = self.list().listed();
        self.devtools.redactor.scrub(listed)
    }

    /// Applies the settings to the tab of `session`, and to every tab and frame after it.
    pub async fn configure(&self, session: &str, settings: PageSettings) -> Result<()> {
        settings.apply(self.devtools.cdp(), session).await?;
        *self.settings.lock().unwrap() = settings;
        Ok(())
    }

    /// Runs `work` unless the page is, or becomes, blocked by a dialog or dead.
    pub async fn unless_interrupted<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            error = self.devtools.until(|| self.interruption()) => Err(error?),
            outcome = work => outcome,
        }
    }

    /// The same, for a question that the page must answer within `limit`.
    pub async fn in_time<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.unless_interrupted(within(limit, "the page did not answer", work)).await
    }

    fn interruption(&self) -> Option<Error> {
        let list = self.list();
        let tab = list.active_tab()?;
        if tab.crashed {
            return Some(Error::conflict(ErrorCode::BrowserCrashed, "the tab crashed"));
        }
        let Dialog { r#type, message, .. } = tab.dialog.as_ref()?;
        let message = format!("a {type} dialog is open, saying {message:?}; answer it with the dialog action");
        Some(Error::conflict(ErrorCode::DialogOpen, message))
    }

    /// Why the active tab shows the browser's error page, if it does.
    pub fn load_failure(&self, browser_says: Option<&str>) -> Option<Error> {
        let url = self.list().active_tab()?.unreachable.clone()?;
        Some(self.explain(&url, browser_says.unwrap_or("the page could not be loaded")))
    }

    /// The proxy knows more about a failed connection than the browser does.
    pub fn explain(&self, url: &str, browser_says: &str) -> Error {
        let is_certificate = browser_says.contains("ERR_CERT") || browser_says.contains("ERR_SSL");
        let code = if is_certificate { ErrorCode::CertificateError } else { ErrorCode::NavigationFailed };
        let failure = self.devtools.browser.proxy.failure(url);
        failure.unwrap_or_else(|| Error::upstream(code, format!("{url}: {browser_says}")))
    }

    /// Takes on a new tab or cross-site frame. A tab past the limit is closed, and the answer is false.
    pub fn attach(&self, parent: Option<&str>, session: &str, info: &Value) -> bool {
        let (id, opener, is_tab) = (text(&info["targetId"]), info["openerId"].as_str(), info["type"] == "page");
        let mut list = self.list();
        if is_tab && list.open.len() >= MOST_TABS {
            self.devtools.cdp().post(None, target::CloseTargetParams::new(id.to_owned()));
            return false;
        }
        let tab = if is_tab { Some(id.to_owned()) } else { parent.and_then(|parent| list.tab_of(parent)) };
        list.attached.insert(id.into(), Attached { session: session.into(), tab: tab.unwrap_or_default() });
        self.settings.lock().unwrap().prepare(self.devtools.cdp(), session, is_tab);
        if is_tab {
            list.add(id, opener);
            let mut loads = self.loads();
            if loads.popup_announced.take().is_some() || opener.is_some() {
                loads.set(id, id, Phase::Requested);
            }
        }
        true
    }

    /// Returns the target id of the tab or frame that the session was for.
    pub fn detach(&self, session: &str) -> Option<String> {
        let mut list = self.list();
        let (id, _) = list.attached.extract_if(|_, attached| attached.session == session).next()?;
        self.loads().end(&id);
        if list.get(&id).is_some() {
            self.remove(&mut list, &id);
            list.attached.retain(|_, frame| frame.tab != id);
            if list.open.is_empty() {
                self.devtools.cdp().post(None, target::CreateTargetParams::new("about:blank"));
            }
        }
        Some(id)
    }

    fn remove(&self, list: &mut TabList, target: &str) {
        list.remove(target);
        self.loads().by_frame.retain(|_, loading| loading.tab != target);
    }

    /// Only an extension can open such a tab, which would show the machine's files or change the browser's settings.
    /// It leaves the list before the browser has answered, so that nothing is read of it.
    pub fn close_if_internal(&self, tab: &str, url: &str) {
        let (mut list, scheme) = (self.list(), url.split(':').next().unwrap_or_default());
        if list.get(tab).is_none()
            || !["file", "chrome", "chrome-untrusted", "devtools", "view-source"].contains(&scheme)
        {
            return;
        }
        self.devtools.cdp().post(None, target::CloseTargetParams::new(tab.to_owned()));
        self.remove(&mut list, tab);
        if list.open.is_empty() {
            self.devtools.cdp().post(None, target::CreateTargetParams::new("about:blank"));
        }
    }

    pub fn retitled(&self, info: &Value) {
        self.close_if_internal(text(&info["targetId"]), text(&info["url"]));
        if let Some(tab) = self.list().get_mut(text(&info["targetId"])) {
            tab.title = self.devtools.page_text(&info["title"], 300);
        }
    }

    pub fn crashed(&self, target: &str) {
        let mut list = self.list();
        list.get_mut(target).into_iter().for_each(|tab| tab.crashed = true);
        self.loads().end(target);
        list.session_of(target).iter().for_each(|session| self.devtools.cdp().abandon(session));
    }

    /// A tab that was opened only for a download would be left blank and active.
    pub fn load_became_download(&self, frame: &str) {
        let mut list = self.list();
        self.loads().end(frame);
        if list.get(frame).is_some_and(|tab| tab.url == "about:blank") && list.open.len() > 1 {
            self.devtools.cdp().post(None, target::CloseTargetParams::new(frame.to_owned()));
            self.remove(&mut list, frame);
        }
    }

    pub fn on_network_event(&self, tab: &str, event: &str, params: &Value) {
        let frame = text(&params["frameId"]);
        match event {
            _ if params["type"] != "Document" => {}
            "requestWillBeSent" if text(&params["request"]["url"]).starts_with("http") => {
                self.loads().set(frame, tab, Phase::Fetching);
            }
            "responseReceived" => {
                let status = params["response"]["status"].as_u64().map(|status| status as u16);
                self.list().get_mut(frame).into_iter().for_each(|tab| tab.coming_status = status);
            }
            _ => {}
        }
    }

    pub fn on_page_event(&self, session: &str, tab: &str, event: &str, params: &Value) {
        self.loads().on_page_event(tab, event, params);
        match event {
            "frameNavigated" => self.committed(&params["frame"]),
            "navigatedWithinDocument" => self.moved_within_document(params),
            "javascriptDialogOpening" => self.dialog_opened(session, tab, params),
            "javascriptDialogClosed" => self.list().get_mut(tab).into_iter().for_each(|tab| tab.dialog = None),
            _ => {}
        }
    }

    fn committed(&self, frame: &Value) {
        let (id, mut list) = (text(&frame["id"]), self.list());
        let Some(tab) = list.get_mut(id) else { return };
        tab.unreachable = frame["unreachableUrl"].as_str().map(str::to_owned);
        let url =
            tab.unreachable.clone().unwrap_or_else(|| [text(&frame["url"]), text(&frame["urlFragment"])].concat());
        tab.url = self.devtools.page_text(&url.into(), LONGEST_URL);
        (tab.status, tab.crashed, tab.dialog) = (tab.coming_status.take(), false, None);
        let navigation = Navigation { url: tab.url.clone(), status: tab.status };
        if list.active == id {
            list.news.navigation = Some(navigation);
            self.loads().last_commit = Some(Instant::now());
        }
    }

    fn moved_within_document(&self, params: &Value) {
        let (url, mut list) = (self.devtools.page_text(&params["url"], LONGEST_URL), self.list());
        if let Some(tab) = list.get_mut(text(&params["frameId"])).filter(|tab| tab.url != url) {
            tab.url = url.clone();
            let status = list.news.navigation.as_ref().and_then(|earlier| earlier.status);
            list.news.navigation = Some(Navigation { url, status });
        }
    }

    fn dialog_opened(&self, session: &str, tab: &str, params: &Value) {
        let message = self.devtools.page_text(&params["message"], 1000);
        let default_text = self.devtools.page_text(&params["defaultPrompt"], 10_000);
        let (dialog, mut list) = (Dialog { r#type: text(&params["type"]).into(), message, default_text }, self.list());
        push_latest(&mut list.news.dialogs, dialog.clone());
        if !dialog.needs_answer() && list.news.dialogs.len() <= MOST_DISMISSED {
            self.devtools.cdp().post(Some(session), page::HandleJavaScriptDialogParams::new(true));
        } else if let Some(opened_in) = list.get_mut(tab) {
            opened_in.dialog = Some(dialog);
            // It blocks every page of its process, so it comes to the front.
            list.active = tab.into();
        }
    }
}
