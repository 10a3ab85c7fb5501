//! Filling a field, and reading it back. The engine judges whether the field kept the value.

use serde::Deserialize;
use serde_json::{Value, json};

use super::keyboard::{insert_text, press_named, type_text};
use super::pointer::{Click, aim, click, lift_guard};
use super::secrets::Secrets;
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, retry, unless_gone};
use crate::page::engine::{Engine, Target, top_of};
use crate::text::clip;

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum FieldKind {
    Line,
    Lines,
    Editor,
    /// A native date, time, colour or range.
    Direct,
    /// An ARIA slider.
    Slider,
}

#[derive(Deserialize)]
struct Field {
    kind: FieldKind,
    r#ref: String,
    origin: String,
}

#[derive(Deserialize)]
struct Focused {
    empty: bool,
    /// How many one-character boxes share the value.
    boxes: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Held {
    kept: bool,
    /// Absent for a secret.
    value: Option<String>,
    /// The digits of what was wanted, if that is a date.
    date_digits: Option<String>,
}

/// Returns what the field holds afterwards, unless that is a secret.
pub async fn fill(
    engine: &Engine,
    target: &Target,
    written: &str,
    secrets: &dyn Secrets,
    watch: &mut Watch<'_>,
) -> Result<Option<String>> {
    let field: Field = retry(PATIENCE, |_| target.ask(engine, "inspectField", json!({}))).await?;
    let target = &Target { r#ref: field.r#ref.clone(), ..target.clone() };
    let revealed = secrets.reveal(written, &field.origin).await?;
    let mut text = revealed.clone().unwrap_or_else(|| written.replace("\r\n", "\n"));
    if field.kind == FieldKind::Slider {
        return slide(engine, target, &text).await.map(Some);
    }
    if field.kind == FieldKind::Line {
        text = text.trim_end_matches('\n').replace('\n', " ");
    }
    let wanted = if revealed.is_some() { "" } else { &text };
    let focused = enter_field(engine, target, &json!({"length": text.chars().count(), "wanted": wanted})).await?;
    if field.kind == FieldKind::Direct {
        engine.call::<()>(&target.frame, "setValue", json!({"value": text})).await?;
    } else if revealed.is_some() {
        engine.call::<()>(&target.frame, "typeSecret", json!({"text": text, "origin": field.origin})).await?;
    } else {
        type_into(engine, target, &field, &focused, &text).await?;
    }
    let mut held = read_back(engine, target, watch).await?;
    if let Some(Held { kept: false, date_digits: Some(digits), .. }) = &held
        && field.kind == FieldKind::Line
    {
        // A date field that moves on to its next part by itself is thrown by the separators.
        engine.call::<()>(&target.frame, "focusBox", json!({"index": 0})).await?;
        type_into(engine, target, &field, &Focused { empty: false, ..focused }, digits).await?;
        held = read_back(engine, target, watch).await?;
    }
    match held {
        Some(Held { kept: false, value, .. }) => {
            let shown = value.map_or("something else".into(), |value| format!("{:?}", clip(&value, 200)));
            Err(Error::conflict(
                ErrorCode::ValueNotSet,
                format!("the field did not keep the value; it now holds {shown}"),
            ))
        }
        held => Ok(held.and_then(|held| held.value).map(|value| clip(&value, 2000))),
    }
}

async fn read_back(engine: &Engine, target: &Target, watch: &mut Watch<'_>) -> Result<Option<Held>> {
    lift_guard(engine, &target.frame).await?;
    watch.settle(true).await?;
    // A field that sends itself when it is complete, as code boxes do, leaves nothing to read.
    unless_gone(engine.call(&target.frame, "filledValue", ()).await)
}

/// Focuses a field that a person could reach. One that takes the focus only by a click is clicked.
async fn enter_field(engine: &Engine, target: &Target, options: &Value) -> Result<Focused> {
    retry(PATIENCE, |attempt| async move {
        match aim(engine, target, true, attempt).await {
            // The suggestions of the field before this one close when the focus moves.
            Err(error) if error.code == ErrorCode::Covered && attempt == 0 => {
                engine.call::<()>(&target.frame, "blurFocused", ()).await?;
                return Err(error);
            }
            aimed => aimed?,
        };
        match target.ask(engine, "beginFill", options.clone()).await {
            Err(error) if error.code == ErrorCode::NotFocusable && attempt == 0 => {
                click(engine, target, Click::PLAIN).await.and(Err(error))
            }
            begun => begun,
        }
    })
    .await
}

async fn type_into(engine: &Engine, target: &Target, field: &Field, focused: &Focused, text: &str) -> Result<()> {
    let tab = top_of(&target.frame);
    if focused.boxes > 1 {
        for index in (0..focused.boxes).filter(|_| text.is_empty()) {
            engine.call::<()>(&target.frame, "focusBox", json!({"index": index})).await?;
            press_named(engine, tab, "Backspace").await?;
        }
        for (index, character) in text.chars().filter(|c| !matches!(c, ' ' | '-')).take(focused.boxes).enumerate() {
            engine.call::<()>(&target.frame, "focusBox", json!({"index": index})).await?;
            type_text(engine, tab, &character.to_string()).await?;
        }
        return Ok(());
    }
    if field.kind == FieldKind::Editor {
        // An editor keeps its own idea of the selection, which it takes from keys.
        press_named(engine, tab, "Control+a").await?;
    }
    if !focused.empty {
        press_named(engine, tab, "Backspace").await?;
    }
    match field.kind {
        // Typed key by key, "1. " or "*" would set off an editor's shortcuts, and Enter might send a message.
        FieldKind::Editor if !text.is_empty() => insert_text(engine, tab, text).await,
        _ => type_text(engine, tab, text).await,
    }
}

/// Moves an ARIA slider with the arrow keys until it shows the number.
async fn slide(engine: &Engine, target: &Target, text: &str) -> Result<String> {
    let wanted: f64 =
        text.trim().parse().map_err(|_| Error::conflict(ErrorCode::InvalidValue, "a slider takes a number"))?;
    retry(PATIENCE, |attempt| aim(engine, target, true, attempt)).await?;
    target.ask::<()>(engine, "takeFocus", json!({})).await?;
    let mut visited = Vec::new();
    while let Some(now) = target.ask::<Option<f64>>(engine, "sliderValue", json!({})).await? {
        if now == wanted {
            return Ok(now.to_string());
        }
        if visited.iter().filter(|earlier| **earlier == now).count() > 2 {
            break;
        }
        if visited.last() == Some(&now) {
            engine.call::<()>(&target.frame, "drawn", ()).await?;
        } else {
            press_named(engine, top_of(&target.frame), if now < wanted { "ArrowRight" } else { "ArrowLeft" }).await?;
        }
        visited.push(now);
    }
    let reached = visited.last().map_or_else(|| "it shows no value".into(), |value| format!("it is at {value}"));
    Err(Error::conflict(ErrorCode::ValueNotSet, format!("the slider does not stop at {wanted}; {reached}")))
}
