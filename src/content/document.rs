//! The rendered page as Markdown, and a downloaded file as its text.

use super::markdown::to_markdown;
use super::pdf;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::ids::FileId;
use crate::page::{Html, Page, ReadOptions};

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub url: String,
    pub title: String,
    pub markdown: String,
    /// Parts that could not be read, and why.
    pub missing: Vec<String>,
}

impl Document {
    pub async fn of_page(page: &Page, options: &ReadOptions) -> Result<Self> {
        let Html { url, title, markup, missing } = page.observer.html(options).await?;
        let markdown = tokio::task::spawn_blocking(move || to_markdown(&markup)).await??;
        let [url, title, markdown] = [url, title, markdown].map(|text| page.redactor.text(&text).into_owned());
        Ok(Self { url, title, markdown, missing: page.redactor.scrub(missing)? })
    }

    /// For a file that the browser downloaded instead of showing: a PDF, or plain text such as CSV.
    pub async fn of_file(page: &Page, id: &FileId) -> Result<Self> {
        let (name, bytes) = page.downloads.stored(id).await?;
        let unreadable = |why: &str| Error::new(Kind::Invalid, ErrorCode::UnreadableFile, format!("{name} {why}"));
        let text = if bytes.starts_with(b"%PDF") {
            pdf::text_of(bytes, unreadable).await?
        } else {
            String::from_utf8(bytes).map_err(|_| unreadable("is neither a page, a PDF nor UTF-8 text"))?
        };
        if text.trim().is_empty() {
            return Err(unreadable("holds no text; it may be a scan"));
        }
        let markdown = page.redactor.text(&text.trim().replace('\0', "")).into_owned();
        Ok(Self { markdown, title: name, ..Self::default() })
    }
}
