//! Steps that no model decides, and handing over to the model when one fails.

use serde_json::Value;

use super::reply::Decision;
use super::{ActionRecord, Agent, Source};
use crate::error::{Error, Failure, Result};
use crate::page::{Action, Document, Observation};

impl Agent<'_> {
    /// The page as the last step left it.
    pub fn observation(&self) -> &Observation {
        &self.observation
    }

    /// Counts text that code has just read from the page as seen by the coming step.
    pub fn note_reading(&mut self, text: &str) {
        self.seen.read(self.steps + 1, &self.observation.url, text);
    }

    /// Performs one action of a function as a step of its own.
    pub async fn replay_action(&mut self, action: Value, consequential: bool) -> Result<ActionRecord> {
        let decision = Decision { actions: vec![action], consequential: Some(consequential), ..Decision::default() };
        self.step_without_model(Source::Function, decision, false).await
    }

    async fn step_without_model(&mut self, source: Source, decision: Decision, is_last: bool) -> Result<ActionRecord> {
        let mut turn = self.next_turn(source, self.trace).await?;
        turn.jpeg = self.page.screenshot(false).await.ok();
        self.perform(decision, &mut turn).await?;
        turn.step.final_observation = is_last.then(|| (&self.observation).into());
        self.complete(&mut turn).await?;
        turn.step.actions.pop().ok_or_else(|| Error::internal("a step lost its action"))
    }

    /// The model goes on from where a script or function stopped, knowing what is already done.
    pub async fn take_over(&mut self, why: Failure) -> Result<()> {
        // A person's refusal is not a fault to work around.
        if self.task.model.is_err() || why.code == "rejected" {
            return Err(Error::from_failure(why));
        }
        let done = self.history.whole();
        self.handover = format!(
            "A script began this task and stopped: {}\nWhat it did is done, so do not repeat it:\n{done}\nGo on from the page as it is.",
            why.message
        );
        (self.history, self.conclusion.fallback) = (Default::default(), Some(why));
        self.work().await
    }

    /// Runs a caller's script, and calls the model only if it fails.
    pub async fn run_script(&mut self, script: &[Action]) -> Result<()> {
        for (index, action) in script.iter().enumerate() {
            let decision = Decision { actions: vec![action.to_json()], ..Decision::default() };
            let is_last = index + 1 == script.len() && self.task.output.is_none();
            if let Some(failure) = self.step_without_model(Source::Script, decision, is_last).await?.outcome.error {
                return self.take_over(failure).await;
            }
        }
        let finished = match &self.task.output {
            Some(_) => self.extract_output(Source::Script, &self.page.read(&Default::default()).await?).await,
            None => Ok(Value::Null),
        };
        match async { self.succeed(None, finished?, Vec::new()).await }.await {
            Err(error) if matches!(error.code, "unverified_claim" | "invalid_output") => {
                self.take_over(error.into()).await
            }
            ending => ending,
        }
    }

    /// One model extraction, as a step.
    pub async fn extract_output(&mut self, source: Source, document: &Document) -> Result<Value> {
        let (task, mut turn) = (self.task, self.next_turn(source, self.trace).await?);
        let model = task.model.as_ref().map_err(Clone::clone)?;
        turn.jpeg = self.page.screenshot(false).await.ok();
        self.seen.read(self.steps, &document.url, &document.markdown);
        let extracted =
            super::extract(model, document, Some(&task.words), task.output.as_ref(), &turn.span, &mut turn.step.usage)
                .await;
        self.usage += turn.step.usage;
        let output = extracted.map(|extraction| extraction.output);
        let mut record = ActionRecord::of(serde_json::json!({"type": "extract"}), output.clone().map(Some));
        if let Ok(output) = &output {
            (record.action["output"], record.learned) = (output.clone(), self.page.learn_rules(output, "").await);
        }
        turn.step.actions.push(record);
        self.complete(&mut turn).await?;
        output
    }
}
