//! The text around a page's tables, which the library puts in its order.

use itertools::Itertools;
use pdf_inspector::TextItem;

use super::lines::{Line, lines_of, span_of};
use super::source::markdown_of;

/// In points above the page's edge.
const FOOTER: f32 = 110.0;

/// Whether a line begins with a clause's number or a bullet, set apart from its text.
fn hangs(line: &Line) -> bool {
    let [mark, text, ..] = &line[..] else { return false };
    mark.text.matches(char::is_alphabetic).count() < 2
        && !text.is_figure()
        && text.span.0 - mark.span.0 < mark.size * 6.0
}

/// Whether the library has taken the numbers of clauses for a column of the page.
pub fn has_loose_numbers(markdown: &str, texts: &[TextItem]) -> bool {
    let is_short = |line: &&str| (1..8).contains(&line.len());
    let alone = markdown.lines().map(|line| line.trim_matches(['#', '*', ' '])).filter(is_short).collect_vec();
    let is_loose = |line: &&Line| hangs(line) && alone.contains(&&*line[0].text);
    alone.len() > 1 && lines_of(texts.to_vec(), |_, _| false).iter().filter(is_loose).count() > 1
}

/// `others` are links, fields and texts that run sideways.
pub fn prose_of(texts: Vec<TextItem>, others: Vec<TextItem>, font_size: f32) -> String {
    let mut lines = lines_of(texts, |_, _| false);
    // A footer's columns are no table.
    let low = lines.partition_point(|line| !(0.0..FOOTER).contains(&line[0].baseline));
    let is_apart = |at: &usize| *at == 0 || lines[at - 1][0].gap_to(&lines[*at][0]) > 1.5;
    let footer = lines.split_off((low..lines.len()).find(is_apart).unwrap_or(lines.len()));
    let items_of = |line: Line| {
        let is_hanging = hangs(&line).then(|| line[0].items.len());
        let mut items = line.into_iter().flat_map(|phrase| phrase.items).collect_vec();
        if let Some(first) = is_hanging {
            let text = items.remove(first);
            let mark = &mut items[first - 1];
            *mark = TextItem {
                text: format!("{} {}", mark.text, text.text),
                x: mark.x,
                width: span_of(&text).1 - mark.x,
                ..text
            };
        }
        items
    };
    let body = markdown_of(lines.into_iter().flat_map(items_of).chain(others).collect(), Some(font_size));
    let footer = footer.iter().map(|line| line.iter().map(|phrase| &phrase.text).join("  ")).join("\n");
    format!("{body}\n{footer}")
}
