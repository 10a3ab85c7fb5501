//! Tables whose columns only space keeps apart.

use itertools::Itertools;

use super::columns::Columns;
use super::drawing::Drawing;
use super::lines::{Line, Phrase, Span};
use super::rows::{LOOSEST_LEADING, Row, median};
use super::table::Table;

/// The lines that hold these rows.
fn lines_of<'a>(rows: &[Row], lines: &'a [Line]) -> &'a [Line] {
    let baselines = || rows.iter().flat_map(Row::phrases).map(|phrase| phrase.baseline);
    let (top, bottom) = (baselines().fold(f32::MIN, f32::max), baselines().fold(f32::MAX, f32::min));
    let start = lines.partition_point(|line| line.iter().all(|phrase| phrase.baseline > top));
    &lines[start..lines.partition_point(|line| line.iter().any(|phrase| phrase.baseline >= bottom)).max(start)]
}

/// Without the lone texts at the end, and the few that stand far below.
fn without_notes<'a, 'b>(rows: &'b [Row<'a>]) -> &'b [Row<'a>] {
    let usual = median(rows.iter().skip(1).map(|row| row.gap)).unwrap_or(0.0);
    let is_part =
        |row: &Row| row.filled() > 1 && (row.gap < usual * 2.0 + 1.0 || row.filled() * 2 > row.cells.len().max(4));
    // The rest of a row that the page before had no room for may be a lone text.
    let least = if rows.get(1).is_some_and(|row| row.gap < 1.0) { 2 } else { 1 };
    &rows[..rows.iter().rposition(is_part).map_or(0, |last| last + 1).max(least).min(rows.len())]
}

/// A header that is aligned otherwise than its values may not overlap them, and a currency's sign may stand far from its
/// amount. Returns the first of two columns that are one.
fn split_column(rows: &[Row]) -> Option<usize> {
    let (header, body) = rows.split_first()?;
    let is_named = |column: usize| !header.cells[column].is_empty();
    let has_values = |column: usize| body.iter().flat_map(|row| &row.cells[column]).any(|phrase| phrase.has_words());
    (0..header.cells.len() - 1).find(|left| {
        let is_pair = |name: usize, own: usize| !has_values(name) && !is_named(own) && has_values(own);
        let is_sign = !is_named(*left) && !has_values(*left);
        is_sign || is_pair(*left, left + 1) || is_pair(left + 1, *left) && *left > 0
    })
}

/// Bullets and numbers before paragraphs stand in columns too.
fn is_list(rows: &[Row]) -> bool {
    let mark = |row: &Row| {
        let text = &row.cells[0].first()?.text;
        let is_mark = text.matches(char::is_alphabetic).count() < 2;
        is_mark.then(|| text.replace(|sign: char| sign.is_alphanumeric() || sign == '.', ""))
    };
    let is_plain = rows.iter().skip(1).all(|row| row.cells.len() < 4 && row.ruled.is_empty());
    let mut marks = rows.iter().filter(|row| !row.cells[0].is_empty()).take(2).map(mark);
    is_plain && matches!(marks.all_equal_value(), Ok(Some(_)))
}

/// Whether a column is running text, whose lines have been shared out among the rows.
fn has_prose(rows: &[Row], spans: &[Span]) -> bool {
    spans.iter().enumerate().any(|(column, span)| {
        let is_full =
            |phrase: &Phrase| phrase.span.width() > span.width() * 0.8 && phrase.text.matches(' ').count() > 3;
        let ends = rows.iter().tuple_windows().filter_map(|(upper, lower)| Some((*upper.cells[column].last()?, lower)));
        let flows = ends.map(|(end, lower)| {
            let goes_on = lower.cells[column].first().is_some_and(|next| end.gap_to(next) < LOOSEST_LEADING);
            is_full(end) && goes_on && !lower.ruled.contains(&column)
        });
        let counts = flows.counts();
        counts.get(&true) > counts.get(&false)
    })
}

/// More rows of an earlier table, on the next page or below a heading.
fn continued<'a>(run: &'a [Line], drawing: &Drawing, earlier: &Table) -> Option<(&'a [Line], Table)> {
    let mut columns = Columns::fixed(&earlier.spans);
    // Any two blocks of words side by side would fit a letter's head.
    let is_telling = !earlier.figure_columns.is_empty() || earlier.rows.len() > 3;
    if !is_telling || !run.iter().all(|line| columns.add(line)) || columns.spans.len() > earlier.spans.len() {
        return None;
    }
    let rows = columns.grid(run, drawing).rows();
    // The page's running head may come first.
    (0..rows.len().min(3)).map(|start| without_notes(&rows[start..])).find_map(|rows| {
        let table = Table::of(rows, &columns.spans, Some(earlier), |_| 0..0).filter(|table| table.is_continued)?;
        let has_figure = |row: &Row| earlier.figure_columns.iter().any(|column| !row.cells[*column].is_empty());
        let is_row = |row: &Row| row.filled() == columns.spans.len() || has_figure(row) && row.filled() > 1;
        let is_running_head = rows.get(1).is_some_and(|next| next.gap > 2.0) && !is_row(&rows[0]);
        (rows.iter().any(is_row) && !is_running_head && !has_prose(rows, &columns.spans))
            .then(|| (lines_of(rows, run), table))
    })
}

/// The table in a run, and the lines that it has. Unless one `is_expected`, only rules or figures make one.
pub fn table_in<'a>(
    run: &'a [Line],
    drawing: &Drawing,
    earlier: Option<&Table>,
    is_expected: bool,
) -> Option<(&'a [Line], Table)> {
    if let Some(found) = earlier.and_then(|earlier| continued(run, drawing, earlier)) {
        return Some(found);
    }
    let rows = Columns::of(run)?.grid(run, drawing).rows();
    let usual = median(rows.iter().filter(|row| row.filled() > 1).map(|row| row.filled() as f32))? as usize;
    // A header names each column, but perhaps not the first.
    let start = rows.iter().position(|row| row.filled() + usize::from(row.cells[0].is_empty()) >= usual)?;
    let lines = lines_of(without_notes(&rows[start..]), run);
    let mut columns = Columns::of(lines)?;
    let mut rows = columns.grid(lines, drawing).rows();
    while let Some(left) = split_column(&rows) {
        columns.join(left);
        rows = columns.grid(lines, drawing).rows();
    }
    if rows.iter().filter(|row| row.filled() > 1).count() < 2 || is_list(&rows) || has_prose(&rows, &columns.spans) {
        return None;
    }
    let table = Table::of(&rows, &columns.spans, earlier, |_| 0..0)?;
    let is_ruled = rows.iter().filter(|row| !row.ruled.is_empty()).count() > 1;
    let has_figures = table.rows.len() > 2 && table.figure_columns.iter().any(|column| *column > 0);
    let is_large = table.rows.len() > 4 && table.figure_columns.len() > 1 && !table.header.is_empty();
    (is_expected || is_large || table.is_sure && (is_ruled || has_figures)).then_some((lines, table))
}

/// Whether a line that does not fit the columns stands as near to the table's `own` lines as its rows do to each other,
/// and looks like a part of one.
pub fn has_stray_line(table: &Table, own: &[Line], page: &[Line]) -> bool {
    let gaps = own.iter().tuple_windows().map(|(upper, lower)| upper[0].gap_to(&lower[0]));
    let gaps = gaps.sorted_by(f32::total_cmp).collect_vec();
    let row_gap = gaps.get(gaps.len() * 3 / 4).map_or(LOOSEST_LEADING, |gap| gap.max(0.4)) + 0.2;
    let is_stray = |line: &Line, gap: f32| {
        let has_cells = line[0].span.0 > table.spans[0].1 || line.len() > 1 || line[0].is_figure();
        gap < row_gap && has_cells && !line.iter().all(|phrase| phrase.is_bold)
    };
    let (first, last) = (&own[0][0], &own[own.len() - 1][0]);
    let above = page.iter().rfind(|line| line[0].baseline > first.baseline);
    let below = page.iter().find(|line| line[0].baseline < last.baseline);
    above.is_some_and(|line| (table.is_continued || table.header.is_empty()) && is_stray(line, line[0].gap_to(first)))
        || below.is_some_and(|line| is_stray(line, last.gap_to(&line[0])))
}
