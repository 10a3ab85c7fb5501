//! Agents, which are our runs.

use axum::Json;
use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::response::Response;
use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};

use super::steps::{notte_step, notte_steps};
use super::wire::{Answer, Pages, cloud_only, known_model};
use crate::api::auth::{Caller, Guest};
use crate::api::extract::{Body, Path, Query};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::ids::RunId;
use crate::jobs::{Origin, Run};
use crate::json::convert;
use crate::store::runs::{RunRow, RunStatus};
use crate::store::search::RunFilter;

fn shape(row: &RunRow) -> Result<Value> {
    let (run, over) = (Run::try_from(row)?, row.status.is_final());
    let ending = run.conclusion;
    let output =
        ending.output.filter(|_| row.request.get("response_format").is_some()).map(|output| output.to_string());
    let answer = ending.error.map(|error| error.message).or(output).or(ending.answer);
    Ok(json!({
        "agent_id": run.id, "session_id": run.session_id.map(|id| id.to_string()).unwrap_or_default(), "task": run.task,
        "url": row.request["url"], "status": if over { "closed" } else { "active" }, "created_at": run.created_at,
        "closed_at": run.finished_at, "success": over.then_some(run.status == RunStatus::Succeeded),
        "answer": over.then(|| answer.unwrap_or_default()), "verified": ending.verified,
        "question": row.waiting_for.as_ref().map(|waiting| &waiting["question"]),
    }))
}

/// The SDK takes the first `completion` for the end, so there is one only once the run has ended.
async fn with_steps(app: &App, row: &RunRow) -> Result<Value> {
    let (mut agent, steps) = (shape(row)?, app.runs.steps(&row.id, 0, i64::MAX).await?);
    let completion = json!({"type": "completion", "success": agent["success"], "answer": agent["answer"]});
    let last = row.status.is_final().then(|| notte_step(completion, steps.last(), agent["success"] == true));
    agent["steps"] = steps.iter().flat_map(notte_steps).chain(last).collect();
    Ok(agent)
}

pub async fn start(State(app): State<App>, caller: Caller, origin: Origin, Body(start): Body<Value>) -> Answer {
    if !start["notifier_config"].is_null() {
        return Err(cloud_only("notifier_config"));
    }
    let mut request: Value =
        ["task", "url", "session_id", "session_offset", "response_format", "vault_id", "persona_id"]
            .into_iter()
            .map(|field| (field, start[field].clone()))
            .collect();
    request["max_steps"] = start["max_steps"].as_u64().unwrap_or(20).into();
    request["model"] = known_model(&app, &start["reasoning_model"]).into();
    request["vision"] = (start["use_vision"] == false).then_some(false).into();
    shape(&app.runs.submit(&caller.project, &convert(request)?, None, origin).await?).map(Json)
}

pub async fn status(State(app): State<App>, caller: Caller, Path(id): Path<RunId>) -> Answer {
    with_steps(&app, &caller.run(&id, Rights::View).await?).await.map(Json)
}

pub async fn stop(State(app): State<App>, caller: Caller, Path(id): Path<RunId>) -> Answer {
    with_steps(&app, &app.runs.cancel(&caller.project, &id).await?).await.map(Json)
}

/// Notte has no such call. Its body is `{answer}`.
pub async fn answer(State(app): State<App>, caller: Caller, Path(id): Path<RunId>, Body(given): Body<Value>) -> Answer {
    let message = given["answer"].as_str().ok_or_else(|| Error::invalid("missing field `answer`"))?;
    with_steps(&app, &app.runs.resume(&caller.project, &id, convert(json!({"message": message}))?).await?)
        .await
        .map(Json)
}

pub async fn list(State(app): State<App>, caller: Caller, Query(pages): Query<Pages>) -> Answer {
    let active = [RunStatus::Running, RunStatus::Waiting, RunStatus::Queued].map(Some);
    let mut rows = Vec::new();
    for status in if pages.only_active.unwrap_or(true) { &active[..] } else { &[None] } {
        rows.extend(
            app.store
                .runs(&caller.project, &RunFilter { status: *status, ..RunFilter::default() }, &pages.window()?)
                .await?,
        );
    }
    pages.answer(rows, |row| shape(&row))
}

pub async fn logs(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<RunId>,
    upgrade: WebSocketUpgrade,
) -> Result<Response> {
    guest.run(&id, Rights::View).await?;
    Ok(upgrade.on_upgrade(async move |socket| drop(send_log(&app, &guest, id, socket).await)))
}

/// Each step, then the bare status, at which JavaScript stops, then the marker, at which Python does.
async fn send_log(app: &App, guest: &Guest, id: RunId, socket: WebSocket) -> anyhow::Result<()> {
    let (mut sink, incoming) = socket.split();
    // Pings are answered only while the socket is read.
    let events = app.runs.clone().events(guest.project.clone(), id.clone(), 0).take_until(incoming.count());
    let mut events = std::pin::pin!(events);
    while let Some(event) = events.next().await {
        let frames = match &*event.name {
            "step.completed" => notte_steps(&serde_json::from_str(&event.data)?),
            "run.waiting" => {
                let run: Value = serde_json::from_str(&event.data)?;
                let help = |question| notte_step(json!({"type": "help", "reason": question}), None, true);
                run["waiting_for"]["question"].as_str().map(help).into_iter().collect()
            }
            "run.finished" => {
                let agent = with_steps(app, &guest.run(&id, Rights::View).await?).await?;
                let completion = agent["steps"].as_array().and_then(|steps| steps.last()).cloned();
                completion.into_iter().chain([agent.clone(), json!({"status": "agent_stop", "agent": agent})]).collect()
            }
            _ => Vec::new(),
        };
        for frame in frames {
            sink.send(frame.to_string().into()).await?;
        }
    }
    Ok(sink.send(Message::Close(Some(CloseFrame { code: close_code::NORMAL, reason: "".into() }))).await?)
}
