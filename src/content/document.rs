//! The rendered page as Markdown, and a downloaded file as its text.

use super::file_text::FileText;
use super::reader;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::ids::FileId;
use crate::page::{Html, Page, ReadOptions};

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub url: String,
    pub title: String,
    pub markdown: String,
    /// What the Markdown of a page was made of. It is not redacted.
    pub html: String,
    /// Whether a secret was taken out of the Markdown.
    pub had_secret: bool,
    /// Parts that could not be read, and why.
    pub missing: Vec<String>,
    /// Whether a point is known to be the decimal mark.
    pub has_decimal_points: bool,
}

impl Document {
    pub async fn of_page(page: &Page, options: &ReadOptions) -> Result<Self> {
        let Html { url, title, markup, missing } = page.observer.html(options).await?;
        let (markdown, html) = reader::read_page(markup, options.main.then(|| title.clone())).await?;
        let had_secret = page.redactor.finds(&markdown);
        let [url, title, markdown] = [url, title, markdown].map(|text| page.redactor.text(&text).into_owned());
        Ok(Self {
            url,
            title,
            markdown,
            html,
            had_secret,
            missing: page.redactor.scrub(missing)?,
            has_decimal_points: false,
        })
    }

    /// For a file that the browser downloaded instead of showing, or that its session was given.
    pub async fn of_file(page: &Page, id: &FileId) -> Result<Self> {
        let (name, file) = page.downloads.stored(id).await?;
        let unreadable = |why: &str| Error::new(Kind::Invalid, ErrorCode::UnreadableFile, format!("{name} {why}"));
        let url = page.downloads.source_of(id).unwrap_or_default();
        let content_type = page.network.log().header_from(&url, "content-type").unwrap_or_default();
        let FileText { markdown, missing, has_decimal_points } =
            reader::read(file, &name, &content_type, unreadable).await?;
        if markdown.trim().is_empty() && missing.is_empty() {
            return Err(unreadable("holds no text"));
        }
        let markdown = page.redactor.text(&markdown.trim().replace('\0', "")).into_owned();
        Ok(Self { url, markdown, title: name, missing, has_decimal_points, ..Self::default() })
    }
}
