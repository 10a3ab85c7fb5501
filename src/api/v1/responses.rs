//! Answers that several routes give.

use axum::Json;
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::api::auth::header_text;
use crate::error::Result;
use crate::store::Store;
use crate::store::blobs::Blob;

pub type Created<T> = (StatusCode, Json<T>);

pub fn created<T>(resource: T) -> Created<T> {
    (StatusCode::CREATED, Json(resource))
}

/// Bytes.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Binary(#[expect(dead_code, reason = "it only describes a body")] Vec<u8>);

/// A blob, or the one range of it that the request asks for.
pub async fn streamed(store: &Store, blob: &Blob, content_type: &'static str, request: &HeaderMap) -> Result<Response> {
    let size = blob.size;
    let asked = header_text(request, "range").and_then(|range| http_range_header::parse_range_header(range).ok());
    let (status, range) = match asked.filter(|_| size > 0).map(|ranges| ranges.validate(size)) {
        Some(Ok(ranges)) if ranges.len() == 1 => (StatusCode::PARTIAL_CONTENT, *ranges[0].start()..ranges[0].end() + 1),
        Some(Err(_)) => {
            let whole = [(header::CONTENT_RANGE, format!("bytes */{size}"))];
            return Ok((StatusCode::RANGE_NOT_SATISFIABLE, whole).into_response());
        }
        _ => (StatusCode::OK, 0..size),
    };
    let part = (status != StatusCode::OK)
        .then(|| [(header::CONTENT_RANGE, format!("bytes {}-{}/{size}", range.start, range.end - 1))]);
    let always = [(header::CONTENT_TYPE, content_type), (header::ACCEPT_RANGES, "bytes")];
    let length = [(header::CONTENT_LENGTH, range.end - range.start)];
    Ok((status, always, part, length, Body::from_stream(store.read_blob(blob, range).await?)).into_response())
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum TableFormat {
    Json,
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Table {
    /// Default `json`.
    #[param(inline)]
    format: Option<TableFormat>,
}

impl Table {
    pub fn is_csv(&self) -> bool {
        self.format == Some(TableFormat::Csv)
    }
}
