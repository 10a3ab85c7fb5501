//! Filling a field, and reading it back. The engine judges whether the field kept the value.

use serde::Deserialize;
use serde_json::json;

use super::editor::{empty_code, empty_rich_text, put_text, whole_text};
use super::keyboard::{insert_text, press_named, type_text};
use super::pointer::{Click, aim, click, lift_guard};
use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, retry, unless_gone};
use crate::page::engine::{Engine, Target, top_of};
use crate::page::secrets::Secrets;
use crate::text::clip;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    Line,
    Lines,
    Editor,
    /// A code editor, which takes its text through a hidden field.
    Code,
    /// Text or parts that a script keeps a date in.
    Date,
    /// A native date, time, colour or range.
    Direct,
    /// An ARIA slider.
    Slider,
}

#[derive(Deserialize)]
pub struct Field {
    pub kind: FieldKind,
    pub r#ref: String,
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
pub struct Held {
    kept: bool,
    /// Absent for a secret.
    value: Option<String>,
    /// The digits of what was wanted, if that is a date.
    date_digits: Option<String>,
}

impl Held {
    pub fn is_exactly(&self, text: &str) -> bool {
        self.value.as_deref() == Some(text)
    }
}

/// The field that the element is or stands for, and how it takes this kind of value.
pub async fn inspect(engine: &Engine, target: &Target, is_date: bool) -> Result<Field> {
    retry(PATIENCE, |_| target.ask(engine, "inspectField", json!({"isDate": is_date}))).await
}

pub fn not_kept(value: Option<&str>) -> Error {
    let shown = value.map_or("something else".into(), |value| format!("{:?}", clip(value, 200)));
    Error::conflict(ErrorCode::ValueNotSet, format!("the field did not keep the value; it now holds {shown}"))
}

/// Returns what the field holds afterwards, unless that is a secret.
pub async fn fill(
    engine: &Engine,
    target: &Target,
    field: &Field,
    written: &str,
    secrets: &dyn Secrets,
    watch: &mut Watch<'_>,
) -> Result<Option<String>> {
    let (frame, revealed) = (&target.frame, secrets.reveal(written, &field.origin).await?);
    let mut text = revealed.clone().unwrap_or_else(|| written.replace("\r\n", "\n"));
    if field.kind == FieldKind::Line {
        text = text.trim_end_matches('\n').replace('\n', " ");
    }
    let held = match (field.kind, revealed.is_some()) {
        (FieldKind::Slider, _) => return slide(engine, target, &text).await.map(Some),
        (FieldKind::Code, true) => {
            return Err(Error::conflict(
                ErrorCode::NotAllowed,
                "a code editor would show a secret, so none is typed there",
            ));
        }
        (FieldKind::Line, false) => type_line(engine, target, &text, watch).await?,
        (kind, is_secret) => {
            let focused = enter_field(engine, target, &text, is_secret).await?;
            match kind {
                FieldKind::Direct => engine.call(frame, "setValue", json!({"value": text})).await?,
                _ if is_secret => {
                    engine.call(frame, "typeSecret", json!({"text": text, "origin": field.origin})).await?
                }
                FieldKind::Code => return fill_code(engine, target, &text, watch).await.map(Some),
                FieldKind::Editor => {
                    if !focused.empty {
                        empty_rich_text(engine, frame).await?;
                    }
                    put_text(engine, frame, &text, text.contains('\n')).await?;
                }
                _ => type_into(engine, target, &focused, &text).await?,
            }
            read_back(engine, target, watch).await?
        }
    };
    match held {
        // An editor of long texts draws only the lines that are in sight.
        Some(Held { kept: false, value: Some(_), .. })
            if field.kind == FieldKind::Editor && !text.is_empty() && whole_text(engine, frame).await? == text =>
        {
            Ok(Some(clip(&text, 2000)))
        }
        Some(Held { kept: false, value, .. }) => Err(not_kept(value.as_deref())),
        held => Ok(held.and_then(|held| held.value).map(|value| clip(&value, 2000))),
    }
}

/// Code must be kept to the letter, but for the editor's own choice of tabs or spaces.
async fn fill_code(engine: &Engine, target: &Target, text: &str, watch: &mut Watch<'_>) -> Result<String> {
    empty_code(engine, &target.frame).await?;
    lift_guard(engine, &target.frame).await?;
    put_text(engine, &target.frame, text, true).await?;
    watch.settle(false).await?;
    let held = whole_text(engine, &target.frame).await?;
    let is_same = held.trim_end().lines().map(str::trim).eq(text.trim_end().lines().map(str::trim));
    if is_same { Ok(clip(&held, 2000)) } else { Err(not_kept(Some(&held))) }
}

/// Types into a field of one line, and reads it back.
pub async fn type_line(engine: &Engine, target: &Target, text: &str, watch: &mut Watch<'_>) -> Result<Option<Held>> {
    let focused = enter_field(engine, target, text, false).await?;
    type_into(engine, target, &focused, text).await?;
    let held = read_back(engine, target, watch).await?;
    // A field that is drawn anew at each key loses the focus, and takes a text only all at once.
    if held.as_ref().is_some_and(|held| !held.kept) && engine.call(&target.frame, "resumeFill", ()).await? {
        insert_text(engine, top_of(&target.frame), text).await?;
        return read_back(engine, target, watch).await;
    }
    let Some(Held { kept: false, date_digits: Some(digits), .. }) = &held else { return Ok(held) };
    // A date field that moves on to its next part by itself is thrown by the separators.
    engine.call::<()>(&target.frame, "focusBox", json!({"index": 0})).await?;
    type_into(engine, target, &Focused { empty: false, ..focused }, digits).await?;
    read_back(engine, target, watch).await
}

async fn read_back(engine: &Engine, target: &Target, watch: &mut Watch<'_>) -> Result<Option<Held>> {
    lift_guard(engine, &target.frame).await?;
    watch.settle(true).await?;
    // A field that sends itself when it is complete, as code boxes do, leaves nothing to read.
    unless_gone(engine.call(&target.frame, "filledValue", ()).await)
}

/// Focuses a field that a person could reach. One that takes the focus only by a click is clicked.
async fn enter_field(engine: &Engine, target: &Target, text: &str, is_secret: bool) -> Result<Focused> {
    let options = &json!({"length": text.chars().count(), "wanted": if is_secret { "" } else { text }});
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

async fn type_into(engine: &Engine, target: &Target, focused: &Focused, text: &str) -> Result<()> {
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
    if !focused.empty {
        press_named(engine, tab, "Backspace").await?;
    }
    type_text(engine, tab, text).await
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
