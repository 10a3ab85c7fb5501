//! Vaults. Secrets go in and never come out.

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use crate::api::auth::Caller;
use crate::api::extract::{Body, Deletion, List, Paging, Path, Query};
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::ids::{ItemId, VaultId};
use crate::store::vaults::{Vault, VaultItem};
use crate::vault::{NewCard, NewCredential, NewSecret};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_vault, list_vaults))
        .routes(routes!(get_vault, delete_vault))
        .routes(routes!(put_credential))
        .routes(routes!(put_card))
        .routes(routes!(put_secret))
        .routes(routes!(list_items))
        .routes(routes!(delete_item))
}

/// The vault that the path names, for a caller who owns it.
impl FromRequestParts<App> for Vault {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let caller = Caller::from_request_parts(parts, app).await?;
        let Path(id) = Path::<VaultId>::from_request_parts(parts, app).await?;
        app.store.vault(&caller.project, &id).await
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewVault {
    name: String,
}

/// Make a vault
#[utoipa::path(post, path = "/vaults", tag = "vaults", request_body = NewVault, responses((status = 201, body = Vault)))]
async fn create_vault(State(app): State<App>, caller: Caller, Body(new): Body<NewVault>) -> Result<Created<Vault>> {
    app.vaults.add_vault(&caller.project, &new.name).await.map(created)
}

/// List vaults, newest first
#[utoipa::path(get, path = "/vaults", tag = "vaults", params(Paging), responses((status = 200, body = List<Vault>)))]
async fn list_vaults(
    State(app): State<App>,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Vault>>> {
    Ok(paging.page(app.store.vaults(&caller.project, &paging.window::<VaultId>()?).await?, |vault| vault.id.clone()))
}

/// Get a vault
#[utoipa::path(get, path = "/vaults/{id}", tag = "vaults", params(("id" = VaultId, Path)), responses((status = 200, body = Vault)))]
async fn get_vault(vault: Vault) -> Json<Vault> {
    Json(vault)
}

/// Delete a vault and all in it
#[utoipa::path(delete, path = "/vaults/{id}", tag = "vaults", params(("id" = VaultId, Path), Deletion), responses((status = 204)))]
async fn delete_vault(
    State(app): State<App>,
    caller: Caller,
    vault: Vault,
    Query(deletion): Query<Deletion>,
) -> Result<StatusCode> {
    app.store.release(&caller.project, &[vault.id.as_str()], deletion.force).await?;
    app.store.delete_vault(&vault.id).await.map(|()| StatusCode::NO_CONTENT)
}

/// Save a login
#[utoipa::path(post, path = "/vaults/{id}/credentials", tag = "vaults", params(("id" = VaultId, Path)), request_body = NewCredential,
    responses((status = 201, body = VaultItem)))]
async fn put_credential(
    State(app): State<App>,
    vault: Vault,
    Body(new): Body<NewCredential>,
) -> Result<Created<VaultItem>> {
    app.vaults.put_credential(&vault.id, new).await.map(created)
}

/// Save a card
#[utoipa::path(post, path = "/vaults/{id}/cards", tag = "vaults", params(("id" = VaultId, Path)), request_body = NewCard,
    responses((status = 201, body = VaultItem)))]
async fn put_card(State(app): State<App>, vault: Vault, Body(new): Body<NewCard>) -> Result<Created<VaultItem>> {
    app.vaults.put_card(&vault.id, new).await.map(created)
}

/// Save a named secret
#[utoipa::path(post, path = "/vaults/{id}/secrets", tag = "vaults", params(("id" = VaultId, Path)), request_body = NewSecret,
    responses((status = 201, body = VaultItem)))]
async fn put_secret(State(app): State<App>, vault: Vault, Body(new): Body<NewSecret>) -> Result<Created<VaultItem>> {
    app.vaults.put_secret(&vault.id, new).await.map(created)
}

/// List what a vault holds, without the values
#[utoipa::path(get, path = "/vaults/{id}/items", tag = "vaults", params(("id" = VaultId, Path)), responses((status = 200, body = List<VaultItem>)))]
async fn list_items(State(app): State<App>, vault: Vault) -> Result<Json<List<VaultItem>>> {
    Ok(Json(List::whole(app.store.items(&vault.id).await?)))
}

/// Delete a login, card or secret
#[utoipa::path(delete, path = "/vaults/{id}/items/{item_id}", tag = "vaults", params(("id" = VaultId, Path), ("item_id" = ItemId, Path)),
    responses((status = 204)))]
async fn delete_item(
    State(app): State<App>,
    caller: Caller,
    Path((id, item)): Path<(VaultId, ItemId)>,
) -> Result<StatusCode> {
    app.store.vault(&caller.project, &id).await?;
    app.store.delete_item(&id, &item).await.map(|()| StatusCode::NO_CONTENT)
}
