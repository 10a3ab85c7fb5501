//! Choosing the cheapest way to extract, and checking what it gives against the page.

use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::by_headers::rows_by_headers;
use super::pieces::{checked, in_pieces, is_one_piece, task_in_words, without_bad_rows};
use super::records::Records;
use super::rows;
use crate::content::Document;
use crate::error::{Error, Result};
use crate::evidence::{Claim, Ledger, Report};
use crate::json::place_at;
use crate::model::Model;
use crate::schema::OutputSchema;
use crate::text::clip;
use crate::trace::Span;
use crate::types::{CheckName, Selection, Usage};

/// With fewer records, writing them out costs no more than writing code.
const FEWEST_FOR_CODE: usize = 20;

pub struct Extractor {
    pub model: Result<Model>,
    pub schema: Option<OutputSchema>,
    pub instructions: Option<String>,
    /// Whether the document is only a part of its page, whose main list may lie outside it.
    pub is_narrowed: bool,
}

pub struct Extracted {
    pub output: Value,
    pub report: Report,
    /// The rows that were left out, and why.
    pub missing: Vec<String>,
    pub selection: Option<Selection>,
    /// The code that read each record, if that gave all of the output.
    pub function: Option<String>,
}

impl Extracted {
    pub fn is_verified(&self) -> bool {
        self.report.findings.is_empty() && self.missing.is_empty()
    }
}

impl Extractor {
    fn model(&self) -> Result<&Model> {
        self.model.as_ref().map_err(Error::clone)
    }

    /// The schema, and its only list's pointer.
    pub fn only_list(&self) -> Option<(&OutputSchema, String)> {
        let (schema, mut lists) = self.schema.as_ref().map(|schema| (schema, schema.lists()))?;
        lists.pop().filter(|_| lists.is_empty()).map(|(at, _)| (schema, at))
    }

    pub async fn check(&self, ledger: &Ledger, claim: Claim, mut missing: Vec<String>) -> Result<Extracted> {
        let (output, faults) = match &self.schema {
            Some(schema) => block_in_place(|| without_bad_rows(schema, claim.output)),
            None => (claim.output, Vec::new()),
        };
        missing.extend(faults);
        let output = checked(self.schema.as_ref(), output)?;
        let selection = claim.selection;
        let (report, output) = ledger.verify(Claim { output, ..claim }, None).await?;
        Ok(Extracted { output, report, missing, selection, function: None })
    }

    /// Also returns the records that gave no valid row, in words for the model.
    async fn by_code(
        &self,
        function: &str,
        mut output: Value,
        records: &Records,
        ledger: &Ledger,
    ) -> Result<(Extracted, String)> {
        let (schema, at) = self.only_list().ok_or_else(|| Error::internal("the schema has no single list"))?;
        let (mut kept, mut missing, mut faults, is_alone) = (Vec::new(), Vec::new(), Vec::new(), output.is_null());
        let rows = rows::apply(function, records).await?;
        let mut misfits =
            schema.faults_of_rows(&at, &rows.iter().map(|row| row.clone().unwrap_or_default()).collect::<Vec<_>>());
        for (number, (row, record)) in rows.into_iter().zip(&records.all).enumerate() {
            match row.and_then(|row| misfits[number].take().filter(|_| !row.is_null()).map_or(Ok(row), Err)) {
                Ok(row) => kept.extend((!row.is_null()).then_some(row)),
                Err(why) => {
                    missing.push(format!("record {} gave no valid row: {}", number + 1, clip(&why, 300)));
                    faults.extend((faults.len() < 5).then(|| format!("{why}: {}\n", clip(&record.to_string(), 800))));
                }
            }
        }
        *place_at(&mut output, &at) = kept.into();
        let claim =
            Claim { output, is_by_code: self.instructions.is_some() || !missing.is_empty(), ..Claim::default() };
        let extracted = self.check(ledger, claim, missing).await?;
        faults.extend(extracted.report.findings.failures(|check| check == CheckName::Values));
        Ok((Extracted { function: is_alone.then(|| function.into()), ..extracted }, faults.concat()))
    }

    /// Nothing if the model finds that code cannot do it.
    async fn by_written_code(
        &self,
        document: &Document,
        records: &Records,
        ledger: &Ledger,
        trace: &Span,
        usage: &mut Usage,
    ) -> Result<Option<Extracted>> {
        let (task, mut best, mut faults) =
            (task_in_words(self.instructions.as_deref(), self.schema.as_ref()), None::<Extracted>, None);
        for _ in 0..2 {
            let reply =
                trace.ask(self.model()?, &rows::prompt(&task, records, &document.markdown, faults.as_deref())).await?;
            *usage += reply.usage;
            reply.refusal()?;
            let mut answer = reply.object_with("row").unwrap_or(json!({}));
            let rest =
                Some(answer["rest"].take()).filter(|rest| rest.as_object().is_some_and(|fields| !fields.is_empty()));
            let Some(function) = answer["row"].as_str() else { break };
            let (extracted, amiss) = match self.by_code(function, rest.unwrap_or_default(), records, ledger).await {
                Ok((extracted, amiss)) => (Some(extracted), amiss),
                Err(error) => (None, error.message),
            };
            let flaws = |one: &Extracted| one.missing.len() + one.report.findings.pointers().len();
            best = best.into_iter().chain(extracted).min_by_key(flaws);
            if amiss.is_empty() {
                break;
            }
            faults = Some(format!("{function}\n{amiss}"));
        }
        Ok(best.filter(|best| best.missing.len() * 2 < records.all.len()))
    }

    async fn by_model(
        &self,
        document: &Document,
        ledger: &Ledger,
        trace: &Span,
        usage: &mut Usage,
    ) -> Result<Extracted> {
        let (mut task, mut may_ask_again) =
            (task_in_words(self.instructions.as_deref(), self.schema.as_ref()), is_one_piece(document));
        loop {
            let part = in_pieces(self.model()?, document, task.clone(), self.schema.as_ref(), trace, usage).await?;
            let claim = Claim { output: part.output, selection: part.selection, ..Claim::default() };
            let extracted = self.check(ledger, claim, Vec::new()).await?;
            let findings = &extracted.report.findings;
            let lacking =
                findings.failures(|check| check == CheckName::Completeness).filter(|_| self.instructions.is_none());
            match findings.contradictions().or(lacking).filter(|_| std::mem::take(&mut may_ask_again)) {
                Some(why) => {
                    task += &format!(
                        "# Code found this in your last reply; correct it if it is so\n{}\n\n",
                        crate::model::untrusted(&why)
                    )
                }
                None => return Ok(extracted),
            }
        }
    }

    /// `known` is code that has read a like page.
    pub async fn extract(
        &self,
        document: &Document,
        ledger: &Ledger,
        known: Option<&str>,
        trace: &Span,
        usage: &mut Usage,
    ) -> Result<Extracted> {
        let Some((schema, at)) = self.only_list().filter(|_| !self.is_narrowed) else {
            return self.by_model(document, ledger, trace, usage).await;
        };
        // They are several times the size of the output, so they are not kept while a table is checked.
        let lists = || ledger.newest_page().map_or_else(|| Records::of_file(&document.markdown), Records::of_page);
        let item = schema.row_schema(&at);
        let has_only_list =
            at.is_empty() || schema.simplified["properties"].as_object().is_some_and(|fields| fields.len() == 1);
        if self.instructions.is_none() && has_only_list {
            let rows = block_in_place(|| {
                let rows = rows_by_headers(&lists(), item, ledger.locale())?;
                schema.fault_of_rows(&at, &rows).map_or(Ok(rows), Err)
            });
            match (rows, &self.model) {
                (Ok(rows), model) => {
                    let mut claim = Claim::default();
                    *place_at(&mut claim.output, &at) = rows.into();
                    let extracted = self.check(ledger, claim, Vec::new()).await?;
                    // Only a model can say whether a row that equals the sum of the others is their total.
                    if !extracted.report.findings.has_total || model.is_err() {
                        return Ok(extracted);
                    }
                }
                (Err(why), Err(error)) => {
                    let message = format!("code cannot read this alone ({why}), and {error}");
                    return Err(Error { message, ..error.clone() });
                }
                (Err(_), Ok(_)) => {}
            }
        }
        let records = &block_in_place(|| lists().into_iter().max_by_key(Records::weight).unwrap_or_default());
        if let Some(function) = known
            && let Ok((extracted, _)) = self.by_code(function, Value::Null, records, ledger).await
            && extracted.is_verified()
        {
            return Ok(extracted);
        }
        if records.all.len() >= FEWEST_FOR_CODE
            && let Some(extracted) = self.by_written_code(document, records, ledger, trace, usage).await?
        {
            return Ok(extracted);
        }
        self.by_model(document, ledger, trace, usage).await
    }
}
