//! A browser's own buttons: addresses, history, tabs and dialogs.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::{page, target};
use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, TerminateExecutionParams};
use serde_json::Value;

use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{not_yet, retry, within};
use crate::page::engine::{Engine, Frame};
use crate::page::network::Downloads;
use crate::page::tabs::{MOST_TABS, Phase};
use crate::types::web_url;

/// For a page to give way to one that has answered.
const GIVING_WAY: Duration = Duration::from_secs(10);
const MOMENT: Duration = Duration::from_secs(1);

/// Lets a tab leave a page that is stuck in a script or a dialog.
pub async fn unstick(engine: &Engine, tab: &Frame) {
    let take_dialog = || engine.tabs.list().get_mut(&tab.tab).and_then(|tab| tab.dialog.take());
    // A script may ask again as soon as it is answered.
    let dismissing = async {
        while engine.devtools.until(take_dialog).await.is_ok() {
            let _ = engine.send(tab, page::HandleJavaScriptDialogParams::new(false)).await;
        }
    };
    // A loop of dialogs can answer a question between two of them, but no timer runs until it has ended.
    let is_asking = engine.tabs.dialog().is_some();
    let question = if is_asking { "new Promise(done => setTimeout(done))" } else { "0" };
    let answers = || async {
        let question = EvaluateParams { await_promise: Some(true), ..EvaluateParams::new(question) };
        tokio::time::timeout(MOMENT, engine.send(tab, question)).await.is_ok_and(|answer| !is_asking || answer.is_ok())
    };
    let ending = async {
        let crashed = engine.tabs.list().active_tab().is_some_and(|tab| tab.crashed);
        // A loop notices that it is to end only after many turns, each of which is a dialog.
        let mut tries = if is_asking { 25 } else { 1 };
        while !crashed && !answers().await && tries > 0 {
            engine.cdp().post(Some(&tab.session), page::StopLoadingParams {});
            engine.cdp().post(Some(&tab.session), TerminateExecutionParams {});
            tries -= 1;
        }
    };
    tokio::select! { biased; () = dismissing => {}, () = ending => {} }
    engine.tabs.list().get_mut(&tab.tab).into_iter().for_each(|tab| (tab.dialog, tab.crashed) = (None, false));
}

fn expect_load(engine: &Engine, tab: &Frame) {
    engine.tabs.loads().set(&tab.id, &tab.tab, Phase::Requested);
}

pub async fn goto(engine: &Engine, downloads: &Downloads, tab: &Frame, url: &str) -> Result<()> {
    let url = web_url(url)?;
    expect_load(engine, tab);
    let navigate = async { Ok(engine.send(tab, page::NavigateParams::new(url.as_str())).await?) };
    let answer = within(Duration::from_secs(30), &format!("{url} did not answer"), navigate).await;
    let answer = answer.inspect_err(|_| engine.cdp().post(Some(&tab.session), page::StopLoadingParams {}))?;
    match answer["errorText"].as_str() {
        _ if answer["isDownload"] == true => {
            let _ = tokio::time::timeout(MOMENT, engine.devtools.until(|| downloads.has_news().then_some(()))).await;
            Ok(())
        }
        // An error status with no body is still the site's answer, and is reported among the effects.
        None | Some("") if answer["loaderId"].is_null() => Ok(()),
        None | Some("") => {
            let unmoved = format!("{url} answered, but the page before it did not give way");
            within(GIVING_WAY, &unmoved, committed(engine, tab, &answer["loaderId"])).await
        }
        Some("net::ERR_ABORTED") => {
            Err(Error::upstream(ErrorCode::NavigationFailed, format!("{url} gave no page to show")))
        }
        Some(failure) => {
            let shown = engine.devtools.until(|| {
                let tabs = engine.tabs.list();
                tabs.active_tab()?.unreachable.clone().filter(|_| tabs.news.navigation.is_some())
            });
            // After redirects, the address that failed is not the one that was asked for.
            let failed = tokio::time::timeout(MOMENT, shown).await.ok().and_then(Result::ok);
            Err(engine.tabs.explain(failed.as_deref().unwrap_or(url.as_str()), failure))
        }
    }
}

/// A new tab may commit before its events are heard, so it is asked too.
async fn committed(engine: &Engine, tab: &Frame, loader: &Value) -> Result<()> {
    let heard = engine.devtools.until(|| engine.tabs.list().news.navigation.as_ref().map(drop));
    let asked = retry(GIVING_WAY * 2, |_| async {
        let tree = engine.send(tab, page::GetFrameTreeParams {}).await.unwrap_or_default();
        (tree["frameTree"]["frame"]["loaderId"] == *loader)
            .then_some(())
            .ok_or_else(|| not_yet(ErrorCode::Timeout, "not yet"))
    });
    tokio::select! { biased; heard = heard => heard, asked = asked => asked }
}

pub async fn traverse(engine: &Engine, tab: &Frame, steps: i64) -> Result<()> {
    let history = engine.send(tab, page::GetNavigationHistoryParams {}).await?;
    let index = usize::try_from(history["currentIndex"].as_i64().unwrap_or_default() + steps).ok();
    let entry = index.map(|index| &history["entries"][index]).filter(|entry| entry["url"] != "about:blank");
    let id = entry.and_then(|entry| entry["id"].as_i64()).ok_or_else(|| {
        Error::conflict(
            ErrorCode::NoHistory,
            format!("this tab has no {} page", if steps < 0 { "earlier" } else { "later" }),
        )
    })?;
    expect_load(engine, tab);
    Ok(engine.send(tab, page::NavigateToHistoryEntryParams::new(id)).await.map(drop)?)
}

pub async fn reload(engine: &Engine, tab: &Frame) -> Result<()> {
    expect_load(engine, tab);
    Ok(engine.send(tab, page::ReloadParams::default()).await.map(drop)?)
}

pub async fn open_tab(engine: &Engine) -> Result<Arc<Frame>> {
    let created = engine.cdp().send(None, target::CreateTargetParams::new("about:blank")).await?;
    let attached = engine.devtools.until(|| engine.tabs.list().session_of(created.target_id.inner()));
    within(Duration::from_secs(5), &format!("a session has at most {MOST_TABS} tabs, and no new one opened"), attached)
        .await?;
    engine.main_frame()
}

pub async fn switch_tab(engine: &Engine, id: &str) -> Result<()> {
    let target = engine.tabs.list().named(Some(id))?;
    engine.devtools.apply(|| engine.tabs.list().active = target.clone());
    Ok(engine.cdp().send(None, target::ActivateTargetParams::new(target)).await.map(drop)?)
}

pub async fn close_tab(engine: &Engine, id: Option<&str>) -> Result<()> {
    let target = engine.tabs.list().named(id)?;
    // A browser ends with its last tab.
    if engine.tabs.list().open.len() == 1 {
        open_tab(engine).await?;
    }
    engine.cdp().send(None, target::CloseTargetParams::new(target.clone())).await?;
    engine.devtools.until(|| engine.tabs.list().session_of(&target).is_none().then_some(())).await
}

pub async fn answer_dialog(engine: &Engine, tab: &Frame, accept: bool, text: Option<&str>) -> Result<()> {
    if engine.tabs.list().get_mut(&tab.tab).and_then(|tab| tab.dialog.take()).is_none() {
        return Err(Error::conflict(ErrorCode::NoDialog, "no confirm or prompt is open"));
    }
    let answer = page::HandleJavaScriptDialogParams { accept, prompt_text: text.map(Into::into) };
    Ok(engine.send(tab, answer).await.map(drop)?)
}
