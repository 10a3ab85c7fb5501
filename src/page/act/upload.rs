//! Attaching the session's files to a file input, or dropping them on a zone.

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, SetFileInputFilesParams};
use chromiumoxide::cdp::browser_protocol::input::DragData;
use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::drag::{drop_at, hover_with, withdraw};
use super::native::{FileChooser, NativeUi};
use super::pointer::{Click, aim, click};
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::FileId;
use crate::page::deadline::{PATIENCE, retry, within};
use crate::page::engine::{Engine, Target, top_of};
use crate::page::network::Downloads;

/// Puts files of the session where the browser can read them. Returns their names and their paths.
pub async fn given_files(engine: &Engine, files: &Downloads, ids: &[FileId]) -> Result<(Vec<String>, Vec<String>)> {
    let (mut names, mut paths) = (Vec::new(), Vec::new());
    for id in ids {
        let (name, content) = files.stored(id).await?;
        paths.push(engine.devtools.browser.give_file(&name, content).await?.to_string_lossy().into_owned());
        names.push(name);
    }
    Ok((names, paths))
}

pub async fn attach(engine: &Engine, input: FileChooser, paths: Vec<String>) -> Result<()> {
    if paths.len() > 1 && !input.takes_several {
        return Err(Error::conflict(ErrorCode::InvalidValue, "this input takes only one file"));
    }
    let files = SetFileInputFilesParams {
        backend_node_id: Some(BackendNodeId::new(input.node)),
        ..SetFileInputFilesParams::new(paths)
    };
    Ok(engine.cdp().send(Some(&input.session), files).await.map(drop)?)
}

/// Returns the names of the files attached.
pub async fn upload(
    engine: &Engine,
    files: &Downloads,
    native: &NativeUi,
    target: &Target,
    ids: &[FileId],
    watch: &mut Watch<'_>,
) -> Result<Vec<String>> {
    let (names, paths) = given_files(engine, files, ids).await?;
    let input = match target.ask::<Option<usize>>(engine, "fileInput", json!({"count": ids.len()})).await? {
        Some(handle) => {
            let node = engine.node(&target.frame, handle).await?["backendNodeId"].as_i64().unwrap_or_default();
            FileChooser { session: target.frame.session.clone(), node, takes_several: true }
        }
        None if target.ask(engine, "onlyTakesDrops", json!({})).await? => {
            return drop_files(engine, target, paths, watch).await.map(|()| names);
        }
        None => {
            native.take_chooser();
            click(engine, target, Click::PLAIN).await?;
            let opened = within(PATIENCE, "no chooser", engine.devtools.until(|| native.take_chooser())).await;
            let Ok(chooser) = opened else {
                let refusal = Error::conflict(
                    ErrorCode::NotAFileInput,
                    "it was clicked and asked for no file, and took none that was dropped on it",
                );
                return drop_files(engine, target, paths, watch).await.map(|()| names).map_err(|_| refusal);
            };
            chooser
        }
    };
    attach(engine, input, paths).await.map(|()| names)
}

/// How a page answered files that were dragged over it.
#[derive(Deserialize)]
struct Welcome {
    welcome: bool,
    /// Whether the element itself did, and not only the page as a whole.
    targeted: bool,
    dropped: bool,
}

async fn drop_files(engine: &Engine, target: &Target, paths: Vec<String>, watch: &mut Watch<'_>) -> Result<()> {
    const COPY: i64 = 1;
    let (frame, tab) = (&target.frame, top_of(&target.frame));
    let at = retry(PATIENCE, |attempt| aim(engine, target, true, attempt)).await?;
    let data = DragData { files: Some(paths), ..DragData::new(Vec::new(), COPY) };
    let text = || engine.call::<String>(frame, "textOfPage", ());
    let before = text().await?;
    engine.call::<()>(frame, "watchDrop", ()).await?;
    hover_with(engine, tab, at, &data).await?;
    let answer = || engine.call::<Welcome>(frame, "dropWelcome", ());
    if answer().await?.welcome {
        let dropped_at = Instant::now();
        drop_at(engine, tab, at, data).await?;
        watch.settle(false).await?;
        // A page that has gone has taken it.
        let Ok(Welcome { targeted, dropped, .. }) = answer().await else { return Ok(()) };
        if watch.has_sent_since(dropped_at) || dropped && (targeted || text().await? != before) {
            return Ok(());
        }
    } else {
        withdraw(engine, tab, at, data).await?;
    }
    Err(Error::conflict(ErrorCode::NotAFileInput, "it is no file input, and took no file that was dropped on it"))
}
