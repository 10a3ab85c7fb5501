//! The one place where secret values are taken out of text. Everything that leaves a page passes through it.

use std::borrow::Cow;
use std::sync::RwLock;

use base64::prelude::*;
use regex::{Regex, RegexBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};

/// Shorter values occur inside ordinary words and numbers, so they are matched only as whole words.
pub const DISTINCTIVE_LENGTH: usize = 7;

struct Secret {
    value: String,
    pattern: Regex,
    placeholder: String,
}

#[derive(Default)]
pub struct Redactor(RwLock<Vec<Secret>>);

/// A pattern for one character as itself, or escaped for a URL (once or twice), HTML, JSON or Markdown.
fn spellings(character: char) -> String {
    let literal = regex::escape(&character.to_string());
    let percent: String = character.to_string().bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    if character.is_ascii_alphanumeric() {
        return format!("(?:{literal}|{percent})");
    }
    let unicode: String = character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect();
    let other = match character {
        ' ' => r"|\+|\s+",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => "|&quot;",
        '\'' => "|&apos;",
        _ => "",
    };
    let code = u32::from(character);
    format!(r"(?:&#0*{code};|&#x0*{code:x};|{percent}|{unicode}{other}|\\*{literal})")
}

/// The part of the value's base64 that does not depend on what precedes or follows it, at each alignment.
fn base64_cores(value: &str) -> impl Iterator<Item = String> {
    (0..3).map(move |shift: usize| {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&vec![0; shift], value.as_bytes()].concat());
        let core = &encoded[(shift * 8).div_ceil(6)..(shift + value.len()) * 8 / 6];
        format!("(?-i:{})", core.replace('+', "(?:[+-]|%2B)").replace('/', "(?:[/_]|%2F)"))
    })
}

/// A long key reaches us cut short or spread over lines, so any run of its pieces counts as the key.
fn pieces_of(value: &str) -> Option<String> {
    const PIECE: usize = 16;
    let words =
        value.split_whitespace().filter(|word| word.len() >= PIECE * 2 && word.is_ascii() && !word.contains("://"));
    let pieces = words.flat_map(|word| {
        let last = (word.len() / PIECE - 1) * PIECE;
        (0..=last)
            .step_by(PIECE)
            .map(move |start| if start == last { &word[start..] } else { &word[start..start + PIECE] })
    });
    let pieces: Vec<String> = pieces.map(regex::escape).collect();
    (!pieces.is_empty()).then(|| format!("(?:{})+", pieces.join("|")))
}

fn pattern_for(value: &str) -> Result<Regex> {
    // Card numbers and codes are shown in groups.
    let separator = if value.bytes().all(|byte| byte.is_ascii_digit()) && value.len() > 4 { r"[\s+-]?" } else { "" };
    // Pages fold line breaks and runs of spaces.
    let word = |word: &str| word.chars().map(spellings).collect::<Vec<_>>().join(separator);
    let gap = format!(r"(?:{}|\\[nrt]|%0[9ad])+", spellings(' '));
    let spelled = value.split_whitespace().map(word).collect::<Vec<_>>().join(&gap);
    let pattern = if value.chars().count() < DISTINCTIVE_LENGTH {
        format!(r"\b{{start-half}}{spelled}\b{{end-half}}")
    } else {
        [spelled, hex::encode(value)]
            .into_iter()
            .chain(base64_cores(value))
            .chain(pieces_of(value))
            .collect::<Vec<_>>()
            .join("|")
    };
    let built = RegexBuilder::new(&pattern).case_insensitive(true).size_limit(64 << 20).build();
    // The library's message would quote the pattern.
    built.map_err(|_| Error::invalid("this secret is too long to be kept out of page text"))
}

impl Redactor {
    pub fn add(&self, value: &str, placeholder: &str) -> Result<()> {
        let (value, mut secrets) = (value.trim(), self.0.write().unwrap());
        if !value.is_empty() && secrets.iter().all(|secret| secret.value != value) {
            secrets.push(Secret { value: value.into(), pattern: pattern_for(value)?, placeholder: placeholder.into() });
            // One secret can contain another.
            secrets.sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.read().unwrap().is_empty()
    }

    pub fn finds(&self, text: &str) -> bool {
        self.0.read().unwrap().iter().any(|secret| secret.pattern.is_match(text))
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let secrets = self.0.read().unwrap();
        if secrets.iter().any(|secret| secret.pattern.is_match(text)) {
            replace(text, &secrets).into()
        } else {
            text.into()
        }
    }

    pub fn in_place(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.text(text) {
            *text = clean;
        }
    }

    /// Redacts strings, keys and numbers: for JSON whose whole shape came from a page.
    pub fn json(&self, value: &mut Value) {
        match value {
            Value::Number(number) if self.finds(&number.to_string()) => *value = self.text(&number.to_string()).into(),
            Value::String(text) => self.in_place(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| self.json(field));
                *fields =
                    std::mem::take(fields).into_iter().map(|(key, field)| (self.text(&key).into(), field)).collect();
            }
            _ => {}
        }
    }

    /// Redacts every string in one of our own types.
    pub fn scrub<T: Serialize + DeserializeOwned>(&self, subject: T) -> Result<T> {
        fn strings(redactor: &Redactor, value: &mut Value) {
            match value {
                Value::String(text) => redactor.in_place(text),
                Value::Array(items) => items.iter_mut().for_each(|item| strings(redactor, item)),
                Value::Object(fields) => fields.values_mut().for_each(|field| strings(redactor, field)),
                _ => {}
            }
        }
        if self.is_empty() {
            return Ok(subject);
        }
        let mut value = serde_json::to_value(subject)?;
        strings(self, &mut value);
        Ok(serde_json::from_value(value)?)
    }

    pub fn error(&self, error: Error) -> Error {
        Error { message: self.text(&error.message).into_owned(), ..error }
    }
}

/// Placeholders are left alone, so that redacting twice is safe even if the password is "password".
fn replace(text: &str, secrets: &[Secret]) -> String {
    let Some((secret, rest)) = secrets.split_first() else { return text.into() };
    let mut out = String::with_capacity(text.len());
    let mut remaining = text;
    while !remaining.is_empty() {
        let known =
            secrets.iter().filter_map(|other| Some((remaining.find(&other.placeholder)?, other.placeholder.len())));
        let (start, length) = known.min().unwrap_or((remaining.len(), 0));
        let pieces: Vec<String> = secret.pattern.split(&remaining[..start]).map(|piece| replace(piece, rest)).collect();
        out += &pieces.join(&secret.placeholder);
        out += &remaining[start..start + length];
        remaining = &remaining[start + length..];
    }
    out
}

#[cfg(test)]
mod tests {
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn no_usual_encoding_of_a_secret_survives() {
        let mut random = StdRng::seed_from_u64(3);
        let alphabet: Vec<char> = "abXY09&<>\"'\\/%+*_#é😀".chars().collect();
        for _ in 0..40 {
            let secret: String = (0..12).map(|_| alphabet[random.random_range(0..alphabet.len())]).collect();
            let redactor = Redactor::default();
            redactor.add(&secret, "{{s}}").unwrap();
            for exact in [
                secret.clone(),
                utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string(),
                url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
                secret.replace('&', "&amp;").replace('<', "&lt;").replace('\'', "&#39;"),
                hex::encode(&secret),
            ] {
                assert_eq!(redactor.text(&format!("( {exact} )")), "( {{s}} )", "{secret}");
            }
            for embedded in [
                serde_json::to_string(&secret).unwrap(),
                BASE64_STANDARD.encode(format!("ada:{secret}")),
                BASE64_URL_SAFE.encode(format!("a:{secret}!")),
                BASE64_STANDARD.encode(&secret),
            ] {
                assert!(redactor.text(&embedded).contains("{{s}}"), "{secret} in {embedded}");
            }
        }
    }

    #[test]
    fn a_secret_is_found_when_folded_split_or_cut_short() {
        let (redactor, lines) = (
            Redactor::default(),
            [hex::encode("a long first line of a private key"), hex::encode("and then the second line of it")],
        );
        redactor.add(&format!("BEGIN\n{}\nEND", lines.join("\n")), "{{key}}").unwrap();
        redactor.add("two  spaces", "{{password}}").unwrap();
        for shown in [&format!("BEGIN {} END", lines.join(" ")), &lines[1], &lines[0][..48]] {
            assert_eq!(redactor.text(shown), "{{key}}");
        }
        assert_eq!(redactor.text("two spaces"), "{{password}}");
    }

    #[test]
    fn short_values_are_whole_words_and_redacting_twice_changes_nothing() {
        let redactor = Redactor::default();
        redactor.add("123", "{{vault.card_cvc}}").unwrap();
        redactor.add("4242424242424242", "{{vault.card_number}}").unwrap();
        redactor.add("password", "{{vault.password}}").unwrap();
        let once = redactor.text("cvc 123, order 51234, card 4242 4242 4242 4242, password").into_owned();
        assert_eq!(once, "cvc {{vault.card_cvc}}, order 51234, card {{vault.card_number}}, {{vault.password}}");
        assert_eq!(redactor.text(&once), once);
    }
}
