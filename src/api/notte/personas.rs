//! Personas.

use axum::Json;
use axum::extract::State;
use rand::seq::IndexedRandom;
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{Answer, Pages, cloud_only, flag, success};
use crate::api::auth::Caller;
use crate::api::extract::{Body, Query};
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::store::Window;
use crate::store::personas::Persona;
use crate::vault::NewPersona;

fn shape_persona(persona: Persona) -> Result<Value> {
    let email = persona.email.unwrap_or_default();
    Ok(json!({
        "persona_id": persona.id, "status": "active", "first_name": persona.first_name, "last_name": persona.last_name, "email": email,
        "internal_email": email, "vault_id": persona.vault_id, "phone_number": persona.phone, "created_at": persona.created_at,
    }))
}

/// Notte's callers name no persona, so each gets an everyday name.
pub async fn create_persona(State(app): State<App>, caller: Caller, Body(new): Body<Value>) -> Answer {
    if new["create_phone_number"] == true {
        return Err(cloud_only("renting a phone number"));
    }
    if !app.vaults.has_mailbox() {
        return Err(Error::invalid(
            "a persona needs an address; start the service with ERRAND_IMAP_URL and its mailbox",
        ));
    }
    let names = [["Alex", "Robin", "Sam", "Jamie", "Casey"], ["Morgan", "Taylor", "Reed", "Ellis", "Hayes"]];
    let [first_name, last_name] =
        names.map(|names| names.choose(&mut rand::rng()).copied().unwrap_or_default().to_owned());
    shape_persona(
        app.vaults.add_persona(&caller.project, NewPersona { first_name, last_name, email: None, phone: None }).await?,
    )
    .map(Json)
}

pub async fn list_personas(State(app): State<App>, caller: Caller, Query(pages): Query<Pages>) -> Answer {
    pages.answer(app.store.personas(&caller.project, &pages.window()?).await?, shape_persona)
}

pub async fn persona(persona: Persona) -> Answer {
    shape_persona(persona).map(Json)
}

pub async fn delete_persona(State(app): State<App>, caller: Caller, persona: Persona) -> Answer {
    app.store.release(&caller.project, &[persona.id.as_str(), persona.vault_id.as_str()], false).await?;
    app.store.delete_persona(&persona).await.map(|()| success())
}

#[derive(Deserialize)]
pub struct Reading {
    limit: Option<usize>,
    #[serde(default, deserialize_with = "flag")]
    only_unread: Option<bool>,
    /// The greatest age, as Python or ISO 8601 writes it, or in seconds.
    timedelta: Option<String>,
}

fn seconds_of(written: &str) -> Result<i64> {
    let parsed = speedate::Duration::parse_str(written).map(|age| age.signed_total_seconds());
    parsed.or_else(|_| written.parse()).map_err(|_| Error::invalid("`timedelta` is not a duration such as PT5M"))
}

async fn messages(app: &App, persona: &Persona, reading: &Reading, channel: &str) -> Answer {
    let mut messages = app.vaults.inbox(persona, &Window { before: None, limit: 500 }).await?;
    messages.retain(|message| message.channel == channel && !(message.read && reading.only_unread == Some(true)));
    if let Some(most) = reading.timedelta.as_deref().map(seconds_of).transpose()? {
        messages.retain(|message| (chrono::Utc::now() - message.received_at).as_seconds_f64() <= most as f64);
    }
    messages.truncate(reading.limit.unwrap_or(10));
    app.store.mark_read(messages.iter().map(|message| message.id.clone()).collect()).await?;
    let shape = |message: crate::vault::Message| match channel {
        "sms" => {
            json!({"sms_id": message.id, "body": message.text, "sender": message.from, "created_at": message.received_at})
        }
        _ => {
            json!({"email_id": message.id, "subject": message.subject, "sender_email": message.from, "text_content": message.text, "created_at": message.received_at})
        }
    };
    Ok(Json(messages.into_iter().map(shape).collect()))
}

pub async fn emails(State(app): State<App>, persona: Persona, Query(reading): Query<Reading>) -> Answer {
    messages(&app, &persona, &reading, "email").await
}

pub async fn texts(State(app): State<App>, persona: Persona, Query(reading): Query<Reading>) -> Answer {
    messages(&app, &persona, &reading, "sms").await
}
