//! The answers already given to requests that carried an `Idempotency-Key`.

use super::pool::Store;
use crate::error::Result;
use crate::ids::{NodeId, ProjectId};

#[derive(sqlx::FromRow)]
pub struct EarlierRequest {
    pub fingerprint: Vec<u8>,
    /// Absent while that request is in flight.
    pub response: Option<Vec<u8>>,
}

impl Store {
    /// Reserves the key and returns nothing, or returns the request that has it. A request whose node died before
    /// answering gives up its key.
    pub async fn reserve_key(
        &self,
        project: &ProjectId,
        key: &[u8],
        print: &[u8],
        me: &NodeId,
    ) -> Result<Option<EarlierRequest>> {
        let sql =
            "INSERT INTO idempotency_keys AS old (project_id, key_hash, fingerprint, node_id) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (project_id, key_hash) DO UPDATE SET node_id = $4, created_at = now()
                   WHERE old.response IS NULL AND old.fingerprint = $3 AND old.node_id NOT IN (SELECT id FROM nodes)";
        let reserve = sqlx::query(sql).bind(project).bind(key).bind(print).bind(me);
        if reserve.execute(&self.pool).await?.rows_affected() == 1 {
            return Ok(None);
        }
        let earlier = sqlx::query_as("SELECT * FROM idempotency_keys WHERE project_id = $1 AND key_hash = $2");
        let earlier = earlier.bind(project).bind(key).fetch_optional(&self.pool).await?;
        Ok(earlier.or(Some(EarlierRequest { fingerprint: print.into(), response: None })))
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
        let sql = "DELETE FROM idempotency_keys WHERE created_at < now() - interval '24h';
                   UPDATE runs SET request_key = NULL WHERE request_key IS NOT NULL AND created_at < now() - interval '24h'";
        sqlx::raw_sql(sql).execute(&self.pool).await?;
        Ok(())
    }
}
