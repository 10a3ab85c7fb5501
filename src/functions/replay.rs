//! Running a program. Nothing is guessed: an unclear target, a missed checkpoint or a rule that fails stops it.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::checkpoint::Checkpoint;
use super::program::{Extraction, Inputs, Program, ProgramStep};
use super::reading::{MOST_PAGES, Reading, collect};
use super::sign_in::{is_signed_in, login_form, sign_in, sign_in_steps, signs_in};
use super::stop::{Stop, amiss, astray, not_an_error_page, perform, perform_json, run_command};
use super::whole_job::{check_whole_job, check_writes};
use crate::agent::Agent;
use crate::clock;
use crate::error::{Error, ErrorCode, Result};
use crate::executor::keys_of;
use crate::page::REPLAY_PATIENCE;
use crate::types::{
    Action, CheckName, Command, Done, ElementState, ObserveOptions, Rule, Snapshot, Source, Written, path_of,
};

const SLOWEST_ANSWER: Duration = Duration::from_secs(45);

pub struct Replay<'a> {
    /// With its inputs in place.
    pub program: &'a Program,
    pub inputs: &'a Inputs,
    pub downloads: usize,
    /// A trial changes nothing: it ends before the first step that would, and only signing in may write.
    pub is_trial: bool,
    pub reading: Reading,
}

impl Replay<'_> {
    /// Returns whether it went to the end, which a trial may not.
    pub async fn run(mut self, agent: &mut Agent<'_>) -> Result<bool, Stop> {
        let ending = self.run_signed_in(agent).await;
        if matches!(ending, Err(Stop::Astray(_))) && !self.is_trial {
            self.hand_over_rows(agent).await?;
        }
        ending
    }

    async fn run_signed_in(&mut self, agent: &mut Agent<'_>) -> Result<bool, Stop> {
        let (program, mark) = (self.program, agent.page().network.log().mark());
        let form =
            |agent: &Agent<'_>| login_form(agent.observation()).filter(|_| agent.has_vault() && !signs_in(program));
        let is_elsewhere = path_of(&agent.page().url()) != path_of(&program.url);
        let begins_with_code =
            program.steps.first().and_then(ProgramStep::source).is_some_and(|code| !code.contains("{{vault."));
        if form(agent).is_none() || !(is_elsewhere || begins_with_code) {
            match self.run_steps(agent).await {
                Err(Stop::Astray(_))
                    if form(agent).is_some()
                        && !agent.page().network.log().has_accepted_any(mark)
                        && self.reading.output.is_null() => {}
                ending => return ending,
            }
        }
        self.allow_writes(true, agent);
        sign_in(form(agent).unwrap_or_default(), &program.url, agent).await?;
        (*agent.coverage(), self.reading) = (agent.coverage().restarted(), Reading::default());
        self.run_steps(agent).await
    }

    fn allow_writes(&self, are_allowed: bool, agent: &Agent<'_>) {
        let is_restricted =
            self.program.read_only || self.program.approval.is_some_and(|mode| mode != Default::default());
        if self.is_trial && !is_restricted {
            agent.page().interceptor.set_run_read_only(!are_allowed);
        }
    }

    async fn run_steps(&mut self, agent: &mut Agent<'_>) -> Result<bool, Stop> {
        let (steps, login, mut at) = (&self.program.steps, sign_in_steps(self.program), 0);
        while let Some(step) = steps.get(at) {
            self.allow_writes(login.contains(&at), agent);
            if login.contains(&at)
                && !steps[..at].iter().any(|step| step.enters("{{vault."))
                && is_signed_in(self.program, at, login.end, agent).await?
            {
                at = login.end;
                continue;
            }
            let is_deed = step.sends
                || step.consequential
                || self.program.extraction == Extraction::None && at + 1 == steps.len();
            if self.is_trial && is_deed && !login.contains(&at) {
                return self.refs_for(step, agent).await.map(|_| false);
            }
            if step.each_page && !self.is_trial && self.program.extraction == Extraction::None {
                self.for_each_page(&steps[at..], agent).await?;
                break;
            }
            match (&step.read, steps.get(at + 1).and_then(|next| next.read.as_deref())) {
                (Some(rules), _) => self.reading.read(step, rules, agent).await?,
                (None, Some(rules @ [_, ..])) if step.source().is_none() => {
                    self.act_for_new_values(step, rules, agent).await?
                }
                (None, _) => self.act(step, agent).await?,
            }
            at += 1;
        }
        self.finish(agent).await.map(|()| true)
    }

    async fn finish(&mut self, agent: &mut Agent<'_>) -> Result<(), Stop> {
        not_an_error_page(agent)?;
        self.await_downloads(agent).await?;
        check_whole_job(self.program, self.inputs, agent).await?;
        let Reading { output, evidence, document } = &mut self.reading;
        evidence.extend(agent.downloads().pop().map(|file| file.name));
        let coverage = agent.coverage();
        if let Some(first) = coverage.sights.first().filter(|first| first.writes_before == coverage.writes) {
            match first.survey.proof.clone() {
                Some(line) => evidence.extend(Some(line).inspect(|line| agent.note_reading(line))),
                None if self
                    .program
                    .steps
                    .iter()
                    .any(|step| step.sends && !step.lists.is_empty() || step.each_page) =>
                {
                    agent.doubt(
                        CheckName::Effect,
                        "no record was changed, and code cannot know that none should be".into(),
                    );
                }
                None => {}
            }
        }
        if self.program.extraction == Extraction::Model {
            *output = agent.extract_output(Source::Function, document).await.map_err(|error| match error.code {
                ErrorCode::InvalidOutput => astray(error),
                _ => error.into(),
            })?;
        } else if self.program.extraction != Extraction::Code || !agent.coverage().sights.is_empty() {
            agent.note_rules();
        }
        let done = Done { success: true, output: output.clone(), evidence: Some(evidence.clone()), ..Done::default() };
        run_command(Written::of(Command::Done(done)), false, agent).await.map(drop)
    }

    async fn await_downloads(&self, agent: &mut Agent<'_>) -> Result<(), Stop> {
        let (wanted, deadline) = (self.downloads, clock::now() + REPLAY_PATIENCE);
        // Code may have had no record to download anything for.
        if agent.downloads().len() < wanted
            && agent.coverage().sights.first().is_some_and(|sight| sight.keys.is_empty())
        {
            agent.doubt(CheckName::Effect, "nothing was downloaded".into());
            return Ok(());
        }
        while agent.downloads().len() < wanted {
            if clock::now() > deadline {
                return amiss(
                    ErrorCode::DownloadFailed,
                    format!("{} of {wanted} files were downloaded", agent.downloads().len()),
                );
            }
            perform_json(json!({"type": "wait", "ms": 1500}), agent).await?;
        }
        Ok(())
    }

    /// Gives the agent the rows so far, as long as they fit the schema.
    async fn hand_over_rows(&mut self, agent: &mut Agent<'_>) -> Result<(), Stop> {
        let output = agent.take_code_output().unwrap_or_else(|| self.reading.output.take());
        for (at, _) in agent.task().output.iter().flat_map(|schema| schema.lists()) {
            let rows = output.pointer(&at).and_then(Value::as_array).filter(|rows| !rows.is_empty());
            if let Some(rows) = rows
                && let Err(fatal @ Stop::Fatal(_)) = collect(&at, rows, agent).await
            {
                return Err(fatal);
            }
        }
        Ok(())
    }

    /// Does `steps` for each page of the list whose rows the first of them ticks.
    async fn for_each_page(&mut self, steps: &[ProgramStep], agent: &mut Agent<'_>) -> Result<(), Stop> {
        let (page, known, mut done) = (agent.page(), Vec::from_iter(&steps[0].lists), HashSet::new());
        let is_addressable = agent.coverage().is_addressable();
        for _ in 0..MOST_PAGES {
            let (url, survey) = (page.url(), page.queries.list_in(None, &known).await.map_err(astray)?);
            let keys = keys_of(&survey);
            let fresh = keys.iter().filter(|keys| !keys.iter().any(|key| done.contains(key))).count();
            agent.coverage().note_list(&url, &survey, is_addressable);
            if done.is_empty() {
                survey.stop.iter().try_for_each(|why| amiss(ErrorCode::RuleFailed, why))?;
            }
            let can_go_on =
                is_addressable && (fresh == keys.len() || fresh == 0) && (survey.next.is_some() || !survey.has_more);
            if !can_go_on && (survey.has_more || !done.is_empty()) {
                return amiss(
                    ErrorCode::RuleFailed,
                    "the list goes on over more pages, which cannot be ticked one by one",
                );
            }
            match (fresh, survey.next) {
                (0, None) => return Ok(()),
                (0, Some(next)) => {
                    let next = page.queries.ref_of(&next).await.map_err(astray)?;
                    perform_json(json!({"type": "click", "ref": next}), agent).await?;
                }
                _ => {
                    let unconfirmed = self.act_on_page(steps, !survey.has_more && done.is_empty(), agent).await?;
                    done.extend(keys.into_iter().flatten());
                    if survey.has_more || unconfirmed.is_some() {
                        perform_json(json!({"type": "goto", "url": url}), agent).await?;
                    }
                    // The words of the recording may only have said that no records were left.
                    if let Some(why) = unconfirmed {
                        let now = page.queries.list_in(None, &known).await.map_err(astray)?;
                        if keys_of(&now).iter().flatten().any(|key| done.contains(key)) {
                            return amiss(ErrorCode::CheckpointFailed, why);
                        }
                    }
                    if !survey.has_more {
                        return Ok(());
                    }
                }
            }
        }
        Err(Error::conflict(ErrorCode::MaxSteps, format!("the list goes on past {MOST_PAGES} pages")).into())
    }

    /// Does the steps once. For one page of several, it returns what is amiss with the last one's words.
    async fn act_on_page(
        &mut self,
        steps: &[ProgramStep],
        is_only_page: bool,
        agent: &mut Agent<'_>,
    ) -> Result<Option<String>, Stop> {
        let mut steps = steps.to_vec();
        let last = steps.last_mut().and_then(|step| step.checkpoint.as_mut()).filter(|_| !is_only_page);
        let words =
            last.map(|own| Checkpoint { heading: own.heading.take(), text: own.text.take(), ..Checkpoint::default() });
        for step in &steps {
            self.act(step, agent).await?;
        }
        let page = agent.page().observer.observe_whole().await?;
        Ok(words.and_then(|words| words.check(&page.url, &page.tree, &Snapshot::default()).err()))
    }

    async fn refs_for(&self, step: &ProgramStep, agent: &mut Agent<'_>) -> Result<[Option<String>; 2], Stop> {
        let mut refs = [None, None];
        for (found, wanted) in refs.iter_mut().zip([&step.target, &step.to]) {
            if let Some(wanted) = wanted {
                *found = Some(agent.page().observer.only_located(wanted).await.map_err(astray)?.r#ref);
            }
        }
        Ok(refs)
    }

    async fn act(&mut self, step: &ProgramStep, agent: &mut Agent<'_>) -> Result<(), Stop> {
        if let Some(wanted) = step.target.as_ref().filter(|_| step.expands)
            && agent.page().observer.only_located(wanted).await.map_err(astray)?.is(ElementState::Expanded)
        {
            return Ok(());
        }
        let ([target, to], files) = (self.refs_for(step, agent).await?, &agent.task().files);
        let template =
            step.action.as_ref().ok_or_else(|| Error::invalid("a step has neither an `action` nor a `read`"))?;
        let mut action = template.aimed(target.as_deref(), to.as_deref(), files)?;
        if let Action::Code { inputs, .. } = &mut action {
            *inputs = Some(self.program.inputs_for_code(self.inputs, files));
        }
        let (seen, before) = (agent.coverage().sights.len(), agent.observation().tree.clone());
        agent.coverage().known = Some(step.lists.clone());
        let effects = perform(&action, step.consequential, agent).await?;
        if step.source().is_some() {
            self.reading.evidence.extend(check_writes(step.checkpoint.as_ref(), agent)?);
        } else if step.lists.is_empty() && agent.coverage().sights[seen..].iter().any(|sight| sight.survey.has_more) {
            return amiss(ErrorCode::RuleFailed, "the list goes on over more pages, and this step ticks only one");
        }
        let Some(checkpoint) = &step.checkpoint else { return Ok(()) };
        self.reading
            .evidence
            .extend(checkpoint.check_alerts(&effects).or_else(|why| amiss(ErrorCode::CheckpointFailed, why))?);
        self.reach(checkpoint, &before, agent).await?;
        // Where the page confirmed nothing, the site's answer is all that there is.
        let sent = effects.sent_requests.last().filter(|_| step.sends && !agent.coverage().sights.is_empty());
        self.reading.evidence.extend(sent.map(|request| format!("sent {request}")));
        Ok(())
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

    async fn reach(&mut self, checkpoint: &Checkpoint, before: &Snapshot, agent: &mut Agent<'_>) -> Result<(), Stop> {
        let (mut page, deadline) = (agent.observation().clone(), clock::now() + REPLAY_PATIENCE);
        loop {
            match checkpoint.check(&page.url, &page.tree, before) {
                Ok(line) => {
                    line.iter().for_each(|line| agent.note_reading(line));
                    self.reading.evidence.extend(line);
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
}
