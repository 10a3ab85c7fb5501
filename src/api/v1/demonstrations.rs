//! Recording what a person does in a session, and saving it as a function.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use crate::api::auth::{Caller, Held};
use crate::api::extract::Body;
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::executor::demonstration::Watcher;
use crate::functions::Function;
use crate::ids::SessionId;
use crate::jobs::NewFunction;
use crate::sessions::Demonstration;
use crate::types::ActionRecord;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(start_demonstration, get_demonstration, discard_demonstration))
        .routes(routes!(save_demonstration))
}

#[derive(Serialize, ToSchema)]
struct Demonstrated {
    /// The page that it began on.
    url: String,
    /// What has been done so far. A password is its placeholder.
    actions: Vec<ActionRecord>,
}

impl From<&Demonstration> for Demonstrated {
    fn from(Demonstration { url, steps, .. }: &Demonstration) -> Self {
        Self { url: url.clone(), actions: steps.iter().flat_map(|step| step.actions.clone()).collect() }
    }
}

/// Start recording what is done in a session by hand
///
/// Both the live view's input and actions are recorded. One that is under way goes on.
#[utoipa::path(post, path = "/sessions/{id}/demonstration", tag = "functions", params(("id" = SessionId, Path)),
    responses((status = 201, body = Demonstrated)))]
async fn start_demonstration(_: Caller, Held(session): Held) -> Created<Demonstrated> {
    let mut current = session.demonstration.lock().await;
    created(
        (&*current.get_or_insert_with(|| Demonstration { url: session.page.url(), ..Demonstration::default() })).into(),
    )
}

/// Get what has been recorded
#[utoipa::path(get, path = "/sessions/{id}/demonstration", tag = "functions", params(("id" = SessionId, Path)),
    responses((status = 200, body = Demonstrated)))]
async fn get_demonstration(State(app): State<App>, _: Caller, Held(session): Held) -> Result<Json<Demonstrated>> {
    let missing = || Error::not_found("demonstration in this session");
    session.demonstration.lock().await.as_ref().ok_or_else(missing)?;
    let (_turn, mut current) = (app.sessions.drive(&session).await?, session.demonstration.lock().await);
    let shown = current.as_mut().ok_or_else(missing)?;
    Watcher { session: &session, shown }.settle().await?;
    Ok(Json((&*shown).into()))
}

/// Stop recording, and keep nothing
#[utoipa::path(delete, path = "/sessions/{id}/demonstration", tag = "functions", params(("id" = SessionId, Path)),
    responses((status = 204)))]
async fn discard_demonstration(_: Caller, Held(session): Held) -> StatusCode {
    *session.demonstration.lock().await = None;
    StatusCode::NO_CONTENT
}

/// Save what has been recorded as a function
///
/// Passwords that were typed go to the session's vault, or to a new one with the function's name.
#[utoipa::path(post, path = "/sessions/{id}/demonstration/function", tag = "functions", params(("id" = SessionId, Path)),
    request_body = NewFunction, responses((status = 201, body = Function)))]
async fn save_demonstration(
    State(app): State<App>,
    _: Caller,
    Held(session): Held,
    Body(new): Body<NewFunction>,
) -> Result<Created<Function>> {
    app.runs.function_of_demonstration(&session, &new).await.map(created)
}
