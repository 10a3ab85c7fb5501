//! Deleting finished runs and closed sessions. Their blobs are collected afterwards.

use super::pool::Store;
use crate::error::Result;
use crate::ids::{RunId, SessionId};

impl Store {
    /// Deletes the finished ones among `runs`, with their steps, events, own sessions, files and screenshots.
    pub async fn delete_runs(&self, runs: &[RunId]) -> Result<()> {
        let delete_runs = "WITH gone AS (DELETE FROM runs WHERE id = ANY($1) AND finished_at IS NOT NULL RETURNING *)
                           DELETE FROM sessions WHERE id IN (SELECT session_id FROM gone WHERE own_session)";
        sqlx::query(delete_runs).bind(runs).execute(&self.pool).await?;
        Ok(())
    }

    /// Deletes a closed session with its files, frames, replay and request log. Its runs stay, but not their videos,
    /// which may be made of its frames.
    pub async fn delete_session(&self, id: &SessionId) -> Result<()> {
        let sql = "WITH gone AS (DELETE FROM sessions WHERE id = $1 AND closed_at IS NOT NULL RETURNING id)
                   DELETE FROM replays WHERE run_id IN (SELECT runs.id FROM runs JOIN gone ON session_id = gone.id)";
        sqlx::query(sql).bind(id).execute(&self.pool).await?;
        Ok(())
    }

    /// Deletes the runs, crawls and sessions that ended more than `days` ago.
    pub async fn delete_older_than(&self, days: f64) -> Result<()> {
        let old_runs = "SELECT id FROM runs WHERE finished_at < now() - $1 * interval '1 day' LIMIT 200";
        loop {
            let runs: Vec<RunId> = sqlx::query_scalar(old_runs).bind(days).fetch_all(&self.pool).await?;
            if runs.is_empty() {
                break;
            }
            self.delete_runs(&runs).await?;
        }
        let old_crawls = "DELETE FROM crawls WHERE finished_at < now() - $1 * interval '1 day'";
        sqlx::query(old_crawls).bind(days).execute(&self.pool).await?;
        let old_sessions = "DELETE FROM sessions WHERE closed_at < now() - $1 * interval '1 day'";
        sqlx::query(old_sessions).bind(days).execute(&self.pool).await?;
        Ok(())
    }
}
