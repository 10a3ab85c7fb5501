//! The text of a PDF, a spreadsheet, a Word document or a text file. This runs in the limited child process.

use super::file_text::FileText;
use super::tables::table;
use super::{docx, pdf, workbook};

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
    let plain = |(markdown, missing)| FileText { markdown, missing, ..FileText::default() };
    match bytes {
        [b'%', b'P', b'D', b'F', ..] => pdf::read(bytes).map(plain),
        [b'P', b'K', 3, 4, ..] if let Some(document) = docx::read(bytes) => document.map(plain),
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => workbook::read(bytes),
        _ => of_text(bytes, name, content_type),
    }
}
