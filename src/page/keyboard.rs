//! Real key events.

use chromiumoxide::cdp::browser_protocol::input::{DispatchKeyEventParams, DispatchKeyEventType, InsertTextParams};
use chromiumoxide::keys::USKEYBOARD_LAYOUT;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Page;
use super::frames::Frame;
use crate::error::{Error, Result};

/// Longer text is inserted at once, and only its last character is typed.
const TYPED_LENGTH: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub enum Modifier {
    #[serde(alias = "alt")]
    Alt = 1,
    #[serde(alias = "control", alias = "ctrl", alias = "Ctrl")]
    Control = 2,
    #[serde(alias = "meta")]
    Meta = 4,
    #[serde(alias = "shift")]
    Shift = 8,
}

#[derive(Debug, Clone)]
struct Key {
    key: String,
    code: &'static str,
    key_code: i64,
    text: Option<String>,
}

impl Key {
    fn character(character: char) -> Self {
        let key = character.to_string();
        let known = USKEYBOARD_LAYOUT.iter().rfind(|known| known.key == key && !known.code.starts_with("Numpad"));
        let (code, key_code) = known.map_or(("", 0), |known| (known.code, known.key_code));
        Self { text: Some(key.clone()), key, code, key_code }
    }

    fn named(name: &str) -> Result<Self> {
        if let [character] = name.chars().collect::<Vec<_>>()[..] {
            return Ok(Self::character(character));
        }
        let plain = name.to_lowercase().replace([' ', '_', '-'], "");
        let wanted = match plain.as_str() {
            "space" | "spacebar" => return Ok(Self::character(' ')),
            "ctrl" | "controlormeta" => "control",
            "cmd" | "command" => "meta",
            "option" => "alt",
            "esc" => "escape",
            "return" => "enter",
            "del" => "delete",
            "up" | "down" | "left" | "right" => &format!("arrow{plain}"),
            other => other,
        };
        let by_key = USKEYBOARD_LAYOUT
            .iter()
            .find(|known| known.key.eq_ignore_ascii_case(wanted) && !known.code.starts_with("Numpad"));
        let known = by_key.or_else(|| USKEYBOARD_LAYOUT.iter().find(|known| known.code.eq_ignore_ascii_case(wanted)));
        let known = known.ok_or_else(|| {
            Error::invalid(format!("{name:?} is not a key, such as Enter, Tab, ArrowDown or a; to type text, use fill"))
        })?;
        let text =
            if known.key == "Enter" { Some("\r") } else { Some(known.key).filter(|key| key.chars().count() == 1) };
        Ok(Self { key: known.key.into(), code: known.code, key_code: known.key_code, text: text.map(Into::into) })
    }

    fn modifier(&self) -> Option<Modifier> {
        serde_json::from_value(self.key.clone().into()).ok()
    }

    fn event(&self, down: bool, modifiers: i64) -> DispatchKeyEventParams {
        // With Control, Alt or Meta held, a key is a command and types nothing.
        let text = self.text.clone().filter(|_| down && modifiers & !(Modifier::Shift as i64) == 0);
        let kind = match (down, &text) {
            (false, _) => DispatchKeyEventType::KeyUp,
            (true, None) => DispatchKeyEventType::RawKeyDown,
            (true, Some(_)) => DispatchKeyEventType::KeyDown,
        };
        DispatchKeyEventParams {
            modifiers: Some(modifiers),
            key: Some(self.key.clone()),
            code: Some(self.code.into()),
            windows_virtual_key_code: Some(self.key_code),
            unmodified_text: text.clone(),
            text,
            ..DispatchKeyEventParams::new(kind)
        }
    }
}

/// A key with the modifiers held for it.
#[derive(Debug)]
pub struct Chord(Vec<Key>);

impl Chord {
    pub fn parse(text: &str) -> Result<Self> {
        let text = if text == " " { text } else { text.trim() };
        let (held, last) = match text.strip_suffix('+') {
            Some(rest) if rest.is_empty() || rest.ends_with('+') => (rest.trim_end_matches('+'), "+"),
            _ => text.rsplit_once('+').map_or(("", text), |(held, last)| (held, last.trim())),
        };
        let mut keys: Vec<Key> =
            held.split_terminator('+').map(|name| Key::named(name.trim())).collect::<Result<_>>()?;
        if let Some(other) = keys.iter().find(|key| key.modifier().is_none()) {
            return Err(Error::invalid(format!("{:?} is not Control, Shift, Alt or Meta", other.key)));
        }
        let shifted = keys.iter().any(|key| key.modifier() == Some(Modifier::Shift));
        let last = match (last.len(), shifted, keys.is_empty()) {
            (1, true, _) => last.to_uppercase(),
            (1, false, false) => last.to_lowercase(),
            _ => last.to_owned(),
        };
        keys.push(Key::named(&last)?);
        Ok(Self(keys))
    }

    pub fn pastes(&self) -> bool {
        self.0.len() > 1 && self.0.last().is_some_and(|key| matches!(&*key.key, "v" | "V" | "Insert"))
    }

    pub fn is_enter(&self) -> bool {
        self.0.last().is_some_and(|key| key.key == "Enter")
    }
}

impl Page {
    /// Key events go to a tab, which passes them to the frame that has the focus.
    pub(super) async fn press(&self, tab: &Frame, chord: &Chord) -> Result<()> {
        let mut modifiers = 0;
        let mut events = Vec::new();
        for (down, key) in chord.0.iter().map(|key| (true, key)).chain(chord.0.iter().rev().map(|key| (false, key))) {
            modifiers ^= key.modifier().map_or(0, |modifier| modifier as i64);
            events.push(key.event(down, modifiers));
        }
        let sent = futures::future::join_all(events.into_iter().map(|event| self.send(tab, event))).await;
        // The key going down may close the page, which then cannot hear it come up.
        sent.into_iter().take(chord.0.len()).try_for_each(|answer| answer.map(drop)).map_err(Into::into)
    }

    pub(super) async fn press_named(&self, tab: &Frame, name: &str) -> Result<()> {
        self.press(tab, &Chord::parse(name)?).await
    }

    pub(super) async fn insert_text(&self, tab: &Frame, text: &str) -> Result<()> {
        Ok(self.send(tab, InsertTextParams::new(text)).await.map(drop)?)
    }

    /// Types as a person would. What no key gives (line breaks, emoji, long passages) is inserted as an IME would.
    pub(super) async fn type_text(&self, tab: &Frame, text: &str) -> Result<()> {
        let has_key = |character: char| !character.is_control() && character.len_utf16() == 1;
        let characters: Vec<char> = text.chars().collect();
        let bulk = if characters.len() > TYPED_LENGTH { characters.len() - 1 } else { 0 };
        let runs = std::iter::once((&characters[..bulk], false)).chain(
            characters[bulk..]
                .chunk_by(|one, other| !has_key(*one) && !has_key(*other))
                .map(|run| (run, has_key(run[0]))),
        );
        for (run, typed) in runs.filter(|(run, _)| !run.is_empty()) {
            if typed {
                self.press(tab, &Chord(vec![Key::character(run[0])])).await?;
            } else {
                self.insert_text(tab, &run.iter().collect::<String>()).await?;
            }
        }
        Ok(())
    }
}
