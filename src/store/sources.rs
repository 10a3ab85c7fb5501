//! Where the values of a run's output came from.

use super::pool::Store;
use super::runs::LockedRun;
use crate::error::Result;
use crate::ids::RunId;

impl LockedRun {
    pub async fn put_sources(&mut self, json: Vec<u8>) -> Result<()> {
        let query = sqlx::query("INSERT INTO run_sources VALUES ($1, $2)").bind(&self.row.id).bind(json);
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }
}

impl Store {
    pub async fn run_sources(&self, run: &RunId) -> Result<Option<Vec<u8>>> {
        let query = sqlx::query_scalar("SELECT sources FROM run_sources WHERE run_id = $1").bind(run);
        Ok(query.fetch_optional(&self.pool).await?)
    }
}
