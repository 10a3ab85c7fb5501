//! The browser extensions that a project has uploaded.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::blobs::Blob;
use super::pool::{Store, Window};
use crate::error::{Error, Result};
use crate::ids::{BlobId, ExtensionId, ProjectId};

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Extension {
    pub id: ExtensionId,
    /// From its manifest.
    pub name: String,
    pub created_at: DateTime<Utc>,
}

fn missing(id: &ExtensionId) -> Error {
    Error::not_found(format!("extension {id}"))
}

impl Store {
    pub async fn add_extension(&self, project: &ProjectId, name: &str, blob: &BlobId) -> Result<Extension> {
        let query =
            sqlx::query_as("INSERT INTO extensions VALUES ($1, $2, $3, $4) RETURNING *").bind(ExtensionId::generate());
        Ok(query.bind(project).bind(name).bind(blob).fetch_one(&self.pool).await?)
    }

    pub async fn extensions(&self, project: &ProjectId, window: &Window) -> Result<Vec<Extension>> {
        let query =
            sqlx::query_as("SELECT * FROM extensions WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3");
        Ok(query.bind(project).bind(window.upper_bound()).bind(window.limit).fetch_all(&self.pool).await?)
    }

    pub async fn extension_blob(&self, project: &ProjectId, id: &ExtensionId) -> Result<Blob> {
        let sql =
            "SELECT blobs.* FROM extensions e JOIN blobs ON blobs.id = blob_id WHERE e.id = $1 AND project_id = $2";
        sqlx::query_as(sql).bind(id).bind(project).fetch_optional(&self.pool).await?.ok_or_else(|| missing(id))
    }

    pub async fn delete_extension(&self, project: &ProjectId, id: &ExtensionId) -> Result<()> {
        let query = sqlx::query("DELETE FROM extensions WHERE id = $1 AND project_id = $2 RETURNING id");
        query.bind(id).bind(project).fetch_optional(&self.pool).await?.map(drop).ok_or_else(|| missing(id))
    }
}
