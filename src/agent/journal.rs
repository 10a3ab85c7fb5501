//! Where a run's steps are kept, and how it hears from people.

use crate::error::Result;
use crate::types::{Resumption, Step, Usage, Waiting};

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
    /// Whether the node has room for this run to wait.
    fn may_wait(&self) -> bool;
    async fn wait(&self, waiting: Waiting) -> Result<Resumption>;
}
