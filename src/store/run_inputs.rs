//! What a run was given and its stored request leaves out.

use super::pool::Store;
use super::runs::{LockedRun, RunRow};
use crate::error::Result;
use crate::ids::RunId;

#[derive(Default, sqlx::FromRow)]
pub struct RunInputs {
    pub sealed: Option<Vec<u8>>,
    /// Of its files.
    pub names: Vec<String>,
    pub contents: Vec<Vec<u8>>,
}

impl RunRow {
    pub fn has_inputs(&self) -> bool {
        ["files", "proxy", "headers"].iter().any(|field| self.request.get(field).is_some())
    }
}

impl LockedRun {
    pub async fn put_inputs(&mut self, inputs: RunInputs) -> Result<()> {
        let query =
            sqlx::query("INSERT INTO run_inputs VALUES ($1, $2, $3, $4)").bind(&self.row.id).bind(inputs.sealed);
        query.bind(inputs.names).bind(inputs.contents).execute(&mut *self.transaction).await?;
        Ok(())
    }

    pub async fn delete_inputs(&mut self) -> Result<()> {
        if self.row.has_inputs() {
            let query = sqlx::query("DELETE FROM run_inputs WHERE run_id = $1").bind(&self.row.id);
            query.execute(&mut *self.transaction).await?;
        }
        Ok(())
    }
}

impl Store {
    pub async fn run_inputs(&self, run: &RunId) -> Result<RunInputs> {
        let query = sqlx::query_as("SELECT * FROM run_inputs WHERE run_id = $1").bind(run);
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or_default())
    }
}
