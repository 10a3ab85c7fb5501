//! A step as the executor's supervisor: it stores each intent, and asks a person once for all its actions.

use std::collections::VecDeque;

use super::context::Context;
use super::held::Doing;
use super::journal::Stage;
use super::recorder::{Recorder, Turn};
use crate::error::Result;
use crate::executor::Supervisor;
use crate::types::{Action, ActionRecord, ActionStatus, Command, Observation, Resumption, Source, Written};

/// The commands of one step that are still to come.
pub struct Batch {
    pub rest: VecDeque<Written<Command>>,
    pub approved: bool,
}

pub struct StepSupervisor<'a> {
    pub recorder: &'a Recorder<'a>,
    pub context: &'a mut Context,
    pub turn: &'a mut Turn,
    pub batch: &'a mut Batch,
}

#[async_trait::async_trait]
impl Supervisor for StepSupervisor<'_> {
    fn has_approval(&self) -> bool {
        self.batch.approved
    }

    async fn ask_approval(&mut self, cause: String, action: &Action, page: &Observation) -> Result<bool> {
        let actions = std::iter::once(action.into()).chain(self.batch.rest.iter().cloned()).collect();
        let waiting = Doing::of(&self.turn.step, actions, page).question(cause, None);
        let Resumption { approve, message, .. } = self.recorder.wait_in(self.turn, waiting).await?;
        self.context.messages.extend(message);
        self.batch.approved = approve == Some(true);
        Ok(self.batch.approved)
    }

    async fn announce(&mut self, action: &Action, page: &Observation) -> Result<bool> {
        self.recorder.desk.note(Doing::of(&self.turn.step, vec![action.into()], page));
        let mut intent = ActionRecord::untried(action.into(), ActionStatus::Unknown);
        intent.place_target(&page.elements);
        self.turn.step.actions.push(intent);
        self.recorder.record(self.turn, Stage::Acting).await?;
        self.turn.step.actions.pop();
        // A script cannot decide again after a pause, so it stops only between steps.
        Ok(!self.recorder.journal.pause_requested() || self.turn.step.source != Source::Model)
    }

    fn keep(&mut self, record: ActionRecord) {
        if let Some(action) = record.action.page_action() {
            self.context.add_outcome(action, &record.outcome);
        }
        self.turn.step.actions.push(record);
    }
}
