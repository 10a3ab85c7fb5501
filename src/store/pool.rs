//! The connections to Postgres, and what every query shares.

use std::time::Duration;

use anyhow::Context;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, PgPool};

use super::bucket::Bucket;
use crate::error::{Error, ErrorCode, Kind, Result, disk};
use crate::ids::BlobId;

const DISK_FULL: &str = "53100";

pub(super) type Transaction = sqlx::Transaction<'static, sqlx::Postgres>;

#[derive(Clone)]
pub struct Store {
    pub(super) pool: PgPool,
    /// Where new blobs go, if not in Postgres.
    pub(super) bucket: Option<Bucket>,
}

/// One page of a list, newest first.
pub struct Window {
    /// Only ids older than this one.
    pub before: Option<String>,
    pub limit: i64,
}

impl Window {
    /// A bound that is always present keeps the query on its index. No id sorts after a tilde.
    pub(super) fn upper_bound(&self) -> &str {
        self.before.as_deref().unwrap_or("~")
    }
}

impl Store {
    /// Connects and brings the schema up to date.
    pub async fn open(options: PgConnectOptions, bucket: Option<Bucket>) -> anyhow::Result<Self> {
        let options = options.disable_statement_logging();
        // A pool would hide the cause of a failure behind its own timeout.
        let mut first = options.connect().await.context("cannot connect to Postgres")?;
        sqlx::migrate!().run(&mut first).await.context("cannot migrate the database")?;
        first.close().await?;
        Ok(Self::as_it_is(options, bucket))
    }

    /// Connects when it is first used, and changes no schema.
    pub fn as_it_is(options: PgConnectOptions, bucket: Option<Bucket>) -> Self {
        let options = options.application_name("errand").disable_statement_logging();
        let pool = PgPoolOptions::new().max_connections(16).acquire_timeout(Duration::from_secs(3));
        // A node that freezes or is cut off inside a transaction would otherwise hold its locks against every other.
        let pool = pool.after_connect(|connection, _| {
            Box::pin(async {
                sqlx::query("SET idle_in_transaction_session_timeout = '10s'").execute(connection).await.map(drop)
            })
        });
        Self { pool: pool.connect_lazy_with(options), bucket }
    }

    pub async fn ping(&self) -> Result<()> {
        sqlx::query("SELECT 1").execute(&self.pool).await?;
        Ok(())
    }

    /// Fails unless the database, and any bucket, have room for a megabyte.
    pub async fn try_writing(&self) -> Result<()> {
        let (id, bytes, mut transaction) = (BlobId::generate(), vec![0_u8; 1 << 20], self.pool.begin().await?);
        let query = sqlx::query("INSERT INTO blob_chunks VALUES ($1, 0, $2)").bind(&id).bind(&bytes);
        query.execute(&mut *transaction).await?;
        transaction.rollback().await?;
        let Some(bucket) = &self.bucket else { return Ok(()) };
        bucket.write(&id, Box::pin(futures::stream::iter([Ok(bytes.into())]))).await?;
        bucket.delete(&[id]).await
    }
}

/// Whether the service has never used this database.
pub async fn is_empty(connection: &mut sqlx::PgConnection) -> Result<bool> {
    Ok(sqlx::query_scalar("SELECT to_regclass('_sqlx_migrations') IS NULL").fetch_one(connection).await?)
}

/// Repeats `call` during an outage, for long enough to outlast a restart.
pub async fn patiently<T, F: Future<Output = Result<T>>>(mut call: impl FnMut() -> F) -> Result<T> {
    let deadline = tokio::time::Instant::now() + Duration::from_secs(300);
    loop {
        match call().await {
            Err(error) if error.is_outage() && tokio::time::Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
            outcome => return outcome,
        }
    }
}

pub(super) fn violates(error: &sqlx::Error, constraint: &str) -> bool {
    error.as_database_error().and_then(|error| error.constraint()).is_some_and(|name| name.starts_with(constraint))
}

impl From<sqlx::Error> for Error {
    fn from(cause: sqlx::Error) -> Self {
        if cause.as_database_error().and_then(|error| error.code()).is_some_and(|code| code == DISK_FULL) {
            return disk::report("the database's");
        }
        let passing = match &cause {
            // A blob was collected just as a row came to refer to it. Another try writes it again.
            _ if violates(&cause, "blob_in_use") => true,
            // SQLSTATE classes: connection lost, transaction rolled back, out of resources, shutting down, idle too long.
            sqlx::Error::Database(error) => error
                .code()
                .is_some_and(|code| ["08", "40", "53", "57", "25P03"].iter().any(|class| code.starts_with(class))),
            other => matches!(
                other,
                sqlx::Error::Io(_) | sqlx::Error::Protocol(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed
            ),
        };
        if !passing {
            return Error::internal(cause);
        }
        tracing::debug!("the database is unavailable: {cause}");
        let away = "the database is unavailable; try again shortly";
        disk::check().err().unwrap_or_else(|| Error::new(Kind::Unavailable, ErrorCode::DatabaseUnavailable, away))
    }
}
