//! Rewriting what a run has stored, and keeping the encrypted originals.

use std::collections::HashMap;

use serde_json::Value;

use super::pool::Store;
use super::runs::LockedRun;
use crate::error::Result;
use crate::ids::RunId;

pub fn original_of_step(run: &RunId, number: i32) -> String {
    format!("{run}/{number}")
}

impl LockedRun {
    /// Adds an original. One that is there already stays, unless this `replaces` it.
    pub async fn put_original(&mut self, id: &str, sealed: &[u8], replaces: bool) -> Result<()> {
        let sql = "INSERT INTO run_originals VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET sealed = $3 WHERE $4";
        let query = sqlx::query(sql).bind(id).bind(&self.row.id).bind(sealed).bind(replaces);
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }

    /// A step's record and its trees.
    pub async fn stored_step(&mut self, number: i32) -> Result<Option<(Value, Option<Value>)>> {
        let query = sqlx::query_as("SELECT record, trees FROM run_steps WHERE run_id = $1 AND number = $2");
        Ok(query.bind(&self.row.id).bind(number).fetch_optional(&mut *self.transaction).await?)
    }

    /// Its trees go, since they are read only from the original.
    pub async fn rewrite_step(&mut self, number: i32, record: &Value) -> Result<()> {
        let sql = "UPDATE run_steps SET record = $3::json, trees = NULL WHERE run_id = $1 AND number = $2";
        let query = sqlx::query(sql).bind(&self.row.id).bind(number).bind(record.to_string());
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }

    /// Passes the data of each event after number `after` through `change`.
    pub async fn rewrite_events(&mut self, after: i32, change: impl Fn(&mut Value)) -> Result<()> {
        for number in after + 1..=self.row.last_event {
            let read = sqlx::query_scalar("SELECT data FROM run_events WHERE run_id = $1 AND number = $2");
            let mut data: Value = read.bind(&self.row.id).bind(number).fetch_one(&mut *self.transaction).await?;
            change(&mut data);
            let write = sqlx::query("UPDATE run_events SET data = $3::json WHERE run_id = $1 AND number = $2");
            write.bind(&self.row.id).bind(number).bind(data.to_string()).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }

    /// Stores the row's request and function, and the words that a search finds it by.
    pub async fn rewrite_request(&mut self) -> Result<()> {
        let sql = "WITH changed AS (
                     UPDATE runs SET request = $2::json, function = $3::json WHERE id = $1 RETURNING (summary_of(runs)).words)
                   UPDATE run_summaries SET words = (SELECT words FROM changed) WHERE run_id = $1";
        let query = sqlx::query(sql).bind(&self.row.id).bind(self.row.request.to_string());
        query.bind(self.row.function.as_ref().map(Value::to_string)).execute(&mut *self.transaction).await?;
        Ok(())
    }
}

impl Store {
    /// By their ids.
    pub async fn originals(&self, run: &RunId) -> Result<HashMap<String, Vec<u8>>> {
        let query = sqlx::query_as("SELECT id, sealed FROM run_originals WHERE run_id = $1").bind(run);
        Ok(query.fetch_all(&self.pool).await?.into_iter().collect())
    }
}
