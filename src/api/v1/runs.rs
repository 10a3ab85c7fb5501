//! Starting, following and steering runs.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::StreamExt;
use serde::Deserialize;
use serde::de::IgnoredAny;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Binary, Created, Table, created};
use crate::api::auth::{Caller, Guest, header_text};
use crate::api::extract::{Body, LARGEST_JSON, LARGEST_UPLOAD, List, Paging, Path, Query, Text};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::api::spool::too_large;
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::functions::{rows_of, write_csv};
use crate::ids::RunId;
use crate::jobs::{Origin, Run, RunRequest};
use crate::store::runs::{RunRow, RunStatus};
use crate::store::webhooks::Delivery;
use crate::types::{Resumption, Step, ValueSource};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(start_run))
        .layer(DefaultBodyLimit::max(LARGEST_UPLOAD))
        .routes(routes!(get_run, delete_run))
        .routes(routes!(run_events))
        .routes(routes!(list_steps))
        .routes(routes!(step_screenshot))
        .routes(routes!(cancel_run))
        .routes(routes!(pause_run))
        .routes(routes!(resume_run))
        .routes(routes!(download_output))
        .routes(routes!(list_sources))
        .routes(routes!(list_deliveries))
}

/// Whether a password in its task or inputs may not yet be known for one. The model declares it, or it is typed.
fn may_hold_password(run: &Run) -> bool {
    let code = run.conclusion.error.as_ref().map(|error| error.code);
    let is_unread = run.usage.model_calls <= run.plan.is_some().into()
        || matches!(code, Some(ErrorCode::ModelError | ErrorCode::ModelRefused));
    run.status != RunStatus::Succeeded && run.function.as_ref().map_or(is_unread, |call| !call.inputs.is_empty())
}

/// A link shows a run, but not its script or where its webhook goes.
fn for_link(mut run: Run) -> Run {
    if may_hold_password(&run) {
        (run.request["task"], run.task) = ("".into(), String::new());
        run.function.iter_mut().for_each(|call| call.inputs.clear());
    }
    if let Some(request) = run.request.as_object_mut() {
        request.retain(|name, _| !matches!(&**name, "webhook_url" | "script" | "instructions"));
    }
    run
}

pub fn shown_to(guest: &Guest, row: &RunRow) -> Result<Run> {
    let [viewer_url, embed_url] =
        [Rights::Control, Rights::View].map(|rights| guest.viewer_url("runs", row.id.as_str(), rights));
    let run = Run { viewer_url, embed_url, ..row.try_into()? };
    Ok(if guest.scope.is_some() { for_link(run) } else { run })
}

/// Start a run
#[utoipa::path(post, path = "/runs", tag = "runs", request_body = RunRequest, responses((status = 201, body = Run)))]
async fn start_run(State(app): State<App>, caller: Caller, origin: Origin, Text(text): Text) -> Result<Created<Run>> {
    let has_files =
        || serde_json::from_str::<HashMap<String, IgnoredAny>>(&text).is_ok_and(|fields| fields.contains_key("files"));
    if text.len() > LARGEST_JSON && !tokio::task::block_in_place(has_files) {
        return Err(too_large());
    }
    let Body::<RunRequest>(request) = Body::parse(&text)?;
    drop(text);
    shown_to(&caller, &app.runs.submit(&caller.project, &request, None, origin).await?).map(created)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Patience {
    /// Holds the answer for up to this many seconds, until it ends or needs a person.
    #[param(minimum = 0, maximum = 3600)]
    pub wait: Option<f64>,
}

/// Get a run
#[utoipa::path(get, path = "/runs/{id}", tag = "runs", params(("id" = RunId, Path), Patience), responses((status = 200, body = Run)))]
async fn get_run(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<RunId>,
    Query(patience): Query<Patience>,
) -> Result<Json<Run>> {
    check_range("wait", patience.wait, 0.0..=3600.0)?;
    let mut run = guest.run(&id, Rights::View).await?;
    if let Some(seconds) = patience.wait {
        run = app.runs.wait(&guest.project, &id, Duration::from_secs_f64(seconds)).await?;
    }
    shown_to(&guest, &run).map(Json)
}

/// Download a run's output
///
/// As CSV, it is the output's longest list, or else the output as one row.
#[utoipa::path(get, path = "/runs/{id}/output", tag = "runs", params(("id" = RunId, Path), Table),
    responses((status = 200, content((Object = "application/json"), (String = "text/csv")))))]
async fn download_output(guest: Guest, Path(id): Path<RunId>, Query(table): Query<Table>) -> Result<Response> {
    let output = guest.run(&id, Rights::View).await?.result.map(|mut result| result["output"].take());
    let output = output.filter(|output| !output.is_null()).ok_or_else(|| Error::not_found("output of this run"))?;
    let (kind, ending, content) = tokio::task::block_in_place(|| match table.is_csv() {
        true => write_csv(&rows_of(&output)).map(|csv| ("text/csv; charset=utf-8", "csv", csv)),
        false => Ok(("application/json", "json", serde_json::to_vec_pretty(&output)?)),
    })?;
    let disposition = format!("attachment; filename={id}.{ending}");
    Ok(([(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, &disposition)], content).into_response())
}

/// Delete a finished run
///
/// Its steps, events, screenshots and replay go with it, and its own session with that session's files.
#[utoipa::path(delete, path = "/runs/{id}", tag = "runs", params(("id" = RunId, Path)), responses((status = 204)))]
async fn delete_run(State(app): State<App>, caller: Caller, Path(id): Path<RunId>) -> Result<StatusCode> {
    app.runs.delete(&caller.project, &id).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Resuming {
    /// The last event already read. The `Last-Event-ID` header comes first.
    #[param(minimum = 0)]
    after: Option<i32>,
}

impl Resuming {
    pub(super) fn last_read(&self, headers: &HeaderMap) -> Result<i32> {
        let id = header_text(headers, "last-event-id")
            .map(str::trim)
            .filter(|id| !id.is_empty())
            .map(str::parse)
            .transpose();
        Ok(id.map_err(|_| Error::invalid("Last-Event-ID is not the id of an event"))?.or(self.after).unwrap_or(0))
    }
}

/// Follow a run's events
///
/// Ids are 1, 2, 3… `run.queued`, `run.started`, `run.waiting`, `run.resumed` and, last, `run.finished` carry the
/// Run; `step.completed` a Step; `plan.updated` `{plan}`. `model.waiting`, `model.downgraded` and
/// `model.fallback` have the `model` and a `reason`. After the last event the answer is 204.
#[utoipa::path(get, path = "/runs/{id}/events", tag = "runs", params(("id" = RunId, Path), Resuming),
    responses((status = 200, body = Object, content_type = "text/event-stream"), (status = 204)))]
async fn run_events(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<RunId>,
    Query(query): Query<Resuming>,
    headers: HeaderMap,
) -> Result<Response> {
    let run = guest.run(&id, Rights::View).await?;
    let after = query.last_read(&headers)?;
    if run.status.is_final() && after >= run.last_event {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let events = app.runs.clone().events(guest.project.clone(), id, after).map(move |mut row| {
        if guest.scope.is_some() && row.name.starts_with("run.") {
            row.data = serde_json::json!(serde_json::from_str(&row.data).ok().map(for_link)).to_string();
        }
        Ok::<_, Infallible>(Event::default().id(row.number.to_string()).event(row.name).data(row.data))
    });
    Ok(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

/// List a run's steps, in order
#[utoipa::path(get, path = "/runs/{id}/steps", tag = "runs", params(("id" = RunId, Path), Paging), responses((status = 200, body = List<Step>)))]
async fn list_steps(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<RunId>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Step>>> {
    let run = guest.run(&id, Rights::View).await?;
    let mut steps = app.runs.steps(&id, paging.cursor()?.unwrap_or(0), paging.limit()?).await?;
    // In a caller's session, a prompt tells of earlier runs, actions and files, which this run's link does not open.
    if !run.own_session && guest.scope.as_ref().is_some_and(|scope| scope.resource == id.as_str()) {
        steps.iter_mut().for_each(|step| step.prompt = None);
    }
    if guest.scope.is_some() && may_hold_password(&Run::try_from(&run)?) {
        steps.iter_mut().for_each(|step| (step.prompt, step.reply) = (None, None));
    }
    Ok(paging.page(steps, |step| step.number))
}

/// Get the page as a step found it
#[utoipa::path(get, path = "/runs/{id}/steps/{number}/screenshot", tag = "runs", params(("id" = RunId, Path), ("number" = i32, Path)),
    responses((status = 200, body = Binary, content_type = "image/jpeg")))]
async fn step_screenshot(
    State(app): State<App>,
    guest: Guest,
    Path((id, number)): Path<(RunId, i32)>,
) -> Result<impl IntoResponse> {
    guest.run(&id, Rights::View).await?;
    Ok((
        [(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "private, max-age=600")],
        app.store.screenshot(&id, number).await?,
    ))
}

/// Cancel a run
#[utoipa::path(post, path = "/runs/{id}/cancel", tag = "runs", params(("id" = RunId, Path)), responses((status = 200, body = Run)))]
async fn cancel_run(State(app): State<App>, guest: Guest, Path(id): Path<RunId>) -> Result<Json<Run>> {
    guest.run(&id, Rights::Control).await?;
    shown_to(&guest, &app.runs.cancel(&guest.project, &id).await?).map(Json)
}

/// Pause a run
///
/// It starts no further action, and becomes `waiting`. A person may then drive its session.
#[utoipa::path(post, path = "/runs/{id}/pause", tag = "runs", params(("id" = RunId, Path)), responses((status = 200, body = Run)))]
async fn pause_run(State(app): State<App>, guest: Guest, Path(id): Path<RunId>) -> Result<Json<Run>> {
    guest.run(&id, Rights::Control).await?;
    shown_to(&guest, &app.runs.pause(&guest.project, &id).await?).map(Json)
}

/// Resume a run: approve, reject or answer
#[utoipa::path(post, path = "/runs/{id}/resume", tag = "runs", params(("id" = RunId, Path)), request_body = Resumption,
    responses((status = 200, body = Run)))]
async fn resume_run(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<RunId>,
    Body(answer): Body<Resumption>,
) -> Result<Json<Run>> {
    guest.run(&id, Rights::Control).await?;
    shown_to(&guest, &app.runs.resume(&guest.project, &id, answer).await?).map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
struct SourceFilter {
    /// Only this value, or those inside it.
    pointer: Option<String>,
}

/// List where a run's values came from
#[utoipa::path(get, path = "/runs/{id}/sources", tag = "runs", params(("id" = RunId, Path), SourceFilter), responses((status = 200, body = List<ValueSource>)))]
async fn list_sources(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<RunId>,
    Query(filter): Query<SourceFilter>,
) -> Result<Json<List<ValueSource>>> {
    guest.run(&id, Rights::View).await?;
    let (json, wanted) = (app.store.run_sources(&id).await?, filter.pointer.unwrap_or_default());
    let reading = move || json.map(|json| serde_json::from_slice::<Vec<ValueSource>>(&json)).transpose();
    let mut sources = tokio::task::spawn_blocking(reading).await??.unwrap_or_default();
    sources.retain(|source| {
        source.pointer.strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    });
    Ok(Json(List::whole(sources)))
}

/// List a run's webhook deliveries
#[utoipa::path(get, path = "/runs/{id}/deliveries", tag = "runs", params(("id" = RunId, Path)), responses((status = 200, body = List<Delivery>)))]
async fn list_deliveries(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<RunId>,
) -> Result<Json<List<Delivery>>> {
    caller.run(&id, Rights::View).await?;
    Ok(Json(List::whole(app.store.deliveries(&id).await?)))
}
