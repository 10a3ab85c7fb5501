//! A Word document as Markdown: its headings, paragraphs, lists, tables and notes.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use quick_xml::events::{BytesStart, Event};

use super::tables::table;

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
    pictures: usize,
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> String {
    let found = tag.attributes().flatten().find(|found| found.key.local_name().as_ref() == name);
    found.map(|found| found.value.to_string()).unwrap_or_default()
}

impl Writer {
    fn open(&mut self, tag: &BytesStart<'_>) {
        let value = || attribute(tag, "val");
        let number = || value().parse::<usize>().unwrap_or(0).min(60);
        match tag.local_name().as_ref() {
            "style" => self.style = attribute(tag, "styleId"),
            "outlineLvl" if number() < 6 && !self.style.is_empty() => {
                self.levels.insert(self.style.clone(), number() + 1);
            }
            "outlineLvl" if number() < 6 => self.lead = "#".repeat(number() + 1) + " ",
            "pStyle" if let Some(level) = self.levels.get(&value()) => self.lead = "#".repeat(*level) + " ",
            "ilvl" if self.lead.is_empty() => self.lead = "  ".repeat(number()) + "- ",
            "r" => self.is_hidden = false,
            "vanish" => self.is_hidden = !matches!(&*value(), "0" | "false"),
            "t" => self.is_in_text = true,
            "tab" if value().is_empty() => self.text.push('\t'),
            "br" => self.text.push('\n'),
            "noBreakHyphen" => self.text.push('-'),
            "drawing" | "object" => self.pictures += 1,
            "tbl" => self.tables.push(Vec::new()),
            "tr" => self.tables.last_mut().into_iter().for_each(|rows| rows.push(Vec::new())),
            "tc" => self.row().into_iter().for_each(|cells| cells.push(String::new())),
            "vMerge" if value() != "restart" => self.repeat_cell_above(),
            "gridSpan" => self.spanned = number().saturating_sub(1),
            _ => {}
        }
    }

    fn row(&mut self) -> Option<&mut Vec<String>> {
        self.tables.last_mut()?.last_mut()
    }

    /// A cell that spans rows belongs to each of them, as on a page.
    fn repeat_cell_above(&mut self) {
        let Some([.., above, row]) = self.tables.last_mut().map(Vec::as_mut_slice) else { return };
        let text = row.len().checked_sub(1).and_then(|at| above.get(at));
        row.last_mut().into_iter().zip(text).for_each(|(cell, text)| cell.clone_from(text));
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
            "t" => self.is_in_text = false,
            "style" => (self.style, self.lead) = Default::default(),
            "p" => {
                let (lead, text) = (std::mem::take(&mut self.lead), std::mem::take(&mut self.text));
                self.add(&if text.trim().is_empty() { text } else { lead + &text });
            }
            "tc" => {
                let spanned = std::mem::take(&mut self.spanned);
                self.row().into_iter().for_each(|cells| cells.resize(cells.len() + spanned, String::new()));
            }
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
