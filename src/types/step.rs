//! What a run leaves behind: its steps, and how it ended.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::action::Action;
use super::check::{Check, ValueSource};
use super::command::Command;
use super::element::Element;
use super::file::File;
use super::observation::Observation;
use super::outcome::Outcome;
use super::request::FailedRequest;
use super::rule::Learned;
use super::snapshot::Snapshot;
use super::usage::Usage;
use super::written::Written;
use crate::error::Failure;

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
    /// The texts that the model declared to be passwords.
    #[serde(skip)]
    pub secrets: Vec<String>,
    pub actions: Vec<ActionRecord>,
    /// Why there was no usable reply.
    pub error: Option<Failure>,
    pub usage: Usage,
    pub timings: Timings,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct StepObservation {
    pub url: String,
    pub title: String,
    pub snapshot: String,
    pub truncated: bool,
    /// Stored beside the step, and read only to make a function.
    #[serde(skip)]
    pub tree: Arc<Snapshot>,
}

impl From<&Observation> for StepObservation {
    fn from(Observation { url, title, snapshot, truncated, tree, .. }: &Observation) -> Self {
        Self {
            url: url.clone(),
            title: title.clone(),
            snapshot: snapshot.clone(),
            truncated: *truncated,
            tree: tree.clone(),
        }
    }
}

/// The trees of a step's observations, as they are stored.
#[derive(Serialize, Deserialize)]
pub struct StepTrees {
    pub before: Arc<Snapshot>,
    pub after: Option<Arc<Snapshot>>,
}

impl Step {
    pub fn begin(number: u32, source: Source, page: &Observation) -> Self {
        Self {
            number,
            source,
            started_at: Utc::now(),
            observation: page.into(),
            final_observation: None,
            consequential: false,
            has_screenshot: false,
            prompt: None,
            reply: None,
            reason: None,
            plan: None,
            memory: None,
            secrets: Vec::new(),
            actions: Vec::new(),
            error: None,
            usage: Usage::default(),
            timings: Timings::default(),
        }
    }

    pub fn trees(&self) -> StepTrees {
        let after = self.final_observation.as_ref().map(|page| page.tree.clone());
        StepTrees { before: self.observation.tree.clone(), after }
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
    /// A page action, or one of the agent's own: `done`, `ask`, `collect`, `call`, `look`, `inbox` or `extract`.
    #[schema(value_type = HashMap<String, Value>)]
    pub action: Written<Command>,
    pub status: ActionStatus,
    /// The line that performed it, in the `code` action before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Where on the page the values of a `done` or `collect` were, in case the run becomes a function.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Value>)]
    pub learned: Vec<Learned>,
}

impl ActionRecord {
    pub fn untried(action: Written<Command>, status: ActionStatus) -> Self {
        Self { action, status, line: None, outcome: Outcome::default(), learned: Vec::new() }
    }

    pub fn settled(action: Written<Command>, outcome: Outcome) -> Self {
        let status = if outcome.ok { ActionStatus::Succeeded } else { ActionStatus::Failed };
        Self { action, status, line: None, outcome, learned: Vec::new() }
    }

    /// Whether it made a change. What a page sends as it is opened or left, such as a lock on a form, is none.
    pub fn has_written(&self) -> bool {
        !self.outcome.effects.sent_requests.is_empty() && !self.action.page_action().is_some_and(Action::leaves_page)
    }

    /// Gives the record its element as the step's screenshot shows it, also if the action never reached it.
    pub fn place_target(&mut self, observed: &[Arc<Element>]) {
        let named = self.outcome.target.as_ref().map(|target| &*target.r#ref).or(self.action.json()["ref"].as_str());
        if let Some(shown) = observed.iter().find(|element| Some(&*element.r#ref) == named) {
            self.outcome.target.get_or_insert_with(|| Element::clone(shown)).r#box = shown.r#box;
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ActionResult {
    /// How many actions have been made by hand in this session, with this one.
    pub number: usize,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// For `code` and for an instruction, each action that it led to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub performed: Option<Vec<ActionRecord>>,
    /// For an instruction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The page, once what the action started had settled.
    pub observation: Observation,
}

/// A quote that a page really showed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    pub quote: String,
    /// The last step that saw it.
    pub step: u32,
    pub url: String,
}

/// How a run ended. That it finished, what the model claimed and what code could confirm are separate facts.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Conclusion {
    #[schema(required)]
    pub answer: Option<String>,
    /// Valid against `response_format`. Null unless the run succeeded or is `partial`.
    #[schema(required)]
    pub output: Option<Value>,
    /// True if the run failed, and `output` has the rows that it had by then. It may then not fit the schema.
    #[schema(required)]
    pub partial: bool,
    /// True if the run succeeded, and each of its `checks` passed or was skipped.
    #[schema(required)]
    pub verified: bool,
    /// Empty for a run that gave no result.
    #[schema(required)]
    pub checks: Vec<Check>,
    /// Stored apart, since there is one for each value.
    #[serde(skip)]
    pub sources: Arc<[ValueSource]>,
    #[schema(required)]
    pub evidence: Vec<Evidence>,
    /// The JSON pointers of the values and rows in `output` that a check did not pass.
    #[schema(required)]
    pub unverified: Vec<String>,
    #[schema(required)]
    pub error: Option<Failure>,
    /// What the model last said of its own work; null if it said nothing.
    pub claimed_success: Option<bool>,
    /// The last writes that failed during the run, other than polling and telemetry.
    #[schema(required)]
    pub failed_requests: Vec<FailedRequest>,
    /// What it downloaded. Each is at `/v1/sessions/{session_id}/files/{id}`.
    #[schema(required)]
    pub files: Vec<File>,
    /// Why the agent had to take over from a script or a function; null if it did not.
    pub fallback: Option<Failure>,
}
