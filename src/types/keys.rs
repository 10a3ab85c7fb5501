//! Keys, and the ways in which people and models write them.

use chromiumoxide::keys::USKEYBOARD_LAYOUT;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};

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
pub struct Key {
    pub key: String,
    pub code: &'static str,
    pub key_code: i64,
    /// What it types.
    pub text: Option<String>,
}

impl Key {
    pub fn character(character: char) -> Self {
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

    pub fn modifier(&self) -> Option<Modifier> {
        serde_json::from_value(self.key.clone().into()).ok()
    }
}

/// A key with the modifiers held for it.
#[derive(Debug)]
pub struct Chord(pub Vec<Key>);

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

    pub fn copies(&self) -> bool {
        self.0.len() > 1 && self.0.last().is_some_and(|key| matches!(&*key.key, "c" | "C" | "x" | "X"))
    }
}
