//! The request log of a session or a run. It holds more than pages show, so no link opens it.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::har::har_of;
use crate::api::auth::{Caller, Guest};
use crate::api::extract::{List, Paging, Path, Query};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::ids::{RunId, SessionId};
use crate::page::LogExport;
use crate::sessions::Bodies;
use crate::types::LoggedRequest;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(list_session_requests))
        .routes(routes!(session_request_body))
        .routes(routes!(session_har))
        .routes(routes!(list_run_requests))
        .routes(routes!(run_request_body))
        .routes(routes!(run_har))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    url_contains: Option<String>,
    /// Only writes, or only the others.
    write: Option<bool>,
    /// Only those whose JSON was kept, or only the others.
    has_body: Option<bool>,
}

async fn session_log(app: &App, guest: &Guest, id: &SessionId, bodies: Bodies) -> Result<LogExport> {
    app.store.session(&guest.project, id).await?;
    app.sessions.request_log(id, bodies).await
}

async fn run_log(app: &App, caller: &Caller, id: &RunId, bodies: Bodies) -> Result<LogExport> {
    let Some(session) = caller.run(id, Rights::View).await?.session_id else { return Ok(LogExport::default()) };
    let mut log = app.sessions.request_log(&session, bodies).await?;
    log.requests.retain(|request| request.run_id.as_ref() == Some(id));
    Ok(log)
}

fn listed(log: LogExport, filter: &Filter, paging: &Paging) -> Result<Json<List<LoggedRequest>>> {
    let after: u64 = paging.cursor()?.unwrap_or(0);
    let is_wanted = |request: &LoggedRequest| {
        request.number > after
            && filter.url_contains.as_ref().is_none_or(|part| request.url.contains(part))
            && filter.write.is_none_or(|wanted| request.write.is_some() == wanted)
            && filter.has_body.is_none_or(|wanted| request.has_body == wanted)
    };
    let items = log.requests.into_iter().filter(is_wanted).take(paging.limit()? as usize).collect();
    Ok(paging.page(items, |request| request.number))
}

fn body(mut log: LogExport, number: u64) -> Result<Response> {
    let json = log.bodies.remove(&number).filter(|_| log.requests.iter().any(|request| request.number == number));
    let json =
        json.ok_or_else(|| Error::not_found(format!("JSON for request {number}; `has_body` says which have it")))?;
    Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
}

async fn har(log: LogExport, name: &str) -> Result<Response> {
    let har = tokio::task::spawn_blocking(move || har_of(&log).to_string()).await?;
    let disposition = format!("attachment; filename=\"{name}.har\"");
    Ok(([(header::CONTENT_TYPE, "application/json"), (header::CONTENT_DISPOSITION, &disposition)], har).into_response())
}

/// List a session's requests, in order
#[utoipa::path(get, path = "/sessions/{id}/requests", tag = "requests", params(("id" = SessionId, Path), Filter, Paging),
    responses((status = 200, body = List<LoggedRequest>)))]
async fn list_session_requests(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<SessionId>,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<LoggedRequest>>> {
    listed(session_log(&app, &caller, &id, Bodies::None).await?, &filter, &paging)
}

/// Get the JSON that a request of a session loaded
#[utoipa::path(get, path = "/sessions/{id}/requests/{number}/body", tag = "requests",
    params(("id" = SessionId, Path), ("number" = u64, Path)), responses((status = 200, body = Value)))]
async fn session_request_body(
    State(app): State<App>,
    caller: Caller,
    Path((id, number)): Path<(SessionId, u64)>,
) -> Result<Response> {
    body(session_log(&app, &caller, &id, Bodies::Of(number)).await?, number)
}

/// Get a session's requests as a HAR file
#[utoipa::path(get, path = "/sessions/{id}/har", tag = "requests", params(("id" = SessionId, Path)), responses((status = 200, body = Object)))]
async fn session_har(State(app): State<App>, guest: Guest, Path(id): Path<SessionId>) -> Result<Response> {
    guest.reach_session(&id, Rights::Log).await?;
    har(session_log(&app, &guest, &id, Bodies::All).await?, id.as_str()).await
}

/// List a run's requests, in order
#[utoipa::path(get, path = "/runs/{id}/requests", tag = "requests", params(("id" = RunId, Path), Filter, Paging),
    responses((status = 200, body = List<LoggedRequest>)))]
async fn list_run_requests(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<RunId>,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<LoggedRequest>>> {
    listed(run_log(&app, &caller, &id, Bodies::None).await?, &filter, &paging)
}

/// Get the JSON that a request of a run loaded
#[utoipa::path(get, path = "/runs/{id}/requests/{number}/body", tag = "requests",
    params(("id" = RunId, Path), ("number" = u64, Path)), responses((status = 200, body = Value)))]
async fn run_request_body(
    State(app): State<App>,
    caller: Caller,
    Path((id, number)): Path<(RunId, u64)>,
) -> Result<Response> {
    body(run_log(&app, &caller, &id, Bodies::Of(number)).await?, number)
}

/// Get a run's requests as a HAR file
#[utoipa::path(get, path = "/runs/{id}/har", tag = "requests", params(("id" = RunId, Path)), responses((status = 200, body = Object)))]
async fn run_har(State(app): State<App>, caller: Caller, Path(id): Path<RunId>) -> Result<Response> {
    har(run_log(&app, &caller, &id, Bodies::All).await?, id.as_str()).await
}
