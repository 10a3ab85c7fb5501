//! Opening, listing and closing sessions.

use axum::Json;
use axum::extract::State;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use crate::api::auth::{Caller, Guest};
use crate::api::extract::{Body, List, Paging, Path, Query};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::Result;
use crate::ids::SessionId;
use crate::sessions::{SessionOptions, SessionSettings};
use crate::store::sessions::SessionRow;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(open_session, list_sessions)).routes(routes!(get_session, close_session))
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SessionStatus {
    Active,
    Closed,
}

#[derive(Serialize, ToSchema)]
pub struct Session {
    pub id: SessionId,
    pub status: SessionStatus,
    /// `closed`, `run_finished`, `idle_timeout`, `max_duration`, `browser_crashed`, `out_of_memory`, `shutdown`,
    /// `interrupted` or `profile_not_saved`.
    pub close_reason: Option<String>,
    /// Opens this session in the viewer with no key, with its controls, for 24 hours.
    pub viewer_url: Option<String>,
    /// The same, read-only and fit for an iframe.
    pub embed_url: Option<String>,
    /// For Playwright and Puppeteer, while the session is active.
    pub cdp_url: Option<String>,
    #[serde(flatten)]
    pub settings: SessionSettings,
    pub browser: String,
    pub created_at: DateTime<Utc>,
    pub closed_at: Option<DateTime<Utc>>,
}

impl Session {
    pub fn shown_to(guest: &Guest, row: SessionRow) -> Result<Self> {
        let (id, sockets) = (row.id.as_str(), guest.socket_url());
        let cdp_token = guest.token(id, Rights::Cdp).filter(|_| row.closed_at.is_none());
        Ok(Self {
            status: if row.closed_at.is_none() { SessionStatus::Active } else { SessionStatus::Closed },
            viewer_url: guest.viewer_url("sessions", id, Rights::Control),
            embed_url: guest.viewer_url("sessions", id, Rights::View),
            cdp_url: cdp_token.map(|token| format!("{sockets}/v1/sessions/{id}/cdp?token={token}")),
            id: row.id,
            close_reason: row.close_reason,
            settings: serde_json::from_value(row.settings)?,
            browser: row.browser,
            created_at: row.created_at,
            closed_at: row.closed_at,
        })
    }
}

/// Open a session
///
/// At capacity it waits two seconds for room, and then answers 429.
#[utoipa::path(post, path = "/sessions", tag = "sessions", request_body = SessionOptions, responses((status = 201, body = Session)))]
async fn open_session(
    State(app): State<App>,
    caller: Caller,
    Body(options): Body<SessionOptions>,
) -> Result<Created<Session>> {
    let session = app.sessions.open(&caller.project, options).await?;
    Session::shown_to(&caller, session.row.clone()).map(created)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Filter {
    #[param(inline)]
    status: Option<SessionStatus>,
}

/// List sessions, newest first
#[utoipa::path(get, path = "/sessions", tag = "sessions", params(Filter, Paging), responses((status = 200, body = List<Session>)))]
async fn list_sessions(
    State(app): State<App>,
    caller: Caller,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Session>>> {
    let active = filter.status.map(|status| status == SessionStatus::Active);
    let rows = app.store.sessions(&caller.project, active, &paging.window::<SessionId>()?).await?;
    let sessions = rows.into_iter().map(|row| Session::shown_to(&caller, row)).collect::<Result<_>>()?;
    Ok(paging.page(sessions, |session| session.id.clone()))
}

/// Get a session
#[utoipa::path(get, path = "/sessions/{id}", tag = "sessions", params(("id" = SessionId, Path)), responses((status = 200, body = Session)))]
async fn get_session(State(app): State<App>, guest: Guest, Path(id): Path<SessionId>) -> Result<Json<Session>> {
    guest.reach_session(&id, Rights::View).await?;
    Session::shown_to(&guest, app.store.session(&guest.project, &id).await?).map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Closing {
    /// Also deletes it, with its files, pictures, replay and request log. Its runs stay.
    #[serde(default)]
    #[param(required = false)]
    purge: bool,
}

/// Close a session
///
/// Closing twice is fine. Its files and replay stay, unless it is purged.
#[utoipa::path(delete, path = "/sessions/{id}", tag = "sessions", params(("id" = SessionId, Path), Closing), responses((status = 200, body = Session)))]
async fn close_session(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<SessionId>,
    Query(closing): Query<Closing>,
) -> Result<Json<Session>> {
    app.sessions.close(&caller.project, &id).await?;
    let closed = Session::shown_to(&caller, app.store.session(&caller.project, &id).await?)?;
    if closing.purge {
        app.store.delete_session(&id).await?;
    }
    Ok(Json(closed))
}
