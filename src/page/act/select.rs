//! Selecting options or taking them out, and confirming that afterwards.

use serde::Deserialize;
use serde_json::json;

use super::dropdown::{mark_of, open, set_option, shut};
use super::keyboard::press_named;
use super::pointer::{Click, aim, click};
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, retry, unless_gone};
use crate::page::engine::{Engine, Target, top_of};
use crate::page::secrets::Secrets;
use crate::types::Choice;

#[derive(Deserialize)]
struct Control {
    native: bool,
    multiple: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tag {
    r#ref: String,
    is_cross: bool,
}

#[derive(Deserialize)]
struct Shown {
    holds: bool,
    shown: String,
    /// Earlier choices that a picker still holds.
    #[serde(default)]
    kept: Vec<String>,
}

struct Changed {
    labels: Vec<String>,
    /// Whether the list has marks of its own to say what is chosen.
    by_marks: bool,
}

fn not_kept(shown: &str) -> Error {
    Error::conflict(
        ErrorCode::ValueNotSet,
        format!("the option was pressed, but the page did not keep the change; the control shows {shown:?}"),
    )
}

/// Returns the labels that the control then holds.
pub async fn select(
    engine: &Engine,
    target: &Target,
    choice: &Choice,
    remove: bool,
    secrets: &dyn Secrets,
    watch: &mut Watch<'_>,
) -> Result<Vec<String>> {
    let control: Control = retry(PATIENCE, |_| target.ask(engine, "beginSelect", json!({}))).await?;
    let values: Vec<String> = choice.texts().iter().map(|text| text.0.clone()).collect();
    let mut marked: Vec<String> = Vec::new();
    let Changed { labels, by_marks } = if control.native {
        Changed { labels: set_native(engine, target, values.clone(), remove, secrets).await?, by_marks: false }
    } else {
        let changed = if remove {
            take_out(engine, target, &values, watch).await
        } else {
            pick(engine, target, &control, &values, watch).await
        };
        if changed.as_ref().is_ok_and(|changed| changed.by_marks) {
            marked = unless_gone(engine.call(&target.frame, "markedLabels", ()).await)?.unwrap_or_default();
        }
        // Many pickers apply their choices only as they shut, and an open one would cover what comes next.
        let shutting = shut(engine, target, watch).await;
        changed.and_then(|changed| unless_gone(shutting.map(Some)).map(|_| changed))?
    };
    watch.settle(true).await?;
    let takes_out = remove && !control.native;
    let question = if takes_out { "lacksChoice" } else { "showsChoice" };
    let read = unless_gone(engine.call(&target.frame, question, json!({"labels": labels})).await)?;
    let Some(Shown { holds, shown, kept }) = read else {
        // A control that has left the page cannot be read back, but its list said what else was chosen.
        marked.retain(|label| !labels.contains(label));
        return Ok(marked.into_iter().chain(labels.into_iter().filter(|_| !takes_out)).collect());
    };
    // A control that shows only a count cannot say what is chosen, and shutting a list may discard its ticks.
    let holds = if by_marks && (takes_out || !holds) {
        are_marked(engine, target, &values, !remove, watch).await?.unwrap_or(holds)
    } else {
        holds
    };
    if holds {
        Ok(kept.into_iter().chain(labels.into_iter().filter(|_| !takes_out)).collect())
    } else {
        Err(not_kept(&shown))
    }
}

async fn set_native(
    engine: &Engine,
    target: &Target,
    mut values: Vec<String>,
    remove: bool,
    secrets: &dyn Secrets,
) -> Result<Vec<String>> {
    let origin: String = engine.call(&target.frame, "origin", ()).await?;
    for value in &mut values {
        *value = secrets.reveal(value, &origin).await?.unwrap_or_else(|| value.clone());
    }
    let options = &json!({"values": values, "remove": remove});
    retry(PATIENCE, |attempt| async move {
        aim(engine, target, true, attempt).await?;
        target.ask(engine, "selectNative", options.clone()).await
    })
    .await
}

/// Opens the list again to read its marks. `None` if the control has left the page.
async fn are_marked(
    engine: &Engine,
    target: &Target,
    values: &[String],
    wanted: bool,
    watch: &mut Watch<'_>,
) -> Result<Option<bool>> {
    if !engine.call::<bool>(&target.frame, "hasControl", ()).await? {
        return Ok(None);
    }
    open(engine, target, watch).await?;
    let mut are_all = true;
    for value in values {
        are_all &= mark_of(engine, &target.frame, value, false).await?.unwrap_or(false) == wanted;
    }
    shut(engine, target, watch).await.map(|()| Some(are_all))
}

async fn pick(
    engine: &Engine,
    target: &Target,
    control: &Control,
    values: &[String],
    watch: &mut Watch<'_>,
) -> Result<Changed> {
    let (frame, mut changed) = (&target.frame, Changed { labels: Vec::new(), by_marks: false });
    for value in values {
        let (label, mark) = match engine.call(frame, "alreadyChosen", json!({"value": value})).await? {
            Some(label) => (label, None),
            None => set_option(engine, target, value, true, watch).await?,
        };
        changed.by_marks |= mark.is_some();
        changed.labels.push(label);
    }
    if control.multiple {
        for unwanted in engine.call::<Vec<String>>(frame, "unwantedOptions", json!({"values": values})).await? {
            click(engine, &target.beside(unwanted), Click::PLAIN).await?;
        }
    }
    Ok(changed)
}

/// Takes each choice out by its tag's cross, or else in the list, or else by deleting its tag.
async fn take_out(engine: &Engine, target: &Target, values: &[String], watch: &mut Watch<'_>) -> Result<Changed> {
    let (frame, mut changed) = (&target.frame, Changed { labels: Vec::new(), by_marks: false });
    for value in values {
        let options = json!({"value": value});
        let (label, tag): (Option<String>, Option<Tag>) =
            (engine.call(frame, "alreadyChosen", &options).await?, engine.call(frame, "tagToRemove", &options).await?);
        changed.labels.push(label.unwrap_or_else(|| value.clone()));
        if let Some(Tag { r#ref, is_cross: true }) = tag {
            click(engine, &target.beside(r#ref), Click::PLAIN).await?;
        } else {
            open(engine, target, watch).await?;
            match (mark_of(engine, frame, value, false).await?, tag) {
                (Some(true), _) => {
                    changed.by_marks = set_option(engine, target, value, false, watch).await.map(|_| true)?
                }
                (_, Some(tag)) => delete_tag(engine, &target.beside(tag.r#ref), watch).await?,
                (Some(false), None) => {}
                (None, None) => {
                    return Err(Error::conflict(
                        ErrorCode::NoSuchOption,
                        format!("the control shows no choice {value:?} to take out"),
                    ));
                }
            }
        }
        watch.settle(false).await?;
    }
    Ok(changed)
}

/// Backspace with no tag chosen would take the last one, so it is pressed only once this one stands out.
async fn delete_tag(engine: &Engine, tag: &Target, watch: &mut Watch<'_>) -> Result<()> {
    let before: String = tag.ask(engine, "looksOfTag", json!({})).await?;
    click(engine, tag, Click::PLAIN).await?;
    watch.settle(false).await?;
    match tag.ask::<String>(engine, "looksOfTag", json!({})).await {
        Ok(after) if after != before => press_named(engine, top_of(&tag.frame), "Backspace").await,
        _ => Ok(()),
    }
}
