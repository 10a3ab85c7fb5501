//! The answers already given to requests that carried an `Idempotency-Key`.

use super::Store;
use crate::error::Result;
use crate::ids::ProjectId;

#[derive(sqlx::FromRow)]
pub struct EarlierRequest {
    pub fingerprint: Vec<u8>,
    /// Absent while that request is in flight, or if its node died before answering.
    pub response: Option<Vec<u8>>,
}

impl Store {
    /// Reserves the key and returns nothing, or returns the request that has it.
    pub async fn reserve_key(&self, project: &ProjectId, key: &[u8], print: &[u8]) -> Result<Option<EarlierRequest>> {
        let sql = "INSERT INTO idempotency_keys (project_id, key_hash, fingerprint) VALUES ($1, $2, $3)
                   ON CONFLICT (project_id, key_hash) DO UPDATE SET key_hash = excluded.key_hash
                   RETURNING xmax = 0, fingerprint, response";
        let query = sqlx::query_as(sql).bind(project).bind(key).bind(print);
        let (inserted, fingerprint, response): (bool, _, _) = query.fetch_one(&self.pool).await?;
        Ok((!inserted).then_some(EarlierRequest { fingerprint, response }))
    }

    pub async fn record_response(&self, project: &ProjectId, key: &[u8], response: &[u8]) -> Result<()> {
        let sql = "UPDATE idempotency_keys SET response = $3 WHERE project_id = $1 AND key_hash = $2";
        sqlx::query(sql).bind(project).bind(key).bind(response).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn release_key(&self, project: &ProjectId, key: &[u8]) -> Result<()> {
        let sql = "DELETE FROM idempotency_keys WHERE project_id = $1 AND key_hash = $2";
        sqlx::query(sql).bind(project).bind(key).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn expire_keys(&self) -> Result<()> {
        sqlx::query("DELETE FROM idempotency_keys WHERE created_at < now() - interval '24h'")
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
