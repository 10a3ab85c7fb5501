//! Deleting finished runs with everything that only they hold.

use super::pool::Store;
use crate::error::Result;
use crate::ids::RunId;

impl Store {
    /// Deletes the finished ones among `runs`, with their steps, events, own sessions, files and screenshots.
    pub async fn delete_runs(&self, runs: &[RunId]) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let lock_screenshots = "SELECT hash FROM screenshots
                                WHERE hash IN (SELECT screenshot FROM run_steps WHERE run_id = ANY($1))
                                ORDER BY hash FOR UPDATE";
        let hashes: Vec<Vec<u8>> = sqlx::query_scalar(lock_screenshots).bind(runs).fetch_all(&mut *transaction).await?;
        let delete_runs = "WITH gone AS (DELETE FROM runs WHERE id = ANY($1) AND finished_at IS NOT NULL RETURNING *)
                           DELETE FROM sessions WHERE id IN (SELECT session_id FROM gone WHERE own_session)";
        sqlx::query(delete_runs).bind(runs).execute(&mut *transaction).await?;
        let delete_unused = "DELETE FROM screenshots WHERE hash = ANY($1)
                             AND NOT EXISTS (SELECT FROM run_steps WHERE screenshot = hash)";
        sqlx::query(delete_unused).bind(hashes).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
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
