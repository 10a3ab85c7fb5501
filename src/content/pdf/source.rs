//! What the libraries find on each page of a PDF.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use lopdf::content::Content;
use lopdf::{Dictionary, Document};
use pdf_inspector::{
    MarkdownOptions, OCR_REASON_INVISIBLE_TEXT_LAYER, OCR_REASON_SUSPECTED_GARBLED_TEXT, PageMarkdown, PageRotation,
    PdfError, TextItem,
};
use regex::Regex;

use super::drawing::Drawing;
use super::paint::{Paint, paint_of};
use super::spacing::with_explicit_gaps;

const WORD_JOINER: char = '\u{2060}';

pub struct SourcePage {
    pub markdown: String,
    /// Whether it is a scan, or has text that cannot be decoded.
    pub is_partial: bool,
    pub items: Vec<TextItem>,
    pub drawing: Drawing,
}

/// What each page paints, and the file with its gaps made explicit.
fn prepare(bytes: &[u8]) -> lopdf::Result<(Vec<Paint>, Cow<'_, [u8]>)> {
    let (mut document, mut paints, mut is_rewritten) = (Document::load_mem(bytes)?, Vec::new(), false);
    for page in document.get_pages().into_values() {
        let operations = document.get_and_decode_page_content(page)?.operations;
        let is_composite = |font: &Dictionary| font.get(b"Subtype").is_ok_and(|kind| *kind == "Type0".into());
        let fonts = document.get_page_fonts(page)?.into_iter().filter(|(_, font)| is_composite(font));
        let two_byte_fonts = fonts.map(|(name, _)| name).collect();
        paints.push(paint_of(&operations, &two_byte_fonts, &document, page));
        if let Some(operations) = with_explicit_gaps(operations, &two_byte_fonts) {
            document.change_page_content(page, Content { operations }.encode()?)?;
            is_rewritten = true;
        }
    }
    let mut file = Cow::from(bytes);
    if is_rewritten {
        file = Vec::new().into();
        document.save_to(file.to_mut())?;
    }
    Ok((paints, file))
}

/// The library gives up a page for a large picture, or for a few signs that it cannot decode, such as bullets. Text in a
/// wrong encoding has no such signs, or is made of them.
fn is_readable(page: &PageMarkdown, items: &[TextItem]) -> bool {
    static UNDECODED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{Co}\p{Cc}\u{fffd}]").unwrap());
    match page.ocr_reason.as_deref() {
        Some(OCR_REASON_INVISIBLE_TEXT_LAYER) => false,
        Some(OCR_REASON_SUSPECTED_GARBLED_TEXT) => {
            let text = items.iter().map(|item| &item.text).join("");
            (1..text.len() / 10).contains(&UNDECODED.find_iter(&text).count())
        }
        _ => true,
    }
}

pub fn markdown_of(items: Vec<TextItem>, base_font_size: Option<f32>) -> String {
    // The library takes any bare number near the page's edge for the page's number, and drops it.
    let keep = |mut item: TextItem| {
        item.text.extend(item.text.trim().parse::<u16>().ok().map(|_| WORD_JOINER));
        item
    };
    let options = MarkdownOptions { base_font_size, strip_headers_footers: false, ..Default::default() };
    pdf_inspector::to_markdown_from_items(items.into_iter().map(keep).collect(), options).replace(WORD_JOINER, "")
}

pub fn pages_of(bytes: &[u8]) -> Result<Vec<SourcePage>, PdfError> {
    // The library mends some damaged files, which are then read without their lines.
    let (paints, bytes) = prepare(bytes).unwrap_or((Vec::new(), bytes.into()));
    let (found, placed) = std::thread::scope(|scope| {
        let placed = scope.spawn(|| pdf_inspector::extract_text_with_positions_and_rotations_mem(&bytes));
        (pdf_inspector::extract_pages_markdown_mem(&bytes, None), placed.join())
    });
    let (items, rotations) = placed.unwrap_or(Err(PdfError::InvalidStructure))?;
    let (mut items, mut paints) = (items.into_iter().into_group_map_by(|item| item.page), paints.into_iter());
    let page = |(number, page): (u32, PageMarkdown)| {
        let items = Some(items.remove(&number).unwrap_or_default())
            .filter(|items| is_readable(&page, items))
            .unwrap_or_default();
        SourcePage {
            markdown: if page.needs_ocr { markdown_of(items.clone(), None) } else { page.markdown },
            is_partial: page.needs_ocr,
            drawing: Drawing::of(
                paints.next().unwrap_or_default(),
                *rotations.get(&number).unwrap_or(&PageRotation::Upright),
            ),
            items,
        }
    };
    Ok((1..).zip(found?.pages).map(page).collect())
}
