//! A PDF's pages as prose with tables in it.

use std::collections::HashSet;

use itertools::Itertools;
use pdf_inspector::TextItem;
use pdf_inspector::types::ItemType;

use super::columns::runs_of;
use super::drawing::{Drawing, Rule};
use super::frames::frames_of;
use super::lines::{Line, lines_of, span_of};
use super::pieces::pieces_of;
use super::prose::{has_loose_numbers, prose_of};
use super::rows::median;
use super::source::{SourcePage, pages_of};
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
        let (lines, mut bottom) = (lines_of(self.left_of(texts, TextItem::is_upright), |_, _| false), None::<f32>);
        for run in runs_of(&lines) {
            // On one page, a table goes on only below a heading.
            let between =
                lines.iter().filter(|line| line[0].baseline > run[0][0].baseline && Some(line[0].baseline) < bottom);
            let is_near =
                bottom.is_some_and(|bottom| bottom - run[0][0].baseline < run[0][0].size * 8.0) && between.count() < 3;
            let last = self.tables.last().map_or(earlier, |last| is_near.then_some(last));
            let Some((own, mut table)) = table_in(run, drawing, last, is_expected) else { continue };
            table.is_sure &= !has_stray_line(&table, own, &lines);
            bottom = own.last().map(|line| line[0].baseline);
            self.add(own, table);
        }
    }
}

/// A report in a typewriter's font draws its rules with dashes.
fn is_rule(item: &TextItem) -> bool {
    item.text.len() > 7 && item.text.chars().all(|sign| matches!(sign, '-' | '=' | '_' | '─' | ' '))
}

impl Page {
    /// `earlier` is the table of the page before that may go on.
    fn of(SourcePage { markdown, items, mut drawing, .. }: SourcePage, earlier: Option<&Table>) -> Self {
        let (texts, others): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|item| matches!(item.item_type, ItemType::Text));
        let (rules, texts): (Vec<_>, Vec<_>) = pieces_of(texts, &drawing.starts).into_iter().partition(is_rule);
        drawing.edges.extend(rules.iter().map(|item| Rule { at: item.y + item.font_size * 0.3, span: span_of(item) }));
        let (mut found, is_expected) = (Found::default(), has_guessed_table(&markdown));
        found.add_framed(&texts, &drawing, earlier);
        found.add_unframed(&texts, &drawing, earlier, is_expected);
        if found.tables.is_empty() && !has_loose_numbers(&markdown, &texts) {
            return Self { prose: markdown, tables: Vec::new() };
        }
        let font_size = median(texts.iter().map(|item| item.font_size)).unwrap_or(10.0);
        // A plain word stands in for each table.
        let marks = found.starts.iter().enumerate().map(|(number, start)| TextItem {
            text: mark(number),
            font: String::new(),
            fixed_pitch: None,
            font_size,
            height: font_size,
            is_bold: false,
            is_italic: false,
            is_underline: false,
            is_strikeout: false,
            ..start.clone()
        });
        let level = found.left_of(&texts, TextItem::is_upright).into_iter().chain(marks).collect();
        let others = [others, found.left_of(&texts, |item| !item.is_upright())].concat();
        Self { prose: prose_of(level, others, font_size), tables: found.tables }
    }

    /// A few lines below a table, such as its totals or a footer, may look like one more.
    fn last_table(&mut self) -> Option<&mut Table> {
        let long = self.tables.iter().rposition(|table| table.rows.len() > 3);
        let at = long.unwrap_or(self.tables.len().saturating_sub(1));
        self.tables.get_mut(at)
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
    for (number, source) in (1..).zip(sources) {
        missing.extend(source.is_partial.then(|| format!("page {number} is a scan, or has text that cannot be read")));
        let earlier = pages.last_mut().and_then(Page::last_table);
        let mut page = Page::of(source, earlier.as_deref());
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
