//! The loop of observing, deciding and acting, and the checks on what a model claims. No HTTP, SQL or CDP.

mod claim;
mod decide;
mod expect;
mod extract;
mod findings;
mod history;
mod offer;
mod output;
mod perform;
mod permit;
mod progress;
mod prompt;
mod record;
mod reply;
mod rows;
mod script;
mod seen;
mod trace;

use std::time::Instant;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use expect::Expect;
pub use extract::{Extraction, extract};
pub use output::OutputSchema;
pub use record::{
    ActionRecord, ActionStatus, Conclusion, Journal, Resumption, Source, Stage, Step, StepObservation, Waiting,
};
pub use seen::{Evidence, canonical};
pub use trace::Span;

use self::history::History;
use self::progress::Progress;
use self::rows::Rows;
use self::seen::Seen;
use crate::error::{Error, Result};
use crate::model::{Model, Usage};
use crate::page::{Action, Observation, Page};
use crate::store::files::File;
use crate::vault::Keyring;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    #[default]
    None,
    /// What the model flags as sending, buying or deleting, a button named so, and any form sent by POST.
    Consequential,
    EveryStep,
}

pub struct Task {
    pub words: String,
    pub url: Option<String>,
    pub output: Option<OutputSchema>,
    pub model: Result<Model>,
    pub planner: Option<Model>,
    pub max_steps: u32,
    pub max_tokens: Option<u64>,
    /// `None`: when text is not enough, or the model asks.
    pub vision: Option<bool>,
    pub approval: Approval,
    pub expect: Expect,
    pub allow_evaluate: bool,
    /// The session's earlier runs, each as its task and how it ended.
    pub earlier: Vec<String>,
    pub files: Vec<File>,
}

pub struct Agent<'a> {
    pub task: &'a Task,
    pub page: &'a Page,
    keyring: &'a Keyring,
    journal: &'a dyn Journal,
    trace: &'a Span,
    pub usage: Usage,
    pub conclusion: Conclusion,
    started_at: DateTime<Utc>,
    /// The steps that have begun, in earlier attempts too.
    pub steps: u32,
    observation: Observation,
    observe_ms: u64,
    /// Spent waiting for people in the step under way.
    waited_ms: u64,
    seen: Seen,
    history: History,
    progress: Progress,
    rows: Rows,
    plan: Vec<String>,
    memory: String,
    /// What people have said during the run. It is never trimmed.
    messages: Vec<String>,
    /// What a script or function did before the model took over. It is never trimmed.
    handover: String,
    last_sent: Option<permit::Sent>,
    /// What the site turned down and has not accepted since, each as `METHOD url`.
    refused: Vec<String>,
    /// Long results of the last step, which are shown once.
    findings: Vec<String>,
    files: Vec<File>,
    wants_picture: bool,
}

/// A step under way.
struct Turn {
    step: Step,
    /// Until it has been stored.
    jpeg: Option<Vec<u8>>,
    span: Span,
}

fn millis(since: Instant) -> u64 {
    since.elapsed().as_millis() as u64
}

impl<'a> Agent<'a> {
    pub fn new(
        task: &'a Task,
        page: &'a Page,
        keyring: &'a Keyring,
        journal: &'a dyn Journal,
        trace: &'a Span,
    ) -> Self {
        let (usage, conclusion, steps, observation, observe_ms, waited_ms, seen, history, progress) =
            Default::default();
        let (rows, plan, memory, messages, handover, findings, wants_picture) = Default::default();
        Self {
            task,
            page,
            keyring,
            journal,
            trace,
            usage,
            conclusion,
            started_at: Utc::now(),
            steps,
            observation,
            observe_ms,
            waited_ms,
            seen,
            history,
            progress,
            rows,
            plan,
            memory,
            messages,
            handover,
            last_sent: None,
            refused: Vec::new(),
            findings,
            files: task.files.clone(),
            wants_picture,
        }
    }

    /// Opens the start page while the planner, if there is one, writes its plan.
    pub async fn begin(&mut self) -> Result<()> {
        let open = async {
            let Some(url) = self.task.url.clone() else { return Ok(None) };
            let outcome = self.page.act(&Action::Goto { url }, self.keyring).await?;
            outcome.error.map_or(Ok(Some(outcome.effects)), |failure| Err(Error::from_failure(failure)))
        };
        let (effects, planned) = tokio::try_join!(open, self.write_plan())?;
        if let Some((plan, usage)) = planned {
            self.plan = plan;
            self.usage += usage;
            self.journal.planned(&self.plan, self.usage).await?;
        }
        if let Some(effects) = effects {
            self.history.opened(&effects);
            self.files.extend(effects.downloads);
        }
        self.observe(self.trace).await?;
        self.progress.note(None, &self.observation, None);
        Ok(())
    }

    /// Looks at the page for the next step, and says whether it has changed.
    async fn observe(&mut self, parent: &Span) -> Result<bool> {
        let (span, started) = (parent.child("observe", "CHAIN", "observe"), Instant::now());
        self.keyring.conceal_all().await?;
        let (observation, changed) = self.page.observe_change(None).await?;
        span.text("input", &observation.url);
        span.text("output", &observation.snapshot);
        span.settle(None);
        self.seen.observed(self.steps + 1, &observation);
        (self.observation, self.observe_ms) = (observation, millis(started));
        Ok(changed)
    }

    async fn next_turn(&mut self, source: Source, parent: &Span) -> Result<Turn> {
        if self.journal.pause_requested() {
            self.wait_for_person(Waiting::Paused {}).await?;
            self.history.note("A person paused the run, and may have used the page.".into());
            self.observe(parent).await?;
        }
        self.steps += 1;
        let step = Step {
            number: self.steps,
            source,
            started_at: Utc::now(),
            observation: (&self.observation).into(),
            final_observation: None,
            consequential: false,
            has_screenshot: false,
            prompt: None,
            reply: None,
            reason: None,
            plan: None,
            memory: None,
            actions: Vec::new(),
            error: None,
            usage: Usage::default(),
            timings: record::Timings { observe_ms: self.observe_ms, ..Default::default() },
        };
        Ok(Turn { step, jpeg: None, span: parent.child(format!("step {}", self.steps), "CHAIN", "step") })
    }

    async fn record(&self, turn: &mut Turn, stage: Stage) -> Result<()> {
        turn.step.has_screenshot |= turn.jpeg.is_some();
        self.journal.record(&turn.step, stage, turn.jpeg.take().as_deref(), self.usage).await
    }

    async fn complete(&mut self, turn: &mut Turn) -> Result<()> {
        let step = &turn.step;
        turn.span.text("input", &step.observation.url);
        turn.span.text("output", &step.in_words());
        turn.span.settle(step.error.as_ref().map(|error| &*error.message));
        self.history.add(step);
        self.record(turn, Stage::Completed).await
    }

    async fn wait_for_person(&mut self, waiting: Waiting) -> Result<Resumption> {
        let question =
            if let Waiting::Question { question } = &waiting { format!("(asked: {question}) ") } else { String::new() };
        self.page.stop_holding_posts();
        let since = Instant::now();
        let resumption = self.journal.wait(waiting).await?;
        self.waited_ms += millis(since);
        self.messages.extend(resumption.message.iter().map(|message| format!("{question}{message}")));
        Ok(resumption)
    }
}
