//! What is drawn of a page and its frames, as plain HTML.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::page::deadline::within;
use crate::page::engine::{Engine, FRAME_TIMEOUT, Frame, FrameElement};

/// It may hold secrets, since markup can split one. Whoever makes text of it redacts that.
#[derive(Default)]
pub struct Html {
    pub url: String,
    pub title: String,
    pub markup: String,
    /// Parts that could not be read, and why.
    pub missing: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReadOptions {
    /// Only the main content, which `content` chooses.
    #[serde(skip)]
    pub main: bool,
    /// Opens what is folded in `details`.
    pub unfolds: bool,
    pub marks_records: bool,
    pub selector: Option<String>,
    pub leave_out: Option<String>,
    pub plain_links: bool,
}

/// What tells whether a page is whole yet.
#[derive(Deserialize)]
pub struct PageState {
    pub refresh_seconds: Option<u64>,
    pub is_busy: bool,
    pub has_virtual_rows: bool,
    pub scrolls: bool,
    pub has_scripts: bool,
    /// The addresses of the files that it shows in itself.
    pub embedded: Vec<String>,
    pub has_canvas: bool,
    /// Where the document came from, whatever address its scripts have shown since.
    pub loaded_from: String,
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
    /// A text file that names no encoding, which the browser takes for Latin-1.
    is_misread: bool,
    pieces: Vec<Piece>,
}

pub async fn read_html(engine: &Engine, options: &ReadOptions) -> Result<Html> {
    if let Some(error) = engine.tabs.load_failure(None) {
        return Err(engine.redactor().error(error));
    }
    let mut html = Html::default();
    let reading = async { add_frame(engine, &engine.main_frame()?, options, &mut 0, &mut html).await };
    engine.tabs.in_time(Duration::from_secs(30), reading).await.map(|()| html)
}

async fn add_frame(
    engine: &Engine,
    frame: &Arc<Frame>,
    options: &ReadOptions,
    entered: &mut usize,
    html: &mut Html,
) -> Result<()> {
    let reading = engine.call::<Rendered>(frame, "readPage", options);
    let rendered =
        if frame.depth == 0 { reading.await? } else { within(FRAME_TIMEOUT, "it did not answer", reading).await? };
    if frame.depth == 0 {
        (html.url, html.title) = (rendered.url, rendered.title);
    }
    let whole_frame = ReadOptions { selector: None, ..options.clone() };
    for piece in rendered.pieces {
        match piece {
            Piece::Html(more) if rendered.is_misread => {
                html.markup += str::from_utf8(&encoding_rs::WINDOWS_1252.encode(&more).0).unwrap_or(&more);
            }
            Piece::Html(more) => html.markup += &more,
            Piece::Frame(element) => {
                let added = match engine.enter(frame, element.handle, entered).await {
                    Ok(inner) => Box::pin(add_frame(engine, &inner, &whole_frame, entered, html)).await,
                    Err(error) => Err(error),
                };
                html.missing.extend(added.err().map(|error| format!("frame {:?} was left out: {error}", element.name)));
            }
        }
    }
    Ok(())
}
