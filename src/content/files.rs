//! The text of a PDF, a spreadsheet, a Word document or a text file. This runs in the limited child process.

use std::io::Cursor;

use calamine::{Data, Reader};
use serde::{Deserialize, Serialize};

use super::docx;
use super::tables::table;

#[derive(Default, Serialize, Deserialize)]
pub struct FileText {
    pub markdown: String,
    pub missing: Vec<String>,
}

fn of_pdf(bytes: &[u8]) -> Result<FileText, String> {
    let damaged = |_| "is a PDF that is damaged or needs a password".to_owned();
    let mut text = FileText::default();
    for page in pdf_inspector::extract_pages_markdown_mem(bytes, None).map_err(damaged)?.pages {
        text.markdown += &format!("{}\n\n", page.markdown.trim());
        text.missing.extend(
            page.needs_ocr.then(|| format!("page {} is a scan, or has no text that can be read", page.page + 1)),
        );
    }
    Ok(text)
}

fn of_workbook(bytes: &[u8]) -> Result<FileText, String> {
    let unreadable = |why: calamine::Error| format!("is an archive, and no spreadsheet or Word document: {why}");
    let (mut book, mut text) =
        (calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?, FileText::default());
    let cell = |data: &Data| match data {
        Data::DateTime(moment) if let Some(moment) = moment.as_datetime().filter(|_| !moment.is_duration()) => {
            moment.to_string().trim_end_matches(" 00:00:00").to_owned()
        }
        // A spreadsheet shows 15 digits, beyond which sums of fractions have noise.
        Data::Float(number) => format!("{number:.14e}").parse::<f64>().unwrap_or(*number).to_string(),
        other => other.to_string(),
    };
    for sheet in book.sheets_metadata().to_vec() {
        match book.worksheet_range(&sheet.name) {
            _ if sheet.visible != calamine::SheetVisible::Visible => {
                text.missing.push(format!("the sheet {:?} is hidden", sheet.name))
            }
            Ok(range) => {
                let rows: Vec<Vec<String>> = range.rows().map(|row| row.iter().map(cell).collect()).collect();
                text.markdown += &format!("## {}\n\n{}\n", sheet.name, table(&rows));
            }
            Err(why) => text.missing.push(format!("the sheet {:?} cannot be read: {why}", sheet.name)),
        }
    }
    Ok(text)
}

fn of_text(bytes: &[u8], name: &str, content_type: &str) -> Result<FileText, String> {
    let kind = content_type.parse::<mime_guess::Mime>().ok();
    let encoding =
        kind.and_then(|kind| encoding_rs::Encoding::for_label(kind.get_param("charset")?.as_str().as_bytes()));
    let (text, encoding, is_damaged) = encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes);
    if is_damaged || text.contains('\0') {
        return Err(format!("is neither a page, a PDF, a spreadsheet, a Word document nor {} text", encoding.name()));
    }
    let is_table =
        [".csv", ".tsv"].iter().any(|ending| name.to_lowercase().ends_with(ending)) || content_type.contains("/csv");
    if !is_table {
        return Ok(FileText { markdown: text.into(), ..FileText::default() });
    }
    let rows = crate::text::csv_reader(&text, false).into_deserialize();
    let rows = rows.collect::<Result<Vec<Vec<String>>, _>>().map_err(|why| format!("is not CSV: {why}"))?;
    Ok(FileText { markdown: table(&rows), ..FileText::default() })
}

/// The error is words that follow the file's name.
pub fn text_of(bytes: &[u8], name: &str, content_type: &str) -> Result<FileText, String> {
    match bytes {
        [b'%', b'P', b'D', b'F', ..] => of_pdf(bytes),
        [b'P', b'K', 3, 4, ..] if let Some(document) = docx::read(bytes) => {
            document.map(|(markdown, missing)| FileText { markdown, missing })
        }
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => of_workbook(bytes),
        _ => of_text(bytes, name, content_type),
    }
}
