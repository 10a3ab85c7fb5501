//! Rows of cells as a table in Markdown.

use itertools::Itertools;

fn filled(row: &[String]) -> impl Iterator<Item = (usize, &str)> {
    row.iter().map(|cell| cell.trim()).enumerate().filter(|(_, cell)| !cell.is_empty())
}

pub fn with_header<'a>(header: &[String], rows: impl Iterator<Item = &'a Vec<String>>, width: usize) -> String {
    let line = |cells: &[String]| {
        let cell = |at: usize| {
            cells
                .get(at)
                .map_or(String::new(), |cell| cell.trim().replace('|', "\\|").replace('\r', "").replace('\n', "<br>"))
        };
        format!("| {} |\n", (0..width).map(cell).collect::<Vec<_>>().join(" | "))
    };
    [line(header), line(&vec!["---".into(); width])].into_iter().chain(rows.map(|row| line(row))).collect()
}

/// Blank rows are left out. Lone cells above the header, and below a blank row at the end, are titles and notes.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = rows.iter().map(Vec::len).max().unwrap_or(0);
    let margin = rows.iter().filter_map(|row| Some(filled(row).next()?.0)).min();
    let is_wide = |row: &Vec<String>| filled(row).any(|(at, _)| Some(at) > margin);
    let is_blank = |row: &Vec<String>| filled(row).next().is_none();
    let start = rows.iter().position(is_wide).unwrap_or(0);
    let last = rows.iter().rposition(is_wide).unwrap_or(rows.len());
    let lengths = |rows: &[Vec<String>]| {
        let first_cells = rows.iter().filter_map(|row| filled(row).next().filter(|(at, _)| Some(*at) == margin));
        first_cells.map(|(_, text)| text.chars().count()).collect::<Vec<_>>()
    };
    // Where rows have gaps or only a name, a lone cell that is no longer than those of its column may be one more.
    let are_notes = |blank: &usize| {
        let body = &rows[start..*blank];
        body.iter().all(is_wide) || lengths(&rows[*blank..]).iter().min() > lengths(body).iter().max()
    };
    let end = rows[last..].iter().position(is_blank).map(|blank| last + blank).filter(are_notes).unwrap_or(rows.len());
    let mut own = rows[start..end].iter().filter(|row| !is_blank(row));
    let Some(header) = own.next() else { return String::new() };
    let body = with_header(header, own, width);
    let paragraphs = |rows: &[Vec<String>]| {
        rows.iter().flat_map(|row| filled(row)).map(|(_, text)| format!("{text}\n")).dedup().collect::<Vec<_>>()
    };
    [paragraphs(&rows[..start]), vec![body], paragraphs(&rows[end..])].concat().join("\n")
}
