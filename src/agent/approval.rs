//! A step as the executor's supervisor: it stores each intent, and asks a person once for all its actions.

use std::collections::VecDeque;

use super::context::Context;
use super::journal::Stage;
use super::recorder::{Recorder, Turn};
use crate::error::Result;
use crate::executor::Supervisor;
use crate::page::Page;
use crate::types::{Action, ActionRecord, ActionStatus, Command, Observation, Resumption, Source, Waiting, Written};

/// The commands of one step that are still to come.
pub struct Batch {
    pub rest: VecDeque<Written<Command>>,
    pub approved: bool,
}

pub struct StepSupervisor<'a> {
    pub recorder: &'a Recorder<'a>,
    pub page: &'a Page,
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
        let actions: Vec<Written<Command>> =
            std::iter::once(action.into()).chain(self.batch.rest.iter().cloned()).collect();
        let refs: Vec<String> = actions.iter().filter_map(|command| command.page_action()?.place().r#ref).collect();
        let targets = page
            .elements
            .iter()
            .filter(|element| refs.contains(&element.r#ref))
            .map(|element| (**element).clone())
            .collect();
        let (step, reason) = (self.turn.step.number, self.turn.step.reason.clone());
        let waiting = Waiting::Approval { step, cause, reason, actions, targets };
        let Resumption { approve, message } = self.recorder.wait_in(self.turn, self.page, waiting).await?;
        self.context.messages.extend(message);
        self.batch.approved = approve == Some(true);
        Ok(self.batch.approved)
    }

    async fn announce(&mut self, action: &Action) -> Result<bool> {
        self.turn.step.actions.push(ActionRecord::untried(action.into(), ActionStatus::Unknown));
        self.recorder.record(self.turn, Stage::Acting).await?;
        self.turn.step.actions.pop();
        // A script cannot decide again after a pause, so it stops only between steps.
        Ok(!self.recorder.journal.pause_requested() || self.turn.step.source != Source::Model)
    }
}
