//! Videos of finished runs and sessions.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Binary, streamed};
use crate::api::auth::Guest;
use crate::api::extract::{List, Path};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::Result;
use crate::ids::{RunId, SessionId};
use crate::jobs::ReplayMark;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(run_replay)).routes(routes!(replay_marks)).routes(routes!(session_replay))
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
    let video = app.runs.replay_of_run(&guest.project, &id).await?;
    streamed(&app.store, &video, "video/mp4", &headers).await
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
    let video = app.runs.replay_of_session(&guest.project, &id).await?;
    streamed(&app.store, &video, "video/mp4", &headers).await
}
