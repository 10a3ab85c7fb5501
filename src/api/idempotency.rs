//! `Idempotency-Key`: a POST that is sent again gets its first answer, and does nothing twice.

use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use super::auth::{Credential, Guest, header_text};
use super::extract::{LARGEST_UPLOAD, unreadable_body};
use super::services::App;
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::jobs::Origin;
use crate::store::patiently;
use crate::vault::{Cipher, SecretKey};

pub async fn replay_or_record(State(app): State<App>, request: Request, next: Next) -> Result<Response> {
    // Signing in has no caller yet to keep an answer for.
    let applies = request.method() == Method::POST && !request.uri().path().ends_with("/login");
    let name = header_text(request.headers(), "idempotency-key").filter(|_| applies);
    let Some(name) = name.map(|name| name.trim().trim_matches('"').to_owned()) else {
        return Ok(next.run(request).await);
    };
    let (mut parts, body) = request.into_parts();
    let guest = Guest::from_request_parts(&mut parts, &app).await?;
    check_range("the length of Idempotency-Key", Some(name.len()), 1..=255)?;
    let body = to_bytes(body, LARGEST_UPLOAD)
        .await
        .map_err(|_| unreadable_body(StatusCode::PAYLOAD_TOO_LARGE, String::new()))?;

    // Requests can hold passwords and answers can hold keys, so both are hidden behind the caller's credential.
    let (Credential::Bearer(secret) | Credential::Cookie(secret)) = &guest.credential;
    let derive = |purpose: &str, input: &[u8]| SecretKey::derived(&format!("{purpose}\n{secret}\n{name}"), input);
    let (key, cipher) = (derive("key", b""), Cipher { current: derive("answer", b""), earlier: Vec::new() });
    // A form's boundary is new each time that a client builds it.
    let boundary = header_text(&parts.headers, "content-type").and_then(|kind| kind.split_once("boundary="));
    let boundary = boundary.and_then(|(_, mark)| regex::bytes::Regex::new(&regex::escape(mark)).ok());
    let print = derive(&parts.uri.to_string(), &boundary.map_or((*body).into(), |mark| mark.replace_all(&body, b"")));

    let (store, project) = (app.store.clone(), guest.project.clone());
    if let Some(earlier) = store.reserve_key(&project, key.bytes(), print.bytes(), &app.node.id()).await? {
        if earlier.fingerprint != print.bytes() {
            return Err(Error {
                code: ErrorCode::IdempotencyKeyReused,
                ..Error::invalid("this Idempotency-Key was used for another request")
            });
        }
        let sealed = earlier.response.ok_or_else(|| {
            Error::conflict(ErrorCode::RequestInFlight, "this request is being handled; try again shortly")
        })?;
        let answer = cipher.open("", &sealed)?;
        let status = StatusCode::from_bytes(&answer[..3]).map_err(Error::internal)?;
        let kind = if status.is_success() { "application/json" } else { "application/problem+json" };
        return Ok((
            status,
            [(header::CONTENT_TYPE.as_str(), kind), ("idempotent-replayed", "true")],
            answer[3..].to_vec(),
        )
            .into_response());
    }
    parts.extensions.insert(Origin { request_key: Some(print.bytes().into()), traceparent: None });
    // The caller may hang up, and will then come back for the answer.
    let handle = tokio::spawn(async move {
        let (head, body) = next.run(Request::from_parts(parts, body.into())).await.into_parts();
        let body = to_bytes(body, usize::MAX).await.map_err(Error::internal)?;
        if matches!(head.status.as_u16(), 429 | 503) {
            tokio::spawn(async move { patiently(|| store.release_key(&project, key.bytes())).await });
        } else {
            let sealed = cipher.seal("", &[head.status.as_str().as_bytes(), &body].concat())?;
            patiently(|| store.record_response(&project, key.bytes(), &sealed)).await?;
        }
        Ok(Response::from_parts(head, Body::from(body)))
    });
    handle.await?
}
