//! Seeing and operating a session's page.

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::Binary;
use crate::agent::{act_on, suggest};
use crate::api::auth::{Caller, Held};
use crate::api::combined::NewScrape;
use crate::api::extract::{Body, Query, Text};
use crate::api::services::App;
use crate::error::Result;
use crate::executor::by_hand;
use crate::ids::SessionId;
use crate::jobs::{Origin, ScrapeRequest, Scraped};
use crate::page::Cookie;
use crate::sessions::read_saved_login;
use crate::types::{Action, ActionResult, Observation, ObserveOptions};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(observe))
        .routes(routes!(act))
        .routes(routes!(act_on_instruction))
        .routes(routes!(scrape_session))
        .routes(routes!(scrape))
        .routes(routes!(screenshot))
        .routes(routes!(pdf))
        .routes(routes!(get_cookies, put_cookies))
}

/// Observe the page
#[utoipa::path(post, path = "/sessions/{id}/observe", tag = "pages", params(("id" = SessionId, Path)), request_body = ObserveOptions,
    responses((status = 200, body = Observation)))]
async fn observe(
    State(app): State<App>,
    Held(session): Held,
    Body(options): Body<ObserveOptions>,
) -> Result<Json<Observation>> {
    let (_in_use, mut observation) = (session.in_use(), session.page.observer.observe(&options).await?);
    if let Some(instruction) = &options.instruction {
        suggest(&session, &app.runs.models.choose(options.model.as_deref())?, instruction, &mut observation).await?;
    }
    Ok(Json(observation))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Instruction {
    /// What to do, such as "Choose the blue one". It may have a vault's placeholders.
    instruction: String,
    /// By default the service's.
    model: Option<String>,
}

/// Act on an instruction in words
///
/// One model call chooses the actions. They stop at the first that fails, and the result is that of the last.
#[utoipa::path(post, path = "/sessions/{id}/act", tag = "pages", params(("id" = SessionId, Path)), request_body = Instruction,
    responses((status = 200, body = ActionResult)))]
async fn act_on_instruction(
    State(app): State<App>,
    Held(session): Held,
    Body(body): Body<Instruction>,
) -> Result<Json<ActionResult>> {
    let model = app.runs.models.choose(body.model.as_deref())?;
    let (_in_use, _turn) = (session.in_use(), app.sessions.drive(&session).await?);
    act_on(&session, &model, &body.instruction).await.map(Json)
}

/// Perform an action
///
/// An action that did not happen is a 200 with `ok: false`. While a run drives the session, it is a 409.
#[utoipa::path(post, path = "/sessions/{id}/actions", tag = "pages", params(("id" = SessionId, Path)), request_body = Action,
    responses((status = 200, body = ActionResult)))]
async fn act(State(app): State<App>, Held(session): Held, Body(action): Body<Value>) -> Result<Json<ActionResult>> {
    by_hand::act(&app.sessions, &session, &Action::parse(action)?).await.map(Json)
}

/// Read the page as Markdown, and extract from it
#[utoipa::path(post, path = "/sessions/{id}/scrape", tag = "pages", params(("id" = SessionId, Path)), request_body = ScrapeRequest,
    responses((status = 200, body = Scraped)))]
async fn scrape_session(
    State(app): State<App>,
    Held(session): Held,
    origin: Origin,
    Body(request): Body<ScrapeRequest>,
) -> Result<Json<Scraped>> {
    app.runs.scrape_in(&session, &request, &origin).await.map(Json)
}

/// Read a URL as Markdown, and extract from it
#[utoipa::path(post, path = "/scrape", tag = "pages", request_body = NewScrape, responses((status = 200, body = Scraped)))]
async fn scrape(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Body(NewScrape { scrape, session }): Body<NewScrape>,
) -> Result<Json<Scraped>> {
    app.runs.scrape_once(&caller.project, session, &scrape, &origin).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Extent {
    /// The page from its top, up to 16,000 pixels, instead of the viewport.
    full_page: Option<bool>,
}

/// Take a screenshot
#[utoipa::path(get, path = "/sessions/{id}/screenshot", tag = "pages", params(("id" = SessionId, Path), Extent),
    responses((status = 200, body = Binary, content_type = "image/jpeg")))]
async fn screenshot(Held(session): Held, Query(extent): Query<Extent>) -> Result<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "image/jpeg")], session.page.screenshot(extent.full_page == Some(true)).await?))
}

/// Print the page
#[utoipa::path(get, path = "/sessions/{id}/pdf", tag = "pages", params(("id" = SessionId, Path)),
    responses((status = 200, body = Binary, content_type = "application/pdf")))]
async fn pdf(Held(session): Held) -> Result<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "application/pdf")], session.page.pdf().await?))
}

#[derive(Serialize, ToSchema)]
struct Cookies {
    cookies: Vec<Cookie>,
}

/// Get the cookies
#[utoipa::path(get, path = "/sessions/{id}/cookies", tag = "pages", params(("id" = SessionId, Path)), responses((status = 200, body = Cookies)))]
async fn get_cookies(Held(session): Held) -> Result<Json<Cookies>> {
    Ok(Json(Cookies { cookies: session.page.storage.cookies().await? }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Replacing {
    /// Removes all other cookies.
    replace: Option<bool>,
}

/// Set cookies
///
/// The body may also be a bare list, as browser extensions export, or a `cookies.txt`.
#[utoipa::path(put, path = "/sessions/{id}/cookies", tag = "pages", params(("id" = SessionId, Path), Replacing), request_body = Cookies,
    responses((status = 200, body = Cookies)))]
async fn put_cookies(
    State(app): State<App>,
    Held(session): Held,
    Query(mode): Query<Replacing>,
    Text(body): Text,
) -> Result<Json<Cookies>> {
    let (cookies, _turn) = (read_saved_login(&body)?.cookies, app.sessions.drive(&session).await?);
    session.page.storage.set_cookies(cookies, mode.replace == Some(true)).await?;
    get_cookies(Held(session)).await
}
