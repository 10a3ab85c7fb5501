//! A spreadsheet as Markdown: a table for each visible sheet.

use std::collections::BTreeSet;
use std::io::Cursor;

use calamine::{Data, Dimensions, Range, Reader, Sheet, SheetVisible, Sheets, StyleRange};

use super::cells::{needs_its_notation, text_of};
use super::file_text::FileText;
use super::tables::table;

type Book<'a> = Sheets<Cursor<&'a [u8]>>;

fn merged_cells(book: &mut Book, sheet: &str) -> Result<Vec<Dimensions>, calamine::Error> {
    Ok(match book {
        Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(sheet)?,
        Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(sheet)?,
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet)?,
        Sheets::Ods(_) => Vec::new(),
    })
}

/// The cells, and how many of them are formulas with no result, as in a file that a program wrote.
fn cells_of(book: &mut Book, sheet: &str) -> Result<(Range<Data>, usize), calamine::Error> {
    let mut cells = book.worksheet_range(sheet)?;
    // Each of the next two steps reads the sheet again, and explains only empty cells.
    if !cells.is_empty() && !cells.rows().flatten().any(|cell| *cell == Data::Empty) {
        return Ok((cells, 0));
    }
    let formulas = book.worksheet_formula(sheet)?;
    let (top, left) = formulas.start().unwrap_or_default();
    let results =
        formulas.used_cells().map(|(row, column, _)| cells.get_value((top + row as u32, left + column as u32)));
    let uncalculated = results.filter(|result| result.is_none_or(|result| *result == Data::Empty)).count();
    // A cell that spans rows belongs to each of them, as on a page. A row with no cell of its own is none.
    let top = cells.start().map_or(0, |(row, _)| row);
    let rows = (top..).zip(cells.rows()).filter(|(_, row)| row.iter().any(|cell| *cell != Data::Empty));
    let rows: BTreeSet<u32> = rows.map(|(row, _)| row).collect();
    for Dimensions { start, end } in merged_cells(book, sheet)? {
        let Some(value) = cells.get_value(start).cloned() else { continue };
        rows.range(start.0..=end.0.max(start.0)).for_each(|row| cells.set_value((*row, start.1), value.clone()));
    }
    Ok((cells, uncalculated))
}

/// Only XLSX gives its formats.
fn styles_of(book: &mut Book, sheet: &str) -> Result<StyleRange, calamine::Error> {
    Ok(if let Sheets::Xlsx(book) = book { book.worksheet_style(sheet)? } else { StyleRange::empty() })
}

fn rows_of(cells: &Range<Data>, styles: &StyleRange, must_be_unambiguous: bool) -> Vec<Vec<String>> {
    let (top, left) = cells.start().unwrap_or_default();
    let text = |row: u32, column: u32, cell: &Data| {
        let format = styles.get((row, column)).and_then(|style| style.number_format.as_ref());
        text_of(cell, format.map(|format| &*format.format_code), must_be_unambiguous)
    };
    let texts =
        |(row, cells): (u32, &[Data])| (left..).zip(cells).map(|(column, cell)| text(row, column, cell)).collect();
    (top..).zip(cells.rows()).map(texts).collect()
}

pub fn read(bytes: &[u8]) -> Result<FileText, String> {
    let unreadable = |why: calamine::Error| format!("is an archive, and no spreadsheet or Word document: {why}");
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut sheets, mut missing) = (Vec::new(), Vec::new());
    for Sheet { name, visible, .. } in book.sheets_metadata().to_vec() {
        if visible != SheetVisible::Visible {
            missing.push(format!("the sheet {name:?} is hidden"));
            continue;
        }
        match cells_of(&mut book, &name).and_then(|cells| Ok((cells, styles_of(&mut book, &name)?))) {
            Ok(((cells, uncalculated), styles)) => {
                missing.extend((uncalculated > 0).then(|| {
                    format!("{uncalculated} formulas of the sheet {name:?} have no saved result; save it in a spreadsheet program")
                }));
                sheets.push((name, cells, styles));
            }
            Err(why) => missing.push(format!("the sheet {name:?} cannot be read: {why}")),
        }
    }
    let mut all = sheets.iter().flat_map(|(_, cells, _)| cells.used_cells());
    let has_decimal_points = !all.any(|(.., cell)| matches!(cell, Data::String(text) if needs_its_notation(text)));
    let markdown = sheets
        .iter()
        .map(|(name, cells, styles)| format!("## {name}\n\n{}\n", table(&rows_of(cells, styles, !has_decimal_points))));
    Ok(FileText { markdown: markdown.collect(), missing, has_decimal_points })
}
