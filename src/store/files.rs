//! A session's uploads and downloads. They outlive the session.

use super::blobs::Blob;
use super::pool::{Store, Window};
use super::sessions::of_deleted_session;
use crate::error::{Error, Result};
use crate::ids::{BlobId, FileId, SessionId};
use crate::types::{File, FileSource};

#[derive(sqlx::FromRow)]
pub struct StoredFile {
    pub name: String,
    #[sqlx(flatten)]
    pub blob: Blob,
}

impl Store {
    pub async fn add_file(
        &self,
        session: &SessionId,
        id: &FileId,
        name: &str,
        source: FileSource,
        blob: &BlobId,
    ) -> Result<File> {
        let sql =
            "INSERT INTO files (id, session_id, name, source, size, sha256, blob_id)
                   SELECT $1, $2, $3, $4, size, sha256, id FROM blobs WHERE id = $5
                   ON CONFLICT (id) DO UPDATE SET name = excluded.name RETURNING id, name, size, sha256, source, created_at";
        let query = sqlx::query_as(sql).bind(id).bind(session).bind(name).bind(source).bind(blob);
        query.fetch_one(&self.pool).await.map_err(|error| of_deleted_session(error, session))
    }

    pub async fn files(&self, session: &SessionId, window: &Window) -> Result<Vec<File>> {
        let sql = "SELECT id, name, size, sha256, source, created_at FROM files WHERE session_id = $1 AND id < $2
                   ORDER BY id DESC LIMIT $3";
        Ok(sqlx::query_as(sql)
            .bind(session)
            .bind(window.upper_bound())
            .bind(window.limit)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn delete_file(&self, session: &SessionId, id: &FileId) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM files WHERE session_id = $1 AND id = $2 RETURNING id").bind(session).bind(id);
        query
            .fetch_optional(&self.pool)
            .await?
            .map(drop)
            .ok_or_else(|| Error::not_found(format!("file {id} in this session")))
    }

    pub async fn delete_files(&self, session: &SessionId) -> Result<()> {
        sqlx::query("DELETE FROM files WHERE session_id = $1").bind(session).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn file(&self, session: &SessionId, id: &FileId) -> Result<StoredFile> {
        let sql =
            "SELECT name, blobs.* FROM files JOIN blobs ON blobs.id = blob_id WHERE session_id = $1 AND files.id = $2";
        let found = sqlx::query_as(sql).bind(session).bind(id).fetch_optional(&self.pool).await?;
        found.ok_or_else(|| Error::not_found(format!("file {id} in this session")))
    }
}
