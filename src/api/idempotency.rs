//! `Idempotency-Key`: a POST that is sent again gets its first answer, and does nothing twice.

use std::io::Seek;

use aho_corasick::AhoCorasick;
use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{FromRequestParts, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures::TryStreamExt;
use sha2::{Digest, Sha256};
use tokio_util::io::ReaderStream;

use super::auth::{Credential, Guest, header_text};
use super::extract::LARGEST_UPLOAD;
use super::services::App;
use super::spool::{SMALL_BODY, Share, broken_body, to_disk};
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::jobs::Origin;
use crate::store::patiently;
use crate::vault::{Cipher, SecretKey};

struct Hashing(Sha256);

impl std::io::Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// The body again, and its hash without any `boundary`.
async fn fingerprint(body: Body, boundary: Option<&str>, hash: Sha256) -> Result<(Body, Vec<u8>)> {
    let marks = AhoCorasick::new(boundary.filter(|mark| !mark.is_empty())).map_err(Error::internal)?;
    let digest = |source: &mut dyn std::io::Read| {
        let mut hashing = Hashing(hash);
        marks
            .try_stream_replace_all_with(source, &mut hashing, |_, _, _| Ok(()))
            .map(|()| hashing.0.finalize().to_vec())
    };
    if body.size_hint().upper().is_some_and(|size| size <= SMALL_BODY) {
        let bytes = to_bytes(body, usize::MAX).await.map_err(broken_body)?;
        return Ok((bytes.clone().into(), digest(&mut &*bytes)?));
    }
    let mut file = to_disk(body.into_data_stream().map_err(broken_body), LARGEST_UPLOAD).await?.into_std().await;
    let print = tokio::task::block_in_place(|| digest(&mut file))?;
    file.rewind()?;
    Ok((Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from(file), 256 << 10)), print))
}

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

    // Requests can hold passwords and answers can hold keys, so both are hidden behind the caller's credential.
    let (Credential::Bearer(secret) | Credential::Cookie(secret)) = &guest.credential;
    let derive = |purpose: &str| SecretKey::derived(&format!("{purpose}\n{secret}\n{name}"), b"");
    let (key, cipher) = (derive("key"), Cipher { current: derive("answer"), earlier: Vec::new() });
    // A form's boundary is new each time that a client builds it.
    let boundary = header_text(&parts.headers, "content-type").and_then(|kind| multer::parse_boundary(kind).ok());
    let hash = SecretKey::deriving(&format!("{}\n{secret}\n{name}", parts.uri));
    let (body, print) = fingerprint(body, boundary.as_deref(), hash).await?;

    let (store, project) = (app.store.clone(), guest.project.clone());
    if let Some(earlier) = store.reserve_key(&project, key.bytes(), print.as_slice(), &app.node.id()).await? {
        if earlier.fingerprint != print.as_slice() {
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
    parts.extensions.insert(Origin { request_key: Some(print.as_slice().into()), traceparent: None });
    // The caller may hang up, and will then come back for the answer.
    let handle = tokio::spawn(async move {
        let _share = parts.extensions.get::<Share>().cloned();
        let (head, body) = next.run(Request::from_parts(parts, body)).await.into_parts();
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
