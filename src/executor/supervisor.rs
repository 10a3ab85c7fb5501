//! Whoever answers for an action: the one who approves it, and the journal that it is written to first.

use crate::error::Result;
use crate::types::{Action, ActionRecord, Observation};

/// Any error ends the action before it has touched the page.
#[async_trait::async_trait]
pub trait Supervisor: Send {
    /// Whether a person has already approved the actions that this one came with.
    fn has_approval(&self) -> bool;
    /// Waits for a person, and gives their answer.
    async fn ask_approval(&mut self, cause: String, action: &Action, page: &Observation) -> Result<bool>;
    /// Makes the intent durable, and says whether the action is still wanted.
    async fn announce(&mut self, action: &Action, page: &Observation) -> Result<bool>;
    /// Takes the record of an action that a code step has performed.
    fn keep(&mut self, record: ActionRecord);
}
