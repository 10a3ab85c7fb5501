//! The caller's project, its keys, and signing in to the viewer.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use crate::api::auth::{Caller, Credential, base_url, cookie_name, header_text, unauthorized};
use crate::api::extract::{Body, List, Path};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::KeyId;
use crate::store::keys::{ApiKey, generate_key};

const SIGNED_IN: Duration = Duration::from_secs(30 * 24 * 3600);

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(get_project))
        .routes(routes!(create_key, list_keys))
        .routes(routes!(revoke_key))
        .routes(routes!(sign_in, sign_out))
}

#[derive(Serialize, ToSchema)]
struct Project {
    name: String,
    /// The key that made this call.
    key_id: KeyId,
    /// Verifies webhooks.
    webhook_secret: String,
    /// Where a provider posts personas' mail and texts. It works until this key is revoked, or the service
    /// drops its present secret key.
    inbound_url: String,
    /// The service's model, if it has one.
    model: Option<String>,
}

/// Get the caller's project
#[utoipa::path(get, path = "/project", tag = "access", responses((status = 200, body = Project)))]
async fn get_project(State(app): State<App>, caller: Caller) -> Result<Json<Project>> {
    Ok(Json(Project {
        name: caller.principal.project_name.clone(),
        key_id: caller.principal.key.clone(),
        webhook_secret: format!("whsec_{}", BASE64_STANDARD.encode(app.store.webhook_key(&caller.project).await?)),
        inbound_url: format!(
            "{}/v1/messages?token={}",
            caller.base_url,
            caller.token("messages", Rights::Deliver).unwrap_or_default()
        ),
        model: app.runs.models.choose(None).ok().map(|model| model.full_name().into()),
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewKey {
    name: String,
}

#[derive(Serialize, ToSchema)]
struct IssuedKey {
    #[serde(flatten)]
    record: ApiKey,
    /// Shown only now.
    key: String,
}

/// Make a key for this project
#[utoipa::path(post, path = "/keys", tag = "access", request_body = NewKey, responses((status = 201, body = IssuedKey)))]
async fn create_key(State(app): State<App>, caller: Caller, Body(new): Body<NewKey>) -> Result<Created<IssuedKey>> {
    let key = generate_key();
    let record = app.store.add_key(&caller.principal.project_name, crate::text::name(&new.name)?, &key, false).await?;
    Ok(created(IssuedKey { record, key }))
}

/// List this project's keys
#[utoipa::path(get, path = "/keys", tag = "access", responses((status = 200, body = List<ApiKey>)))]
async fn list_keys(State(app): State<App>, caller: Caller) -> Result<Json<List<ApiKey>>> {
    Ok(Json(List::whole(app.store.keys(Some(&caller.project)).await?)))
}

/// Revoke a key
///
/// The links and sign-ins made with it end too. A key cannot revoke itself, so a project always keeps one.
#[utoipa::path(delete, path = "/keys/{id}", tag = "access", params(("id" = KeyId, Path)), responses((status = 204)))]
async fn revoke_key(State(app): State<App>, caller: Caller, Path(id): Path<KeyId>) -> Result<StatusCode> {
    if id == caller.principal.key {
        return Err(Error::conflict(ErrorCode::KeyInUse, "this is the key that made the call; revoke it with another"));
    }
    app.store.revoke_key(Some(&caller.project), &id).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SignIn {
    /// An API key, or the code in the link that `errand serve` prints.
    key: String,
}

fn set_cookie(app: &App, headers: &HeaderMap, token: &str, lasts: Duration) -> impl IntoResponse + use<> {
    let cookie = cookie::Cookie::build((cookie_name(headers), token))
        .path("/v1")
        .http_only(true)
        .same_site(cookie::SameSite::Strict)
        .secure(base_url(app, headers).starts_with("https"))
        .max_age(lasts.try_into().unwrap_or_default());
    (StatusCode::NO_CONTENT, [(header::SET_COOKIE, cookie.to_string())])
}

/// Sign in to the viewer
///
/// Sets a cookie that stands for the key, without holding it, for 30 days.
#[utoipa::path(post, path = "/login", tag = "access", security(()), request_body = SignIn, responses((status = 204)))]
async fn sign_in(State(app): State<App>, headers: HeaderMap, Body(given): Body<SignIn>) -> Result<impl IntoResponse> {
    // Another site could otherwise sign a visitor in to its own project.
    if header_text(&headers, "sec-fetch-site").is_some_and(|site| site != "same-origin") {
        return Err(unauthorized("sign in from the viewer itself"));
    }
    let key = match app.store.principal_of_key(given.key.trim()).await? {
        Some(principal) => Some(principal.key),
        None => app.store.end_login(given.key.trim(), true).await?,
    };
    let key = key.ok_or_else(|| unauthorized("this key is wrong or revoked, or this link was already used"))?;
    Ok(set_cookie(&app, &headers, &app.store.add_login(&key, false, SIGNED_IN).await?, SIGNED_IN))
}

/// Sign out of the viewer
#[utoipa::path(delete, path = "/login", tag = "access", responses((status = 204)))]
async fn sign_out(State(app): State<App>, caller: Caller, headers: HeaderMap) -> Result<impl IntoResponse> {
    if let Credential::Cookie(token) = &caller.credential {
        app.store.end_login(token, false).await?;
    }
    Ok(set_cookie(&app, &headers, "", Duration::ZERO))
}
