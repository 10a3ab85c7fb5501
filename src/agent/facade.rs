//! The ways to drive a run: by a model, by a caller's script, or one step at a time.

use serde_json::Value;

use super::checks::examine;
use super::claim::valid_output;
use super::decide::let_model_work;
use super::plan::write_plan;
use super::recorder::{Recorder, Turn};
use super::runner::Runner;
use super::task::Task;
use crate::content::Document;
use crate::error::{Error, ErrorCode, Failure, Result};
use crate::evidence::Claim;
use crate::executor::{Coverage, Executor, Permissions, by_hand};
use crate::extraction::extract;
use crate::page::{Page, ReadOptions};
use crate::types::{
    Action, ActionRecord, ActionValue, CheckName, Command, Conclusion, File, Observation, Outcome, Selection, Source,
    Usage, Written,
};
use crate::vault::Keyring;

pub struct Agent<'a>(Runner<'a>);

impl<'a> Agent<'a> {
    pub fn new(task: &'a Task, page: &'a Page, keyring: &'a Keyring, recorder: Recorder<'a>) -> Self {
        let permissions =
            Permissions { approval: task.approval, allow_evaluate: task.allow_evaluate, allow_code: task.allow_code };
        Self(Runner::new(task, Executor::new(page, keyring, permissions), recorder))
    }

    pub fn page(&self) -> &'a Page {
        self.0.executor.page
    }

    /// The page as the last step left it.
    pub fn observation(&self) -> &Observation {
        self.0.executor.observation()
    }

    pub fn task(&self) -> &'a Task {
        self.0.task
    }

    pub fn has_vault(&self) -> bool {
        !self.0.executor.keyring.is_empty()
    }

    pub fn coverage(&mut self) -> &mut Coverage {
        &mut self.0.executor.coverage
    }

    pub fn downloads(&self) -> Vec<File> {
        self.0.context.files[self.0.task.files.len()..].to_vec()
    }

    /// Keeps a replay's result from being verified.
    pub fn doubt(&mut self, check: CheckName, reason: String) {
        let doubt = (check, reason);
        if !self.0.judge.doubts.contains(&doubt) {
            self.0.judge.doubts.push(doubt);
        }
    }

    /// Takes what code last passed to `output`, so that it cannot pass for the whole result.
    pub fn take_code_output(&mut self) -> Option<Value> {
        self.0.judge.code_output = None;
        self.0.executor.code_output.take()
    }

    pub fn usage(&self) -> Usage {
        self.0.recorder.usage
    }

    /// What the run has come to so far.
    pub fn conclusion(&self) -> Result<Conclusion> {
        let (failed_requests, files) = (self.0.executor.failed_writes()?, self.downloads());
        Ok(Conclusion { failed_requests, files, ..self.0.judge.conclusion.clone() })
    }

    /// The same for a run that has failed, with the rows that it has.
    pub async fn partial_conclusion(&self) -> Result<Conclusion> {
        let Runner { executor, judge, .. } = &self.0;
        let given = executor.code_output.clone().filter(|_| self.0.task.output.is_some());
        let output = (given.is_some() || judge.rows.count() > 0)
            .then(|| judge.rows.merged_into(given.unwrap_or_default(), executor.observation()));
        let claim =
            Claim { output: output.clone().unwrap_or_default(), selection: Some(Selection::Some), ..Claim::default() };
        let (report, _) = executor.ledger.verify(claim, None).await?;
        let (unverified, sources) = (report.findings.pointers(), report.sources.into());
        Ok(Conclusion { partial: output.is_some(), output, unverified, sources, verified: false, ..self.conclusion()? })
    }

    /// Opens the start page while the planner, if there is one, writes its plan.
    pub async fn begin(&mut self) -> Result<()> {
        let runner = &mut self.0;
        let open = async {
            let Some(url) = runner.task.url.clone() else { return Ok(Outcome::default()) };
            by_hand::perform(runner.executor.page, runner.executor.keyring, &Action::Goto { url }).await?.required()
        };
        let (opened, planned) = tokio::try_join!(open, write_plan(runner))?;
        if let Some((plan, usage)) = planned {
            runner.recorder.usage += usage;
            runner.recorder.journal.planned(&plan, runner.recorder.usage).await?;
            runner.context.plan = plan;
        }
        runner.context.files.extend(opened.effects.downloads.iter().cloned());
        runner.context.history.opened(opened.effects);
        runner.observe(runner.recorder.trace).await.map(drop)
    }

    /// Lets the model work until it ends the run or a budget does. `Ok` is success.
    pub async fn work(&mut self) -> Result<()> {
        Box::pin(let_model_work(&mut self.0)).await
    }

    /// The model goes on from where a script or function stopped, knowing what is already done.
    pub async fn take_over(&mut self, why: Failure) -> Result<()> {
        // A person's refusal is not a fault to work around.
        if self.0.task.model.is_err() || why.code == ErrorCode::Rejected {
            return Err(Error::from_failure(why));
        }
        self.page().interceptor.forbid_repeats().await?;
        self.0.context.hand_over(&why);
        (self.0.judge.doubts, self.0.executor.coverage.known) = (Vec::new(), None);
        self.0.judge.conclusion.fallback = Some(why);
        self.work().await
    }

    /// Runs a caller's script, and calls the model only if it fails.
    pub async fn run_script(&mut self, script: &[Action]) -> Result<()> {
        for (index, action) in script.iter().enumerate() {
            let mut turn = self.perform_alone(Source::Script, action.into(), false).await?;
            if index + 1 == script.len() && self.0.task.output.is_none() {
                turn.step.final_observation = Some(self.observation().into());
            }
            if let Some(failure) = self.end_alone(turn).await?.error {
                return self.take_over(failure).await;
            }
        }
        match self.conclude_script().await {
            Err(error) if matches!(error.code, ErrorCode::UnverifiedClaim | ErrorCode::InvalidOutput) => {
                self.take_over(error.into()).await
            }
            ending => ending,
        }
    }

    async fn conclude_script(&mut self) -> Result<()> {
        Box::pin(self.page().actor.await_late_writes()).await?;
        if let Some(rejected) = self.0.executor.take_late_failure().filter(|error| error.code == ErrorCode::Rejected) {
            return Err(rejected);
        }
        let output = match &self.0.task.output {
            Some(_) if let Some(output) = self.0.judge.code_output.clone() => valid_output(self.0.task, output)?,
            Some(_) => {
                self.capture().await?;
                self.extract_output(Source::Script, &Document::of_page(self.page(), &ReadOptions::default()).await?)
                    .await?
            }
            None => Value::Null,
        };
        let Runner { task, executor, judge, recorder, .. } = &mut self.0;
        let claim = Claim { output, is_by_code: judge.code_output.is_some(), ..Claim::default() };
        examine(task, executor, claim, recorder.steps).await.map(|examined| examined.enter_in(&mut judge.conclusion))
    }

    /// Performs one command of a function as a step of its own.
    pub async fn replay(&mut self, command: Written<Command>, consequential: bool) -> Result<Outcome> {
        let turn = self.perform_alone(Source::Function, command, consequential).await?;
        self.end_alone(turn).await
    }

    /// Counts text that code has just read from the page as seen by the coming step.
    pub fn note_reading(&mut self, text: &str) {
        self.0.executor.note_reading(self.0.recorder.steps + 1, text);
    }

    /// Keeps the records of the page that values are being read from, for checking those.
    pub async fn capture(&mut self) -> Result<()> {
        self.0.executor.ledger.capture(self.0.executor.page, self.0.recorder.steps + 1, None).await
    }

    /// Says that a function's output is read by its rules, and by no model.
    pub fn note_rules(&mut self) {
        self.0.judge.is_by_rules = true;
    }

    /// One model extraction, as a step.
    pub async fn extract_output(&mut self, source: Source, document: &Document) -> Result<Value> {
        let (task, mut turn) = (self.0.task, self.begin_alone(source).await?);
        self.0.executor.ledger.read(turn.step.number, &document.url, &document.markdown);
        let output =
            extract(task.model()?, document, Some(&task.words), task.output.as_ref(), &turn.span, &mut turn.step.usage)
                .await;
        self.0.recorder.usage += turn.step.usage;
        let command = Written::of(Command::Extract { output: output.clone().ok() });
        let mut record =
            ActionRecord::settled(command, Outcome::of(output.clone().map(|output| Some(ActionValue::Json(output)))));
        if let Ok(output) = &output {
            record.learned = self.page().rules.learn(output, "").await;
        }
        turn.step.actions.push(record);
        self.end_alone(turn).await.and(output)
    }

    /// Begins a step that no model decides.
    async fn begin_alone(&mut self, source: Source) -> Result<Turn> {
        let mut turn = self.0.begin_step(source, self.0.recorder.trace).await?;
        turn.jpeg = self.page().screenshot(false).await.ok();
        Ok(turn)
    }

    async fn perform_alone(&mut self, source: Source, command: Written<Command>, consequential: bool) -> Result<Turn> {
        let mut turn = self.begin_alone(source).await?;
        turn.step.consequential = consequential;
        Box::pin(self.0.perform(vec![command], &mut turn)).await.map(|_| turn)
    }

    async fn end_alone(&mut self, mut turn: Turn) -> Result<Outcome> {
        self.0.end_step(&mut turn).await?;
        turn.step
            .actions
            .into_iter()
            .next()
            .map(|record| record.outcome)
            .ok_or_else(|| Error::internal("a step lost its action"))
    }
}
