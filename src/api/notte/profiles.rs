//! Profiles.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{Answer, Pages, success};
use crate::api::auth::{Caller, Held};
use crate::api::extract::{Body, Path, Query};
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::ids::{ProfileId, ProjectId};
use crate::sessions::read_saved_login;
use crate::store::profiles::Profile;

fn shape(profile: Profile) -> Result<Value> {
    Ok(
        json!({"profile_id": profile.id, "name": profile.name, "created_at": profile.created_at, "updated_at": profile.saved_at}),
    )
}

async fn with_sites(app: &App, project: &ProjectId, profile: Profile) -> Answer {
    let sites = app.sessions.saved_login(project, &profile.id).await?.sites();
    let mut shaped = shape(profile)?;
    shaped["persisted_domains"] = json!(sites);
    Ok(Json(shaped))
}

#[derive(Deserialize)]
pub struct Named {
    name: Option<String>,
    profile_id: Option<ProfileId>,
}

pub async fn create(State(app): State<App>, caller: Caller, Body(new): Body<Named>) -> Answer {
    let name = new.name.as_deref().unwrap_or("unnamed");
    shape(app.sessions.put_login(&caller.project, None, name, &Default::default()).await?).map(Json)
}

pub async fn list(
    State(app): State<App>,
    caller: Caller,
    Query(pages): Query<Pages>,
    Query(only): Query<Named>,
) -> Answer {
    pages.answer(app.store.profiles(&caller.project, only.name.as_deref(), &pages.window()?).await?, shape)
}

pub async fn get(State(app): State<App>, caller: Caller, Path(id): Path<ProfileId>) -> Answer {
    with_sites(&app, &caller.project, app.store.profile(&caller.project, &id).await?).await
}

pub async fn delete(State(app): State<App>, caller: Caller, Path(id): Path<ProfileId>) -> Answer {
    app.store.release(&caller.project, &[id.as_str()], false).await?;
    app.store.delete_profile(&caller.project, &id).await.map(|()| success())
}

pub async fn duplicate(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<ProfileId>,
    Body(copy): Body<Named>,
) -> Answer {
    let (project, original) = (&caller.project, app.store.profile(&caller.project, &id).await?);
    let state = app.sessions.saved_login(project, &id).await?;
    with_sites(&app, project, app.sessions.put_login(project, None, &copy.name.unwrap_or(original.name), &state).await?)
        .await
}

pub async fn cookies(State(app): State<App>, caller: Caller, Path(id): Path<ProfileId>) -> Answer {
    Ok(Json(json!({"cookies": app.sessions.exported_login(&caller.project, &id).await?.cookies})))
}

pub async fn set_cookies(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<ProfileId>,
    Body(new): Body<Value>,
) -> Answer {
    let (cookies, appends) = (read_saved_login(&new["cookies"].to_string())?.cookies, new["mode"] == "append");
    let (count, mode) = (cookies.len(), if appends { "append" } else { "replace" });
    app.sessions.put_cookies(&caller.project, &id, &cookies, appends).await?;
    Ok(Json(json!({"success": true, "message": "imported", "cookies_count": count, "mode": mode})))
}

/// With neither a name nor an id, it is saved into the profile that the session began with.
pub async fn save(State(app): State<App>, Held(session): Held, Body(target): Body<Named>) -> Answer {
    let into = target.profile_id.or(session.settings.profile_id.clone().filter(|_| target.name.is_none()));
    if into.is_some() == target.name.is_some() {
        return Err(Error::invalid("give either a `name` or a `profile_id`"));
    }
    let _turn = app.sessions.drive(&session).await?;
    let saved = app.sessions.save_login(&session, into.as_ref(), &target.name.unwrap_or_default()).await?;
    with_sites(&app, &session.project, saved).await
}
