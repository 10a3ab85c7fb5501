//! Each run's events, numbered from 1 under the run's lock, so that there are no gaps.

use serde::Serialize;

use super::pool::Store;
use super::runs::LockedRun;
use crate::error::Result;
use crate::ids::RunId;

#[derive(sqlx::FromRow)]
pub struct EventRow {
    pub number: i32,
    pub name: String,
    /// JSON.
    pub data: String,
}

impl LockedRun {
    pub async fn add_event(&mut self, name: &str, data: &impl Serialize) -> Result<()> {
        self.row.last_event += 1;
        let query = sqlx::query("INSERT INTO run_events (run_id, number, name, data) VALUES ($1, $2, $3, $4::json)");
        let query = query.bind(&self.row.id).bind(self.row.last_event).bind(name).bind(serde_json::to_string(data)?);
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }
}

impl Store {
    /// The next few events. A slow reader comes back for more, and so holds little.
    pub async fn events_after(&self, run: &RunId, after: i32) -> Result<Vec<EventRow>> {
        let sql = "SELECT number, name, data::text FROM run_events WHERE run_id = $1 AND number > $2
                   ORDER BY number LIMIT 50";
        Ok(sqlx::query_as(sql).bind(run).bind(after).fetch_all(&self.pool).await?)
    }
}
