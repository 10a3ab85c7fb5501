//! Making a table of rows: its header, the text of its cells, and whether it goes on from an earlier one.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::lines::{Phrase, Span};
use super::rows::{Row, figure_columns};
use crate::content::tables::with_header;

pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    /// One with a single text is a heading among the rows.
    pub rows: Vec<Vec<String>>,
    pub is_sure: bool,
    /// Whether it goes on from an earlier one, whose header it has.
    pub is_continued: bool,
    pub spans: Vec<Span>,
    pub figure_columns: BTreeSet<usize>,
}

/// Thai, Lao, Chinese and Japanese put no space between words.
fn is_unspaced(sign: char) -> bool {
    matches!(sign, '\u{e00}'..='\u{eff}' | '\u{3000}'..='\u{9fff}' | '\u{ff00}'..='\u{ffef}')
}

fn join_wrapped(text: &mut String, more: &str) {
    let is_hyphenated = text.strip_suffix('-').is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    let is_joined = is_hyphenated || text.ends_with(is_unspaced) && more.starts_with(is_unspaced);
    text.extend((!text.is_empty() && !more.is_empty() && !is_joined).then_some(' '));
    text.push_str(more);
}

fn text_of(cell: &[&Phrase], column: Span) -> String {
    let mut text = cell.first().map(|first| first.text.clone()).unwrap_or_default();
    for (upper, lower) in cell.iter().tuple_windows() {
        match upper.baseline > lower.baseline + 1.0 && upper.has_room_for(lower, column) {
            true => text += &format!("\n{}", lower.text),
            false => join_wrapped(&mut text, &lower.text),
        }
    }
    text
}

/// A cell spans the rows whose rules leave its column out.
fn with_spanning_cells<'a>(rows: &[Row<'a>]) -> Vec<Row<'a>> {
    let mut rows = rows.to_vec();
    for column in 0..rows.first().map_or(0, |row| row.cells.len()) {
        for spanned in rows.chunk_by_mut(|_, lower| !lower.ruled.is_empty() && !lower.ruled.contains(&column)) {
            let cell = spanned.iter().flat_map(|row| row.cells[column].iter().copied()).collect_vec();
            if cell.iter().tuple_windows().all(|(upper, lower)| upper.gap_to(lower) < 0.6 && !lower.is_figure()) {
                spanned.iter_mut().for_each(|row| row.cells[column] = cell.clone());
            }
        }
    }
    rows
}

fn figure_columns_of(rows: &[Row]) -> BTreeSet<usize> {
    let cells = rows.iter().flat_map(|row| row.cells.iter().enumerate());
    figure_columns(cells.flat_map(|(column, cell)| cell.iter().map(move |phrase| (column, *phrase))))
}

/// Whether the row has figures where the body has them, and nothing else there. Years may head columns.
fn is_like_body(row: &Row, figure_columns: &BTreeSet<usize>) -> Option<bool> {
    let own = figure_columns.iter().filter_map(|column| row.cells[*column].first()).filter(|phrase| phrase.has_words());
    let (own, is_bold) = (own.collect_vec(), row.phrases().all(|phrase| phrase.is_bold));
    let are_years = own.len() > 1 && own.iter().all(|phrase| matches!(phrase.text.parse(), Ok(1900..=2100)));
    (is_bold || !own.is_empty()).then(|| !is_bold && !are_years && own.iter().all(|phrase| phrase.is_figure()))
}

/// The names of the columns, and how many rows they take. A name over several columns has theirs below it.
fn header_of(rows: &[Row], spans: &[Span], reach: impl Fn(&Phrase) -> Range<usize>) -> (Vec<String>, usize) {
    let has_group = |row: &&Row| row.phrases().any(|phrase| reach(phrase).len() > 1);
    let groups = rows.iter().take_while(has_group).count();
    let figure_columns = figure_columns_of(rows);
    let names = rows.iter().skip(1).take(groups).take_while(|row| is_like_body(row, &figure_columns) != Some(true));
    let depth = (1 + names.count()).min(rows.len().max(2) - 1);
    let name = |column: usize| {
        let over = |row: &Row| {
            let own = row.phrases().filter(|phrase| reach(phrase).contains(&column)).collect_vec();
            text_of(if own.is_empty() { &row.cells[column] } else { &own }, spans[column]).replace('\n', " ")
        };
        rows[..depth].iter().map(over).filter(|text| !text.is_empty()).dedup().join(" / ")
    };
    ((0..spans.len()).map(name).collect(), depth)
}

impl Table {
    /// `reach` gives the columns of a phrase that is known to span some. Nothing if the rows make no table.
    pub fn of(
        rows: &[Row],
        spans: &[Span],
        earlier: Option<&Self>,
        reach: impl Fn(&Phrase) -> Range<usize>,
    ) -> Option<Self> {
        let (rows, first) = (with_spanning_cells(rows), rows.first()?);
        let (mut header, mut depth) = header_of(&rows, spans, reach);
        let is_below = |table: &&Self| {
            let mut columns = table.spans.iter().zip(spans);
            table.spans.len() == spans.len() && columns.all(|(own, other)| own.0 <= other.1 && other.0 <= own.1)
        };
        let is_repeated = earlier.is_some_and(|table| table.header == header);
        let headless = earlier
            .filter(is_below)
            .filter(|table| !is_repeated && is_like_body(first, &table.figure_columns) != Some(false));
        let own_figures = figure_columns_of(&rows[depth..]);
        match headless {
            Some(table) => (header, depth) = (table.header.clone(), 0),
            None if is_repeated => {}
            None if rows.len() < 2 => return None,
            None if is_like_body(first, &own_figures) == Some(true) => (header, depth) = (Vec::new(), 0),
            None => {}
        }
        let is_two_cells = |cell: &Vec<&Phrase>| cell.iter().tuple_windows().any(|(one, next)| one.is_apart_from(next));
        let is_sure = |row: &Row| {
            row.is_sure && !row.cells.iter().any(is_two_cells) && !row.phrases().any(|phrase| phrase.is_overprinted)
        };
        let texts_of = |row: &Row| {
            let is_heading =
                row.filled() == 1 && !row.cells[0].is_empty() && row.phrases().all(|phrase| phrase.is_bold);
            let texts = row.cells.iter().zip(spans).map(|(cell, column)| text_of(cell, *column));
            texts.take(if is_heading { 1 } else { spans.len() }).collect()
        };
        Some(Self {
            title: String::new(),
            is_sure: rows[depth..].iter().all(is_sure),
            is_continued: is_repeated || headless.is_some(),
            rows: rows[depth..].iter().map(texts_of).collect(),
            figure_columns: headless.map_or(own_figures, |table| table.figure_columns.clone()),
            spans: spans.into(),
            header,
        })
    }

    /// Takes the rest of its last row from the top of the next page. One of the two lacks what each whole row has.
    pub fn take_rest(&mut self, next: &mut Self) {
        let (Some((last, before)), Some((first, after))) = (self.rows.split_last_mut(), next.rows.split_first()) else {
            return;
        };
        let is_lacking = |column: usize| {
            first[column].is_empty() != last[column].is_empty()
                && before.iter().chain(after).filter_map(|row| row.get(column)).all(|text| !text.is_empty())
        };
        let is_doubled = |column: &usize| !first[*column].is_empty() && !last[*column].is_empty();
        if before.len() + after.len() > 2
            && first.len() == last.len()
            && first.len() > 1
            && (0..first.len()).any(is_lacking)
            && !self.figure_columns.iter().any(is_doubled)
        {
            last.iter_mut().zip(first).for_each(|(text, more)| join_wrapped(text, more));
            next.rows.remove(0);
        }
    }

    pub fn markdown(&self) -> String {
        let parts = self.rows.chunk_by(|one, next| one.len() > 1 && next.len() > 1).map(|rows| match &rows[0][..] {
            [heading] => format!("### {}\n", heading.replace('\n', " ")),
            _ => with_header(&self.header, rows.iter(), self.spans.len()),
        });
        format!("{}\n\n{}", self.title, parts.format("\n")).trim().into()
    }
}
