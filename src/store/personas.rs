//! Personas and the sealed messages in their inboxes.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::pool::{Store, Window, violates};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{MessageId, PersonaId, ProjectId, VaultId};

#[derive(Clone, Serialize, ToSchema, sqlx::FromRow)]
pub struct Persona {
    pub id: PersonaId,
    pub first_name: String,
    pub last_name: String,
    pub email: Option<String>,
    pub phone: Option<String>,
    /// Where the passwords that it makes are kept.
    pub vault_id: VaultId,
    pub created_at: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct MessageRow {
    pub id: MessageId,
    pub sealed: Vec<u8>,
    pub received_at: DateTime<Utc>,
    pub taken: bool,
}

fn of_taken_address(error: sqlx::Error) -> Error {
    let why = "another persona has this email address or phone number";
    if violates(&error, "personas_project_id_") { Error::conflict(ErrorCode::AddressTaken, why) } else { error.into() }
}

impl Store {
    /// Adds the persona together with its vault.
    pub async fn add_persona(&self, project: &ProjectId, persona: &Persona) -> Result<()> {
        let sql = "WITH vault AS (INSERT INTO vaults (id, project_id, name) VALUES ($3, $2, $4 || ' ' || $5))
                   INSERT INTO personas VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
        let query = sqlx::query(sql).bind(&persona.id).bind(project).bind(&persona.vault_id).bind(&persona.first_name);
        let query = query.bind(&persona.last_name).bind(&persona.email).bind(&persona.phone).bind(persona.created_at);
        query.execute(&self.pool).await.map(drop).map_err(of_taken_address)
    }

    /// Of the email and the phone, an inner `None` removes it.
    pub async fn change_persona(
        &self,
        id: &PersonaId,
        [first_name, last_name]: [Option<String>; 2],
        [email, phone]: [Option<Option<String>>; 2],
    ) -> Result<Persona> {
        let sql = "UPDATE personas SET first_name = coalesce($2, first_name), last_name = coalesce($3, last_name),
                     email = CASE WHEN $4 THEN $5 ELSE email END, phone = CASE WHEN $6 THEN $7 ELSE phone END
                   WHERE id = $1 RETURNING *";
        let query =
            sqlx::query_as(sql).bind(id).bind(first_name).bind(last_name).bind(email.is_some()).bind(email.flatten());
        let changed = query.bind(phone.is_some()).bind(phone.flatten()).fetch_optional(&self.pool).await;
        changed.map_err(of_taken_address)?.ok_or_else(|| Error::not_found(format!("persona {id}")))
    }

    pub async fn persona(&self, project: &ProjectId, id: &PersonaId) -> Result<Persona> {
        let query = sqlx::query_as("SELECT * FROM personas WHERE id = $1 AND project_id = $2").bind(id).bind(project);
        query.fetch_optional(&self.pool).await?.ok_or_else(|| Error::not_found(format!("persona {id}")))
    }

    pub async fn belongs_to_persona(&self, vault: &VaultId) -> Result<bool> {
        let query = sqlx::query_scalar("SELECT EXISTS (SELECT FROM personas WHERE vault_id = $1)");
        Ok(query.bind(vault).fetch_one(&self.pool).await?)
    }

    pub async fn delete_persona(&self, persona: &Persona) -> Result<()> {
        let sql = "WITH gone AS (DELETE FROM personas WHERE id = $1 RETURNING vault_id)
                   DELETE FROM vaults WHERE id IN (SELECT vault_id FROM gone)";
        sqlx::query(sql).bind(&persona.id).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn personas_at(&self, project: &ProjectId, addresses: &[String]) -> Result<Vec<Persona>> {
        let sql = "SELECT * FROM personas WHERE project_id = $1 AND (email = ANY($2) OR phone = ANY($2)) ORDER BY id";
        Ok(sqlx::query_as(sql).bind(project).bind(addresses).fetch_all(&self.pool).await?)
    }

    pub async fn personas(&self, project: &ProjectId, window: &Window) -> Result<Vec<Persona>> {
        let query =
            sqlx::query_as("SELECT * FROM personas WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3");
        Ok(query.bind(project).bind(window.upper_bound()).bind(window.limit).fetch_all(&self.pool).await?)
    }

    pub async fn add_message(&self, persona: &PersonaId, origin: &str, message: &MessageRow) -> Result<()> {
        let query = sqlx::query("INSERT INTO persona_messages VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING");
        let query = query.bind(&message.id).bind(persona).bind(origin).bind(&message.sealed).bind(message.received_at);
        query.execute(&self.pool).await?;
        Ok(())
    }

    pub async fn message_origins(&self, persona: &PersonaId) -> Result<Vec<String>> {
        let query = sqlx::query_scalar("SELECT origin FROM persona_messages WHERE persona_id = $1");
        Ok(query.bind(persona).fetch_all(&self.pool).await?)
    }

    pub async fn messages(&self, persona: &PersonaId, window: &Window) -> Result<Vec<MessageRow>> {
        let sql = "SELECT * FROM persona_messages WHERE persona_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
        Ok(sqlx::query_as(sql)
            .bind(persona)
            .bind(window.upper_bound())
            .bind(window.limit)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn mark_read(&self, messages: Vec<MessageId>) -> Result<()> {
        sqlx::query("UPDATE persona_messages SET taken = true WHERE id = ANY($1)")
            .bind(messages)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// The oldest message since `since` that no run has been given yet.
    pub async fn take_message(&self, persona: &PersonaId, since: DateTime<Utc>) -> Result<Option<MessageRow>> {
        let sql = "UPDATE persona_messages SET taken = true WHERE id = (
                     SELECT id FROM persona_messages WHERE persona_id = $1 AND received_at >= $2 AND NOT taken
                     ORDER BY received_at, id LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING *";
        Ok(sqlx::query_as(sql).bind(persona).bind(since).fetch_optional(&self.pool).await?)
    }
}
