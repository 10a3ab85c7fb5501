//! What a run asks of a person, and their answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::command::Command;
use super::element::Element;
use super::request::HeldRequest;
use super::request_pattern::RequestPattern;
use super::written::Written;
use crate::ids::WaitId;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    #[default]
    None,
    /// Each write, and before that the actions that the model flags as sending, buying or deleting.
    Consequential,
    /// Each step that touches the page, and any write that follows none.
    EveryStep,
}

/// Why a run needs a person or its caller. Give its `id` as the `waiting_id` of the answer.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Waiting {
    /// Resume with a `message`.
    Question {
        id: Option<WaitId>,
        question: String,
    },
    /// Resume with `approve`.
    Approval {
        id: Option<WaitId>,
        step: u32,
        /// Why approval is needed.
        cause: String,
        /// The model's own reason.
        reason: Option<String>,
        /// What is about to be done, or with a `request`, what was done last.
        #[schema(value_type = Vec<HashMap<String, Value>>)]
        actions: Vec<Written<Command>>,
        /// The elements that the actions name.
        targets: Vec<Element>,
        /// The write that is held, if it is one that needs approval.
        request: Option<Box<HeldRequest>>,
    },
    /// Resume with the tool's `result`, or with an `error`.
    Tool {
        id: Option<WaitId>,
        name: String,
        input: Value,
    },
    Paused {
        id: Option<WaitId>,
    },
}

impl Waiting {
    /// Absent only in what was stored in format 1.
    pub fn id(&self) -> Option<&WaitId> {
        let (Self::Question { id, .. } | Self::Approval { id, .. } | Self::Tool { id, .. } | Self::Paused { id }) =
            self;
        id.as_ref()
    }
}

/// `true` for the held request's `endpoint`, or lines like those of `safe_requests`.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a boolean, or a list of lines such as \"POST /users/*/delete\"")]
pub enum Remember {
    Endpoint(bool),
    Lines(Vec<RequestPattern>),
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Resumption {
    /// The `id` of the `waiting_for` that this answers. If that is no longer open, the answer is a 409.
    pub waiting_id: Option<WaitId>,
    /// Needed if the run waits for approval.
    pub approve: Option<bool>,
    /// Gives the same answer to these writes for the rest of the run.
    pub remember: Option<Remember>,
    /// An answer or an instruction for the model.
    pub message: Option<String>,
    /// What a tool returned. The model is told not to trust it, as with a page.
    pub result: Option<Value>,
    /// Why a tool failed.
    pub error: Option<String>,
}
