//! All that a run has seen as one row of words, with the cells, lines and records that they lie in.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use chrono::{NaiveDate, NaiveDateTime, Timelike};
use serde_json::Value;

use super::notation::shows_time;
use super::sheet::Sheet;
use crate::types::Locale;
use crate::words::canonical;

/// Stands in a cell that has no words, so that each cell has a position.
pub const NO_WORD: usize = 0;

pub fn digest(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

/// A block of text. A table's cell can have several.
#[derive(Default)]
pub struct Cell {
    pub text: String,
    pub words: Range<usize>,
    pub line: usize,
    /// Which column of its table it is in.
    pub column: Option<usize>,
    /// The wording of each of its controls' names.
    pub names: Vec<String>,
    pub links: Vec<String>,
    /// What it shows besides text: pictures' names, and states.
    pub marks: Vec<String>,
    pub checked: Option<bool>,
}

#[derive(Default)]
pub struct Line {
    pub cells: Range<usize>,
    pub sheet: usize,
    /// Equal for lines that are built alike.
    pub shape: u64,
    /// How many cells of a table it has.
    pub width: usize,
    pub is_heading: bool,
    /// Whether it is text without its structure.
    pub is_loose: bool,
    pub table: Option<usize>,
    /// The innermost of each.
    pub record: Option<usize>,
    pub section: Option<usize>,
    /// The heading, caption or group's row that it stands under.
    pub above: Option<usize>,
}

/// A record of the page, or a heading with what follows it.
pub struct Unit {
    pub lines: Range<usize>,
    pub list: usize,
    pub parent: Option<usize>,
    pub is_footer: bool,
}

#[derive(Default)]
pub struct List {
    pub units: Vec<usize>,
    pub lines: Range<usize>,
    pub is_table: bool,
    pub columns: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Number(u64),
    Date(NaiveDate),
    Link(String),
    /// All of a cell's text, with its signs.
    Text(u64),
}

impl Key {
    pub fn number(number: f64) -> Self {
        Self::Number((number + 0.0).to_bits())
    }

    pub fn text(text: &str) -> Self {
        Self::Text(digest(text.split_whitespace().collect::<String>()))
    }

    pub fn link(url: &str) -> Self {
        Self::Link(percent_encoding::percent_decode_str(url.trim().trim_end_matches('/')).decode_utf8_lossy().into())
    }
}

/// Where a value is shown. A link takes up no words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub at: usize,
    pub len: usize,
}

impl Hit {
    pub fn words(self) -> Range<usize> {
        self.at..self.at + self.len
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.len.min(other.len) > 0 && self.at < other.words().end && other.at < self.words().end
    }
}

/// A value, ready to be looked for.
#[derive(Default)]
pub struct Probe<'a> {
    words: Vec<usize>,
    /// Which of them is the rarest.
    pivot: usize,
    /// Where it is shown as a number, a date or a link.
    read: &'a [Hit],
    /// The cells whose text it is, sign for sign.
    pub exact: &'a [Hit],
    time: Option<NaiveDateTime>,
    /// How many places may show it.
    pub commonness: usize,
}

#[derive(Default)]
pub struct Index {
    pub locale: Locale,
    pub sheets: Vec<Sheet>,
    /// The lines of each sheet, and those after which something was left out.
    pub sheet_lines: Vec<Range<usize>>,
    pub gaps: Vec<usize>,
    pub lists: Vec<List>,
    pub units: Vec<Unit>,
    pub lines: Vec<Line>,
    pub cells: Vec<Cell>,
    pub words: Vec<usize>,
    pub cell_of_word: Vec<usize>,
    pub vocabulary: HashMap<String, usize>,
    /// For each word of the vocabulary, its positions and whether it is a number.
    pub positions: Vec<Vec<usize>>,
    pub is_number: Vec<bool>,
    pub readings: HashMap<Key, Vec<Hit>>,
}

fn within<'a, T>(sorted: &'a [T], range: &Range<usize>, at: impl Fn(&T) -> usize) -> &'a [T] {
    let from = &sorted[sorted.partition_point(|item| at(item) < range.start)..];
    &from[..from.partition_point(|item| at(item) < range.end)]
}

fn date_and_time(text: &str) -> Option<(NaiveDate, Option<NaiveDateTime>)> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok()?;
    let timed =
        |format| NaiveDateTime::parse_and_remainder(&text.replacen(' ', "T", 1), format).ok().map(|read| read.0);
    let time = timed("%Y-%m-%dT%H:%M:%S").or_else(|| timed("%Y-%m-%dT%H:%M"));
    (rest.is_empty() || time.is_some()).then_some((date, time))
}

impl Index {
    pub fn cell_at(&self, word: usize) -> &Cell {
        &self.cells[self.cell_of_word[word]]
    }

    pub fn line_at(&self, word: usize) -> &Line {
        &self.lines[self.cell_at(word).line]
    }

    pub fn cells_of(&self, lines: &Range<usize>) -> &[Cell] {
        if lines.is_empty() {
            return &[];
        }
        &self.cells[self.lines[lines.start].cells.start..self.lines[lines.end - 1].cells.end]
    }

    pub fn words_of(&self, lines: &Range<usize>) -> Range<usize> {
        let cells = self.cells_of(lines);
        cells.first().zip(cells.last()).map_or(0..0, |(first, last)| first.words.start..last.words.end)
    }

    pub fn everywhere(&self) -> Range<usize> {
        0..self.words.len()
    }

    pub fn probe(&self, value: &Value) -> Probe<'_> {
        let read = |key: Key| self.readings.get(&key).map_or(&[][..], Vec::as_slice);
        let mut probe = Probe::default();
        match value {
            Value::Number(number) => probe.read = number.as_f64().map_or(&[], |number| read(Key::number(number))),
            Value::String(text) => {
                let (text, link) = (text.trim(), read(Key::link(text)));
                probe.exact = read(Key::text(text));
                if !link.is_empty() || text.starts_with("http://") || text.starts_with("https://") {
                    probe.read = link;
                }
                if let Some((date, time)) = date_and_time(text) {
                    (probe.read, probe.time) = (read(Key::Date(date)), time);
                } else if let Ok(number) = text.parse::<f64>() {
                    probe.read = read(Key::number(number));
                }
                if !text.starts_with("http://") && !text.starts_with("https://") {
                    let wording = wording_of_value(text);
                    let known = wording.split_whitespace().map(|word| self.vocabulary.get(word).copied());
                    probe.words = known.collect::<Option<_>>().unwrap_or_default();
                }
            }
            _ => {}
        }
        let counts = probe.words.iter().map(|word| self.positions[*word].len()).enumerate();
        let (pivot, count) = counts.min_by_key(|(_, count)| *count).unwrap_or_default();
        Probe { pivot, commonness: count + probe.read.len(), ..probe }
    }

    /// The places in `range` that show the value: those of its words in order, and then those of its reading.
    pub fn find<'a>(&'a self, probe: &'a Probe, range: Range<usize>) -> impl DoubleEndedIterator<Item = Hit> + 'a {
        let pivots =
            probe.words.get(probe.pivot).map_or(&[][..], |word| within(&self.positions[*word], &range, |at| *at));
        let read = within(probe.read, &range, |hit| hit.at).iter().copied().filter(move |hit| {
            probe.time.is_none_or(|time| {
                shows_time(&self.cell_at(hit.at).text, &self.locale, (time.hour(), time.minute(), time.second()))
            })
        });
        let spelled = pivots.iter().filter_map(move |pivot| {
            let hit = Hit { at: pivot.checked_sub(probe.pivot)?, len: probe.words.len() };
            let is_inside = hit.at >= range.start && hit.words().end <= range.end;
            (is_inside && self.words[hit.words()] == probe.words).then_some(hit)
        });
        spelled.chain(read)
    }
}

/// A text that has no words, such as "—", is one word as it stands.
pub fn wording_of_value(text: &str) -> String {
    let wording = canonical(text);
    if wording.trim().is_empty() { text.split_whitespace().collect() } else { wording }
}
