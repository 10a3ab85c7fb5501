//! What a run is asked to do, and within which limits.

use crate::error::Result;
use crate::evidence::Expect;
use crate::model::Model;
use crate::schema::OutputSchema;
use crate::types::{Approval, File, Tool};

pub struct Task {
    pub words: String,
    pub url: Option<String>,
    pub output: Option<OutputSchema>,
    pub model: Result<Model>,
    pub planner: Option<Model>,
    pub max_steps: u32,
    pub max_tokens: Option<u64>,
    pub max_cost: Option<f64>,
    /// Added to the model's own.
    pub instructions: Option<String>,
    /// `None`: when text is not enough, or the model asks.
    pub vision: Option<bool>,
    pub approval: Approval,
    pub read_only: bool,
    pub may_ask: bool,
    pub expect: Expect,
    pub allow_evaluate: bool,
    pub allow_code: bool,
    /// Each with the schema of its input.
    pub tools: Vec<(Tool, OutputSchema)>,
    /// The session's earlier runs, each as its task and how it ended.
    pub earlier: Vec<String>,
    pub files: Vec<File>,
}

impl Task {
    pub fn model(&self) -> Result<&Model> {
        self.model.as_ref().map_err(Clone::clone)
    }
}
