//! Judging a claim that the task is done.

use itertools::Itertools;
use serde_json::Value;

use super::checks::examine;
use super::task::Task;
use crate::error::{Error, ErrorCode, Result};
use crate::evidence::{Claim, Ledger, Rows, wording_of};
use crate::executor::Executor;
use crate::text::clip;
use crate::types::{Action, CheckName, Conclusion, Done, Evidence, Impact, Outcome, Selection, Source, Step, inert};
use crate::words::canonical;

/// What a model writes as `output` to mean that of its code.
pub const FROM_CODE: &str = "from code";
const MOST_DOUBTS: usize = 2;
/// Enough for a page of rows with their detail pages. All of them would make paging quadratic.
const SHEETS_FOR_ROWS: usize = 30;

pub enum Verdict {
    Accepted,
    /// The claim does not hold, and may be put right.
    Rejected(Error),
    /// A check failed. The model may put that right, and otherwise its result stands as not verified.
    Doubted(Error),
    GaveUp(Error),
    /// The claim came behind actions whose results the model has not seen, and the page does not bear it out. It
    /// has the quotes that no page showed.
    ObserveFirst(Vec<String>),
}

impl Verdict {
    /// As the outcome of the `done` that it is about.
    pub fn outcome(&self) -> Outcome {
        Outcome::of(match self {
            Self::Accepted | Self::GaveUp(_) => Ok(None),
            Self::Rejected(error) | Self::Doubted(error) => Err(error.clone()),
            Self::ObserveFirst(unseen) => {
                let why = match &unseen[..] {
                    [] => "nothing new bears it out".into(),
                    unseen => format!("{} had not appeared", listed(unseen.iter())),
                };
                Err(Error::conflict(ErrorCode::TooSoon, format!("not taken, since {why}; see what the actions did")))
            }
        })
    }
}

/// A run's result, as it is put together.
#[derive(Default)]
pub struct Judge {
    pub rows: Rows,
    /// The output of the last code step that set one, if that step ended well.
    pub code_output: Option<Value>,
    /// What the model last declared of its lists.
    pub selection: Option<Selection>,
    /// Whether the model has a step left in which to answer a doubt.
    pub has_time: bool,
    pub is_by_rules: bool,
    /// What a function's replay has found that keeps its result from being verified.
    pub doubts: Vec<(CheckName, String)>,
    /// The doubts that it has been told.
    told: Vec<String>,
    has_refused_rows: bool,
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
    pub async fn judge(
        &mut self,
        task: &Task,
        executor: &Executor<'_>,
        done: Done,
        step: &Step,
        given: String,
    ) -> Verdict {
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
            !has_sent && has_values(output)
        });
        let is_sure =
            earlier.iter().all(|action| confirms_itself(action)) || has_only_read || is_borne_out(step, &evidence);
        if !is_sure || !earlier.is_empty() && !unseen.is_empty() {
            return Verdict::ObserveFirst(unseen);
        }
        self.conclusion.claimed_success = Some(done.success);
        if !done.success {
            let code = if done.not_found == Some(true) { ErrorCode::NotFound } else { ErrorCode::GaveUp };
            let error = Error::conflict(code, done.answer.as_deref().unwrap_or("the model gave no reason"));
            (self.conclusion.answer, self.conclusion.evidence) = (done.answer, evidence);
            return Verdict::GaveUp(error);
        }
        self.selection = done.selection.or(self.selection);
        let is_short = self.selection == Some(Selection::All) && of_code.is_some() && executor.coverage.ends_midway();
        let accepting = async {
            let is_by_code = of_code.is_some();
            let output =
                valid_output(task, self.rows.merged_into(of_code.unwrap_or(done.output), executor.observation()))?;
            refuse_invented(&unseen, &executor.ledger)?;
            let quotes = evidence.iter().map(|found| found.quote.clone()).chain(unseen).collect();
            let claim = Claim {
                output,
                selection: self.selection,
                is_by_code,
                is_by_rules: self.is_by_rules && step.source == Source::Function,
                labels: done.labels.unwrap_or_default(),
                answer: done.answer,
                quotes,
                given,
            };
            examine(task, executor, claim, step.number).await
        };
        let mut examined = match accepting.await {
            Ok(examined) => examined,
            Err(error) => return Verdict::Rejected(error),
        };
        self.doubts.iter().for_each(|(check, reason)| examined.doubt(*check, reason));
        if is_short {
            examined.fail(CheckName::Completeness, "the list has more rows than the code saw; use eachRecord");
        }
        // Rows that were collected cannot be taken back, and were checked then.
        let failures = examined.failures(self.rows.count() == 0).filter(|_| step.source == Source::Model);
        if let Some(error) = failures.and_then(|failures| self.doubt(failures)) {
            return Verdict::Doubted(error);
        }
        examined.enter_in(&mut self.conclusion);
        Verdict::Accepted
    }

    /// What to tell the model, unless it has been told so before or often enough.
    fn doubt(&mut self, failures: String) -> Option<Error> {
        if !self.has_time || self.told.len() >= MOST_DOUBTS || self.told.contains(&failures) {
            return None;
        }
        let advice = "Code can err. Correct what is wrong and send done again, or send it unchanged if it is right. Do not submit twice";
        let error =
            Error::conflict(ErrorCode::UnverifiedClaim, format!("not verified: {}. {advice}", inert(&failures)));
        self.told.push(failures);
        Some(error)
    }

    /// Refuses rows that differ from their records on the page, once.
    pub async fn check_rows(&mut self, ledger: &Ledger, rows: &[Value]) -> Result<()> {
        let claim = Claim { output: rows.into(), selection: Some(Selection::Some), ..Claim::default() };
        let contradictions = ledger.verify(claim, Some(SHEETS_FOR_ROWS)).await?.0.findings.contradictions();
        let was_refused = std::mem::take(&mut self.has_refused_rows);
        let Some(why) = contradictions.filter(|_| self.has_time && !was_refused) else { return Ok(()) };
        self.has_refused_rows = true;
        Err(Error::conflict(
            ErrorCode::UnverifiedClaim,
            format!("no row was kept: {}. Collect them again", inert(&why)),
        ))
    }
}

fn has_values(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_values),
        Value::Object(fields) => fields.values().any(has_values),
        _ => value.is_string() || value.is_number(),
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

fn listed<'a>(quotes: impl Iterator<Item = &'a String>) -> String {
    quotes.take(5).map(|quote| format!("{:?}", clip(quote, 150))).join(", ")
}

fn refuse_invented(quotes: &[String], ledger: &Ledger) -> Result<()> {
    let invented = listed(quotes.iter().filter(|quote| !ledger.offered(quote)));
    if invented.is_empty() {
        return Ok(());
    }
    let message = format!(
        "no page showed {invented} (what you typed does not count); quote a page exactly, or send success=false"
    );
    Err(Error::conflict(ErrorCode::UnverifiedClaim, message))
}
