//! The pictures that replays are made of, and the replays once they are made.

use chrono::{DateTime, Utc};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};

use super::pool::Store;
use crate::error::Result;
use crate::ids::{RunId, SessionId};

/// Which pictures: those of a session between two times, those of steps, or both.
#[derive(Clone, Default)]
pub struct Footage {
    pub frames_of: Option<SessionId>,
    pub between: Option<(DateTime<Utc>, DateTime<Utc>)>,
    pub steps_of_run: Option<RunId>,
    pub steps_in_session: Option<SessionId>,
}

impl Store {
    pub async fn add_frame(&self, session: &SessionId, jpeg: &[u8]) -> Result<()> {
        let query = sqlx::query("INSERT INTO session_frames VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        query.bind(session).bind(Utc::now()).bind(jpeg).execute(&self.pool).await?;
        Ok(())
    }

    /// In the order they were taken.
    pub fn pictures(&self, footage: Footage) -> BoxStream<'_, Result<(DateTime<Utc>, Vec<u8>)>> {
        let sql = "SELECT taken_at, jpeg FROM session_frames
                   WHERE session_id = $1 AND ($2::timestamptz IS NULL OR taken_at BETWEEN $2 AND $3)
                   UNION ALL
                   SELECT (record->>'started_at')::timestamptz, jpeg FROM run_steps JOIN screenshots ON hash = screenshot
                   WHERE run_id IN (SELECT id FROM runs WHERE id = $4 OR session_id = $5)
                   ORDER BY 1";
        let (from, to) = footage.between.unzip();
        let query = sqlx::query_as(sql).bind(footage.frames_of).bind(from).bind(to);
        query.bind(footage.steps_of_run).bind(footage.steps_in_session).fetch(&self.pool).err_into().boxed()
    }

    /// The number and start of each step that has a screenshot.
    pub async fn pictured_steps(&self, run: &RunId) -> Result<Vec<(i32, DateTime<Utc>)>> {
        let sql = "SELECT number, (record->>'started_at')::timestamptz FROM run_steps
                   WHERE run_id = $1 AND screenshot IS NOT NULL ORDER BY number";
        Ok(sqlx::query_as(sql).bind(run).fetch_all(&self.pool).await?)
    }

    /// `owner` is the id of a run or a session.
    pub async fn add_replay(&self, owner: &str, mp4: &[u8]) -> Result<()> {
        let sql = "INSERT INTO replays VALUES ((SELECT id FROM runs WHERE id = $1), (SELECT id FROM sessions WHERE id = $1), $2)
                   ON CONFLICT DO NOTHING";
        sqlx::query(sql).bind(owner).bind(mp4).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn replay_size(&self, owner: &str) -> Result<Option<u64>> {
        let query = sqlx::query_scalar("SELECT length(mp4) FROM replays WHERE run_id = $1 OR session_id = $1");
        Ok(query.bind(owner).fetch_optional(&self.pool).await?.map(|size: i32| size as u64))
    }

    pub async fn replay_bytes(&self, owner: &str, range: std::ops::RangeInclusive<u64>) -> Result<Vec<u8>> {
        let query = sqlx::query_scalar("SELECT substr(mp4, $2, $3) FROM replays WHERE run_id = $1 OR session_id = $1");
        let (first, length) = (range.start() + 1, range.end() + 1 - range.start());
        Ok(query.bind(owner).bind(first as i32).bind(length as i32).fetch_one(&self.pool).await?)
    }
}
