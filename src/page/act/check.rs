//! Checking a box, and confirming it afterwards.

use serde_json::{Value, json};

use super::pointer::{Click, click};
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::unless_gone;
use crate::page::engine::{Engine, Target};

/// Says whether anything had to change.
pub async fn check(engine: &Engine, target: &Target, checked: bool, watch: &mut Watch<'_>) -> Result<bool> {
    if target.ask(engine, "beginCheck", json!({"checked": checked})).await? {
        return Ok(false);
    }
    click(engine, target, Click::PLAIN).await?;
    watch.settle(true).await?;
    match unless_gone(engine.call::<Option<Value>>(&target.frame, "isChecked", ()).await)? {
        Some(state) if state != checked => Err(Error::conflict(
            ErrorCode::ValueNotSet,
            format!("it was clicked, but is not {}", if checked { "checked" } else { "unchecked" }),
        )),
        _ => Ok(true),
    }
}
