//! Passing a request to the node that holds its session, or that has room for one. That node checks the
//! caller's own credentials, so nodes need no trust in each other.

use axum::body::Body;
use axum::extract::{OriginalUri, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hyper::upgrade::OnUpgrade;

use super::extract::LARGEST_JSON;
use super::services::App;
use super::spool::broken_body;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::ids::SessionId;

const FORWARDED: &str = "x-errand-forwarded";
const NEEDS_ROOM: [&str; 4] = ["/v1/sessions", "/v1/scrape", "/notte/sessions/start", "/notte/scrape"];

pub async fn to_right_node(
    State(app): State<App>,
    OriginalUri(uri): OriginalUri,
    request: Request,
    next: Next,
) -> Result<Response> {
    if request.headers().contains_key(FORWARDED) {
        return Ok(next.run(request).await);
    }
    let session = match uri.path().split('/').collect::<Vec<_>>()[..] {
        ["", "v1", "runs", run, "requests" | "har", ..] if let Ok(run) = run.parse() => {
            app.store.session_of_run(&run).await?
        }
        ref segments => segments.iter().find_map(|segment| segment.parse::<SessionId>().ok()),
    };
    if let Some(session) = session.filter(|session| !app.sessions.holds(session))
        && let Some(node) = app.store.other_holder(&session, &app.node.id()).await?
    {
        let (mut parts, body) = request.into_parts();
        let body = (parts.method != Method::GET).then(|| reqwest::Body::wrap_stream(body.into_data_stream()));
        return tokio::select! {
            response = send(&app, format!("{node}{uri}"), &mut parts, body) => response.map_err(|cause| unreachable(&cause)),
            () = lease_lost(&app, &node) => Err(outcome_unknown()),
        };
    }
    if request.method() != Method::POST || !NEEDS_ROOM.contains(&uri.path()) || app.sessions.free_slots() > 0 {
        return Ok(next.run(request).await);
    }
    let (mut parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, LARGEST_JSON).await.map_err(broken_body)?;
    for node in app.store.nodes_with_room(&app.node.id()).await? {
        let response = tokio::select! {
            response = send(&app, format!("{node}{uri}"), &mut parts, Some(body.clone().into())) => response.ok(),
            () = lease_lost(&app, &node) => None,
        };
        if let Some(response) = response.filter(|response| !matches!(response.status().as_u16(), 429 | 503)) {
            return Ok(response);
        }
    }
    Ok(next.run(Request::from_parts(parts, body.into())).await)
}

/// A stalled node keeps its connections open, so only its lease says that no answer will come.
async fn lease_lost(app: &App, node: &String) {
    loop {
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        if app.store.node_urls().await.is_ok_and(|living| !living.contains(node)) {
            return;
        }
    }
}

/// Only a request that never left may be said to be safe to repeat.
fn unreachable(cause: &reqwest::Error) -> Error {
    if cause.is_connect() {
        return Error::new(
            Kind::Unavailable,
            ErrorCode::NodeUnreachable,
            "the node that holds this session cannot be reached",
        );
    }
    outcome_unknown()
}

fn outcome_unknown() -> Error {
    Error::upstream(
        ErrorCode::OutcomeUnknown,
        "the node that holds this session stopped answering; the call may have had its effect",
    )
}

async fn send(app: &App, url: String, parts: &mut Parts, body: Option<reqwest::Body>) -> reqwest::Result<Response> {
    let mut request =
        app.http.request(parts.method.clone(), url).headers(parts.headers.clone()).header(FORWARDED, "1").build()?;
    request.headers_mut().remove(header::EXPECT);
    *request.body_mut() = body;
    let answer = app.http.execute(request).await?;
    let (status, headers) = (answer.status(), answer.headers().clone());
    let Some(caller) = parts.extensions.remove::<OnUpgrade>().filter(|_| status == StatusCode::SWITCHING_PROTOCOLS)
    else {
        return Ok((status, headers, Body::from_stream(answer.bytes_stream())).into_response());
    };
    tokio::spawn(async move {
        if let (Ok(caller), Ok(mut holder)) = tokio::join!(caller, answer.upgrade()) {
            let _ = tokio::io::copy_bidirectional(&mut hyper_util::rt::TokioIo::new(caller), &mut holder).await;
        }
    });
    Ok((status, headers).into_response())
}
