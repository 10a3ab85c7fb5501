//! Putting a result through each check that `verified` stands for.

use serde_json::Value;

use super::task::Task;
use crate::error::{Error, ErrorCode, Result};
use crate::evidence::{Claim, Report};
use crate::executor::Executor;
use crate::types::{CheckName, Conclusion, Evidence, ValueSource};

pub struct Examined {
    output: Value,
    answer: Option<String>,
    evidence: Vec<Evidence>,
    report: Report,
    has_changed: bool,
    has_failed_write: bool,
}

/// Fails if the caller's own conditions do not hold. `step` is the run's last.
pub async fn examine(task: &Task, executor: &Executor<'_>, claim: Claim, step: u32) -> Result<Examined> {
    let unmet = task.expect.unmet(executor.page, executor.first_request).await?;
    if !unmet.is_empty() {
        let message = format!("the task is not done: {}", unmet.join(", and "));
        return Err(Error::conflict(ErrorCode::UnverifiedClaim, message));
    }
    let (ledger, answer) = (&executor.ledger, claim.answer.clone());
    let (mut quotes, was_read_by_rules) = (claim.quotes.clone(), claim.is_by_rules && !claim.output.is_null());
    let (mut report, output) = ledger.verify(claim, None).await?;
    report.sources.iter_mut().for_each(|source| source.step = source.step.min(step));
    let Report { findings, sources, .. } = &mut report;
    for quote in quotes.iter().filter(|quote| ledger.find_quote(quote).is_none()) {
        findings.doubt(CheckName::Evidence, None, format!("{quote:?} is only an option that is not chosen"));
    }
    // Files that arrived and values that were found speak for themselves.
    let is_unprompted = quotes.is_empty();
    let worded = || sources.iter().filter(|source| source.text.contains(char::is_alphanumeric)).take(3);
    if is_unprompted {
        quotes.extend(ledger.downloads.iter().rev().take(3).chain(worded().map(|source| &source.text)).cloned());
        quotes.dedup();
    }
    let showings: Vec<_> = quotes.iter().filter_map(|quote| ledger.showing_of(quote)).collect();
    let has_sent_since = |mark| executor.page.network.log().has_accepted_any(mark);
    let has_changed =
        ledger.effects.check(&showings, executor.observation(), !output.is_null(), has_sent_since, findings);
    let found = quotes.iter().filter_map(|quote| ledger.find_quote(quote));
    let mut evidence: Vec<Evidence> = found.map(|found| Evidence { step: found.step.min(step), ..found }).collect();
    if evidence.is_empty() && is_unprompted && !has_changed {
        let quoted = |ValueSource { text, step, url, .. }: &ValueSource| Evidence {
            quote: text.clone(),
            step: *step,
            url: url.clone(),
        };
        evidence.extend(worded().map(quoted));
    }
    if evidence.is_empty() && is_unprompted && (has_changed || sources.is_empty() && !was_read_by_rules) {
        let reason = "there is no evidence, such as a page's words, a control's state, or History's \"sent …\"";
        findings.fail(CheckName::Evidence, None, reason.into());
    }
    let has_failed_write = executor.has_failed_write();
    if has_failed_write {
        findings.fail(CheckName::Effect, None, "a write was refused, blocked or not answered".into());
    }
    Ok(Examined { output, answer, evidence, report, has_changed, has_failed_write })
}

impl Examined {
    pub fn doubt(&mut self, check: CheckName, reason: &str) {
        self.report.findings.doubt(check, None, reason.into());
    }

    pub fn fail(&mut self, check: CheckName, reason: &str) {
        self.report.findings.fail(check, None, reason.into());
    }

    /// What the model could put right. It has been told of a failed write already.
    pub fn failures(&self, may_change_values: bool) -> Option<String> {
        self.report.findings.failures(|check| match check {
            CheckName::Values => may_change_values,
            CheckName::Completeness => true,
            CheckName::Effect | CheckName::Evidence => !self.has_failed_write,
        })
    }

    pub fn enter_in(self, conclusion: &mut Conclusion) {
        let findings = &self.report.findings;
        let idle = (!self.has_changed && !findings.has(CheckName::Effect)).then_some("nothing was changed");
        conclusion.checks = self.report.checks();
        conclusion.checks.extend([findings.check(CheckName::Effect, idle), findings.check(CheckName::Evidence, None)]);
        (conclusion.verified, conclusion.unverified) = (findings.is_empty(), findings.pointers());
        (conclusion.output, conclusion.answer) = (Some(self.output), self.answer);
        (conclusion.evidence, conclusion.sources) = (self.evidence, self.report.sources.into());
    }
}
