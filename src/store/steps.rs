//! Each run's steps and their screenshots.

use serde_json::Value;

use super::pool::Store;
use super::runs::LockedRun;
use crate::error::{Error, Result};
use crate::ids::{BlobId, RunId};
use crate::types::{Step, StepTrees};

impl LockedRun {
    /// Writes a step, or replaces it as its actions go by. A screenshot, once given, stays.
    pub async fn put_step(&mut self, step: &Step, trees: Option<&StepTrees>, picture: Option<&BlobId>) -> Result<()> {
        let (number, trees) = (step.number as i32, trees.map(serde_json::to_string).transpose()?);
        let sql = "INSERT INTO run_steps VALUES ($1, $2, $3::json, $4, $5::json) ON CONFLICT (run_id, number) DO UPDATE
                   SET record = excluded.record, trees = excluded.trees,
                       blob_id = coalesce(run_steps.blob_id, excluded.blob_id)";
        let query = sqlx::query(sql).bind(&self.row.id).bind(number).bind(serde_json::to_string(step)?).bind(picture);
        query.bind(trees).execute(&mut *self.transaction).await?;
        self.row.steps = self.row.steps.max(number);
        Ok(())
    }
}

impl Store {
    pub async fn steps(&self, run: &RunId, after: i32, limit: i64) -> Result<Vec<Value>> {
        let sql = "SELECT record FROM run_steps WHERE run_id = $1 AND number > $2 ORDER BY number LIMIT $3";
        Ok(sqlx::query_scalar(sql).bind(run).bind(after).bind(limit).fetch_all(&self.pool).await?)
    }

    /// All of a run's steps, each with its trees if it has any.
    pub async fn steps_with_trees(&self, run: &RunId) -> Result<Vec<(Value, Option<Value>)>> {
        let sql = "SELECT record, trees FROM run_steps WHERE run_id = $1 ORDER BY number";
        Ok(sqlx::query_as(sql).bind(run).fetch_all(&self.pool).await?)
    }

    pub async fn screenshot(&self, run: &RunId, step: i32) -> Result<Vec<u8>> {
        let sql = "SELECT blobs.* FROM run_steps JOIN blobs ON id = blob_id WHERE run_id = $1 AND number = $2";
        let found = sqlx::query_as(sql).bind(run).bind(step).fetch_optional(&self.pool).await?;
        self.picture_as_jpeg(&found.ok_or_else(|| Error::not_found(format!("screenshot for step {step} of {run}")))?)
            .await
    }
}
