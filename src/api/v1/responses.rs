//! Answers that several routes give.

use axum::Json;
use axum::http::StatusCode;
use utoipa::ToSchema;

pub type Created<T> = (StatusCode, Json<T>);

pub fn created<T>(resource: T) -> Created<T> {
    (StatusCode::CREATED, Json(resource))
}

/// Bytes.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Binary(#[expect(dead_code, reason = "it only describes a body")] Vec<u8>);
