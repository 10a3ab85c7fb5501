//! Personas and their inboxes.

use axum::Json;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use crate::api::auth::{Caller, Guest};
use crate::api::extract::{Body, Deletion, List, Paging, Path, Query, Text};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::ids::{MessageId, PersonaId};
use crate::store::personas::Persona;
use crate::vault::{InboundMessage, Message, NewPersona, PersonaChange};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_persona, list_personas))
        .routes(routes!(get_persona, change_persona, delete_persona))
        .routes(routes!(list_messages))
        .routes(routes!(receive_message))
}

/// The persona that the path names, for a caller who owns it.
impl FromRequestParts<App> for Persona {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let caller = Caller::from_request_parts(parts, app).await?;
        let Path(id) = Path::<PersonaId>::from_request_parts(parts, app).await?;
        app.store.persona(&caller.project, &id).await
    }
}

/// Make a persona, with its own vault
#[utoipa::path(post, path = "/personas", tag = "personas", request_body = NewPersona, responses((status = 201, body = Persona)))]
async fn create_persona(
    State(app): State<App>,
    caller: Caller,
    Body(new): Body<NewPersona>,
) -> Result<Created<Persona>> {
    app.vaults.add_persona(&caller.project, new).await.map(created)
}

/// List personas, newest first
#[utoipa::path(get, path = "/personas", tag = "personas", params(Paging), responses((status = 200, body = List<Persona>)))]
async fn list_personas(
    State(app): State<App>,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Persona>>> {
    Ok(paging
        .page(app.store.personas(&caller.project, &paging.window::<PersonaId>()?).await?, |persona| persona.id.clone()))
}

/// Get a persona
#[utoipa::path(get, path = "/personas/{id}", tag = "personas", params(("id" = PersonaId, Path)), responses((status = 200, body = Persona)))]
async fn get_persona(persona: Persona) -> Json<Persona> {
    Json(persona)
}

/// Change a persona
#[utoipa::path(patch, path = "/personas/{id}", tag = "personas", params(("id" = PersonaId, Path)), request_body = PersonaChange,
    responses((status = 200, body = Persona)))]
async fn change_persona(
    State(app): State<App>,
    persona: Persona,
    Body(change): Body<PersonaChange>,
) -> Result<Json<Persona>> {
    app.vaults.change_persona(&persona.id, change).await.map(Json)
}

/// Delete a persona with its vault and its messages
#[utoipa::path(delete, path = "/personas/{id}", tag = "personas", params(("id" = PersonaId, Path), Deletion), responses((status = 204)))]
async fn delete_persona(
    State(app): State<App>,
    caller: Caller,
    persona: Persona,
    Query(deletion): Query<Deletion>,
) -> Result<StatusCode> {
    app.store.release(&caller.project, &[persona.id.as_str(), persona.vault_id.as_str()], deletion.force).await?;
    app.store.delete_persona(&persona).await.map(|()| StatusCode::NO_CONTENT)
}

/// List a persona's mail and texts, newest first
#[utoipa::path(get, path = "/personas/{id}/messages", tag = "personas", params(("id" = PersonaId, Path), Paging),
    responses((status = 200, body = List<Message>)))]
async fn list_messages(
    State(app): State<App>,
    persona: Persona,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Message>>> {
    Ok(paging.page(app.vaults.inbox(&persona, &paging.window::<MessageId>()?).await?, |message| message.id.clone()))
}

/// Deliver a mail or text to a persona
///
/// Give a forwarding provider the `inbound_url` of `/v1/project`, which can do nothing else.
#[utoipa::path(post, path = "/messages", tag = "personas",
    request_body(content((InboundMessage = "application/json"), (InboundMessage = "application/x-www-form-urlencoded"))),
    responses((status = 201, body = Message)))]
async fn receive_message(State(app): State<App>, guest: Guest, Text(body): Text) -> Result<Created<Message>> {
    guest.may(Rights::Deliver)?;
    let inbound = match body.trim_start().starts_with('{') {
        true => crate::json::parse(&body)?,
        false => serde_urlencoded::from_str(&body.replace("%00", "").replace('\0', ""))
            .map_err(|why| Error::invalid(format!("the form is not a message: {why}")))?,
    };
    app.vaults.receive(&guest.project, inbound).await.map(created)
}
