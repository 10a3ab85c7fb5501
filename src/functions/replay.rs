//! Running a program. Nothing is guessed: an unclear target, a missed checkpoint or a rule that fails stops it.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::checkpoint::Checkpoint;
use super::program::{Extraction, Program, ProgramStep};
use crate::agent::Agent;
use crate::clock;
use crate::content::Document;
use crate::error::{Error, ErrorCode, Failure, Result};
use crate::json::place_at;
use crate::page::{REPLAY_PATIENCE, ReadOptions};
use crate::types::{
    Action, Command, Done, Effects, ElementState, FailedRequest, ObserveOptions, Outcome, Rule, Source, Written,
};

const MOST_PAGES: usize = 500;
const SLOWEST_ANSWER: Duration = Duration::from_secs(45);

/// Why a replay stopped.
pub enum Stop {
    /// The page is not as the program expects. An agent may be able to go on.
    Astray(Failure),
    Fatal(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

fn astray(error: Error) -> Stop {
    if error.code == ErrorCode::BrowserCrashed { Stop::Fatal(error) } else { Stop::Astray(error.into()) }
}

fn not_an_error_page(agent: &Agent<'_>) -> Result<(), Stop> {
    let failed = |status| {
        Error::conflict(ErrorCode::CheckpointFailed, format!("{} answered with status {status}", agent.page().url()))
    };
    agent.page().error_status().map_or(Ok(()), |status| Err(astray(failed(status))))
}

fn none_failed(requests: &[FailedRequest]) -> Result<(), Stop> {
    requests.iter().find(|request| request.impact.spoils_page()).map_or(Ok(()), |request| {
        Err(astray(Error::conflict(
            ErrorCode::CheckpointFailed,
            format!("a request failed: {}", request.in_words(500)),
        )))
    })
}

#[derive(Default)]
pub struct Replay {
    output: Value,
    evidence: Vec<String>,
    /// The pages for a model's extraction.
    document: Document,
}

impl Replay {
    pub async fn run(mut self, program: &Program, agent: &mut Agent<'_>) -> Result<(), Stop> {
        for (index, step) in program.steps.iter().enumerate() {
            let read_next = program.steps.get(index + 1).and_then(|next| next.read.as_deref());
            match (&step.read, read_next) {
                (Some(rules), _) => self.read(step, rules, agent).await?,
                (None, Some(rules @ [_, ..])) => self.act_for_new_values(step, rules, agent).await?,
                (None, _) => self.act(step, agent).await?,
            }
        }
        not_an_error_page(agent)?;
        if program.extraction == Extraction::Model {
            self.output =
                agent.extract_output(Source::Function, &self.document).await.map_err(|error| match error.code {
                    ErrorCode::InvalidOutput => astray(error),
                    _ => error.into(),
                })?;
        } else {
            agent.note_rules();
        }
        let done = Done { success: true, output: self.output, evidence: Some(self.evidence), ..Done::default() };
        Self::run_command(Written::of(Command::Done(done)), false, agent).await.map(drop)
    }

    async fn run_command(
        command: Written<Command>,
        consequential: bool,
        agent: &mut Agent<'_>,
    ) -> Result<Effects, Stop> {
        let Outcome { error, effects, .. } = agent.replay(command, consequential).await?;
        error.map_or(Ok(effects), |failure| Err(Stop::Astray(failure)))
    }

    async fn perform(action: &Action, consequential: bool, agent: &mut Agent<'_>) -> Result<Effects, Stop> {
        let effects = Self::run_command(action.into(), consequential, agent).await?;
        none_failed(&effects.failed_requests).map(|()| effects)
    }

    async fn act(&mut self, step: &ProgramStep, agent: &mut Agent<'_>) -> Result<(), Stop> {
        let mut refs = [None, None];
        for (found, wanted) in refs.iter_mut().zip([&step.target, &step.to]) {
            if let Some(wanted) = wanted {
                *found = Some(agent.page().observer.only_located(wanted).await.map_err(astray)?.r#ref);
            }
        }
        let action =
            step.action.as_ref().ok_or_else(|| Error::invalid("a step has neither an `action` nor a `read`"))?;
        let effects =
            Self::perform(&action.aimed(refs[0].as_deref(), refs[1].as_deref())?, step.consequential, agent).await?;
        let Some(checkpoint) = &step.checkpoint else { return Ok(()) };
        let alerted = checkpoint.check_alerts(&effects);
        self.evidence.extend(alerted.map_err(|amiss| astray(Error::conflict(ErrorCode::CheckpointFailed, amiss)))?);
        self.reach(checkpoint, agent).await
    }

    /// A page may go on showing its earlier rows for a while after it is asked for others.
    async fn act_for_new_values(
        &mut self,
        step: &ProgramStep,
        rules: &[Written<Rule>],
        agent: &mut Agent<'_>,
    ) -> Result<(), Stop> {
        let page = agent.page();
        let now = async || Some((page.url(), page.rules.read(rules).await.ok()?.values));
        let before = now().await;
        let (began, working_since) = (Instant::now(), clock::now());
        self.act(step, agent).await?;
        let mut deadline = clock::now() + REPLAY_PATIENCE;
        while before.is_some() && now().await == before {
            match page.actor.unanswered_since(began) {
                Some(request) if clock::now() - working_since > SLOWEST_ANSWER => {
                    return Err(astray(Error::conflict(
                        ErrorCode::CheckpointFailed,
                        format!("{request} got no answer"),
                    )));
                }
                Some(_) => deadline = deadline.max(clock::now() + REPLAY_PATIENCE / 3),
                None if clock::now() > deadline => break,
                None => {}
            }
            clock::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }

    async fn reach(&mut self, checkpoint: &Checkpoint, agent: &mut Agent<'_>) -> Result<(), Stop> {
        let (mut page, deadline) = (agent.observation().clone(), clock::now() + REPLAY_PATIENCE);
        loop {
            match checkpoint.check(&page.url, &page.tree) {
                Ok(line) => {
                    line.iter().for_each(|line| agent.note_reading(line));
                    self.evidence.extend(line);
                    return Ok(());
                }
                Err(amiss) if clock::now() > deadline => {
                    return Err(astray(Error::conflict(ErrorCode::CheckpointFailed, amiss)));
                }
                Err(_) => clock::sleep(Duration::from_millis(100)).await,
            }
            page = agent
                .page()
                .observer
                .observe(&ObserveOptions { max_chars: Some(100_000), ..ObserveOptions::default() })
                .await?;
        }
    }

    async fn read(&mut self, step: &ProgramStep, rules: &[Written<Rule>], agent: &mut Agent<'_>) -> Result<(), Stop> {
        let mut last_read = None;
        for _ in 0..MOST_PAGES {
            not_an_error_page(agent)?;
            if step.scroll {
                none_failed(&agent.page().actor.load_rows(rules).await.map_err(astray)?)?;
            }
            let read = if rules.is_empty() {
                self.keep_page(agent).await?
            } else {
                self.apply(rules, step.next_page.is_some(), agent).await?
            };
            if step.next_page.is_none() || rules.is_empty() {
                agent.capture().await?;
            }
            if step.single_page && agent.page().rules.offers_more_rows().await.map_err(astray)? {
                return Err(astray(Error::conflict(ErrorCode::RuleFailed, "the list now goes on over more pages")));
            }
            let Some(wanted) = &step.next_page else { return Ok(()) };
            if last_read.replace(read.clone()) == Some(read) {
                return Err(astray(Error::conflict(
                    ErrorCode::CheckpointFailed,
                    format!("{wanted} led to the same rows"),
                )));
            }
            let mut found = agent.page().observer.all_located(wanted).await.map_err(astray)?;
            found.retain(|element| !element.is(ElementState::Disabled));
            let Some(next) = found.first() else {
                // A pager that was only reworded must not pass for the end of the list.
                let renamed = Error::conflict(ErrorCode::RuleFailed, format!("the list goes on, but not by {wanted}"));
                return if agent.page().rules.offers_more_rows().await.map_err(astray)? {
                    Err(astray(renamed))
                } else {
                    Ok(())
                };
            };
            Self::perform(&Action::parse(json!({"type": "click", "ref": next.r#ref}))?, false, agent).await?;
        }
        Err(Error::conflict(ErrorCode::MaxSteps, format!("the list goes on past {MOST_PAGES} pages")).into())
    }

    async fn keep_page(&mut self, agent: &mut Agent<'_>) -> Result<Value, Stop> {
        let page = Document::of_page(agent.page(), &ReadOptions::default()).await.map_err(astray)?;
        self.document =
            Document { markdown: format!("{}{}\n\n", self.document.markdown, page.markdown), ..page.clone() };
        Ok(page.markdown.into())
    }

    /// Rows of one page among several go to the agent, which then has them if it must take over.
    async fn apply(&mut self, rules: &[Written<Rule>], is_paged: bool, agent: &mut Agent<'_>) -> Result<Value, Stop> {
        let readout = agent.page().rules.read(rules).await.map_err(astray)?;
        agent.note_reading(&readout.shown.join("\n"));
        let quotable =
            readout.shown.iter().filter(|text| text.contains(char::is_alphanumeric) && !text.starts_with("http"));
        self.evidence.extend(quotable.take(3_usize.saturating_sub(self.evidence.len())).cloned());
        for (rule, value) in rules.iter().zip(&readout.values) {
            let at = rule.at();
            if let Some(rows) = value.as_array().filter(|_| is_paged) {
                let collect = Command::Collect { into: Some(at.into()), rows: rows.clone(), selection: None };
                Self::run_command(Written::of(collect), false, agent).await?;
            } else {
                *place_at(&mut self.output, at) = value.clone();
            }
        }
        Ok(readout.values.into())
    }
}
