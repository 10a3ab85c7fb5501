//! A Word document as Markdown: its headings, paragraphs, lists, tables and notes.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use quick_xml::events::{BytesStart, Event};

use super::tables::table;

/// Marks a cell that continues the one above it. XML cannot hold this character.
const CONTINUED: char = '\0';

#[derive(Default)]
struct Writer {
    markdown: String,
    text: String,
    lead: String,
    /// The rows of each open table.
    tables: Vec<Vec<Vec<String>>>,
    /// The empty cells that follow the present one, which spans them.
    spanned: usize,
    /// The level of each style that is a heading's.
    levels: HashMap<String, usize>,
    style: String,
    is_in_text: bool,
    is_hidden: bool,
    is_struck: bool,
    is_raised: bool,
    was_raised: bool,
    pictures: usize,
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    let found = tag.attributes().flatten().find(|found| found.key.local_name().as_ref() == name);
    found.map(|found| found.value.to_string()).unwrap_or_default()
}

impl Writer {
    fn open(&mut self, tag: &BytesStart<'_>) {
        let value = || attribute(tag, "val");
        let is_on = || !matches!(&*value(), "0" | "false");
        let number = || value().parse::<usize>().unwrap_or(0).min(60);
        match tag.local_name().as_ref() {
            "style" => self.style = attribute(tag, "styleId"),
            "outlineLvl" if number() < 6 && !self.style.is_empty() => {
                self.levels.insert(self.style.clone(), number() + 1);
            }
            "outlineLvl" if number() < 6 => self.lead = "#".repeat(number() + 1) + " ",
            "pStyle" if let Some(level) = self.levels.get(&value()) => self.lead = "#".repeat(*level) + " ",
            "ilvl" if self.lead.is_empty() => self.lead = "  ".repeat(number()) + "- ",
            "r" => (self.is_hidden, self.is_struck, self.is_raised) = Default::default(),
            "vanish" => self.is_hidden = is_on(),
            "strike" | "dstrike" => self.is_struck |= is_on(),
            "vertAlign" => self.is_raised = value() == "superscript",
            "t" => {
                self.is_in_text = true;
                self.text += self.marks().0;
            }
            "tab" if value().is_empty() => self.text.push('\t'),
            "br" => self.text.push('\n'),
            "noBreakHyphen" => self.text.push('-'),
            "drawing" | "object" => self.pictures += 1,
            "tbl" => self.tables.push(Vec::new()),
            "tr" => self.tables.last_mut().into_iter().for_each(|rows| rows.push(Vec::new())),
            "tc" => self.row().into_iter().for_each(|cells| cells.push(String::new())),
            "gridBefore" => self.row().into_iter().for_each(|cells| cells.resize(number(), String::new())),
            "vMerge" if value() != "restart" => {
                self.row().and_then(|cells| cells.last_mut()).into_iter().for_each(|cell| cell.push(CONTINUED))
            }
            "gridSpan" => self.spanned = number().saturating_sub(1),
            _ => {}
        }
    }

    /// What goes around a run's text, so that an old price or a footnote's number is no part of the number beside it.
    fn marks(&self) -> (&'static str, &'static str) {
        match self {
            Self { is_hidden: true, .. } => ("", ""),
            Self { is_struck: true, .. } => ("~~", "~~"),
            Self { is_raised: true, was_raised: false, .. } if self.text.ends_with(char::is_numeric) => ("^", ""),
            _ => ("", ""),
        }
    }

    fn row(&mut self) -> Option<&mut Vec<String>> {
        self.tables.last_mut()?.last_mut()
    }

    /// A cell that spans rows belongs to each of them, as on a page. A row with no text of its own is none.
    fn end_row(&mut self) {
        let Some(rows) = self.tables.last_mut() else { return };
        let mut row = rows.pop().unwrap_or_default();
        if row.iter().any(|cell| !cell.trim_start_matches(CONTINUED).trim().is_empty()) {
            for (at, cell) in row.iter_mut().enumerate().filter(|(_, cell)| cell.starts_with(CONTINUED)) {
                *cell = rows.last().and_then(|above| above.get(at)).cloned().unwrap_or_default();
            }
            rows.push(row);
        }
    }

    fn add(&mut self, block: &str) {
        match self.row().and_then(|cells| cells.last_mut()) {
            Some(cell) => cell.extend([block, "\n"]),
            None if block.trim().is_empty() => {}
            None => self.markdown.extend([block, "\n\n"]),
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            "t" => {
                self.is_in_text = false;
                self.text += self.marks().1;
                self.was_raised = self.is_raised;
            }
            "style" => (self.style, self.lead) = Default::default(),
            "p" => {
                let (lead, text) = (std::mem::take(&mut self.lead), std::mem::take(&mut self.text).replace("~~~~", ""));
                self.add(&if text.trim().is_empty() { text } else { lead + &text });
            }
            "tc" => {
                let spanned = std::mem::take(&mut self.spanned);
                self.row().into_iter().for_each(|cells| cells.resize(cells.len() + spanned, String::new()));
            }
            "tr" => self.end_row(),
            "tbl" => {
                let rows = self.tables.pop().unwrap_or_default();
                let inline =
                    || rows.iter().map(|cells| cells.join(", ").replace('\n', "")).collect::<Vec<_>>().join("; ");
                self.add(if self.tables.is_empty() { table(&rows) } else { inline() }.trim_end());
            }
            _ => {}
        }
    }

    fn read(&mut self, xml: &str) -> quick_xml::Result<()> {
        let mut reader = quick_xml::Reader::from_str(xml);
        loop {
            let is_shown = self.is_in_text && !self.is_hidden;
            match reader.read_event()? {
                // It repeats, for older readers, what stands before it.
                Event::Start(tag) if tag.local_name().as_ref() == "Fallback" => _ = reader.read_to_end(tag.name())?,
                Event::Start(tag) => self.open(&tag),
                Event::Empty(tag) => {
                    self.open(&tag);
                    self.close(tag.local_name().as_ref());
                }
                Event::End(tag) => self.close(tag.local_name().as_ref()),
                Event::Text(text) if is_shown => self.text += &text,
                Event::GeneralRef(name) if is_shown => {
                    self.text += &quick_xml::escape::unescape(&format!("&{};", &*name))?
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

/// The Markdown and what is missing from it, or nothing if the archive is no Word document.
pub fn read(bytes: &[u8]) -> Option<Result<(String, Vec<String>), String>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    archive.index_for_name("word/document.xml")?;
    let mut writer = Writer::default();
    for part in ["styles", "document", "footnotes", "endnotes"] {
        let (Ok(mut file), mut xml) = (archive.by_name(&format!("word/{part}.xml")), String::new()) else { continue };
        let read = file.read_to_string(&mut xml).map_err(|why| why.to_string());
        if let Err(why) = read.and_then(|_| writer.read(&xml).map_err(|why| why.to_string())) {
            return Some(Err(format!("is a damaged Word document: {why}")));
        }
    }
    let pictures = (writer.pictures > 0).then(|| format!("{} pictures or objects were left out", writer.pictures));
    Some(Ok((writer.markdown, pictures.into_iter().collect())))
}
