//! The engine's lines, made fit to leave the page.

use std::sync::Arc;

use serde::Deserialize;

use crate::page::engine::{FrameElement, Placement, export};
use crate::redact::Redactor;
use crate::text::one_line;
use crate::types::{Cell, Element, Lead, Line, Part, TextSpan};

/// What the engine puts between two blocks within a line.
const APART: char = '\u{2029}';

#[derive(Deserialize)]
struct RawSpan {
    parts: Box<[Part]>,
    /// Left out if they are its one part.
    words: Option<String>,
    cell: Option<Cell>,
}

/// A line as the engine gives it.
#[derive(Deserialize)]
pub struct RawLine {
    lead: Option<Lead>,
    #[serde(default)]
    spans: Vec<RawSpan>,
    pub distance: i64,
    pub mark: usize,
    /// The number of the innermost container around it.
    pub container: Option<usize>,
    #[serde(default)]
    pub gap: bool,
    pub frame: Option<FrameElement>,
    /// The ref of what a search found in it.
    pub place: Option<String>,
}

impl RawLine {
    /// With single spaces, boxes in the viewport, and no secrets.
    pub fn into_line(self, placement: Placement, redactor: &Redactor) -> Line {
        let clean = |mut text: String| {
            redactor.in_place(&mut text);
            text
        };
        let part = |part| match part {
            Part::Text(words) if words.trim().is_empty() => None,
            Part::Text(words) => Some(Part::Text(clean(one_line(&words)))),
            Part::Note(note) => Some(Part::Note(note)),
            Part::Control(mut element) => {
                export(Arc::make_mut(&mut element), redactor, placement);
                Some(Part::Control(element))
            }
            Part::Image(name) => Some(Part::Image(clean(one_line(&name)))),
            Part::Progress(value) => Some(Part::Progress(clean(one_line(&value)))),
        };
        let span = |RawSpan { parts, words, cell }| {
            let parts: Box<[Part]> = parts.into_iter().filter_map(part).collect();
            let words = match (words, &*parts) {
                (Some(words), _) => {
                    let blocks: Vec<String> =
                        words.split(APART).map(one_line).filter(|block| !block.is_empty()).collect();
                    clean(blocks.join("\t"))
                }
                (None, [Part::Text(only)]) => only.clone(),
                (None, _) => String::new(),
            };
            redact_across_parts(TextSpan { parts, words, cell }, redactor)
        };
        let mut line = Line { lead: self.lead, spans: self.spans.into_iter().map(span).collect(), window: None };
        redact_across_cells(&mut line, redactor);
        line
    }
}

/// A secret can begin in a control's name and go on in the text after it. The span's text is then written as one.
fn redact_across_parts(span: TextSpan, redactor: &Redactor) -> TextSpan {
    if span.parts.len() < 2 || redactor.is_empty() {
        return span;
    }
    let texts = span.parts.iter().filter_map(|part| match part {
        Part::Text(text) => Some(&**text),
        Part::Control(element) => Some(&*element.name),
        _ => None,
    });
    let texts: Vec<&str> = texts.collect();
    if [texts.join(" "), texts.concat()].iter().all(|joined| redactor.text(joined) == *joined) {
        return span;
    }
    let others = span.parts.iter().filter_map(|part| match part {
        Part::Text(_) => None,
        Part::Control(element) => Some(Part::Control(Arc::new(Element { name: String::new(), ..(**element).clone() }))),
        other => Some(other.clone()),
    });
    TextSpan { parts: others.chain([Part::Text(one_line(&span.words))]).collect(), ..span }
}

/// A secret can lie in several cells, as a card's number does in fours. The row's text then goes in its first.
fn redact_across_cells(line: &mut Line, redactor: &Redactor) {
    if line.spans.len() < 2 || redactor.is_empty() {
        return;
    }
    let words = line.words();
    let clean = redactor.text(&words);
    if clean == words {
        return;
    }
    let mut texts = [clean.into_owned()].into_iter();
    for span in &mut line.spans {
        span.words = texts.next().unwrap_or_default();
        let others = span.parts.iter().filter(|part| !matches!(part, Part::Text(_))).cloned();
        span.parts = [Part::Text(one_line(&span.words))].into_iter().chain(others).collect();
    }
}

/// A line with its place on the page.
#[derive(Debug, Clone, Default)]
pub struct PlacedLine {
    pub line: Line,
    /// What `line` is written as.
    pub text: String,
    /// The most characters that are written with it, to show what record it is in.
    pub marking: usize,
    /// Pixels from the viewport; negative above it.
    pub distance: i64,
    /// For each frame on the way in, an observation's number and a line of it.
    pub marks: Vec<(u64, usize)>,
    pub container: Option<usize>,
    /// Whether it stands for content that is left out.
    pub gap: bool,
}

impl PlacedLine {
    pub fn with(self, line: Line, page_url: &str) -> Self {
        Self { text: line.text(page_url), line, ..self }
    }

    /// Shows no more than `length` characters, after the first `skip` of those that it shows now.
    pub fn narrow(&mut self, skip: usize, length: usize) {
        let start = self.line.window.as_ref().map_or(0, |window| window.start) + skip;
        self.text = self.text.chars().skip(skip).take(length).collect();
        self.line.window = Some(start..start + self.text.chars().count());
    }
}
