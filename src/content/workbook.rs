//! A spreadsheet as Markdown: a table for each visible sheet.

use std::collections::BTreeSet;
use std::io::Cursor;

use calamine::{Data, Dimensions, Range, Reader, SheetVisible, Sheets};

use super::tables::table;
use crate::numbers::readings;

type Book<'a> = Sheets<Cursor<&'a [u8]>>;

fn text_of(data: &Data) -> String {
    match data {
        Data::DateTime(days) if let Some(moment) = days.as_datetime().filter(|_| !days.is_duration()) => {
            let text = if days.as_f64() < 1.0 { moment.time().to_string() } else { moment.to_string() };
            text.trim_end_matches(" 00:00:00").to_owned()
        }
        Data::DateTime(length) if let Some(length) = length.as_duration() => {
            let (sign, seconds) = (if length.num_seconds() < 0 { "-" } else { "" }, length.num_seconds().abs());
            format!("{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        // A spreadsheet shows 15 digits, beyond which sums of fractions have noise.
        Data::Float(number) => {
            let text = format!("{number:.14e}").parse::<f64>().unwrap_or(*number).to_string();
            // 1.125 could be read as over a thousand, and 1.1250 cannot.
            if readings(&text).iter().any(|reading| reading.is_ambiguous) { text + "0" } else { text }
        }
        other => other.to_string(),
    }
}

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

/// The Markdown and what is missing from it.
pub fn read(bytes: &[u8]) -> Result<(String, Vec<String>), String> {
    let unreadable = |why: calamine::Error| format!("is an archive, and no spreadsheet or Word document: {why}");
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut markdown, mut missing) = (String::new(), Vec::new());
    for sheet in book.sheets_metadata().to_vec() {
        let name = &sheet.name;
        if sheet.visible != SheetVisible::Visible {
            missing.push(format!("the sheet {name:?} is hidden"));
            continue;
        }
        match cells_of(&mut book, name) {
            Ok((cells, uncalculated)) => {
                let rows: Vec<Vec<String>> = cells.rows().map(|row| row.iter().map(text_of).collect()).collect();
                markdown += &format!("## {name}\n\n{}\n", table(&rows));
                missing.extend((uncalculated > 0).then(|| {
                    format!("{uncalculated} formulas of the sheet {name:?} have no saved result; save it in a spreadsheet program")
                }));
            }
            Err(why) => missing.push(format!("the sheet {name:?} cannot be read: {why}")),
        }
    }
    Ok((markdown, missing))
}
