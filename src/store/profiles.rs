//! Saved logins. Their contents arrive here already sealed.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::pool::{Store, Window};
use crate::error::{Error, Result};
use crate::ids::{ProfileId, ProjectId};

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Profile {
    pub id: ProfileId,
    pub name: String,
    pub created_at: DateTime<Utc>,
    pub saved_at: DateTime<Utc>,
}

fn missing(id: &ProfileId) -> Error {
    Error::not_found(format!("profile {id}"))
}

impl Store {
    /// Adds the profile, or replaces the contents of one that the caller has shown to be theirs.
    pub async fn put_profile(&self, project: &ProjectId, id: &ProfileId, name: &str, sealed: &[u8]) -> Result<Profile> {
        let sql = "INSERT INTO profiles (id, project_id, name, sealed) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (id) DO UPDATE SET sealed = $4, saved_at = now() RETURNING id, name, created_at, saved_at";
        Ok(sqlx::query_as(sql).bind(id).bind(project).bind(name).bind(sealed).fetch_one(&self.pool).await?)
    }

    /// Replaces the contents only if they are still `old`, and says whether they were.
    pub async fn swap_profile(&self, id: &ProfileId, old: &[u8], new: &[u8]) -> Result<bool> {
        let query = sqlx::query("UPDATE profiles SET sealed = $3, saved_at = now() WHERE id = $1 AND sealed = $2");
        Ok(query.bind(id).bind(old).bind(new).execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn profile(&self, project: &ProjectId, id: &ProfileId) -> Result<Profile> {
        let sql = "SELECT id, name, created_at, saved_at FROM profiles WHERE id = $1 AND project_id = $2";
        sqlx::query_as(sql).bind(id).bind(project).fetch_optional(&self.pool).await?.ok_or_else(|| missing(id))
    }

    pub async fn sealed_profile(&self, project: &ProjectId, id: &ProfileId) -> Result<Vec<u8>> {
        let query = sqlx::query_scalar("SELECT sealed FROM profiles WHERE id = $1 AND project_id = $2");
        query.bind(id).bind(project).fetch_optional(&self.pool).await?.ok_or_else(|| missing(id))
    }

    pub async fn profiles(&self, project: &ProjectId, name: Option<&str>, window: &Window) -> Result<Vec<Profile>> {
        let sql = "SELECT id, name, created_at, saved_at FROM profiles WHERE project_id = $1 AND id < $2
                   AND ($4::text IS NULL OR name = $4) ORDER BY id DESC LIMIT $3";
        Ok(sqlx::query_as(sql)
            .bind(project)
            .bind(window.upper_bound())
            .bind(window.limit)
            .bind(name)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn delete_profile(&self, project: &ProjectId, id: &ProfileId) -> Result<()> {
        let query = sqlx::query("DELETE FROM profiles WHERE id = $1 AND project_id = $2 RETURNING id");
        query.bind(id).bind(project).fetch_optional(&self.pool).await?.map(drop).ok_or_else(|| missing(id))
    }
}
