//! Replacing the text of a rich-text or code editor.

use std::sync::Arc;

use serde_json::json;

use super::keyboard::{insert_text, press_named};
use crate::error::Result;
use crate::page::engine::{Engine, Frame, top_of};

/// An editor keeps its own idea of the selection, which it takes from keys.
async fn select_all(engine: &Engine, frame: &Arc<Frame>) -> Result<()> {
    press_named(engine, top_of(frame), "Control+a").await
}

pub async fn empty_rich_text(engine: &Engine, frame: &Arc<Frame>) -> Result<()> {
    for _ in 0..3 {
        select_all(engine, frame).await?;
        engine.call::<()>(frame, "drawn", ()).await?;
        press_named(engine, top_of(frame), "Backspace").await?;
        if !engine.call::<bool>(frame, "holdsOldText", ()).await? {
            break;
        }
    }
    Ok(())
}

pub async fn empty_code(engine: &Engine, frame: &Arc<Frame>) -> Result<()> {
    select_all(engine, frame).await?;
    press_named(engine, top_of(frame), "Backspace").await
}

/// Typed key by key, "1. " or a bracket would set off an editor's shortcuts, and Enter might send a message.
pub async fn put_text(engine: &Engine, frame: &Arc<Frame>, text: &str, pastes: bool) -> Result<()> {
    if text.is_empty() || pastes && engine.call(frame, "pasteText", json!({"text": text})).await? {
        return Ok(());
    }
    insert_text(engine, top_of(frame), text).await
}

/// All of its text, of which it may draw only a part. The caret is left at the end.
pub async fn whole_text(engine: &Engine, frame: &Arc<Frame>) -> Result<String> {
    select_all(engine, frame).await?;
    engine.call::<()>(frame, "drawn", ()).await?;
    let text: String = engine.call(frame, "copiedText", ()).await?;
    press_named(engine, top_of(frame), "Control+End").await?;
    Ok(text.replace("\r\n", "\n"))
}
