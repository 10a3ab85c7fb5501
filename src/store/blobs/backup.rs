//! What a backup needs of the blobs that a dump of the database leaves out.

use tokio::io::AsyncRead;

use super::content::Blob;
use crate::error::{Error, Result};
use crate::ids::BlobId;
use crate::store::pool::Store;

pub(super) const BACKUP_LOCK: i64 = 0x6572_7261_6e64;

impl Store {
    /// No blob is deleted while the returned connection lasts.
    pub async fn hold_blobs(&self) -> Result<sqlx::PgConnection> {
        let mut connection = self.pool.acquire().await?.detach();
        sqlx::query("SELECT pg_advisory_lock_shared($1)").bind(BACKUP_LOCK).execute(&mut connection).await?;
        Ok(connection)
    }

    /// None in a database that no version with blobs has opened.
    pub async fn blobs_in_bucket(&self) -> Result<Vec<Blob>> {
        if sqlx::query_scalar("SELECT to_regclass('blobs') IS NULL").fetch_one(&self.pool).await? {
            return Ok(Vec::new());
        }
        Ok(sqlx::query_as("SELECT * FROM blobs WHERE in_bucket").fetch_all(&self.pool).await?)
    }

    /// Writes a blob's content to wherever this store keeps new ones.
    pub async fn restore_blob(&self, id: &BlobId, content: impl AsyncRead + Unpin + Send) -> Result<()> {
        let (_, sha256) = self.write_content(id, content).await?;
        let sql = "WITH checks AS (UPDATE blob_checks SET in_bucket = $2 WHERE blob_id = $1)
                   UPDATE blobs SET in_bucket = $2 WHERE id = $1 AND sha256 = $3";
        let query = sqlx::query(sql).bind(id);
        let restored = query.bind(self.bucket.is_some()).bind(sha256).execute(&self.pool).await?.rows_affected();
        if restored == 1 { Ok(()) } else { Err(Error::invalid(format!("{id} is damaged"))) }
    }
}
