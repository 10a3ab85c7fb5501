//! Screenshots and PDFs. Whatever shows a secret is masked before an image leaves this file.

use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use chromiumoxide::cdp::browser_protocol::page::{
    self, CaptureScreenshotFormat, CaptureScreenshotParams, PrintToPdfParams,
};
use serde::Deserialize;
use serde_json::Value;

use super::paint;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::within;
use crate::page::devtools::text;
use crate::page::engine::Engine;
use crate::picture::MOST_PIXELS;

/// Full-page screenshots are cut here, in pixels.
const LONGEST_SIDE: f64 = 16_000.0;

#[derive(Deserialize)]
struct TextBox {
    text: Option<String>,
    r#box: [f64; 4],
}

/// How far the page is scrolled, and how large it is.
#[derive(Default, Deserialize)]
pub struct Extent {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

fn decoded(answer: &Value) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(text(&answer["data"])).map_err(Error::internal)
}

/// The boxes, in the viewport, of the fields that were given a secret and of any text that shows one.
async fn secret_boxes(engine: &Engine) -> Result<Vec<[f64; 4]>> {
    if engine.redactor().is_empty() {
        return Ok(Vec::new());
    }
    let found = engine.call_everywhere::<Vec<TextBox>>("textBoxes", Value::Null).await?;
    let mut boxes = found.missed;
    for (_, placement, texts) in found.answers {
        let secret = texts.iter().filter(|found| found.text.as_ref().is_none_or(|text| engine.redactor().finds(text)));
        boxes.extend(secret.map(|found| placement.apply(found.r#box)));
    }
    Ok(boxes)
}

pub async fn extent(engine: &Engine) -> Result<Extent> {
    engine.tabs.in_time(Duration::from_secs(5), engine.call_main("extent", ())).await
}

/// A JPEG of the viewport, or of the page from its top.
pub async fn screenshot(engine: &Engine, full_page: bool) -> Result<Vec<u8>> {
    let capture = async {
        let tab = engine.main_frame()?;
        let mut request = CaptureScreenshotParams::builder().format(CaptureScreenshotFormat::Jpeg).quality(70);
        let mut shift = [0.0, 0.0];
        if full_page {
            let Extent { x, y, width, height } = extent(engine).await?;
            let width = width.clamp(1.0, LONGEST_SIDE / 2.0);
            let height = height.min(LONGEST_SIDE).min((f64::from(MOST_PIXELS) / width).floor());
            let clip = page::Viewport { x: 0.0, y: 0.0, width, height, scale: 1.0 };
            (request, shift) = (request.clip(clip).capture_beyond_viewport(true), [x, y]);
        }
        // Looked for on both sides of the capture, since the page may move or a secret be typed meanwhile.
        let mut boxes = secret_boxes(engine).await?;
        let jpeg = decoded(&engine.send(&tab, request.build()).await?)?;
        boxes.extend(secret_boxes(engine).await?);
        if boxes.is_empty() {
            return Ok(jpeg);
        }
        let shifted: Vec<_> =
            boxes.iter().map(|[x, y, width, height]| [x + shift[0], y + shift[1], *width, *height]).collect();
        paint::mask(jpeg, shifted).await
    };
    let limit = Duration::from_secs(if full_page { 30 } else { 8 });
    engine.tabs.unless_interrupted(within(limit, "the page was not drawn", capture)).await
}

pub async fn pdf(engine: &Engine) -> Result<Vec<u8>> {
    let print = async {
        if !secret_boxes(engine).await?.is_empty() {
            return Err(Error::conflict(
                ErrorCode::SecretOnPage,
                "this page holds a secret, which a PDF cannot mask; take a screenshot",
            ));
        }
        decoded(&engine.send(&*engine.main_frame()?, PrintToPdfParams::builder().print_background(true).build()).await?)
    };
    engine.tabs.unless_interrupted(within(Duration::from_secs(60), "the page was not printed", print)).await
}
