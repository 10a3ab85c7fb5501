//! An S3-compatible bucket, which holds blobs by their ids.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, GetOptions, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio_util::bytes::Bytes;

use crate::error::{Error, ErrorCode, Kind, Result, disk};
use crate::ids::BlobId;

/// The least that S3 takes as a part.
pub const PART: usize = 5 << 20;

#[derive(Clone)]
pub struct Bucket(Arc<dyn ObjectStore>);

impl From<object_store::Error> for Error {
    fn from(cause: object_store::Error) -> Self {
        let cause = crate::text::with_causes(&cause);
        // The library has no type for this status.
        if cause.contains("507 Insufficient Storage") {
            return disk::report("the bucket's");
        }
        tracing::warn!("the bucket failed: {cause}");
        Error::new(Kind::Unavailable, ErrorCode::BucketUnavailable, "the bucket is unavailable; try again shortly")
    }
}

impl Bucket {
    /// The rest comes from the usual `AWS_*` variables. It fails unless it can write and delete.
    pub async fn open(url: &url::Url) -> anyhow::Result<Self> {
        ensure!(url.scheme() == "s3" && url.has_host(), "ERRAND_BLOB_URL must be like s3://bucket/prefix");
        let retry = RetryConfig { max_retries: 3, ..RetryConfig::default() };
        let builder = AmazonS3Builder::from_env().with_url(url.as_str()).with_retry(retry);
        // A slow caller makes a read last for as long as it likes, so only silence is timed.
        let builder = [(ClientConfigKey::Timeout, "1day"), (ClientConfigKey::ReadTimeout, "60s")]
            .into_iter()
            .fold(builder, |builder, (key, value)| builder.with_config(AmazonS3ConfigKey::Client(key), value));
        let store = PrefixStore::new(builder.build()?, Path::from_url_path(url.path())?);
        let probe = Path::from(BlobId::generate().as_str());
        let tried = async {
            store.put(&probe, Bytes::new().into()).await?;
            store.delete(&probe).await
        };
        let tried = tokio::time::timeout(Duration::from_secs(30), tried).await;
        let context = || format!("cannot write to {url} (ERRAND_BLOB_URL and the AWS_* variables)");
        tried.with_context(context)?.with_context(context)?;
        Ok(Self(Arc::new(store)))
    }

    pub async fn is_empty(&self) -> Result<bool> {
        Ok(self.0.list(None).try_next().await?.is_none())
    }

    /// Each of `parts` but the last has `PART` bytes.
    pub(super) async fn write(&self, id: &BlobId, mut parts: BoxStream<'_, Result<Bytes>>) -> Result<()> {
        let (path, first) = (Path::from(id.as_str()), parts.try_next().await?.unwrap_or_default());
        if first.len() < PART {
            return Ok(self.0.put(&path, first.into()).await.map(drop)?);
        }
        let mut upload = self.0.put_multipart(&path).await?;
        let written = async {
            upload.put_part(first.into()).await?;
            while let Some(part) = parts.try_next().await? {
                upload.put_part(part.into()).await?;
            }
            Ok(upload.complete().await.map(drop)?)
        };
        let written = written.await;
        if written.is_err() {
            let _ = upload.abort().await;
        }
        written
    }

    pub(super) async fn read(&self, id: &BlobId, range: Range<u64>) -> Result<BoxStream<'static, Result<Bytes>>> {
        let options = GetOptions { range: Some(range.into()), ..GetOptions::default() };
        match self.0.get_opts(&id.as_str().into(), options).await {
            Err(object_store::Error::NotFound { .. }) => Err(Error::internal(format!("{id} is not in the bucket"))),
            found => Ok(found?.into_stream().err_into().boxed()),
        }
    }

    pub(super) async fn delete(&self, ids: &[BlobId]) -> Result<()> {
        let paths: Vec<_> = ids.iter().map(|id| Ok(Path::from(id.as_str()))).collect();
        let mut deletions = self.0.delete_stream(futures::stream::iter(paths).boxed());
        while let Some(deleted) = deletions.next().await {
            if !matches!(deleted, Err(object_store::Error::NotFound { .. })) {
                deleted?;
            }
        }
        Ok(())
    }
}
