//! Screenshots, each stored once however many steps and frames show it.

use sha2::{Digest, Sha256};

use super::content::Blob;
use crate::error::Result;
use crate::ids::BlobId;
use crate::picture;
use crate::store::pool::Store;

impl Store {
    /// A screencast's frames come too fast to `compact` them.
    pub async fn put_picture(&self, jpeg: &[u8], compact: bool) -> Result<BlobId> {
        let hash = Sha256::digest(jpeg);
        let query = sqlx::query_scalar("SELECT id FROM blobs WHERE picture_hash = $1 LIMIT 1").bind(&hash[..]);
        if let Some(same) = query.fetch_optional(&self.pool).await? {
            return Ok(same);
        }
        let stored = if compact { picture::compact(jpeg.into()).await? } else { jpeg.into() };
        self.put_blob(&*stored, Some(&hash)).await
    }

    pub async fn picture_as_jpeg(&self, blob: &Blob) -> Result<Vec<u8>> {
        let mut stored = Vec::new();
        self.copy_blob(blob, &mut stored).await?;
        picture::as_jpeg(stored).await
    }
}
