//! Runs as callers see and steer them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::pool::{Store, Transaction, violates};
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::ids::{NodeId, ProjectId, RunId, SessionId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum RunStatus {
    Queued,
    Running,
    Waiting,
    Succeeded,
    Failed,
    Cancelled,
}

impl RunStatus {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Cancelled)
    }
}

#[derive(Debug, Clone, sqlx::FromRow)]
pub struct RunRow {
    pub id: RunId,
    pub project_id: ProjectId,
    pub session_id: Option<SessionId>,
    pub own_session: bool,
    pub status: RunStatus,
    pub request: Value,
    pub function: Option<Value>,
    pub traceparent: Option<String>,
    pub webhook_url: Option<String>,
    pub versions: Option<Value>,
    pub plan: Option<Value>,
    pub usage: Option<Value>,
    pub steps: i32,
    pub waiting_for: Option<Value>,
    pub pause_requested: bool,
    pub resumed_with: Option<Value>,
    pub result: Option<Value>,
    pub writes: Option<Value>,
    pub node_id: Option<NodeId>,
    pub attempt: i32,
    pub last_write: i32,
    pub acted: bool,
    pub last_event: i32,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

pub struct NewRun<'a> {
    pub project: &'a ProjectId,
    /// The caller's session, and the node that holds it.
    pub session: Option<(SessionId, NodeId)>,
    pub request: Value,
    pub function: Option<Value>,
    pub request_key: Option<Vec<u8>>,
    pub traceparent: Option<String>,
    pub webhook_url: Option<String>,
}

/// A run whose row is locked. Change `row`, add events and steps, and commit them together.
pub struct LockedRun {
    pub row: RunRow,
    pub(super) transaction: Transaction,
}

impl LockedRun {
    pub async fn commit(self) -> Result<RunRow> {
        let (row, Batch(transaction)) = self.save().await?;
        transaction.commit().await?;
        Ok(row)
    }

    /// Writes the row, and leaves the transaction open for more runs.
    pub async fn save(mut self) -> Result<(RunRow, Batch)> {
        let sql = "WITH saved AS (
                     UPDATE runs SET session_id = $2, status = $3, versions = $4::json, plan = $5::json, usage = $6::json,
                       steps = $7, waiting_for = $8::json, pause_requested = $9, resumed_with = $10::json,
                       result = $11::json, node_id = $12, attempt = $13, last_write = $14, acted = $15, last_event = $16,
                       started_at = $17, finished_at = $18, function = $20::json WHERE id = $1)
                   SELECT pg_notify('errand', $1), CASE WHEN $19 THEN pg_notify('errand', $21) END";
        let (row, text) = (&self.row, |value: &Option<Value>| value.as_ref().map(Value::to_string));
        sqlx::query(sql)
            .bind(&row.id)
            .bind(&row.session_id)
            .bind(row.status)
            .bind(text(&row.versions))
            .bind(text(&row.plan))
            .bind(text(&row.usage))
            .bind(row.steps)
            .bind(text(&row.waiting_for))
            .bind(row.pause_requested)
            .bind(text(&row.resumed_with))
            .bind(text(&row.result))
            .bind(&row.node_id)
            .bind(row.attempt)
            .bind(row.last_write)
            .bind(row.acted)
            .bind(row.last_event)
            .bind(row.started_at)
            .bind(row.finished_at)
            .bind(row.status == RunStatus::Queued || row.status.is_final())
            .bind(text(&row.function))
            .bind(super::wakeups::QUEUE)
            .execute(&mut *self.transaction)
            .await?;
        Ok((self.row, Batch(self.transaction)))
    }
}

/// New runs, which exist once it is committed.
pub struct Batch(Transaction);

impl Batch {
    pub async fn commit(self) -> Result<()> {
        Ok(self.0.commit().await?)
    }

    pub async fn add_run(self, run: NewRun<'_>, max_queued: i64) -> Result<LockedRun> {
        let sql =
            "INSERT INTO runs (id, project_id, session_id, node_id, own_session, request, traceparent, webhook_url, function, request_key)
                   SELECT $1, $2, $3, $4, $3 IS NULL, $5::json, $6, $7, $9::json, $10
                   WHERE (SELECT count(*) FROM runs WHERE project_id = $2 AND status = 'queued') < $8 RETURNING *";
        let (session, node) = run.session.unzip();
        let mut transaction = self.0;
        let query = sqlx::query_as(sql).bind(RunId::generate()).bind(run.project).bind(session).bind(node);
        let query = query.bind(run.request.to_string()).bind(run.traceparent).bind(run.webhook_url).bind(max_queued);
        let query = query.bind(run.function.map(|call| call.to_string())).bind(run.request_key);
        match query.fetch_optional(&mut *transaction).await {
            Ok(Some(row)) => Ok(LockedRun { row, transaction }),
            Ok(None) => {
                let message = format!("a project may have {max_queued} queued runs (ERRAND_MAX_QUEUED_RUNS)");
                Err(Error::new(Kind::Busy, ErrorCode::QueueFull, message))
            }
            Err(error) if violates(&error, "runs_request_key") => {
                Err(Error::conflict(ErrorCode::RequestInFlight, "this request is being handled"))
            }
            Err(error) if violates(&error, "one_run_per_session") => {
                Err(Error::conflict(ErrorCode::SessionBusy, "this session already has a run; wait for it or cancel it"))
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl Store {
    pub async fn begin_batch(&self) -> Result<Batch> {
        Ok(Batch(self.pool.begin().await?))
    }

    pub async fn run(&self, project: &ProjectId, id: &RunId) -> Result<RunRow> {
        let query = sqlx::query_as("SELECT * FROM runs WHERE id = $1 AND project_id = $2").bind(id).bind(project);
        query.fetch_optional(&self.pool).await?.ok_or_else(|| Error::not_found(format!("run {id}")))
    }

    pub async fn runs_with_keys(&self, keys: Vec<Vec<u8>>) -> Result<Vec<RunRow>> {
        Ok(sqlx::query_as("SELECT * FROM runs WHERE request_key = ANY($1) ORDER BY id")
            .bind(keys)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn finished_among(&self, runs: &[RunId]) -> Result<Vec<RunId>> {
        let query = sqlx::query_scalar("SELECT id FROM runs WHERE id = ANY($1) AND finished_at IS NOT NULL");
        Ok(query.bind(runs).fetch_all(&self.pool).await?)
    }

    pub async fn lock_run(&self, project: &ProjectId, id: &RunId) -> Result<LockedRun> {
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_as("SELECT * FROM runs WHERE id = $1 AND project_id = $2 FOR NO KEY UPDATE");
        let row = query.bind(id).bind(project).fetch_optional(&mut *transaction).await?;
        Ok(LockedRun { row: row.ok_or_else(|| Error::not_found(format!("run {id}")))?, transaction })
    }

    /// The run that drives a session, or is about to. A waiting run lets a person drive.
    pub async fn driving_run(&self, session: &SessionId) -> Result<Option<RunId>> {
        let sql = "SELECT id FROM runs WHERE session_id = $1 AND finished_at IS NULL AND status <> 'waiting'";
        Ok(sqlx::query_scalar(sql).bind(session).fetch_optional(&self.pool).await?)
    }
}
