//! Deleting the blobs that nothing refers to. Any number of nodes may do this at once.

use super::backup::BACKUP_LOCK;
use crate::error::Result;
use crate::ids::BlobId;
use crate::store::pool::Store;

const AT_ONCE: i64 = 200;

impl Store {
    /// A blob's row goes first, so that nothing can come to refer to content that is half deleted.
    pub async fn collect_blobs(&self) -> Result<()> {
        loop {
            let due = "SELECT number, blob_id FROM blob_checks WHERE due_at <= now() AND ($1 OR NOT in_bucket)
                       ORDER BY due_at LIMIT $2";
            let due: Vec<(i64, BlobId)> =
                sqlx::query_as(due).bind(self.bucket.is_some()).bind(AT_ONCE).fetch_all(&self.pool).await?;
            let (checks, ids): (Vec<_>, Vec<_>) = due.into_iter().unzip();
            if checks.is_empty() || !self.delete_unused(&ids).await? {
                return Ok(());
            }
            let gone = "SELECT id FROM unnest($1) given (id) WHERE NOT EXISTS (SELECT FROM blobs WHERE id = given.id)";
            let gone: Vec<BlobId> = sqlx::query_scalar(gone).bind(&ids).fetch_all(&self.pool).await?;
            if let Some(bucket) = &self.bucket {
                bucket.delete(&gone).await?;
            }
            let sql = "WITH chunks AS (DELETE FROM blob_chunks WHERE blob_id = ANY($1))
                       DELETE FROM blob_checks WHERE number = ANY($2)";
            sqlx::query(sql).bind(gone).bind(checks).execute(&self.pool).await?;
        }
    }

    /// False while a backup is being made.
    async fn delete_unused(&self, ids: &[BlobId]) -> Result<bool> {
        let sql = "WITH lock AS (SELECT pg_try_advisory_xact_lock($2) AS is_ours), deleted AS (
                     DELETE FROM blobs WHERE id = ANY($1) AND (SELECT is_ours FROM lock)
                     AND NOT EXISTS (SELECT FROM files WHERE blob_id = blobs.id)
                     AND NOT EXISTS (SELECT FROM session_frames WHERE blob_id = blobs.id)
                     AND NOT EXISTS (SELECT FROM extensions WHERE blob_id = blobs.id)
                     AND NOT EXISTS (SELECT FROM replays WHERE blob_id = blobs.id)
                     AND NOT EXISTS (SELECT FROM run_steps WHERE blob_id = blobs.id)
                     AND NOT EXISTS (SELECT FROM run_files WHERE blob_id = blobs.id))
                   SELECT is_ours FROM lock";
        Ok(sqlx::query_scalar(sql).bind(ids).bind(BACKUP_LOCK).fetch_one(&self.pool).await?)
    }
}
