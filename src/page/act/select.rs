//! Selecting options, and confirming them afterwards.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::keyboard::{press_named, type_text};
use super::pointer::{Click, aim, click};
use super::secrets::Secrets;
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, retry, unless_gone};
use crate::page::engine::{Engine, Frame, Target, top_of};
use crate::types::Choice;

#[derive(Deserialize)]
struct Control {
    native: bool,
    multiple: bool,
    typable: bool,
}

#[derive(Deserialize)]
struct FoundOption {
    r#ref: String,
    label: String,
    chosen: bool,
}

#[derive(Deserialize)]
struct Shown {
    holds: bool,
    shown: String,
    /// Earlier choices that a tag picker still holds.
    #[serde(default)]
    kept: Vec<String>,
}

/// Returns the labels that the control then holds.
pub async fn select(
    engine: &Engine,
    target: &Target,
    choice: &Choice,
    secrets: &dyn Secrets,
    watch: &mut Watch<'_>,
) -> Result<Vec<String>> {
    let control: Control = retry(PATIENCE, |_| target.ask(engine, "beginSelect", json!({}))).await?;
    let mut values: Vec<String> = choice.texts().iter().map(|text| text.0.clone()).collect();
    let labels: Vec<String> = if control.native {
        let origin: String = engine.call(&target.frame, "origin", ()).await?;
        for value in &mut values {
            *value = secrets.reveal(value, &origin).await?.unwrap_or_else(|| value.clone());
        }
        let values = &values;
        retry(PATIENCE, |attempt| async move {
            aim(engine, target, true, attempt).await?;
            target.ask(engine, "selectNative", json!({"values": values})).await
        })
        .await?
    } else {
        pick(engine, target, &control, &values, watch).await?
    };
    watch.settle(true).await?;
    match unless_gone(engine.call::<Option<Shown>>(&target.frame, "showsChoice", json!({"labels": labels})).await)? {
        Some(Shown { holds: false, shown, .. }) => Err(Error::conflict(
            ErrorCode::ValueNotSet,
            format!("the page did not keep the choice; the control shows {shown:?}"),
        )),
        held => Ok(held.into_iter().flat_map(|held| held.kept).chain(labels).collect()),
    }
}

/// Opens a custom list and clicks its options.
async fn pick(
    engine: &Engine,
    target: &Target,
    control: &Control,
    values: &[String],
    watch: &mut Watch<'_>,
) -> Result<Vec<String>> {
    let (frame, mut labels) = (&target.frame, Vec::new());
    let option = |reference: String| Target { frame: frame.clone(), r#ref: reference };
    for value in values {
        if let Some(label) = engine.call(frame, "alreadyChosen", json!({"value": value})).await? {
            labels.push(label);
            continue;
        }
        if !engine.call::<bool>(frame, "isListOpen", ()).await? {
            // After a first choice the control may show another name, and so has another ref.
            let opener =
                if labels.is_empty() { target.clone() } else { option(engine.call(frame, "chosenControl", ()).await?) };
            click(engine, &opener, Click::PLAIN).await?;
            watch.settle(false).await?;
        }
        let found = find_option(engine, frame, value, control.typable, watch).await?;
        if !found.chosen {
            match click(engine, &option(found.r#ref), Click::PLAIN).await {
                // Bringing an option into view makes a virtual list draw its rows anew.
                Err(error) if error.code == ErrorCode::StaleRef => {
                    let again = find_option(engine, frame, value, false, watch).await?;
                    click(engine, &option(again.r#ref), Click::PLAIN).await?
                }
                clicked => clicked?,
            }
            watch.settle(true).await?;
        }
        labels.push(found.label);
    }
    if control.multiple {
        for unwanted in engine.call::<Vec<String>>(frame, "unwantedOptions", json!({"values": values})).await? {
            click(engine, &option(unwanted), Click::PLAIN).await?;
        }
    }
    Ok(labels)
}

/// Looks among the options that show, then among those that typing brings up, and then through the whole list.
async fn find_option(
    engine: &Engine,
    frame: &Arc<Frame>,
    value: &str,
    typable: bool,
    watch: &mut Watch<'_>,
) -> Result<FoundOption> {
    let look = || engine.call::<FoundOption>(frame, "findOption", json!({"value": value}));
    let unfiltered = match look().await {
        Err(missing) if typable => missing,
        Err(_) => return retry(PATIENCE, |_| look()).await,
        found => return found,
    };
    engine.call::<bool>(frame, "selectFilter", ()).await?;
    type_text(engine, top_of(frame), value).await?;
    watch.settle(false).await?;
    let found = retry(PATIENCE, |_| look()).await;
    if found.is_ok() || engine.call(frame, "isListOpen", ()).await? {
        return found;
    }
    // Some lists filter by a value that they do not show.
    if engine.call(frame, "selectFilter", ()).await? {
        press_named(engine, top_of(frame), "Backspace").await?;
        watch.settle(false).await?;
    }
    if engine.call(frame, "isListOpen", ()).await? { retry(PATIENCE, |_| look()).await } else { Err(unfiltered) }
}
