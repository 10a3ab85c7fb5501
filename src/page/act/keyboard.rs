//! Real key events.

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType, InsertTextParams};
use serde_json::json;

use super::pointer::{aim, lift_guard};
use crate::error::Result;
use crate::page::deadline::{PATIENCE, retry};
use crate::page::engine::{Engine, Frame, Target, top_of};
use crate::types::{Chord, Key, Modifier};

/// Longer text is inserted at once, and only its last character is typed.
const TYPED_LENGTH: usize = 100;

fn key_event(key: &Key, down: bool, modifiers: i64) -> DispatchKeyEventParams {
    // With Control, Alt or Meta held, a key is a command and types nothing.
    let text = key.text.clone().filter(|_| down && modifiers & !(Modifier::Shift as i64) == 0);
    let kind = match (down, &text) {
        (false, _) => DispatchKeyEventType::KeyUp,
        (true, None) => DispatchKeyEventType::RawKeyDown,
        (true, Some(_)) => DispatchKeyEventType::KeyDown,
    };
    DispatchKeyEventParams {
        modifiers: Some(modifiers),
        key: Some(key.key.clone()),
        code: Some(key.code.into()),
        windows_virtual_key_code: Some(key.key_code),
        unmodified_text: text.clone(),
        text,
        ..DispatchKeyEventParams::new(kind)
    }
}

/// Key events go to a tab, which passes them to the frame that has the focus.
pub async fn press(engine: &Engine, tab: &Frame, chord: &Chord) -> Result<()> {
    let mut modifiers = 0;
    let mut events = Vec::new();
    for (down, key) in chord.0.iter().map(|key| (true, key)).chain(chord.0.iter().rev().map(|key| (false, key))) {
        modifiers ^= key.modifier().map_or(0, |modifier| modifier as i64);
        events.push(key_event(key, down, modifiers));
    }
    let sent = futures::future::join_all(events.into_iter().map(|event| engine.send(tab, event))).await;
    // The key going down may close the page, which then cannot hear it come up.
    sent.into_iter().take(chord.0.len()).try_for_each(|answer| answer.map(drop)).map_err(Into::into)
}

pub async fn press_named(engine: &Engine, tab: &Frame, name: &str) -> Result<()> {
    press(engine, tab, &Chord::parse(name)?).await
}

pub async fn insert_text(engine: &Engine, tab: &Frame, text: &str) -> Result<()> {
    Ok(engine.send(tab, InsertTextParams::new(text)).await.map(drop)?)
}

/// Types as a person would. What no key gives (line breaks, emoji, long passages) is inserted as an IME would.
pub async fn type_text(engine: &Engine, tab: &Frame, text: &str) -> Result<()> {
    let has_key = |character: char| !character.is_control() && character.len_utf16() == 1;
    let characters: Vec<char> = text.chars().collect();
    let bulk = if characters.len() > TYPED_LENGTH { characters.len() - 1 } else { 0 };
    let runs = std::iter::once((&characters[..bulk], false)).chain(
        characters[bulk..].chunk_by(|one, other| !has_key(*one) && !has_key(*other)).map(|run| (run, has_key(run[0]))),
    );
    for (run, typed) in runs.filter(|(run, _)| !run.is_empty()) {
        if typed {
            press(engine, tab, &Chord(vec![Key::character(run[0])])).await?;
        } else {
            insert_text(engine, tab, &run.iter().collect::<String>()).await?;
        }
    }
    Ok(())
}

/// Presses a key in an element, which the key must reach or else nothing.
pub async fn press_in(engine: &Engine, target: &Target, chord: &Chord) -> Result<()> {
    retry(PATIENCE, |attempt| aim(engine, target, true, attempt)).await?;
    target.ask::<()>(engine, "takeFocus", json!({})).await?;
    target.ask::<()>(engine, "guardKeys", json!({})).await?;
    press(engine, top_of(&target.frame), chord).await?;
    lift_guard(engine, &target.frame).await.map(drop)
}
