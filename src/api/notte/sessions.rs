//! Sessions, their cookies and their replays.

use axum::Json;
use axum::extract::State;
use serde_json::{Value, json};

use super::options::session_options;
use super::steps::executed_step;
use super::wire::{Answer, Pages, success};
use crate::api::auth::{Caller, Held};
use crate::api::extract::{Body, Path, Query, Text};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::api::v1::{Session, har_of};
use crate::error::Result;
use crate::ids::SessionId;
use crate::sessions::{Bodies, read_saved_login};
use crate::store::sessions::SessionRow;

fn shape(caller: &Caller, row: SessionRow) -> Result<Value> {
    let session = Session::shown_to(caller, row)?;
    let (status, reason) = match session.close_reason.as_deref() {
        None => ("active", None),
        Some("closed" | "run_finished") => ("closed", Some("manual")),
        Some(limit @ ("idle_timeout" | "max_duration")) => ("timed_out", Some(limit)),
        Some(_) => ("error", Some("error")),
    };
    let settings = &session.settings;
    Ok(json!({
        "session_id": session.id, "status": status, "close_reason": reason,
        "error": session.close_reason.as_ref().filter(|_| status == "error"),
        "created_at": session.created_at, "closed_at": session.closed_at,
        "last_accessed_at": session.closed_at.unwrap_or_else(chrono::Utc::now),
        "idle_timeout_minutes": settings.idle_timeout_seconds.div_ceil(60),
        "max_duration_minutes": settings.max_duration_seconds.div_ceil(60),
        "viewer_url": session.viewer_url, "cdp_url": session.cdp_url,
        "proxies": settings.proxy.is_some(), "solve_captchas": false, "browser_type": "chromium",
        "user_agent": settings.user_agent, "viewport_width": settings.viewport.width, "viewport_height": settings.viewport.height,
    }))
}

pub async fn start(State(app): State<App>, caller: Caller, Body(start): Body<Value>) -> Answer {
    shape(&caller, app.sessions.open(&caller.project, session_options(&start)?).await?.row.clone()).map(Json)
}

pub async fn status(State(app): State<App>, caller: Caller, Path(id): Path<SessionId>) -> Answer {
    let mut shaped = shape(&caller, app.store.session(&caller.project, &id).await?)?;
    if let Ok(session) = app.sessions.live(&caller.project, &id).await {
        let mut steps = session.actions_since(0).into_iter().filter_map(executed_step).collect();
        session.page.redactor.json(&mut steps);
        shaped["steps"] = steps;
    }
    Ok(Json(shaped))
}

/// The whole log is one batch, a HAR file.
pub async fn network_logs(State(app): State<App>, caller: Caller, Path(id): Path<SessionId>) -> Answer {
    app.store.session(&caller.project, &id).await?;
    let log = app.sessions.request_log(&id, Bodies::All).await?;
    let size = tokio::task::block_in_place(|| har_of(&log).to_string().len());
    let url = format!(
        "{}/v1/sessions/{id}/har?token={}",
        caller.base_url,
        caller.token(id.as_str(), Rights::Log).unwrap_or_default()
    );
    let batch = json!({"key": format!("{id}.har"), "size": size, "download_url": url});
    Ok(Json(json!({"session_id": id, "format": "har", "batches": [batch], "total_batch_count": 1})))
}

/// The SDK raises on any status but `closed`, so the real cause is only in `close_reason`.
pub async fn stop(State(app): State<App>, caller: Caller, Path(id): Path<SessionId>) -> Answer {
    app.sessions.close(&caller.project, &id).await?;
    let mut session = status(State(app), caller, Path(id)).await?;
    session["status"] = "closed".into();
    Ok(session)
}

pub async fn list(State(app): State<App>, caller: Caller, Query(pages): Query<Pages>) -> Answer {
    let active = pages.only_active.unwrap_or(true).then_some(true);
    pages.answer(app.store.sessions(&caller.project, active, &pages.window()?).await?, |row| shape(&caller, row))
}

pub async fn debug(State(app): State<App>, caller: Caller, Path(id): Path<SessionId>) -> Answer {
    let session = Session::shown_to(&caller, app.store.session(&caller.project, &id).await?)?;
    let token = caller.token(id.as_str(), Rights::View).unwrap_or_default();
    let live = format!("{}/v1/sessions/{id}/live?token={token}", caller.socket_url());
    let sockets = json!({"cdp": session.cdp_url.unwrap_or_default(), "recording": live, "logs": live});
    Ok(Json(json!({"debug_url": session.viewer_url, "ws": sockets, "tabs": []})))
}

pub async fn offset(Held(session): Held) -> Json<Value> {
    Json(json!({"offset": session.actions_so_far()}))
}

pub async fn cookies(Held(session): Held) -> Answer {
    Ok(Json(json!({"cookies": session.page.storage.cookies().await?})))
}

pub async fn set_cookies(State(app): State<App>, Held(session): Held, Text(body): Text) -> Answer {
    let _turn = app.sessions.drive(&session).await?;
    session.page.storage.set_cookies(read_saved_login(&body)?.cookies, false).await.map(|()| success())
}

pub async fn replay(State(app): State<App>, caller: Caller, Path(id): Path<SessionId>) -> Answer {
    app.runs.replay_of_session(&caller.project, &id).await?;
    let token = caller.token(id.as_str(), Rights::View).unwrap_or_default();
    Ok(Json(json!({"mp4_url": format!("{}/v1/sessions/{id}/replay.mp4?token={token}", caller.base_url)})))
}
