//! Each run's steps and their screenshots. Identical screenshots are stored once.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::pool::Store;
use super::runs::LockedRun;
use crate::error::{Error, Result};
use crate::ids::RunId;
use crate::types::{Step, StepTrees};

impl LockedRun {
    /// Writes a step, or replaces it as its actions go by. A screenshot, once given, stays.
    pub async fn put_step(&mut self, step: &Step, trees: Option<&StepTrees>, jpeg: Option<&[u8]>) -> Result<()> {
        let (number, trees) = (step.number as i32, trees.map(serde_json::to_string).transpose()?);
        let hash = jpeg.map(|jpeg| Sha256::digest(jpeg).to_vec());
        if let Some(jpeg) = jpeg {
            // The update locks an existing row, so that it is not deleted as unused before our step points at it.
            let sql = "INSERT INTO screenshots VALUES ($1, $2) ON CONFLICT (hash) DO UPDATE SET jpeg = '' WHERE false";
            sqlx::query(sql).bind(&hash).bind(jpeg).execute(&mut *self.transaction).await?;
        }
        let sql = "INSERT INTO run_steps VALUES ($1, $2, $3::json, $4, $5::json) ON CONFLICT (run_id, number) DO UPDATE
                   SET record = excluded.record, trees = excluded.trees,
                       screenshot = coalesce(excluded.screenshot, run_steps.screenshot)";
        let query = sqlx::query(sql).bind(&self.row.id).bind(number).bind(serde_json::to_string(step)?).bind(hash);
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
        let sql = "SELECT jpeg FROM run_steps JOIN screenshots ON hash = screenshot WHERE run_id = $1 AND number = $2";
        let found = sqlx::query_scalar(sql).bind(run).bind(step).fetch_optional(&self.pool).await?;
        found.ok_or_else(|| Error::not_found(format!("screenshot for step {step} of {run}")))
    }
}
