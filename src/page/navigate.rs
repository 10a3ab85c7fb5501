//! Addresses, history, tabs, dialogs, waiting and evaluating: the actions that have no element.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::{page, target};
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, TerminateExecutionParams};
use serde_json::{Value, json};

use super::action::Gone;
use super::events::text;
use super::frames::Frame;
use super::state::Phase;
use super::target::{not_yet, persist};
use super::{Page, within};
use crate::browser::CdpError;
use crate::egress::web_url;
use crate::error::{Error, Result};

const DEFAULT_WAIT_MS: u32 = 10_000;

impl Page {
    /// Why the active tab shows the browser's error page, if it does.
    pub(super) fn load_failure(&self, browser_says: Option<&str>) -> Option<Error> {
        let url = self.tracker.state().active_tab()?.unreachable.clone()?;
        Some(self.explain(&url, browser_says.unwrap_or("the page could not be loaded")))
    }

    pub(super) fn explain(&self, url: &str, browser_says: &str) -> Error {
        let code = if browser_says.contains("ERR_CERT") || browser_says.contains("ERR_SSL") {
            "certificate_error"
        } else {
            "navigation_failed"
        };
        self.proxy().failure(url).unwrap_or_else(|| Error::upstream(code, format!("{url}: {browser_says}")))
    }

    /// Lets a tab leave a page that is stuck in a script or a dialog.
    pub(super) async fn unstick(&self, tab: &Frame) {
        let (blocked, crashed) =
            self.tracker.state().active_tab().map_or((false, false), |tab| (tab.dialog.is_some(), tab.crashed));
        if blocked {
            let _ = self.send(tab, page::HandleJavaScriptDialogParams::new(false)).await;
        }
        if !crashed
            && tokio::time::timeout(Duration::from_secs(1), self.send(tab, EvaluateParams::new("0"))).await.is_err()
        {
            self.cdp().post(Some(&tab.session), page::StopLoadingParams {});
            self.cdp().post(Some(&tab.session), TerminateExecutionParams {});
        }
        self.tracker.state().tab_mut(&tab.tab).into_iter().for_each(|tab| (tab.dialog, tab.crashed) = (None, false));
    }

    pub(super) async fn goto(&self, tab: &Frame, url: &str) -> Result<()> {
        let url = web_url(url)?;
        self.tracker.state().set_phase(&tab.id, &tab.tab, Phase::Requested);
        let navigate = async { Ok(self.send(tab, page::NavigateParams::new(url.as_str())).await?) };
        let answer = within(Duration::from_secs(30), &format!("{url} did not answer"), navigate).await;
        let answer = answer.inspect_err(|_| self.cdp().post(Some(&tab.session), page::StopLoadingParams {}))?;
        match answer["errorText"].as_str() {
            _ if answer["isDownload"] == true => {
                let began = self
                    .tracker
                    .until(|state| (!state.downloads.is_empty() || !state.effects.downloads.is_empty()).then_some(()));
                let _ = tokio::time::timeout(Duration::from_secs(1), began).await;
                Ok(())
            }
            // An error status with no body is still the site's answer, and is reported among the effects.
            None | Some("") => Ok(()),
            Some("net::ERR_ABORTED") => {
                Err(Error::upstream("navigation_failed", format!("{url} gave no page to show")))
            }
            Some(failure) => {
                let shown = self.tracker.until(|state| {
                    state.active_tab()?.unreachable.clone().filter(|_| state.effects.navigation.is_some())
                });
                // After redirects, the address that failed is not the one that was asked for.
                let failed = tokio::time::timeout(Duration::from_secs(1), shown).await.ok().and_then(Result::ok);
                Err(self.explain(failed.as_deref().unwrap_or(url.as_str()), failure))
            }
        }
    }

    pub(super) async fn traverse(&self, tab: &Frame, steps: i64) -> Result<()> {
        let history = self.send(tab, page::GetNavigationHistoryParams {}).await?;
        let index = usize::try_from(history["currentIndex"].as_i64().unwrap_or_default() + steps).ok();
        let entry = index.map(|index| &history["entries"][index]).filter(|entry| entry["url"] != "about:blank");
        let id = entry.and_then(|entry| entry["id"].as_i64()).ok_or_else(|| {
            Error::conflict(
                "no_history",
                format!("this tab has no {} page", if steps < 0 { "earlier" } else { "later" }),
            )
        })?;
        self.tracker.state().set_phase(&tab.id, &tab.tab, Phase::Requested);
        Ok(self.send(tab, page::NavigateToHistoryEntryParams::new(id)).await.map(drop)?)
    }

    pub(super) async fn reload(&self, tab: &Frame) -> Result<()> {
        self.tracker.state().set_phase(&tab.id, &tab.tab, Phase::Requested);
        Ok(self.send(tab, page::ReloadParams::default()).await.map(drop)?)
    }

    pub(super) async fn open_tab(&self) -> Result<Arc<Frame>> {
        let created = self.cdp().send(None, target::CreateTargetParams::new("about:blank")).await?;
        let attached = self.tracker.until(|state| state.targets.get(created.target_id.inner()).map(drop));
        within(Duration::from_secs(5), "a session has at most 30 tabs, and no new one opened", attached).await?;
        self.main_frame()
    }

    fn tab_target(&self, id: Option<&str>) -> Result<String> {
        let state = self.tracker.state();
        let Some(id) = id.map(str::trim) else { return Ok(state.active.clone()) };
        state.tabs.iter().find(|tab| tab.id == id || tab.id[1..] == *id).map(|tab| tab.target.clone()).ok_or_else(
            || {
                let open: Vec<&str> = state.tabs.iter().map(|tab| &*tab.id).collect();
                Error::conflict("no_such_tab", format!("there is no tab {id:?}; the tabs are {}", open.join(", ")))
            },
        )
    }

    pub(super) async fn switch_tab(&self, id: &str) -> Result<()> {
        let target = self.tab_target(Some(id))?;
        self.tracker.state().active = target.clone();
        Ok(self.cdp().send(None, target::ActivateTargetParams::new(target)).await.map(drop)?)
    }

    pub(super) async fn close_tab(&self, id: Option<&str>) -> Result<()> {
        let target = self.tab_target(id)?;
        // A browser ends with its last tab.
        if self.tracker.state().tabs.len() == 1 {
            self.open_tab().await?;
        }
        self.cdp().send(None, target::CloseTargetParams::new(target.clone())).await?;
        self.tracker.until(|state| (!state.targets.contains_key(&target)).then_some(())).await
    }

    pub(super) async fn answer_dialog(&self, tab: &Frame, accept: bool, text: Option<&str>) -> Result<()> {
        if self.tracker.state().tab_mut(&tab.tab).and_then(|tab| tab.dialog.take()).is_none() {
            return Err(Error::conflict("no_dialog", "no confirm or prompt is open"));
        }
        Ok(self
            .send(tab, page::HandleJavaScriptDialogParams { accept, prompt_text: text.map(Into::into) })
            .await
            .map(drop)?)
    }

    /// Whether any visible frame shows the text.
    pub async fn shows(&self, text: &str, whole: bool) -> Result<bool> {
        let looking = self.call_everywhere::<bool>("showsWords", json!({"text": text, "whole": whole}));
        let found =
            self.unless_interrupted(within(Duration::from_secs(20), "the page did not answer", looking)).await?;
        Ok(found.answers.iter().any(|(.., shown)| *shown))
    }

    pub(super) async fn wait(
        &self,
        text: Option<&str>,
        gone: Option<&Gone>,
        selector: Option<&str>,
        ms: Option<u32>,
    ) -> Result<()> {
        let limit = Duration::from_millis(ms.unwrap_or(DEFAULT_WAIT_MS).into());
        let present = gone != Some(&Gone::Invert(true));
        let mut texts: Vec<(&str, bool)> = text.map(|text| (text, present)).into_iter().collect();
        if let Some(Gone::Text(text)) = gone {
            texts.push((text, false));
        }
        if texts.is_empty() && selector.is_none() {
            tokio::time::sleep(limit).await;
            return Ok(());
        }
        let unmet = |what: &str, wanted: bool| {
            not_yet(
                "timeout",
                format!("{what:?} did not {} within {} ms", if wanted { "appear" } else { "go" }, limit.as_millis()),
            )
        };
        let texts = &texts;
        persist(limit, |_| async move {
            let check = async {
                for (text, wanted) in texts {
                    if self.shows(text, false).await? != *wanted {
                        return Err(unmet(text, *wanted));
                    }
                }
                match selector {
                    Some(selector) if (self.matches(selector).await?.1 > 0) != present => Err(unmet(selector, present)),
                    _ => Ok(()),
                }
            };
            check.await.map_err(|error| {
                if error.code == "page_changed" { not_yet("timeout", "the page kept navigating") } else { error }
            })
        })
        .await
    }

    pub(super) async fn evaluate(&self, tab: &Frame, expression: &str) -> Result<Option<Value>> {
        let evaluate = EvaluateParams {
            return_by_value: Some(true),
            await_promise: Some(true),
            user_gesture: Some(true),
            timeout: Some(chromiumoxide::cdp::js_protocol::runtime::TimeDelta::new(20_000.0)),
            ..EvaluateParams::new(expression)
        };
        let mut answer = self.send(tab, evaluate).await.map_err(|error| match error {
            CdpError::Refused(why) => Error::conflict("script_error", why),
            other => other.into(),
        })?;
        if let Some(thrown) = answer.get("exceptionDetails") {
            let why = thrown["exception"]["description"].as_str().or(thrown["exception"]["value"].as_str());
            return Err(Error::conflict("script_error", crate::text::clip(why.unwrap_or(text(&thrown["text"])), 2000)));
        }
        let result = &mut answer["result"];
        Ok(["value", "unserializableValue"].iter().find_map(|key| result.get_mut(key).map(Value::take)))
    }
}
