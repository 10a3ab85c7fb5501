//! Writing and reading a blob.

use std::ops::Range;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncSeekExt};
use tokio::sync::Semaphore;
use tokio_util::bytes::Bytes;

use crate::error::{Error, ErrorCode, Kind, Result, disk};
use crate::ids::BlobId;
use crate::store::bucket::{Bucket, PART};
use crate::store::pool::Store;

/// Part of the stored format.
const CHUNK: usize = 256 << 10;
/// Each holds a part in memory, and keeps a connection busy.
static LARGE_WRITES: Semaphore = Semaphore::const_new(3);

#[derive(Clone, sqlx::FromRow)]
pub struct Blob {
    pub id: BlobId,
    #[sqlx(try_from = "i64")]
    pub size: u64,
    in_bucket: bool,
}

/// `source` in pieces of `size`, and a last one that is shorter.
fn pieces<'a>(mut source: impl AsyncRead + Unpin + Send + 'a, size: usize) -> BoxStream<'a, Result<Bytes>> {
    Box::pin(async_stream::try_stream! {
        loop {
            let mut piece = Vec::with_capacity(size);
            if (&mut source).take(size as u64).read_to_end(&mut piece).await? == 0 {
                break;
            }
            yield piece.into();
        }
    })
}

impl Store {
    fn bucket(&self) -> Result<&Bucket> {
        let why = "this was stored in a bucket, and ERRAND_BLOB_URL is not set";
        self.bucket.as_ref().ok_or_else(|| Error::new(Kind::Conflict, ErrorCode::BucketUnavailable, why))
    }

    /// Writes the content alone, and returns its size and hash.
    pub(super) async fn write_content(
        &self,
        id: &BlobId,
        source: impl AsyncRead + Unpin + Send,
    ) -> Result<(i64, String)> {
        let (mut size, mut hash) = (0, Sha256::new());
        let pieces = pieces(source, if self.bucket.is_some() { PART } else { CHUNK }).inspect_ok(|piece| {
            size += piece.len() as i64;
            hash.update(piece);
        });
        if let Some(bucket) = &self.bucket {
            bucket.write(id, pieces.boxed()).await?;
        } else {
            let mut chunks = pieces.enumerate();
            while let Some((number, chunk)) = chunks.next().await {
                disk::check()?;
                let query = sqlx::query("INSERT INTO blob_chunks VALUES ($1, $2, $3)").bind(id).bind(number as i32);
                query.bind(&*chunk?).execute(&self.pool).await?;
            }
        }
        Ok((size, hex::encode(hash.finalize())))
    }

    pub(super) async fn put_blob(
        &self,
        source: impl AsyncRead + Unpin + Send,
        picture_hash: Option<&[u8]>,
    ) -> Result<BlobId> {
        let (id, in_bucket) = (BlobId::generate(), self.bucket.is_some());
        let sql = "INSERT INTO blob_checks (blob_id, in_bucket, due_at) VALUES ($1, $2, now() + interval '1 hour')";
        sqlx::query(sql).bind(&id).bind(in_bucket).execute(&self.pool).await?;
        let (size, sha256) = match self.write_content(&id, source).await {
            Ok(written) => written,
            Err(error) => {
                let sql = "UPDATE blob_checks SET due_at = now() WHERE blob_id = $1";
                let _ = sqlx::query(sql).bind(&id).execute(&self.pool).await;
                return Err(error);
            }
        };
        let query = sqlx::query("INSERT INTO blobs VALUES ($1, $2, $3, $4, $5)").bind(&id).bind(size).bind(sha256);
        query.bind(in_bucket).bind(picture_hash).execute(&self.pool).await?;
        Ok(id)
    }

    /// Stores a file from its start. The blob is deleted unless a row refers to it within an hour.
    pub async fn put_file(&self, file: &tokio::fs::File) -> Result<BlobId> {
        let (_turn, mut file) = (LARGE_WRITES.acquire().await, file.try_clone().await?);
        file.rewind().await?;
        self.put_blob(file, None).await
    }

    /// Nothing is fetched before the reader has taken what came before.
    pub async fn read_blob(&self, blob: &Blob, range: Range<u64>) -> Result<BoxStream<'static, Result<Bytes>>> {
        if range.is_empty() {
            return Ok(futures::stream::empty().boxed());
        }
        if blob.in_bucket {
            return self.bucket()?.read(&blob.id, range).await;
        }
        let (pool, id, size) = (self.pool.clone(), blob.id.clone(), CHUNK as u64);
        Ok(Box::pin(async_stream::try_stream! {
            for number in range.start / size..range.end.div_ceil(size) {
                let query = sqlx::query_scalar("SELECT bytes FROM blob_chunks WHERE blob_id = $1 AND number = $2");
                let chunk: Option<Vec<u8>> = query.bind(&id).bind(number as i32).fetch_optional(&pool).await?;
                let chunk = Bytes::from(chunk.ok_or_else(|| Error::not_found("such file any more"))?);
                let [from, to] = [range.start, range.end].map(|at| at.saturating_sub(number * size) as usize);
                yield chunk.slice(from..to.min(chunk.len()));
            }
        }))
    }

    /// A copy in a file with no name, to be read from its start.
    pub async fn blob_on_disk(&self, blob: &Blob) -> Result<tokio::fs::File> {
        let mut copy = tokio::fs::File::from(tempfile::tempfile()?);
        self.copy_blob(blob, &mut copy).await?;
        Ok(copy.rewind().await.map(|_| copy)?)
    }

    /// Writes the whole blob into `target`.
    pub async fn copy_blob(&self, blob: &Blob, target: &mut (impl tokio::io::AsyncWrite + Unpin)) -> Result<()> {
        let mut pieces = self.read_blob(blob, 0..blob.size).await?;
        while let Some(piece) = pieces.try_next().await? {
            tokio::io::copy_buf(&mut &*piece, target).await?;
        }
        Ok(())
    }
}
