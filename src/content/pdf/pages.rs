//! A PDF's pages as prose with tables in it.

use std::collections::HashSet;

use itertools::Itertools;
use pdf_inspector::TextItem;
use pdf_inspector::types::ItemType;

use super::columns::runs_of;
use super::drawing::Drawing;
use super::frames::frames_of;
use super::lines::{Line, lines_of, unpadded};
use super::rows::median;
use super::source::{SourcePage, markdown_of, pages_of};
use super::table::Table;
use super::unframed::{has_stray_line, table_in};

struct Page {
    /// It has a mark in the place of each table.
    prose: String,
    tables: Vec<Table>,
}

fn mark(number: usize) -> String {
    format!("Errandtable{number}x.")
}

/// The library writes its own tables with no spaces.
fn has_guessed_table(markdown: &str) -> bool {
    markdown.contains("\n|---|")
}

/// The tables of a page, as they are found.
#[derive(Default)]
struct Found {
    tables: Vec<Table>,
    /// The first text of each.
    starts: Vec<TextItem>,
    /// The places of all their texts.
    taken: HashSet<[u32; 2]>,
}

fn place_of(item: &TextItem) -> [u32; 2] {
    [item.x, item.y].map(f32::to_bits)
}

impl Found {
    fn add(&mut self, lines: &[Line], table: Table) {
        self.taken.extend(lines.iter().flatten().flat_map(|phrase| &phrase.items).map(place_of));
        let x = lines.iter().map(|line| line[0].span.0).fold(f32::MAX, f32::min);
        self.starts.push(TextItem { x, ..lines[0][0].items[0].clone() });
        self.tables.push(table);
    }

    fn left_of(&self, texts: &[TextItem], is_wanted: impl Fn(&TextItem) -> bool) -> Vec<TextItem> {
        texts.iter().filter(|item| is_wanted(item) && !self.taken.contains(&place_of(item))).cloned().collect()
    }

    fn add_framed(&mut self, texts: &[TextItem], drawing: &Drawing, earlier: Option<&Table>) {
        for frame in frames_of(drawing) {
            let lines = frame.lines_of(self.left_of(texts, |item| item.is_upright() && frame.holds(item)));
            if let Some(mut table) = frame.table(&lines, earlier.filter(|_| self.tables.is_empty())) {
                table.is_sure &= !texts.iter().any(|item| !item.is_upright() && frame.holds(item));
                self.add(&lines, table);
            }
        }
    }

    fn add_unframed(&mut self, texts: &[TextItem], drawing: &Drawing, earlier: Option<&Table>, is_expected: bool) {
        let (lines, mut has_own) = (lines_of(self.left_of(texts, TextItem::is_upright), |_, _| false), false);
        for run in runs_of(&lines) {
            let last = self.tables.last().map_or(earlier, |last| has_own.then_some(last));
            let Some((own, mut table)) = table_in(run, drawing, last, is_expected) else { continue };
            table.is_sure &= !has_stray_line(&table, own, &lines);
            has_own = true;
            self.add(own, table);
        }
    }
}

impl Page {
    /// Nothing if it has no table. `earlier` is the last one of the page before.
    fn with_tables(
        items: Vec<TextItem>,
        drawing: &Drawing,
        earlier: Option<&Table>,
        is_expected: bool,
    ) -> Option<Self> {
        let (texts, others): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|item| matches!(item.item_type, ItemType::Text));
        let (texts, mut found) = (texts.iter().flat_map(unpadded).collect_vec(), Found::default());
        found.add_framed(&texts, drawing, earlier);
        found.add_unframed(&texts, drawing, earlier, is_expected);
        let font_size = median(texts.iter().map(|item| item.font_size)).filter(|_| !found.tables.is_empty())?;
        // The library puts the prose in its order, with a plain word standing in for each table.
        let marks = found.starts.iter().enumerate().map(|(number, start)| TextItem {
            text: mark(number),
            font_size,
            height: font_size,
            is_bold: false,
            is_italic: false,
            is_underline: false,
            is_strikeout: false,
            ..start.clone()
        });
        let rest = found.left_of(&texts, |_| true).into_iter().chain(marks).chain(others);
        let rest = rest.sorted_by(|one, other| other.line_y().total_cmp(&one.line_y()).then(one.x.total_cmp(&other.x)));
        Some(Self { prose: markdown_of(rest.collect(), Some(font_size)), tables: found.tables })
    }

    fn is_sure(&self) -> bool {
        !has_guessed_table(&self.prose) && self.tables.iter().all(|table| table.is_sure)
    }

    fn markdown(&self) -> String {
        let mut markdown = self.prose.clone();
        for (number, table) in self.tables.iter().enumerate() {
            let (before, after) = markdown.split_once(&mark(number)).unwrap_or((&markdown, ""));
            // The mark may have been taken for a heading.
            let parts = [before.trim_end_matches(['#', ' ', '\n']), &table.markdown(), after.trim_start()];
            markdown = parts.join("\n\n");
        }
        markdown.trim().into()
    }
}

/// The Markdown and what is missing from it.
pub fn read(bytes: &[u8]) -> Result<(String, Vec<String>), String> {
    let sources = pages_of(bytes).map_err(|_| "is a PDF that is damaged or needs a password")?;
    let (mut pages, mut missing, mut doubtful) = (Vec::<Page>::new(), Vec::new(), Vec::new());
    for (number, SourcePage { markdown: prose, is_partial, items, drawing }) in (1..).zip(sources) {
        missing.extend(is_partial.then(|| format!("page {number} is a scan, or has text that cannot be read")));
        let earlier = pages.last_mut().and_then(|page| page.tables.last_mut());
        let page = Page::with_tables(items, &drawing, earlier.as_deref(), has_guessed_table(&prose));
        let mut page = page.unwrap_or(Page { prose, tables: Vec::new() });
        if let (Some(earlier), Some(next)) = (earlier, page.tables.first_mut().filter(|next| next.is_continued)) {
            earlier.take_rest(next);
        }
        doubtful.extend((!page.is_sure()).then_some(number));
        pages.push(page);
    }
    if !doubtful.is_empty() {
        let numbers = doubtful.iter().join(", ");
        missing.push(format!("the layout does not show which cell each text of a table is in, on page {numbers}"));
    }
    Ok((pages.iter().map(Page::markdown).join("\n\n"), missing))
}
