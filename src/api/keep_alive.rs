//! A connection is closed if its request is answered before the body was read, and a client that was not told loses
//! its next request on it.

use std::time::Duration;

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::spool::{SMALL_BODY, Share};
use crate::error::Error;

const SLOWEST_BODY: Duration = Duration::from_secs(60);

/// Reads a small body, from anyone, before any handler can answer, and announces the closing after a refused large one.
pub async fn read_or_close(mut request: Request, next: Next) -> Response {
    let closing = |mut response: Response| {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        response
    };
    match request.body().size_hint().exact() {
        Some(0) => next.run(request).await,
        Some(..=SMALL_BODY) => {
            let (parts, body) = request.into_parts();
            match tokio::time::timeout(SLOWEST_BODY, to_bytes(body, usize::MAX)).await {
                Ok(Ok(bytes)) => next.run(Request::from_parts(parts, Body::from(bytes))).await,
                _ => closing(Error::invalid("the body did not arrive whole").into_response()),
            }
        }
        _ => {
            let share = Share::default();
            request.extensions_mut().insert(share.clone());
            let response = next.run(request).await;
            if response.status().is_success() { response } else { closing(response) }
        }
    }
}
