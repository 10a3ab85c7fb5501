//! The rendered page as Markdown, and a PDF as its text.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::frames::{FRAME_TIMEOUT, Frame, FrameElement};
use super::{Page, within};
use crate::error::{Error, Result};
use crate::ids::FileId;

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub url: String,
    pub title: String,
    pub markdown: String,
    /// Parts that could not be read, and why.
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReadOptions {
    pub main: bool,
    pub selector: Option<String>,
    pub leave_out: Option<String>,
    pub plain_links: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Piece {
    Html(String),
    Frame(FrameElement),
}

#[derive(Deserialize)]
struct Rendered {
    url: String,
    title: String,
    pieces: Vec<Piece>,
}

fn to_markdown(html: &str) -> std::io::Result<String> {
    use htmd::options::{BulletListMarker, Options};
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        ..Options::default()
    };
    htmd::HtmlToMarkdown::builder().options(options).build().convert(html)
}

impl Page {
    pub async fn read(&self, options: &ReadOptions) -> Result<Document> {
        if let Some(error) = self.load_failure(None) {
            return Err(self.redactor.error(error));
        }
        let (mut document, mut html) = (Document::default(), String::new());
        let reading = async { self.read_html(&self.main_frame()?, options, &mut 0, &mut html, &mut document).await };
        self.unless_interrupted(within(Duration::from_secs(30), "the page did not answer", reading)).await?;
        let markdown = tokio::task::spawn_blocking(move || to_markdown(&html)).await??;
        let [url, title, markdown] =
            [document.url, document.title, markdown].map(|text| self.redactor.text(&text).into_owned());
        Ok(Document { url, title, markdown, missing: self.redactor.scrub(document.missing)? })
    }

    async fn read_html(
        &self,
        frame: &Arc<Frame>,
        options: &ReadOptions,
        entered: &mut usize,
        html: &mut String,
        document: &mut Document,
    ) -> Result<()> {
        let reading = self.call::<Rendered>(frame, "readPage", options);
        let rendered =
            if frame.depth == 0 { reading.await? } else { within(FRAME_TIMEOUT, "it did not answer", reading).await? };
        if frame.depth == 0 {
            (document.url, document.title) = (rendered.url, rendered.title);
        }
        for piece in rendered.pieces {
            match piece {
                Piece::Html(more) => *html += &more,
                Piece::Frame(element) => {
                    let inner = match self.enter(frame, element.handle, entered).await {
                        Ok(inner) => {
                            let whole_frame = ReadOptions { selector: None, ..options.clone() };
                            Box::pin(self.read_html(&inner, &whole_frame, entered, html, document)).await
                        }
                        Err(error) => Err(error),
                    };
                    document
                        .missing
                        .extend(inner.err().map(|error| format!("frame {:?} was left out: {error}", element.name)));
                }
            }
        }
        Ok(())
    }

    /// The text of a file that the browser downloaded instead of showing: a PDF, or plain text such as CSV.
    pub async fn read_file(&self, id: &FileId) -> Result<Document> {
        let (name, bytes) = self.stored_file(id).await?;
        let unreadable =
            |why: &str| Error::new(crate::error::Kind::Invalid, "unreadable_file", format!("{name} {why}"));
        let text = if bytes.starts_with(b"%PDF") {
            crate::content::pdf::text_of(bytes).await?.map_err(unreadable)?
        } else {
            String::from_utf8(bytes).map_err(|_| unreadable("is neither a page, a PDF nor UTF-8 text"))?
        };
        if text.trim().is_empty() {
            return Err(unreadable("holds no text; it may be a scan"));
        }
        Ok(Document {
            markdown: self.redactor.text(&text.trim().replace('\0', "")).into_owned(),
            title: name,
            ..Document::default()
        })
    }
}
