//! The pictures that replays are made of, and the replays once they are made.

use chrono::{DateTime, Utc};

use super::blobs::Blob;
use super::pool::Store;
use crate::error::Result;
use crate::ids::{BlobId, RunId, SessionId};

/// Which pictures: those of a session between two times, those of steps, or both.
#[derive(Clone, Default)]
pub struct Footage {
    pub frames_of: Option<SessionId>,
    pub between: Option<(DateTime<Utc>, DateTime<Utc>)>,
    pub steps_of_run: Option<RunId>,
    pub steps_in_session: Option<SessionId>,
}

#[derive(sqlx::FromRow)]
pub struct Frame {
    pub taken_at: DateTime<Utc>,
    #[sqlx(flatten)]
    pub blob: Blob,
}

impl Store {
    pub async fn add_frame(&self, session: &SessionId, jpeg: &[u8], compact: bool) -> Result<()> {
        let (taken_at, blob) = (Utc::now(), self.put_picture(jpeg, compact).await?);
        let query = sqlx::query("INSERT INTO session_frames VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        query.bind(session).bind(taken_at).bind(blob).execute(&self.pool).await?;
        Ok(())
    }

    /// In the order they were taken.
    pub async fn frames(&self, footage: Footage) -> Result<Vec<Frame>> {
        let sql = "SELECT taken_at, blobs.* FROM session_frames JOIN blobs ON id = blob_id
                   WHERE session_id = $1 AND ($2::timestamptz IS NULL OR taken_at BETWEEN $2 AND $3)
                   UNION ALL
                   SELECT (record->>'started_at')::timestamptz, blobs.* FROM run_steps JOIN blobs ON id = blob_id
                   WHERE run_id IN (SELECT id FROM runs WHERE id = $4 OR session_id = $5)
                   ORDER BY 1";
        let (from, to) = footage.between.unzip();
        let query = sqlx::query_as(sql).bind(footage.frames_of).bind(from).bind(to);
        Ok(query.bind(footage.steps_of_run).bind(footage.steps_in_session).fetch_all(&self.pool).await?)
    }

    /// The number and start of each step that has a screenshot.
    pub async fn pictured_steps(&self, run: &RunId) -> Result<Vec<(i32, DateTime<Utc>)>> {
        let sql = "SELECT number, (record->>'started_at')::timestamptz FROM run_steps
                   WHERE run_id = $1 AND blob_id IS NOT NULL ORDER BY number";
        Ok(sqlx::query_as(sql).bind(run).fetch_all(&self.pool).await?)
    }

    /// `owner` is the id of a run or a session.
    pub async fn add_replay(&self, owner: &str, mp4: &BlobId) -> Result<()> {
        let sql = "INSERT INTO replays SELECT id, NULL, $2 FROM runs WHERE id = $1
                   UNION ALL SELECT NULL, id, $2 FROM sessions WHERE id = $1 ON CONFLICT DO NOTHING";
        sqlx::query(sql).bind(owner).bind(mp4).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn replay(&self, owner: &str) -> Result<Option<Blob>> {
        let sql = "SELECT blobs.* FROM replays JOIN blobs ON id = blob_id WHERE run_id = $1 OR session_id = $1";
        Ok(sqlx::query_as(sql).bind(owner).fetch_optional(&self.pool).await?)
    }
}
