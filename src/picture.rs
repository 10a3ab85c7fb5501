//! Decoding and encoding screenshots, off the async runtime and a few at a time.

use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, RgbImage};
use tokio::sync::Semaphore;

use crate::error::{Error, Result};

/// The most in a screenshot: a page of the default width, 16,000 pixels tall.
pub const MOST_PIXELS: u32 = 1280 * 16_000;
/// Text stays legible at a third of the JPEG's bytes; see docs/benchmarks.md. Higher efforts save little.
const WEBP_QUALITY: f32 = 8.0;
const WEBP_EFFORT: i32 = 2;
static WORKERS: Semaphore = Semaphore::const_new(2);

async fn convert(work: impl FnOnce() -> Result<Vec<u8>> + Send + 'static) -> Result<Vec<u8>> {
    let turn = WORKERS.acquire().await;
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    })
    .await?
}

fn from_jpeg(jpeg: &[u8]) -> Result<RgbImage> {
    Ok(image::load_from_memory_with_format(jpeg, ImageFormat::Jpeg).map_err(Error::internal)?.into_rgb8())
}

pub fn to_jpeg(image: &RgbImage) -> Result<Vec<u8>> {
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 75).encode_image(image).map_err(Error::internal)?;
    Ok(jpeg)
}

pub async fn repaint(jpeg: Vec<u8>, paint: impl FnOnce(&mut RgbImage) + Send + 'static) -> Result<Vec<u8>> {
    convert(move || {
        let mut image = from_jpeg(&jpeg)?;
        paint(&mut image);
        to_jpeg(&image)
    })
    .await
}

/// A WebP with as many pixels, so that elements' boxes still fit it.
pub async fn compact(jpeg: Vec<u8>) -> Result<Vec<u8>> {
    convert(move || {
        let image = from_jpeg(&jpeg)?;
        let mut config = webp::WebPConfig::new().map_err(|()| Error::internal("libwebp has no settings"))?;
        (config.quality, config.method) = (WEBP_QUALITY, WEBP_EFFORT);
        let encoded = webp::Encoder::from_rgb(&image, image.width(), image.height()).encode_advanced(&config);
        Ok(encoded.map_err(|why| Error::internal(format!("libwebp failed: {why:?}")))?.to_vec())
    })
    .await
}

/// For a JPEG, or what `compact` has made of one.
pub async fn as_jpeg(stored: Vec<u8>) -> Result<Vec<u8>> {
    if image::guess_format(&stored).ok() == Some(ImageFormat::Jpeg) {
        return Ok(stored);
    }
    convert(move || {
        let decoded = webp::Decoder::new(&stored).decode();
        let image = decoded.and_then(|pixels| RgbImage::from_raw(pixels.width(), pixels.height(), pixels.to_vec()));
        to_jpeg(&image.ok_or_else(|| Error::internal("a stored picture is damaged"))?)
    })
    .await
}
