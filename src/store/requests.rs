//! The writes of runs, and the request logs of closed sessions.

use super::pool::Store;
use super::runs::LockedRun;
use crate::error::Result;
use crate::ids::{RunId, SessionId};
use crate::types::Write;

/// A run lists this many writes. Polls and telemetry are the first to be left out, and then those that never left.
const MOST_LISTED: i64 = 1000;

impl LockedRun {
    /// Adds, replaces or with `None` removes writes of this attempt.
    pub async fn put_writes(&mut self, news: &[(u64, Option<Write>)]) -> Result<()> {
        let sql = "WITH news AS (SELECT * FROM unnest($3::bigint[], $4::boolean[], $5::text[]) AS news (number, background, record)),
                   gone AS (DELETE FROM run_writes WHERE run_id = $1 AND attempt = $2
                            AND number IN (SELECT number FROM news WHERE record IS NULL))
                   INSERT INTO run_writes SELECT $1, $2, number, background, record::json FROM news WHERE record IS NOT NULL
                   ON CONFLICT (run_id, attempt, number) DO UPDATE SET background = excluded.background, record = excluded.record";
        let numbers: Vec<i64> = news.iter().map(|(number, _)| *number as i64).collect();
        let writes = || news.iter().map(|(_, write)| write.as_ref());
        let backgrounds: Vec<Option<bool>> = writes().map(|write| Some(write?.background)).collect();
        let records: Vec<Option<String>> = writes().map(|write| serde_json::to_string(write?).ok()).collect();
        let query =
            sqlx::query(sql).bind(&self.row.id).bind(self.row.attempt).bind(numbers).bind(backgrounds).bind(records);
        query.execute(&mut *self.transaction).await?;
        Ok(())
    }

    /// Brings the run's own list up to date.
    pub async fn list_writes(&mut self) -> Result<()> {
        let sql = "UPDATE runs SET writes = (
                     SELECT coalesce(json_agg(record ORDER BY attempt, number), '[]') FROM (
                       SELECT * FROM run_writes WHERE run_id = $1
                       ORDER BY background, record->>'outcome' = 'blocked', attempt, number LIMIT $2) listed)
                   WHERE id = $1 AND writes IS NOT NULL RETURNING writes";
        let query = sqlx::query_scalar(sql).bind(&self.row.id).bind(MOST_LISTED);
        self.row.writes = query.fetch_optional(&mut *self.transaction).await?;
        Ok(())
    }
}

impl Store {
    pub async fn put_request_log(&self, session: &SessionId, requests: &str, bodies: &str) -> Result<()> {
        let sql = "INSERT INTO request_logs SELECT id, $2, $3 FROM sessions WHERE id = $1 ON CONFLICT DO NOTHING";
        sqlx::query(sql).bind(session).bind(requests).bind(bodies).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn request_log(&self, session: &SessionId, with_bodies: bool) -> Result<Option<(String, String)>> {
        let sql = "SELECT requests, CASE WHEN $2 THEN bodies ELSE '{}' END FROM request_logs WHERE session_id = $1";
        Ok(sqlx::query_as(sql).bind(session).bind(with_bodies).fetch_optional(&self.pool).await?)
    }

    pub async fn session_of_run(&self, run: &RunId) -> Result<Option<SessionId>> {
        let query = sqlx::query_scalar("SELECT session_id FROM runs WHERE id = $1").bind(run);
        Ok(query.fetch_optional(&self.pool).await?.flatten())
    }
}
