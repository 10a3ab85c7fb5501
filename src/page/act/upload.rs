//! Attaching the session's files to a file input.

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, SetFileInputFilesParams};
use serde_json::json;

use super::native::NativeUi;
use super::pointer::{Click, click};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::FileId;
use crate::page::deadline::{PATIENCE, within};
use crate::page::engine::{Engine, Target};
use crate::page::network::Downloads;

/// Returns the names of the files attached.
pub async fn upload(
    engine: &Engine,
    files: &Downloads,
    native: &NativeUi,
    target: &Target,
    ids: &[FileId],
) -> Result<Vec<String>> {
    let (mut names, mut paths) = (Vec::new(), Vec::new());
    for id in ids {
        let (name, bytes) = files.stored(id).await?;
        paths.push(engine.devtools.browser.give_file(&name, &bytes).await?.to_string_lossy().into_owned());
        names.push(name);
    }
    let (session, node) = match target.ask::<Option<usize>>(engine, "fileInput", json!({"count": ids.len()})).await? {
        Some(handle) => {
            let node = engine.node(&target.frame, handle).await?["backendNodeId"].as_i64().unwrap_or_default();
            (target.frame.session.clone(), node)
        }
        None => {
            native.take_chooser();
            click(engine, target, Click::PLAIN).await?;
            let opened = within(PATIENCE, "no chooser", engine.devtools.until(|| native.take_chooser())).await;
            let chooser = opened
                .map_err(|_| Error::conflict(ErrorCode::NotAFileInput, "it was clicked, and asked for no file"))?;
            if ids.len() > 1 && !chooser.takes_several {
                return Err(Error::conflict(ErrorCode::InvalidValue, "this input takes only one file"));
            }
            (chooser.session, chooser.node)
        }
    };
    let attach = SetFileInputFilesParams {
        backend_node_id: Some(BackendNodeId::new(node)),
        ..SetFileInputFilesParams::new(paths)
    };
    engine.cdp().send(Some(&session), attach).await?;
    Ok(names)
}
