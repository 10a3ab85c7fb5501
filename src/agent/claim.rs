//! Judging a claim that the task is done.

use serde_json::Value;

use super::task::Task;
use crate::error::{Error, ErrorCode, Result};
use crate::evidence::{Ledger, Rows, wording_of};
use crate::executor::Executor;
use crate::text::clip;
use crate::types::{Action, Conclusion, Done, Evidence, Impact, Outcome, Step};
use crate::words::canonical;

/// What a model writes as `output` to mean that of its code.
pub const FROM_CODE: &str = "from code";

pub enum Verdict {
    Accepted,
    /// The claim does not hold, and may be put right.
    Rejected(Error),
    GaveUp(Error),
    /// The claim came behind actions whose results the model has not seen, and the page does not bear it out.
    ObserveFirst,
}

impl Verdict {
    /// As the outcome of the `done` that it is about.
    pub fn outcome(&self) -> Outcome {
        Outcome::of(match self {
            Self::Accepted | Self::GaveUp(_) => Ok(None),
            Self::Rejected(error) => Err(error.clone()),
            Self::ObserveFirst => Err(Error::conflict(
                ErrorCode::TooSoon,
                "not taken, since its evidence had not appeared; see what the actions did",
            )),
        })
    }
}

/// A run's result, as it is put together.
#[derive(Default)]
pub struct Judge {
    pub rows: Rows,
    /// The output of the last code step that set one, if that step ended well.
    pub code_output: Option<Value>,
    pub conclusion: Conclusion,
}

/// Whether a step's actions sent nothing that failed, and brought up one of the quotes.
fn is_borne_out(step: &Step, evidence: &[Evidence]) -> bool {
    let before = canonical(&format!("{}\n{}", step.observation.url, step.observation.tree.text_without_refs()));
    let mut failed = step.actions.iter().flat_map(|record| &record.outcome.effects.failed_requests);
    !failed.any(|request| request.impact == Impact::RefusedWrite)
        && evidence.iter().any(|found| found.step >= step.number && !before.contains(&wording_of(&found.quote)))
}

impl Judge {
    pub async fn judge(&mut self, task: &Task, executor: &Executor<'_>, done: Done, step: &Step) -> Verdict {
        let (mut evidence, mut unseen) = (Vec::new(), Vec::new());
        for quote in done.evidence.into_iter().flatten().filter(|quote| !quote.trim().is_empty()) {
            match executor.ledger.find_quote(&quote) {
                Some(found) => evidence.push(Evidence { step: found.step.min(step.number), ..found }),
                None => unseen.push(quote),
            }
        }
        let of_code = self.code_output.clone().filter(|_| done.output.is_null() || done.output == FROM_CODE);
        let earlier: Vec<&Action> = step.actions.iter().filter_map(|record| record.action.page_action()).collect();
        // Values that code has read, in a step that changed nothing, bear themselves out.
        let has_only_read = of_code.as_ref().is_some_and(|output| {
            let has_sent = step.actions.iter().any(|record| !record.outcome.effects.sent_requests.is_empty());
            !has_sent && !leaves_of(output).is_empty() && executor.ledger.unverified(output, "").is_empty()
        });
        let is_sure =
            earlier.iter().all(|action| confirms_itself(action)) || has_only_read || is_borne_out(step, &evidence);
        if !is_sure || !earlier.is_empty() && !unseen.is_empty() {
            return Verdict::ObserveFirst;
        }
        if let Some(output) = of_code.as_ref().filter(|_| evidence.is_empty()) {
            evidence.extend(leaves_of(output).iter().filter_map(|text| executor.ledger.find_quote(text)).take(3));
        }
        self.conclusion.claimed_success = Some(done.success);
        if !done.success {
            let code = if done.not_found == Some(true) { ErrorCode::NotFound } else { ErrorCode::GaveUp };
            let error = Error::conflict(code, done.answer.as_deref().unwrap_or("the model gave no reason"));
            (self.conclusion.answer, self.conclusion.evidence) = (done.answer, evidence);
            return Verdict::GaveUp(error);
        }
        let accepting = async {
            let output =
                valid_output(task, self.rows.merged_into(of_code.unwrap_or(done.output), executor.observation()))?;
            refuse_invented(&unseen, &executor.ledger)?;
            self.succeed(task, executor, output, evidence).await
        };
        if let Err(error) = accepting.await {
            return Verdict::Rejected(error);
        }
        self.conclusion.answer = done.answer;
        // What is left unseen was an option of a select, which says nothing of what is so.
        self.conclusion.verified &= unseen.is_empty();
        Verdict::Accepted
    }

    /// Records success, provided that the caller's conditions hold.
    pub async fn succeed(
        &mut self,
        task: &Task,
        executor: &Executor<'_>,
        output: Value,
        evidence: Vec<Evidence>,
    ) -> Result<()> {
        let unmet = task.expect.unmet(executor.page, executor.first_request).await?;
        if !unmet.is_empty() {
            return Err(Error::conflict(
                ErrorCode::UnverifiedClaim,
                format!("the task is not done: {}", unmet.join(", and ")),
            ));
        }
        let conclusion = &mut self.conclusion;
        conclusion.unverified = executor.ledger.unverified(&output, "");
        conclusion.verified = !evidence.is_empty() && conclusion.unverified.is_empty() && !executor.has_failed_write();
        (conclusion.output, conclusion.evidence) = (Some(output), evidence);
        Ok(())
    }
}

/// The strings and numbers in a value.
fn leaves_of(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Number(number) => vec![number.to_string()],
        Value::Array(items) => items.iter().flat_map(leaves_of).collect(),
        Value::Object(fields) => fields.values().flat_map(leaves_of).collect(),
        _ => Vec::new(),
    }
}

/// Whether the action's own result says all that it did, so that a claim may follow without a new look.
fn confirms_itself(action: &Action) -> bool {
    action.only_sets_field() || action.only_looks() || matches!(action, Action::Scroll { .. } | Action::Hover { .. })
}

pub fn valid_output(task: &Task, output: Value) -> Result<Value> {
    let Some(schema) = &task.output else { return Ok(output) };
    schema
        .accept(output)
        .map_err(|why| Error::conflict(ErrorCode::InvalidOutput, format!("`output` does not fit the schema {why}")))
}

fn refuse_invented(quotes: &[String], ledger: &Ledger) -> Result<()> {
    let invented = quotes.iter().filter(|quote| !ledger.offered(quote));
    let listed: Vec<String> = invented.take(5).map(|quote| format!("{:?}", clip(quote, 150))).collect();
    if listed.is_empty() {
        return Ok(());
    }
    let message = format!("no page showed {}; quote a page exactly, or send success=false", listed.join(", "));
    Err(Error::conflict(ErrorCode::UnverifiedClaim, message))
}
