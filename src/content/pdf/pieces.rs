//! Cutting the library's texts where it has joined those of two cells.

use std::sync::LazyLock;

use itertools::Itertools;
use pdf_inspector::TextItem;
use regex::Regex;

use super::lines::{Span, WORD_GAP, span_of};
use super::paint::TextStart;

/// A text without the spaces that pad it, in parts where they stand for a gap. The library gives no letter's place, so
/// that of a part is estimated.
fn unpadded(item: &TextItem) -> Vec<TextItem> {
    static PART: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\S+(?:\s\S+)*").unwrap());
    let count = |text: &str| {
        [true, false].map(|is_space| text.chars().filter(|sign| sign.is_whitespace() == is_space).count() as f32)
    };
    let [spaces, letters] = count(&item.text);
    let mean = item.width / (spaces + letters);
    let space = if item.fixed_pitch == Some(true) { mean } else { mean.min(item.font_size * 0.26) };
    let width = |text: &str| {
        let [own_spaces, own_letters] = count(text);
        own_spaces * space + own_letters * (item.width - spaces * space) / letters
    };
    let part = |found: regex::Match| TextItem {
        x: item.x + width(&item.text[..found.start()]),
        width: width(found.as_str()),
        text: found.as_str().into(),
        ..item.clone()
    };
    PART.find_iter(&item.text).map(part).collect()
}

/// The starts that lie below each other on many of the page's lines.
fn column_starts(starts: &[TextStart]) -> Vec<&TextStart> {
    let lines =
        starts.iter().counts_by(|start| start.y.round() as i32).into_values().filter(|count| *count > 1).count();
    let sorted = starts.iter().sorted_by(|one, other| one.x.total_cmp(&other.x)).collect_vec();
    let columns = sorted.chunk_by(|one, next| next.x - one.x < 0.1).filter(|column| column.len() >= (lines / 4).max(3));
    columns.flatten().copied().collect()
}

/// The library joins texts that are less than half an em apart, as a spreadsheet's number and the text after it are.
fn cut_at_columns(mut item: TextItem, columns: &[&TextStart], all: &[TextStart]) -> Vec<TextItem> {
    let (baseline, em, mut pieces) = (item.y, item.font_size, Vec::new());
    let is_level = |start: &TextStart| (start.y - baseline).abs() < em * 0.2;
    let reach = Span(item.x + em * 0.3, span_of(&item).1 + em * WORD_GAP);
    for start in columns.iter().rev().filter(|start| is_level(start) && reach.holds(start.x)) {
        let rest = Span(start.x, span_of(&item).1 - em * 0.1);
        let glyphs: usize = all.iter().filter(|own| is_level(own) && rest.holds(own.x)).map(|own| own.glyphs).sum();
        // Ligatures and dropped spaces may put the count off by a little.
        let places = item.text.char_indices().rev().zip(1usize..);
        let spaces = places.clone().filter(|((_, sign), count)| sign.is_whitespace() && count.abs_diff(glyphs + 1) < 3);
        let place = spaces
            .min_by_key(|(_, count)| count.abs_diff(glyphs + 1))
            .or(places.clone().find(|(_, count)| *count == glyphs));
        match place.filter(|_| glyphs > 0) {
            Some(((at, _), _)) => {
                let text = item.text.split_off(at).trim_start().into();
                pieces.push(TextItem { text, x: start.x, width: span_of(&item).1 - start.x, ..item.clone() });
            }
            None if glyphs > 0 => continue,
            None => {}
        }
        item.width = item.width.min(start.x - item.x - em * WORD_GAP * 1.1).max(0.1);
    }
    pieces.into_iter().chain([item]).rev().collect()
}

pub fn pieces_of(texts: Vec<TextItem>, starts: &[TextStart]) -> Vec<TextItem> {
    let columns = column_starts(starts);
    let cut = |item: TextItem| if item.is_upright() { cut_at_columns(item, &columns, starts) } else { vec![item] };
    texts.into_iter().flat_map(cut).flat_map(|item| unpadded(&item)).collect()
}
