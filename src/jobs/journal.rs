//! One attempt's writes to its run. Each is fenced, retried through a database restart, and applied once.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Value, json, to_value};
use tokio::sync::{Mutex, OwnedMutexGuard, watch};
use tokio::time::Instant;

use super::run::{Versions, stored};
use super::service::Runs;
use crate::agent::{Journal, Stage};
use crate::error::{Error, ErrorCode, Result};
use crate::functions::FunctionCall;
use crate::ids::SessionId;
use crate::sessions::LiveSession;
use crate::store::patiently;
use crate::store::runs::{LockedRun, RunRow, RunStatus};
use crate::types::{Conclusion, Resumption, Step, Usage, Waiting};

/// A waiting run holds a browser, so it cannot wait for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(4 * 3600);

#[derive(Clone, Copy)]
pub enum Entry<'a> {
    Started(&'a SessionId, &'a Versions),
    Plan(&'a [String], Usage),
    Step(&'a Step, Stage, Option<&'a [u8]>, Usage),
    Waiting(&'a Waiting),
    ResumptionRead(Option<&'a Value>),
    Finished(&'a Conclusion, Usage, Option<&'a FunctionCall>),
}

impl Entry<'_> {
    async fn apply(self, run: &mut LockedRun) -> Result<()> {
        if let Self::Plan(_, usage) | Self::Step(.., usage) | Self::Finished(_, usage, _) = self {
            run.row.usage = Some(to_value(usage)?);
        }
        match self {
            Self::Started(session, versions) => {
                (run.row.session_id, run.row.versions) = (Some(session.clone()), Some(to_value(versions)?));
                run.change_to(RunStatus::Running, "run.started").await
            }
            Self::Plan(plan, _) => {
                run.row.plan = Some(plan.into());
                run.add_event("plan.updated", &json!({"plan": plan})).await
            }
            Self::Step(step, stage, jpeg, _) => {
                run.row.acted |= stage == Stage::Acting;
                let trees = (stage == Stage::Completed).then(|| step.trees());
                run.put_step(step, trees.as_ref(), jpeg).await?;
                if stage != Stage::Completed {
                    return Ok(());
                }
                let mut brief = Step { prompt: None, reply: None, final_observation: None, ..step.clone() };
                brief.observation.snapshot.clear();
                brief.actions.iter_mut().for_each(|record| record.learned.clear());
                run.add_event("step.completed", &brief).await
            }
            Self::Waiting(waiting) => {
                let still_wanted = std::mem::take(&mut run.row.pause_requested);
                if matches!(waiting, Waiting::Paused {}) && !still_wanted {
                    return Ok(());
                }
                run.row.waiting_for = Some(to_value(waiting)?);
                run.change_to(RunStatus::Waiting, "run.waiting").await
            }
            Self::ResumptionRead(read) => {
                run.row.resumed_with.take_if(|stored| Some(&*stored) == read);
                Ok(())
            }
            Self::Finished(conclusion, _, call) => {
                run.row.function = call.map(to_value).transpose()?;
                run.finish(conclusion).await
            }
        }
    }
}

pub struct RunJournal<'a> {
    runs: &'a Runs,
    /// The run as it was claimed.
    claimed: &'a RunRow,
    writes: AtomicI32,
    pause_requested: AtomicBool,
    /// `None` while the run waits for a person.
    deadline: watch::Sender<Option<Instant>>,
    session: OnceLock<Arc<LiveSession>>,
    turn: Mutex<Option<OwnedMutexGuard<()>>>,
}

impl<'a> RunJournal<'a> {
    pub fn new(runs: &'a Runs, claimed: &'a RunRow) -> Self {
        Self {
            runs,
            claimed,
            writes: AtomicI32::new(0),
            pause_requested: AtomicBool::new(false),
            deadline: watch::Sender::new(None),
            session: OnceLock::new(),
            turn: Mutex::default(),
        }
    }

    pub async fn write(&self, entry: Entry<'_>) -> Result<()> {
        let number = self.writes.fetch_add(1, Relaxed) + 1;
        let row = patiently(|| async move {
            let mut run = self.runs.store.lock_run(&self.claimed.project_id, &self.claimed.id).await?;
            let is_ours = run.row.attempt == self.claimed.attempt && run.row.status != RunStatus::Queued;
            if is_ours && run.row.last_write >= number {
                return Ok(run.row);
            }
            if !is_ours || run.row.status.is_final() {
                return Err(Error::conflict(ErrorCode::Cancelled, "the run has ended, or is no longer this node's"));
            }
            run.row.last_write = number;
            entry.apply(&mut run).await?;
            run.commit().await
        });
        let row = row.await?;
        // A message that came before a pause took hold is read at the same point, without waiting.
        self.pause_requested.store(row.pause_requested || row.resumed_with.is_some(), Relaxed);
        Ok(())
    }

    /// Becomes the session's one driver, until the run waits or `let_go` is called.
    pub async fn drive(&self, session: &Arc<LiveSession>) {
        *self.turn.lock().await = Some(self.session.get_or_init(|| session.clone()).take_turn().await);
    }

    pub async fn let_go(&self) {
        self.turn.lock().await.take();
    }

    /// Resolves once the run has worked for `limit`.
    pub async fn out_of_time(&self, limit: Duration) {
        self.deadline.send_replace(Some(Instant::now() + limit));
        let mut deadline = self.deadline.subscribe();
        loop {
            let until = *deadline.borrow_and_update();
            tokio::select! {
                biased;
                _ = deadline.changed() => {}
                () = tokio::time::sleep_until(until.unwrap_or_else(Instant::now)), if until.is_some() => return,
            }
        }
    }
}

#[async_trait::async_trait]
impl Journal for RunJournal<'_> {
    async fn planned(&self, plan: &[String], usage: Usage) -> Result<()> {
        self.write(Entry::Plan(plan, usage)).await
    }

    async fn record(&self, step: &Step, stage: Stage, jpeg: Option<&[u8]>, usage: Usage) -> Result<()> {
        self.write(Entry::Step(step, stage, jpeg, usage)).await
    }

    fn pause_requested(&self) -> bool {
        self.pause_requested.load(Relaxed)
    }

    async fn wait(&self, waiting: Waiting) -> Result<Resumption> {
        let RunRow { id, project_id, .. } = self.claimed;
        let (mut changes, since) = (self.runs.wakeups.subscribe(id.as_str()), Instant::now());
        let deadline = self.deadline.send_replace(None);
        self.let_go().await;
        self.write(Entry::Waiting(&waiting)).await?;
        let run = loop {
            match patiently(|| self.runs.store.run(project_id, id)).await? {
                run if run.status != RunStatus::Waiting => break run,
                _ if since.elapsed() > LONGEST_WAIT => {
                    return Err(Error::conflict(ErrorCode::Timeout, "nobody answered within 4 hours"));
                }
                _ => changes.wait().await,
            }
        };
        self.write(Entry::ResumptionRead(run.resumed_with.as_ref())).await?;
        if let Some(session) = self.session.get() {
            self.drive(session).await;
        }
        self.deadline.send_replace(deadline.map(|deadline| deadline + since.elapsed()));
        Ok(stored(&run.resumed_with)?.unwrap_or_default())
    }
}
