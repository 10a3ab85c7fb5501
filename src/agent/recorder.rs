//! Numbering a run's steps, counting their cost, and writing them to the journal and the trace.

use tokio::time::Instant;

use super::held::Desk;
use super::history::step_in_words;
use super::journal::{Journal, Stage};
use crate::clock;
use crate::error::Result;
use crate::trace::Span;
use crate::types::{Observation, Resumption, Source, Step, Usage, Waiting};

/// A step under way.
pub struct Turn {
    pub step: Step,
    /// Until it has been stored.
    pub jpeg: Option<Vec<u8>>,
    pub span: Span,
}

pub fn millis(since: Instant) -> u64 {
    (clock::now() - since).as_millis() as u64
}

pub struct Recorder<'a> {
    pub journal: &'a dyn Journal,
    pub desk: &'a Desk,
    pub trace: &'a Span,
    pub usage: Usage,
    /// The steps that have begun, in earlier attempts too.
    pub steps: u32,
}

impl Recorder<'_> {
    pub fn begin(&mut self, source: Source, page: &Observation, parent: &Span) -> Turn {
        self.steps += 1;
        let span = parent.child(format!("step {}", self.steps), "CHAIN", "step");
        Turn { step: Step::begin(self.steps, source, page), jpeg: None, span }
    }

    pub async fn record(&self, turn: &mut Turn, stage: Stage) -> Result<()> {
        turn.step.has_screenshot |= turn.jpeg.is_some();
        self.journal.record(&turn.step, stage, turn.jpeg.take().as_deref(), self.usage).await
    }

    pub async fn complete(&self, turn: &mut Turn) -> Result<()> {
        turn.span.text("input", &turn.step.observation.url);
        turn.span.text("output", &step_in_words(&turn.step));
        turn.span.settle(turn.step.error.as_ref().map(|error| &*error.message));
        self.record(turn, Stage::Completed).await
    }

    /// Shows the step as far as it has come, and waits.
    pub async fn wait_in(&self, turn: &mut Turn, waiting: Waiting) -> Result<Resumption> {
        self.record(turn, Stage::Decided).await?;
        self.journal.wait(waiting).await
    }
}
