//! Videos of finished runs and sessions.

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::Binary;
use crate::api::auth::{Guest, header_text};
use crate::api::extract::{List, Path};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::Result;
use crate::ids::{RunId, SessionId};
use crate::jobs::ReplayMark;

const CHUNK: u64 = 1 << 20;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(run_replay)).routes(routes!(replay_marks)).routes(routes!(session_replay))
}

fn video(app: App, owner: String, size: u64, headers: &HeaderMap) -> Response {
    let asked = header_text(headers, "range").and_then(|range| http_range_header::parse_range_header(range).ok());
    let (status, range) = match asked.map(|ranges| ranges.validate(size)) {
        Some(Ok(ranges)) if ranges.len() == 1 => (StatusCode::PARTIAL_CONTENT, ranges[0].clone()),
        Some(Err(_)) => {
            return (StatusCode::RANGE_NOT_SATISFIABLE, [(header::CONTENT_RANGE, format!("bytes */{size}"))])
                .into_response();
        }
        _ => (StatusCode::OK, 0..=size - 1),
    };
    let (first, last) = range.into_inner();
    let part = (status != StatusCode::OK).then(|| [(header::CONTENT_RANGE, format!("bytes {first}-{last}/{size}"))]);
    let chunks = futures::stream::iter((first..=last).step_by(CHUNK as usize)).then(move |start| {
        let (store, owner) = (app.store.clone(), owner.clone());
        async move { store.replay_bytes(&owner, start..=last.min(start + CHUNK - 1)).await }
    });
    let always = [(header::CONTENT_TYPE, "video/mp4"), (header::ACCEPT_RANGES, "bytes")];
    (status, always, part, [(header::CONTENT_LENGTH, last + 1 - first)], axum::body::Body::from_stream(chunks))
        .into_response()
}

/// Get a finished run's video
#[utoipa::path(get, path = "/runs/{id}/replay.mp4", tag = "runs", params(("id" = RunId, Path)),
    responses((status = 200, body = Binary, content_type = "video/mp4"), (status = 206, body = Binary, content_type = "video/mp4")))]
async fn run_replay(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<RunId>,
    headers: HeaderMap,
) -> Result<Response> {
    guest.run(&id, Rights::View).await?;
    let size = app.runs.replay_of_run(&guest.project, &id).await?;
    Ok(video(app, id.to_string(), size, &headers))
}

/// Get where each step starts in a run's video
#[utoipa::path(get, path = "/runs/{id}/replay-marks", tag = "runs", params(("id" = RunId, Path)), responses((status = 200, body = List<ReplayMark>)))]
async fn replay_marks(State(app): State<App>, guest: Guest, Path(id): Path<RunId>) -> Result<Json<List<ReplayMark>>> {
    guest.run(&id, Rights::View).await?;
    Ok(Json(List::whole(app.runs.replay_marks(&guest.project, &id).await?)))
}

/// Get a closed session's video
#[utoipa::path(get, path = "/sessions/{id}/replay.mp4", tag = "sessions", params(("id" = SessionId, Path)),
    responses((status = 200, body = Binary, content_type = "video/mp4"), (status = 206, body = Binary, content_type = "video/mp4")))]
async fn session_replay(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<SessionId>,
    headers: HeaderMap,
) -> Result<Response> {
    guest.reach_session(&id, Rights::View).await?;
    let size = app.runs.replay_of_session(&guest.project, &id).await?;
    Ok(video(app, id.to_string(), size, &headers))
}
