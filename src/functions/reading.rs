//! A program's reads, over all the pages of a list.

use serde_json::{Value, json};

use super::program::ProgramStep;
use super::stop::{Stop, amiss, astray, none_failed, not_an_error_page, perform_json, run_command};
use crate::agent::Agent;
use crate::content::Document;
use crate::error::{Error, ErrorCode, Result};
use crate::json::place_at;
use crate::page::ReadOptions;
use crate::types::{CheckName, Command, ElementState, Rule, Selection, Survey, Written};

pub const MOST_PAGES: usize = 500;
const MOST_SCROLLS: usize = 200;

/// What a replay has read so far.
#[derive(Default)]
pub struct Reading {
    pub output: Value,
    pub evidence: Vec<String>,
    /// The pages for a model's extraction.
    pub document: Document,
}

pub async fn collect(at: &str, rows: &[Value], agent: &mut Agent<'_>) -> Result<(), Stop> {
    let collect = Command::Collect { into: Some(at.into()), rows: rows.into(), selection: Some(Selection::All) };
    run_command(Written::of(collect), false, agent).await.map(drop)
}

/// The ref of the way to the next page, if the list goes on.
async fn way_on(
    step: &ProgramStep,
    survey: &Survey,
    is_first: bool,
    agent: &mut Agent<'_>,
) -> Result<Option<Value>, Stop> {
    let mut found = match &step.next_page {
        Some(wanted) if survey.next.is_none() && (survey.has_more || !survey.has_pager) => {
            agent.page().observer.all_located(wanted).await.map_err(astray)?
        }
        _ => Vec::new(),
    };
    found.retain(|element| !element.is(ElementState::Disabled));
    let next = match &survey.next {
        Some(handle) => Some(agent.page().queries.ref_of(handle).await.map_err(astray)?),
        None => found.first().map(|next| json!(next.r#ref)),
    };
    // Later pages have a way back, which the first had not.
    if is_first && (next.is_none() || survey.has_pager) {
        survey.stop.iter().try_for_each(|why| amiss(ErrorCode::RuleFailed, why))?;
        survey.doubt.iter().for_each(|why| agent.doubt(CheckName::Completeness, why.clone()));
    }
    match next {
        None if survey.has_more => {
            amiss(ErrorCode::RuleFailed, "the list goes on over more pages, by a pager that is new")
        }
        next => Ok(next),
    }
}

impl Reading {
    pub async fn read(
        &mut self,
        step: &ProgramStep,
        rules: &[Written<Rule>],
        agent: &mut Agent<'_>,
    ) -> Result<(), Stop> {
        let wants_all = step.single_page
            || step.next_page.is_some()
            || rules.iter().any(|rule| rule.json().get("list").is_some_and(|list| list["paged"] != true));
        let mut last_read = None;
        for _ in 0..MOST_PAGES {
            not_an_error_page(agent)?;
            if step.scroll {
                none_failed(&agent.page().actor.load_rows(rules, MOST_SCROLLS, true).await.map_err(astray)?)?;
            }
            let read = if rules.is_empty() { self.keep_page(agent).await? } else { self.apply(rules, agent).await? };
            if last_read.as_ref() == Some(&read) {
                return amiss(ErrorCode::RuleFailed, "the way to more pages led to the same rows");
            }
            let surroundings = step.lists.first().map(|list| &*list.surroundings);
            let survey = agent.page().rules.survey(rules, surroundings).await.map_err(astray)?;
            self.evidence.extend(survey.proof.clone().inspect(|line| agent.note_reading(line)));
            let next = if wants_all { way_on(step, &survey, last_read.is_none(), agent).await? } else { None };
            if !wants_all && !rules.is_empty() {
                survey.doubt.into_iter().chain(survey.stop).for_each(|why| agent.doubt(CheckName::Completeness, why));
            }
            let is_paged = next.is_some() || last_read.is_some();
            if !is_paged || rules.is_empty() {
                agent.capture().await?;
            }
            for (rule, value) in rules.iter().zip(&read) {
                // Rows of one page among several go to the agent, which then has them if it must take over.
                match value.as_array().filter(|_| is_paged) {
                    Some(rows) => collect(rule.at(), rows, agent).await?,
                    None => *place_at(&mut self.output, rule.at()) = value.clone(),
                }
            }
            let Some(next) = next else { return Ok(()) };
            last_read = Some(read);
            perform_json(json!({"type": "click", "ref": next}), agent).await?;
        }
        Err(Error::conflict(ErrorCode::MaxSteps, format!("the list goes on past {MOST_PAGES} pages")).into())
    }

    async fn keep_page(&mut self, agent: &mut Agent<'_>) -> Result<Vec<Value>, Stop> {
        let page = Document::of_page(agent.page(), &ReadOptions::default()).await.map_err(astray)?;
        let markdown = std::mem::take(&mut self.document.markdown) + &page.markdown + "\n\n";
        self.document = Document { markdown, ..page.clone() };
        Ok(vec![page.markdown.into()])
    }

    async fn apply(&mut self, rules: &[Written<Rule>], agent: &mut Agent<'_>) -> Result<Vec<Value>, Stop> {
        let readout = agent.page().rules.read(rules).await.map_err(astray)?;
        agent.note_reading(&readout.shown.join("\n"));
        let quotable =
            readout.shown.iter().filter(|text| text.contains(char::is_alphanumeric) && !text.starts_with("http"));
        self.evidence.extend(quotable.take(3_usize.saturating_sub(self.evidence.len())).cloned());
        Ok(readout.values)
    }
}
