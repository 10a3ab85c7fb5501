//! Saving and restoring what sites keep in the browser, in Playwright's storage-state format.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::{fetch, network, page, target};
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::events::text;
use super::{Cookie, Page, within};
use crate::egress::web_url;
use crate::error::{Error, Result};
use crate::text::repair_json;

const SCRIPT: &str = include_str!("storage.js");

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct StorageState {
    #[serde(default)]
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<OriginStorage>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OriginStorage {
    pub origin: String,
    #[serde(default, rename = "localStorage")]
    pub local_storage: Vec<StoredItem>,
    /// Databases, as Playwright writes them.
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    pub indexed_db: Vec<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StoredItem {
    pub name: String,
    pub value: String,
}

impl OriginStorage {
    pub fn holds_something(&self) -> bool {
        !self.local_storage.is_empty() || !self.indexed_db.is_empty()
    }
}

impl StorageState {
    pub fn normalized(mut self) -> Result<Self> {
        for stored in &mut self.origins {
            stored.origin = web_url(&stored.origin)?.origin().ascii_serialization();
        }
        Ok(Self { cookies: self.cookies.into_iter().map(Cookie::normalized).collect::<Result<_>>()?, ..self })
    }
}

impl Page {
    /// Runs each script at its origin, in a tab of our own where every origin is a blank page and no site is contacted.
    async fn at_origins(&self, scripts: Vec<(String, String)>) -> Result<Vec<String>> {
        if scripts.is_empty() {
            return Ok(Vec::new());
        }
        self.tracker.state().helper = Some(None);
        let open =
            target::CreateTargetParams { background: Some(true), ..target::CreateTargetParams::new("about:blank") };
        let tab = self.cdp().send(None, open).await?.target_id;
        let work = async {
            let session = self.tracker.until(|state| state.helper.clone().flatten()).await?;
            let session = Some(&*session);
            self.cdp().post(session, network::EnableParams::default());
            self.cdp().post(session, network::SetBypassServiceWorkerParams::new(true));
            self.cdp().send(session, fetch::EnableParams::default()).await?;
            let mut answers = Vec::new();
            for (origin, call) in scripts {
                self.cdp().send_as::<Value>(session, page::NavigateParams::new(&origin)).await?;
                let source = format!(
                    "if (origin !== {}) throw new Error('it cannot be opened');\n{SCRIPT}\n{call}",
                    Value::from(&*origin)
                );
                let run = EvaluateParams { await_promise: Some(true), ..EvaluateParams::new(source) };
                let answer: Value = self.cdp().send_as(session, run).await?;
                if let Some(thrown) = answer.get("exceptionDetails") {
                    let why = text(&thrown["exception"]["description"]).lines().next().unwrap_or_default();
                    return Err(Error::conflict(
                        "storage_failed",
                        format!("the storage of {origin} could not be copied: {why}"),
                    ));
                }
                answers.push(text(&answer["result"]["value"]).to_owned());
            }
            Ok(answers)
        };
        let answers = within(Duration::from_secs(60), "the sites' storage was not copied", work).await;
        self.cdp().post(None, target::CloseTargetParams::new(tab));
        self.tracker.state().helper = None;
        answers
    }

    pub async fn save_storage(&self) -> Result<StorageState> {
        let scripts =
            self.tracker.state().origins.iter().map(|origin| (origin.clone(), "saveStorage()".to_owned())).collect();
        let saved = self.at_origins(scripts).await?;
        let mut origins: Vec<OriginStorage> =
            saved.iter().map(|json| serde_json::from_str(&repair_json(json))).collect::<Result<_, _>>()?;
        origins.retain(OriginStorage::holds_something);
        Ok(StorageState { cookies: self.raw_cookies().await?, origins })
    }

    pub async fn restore_storage(&self, saved: &StorageState) -> Result<()> {
        self.set_cookies(saved.cookies.clone(), false).await?;
        self.tracker.state().origins.extend(saved.origins.iter().map(|stored| stored.origin.clone()));
        let script = |stored: &OriginStorage| {
            let literal = Value::from(serde_json::to_string(stored)?);
            Ok((stored.origin.clone(), format!("restoreStorage(JSON.parse({literal}))")))
        };
        self.at_origins(saved.origins.iter().map(script).collect::<Result<_>>()?).await.map(drop)
    }
}
