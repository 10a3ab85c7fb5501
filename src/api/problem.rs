//! Errors as RFC 9457 problems.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Kind};

#[derive(Debug, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail} ({code})")]
pub struct Problem {
    pub r#type: String,
    pub title: String,
    pub status: u16,
    /// What happened and what to try.
    pub detail: String,
    /// Stable, for programs.
    pub code: String,
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match self.kind {
            Kind::Invalid => StatusCode::UNPROCESSABLE_ENTITY,
            Kind::Unauthorized => StatusCode::UNAUTHORIZED,
            Kind::Forbidden => StatusCode::FORBIDDEN,
            Kind::NotFound => StatusCode::NOT_FOUND,
            Kind::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Kind::Conflict | Kind::NotYet => StatusCode::CONFLICT,
            Kind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Kind::Busy => StatusCode::TOO_MANY_REQUESTS,
            Kind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            // A 5xx would say that this service is at fault, and invite a retry of whatever was done.
            Kind::Upstream => StatusCode::FAILED_DEPENDENCY,
            Kind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let problem = Problem {
            r#type: "about:blank".into(),
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            detail: self.message.clone(),
            code: self.code.to_string(),
        };
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], axum::Json(problem)).into_response();
        let extra = match self.kind {
            Kind::Busy | Kind::Unavailable => Some((header::RETRY_AFTER, "2")),
            Kind::Unauthorized => Some((header::WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        response.headers_mut().extend(extra.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response.extensions_mut().insert(self);
        response
    }
}
