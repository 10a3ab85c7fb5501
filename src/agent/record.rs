//! What a run leaves behind, and the journal that it is written to.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::Evidence;
use crate::error::{Failure, Result};
use crate::model::Usage;
use crate::page::{Element, FailedRequest, Observation, Outcome};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Model,
    Script,
    Function,
}

/// One decision with its actions.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Step {
    /// From 1.
    pub number: u32,
    /// Who decided.
    pub source: Source,
    pub started_at: DateTime<Utc>,
    /// The page before the actions.
    pub observation: StepObservation,
    /// The page after the actions, if no later step shows it. Events leave it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub final_observation: Option<StepObservation>,
    /// Whether the actions were flagged as sending, buying or deleting.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub consequential: bool,
    pub has_screenshot: bool,
    /// Exactly what the model was sent. Events leave it out, and the snapshot too.
    pub prompt: Option<StepPrompt>,
    /// Exactly what the model said.
    pub reply: Option<String>,
    pub reason: Option<String>,
    pub plan: Option<Vec<String>>,
    pub memory: Option<String>,
    pub actions: Vec<ActionRecord>,
    /// Why there was no usable reply.
    pub error: Option<Failure>,
    pub usage: Usage,
    pub timings: Timings,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StepObservation {
    pub url: String,
    pub title: String,
    pub snapshot: String,
    pub truncated: bool,
}

impl From<&Observation> for StepObservation {
    fn from(Observation { url, title, snapshot, truncated, .. }: &Observation) -> Self {
        Self { url: url.clone(), title: title.clone(), snapshot: snapshot.clone(), truncated: *truncated }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StepPrompt {
    pub system: String,
    pub user: String,
    /// Whether the screenshot went with it.
    pub image: bool,
}

/// In milliseconds.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
pub struct Timings {
    pub observe_ms: u64,
    pub model_ms: u64,
    pub act_ms: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActionStatus {
    Succeeded,
    Failed,
    /// Not tried.
    Skipped,
    /// In flight. If the run has ended, it may or may not have happened.
    Unknown,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ActionRecord {
    /// A page action, or one of the agent's own: `done`, `ask`, `collect`, `look`, `inbox` or `extract`.
    #[schema(value_type = HashMap<String, Value>)]
    pub action: Value,
    pub status: ActionStatus,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Where on the page the values of a `done` or `collect` were, in case the run becomes a function.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub learned: Vec<Value>,
}

impl ActionRecord {
    pub fn untried(action: Value, status: ActionStatus) -> Self {
        Self { action, status, outcome: Outcome::default(), learned: Vec::new() }
    }

    pub fn settled(action: Value, outcome: Outcome) -> Self {
        Self {
            action,
            status: if outcome.ok { ActionStatus::Succeeded } else { ActionStatus::Failed },
            outcome,
            learned: Vec::new(),
        }
    }

    /// Gives the record its element as the step's screenshot shows it, also if the action never reached it.
    pub(super) fn place_target(&mut self, observed: &[Element]) {
        let named = self.outcome.target.as_ref().map(|target| &*target.r#ref).or(self.action["ref"].as_str());
        if let Some(shown) = observed.iter().find(|element| Some(&*element.r#ref) == named) {
            self.outcome.target.get_or_insert_with(|| shown.clone()).r#box = shown.r#box;
        }
    }

    /// The record of something that was done or refused without touching the page.
    pub fn of(action: Value, result: Result<Option<Value>>) -> Self {
        let error = result.as_ref().err().cloned().map(Into::into);
        Self::settled(
            action,
            Outcome { ok: error.is_none(), error, value: result.ok().flatten(), ..Outcome::default() },
        )
    }
}

/// Why a run needs a person.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Waiting {
    /// Resume with a `message`.
    Question {
        question: String,
    },
    /// Resume with `approve`.
    Approval {
        step: u32,
        /// Why approval is needed.
        cause: String,
        /// The model's own reason.
        reason: Option<String>,
        #[schema(value_type = Vec<HashMap<String, Value>>)]
        actions: Vec<Value>,
        /// The elements that the actions name.
        targets: Vec<Element>,
    },
    Paused {},
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Resumption {
    /// Needed if the run waits for approval.
    pub approve: Option<bool>,
    /// An answer or an instruction for the model.
    pub message: Option<String>,
}

/// How a run ended. That it finished, what the model claimed and what code could confirm are separate facts.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Conclusion {
    #[schema(required)]
    pub answer: Option<String>,
    /// Valid against `response_format`. Null unless the run succeeded.
    #[schema(required)]
    pub output: Option<Value>,
    /// True if there is evidence, all of it and every value in `output` was seen on a page, and `expect` holds.
    #[schema(required)]
    pub verified: bool,
    #[schema(required)]
    pub evidence: Vec<Evidence>,
    /// The JSON pointers of the values in `output` that no page showed.
    #[schema(required)]
    pub unverified: Vec<String>,
    #[schema(required)]
    pub error: Option<Failure>,
    /// What the model last said of its own work; null if it said nothing.
    pub claimed_success: Option<bool>,
    /// The last requests other than GET that failed during the run.
    #[schema(required)]
    pub failed_requests: Vec<FailedRequest>,
    /// Why the agent had to take over from a script or a function; null if it did not.
    pub fallback: Option<Failure>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// About to wait for a person.
    Decided,
    /// Its last action is about to touch the page.
    Acting,
    Completed,
}

/// Any error from a journal ends the run: it was cancelled, or belongs to this node no longer.
#[async_trait::async_trait]
pub trait Journal: Sync {
    async fn planned(&self, plan: &[String], usage: Usage) -> Result<()>;
    /// Returns once the step is durable.
    async fn record(&self, step: &Step, stage: Stage, jpeg: Option<&[u8]>, usage: Usage) -> Result<()>;
    /// As of the last write.
    fn pause_requested(&self) -> bool;
    async fn wait(&self, waiting: Waiting) -> Result<Resumption>;
}
