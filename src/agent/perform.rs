//! Carrying out one decision: approvals first, each intent stored before its action, and no action after a surprise.

use std::time::Instant;

use serde_json::Value;

use super::reply::{Command, Decision};
use super::{ActionRecord, ActionStatus, Agent, Approval, Source, Stage, Turn, Waiting, millis};
use crate::error::{Error, Result};
use crate::page::Action;
use crate::text::clip;

/// The actions of one decision that are still to come.
pub(super) struct Batch {
    pub rest: std::collections::VecDeque<Value>,
    pub approved: bool,
    /// Whether the page has been touched since it was last observed.
    unobserved: bool,
}

impl Action {
    /// Whether the action's own result says all that it did, so that a claim may follow without a new look.
    fn confirms_itself(&self) -> bool {
        let set =
            matches!(self, Self::Fill { submit: None | Some(false), .. } | Self::Select { .. } | Self::Check { .. });
        set || self.only_looks() || matches!(self, Self::Scroll { .. } | Self::Hover { .. })
    }
}

impl Agent<'_> {
    /// Returns how the run ends, if the decision was to end it.
    pub(super) async fn perform(&mut self, decision: Decision, turn: &mut Turn) -> Result<Option<Result<()>>> {
        let (started, elements) = (Instant::now(), self.observation.elements.clone());
        (self.waited_ms, turn.step.consequential) = (0, decision.consequential == Some(true));
        let mut batch = Batch { rest: decision.actions.into(), approved: false, unobserved: false };
        let (mut ending, mut blind) = (None, false);
        while let Some(mut written) = batch.rest.pop_front() {
            self.seen.fill_in_links(&mut written);
            let span = turn.span.child(clip(written["type"].as_str().unwrap_or("action"), 30), "TOOL", "action");
            span.set("tool.name", clip(written["type"].as_str().unwrap_or("action"), 30));
            span.json("input", &written);
            let command = Command::parse(written.clone(), &self.observation.url);
            let stops = matches!(command, Ok(Command::Done(_) | Command::Ask { .. } | Command::Look {}));
            let mut record = match command {
                Err(error) => ActionRecord::of(written, Err(Error { code: "invalid_action", ..error })),
                Ok(Command::Page(action)) => {
                    blind |= !action.confirms_itself();
                    self.act(&action, &mut batch, turn).await?
                }
                Ok(Command::Done(done)) => {
                    let unseen = std::mem::take(&mut batch.unobserved);
                    if unseen {
                        self.look_again(turn).await?;
                    }
                    ending = self.judge(done, blind, &turn.step).await?;
                    if unseen && matches!(ending, Some(Ok(()))) {
                        turn.step.final_observation = Some((&self.observation).into());
                    }
                    let too_soon = || {
                        Err(Error::conflict("too_soon", "done was not taken: first see what the actions before it did"))
                    };
                    let taken = ending.clone().unwrap_or_else(too_soon).or_else(|error| {
                        if matches!(error.code, "gave_up" | "not_found") { Ok(()) } else { Err(error) }
                    });
                    ActionRecord::of(written, taken.map(|()| None))
                }
                Ok(Command::Ask { question }) => {
                    self.record(turn, Stage::Decided).await?;
                    let answer = self.wait_for_person(Waiting::Question { question }).await?.message;
                    ActionRecord::of(written, Ok(answer.map(Into::into)))
                }
                Ok(Command::Collect { rows, into }) => {
                    let (schema, may_repeat) = (self.task.output.as_ref(), turn.step.source == Source::Model);
                    let added = self.rows.collect(schema, into.as_deref(), rows, &self.observation.url, may_repeat);
                    ActionRecord::of(written, added.map(Some))
                }
                Ok(Command::Read { part, file_id }) => {
                    ActionRecord::of(written, self.read(part.unwrap_or(1), file_id).await.map(Some))
                }
                Ok(Command::Inbox {}) => ActionRecord::of(written, self.next_message().await.map(Some)),
                Ok(Command::Look {}) => ActionRecord::of(written, self.ask_for_picture()),
            };
            record.learned = self.learn_rules(&record, turn.step.source).await;
            span.json("output", &record.outcome);
            span.settle(record.outcome.error.as_ref().map(|error| &*error.message));
            let effects = &record.outcome.effects;
            let surprised =
                effects.navigation.is_some() || !effects.new_tabs.is_empty() || !effects.closed_tabs.is_empty();
            let stops = stops || surprised || !record.outcome.ok;
            turn.step.actions.push(record);
            if stops {
                break;
            }
        }
        turn.step
            .actions
            .extend(batch.rest.into_iter().map(|action| ActionRecord::untried(action, ActionStatus::Skipped)));
        turn.step.timings.act_ms = millis(started).saturating_sub(self.waited_ms);
        turn.step.actions.iter_mut().for_each(|record| record.place_target(&elements));
        if !matches!(ending, Some(Ok(()))) {
            self.look_again(turn).await?;
        }
        Ok(ending)
    }

    /// The page is gone by the time that anyone asks for a function, so where its values are is learned now.
    async fn learn_rules(&self, record: &ActionRecord, source: Source) -> Vec<Value> {
        let (action, found) = (&record.action, record.outcome.value.as_ref().unwrap_or(&Value::Null));
        match action["type"].as_str().filter(|_| record.outcome.ok && self.task.output.is_some()) {
            Some("collect") => self.page.learn_rules(&action["rows"], found["into"].as_str().unwrap_or_default()).await,
            Some("done") if source == Source::Model => self.page.learn_rules(&action["output"], "").await,
            _ => Vec::new(),
        }
    }

    /// Observes, and credits a change that nothing has explained to the last action that could have made it.
    async fn look_again(&mut self, turn: &mut Turn) -> Result<()> {
        let changed = self.observe(&turn.span).await?;
        let actions = &mut turn.step.actions;
        if changed && actions.iter().all(|record| !record.outcome.effects.changed) {
            let acted = actions.iter_mut().rfind(|record| {
                record.outcome.ok && Action::parse(record.action.clone()).is_ok_and(|action| !action.only_looks())
            });
            acted.into_iter().for_each(|record| record.outcome.effects.changed = true);
        }
        Ok(())
    }

    async fn act(&mut self, action: &Action, batch: &mut Batch, turn: &mut Turn) -> Result<ActionRecord> {
        let refused = |error| Ok(ActionRecord::of(action.to_json(), Err(error)));
        if let Some(error) = self.forbids(action, turn.step.source) {
            return refused(error);
        }
        if let Some(error) = self.repeats_form(action, turn.step.source).await {
            return refused(error);
        }
        let guarded = self.task.approval != Approval::None && !action.only_looks();
        let mut cause = match self.task.approval {
            _ if !guarded || batch.approved => None,
            Approval::EveryStep => Some("every step needs approval".to_owned()),
            _ if turn.step.consequential => Some("the model flagged this as sending, buying or deleting".to_owned()),
            _ => self.looks_consequential(action).await,
        };
        loop {
            if let Some(cause) = cause.take()
                && let Some(error) = self.seek_approval(cause, action, batch, turn).await?
            {
                return refused(error);
            }
            self.page.hold_posts(self.task.approval != Approval::None && !batch.approved).await?;
            if !action.only_looks() {
                turn.step.actions.push(ActionRecord::untried(action.to_json(), ActionStatus::Unknown));
                self.record(turn, Stage::Acting).await?;
                turn.step.actions.pop();
                if self.journal.pause_requested() && turn.step.source == Source::Model {
                    return Ok(ActionRecord::untried(action.to_json(), ActionStatus::Skipped));
                }
            }
            batch.unobserved = true;
            let outcome = self.page.act(action, self.keyring).await?;
            match &outcome.error {
                Some(error) if error.code == "approval_required" && guarded && !batch.approved => {
                    cause = Some(error.message.clone())
                }
                _ => {
                    let record = ActionRecord::settled(action.to_json(), outcome);
                    self.learn_from(action, &record);
                    if turn.step.source != Source::Model {
                        self.note_sent(&record.outcome);
                    }
                    return Ok(record);
                }
            }
        }
    }
}
