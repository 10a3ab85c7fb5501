//! Projects and their API keys. Only a key's hash is stored.

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

use super::Store;
use crate::error::{Error, Result};
use crate::ids::{KeyId, ProjectId, random_token};

pub const DEFAULT_PROJECT: &str = "default";

#[derive(sqlx::FromRow)]
pub struct KeyRow {
    pub id: KeyId,
    pub project: String,
    pub name: String,
    pub hint: String,
    pub created_at: DateTime<Utc>,
    pub revoked_at: Option<DateTime<Utc>>,
}

pub fn generate_key() -> String {
    format!("errand_{}", random_token())
}

/// Keys are long and random, so a fast hash is enough.
pub fn hash_key(key: &str) -> Vec<u8> {
    Sha256::digest(key).to_vec()
}

impl Store {
    async fn ensure_project(&self, name: &str) -> Result<ProjectId> {
        let sql = "INSERT INTO projects (id, name, webhook_key) VALUES ($1, $2, $3)
                   ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id";
        let query = sqlx::query_scalar(sql).bind(ProjectId::generate()).bind(name).bind(rand::random::<[u8; 32]>());
        Ok(query.fetch_one(&self.pool).await?)
    }

    /// Adds the key unless it is known, and says whether it is usable: a revoked key stays revoked.
    pub async fn add_key(&self, project: &str, name: &str, key: &str, from_settings: bool) -> Result<(KeyId, bool)> {
        let sql =
            "INSERT INTO api_keys (id, project_id, name, hash, hint, from_settings) VALUES ($1, $2, $3, $4, $5, $6)
                   ON CONFLICT (hash) DO UPDATE SET hash = excluded.hash RETURNING id, revoked_at IS NULL";
        let hint: String = key.chars().skip(key.chars().count().saturating_sub(4)).collect();
        let query = sqlx::query_as(sql).bind(KeyId::generate()).bind(self.ensure_project(project).await?).bind(name);
        Ok(query.bind(hash_key(key)).bind(hint).bind(from_settings).fetch_one(&self.pool).await?)
    }

    /// A key from the settings works while some node has it, so changing ERRAND_API_KEY retires the old one.
    pub async fn project_of_key(&self, key: &str) -> Result<Option<ProjectId>> {
        let sql = "SELECT project_id FROM api_keys WHERE hash = $1 AND revoked_at IS NULL
                   AND (NOT from_settings OR EXISTS (SELECT FROM nodes WHERE settings_key_hash = $1))";
        Ok(sqlx::query_scalar(sql).bind(hash_key(key)).fetch_optional(&self.pool).await?)
    }

    pub async fn keys(&self) -> Result<Vec<KeyRow>> {
        let sql = "SELECT k.id, p.name AS project, k.name, k.hint, k.created_at, k.revoked_at
                   FROM api_keys k JOIN projects p ON p.id = k.project_id
                   WHERE NOT from_settings OR k.hash IN (SELECT settings_key_hash FROM nodes) ORDER BY k.id";
        Ok(sqlx::query_as(sql).fetch_all(&self.pool).await?)
    }

    pub async fn revoke_key(&self, id: &KeyId) -> Result<()> {
        let sql = "UPDATE api_keys SET revoked_at = coalesce(revoked_at, now()) WHERE id = $1 RETURNING id";
        let found = sqlx::query(sql).bind(id).fetch_optional(&self.pool).await?;
        found.map(drop).ok_or_else(|| Error::not_found(format!("key {id}")))
    }

    pub async fn webhook_key(&self, project: &ProjectId) -> Result<Vec<u8>> {
        let sql = "SELECT webhook_key FROM projects WHERE id = $1";
        Ok(sqlx::query_scalar(sql).bind(project).fetch_one(&self.pool).await?)
    }
}
