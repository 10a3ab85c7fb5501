//! Reading and writing what sites keep in the browser.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::*;
use chromiumoxide::cdp::browser_protocol::network::CookieParam;
use chromiumoxide::cdp::browser_protocol::storage::{ClearCookiesParams, GetCookiesParams, SetCookiesParams};
use chromiumoxide::cdp::browser_protocol::{fetch, network, page, target};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::Deserialize;
use serde_json::Value;

use super::cookie::Cookie;
use super::state::{OriginStorage, StorageState};
use crate::browser::Cdp;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::injected::STORAGE;
use crate::page::deadline::within;
use crate::page::devtools::{Devtools, text};
use crate::text::repair_json;

const MOST_ORIGINS: usize = 500;

/// The tab in which storage is read and written. It is not one of the caller's.
#[derive(Clone, Default, PartialEq)]
enum StorageTab {
    #[default]
    Closed,
    Opening,
    /// With its DevTools session.
    Open(String),
}

pub struct SiteStorage {
    devtools: Arc<Devtools>,
    /// Every origin that a document was loaded from, and so may have stored something.
    origins: Mutex<BTreeSet<String>>,
    tab: Mutex<StorageTab>,
}

impl SiteStorage {
    pub(in crate::page) fn new(devtools: Arc<Devtools>) -> Self {
        // The first request would otherwise wait for the cookie store to open.
        devtools.cdp().post(None, GetCookiesParams::default());
        Self { devtools, origins: Mutex::default(), tab: Mutex::default() }
    }

    fn cdp(&self) -> &Cdp {
        self.devtools.cdp()
    }

    pub(in crate::page) fn visited(&self, url: &str) {
        let mut origins = self.origins.lock().unwrap();
        let url = url::Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        if let Some(url) = url.filter(|_| origins.len() < MOST_ORIGINS) {
            origins.insert(url.origin().ascii_serialization());
        }
    }

    /// Whether a target that has just attached is the tab that is being opened here.
    pub(in crate::page) fn claims(&self, session: &str, info: &Value) -> bool {
        let mut tab = self.tab.lock().unwrap();
        let is_ours = *tab == StorageTab::Opening && info["type"] == "page" && info["openerId"].is_null();
        if is_ours {
            *tab = StorageTab::Open(session.into());
        }
        is_ours
    }

    fn tab_session(&self) -> Option<String> {
        if let StorageTab::Open(session) = &*self.tab.lock().unwrap() { Some(session.clone()) } else { None }
    }

    pub(in crate::page) fn has_tab(&self) -> bool {
        *self.tab.lock().unwrap() != StorageTab::Closed
    }

    pub(in crate::page) fn serve_blank_page(&self, session: &str, params: &Value) {
        let blank = fetch::FulfillRequestParams {
            response_headers: Some(vec![fetch::HeaderEntry::new("content-type", "text/html")]),
            body: Some(BASE64_STANDARD.encode("<!doctype html>").into()),
            ..fetch::FulfillRequestParams::new(text(&params["requestId"]).to_owned(), 200)
        };
        self.cdp().post(Some(session), blank);
    }

    /// As the browser holds them, secrets and all.
    async fn raw_cookies(&self) -> Result<Vec<Cookie>> {
        #[derive(Deserialize)]
        struct Jar {
            cookies: Vec<Cookie>,
        }
        let jar: Jar = self.cdp().send_as(None, GetCookiesParams::default()).await?;
        jar.cookies.into_iter().map(Cookie::normalized).collect()
    }

    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        self.devtools.redactor.scrub(self.raw_cookies().await?)
    }

    /// Sets all of the cookies or none. With `replace`, the others go.
    pub async fn set_cookies(&self, cookies: Vec<Cookie>, replace: bool) -> Result<()> {
        let params: Vec<CookieParam> = cookies.into_iter().map(Cookie::for_browser).collect::<Result<_>>()?;
        let set = || self.cdp().send(None, SetCookiesParams::new(params.clone()));
        if !params.is_empty() {
            set().await.map_err(|why| Error::invalid(format!("the browser refused the cookies: {why}")))?;
        }
        if replace {
            self.cdp().send(None, ClearCookiesParams::default()).await?;
            set().await?;
        }
        Ok(())
    }

    /// Runs each script at its origin, in a tab of our own where every origin is a blank page and no site is contacted.
    async fn at_origins(&self, scripts: Vec<(String, String)>) -> Result<Vec<String>> {
        if scripts.is_empty() {
            return Ok(Vec::new());
        }
        *self.tab.lock().unwrap() = StorageTab::Opening;
        let open =
            target::CreateTargetParams { background: Some(true), ..target::CreateTargetParams::new("about:blank") };
        let tab = self.cdp().send(None, open).await?.target_id;
        let work = async {
            let session = self.devtools.until(|| self.tab_session()).await?;
            let session = Some(&*session);
            self.cdp().post(session, network::EnableParams::default());
            self.cdp().post(session, network::SetBypassServiceWorkerParams::new(true));
            self.cdp().send(session, fetch::EnableParams::default()).await?;
            let mut answers = Vec::new();
            for (origin, call) in scripts {
                self.cdp().send_as::<Value>(session, page::NavigateParams::new(&origin)).await?;
                let source = format!(
                    "if (origin !== {}) throw new Error('it cannot be opened');\n{STORAGE}\nerrand.{call}",
                    Value::from(&*origin)
                );
                let run = EvaluateParams { await_promise: Some(true), ..EvaluateParams::new(source) };
                let answer: Value = self.cdp().send_as(session, run).await?;
                if let Some(thrown) = answer.get("exceptionDetails") {
                    let why = text(&thrown["exception"]["description"]).lines().next().unwrap_or_default();
                    return Err(Error::conflict(
                        ErrorCode::StorageFailed,
                        format!("the storage of {origin} could not be copied: {why}"),
                    ));
                }
                answers.push(text(&answer["result"]["value"]).to_owned());
            }
            Ok(answers)
        };
        let answers = within(Duration::from_secs(60), "the sites' storage was not copied", work).await;
        self.cdp().post(None, target::CloseTargetParams::new(tab));
        *self.tab.lock().unwrap() = StorageTab::Closed;
        answers
    }

    pub async fn save(&self) -> Result<StorageState> {
        let scripts =
            self.origins.lock().unwrap().iter().map(|origin| (origin.clone(), "saveStorage()".to_owned())).collect();
        let saved = self.at_origins(scripts).await?;
        let mut origins: Vec<OriginStorage> =
            saved.iter().map(|json| serde_json::from_str(&repair_json(json))).collect::<Result<_, _>>()?;
        origins.retain(OriginStorage::holds_something);
        Ok(StorageState { cookies: self.raw_cookies().await?, origins })
    }

    pub async fn restore(&self, saved: &StorageState) -> Result<()> {
        if self.set_cookies(saved.cookies.clone(), false).await.is_err() {
            // One that no browser could ever have sent must not keep a profile from opening.
            for cookie in &saved.cookies {
                match self.set_cookies(vec![cookie.clone()], false).await {
                    Err(error) if error.kind == Kind::Invalid => {
                        tracing::warn!("a profile's cookie {:?} was left out", cookie.name)
                    }
                    other => other?,
                }
            }
        }
        self.origins.lock().unwrap().extend(saved.origins.iter().map(|stored| stored.origin.clone()));
        let script = |stored: &OriginStorage| {
            let literal = Value::from(serde_json::to_string(stored)?);
            Ok((stored.origin.clone(), format!("restoreStorage(JSON.parse({literal}))")))
        };
        self.at_origins(saved.origins.iter().map(script).collect::<Result<_>>()?).await.map(drop)
    }
}
