//! A page's text as lines, each of phrases that stand apart.

use std::sync::LazyLock;

use itertools::Itertools;
use pdf_inspector::TextItem;
use regex::Regex;

/// In ems. A word space is about 0.3.
pub const WORD_GAP: f32 = 0.45;

/// From left to right or from the bottom up, in points.
#[derive(Debug, Clone, Copy)]
pub struct Span(pub f32, pub f32);

impl Span {
    pub fn width(self) -> f32 {
        self.1 - self.0
    }

    pub fn middle(self) -> f32 {
        (self.0 + self.1) / 2.0
    }

    pub fn holds(self, place: f32) -> bool {
        (self.0..=self.1).contains(&place)
    }

    pub fn widened(self, by: f32) -> Self {
        Self(self.0 - by, self.1 + by)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }
}

pub struct Phrase {
    pub text: String,
    pub span: Span,
    /// It grows towards the top of the page.
    pub baseline: f32,
    pub size: f32,
    pub is_bold: bool,
    pub is_overprinted: bool,
    pub items: Vec<TextItem>,
}

pub type Line = Vec<Phrase>;

/// The items go from left to right, and each has its own letters in the order of reading.
fn text_of(items: &[&TextItem]) -> String {
    static RIGHT_TO_LEFT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{Arabic}\p{Hebrew}]").unwrap());
    let marked = |item: &&TextItem| match item.baseline_shift {
        _ if item.is_strikeout => format!("~~{}~~", item.text),
        ..0.0 => format!("_{}", item.text),
        0.0 => item.text.clone(),
        _ => format!("^{}", item.text),
    };
    let is_spaced = |(one, next): (&&TextItem, &&TextItem)| next.x - span_of(one).1 > next.font_size * 0.13;
    let gaps = items.iter().tuple_windows().map(|pair| if is_spaced(pair) { " ".into() } else { String::new() });
    let mut parts = items.iter().map(marked).interleave(gaps).collect_vec();
    if items.iter().any(|item| RIGHT_TO_LEFT.is_match(&item.text)) {
        parts.reverse();
    }
    parts.concat()
}

impl Phrase {
    fn of(items: Vec<TextItem>) -> Self {
        // A text is printed twice to make it bold.
        let is_copy =
            |one: &&TextItem, next: &&TextItem| one.text == next.text && next.x - one.x < one.font_size * 0.15;
        let shown = items.iter().dedup_by(is_copy).collect_vec();
        let covers =
            |(one, next): (&&TextItem, &&TextItem)| !next.is_script() && span_of(one).1 - next.x > next.font_size;
        Self {
            text: text_of(&shown),
            is_overprinted: shown.iter().tuple_windows().any(covers),
            span: items.iter().map(span_of).fold(span_of(&items[0]), Span::with),
            baseline: items[0].line_y(),
            size: items.iter().map(|item| item.font_size).fold(1.0, f32::max),
            is_bold: items.iter().all(|item| item.is_bold),
            items,
        }
    }

    pub fn top(&self) -> f32 {
        self.baseline + self.size * 0.7
    }

    pub fn bottom(&self) -> f32 {
        self.baseline - self.size * 0.15
    }

    /// In ems.
    pub fn gap_to(&self, lower: &Self) -> f32 {
        (self.bottom() - lower.top()) / self.size.max(lower.size)
    }

    pub fn middle(&self) -> f32 {
        self.baseline + self.size * 0.3
    }

    /// A dash or a currency's sign has none.
    pub fn has_words(&self) -> bool {
        self.text.contains(char::is_alphanumeric)
    }

    /// Whether it is mostly digits, as an amount, a date or a code is.
    pub fn is_figure(&self) -> bool {
        let digits = self.text.matches(char::is_numeric).count();
        digits > 0 && digits >= self.text.matches(char::is_alphabetic).count()
    }

    /// Whether the next phrase of its cell looks like a value of another column.
    pub fn is_apart_from(&self, next: &Self) -> bool {
        let is_beside = next.span.0 > self.span.1 && (self.baseline - next.baseline).abs() < self.size * 0.3;
        let is_far = next.span.0 - self.span.1 > self.size * 1.5;
        is_beside && self.has_words() && next.is_figure() && (is_far || self.is_figure())
    }

    /// Whether the first word of `next` would have had room on this line, so that the line did not wrap.
    pub fn has_room_for(&self, next: &Self, column: Span) -> bool {
        let letters = next.text.chars().count().max(1) as f32;
        let word = next.text.chars().take_while(|sign| !sign.is_whitespace()).count() as f32;
        self.span.width() + next.span.width() * word / letters + self.size * 1.5 < column.width()
    }
}

pub fn span_of(item: &TextItem) -> Span {
    Span(item.x, item.x + item.width.max(0.1))
}

fn phrases_of(mut items: Vec<TextItem>, are_apart: impl Fn(&TextItem, &TextItem) -> bool) -> Line {
    items.sort_by(|one, other| one.x.total_cmp(&other.x));
    let (mut groups, mut right) = (Vec::<Vec<TextItem>>::new(), f32::MIN);
    for item in items {
        let span = span_of(&item);
        let is_near = span.0 - right < item.font_size * WORD_GAP;
        match groups.last_mut().filter(|group| is_near && !are_apart(&group[group.len() - 1], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
        right = right.max(span.1);
    }
    groups.into_iter().map(Phrase::of).collect()
}

/// From the top down. `are_apart` says whether something is drawn between two neighbours.
pub fn lines_of(mut items: Vec<TextItem>, are_apart: impl Fn(&TextItem, &TextItem) -> bool) -> Vec<Line> {
    items.sort_by(|one, other| other.line_y().total_cmp(&one.line_y()));
    let lines = items.chunk_by(|one, next| one.line_y() - next.line_y() < one.font_size.min(next.font_size) * 0.25);
    lines.map(|line| phrases_of(line.to_vec(), &are_apart)).collect()
}
