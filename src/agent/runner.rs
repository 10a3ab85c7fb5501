//! Running one step, whoever decided it: its commands in order, and none after a surprise.

use std::time::Duration;

use chrono::Utc;
use serde_json::{Value, json};

use super::approval::{Batch, StepSupervisor};
use super::changes::{changes_in_words, is_unexplained};
use super::claim::{Judge, Verdict};
use super::context::{Context, PART};
use super::history::step_in_words;
use super::recorder::{Recorder, Turn, millis};
use super::task::Task;
use crate::clock;
use crate::content::{Document, pieces};
use crate::error::{Error, ErrorCode, Result};
use crate::executor::{Executor, Intent};
use crate::ids::{FileId, WaitId};
use crate::model::Model;
use crate::page::ReadOptions;
use crate::text::clip;
use crate::trace::Span;
use crate::types::{
    Action, ActionRecord, ActionStatus, ActionValue, CodeResult, Command, Done, Impact, Learned, Outcome, Resumption,
    Source, Waiting, Written, inert,
};

const WAIT_FOR_MESSAGE: Duration = Duration::from_secs(60);

pub struct Runner<'a> {
    pub task: &'a Task,
    pub executor: Executor<'a>,
    pub recorder: Recorder<'a>,
    pub context: Context,
    pub judge: Judge,
    /// How long the last observation took.
    observe_ms: u64,
}

/// Whether the model must see what a command did before anything else is done.
fn is_surprise(records: &[ActionRecord], next: Option<&Written<Command>>) -> bool {
    let next = next.and_then(Written::page_action);
    let (aims_blindly, reloads) = (next.is_some_and(Action::aims_at_point), matches!(next, Some(Action::Reload {})));
    records.iter().any(|ActionRecord { action, outcome, .. }| {
        let effects = &outcome.effects;
        matches!(action.parsed(), Ok(Command::Done(_) | Command::Ask { .. } | Command::Call { .. } | Command::Look {}))
            || !outcome.ok
            || effects.failed_requests.iter().any(|request| request.impact == Impact::RefusedWrite)
            || effects.navigation.as_ref().is_some_and(|to| to.status >= Some(400))
            // Reloading a form's answer would send the form again.
            || effects.left_page() && (aims_blindly || reloads && !effects.sent_requests.is_empty())
    })
}

impl<'a> Runner<'a> {
    pub fn new(task: &'a Task, mut executor: Executor<'a>, recorder: Recorder<'a>) -> Self {
        (executor.keeps_records, executor.coverage.is_on) = (task.output.is_some(), true);
        let context = Context { started_at: Utc::now(), files: task.files.clone(), ..Context::default() };
        Self { task, executor, recorder, context, judge: Judge::default(), observe_ms: 0 }
    }

    /// Looks at the page for the next step, and says whether it has changed.
    pub async fn observe(&mut self, parent: &Span) -> Result<bool> {
        let (span, started) = (parent.child("observe", "CHAIN", "observe"), clock::now());
        let changed = Box::pin(self.executor.observe(self.recorder.steps + 1)).await?;
        span.text("input", &self.executor.observation().url);
        span.text("output", &self.executor.observation().snapshot);
        span.settle(None);
        self.observe_ms = millis(started);
        Ok(changed)
    }

    pub async fn begin_step(&mut self, source: Source, parent: &Span) -> Result<Turn> {
        if self.recorder.journal.pause_requested() {
            let paused = Waiting::Paused { id: Some(WaitId::generate()) };
            self.context.messages.extend(self.recorder.journal.wait(paused).await?.message);
            self.context.history.note("A person paused the run, and may have used the page.".into());
            self.observe(parent).await?;
        }
        self.context.messages.extend(self.recorder.desk.take_messages());
        let mut turn = self.recorder.begin(source, self.executor.observation(), parent);
        turn.step.timings.observe_ms = self.observe_ms;
        Ok(turn)
    }

    pub async fn end_step(&mut self, turn: &mut Turn) -> Result<()> {
        self.context.history.note(step_in_words(&turn.step));
        self.context.changes = changes_in_words(&turn.step.observation, self.executor.observation());
        self.context.wants_picture |= is_unexplained(&turn.step) && self.context.changes.is_empty();
        self.recorder.complete(turn).await
    }

    /// Returns the verdict, if one of the commands was `done`.
    pub async fn perform(&mut self, commands: Vec<Written<Command>>, turn: &mut Turn) -> Result<Option<Verdict>> {
        let (started, elements) = (clock::now(), self.executor.observation().elements.clone());
        let (mut batch, mut verdict) = (Batch { rest: commands.into(), approved: false }, None);
        while let Some(written) = batch.rest.pop_front() {
            let span = turn.span.child(clip(written.name(), 30), "TOOL", "action");
            span.set("tool.name", clip(written.name(), 30));
            span.json("input", &written);
            let place = turn.step.actions.len();
            let mut record = match written.parsed() {
                Ok(Command::Page(action)) => self.act(action, &mut batch, turn).await?,
                Ok(Command::Done(done)) => {
                    let outcome = verdict.insert(self.claim(done.clone(), turn).await?).outcome();
                    ActionRecord::settled(written, outcome)
                }
                Ok(command) => {
                    let outcome = self.run_own(command, turn).await?;
                    ActionRecord::settled(written, outcome)
                }
                Err(error) => {
                    ActionRecord::settled(written, Outcome::of(Err(Error { code: ErrorCode::InvalidAction, ..error })))
                }
            };
            record.learned.extend(self.learn_rules(&record, turn.step.source).await);
            span.json("output", &record.outcome);
            span.settle(record.outcome.error.as_ref().map(|error| &*error.message));
            if let Some(ActionValue::Code(CodeResult { output: Some(output), .. })) = &record.outcome.value {
                self.judge.code_output = record.outcome.ok.then(|| output.clone());
            }
            // A code step has held its place, ahead of the actions that it performed.
            turn.step.actions.splice(place..turn.step.actions.len().min(place + 1), [record]);
            if is_surprise(&turn.step.actions[place..], batch.rest.front()) {
                break;
            }
        }
        let skipped = batch.rest.into_iter().map(|command| ActionRecord::untried(command, ActionStatus::Skipped));
        turn.step.actions.extend(skipped);
        turn.step.timings.act_ms = millis(started);
        turn.step.actions.iter_mut().for_each(|record| record.place_target(&elements));
        if !matches!(verdict, Some(Verdict::Accepted)) {
            self.look_again(turn).await?;
        }
        Ok(verdict)
    }

    async fn act(&mut self, action: &Action, batch: &mut Batch, turn: &mut Turn) -> Result<ActionRecord> {
        let step = &turn.step;
        let intent =
            Intent { action, by_model: step.source == Source::Model, flagged: step.consequential, step: step.number };
        let (recorder, context) = (&self.recorder, &mut self.context);
        let record =
            Box::pin(self.executor.execute(intent, &mut StepSupervisor { recorder, context, turn, batch })).await?;
        self.context.add_outcome(action, &record.outcome);
        Ok(record)
    }

    async fn claim(&mut self, done: Done, turn: &mut Turn) -> Result<Verdict> {
        let has_waited = done.success && Box::pin(self.executor.page.actor.await_late_writes()).await?;
        let has_acted = has_waited || self.executor.has_acted_since_observing();
        if has_acted {
            self.look_again(turn).await?;
        }
        if let Some(error) = done.success.then(|| self.executor.take_late_failure()).flatten() {
            self.judge.conclusion.claimed_success = Some(true);
            return Ok(Verdict::Rejected(error));
        }
        let has_lists = self.task.output.as_ref().is_some_and(|schema| !schema.lists().is_empty());
        self.executor.capture(turn.step.number, has_lists).await?;
        let given = format!("{}\n{}", self.task.words, self.context.messages.join("\n"));
        let claimed = clip(&json!({"answer": done.answer, "output": done.output}).to_string(), PART);
        let verdict = Box::pin(self.judge.judge(self.task, &self.executor, done, &turn.step, given)).await;
        if matches!(verdict, Verdict::Doubted(_)) {
            self.context.results.push(format!("You gave {}", inert(&claimed)));
        }
        if has_acted && matches!(verdict, Verdict::Accepted) {
            turn.step.final_observation = Some(self.executor.observation().into());
        }
        Ok(verdict)
    }

    /// The commands that neither touch the page nor end the run.
    async fn run_own(&mut self, command: &Command, turn: &mut Turn) -> Result<Outcome> {
        Ok(Outcome::of(match command {
            Command::Ask { .. } if !self.task.may_ask || !self.recorder.journal.may_wait() => Err(Error::conflict(
                ErrorCode::NotAllowed,
                "nobody can be asked; go on, or send done with success=false",
            )),
            Command::Ask { question } => {
                let waiting = Waiting::Question { id: Some(WaitId::generate()), question: question.clone() };
                let answer = self.recorder.wait_in(turn, waiting).await?.message;
                self.context.messages.extend(answer.iter().map(|answer| format!("(asked: {question}) {answer}")));
                Ok(answer.map(ActionValue::json))
            }
            Command::Call { tool, input } => self.call_tool(tool, input, turn).await?.map(Some),
            Command::Collect { rows, into, selection } => {
                self.executor.capture(turn.step.number, true).await?;
                self.judge.selection = selection.or(self.judge.selection);
                self.collect(rows, into.as_deref(), turn.step.source == Source::Model).await.map(Some)
            }
            Command::Read { part, file_id } => self.read(part.unwrap_or(1), file_id.as_ref()).await.map(Some),
            Command::Inbox {} => self.next_message().await.map(Some),
            Command::Look {} => self.ask_for_picture().map(|()| None),
            Command::Extract { .. } | Command::Done(_) | Command::Page(_) => {
                Err(Error::conflict(ErrorCode::InvalidAction, "there is no such action; use read"))
            }
        }))
    }

    async fn collect(&mut self, rows: &[Value], into: Option<&str>, is_by_model: bool) -> Result<ActionValue> {
        if is_by_model {
            self.judge.check_rows(&self.executor.ledger, rows).await?;
        }
        let (schema, url) = (self.task.output.as_ref(), &self.executor.observation().url);
        self.judge.rows.collect(schema, into, rows.into(), url, is_by_model).map(ActionValue::Collected)
    }

    /// The outer error ends the run, and the inner one is the call's own.
    async fn call_tool(&mut self, name: &str, input: &Value, turn: &mut Turn) -> Result<Result<ActionValue>> {
        let invalid = |why: String| Ok(Err(Error::conflict(ErrorCode::InvalidAction, why)));
        let Some((_, schema)) = self.task.tools.iter().find(|(tool, _)| tool.name == name) else {
            return invalid(format!("there is no tool {name:?}"));
        };
        let input = match schema.accept(if input.is_null() { json!({}) } else { input.clone() }) {
            Ok(input) => input,
            Err(why) => return invalid(format!("`input` does not fit the tool {why}")),
        };
        let waiting = Waiting::Tool { id: Some(WaitId::generate()), name: name.into(), input };
        let Resumption { result, error, message, .. } = self.recorder.wait_in(turn, waiting).await?;
        let (mut result, redactor) = (result.unwrap_or_default(), &self.executor.page.redactor);
        redactor.json(&mut result);
        self.context.messages.extend(message);
        let text = error.clone().unwrap_or_else(|| result.as_str().map_or_else(|| result.to_string(), Into::into));
        self.context.results.push(clip(&inert(&text), PART));
        Ok(match error {
            Some(_) => Err(Error::upstream(ErrorCode::ActionFailed, "the tool gave an error")),
            None => Ok(ActionValue::Json(result)),
        })
    }

    async fn read(&mut self, part: usize, file: Option<&FileId>) -> Result<ActionValue> {
        let document = match file {
            Some(file) => Document::of_file(self.executor.page, file).await?,
            None => Document::of_page(self.executor.page, &ReadOptions::default()).await?,
        };
        let parts = pieces(&document.markdown, PART);
        let text = parts
            .get(part.saturating_sub(1))
            .ok_or_else(|| Error::invalid(format!("there are only {} parts", parts.len())))?;
        if file.is_some() {
            self.executor.ledger.read_document(self.recorder.steps, &self.executor.page.url(), text);
            if let Some(why) = document.missing.first() {
                self.executor.ledger.file_doubt = Some(format!("in {:?}, {why}", document.title));
            }
        } else {
            self.executor.note_reading(self.recorder.steps, text);
            self.executor.capture(self.recorder.steps, true).await?;
        }
        let notation = if document.has_decimal_points { " (its decimal mark is a point)" } else { "" };
        let lacks: String = document.missing.iter().take(5).map(|why| format!("\nNote: {}", inert(why))).collect();
        self.context.results.push(format!("Part {} of {}{notation}{lacks}\n{}", part.max(1), parts.len(), inert(text)));
        Ok(ActionValue::json(text.as_str()))
    }

    async fn next_message(&mut self) -> Result<ActionValue> {
        let keyring = self.executor.keyring;
        let persona = keyring
            .persona
            .as_ref()
            .ok_or_else(|| Error::conflict(ErrorCode::NotAllowed, "this run has no persona"))?;
        // Mail servers keep whole seconds, by their own clock.
        let since = self.context.started_at - Duration::from_secs(60);
        let message = Box::pin(keyring.vaults.next_message(persona, since, WAIT_FOR_MESSAGE)).await?;
        let text = format!("From: {}\nSubject: {}\n\n{}", message.from, message.subject, message.text);
        let text = message.plain_text.iter().fold(text, |text, plain| format!("{text}\n\nIts plain part:\n{plain}"));
        let text = clip(&self.executor.page.redactor.text(&text), PART);
        self.executor.ledger.read_document(self.recorder.steps, &format!("inbox:{}", message.id), &text);
        self.context.results.push(inert(&text));
        Ok(ActionValue::Json(json!({"message_id": message.id})))
    }

    fn ask_for_picture(&mut self) -> Result<()> {
        if self.task.vision == Some(false) || !self.task.model().is_ok_and(Model::may_see) {
            return Err(Error::conflict(ErrorCode::NotAllowed, "this run has no screenshots; work from the text"));
        }
        self.context.wants_picture = true;
        Ok(())
    }

    /// The page is gone by the time that anyone asks for a function, so where its values are is learned now.
    async fn learn_rules(&self, record: &ActionRecord, source: Source) -> Vec<Learned> {
        let rules = &self.executor.page.rules;
        match (record.action.parsed(), &record.outcome.value) {
            _ if !record.outcome.ok || self.task.output.is_none() => Vec::new(),
            (Ok(Command::Collect { rows, .. }), Some(ActionValue::Collected(collected))) => {
                rules.learn(&rows.as_slice().into(), &collected.into).await
            }
            (Ok(Command::Done(done)), _) if source == Source::Model && self.judge.code_output.is_none() => {
                rules.learn(&done.output, "").await
            }
            _ => Vec::new(),
        }
    }

    /// Observes, and credits a change that nothing has explained to the last action that could have made it.
    async fn look_again(&mut self, turn: &mut Turn) -> Result<()> {
        let changed = self.observe(&turn.span).await?;
        let actions = &mut turn.step.actions;
        if changed && actions.iter().all(|record| !record.outcome.effects.changed) {
            let could_have = |record: &&mut ActionRecord| {
                record.outcome.ok && record.action.page_action().is_some_and(|action| !action.only_looks())
            };
            actions.iter_mut().rfind(could_have).into_iter().for_each(|record| record.outcome.effects.changed = true);
        }
        Ok(())
    }
}
