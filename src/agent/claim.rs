//! Judging a claim that the task is done.

use serde_json::Value;

use super::reply::Done;
use super::{Agent, Step};
use crate::error::{Error, Result};
use crate::text::clip;

impl Agent<'_> {
    /// How the run ends if the claim stands, or why it does not. `None` if the claim came `blind`, behind actions
    /// whose results the model has not seen, and the page does not bear it out.
    pub(super) async fn judge(&mut self, done: Done, blind: bool, step: &Step) -> Result<Option<Result<()>>> {
        let quotes: Vec<String> =
            done.evidence.into_iter().flatten().filter(|quote| !quote.trim().is_empty()).collect();
        let found: Vec<_> = quotes.iter().map(|quote| self.seen.find_quote(quote)).collect();
        if blind {
            let before = super::canonical(&step.observation.snapshot);
            let is_news = |found: &super::Evidence| {
                found.step >= step.number && !before.contains(&super::canonical(&found.quote))
            };
            let troubled = step
                .actions
                .iter()
                .any(|record| record.outcome.effects.failed_requests.iter().any(|request| request.method != "GET"));
            if troubled || !found.iter().flatten().any(is_news) {
                return Ok(None);
            }
        }
        self.conclusion.claimed_success = Some(done.success);
        let missing: Vec<String> = quotes
            .iter()
            .zip(&found)
            .filter(|(quote, found)| found.is_none() && !self.seen.offered(quote))
            .map(|(quote, _)| format!("{:?}", clip(quote, 150)))
            .collect();
        let leans_on_option = found.iter().any(Option::is_none);
        let evidence = found
            .into_iter()
            .flatten()
            .map(|found| super::Evidence { step: found.step.min(step.number), ..found })
            .collect();
        if !done.success {
            let code = if done.not_found == Some(true) { "not_found" } else { "gave_up" };
            let error = Error::conflict(code, done.answer.clone().unwrap_or_else(|| "the model gave no reason".into()));
            (self.conclusion.answer, self.conclusion.evidence) = (done.answer, evidence);
            return Ok(Some(Err(error)));
        }
        let output = match self.valid_output(self.rows.merged_into(done.output, &self.observation)) {
            Ok(output) => output,
            Err(error) => return Ok(Some(Err(error))),
        };
        if !missing.is_empty() {
            let message = format!(
                "no page showed {}; quote a page exactly, or send success=false",
                missing[..missing.len().min(5)].join(", ")
            );
            return Ok(Some(Err(Error::conflict("unverified_claim", message))));
        }
        let ending = self.succeed(done.answer, output, evidence).await;
        self.conclusion.verified &= !leans_on_option;
        Ok(Some(ending))
    }

    pub fn valid_output(&self, output: Value) -> Result<Value> {
        let Some(schema) = &self.task.output else { return Ok(output) };
        schema
            .accept(output)
            .map_err(|why| Error::conflict("invalid_output", format!("`output` does not fit the schema {why}")))
    }

    /// Records success, provided that the caller's conditions hold.
    pub async fn succeed(
        &mut self,
        answer: Option<String>,
        output: Value,
        evidence: Vec<super::Evidence>,
    ) -> Result<()> {
        let unmet = self.task.expect.unmet(self.page).await?;
        if !unmet.is_empty() {
            return Err(Error::conflict("unverified_claim", format!("the task is not done: {}", unmet.join(", and "))));
        }
        let conclusion = &mut self.conclusion;
        conclusion.unverified = self.seen.unverified(&output, "");
        conclusion.verified = !evidence.is_empty() && conclusion.unverified.is_empty() && self.refused.is_empty();
        (conclusion.answer, conclusion.output, conclusion.evidence) = (answer, Some(output), evidence);
        Ok(())
    }
}
