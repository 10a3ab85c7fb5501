//! Small operations on text that several layers share.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use crate::error::{Result, check_range};

/// At most `limit` characters, with an ellipsis where the rest was cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// The text with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A name that a caller gives to something.
pub fn name(text: &str) -> Result<&str> {
    check_range("the length of name", Some(text.trim().chars().count()), 1..=200).map(|()| text.trim())
}

/// An error followed by its causes, since libraries often keep the useful part in the last one.
pub fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Replaces the escapes for half a surrogate pair, which Rust refuses, and for NUL, which Postgres refuses.
pub fn repair_json(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2}|u0000))").unwrap()
    });
    if !["\\ud", "\\uD", "\\u0000"].iter().any(|start| text.contains(start)) {
        return text.into();
    }
    ESCAPE.replace_all(text, |found: &Captures| found.get(1).map_or(&found[0], |_| "\\ufffd").to_owned())
}

/// A spreadsheet would run a text that begins like a formula.
fn csv_cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => format!("'{text}"),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn csv_line<'a>(values: impl IntoIterator<Item = &'a Value>) -> std::io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(values.into_iter().map(csv_cell))?;
    writer.into_inner().map_err(|failure| failure.into_error())
}

/// Excel reads UTF-8 only behind its byte order mark.
pub fn csv_header<'a>(names: impl IntoIterator<Item = &'a str>) -> std::io::Result<Vec<u8>> {
    Ok(["\u{feff}".into(), csv_line(&names.into_iter().map(Value::from).collect::<Vec<_>>())?].concat())
}

/// Reads CSV as spreadsheets save it, with commas, semicolons or tabs.
pub fn csv_reader(text: &str, has_headers: bool) -> csv::Reader<&[u8]> {
    // Excel may name its separator on a line of its own.
    let declared = text.strip_prefix("sep=").and_then(|rest| rest.split_at_checked(1));
    let text = declared.map_or(text, |(_, rest)| rest).trim_start_matches(['\r', '\n']);
    // Where the first line need not be the header, it may be a title, and the next few count too.
    let unquoted: String = text[..text.floor_char_boundary(1 << 16)].split('"').step_by(2).collect();
    let lines = unquoted.split(['\r', '\n']).filter(|line| !line.is_empty());
    let lines: Vec<&str> = lines.take(if has_headers { 1 } else { 20 }).collect();
    let share = |mark: u8| {
        let counts = lines.iter().map(|line| line.matches(char::from(mark)).count()).filter(|count| *count > 0);
        let (alike, count) = counts.counts().into_iter().map(|(count, alike)| (alike, count)).max()?;
        (alike * 2 > lines.len() || lines[0].contains(char::from(mark))).then_some(((alike, count), mark))
    };
    // A comma loses a tie, since it is also common inside values.
    let commonest =
        [b',', b';', b'\t'].into_iter().filter_map(share).max_by_key(|(share, _)| *share).map(|(_, mark)| mark);
    let separator = declared.map(|(mark, _)| mark.as_bytes()[0]).or(commonest);
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator.unwrap_or(b',')).flexible(true).has_headers(has_headers).from_reader(text.as_bytes())
}

/// A column's or a field's name, so that "Due date" and `due_date` are the same.
pub fn bare_name(name: &str) -> String {
    name.to_lowercase().replace(|sign: char| !sign.is_alphanumeric(), "")
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    #[test]
    fn any_utf16_is_read_as_its_lossy_conversion() {
        let mut random = StdRng::seed_from_u64(2);
        let alphabet = [0, 0xd83d, 0xde00, 0x5c, 0x75, 0x64, 0x38, 0x30];
        for _ in 0..5000 {
            let units: Vec<u16> = (0..8).map(|_| alphabet[random.random_range(0..alphabet.len())]).collect();
            let escape = |unit: &u16| match unit {
                0x5c => r"\\".to_owned(),
                0x20..0x7f => char::from(*unit as u8).to_string(),
                _ => format!(r"\u{unit:04x}"),
            };
            let json = format!("\"{}\"", units.iter().map(escape).collect::<String>());
            let read: String = serde_json::from_str(&super::repair_json(&json)).unwrap();
            assert_eq!(read, String::from_utf16_lossy(&units).replace('\0', "\u{fffd}"));
        }
    }
}
