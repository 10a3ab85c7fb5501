//! Projects, their API keys, and the viewer's logins. Only hashes are stored.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::pool::Store;
use crate::error::{Error, Result};
use crate::ids::{KeyId, ProjectId, random_token};

pub const DEFAULT_PROJECT: &str = "default";

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct ApiKey {
    pub id: KeyId,
    pub project: String,
    pub name: String,
    /// Its last four characters.
    pub hint: String,
    /// Whether the service was started with it, or generated it at its first start.
    pub from_settings: bool,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

/// A key that works, with its project.
#[derive(Clone, sqlx::FromRow)]
pub struct Principal {
    pub key: KeyId,
    pub project: ProjectId,
    pub project_name: String,
    pub link_key: Vec<u8>,
}

pub fn generate_key() -> String {
    format!("errand_{}", random_token())
}

/// Keys are long and random, so a fast hash is enough.
pub fn hash_key(key: &str) -> Vec<u8> {
    Sha256::digest(key).to_vec()
}

/// A key from the settings works while some node has it, so changing ERRAND_API_KEY retires the old one.
macro_rules! principal_where {
    ($condition:literal) => {
        concat!(
            "SELECT k.id AS key, p.id AS project, p.name AS project_name, p.link_key
             FROM api_keys k JOIN projects p ON p.id = k.project_id
             WHERE revoked_at IS NULL AND (NOT from_settings OR k.hash IN (SELECT settings_key_hash FROM nodes)) AND ",
            $condition
        )
    };
}

impl Store {
    async fn ensure_project(&self, name: &str) -> Result<ProjectId> {
        let sql = "INSERT INTO projects (id, name, webhook_key, link_key) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id";
        let [webhook_key, link_key] = rand::random::<[[u8; 32]; 2]>();
        let query = sqlx::query_scalar(sql).bind(ProjectId::generate()).bind(name).bind(webhook_key).bind(link_key);
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// Adds the key unless it is known. A revoked key stays revoked.
    pub async fn add_key(&self, project: &str, name: &str, key: &str, from_settings: bool) -> Result<ApiKey> {
        let sql =
            "INSERT INTO api_keys (id, project_id, name, hash, hint, from_settings) VALUES ($1, $2, $3, $4, $5, $6)
                   ON CONFLICT (hash) DO UPDATE SET hash = excluded.hash RETURNING *, $7 AS project";
        let hint: String = key.chars().skip(key.chars().count().saturating_sub(4)).collect();
        let query = sqlx::query_as(sql).bind(KeyId::generate()).bind(self.ensure_project(project).await?).bind(name);
        Ok(query.bind(hash_key(key)).bind(hint).bind(from_settings).bind(project).fetch_one(&self.pool).await?)
    }

    pub async fn principal_of_key(&self, key: &str) -> Result<Option<Principal>> {
        Ok(sqlx::query_as(principal_where!("k.hash = $1")).bind(hash_key(key)).fetch_optional(&self.pool).await?)
    }

    pub async fn principal(&self, key: &KeyId) -> Result<Option<Principal>> {
        Ok(sqlx::query_as(principal_where!("k.id = $1")).bind(key).fetch_optional(&self.pool).await?)
    }

    pub async fn principal_of_login(&self, token: &str) -> Result<Option<Principal>> {
        let sql = principal_where!(
            "k.id = (SELECT key_id FROM logins WHERE hash = $1 AND expires_at > now() AND NOT single_use)"
        );
        Ok(sqlx::query_as(sql).bind(hash_key(token)).fetch_optional(&self.pool).await?)
    }

    /// Returns the login's token. Expired logins are cleared away as new ones come.
    pub async fn add_login(&self, key: &KeyId, single_use: bool, lasts: Duration) -> Result<String> {
        let token = random_token();
        let query = sqlx::query(
            "WITH expired AS (DELETE FROM logins WHERE expires_at < now())
             INSERT INTO logins VALUES ($1, $2, $3, now() + make_interval(secs => $4))",
        );
        query.bind(hash_key(&token)).bind(key).bind(single_use).bind(lasts.as_secs_f64()).execute(&self.pool).await?;
        Ok(token)
    }

    /// Ends a login, and returns its key if it was still good.
    pub async fn end_login(&self, token: &str, single_use: bool) -> Result<Option<KeyId>> {
        let query = sqlx::query_scalar(
            "DELETE FROM logins WHERE hash = $1 AND single_use = $2 AND expires_at > now() RETURNING key_id",
        );
        Ok(query.bind(hash_key(token)).bind(single_use).fetch_optional(&self.pool).await?)
    }

    /// Of one project, or of all.
    pub async fn keys(&self, project: Option<&ProjectId>) -> Result<Vec<ApiKey>> {
        let sql = "SELECT k.*, p.name AS project FROM api_keys k JOIN projects p ON p.id = k.project_id
                   WHERE ($1::text IS NULL OR p.id = $1) ORDER BY k.id DESC";
        Ok(sqlx::query_as(sql).bind(project).fetch_all(&self.pool).await?)
    }

    pub async fn revoke_key(&self, project: Option<&ProjectId>, id: &KeyId) -> Result<()> {
        let sql = "UPDATE api_keys SET revoked_at = coalesce(revoked_at, now())
                   WHERE id = $1 AND ($2::text IS NULL OR project_id = $2) RETURNING id";
        let found = sqlx::query(sql).bind(id).bind(project).fetch_optional(&self.pool).await?;
        found.map(drop).ok_or_else(|| Error::not_found(format!("key {id}")))
    }

    pub async fn webhook_key(&self, project: &ProjectId) -> Result<Vec<u8>> {
        let sql = "SELECT webhook_key FROM projects WHERE id = $1";
        Ok(sqlx::query_scalar(sql).bind(project).fetch_one(&self.pool).await?)
    }
}
