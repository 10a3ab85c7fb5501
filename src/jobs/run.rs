//! A run as callers see it, and the changes of state that every part of the service makes the same way.

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::request::RunRequest;
use crate::error::{Error, ErrorCode, Result};
use crate::functions::FunctionCall;
use crate::ids::{RunId, SessionId};
use crate::metrics::METRICS;
use crate::store::runs::{LockedRun, RunRow, RunStatus};
use crate::types::{Conclusion, Usage, Waiting, Write};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Versions {
    pub model: Option<String>,
    pub browser: String,
    pub errand: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: RunId,
    pub session_id: Option<SessionId>,
    pub status: RunStatus,
    pub task: String,
    #[serde(flatten)]
    pub conclusion: Conclusion,
    /// What it sent that may have changed something, and how each ended. Whole once the run waits or has ended. Null
    /// for a run of 0.1.0.
    pub writes: Option<Vec<Write>>,
    pub usage: Usage,
    /// How many there are so far.
    pub steps: i32,
    pub plan: Option<Vec<String>>,
    /// Set while the status is `waiting`.
    pub waiting_for: Option<Waiting>,
    /// True from a pause until the step under way has stopped.
    pub pause_requested: bool,
    /// Set if the run replays a function.
    pub function: Option<FunctionCall>,
    /// The body that would make this run again.
    #[schema(value_type = RunRequest)]
    pub request: Value,
    pub metadata: Option<Value>,
    pub versions: Option<Versions>,
    /// Opens this run in the viewer with no key, with its controls, for 24 hours.
    pub viewer_url: Option<String>,
    /// The same, read-only and fit for an iframe.
    pub embed_url: Option<String>,
    pub created_at: DateTime<Utc>,
    pub started_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
}

pub fn stored<T: DeserializeOwned>(value: &Option<Value>) -> Result<Option<T>> {
    Ok(value.as_ref().map(T::deserialize).transpose()?)
}

impl TryFrom<&RunRow> for Run {
    type Error = Error;

    fn try_from(row: &RunRow) -> Result<Self> {
        Ok(Self {
            id: row.id.clone(),
            session_id: row.session_id.clone(),
            status: row.status,
            task: row.request["task"].as_str().unwrap_or_default().into(),
            conclusion: stored(&row.result)?.unwrap_or_default(),
            writes: stored(&row.writes)?,
            usage: stored(&row.usage)?.unwrap_or_default(),
            steps: row.steps,
            plan: stored(&row.plan)?,
            waiting_for: stored(&row.waiting_for)?,
            pause_requested: row.pause_requested,
            function: stored(&row.function)?,
            request: row.request.clone(),
            metadata: row.request.get("metadata").cloned(),
            versions: stored(&row.versions)?,
            viewer_url: None,
            embed_url: None,
            created_at: row.created_at,
            started_at: row.started_at,
            finished_at: row.finished_at,
        })
    }
}

impl LockedRun {
    /// Moves to `status`, with an event that carries the run as it then is.
    pub(super) async fn change_to(&mut self, status: RunStatus, event: &str) -> Result<()> {
        self.row.status = status;
        self.row.waiting_for.take_if(|_| status != RunStatus::Waiting);
        let is_at_rest = status == RunStatus::Waiting || status.is_final();
        if is_at_rest {
            self.list_writes().await?;
        }
        self.add_event(event, &Run::try_from(&self.row)?).await?;
        if is_at_rest { self.announce_last_event().await } else { Ok(()) }
    }

    pub(super) async fn finish(&mut self, conclusion: &Conclusion) -> Result<()> {
        let code = conclusion.error.as_ref().map(|error| error.code);
        let status = match code {
            None => RunStatus::Succeeded,
            Some(ErrorCode::Cancelled) => RunStatus::Cancelled,
            Some(_) => RunStatus::Failed,
        };
        (self.row.result, self.row.finished_at) = (Some(serde_json::to_value(conclusion)?), Some(Utc::now()));
        self.row.pause_requested = false;
        self.delete_inputs().await?;
        if !conclusion.sources.is_empty() {
            let sources = conclusion.sources.clone();
            self.put_sources(tokio::task::spawn_blocking(move || serde_json::to_vec(&sources)).await??).await?;
        }
        let ending = code.map_or("succeeded".into(), |code| code.to_string());
        METRICS.count_run(&ending);
        tracing::info!(run = %self.row.id, steps = self.row.steps, "the run ended: {ending}");
        self.change_to(status, "run.finished").await
    }

    pub(super) async fn end_with(&mut self, code: ErrorCode, message: &str) -> Result<()> {
        self.finish(&Conclusion { error: Some(Error::conflict(code, message).into()), ..Conclusion::default() }).await
    }
}
