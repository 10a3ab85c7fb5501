//! Saved logins.

use axum::Json;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use crate::api::auth::{Caller, Held};
use crate::api::extract::{Body, Deletion, LARGEST_UPLOAD, List, Paging, Path, Query, Text};
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::ids::{ProfileId, SessionId};
use crate::page::StorageState;
use crate::sessions::import_saved_login;
use crate::store::profiles::Profile;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_profile, list_profiles))
        .routes(routes!(get_profile, delete_profile))
        .routes(routes!(export_profile, import_profile))
        .routes(routes!(save_profile))
        .layer(DefaultBodyLimit::max(LARGEST_UPLOAD))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewProfile {
    name: String,
    /// Playwright's storage state, or a browser extension's list of cookies. By default nothing.
    storage_state: Option<Value>,
}

/// Make a profile
#[utoipa::path(post, path = "/profiles", tag = "profiles", request_body = NewProfile, responses((status = 201, body = Profile)))]
async fn create_profile(
    State(app): State<App>,
    caller: Caller,
    Body(new): Body<NewProfile>,
) -> Result<Created<Profile>> {
    let state = new
        .storage_state
        .map(|state| import_saved_login(&state.as_str().map_or_else(|| state.to_string(), Into::into)))
        .transpose()?;
    app.sessions.put_login(&caller.project, None, &new.name, &state.unwrap_or_default()).await.map(created)
}

/// List profiles, newest first
#[utoipa::path(get, path = "/profiles", tag = "profiles", params(Paging), responses((status = 200, body = List<Profile>)))]
async fn list_profiles(
    State(app): State<App>,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Profile>>> {
    Ok(paging.page(app.store.profiles(&caller.project, None, &paging.window::<ProfileId>()?).await?, |profile| {
        profile.id.clone()
    }))
}

#[derive(Serialize, ToSchema)]
struct ProfileWithSites {
    #[serde(flatten)]
    profile: Profile,
    /// The hosts that it has cookies or storage for.
    sites: Vec<String>,
}

/// Get a profile
#[utoipa::path(get, path = "/profiles/{id}", tag = "profiles", params(("id" = ProfileId, Path)), responses((status = 200, body = ProfileWithSites)))]
async fn get_profile(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<ProfileId>,
) -> Result<Json<ProfileWithSites>> {
    let sites = app.sessions.saved_login(&caller.project, &id).await?.sites().into_iter().collect();
    Ok(Json(ProfileWithSites { profile: app.store.profile(&caller.project, &id).await?, sites }))
}

/// Delete a profile
#[utoipa::path(delete, path = "/profiles/{id}", tag = "profiles", params(("id" = ProfileId, Path), Deletion), responses((status = 204)))]
async fn delete_profile(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<ProfileId>,
    Query(deletion): Query<Deletion>,
) -> Result<StatusCode> {
    app.store.release(&caller.project, &[id.as_str()], deletion.force).await?;
    app.store.delete_profile(&caller.project, &id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Export a profile as Playwright's storage state
#[utoipa::path(get, path = "/profiles/{id}/state", tag = "profiles", params(("id" = ProfileId, Path)), responses((status = 200, body = StorageState)))]
async fn export_profile(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<ProfileId>,
) -> Result<Json<StorageState>> {
    app.sessions.exported_login(&caller.project, &id).await.map(Json)
}

/// Replace a profile's contents
///
/// The body may also be a bare list of cookies, as browser extensions export, or a `cookies.txt`.
#[utoipa::path(put, path = "/profiles/{id}/state", tag = "profiles", params(("id" = ProfileId, Path)), request_body = StorageState,
    responses((status = 200, body = Profile)))]
async fn import_profile(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<ProfileId>,
    Text(body): Text,
) -> Result<Json<Profile>> {
    app.sessions.put_login(&caller.project, Some(&id), "", &import_saved_login(&body)?).await.map(Json)
}

/// Give one of the two.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct SaveProfile {
    /// For a new profile.
    name: Option<String>,
    /// A profile to replace.
    profile_id: Option<ProfileId>,
}

/// Save a session's cookies, local storage and IndexedDB as a profile
#[utoipa::path(post, path = "/sessions/{id}/profile", tag = "profiles", params(("id" = SessionId, Path)), request_body = SaveProfile,
    responses((status = 201, body = Profile)))]
async fn save_profile(
    State(app): State<App>,
    Held(session): Held,
    Body(save): Body<SaveProfile>,
) -> Result<Created<Profile>> {
    if save.name.is_some() == save.profile_id.is_some() {
        return Err(Error::invalid("give either a `name` for a new profile or the `profile_id` of one to replace"));
    }
    let _turn = app.sessions.drive(&session).await?;
    app.sessions.save_login(&session, save.profile_id.as_ref(), &save.name.unwrap_or_default()).await.map(created)
}
