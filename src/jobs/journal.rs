//! One attempt's writes to its run. Each is fenced, retried through a database restart, and applied once.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Value, json, to_value};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::Instant;

use super::passwords::Passwords;
use super::run::{Versions, stored};
use super::service::Runs;
use crate::agent::{Journal, Stage};
use crate::clock;
use crate::error::{Error, ErrorCode, Result, disk};
use crate::functions::FunctionCall;
use crate::ids::{BlobId, SessionId};
use crate::model::Notice;
use crate::page::Page;
use crate::sessions::{LiveSession, Slot};
use crate::store::patiently;
use crate::store::runs::{LockedRun, RunRow, RunStatus};
use crate::store::wakeups::QUEUE;
use crate::types::{Conclusion, Resumption, Step, Usage, Waiting, Write, WriteOutcome};

/// A waiting run holds a browser, so it cannot wait for ever.
const DEFAULT_WAIT_SECONDS: u64 = 4 * 3600;
/// Polls and telemetry past this many are only in the request log.
const MOST_BACKGROUND_WRITES: usize = 100;

#[derive(Clone, Copy)]
pub enum Entry<'a> {
    Started(&'a SessionId, &'a Versions),
    Plan(&'a [String], Usage),
    Step(&'a Step, Stage, Option<&'a [u8]>, Usage),
    Writes(&'a [(u64, Option<Write>)]),
    Notice(&'a Notice),
    Waiting(&'a Waiting),
    ResumptionRead(Option<&'a Value>),
    Finished(&'a Conclusion, Usage, Option<&'a FunctionCall>),
}

impl Entry<'_> {
    async fn apply(self, run: &mut LockedRun, picture: Option<&BlobId>) -> Result<()> {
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
            Self::Step(step, stage, ..) => {
                run.row.acted |= stage == Stage::Acting;
                let trees = (stage == Stage::Completed).then(|| step.trees());
                run.put_step(step, trees.as_ref(), picture).await?;
                if stage != Stage::Completed {
                    return Ok(());
                }
                let mut brief = Step { prompt: None, reply: None, final_observation: None, ..step.clone() };
                brief.observation.snapshot.clear();
                brief.actions.iter_mut().for_each(|record| record.learned.clear());
                run.add_event("step.completed", &brief).await
            }
            Self::Writes(news) => {
                let has_left = |write: &Write| !write.background && write.outcome != WriteOutcome::Blocked;
                run.row.acted |= news.iter().any(|(_, write)| write.as_ref().is_some_and(has_left));
                run.put_writes(news).await?;
                if run.row.status == RunStatus::Running { Ok(()) } else { run.list_writes().await }
            }
            Self::Notice(notice) => {
                if let (Notice::Fallback { fallback_model, .. }, Some(versions)) = (notice, &mut run.row.versions) {
                    versions["model"] = fallback_model.as_str().into();
                }
                run.add_event(notice.event(), notice).await
            }
            Self::Waiting(waiting) => {
                let still_wanted = std::mem::take(&mut run.row.pause_requested);
                if matches!(waiting, Waiting::Paused { .. }) && !still_wanted {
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
    pub claimed: &'a RunRow,
    /// How many entries there have been. It is held for each, since they must be applied in order.
    entries: Mutex<i32>,
    pause_requested: AtomicBool,
    session: OnceLock<Arc<LiveSession>>,
    turn: Mutex<Option<OwnedMutexGuard<()>>>,
    /// A run asks one thing at a time.
    asking: Mutex<()>,
    waiting_room: std::sync::Mutex<WaitingRoom>,
    writes: Mutex<WriteNews>,
    passwords: Mutex<Passwords>,
}

enum WaitingRoom {
    None,
    Reserved(Slot),
    /// Its browser is there, or is a caller's and has room of its own.
    Settled,
}

#[derive(Default)]
struct WriteNews {
    /// They stay here until they are stored, also if the run is stopped meanwhile.
    unstored: Vec<(u64, Option<Write>)>,
    background: HashSet<u64>,
}

impl<'a> RunJournal<'a> {
    pub fn new(runs: &'a Runs, claimed: &'a RunRow, waiting_slot: Option<Slot>) -> Self {
        let room = if claimed.own_session { WaitingRoom::None } else { WaitingRoom::Settled };
        Self {
            runs,
            claimed,
            entries: Mutex::default(),
            pause_requested: AtomicBool::new(false),
            session: OnceLock::new(),
            turn: Mutex::default(),
            asking: Mutex::default(),
            waiting_room: waiting_slot.map_or(room, WaitingRoom::Reserved).into(),
            writes: Mutex::default(),
            passwords: Mutex::default(),
        }
    }

    pub async fn write(&self, entry: Entry<'_>) -> Result<()> {
        let mut entries = self.entries.lock().await;
        *entries += 1;
        let (number, mut passwords) = (*entries, self.passwords.lock().await);
        let step = if let Entry::Step(step, ..) = entry { Some(step) } else { None };
        if let Some((step, session)) = step.zip(self.session.get()) {
            passwords.learn(step, session.page.network.typed_passwords(), self.claimed)?;
            passwords.only_declared().for_each(|secret| session.page.network.conceal(secret));
        }
        let known = &*passwords;
        let row = patiently(|| async move {
            // What has happened is stored if Postgres can take it, whichever other disk is full.
            if !matches!(entry, Entry::Writes(_) | Entry::Finished(..)) {
                disk::check()?;
            }
            let picture = match entry {
                Entry::Step(_, _, Some(jpeg), _) => Some(self.runs.store.put_picture(jpeg, true).await?),
                _ => None,
            };
            let mut run = self.runs.store.lock_run(&self.claimed.project_id, &self.claimed.id).await?;
            let is_ours = run.row.attempt == self.claimed.attempt && run.row.status != RunStatus::Queued;
            if is_ours && run.row.last_write >= number {
                return Ok(run.row);
            }
            // What was sent is a fact, also for a run that has just been cancelled.
            if !is_ours || run.row.status.is_final() && !matches!(entry, Entry::Writes(_)) {
                return Err(Error::conflict(ErrorCode::Cancelled, "the run has ended, or is no longer this node's"));
            }
            run.row.last_write = number;
            let (last_event, step) = (run.row.last_event, step.map(|step| step.number as i32));
            entry.apply(&mut run, picture.as_ref()).await?;
            Box::pin(known.sweep(&mut run, self.claimed, step, last_event, &self.runs.sessions.vaults)).await?;
            run.commit().await
        });
        let row = row.await?;
        passwords.has_news = false;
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

    /// Stores what has become of the run's writes.
    pub async fn store_writes(&self, page: &Page) -> Result<()> {
        let WriteNews { unstored, background } = &mut *self.writes.lock().await;
        for (number, write) in page.network.take_write_news() {
            let is_background = write.as_ref().is_some_and(|write| write.background);
            background.extend(Some(number).filter(|_| is_background && background.len() < MOST_BACKGROUND_WRITES));
            unstored.retain(|(earlier, _)| *earlier != number);
            unstored.extend((!is_background || background.contains(&number)).then_some((number, write)));
        }
        if !unstored.is_empty() {
            self.write(Entry::Writes(unstored)).await?;
            unstored.clear();
        }
        Ok(())
    }

    /// Does so as they happen, and ends only if the run must.
    pub async fn follow_writes(&self, page: &Page) -> Result<Infallible> {
        loop {
            page.network.write_news().await?;
            self.store_writes(page).await?;
        }
    }

    /// Ends once the run's models are dropped.
    pub async fn follow_notices(&self, mut notices: UnboundedReceiver<Notice>) {
        while let Some(notice) = notices.recv().await
            && self.write(Entry::Notice(&notice)).await.is_ok()
        {}
    }

    /// Leaves the browser's room to the runs in the queue, if there is other room for it.
    fn move_to_waiting_room(&self, session: &LiveSession) {
        if self.may_wait()
            && let WaitingRoom::Reserved(slot) =
                std::mem::replace(&mut *self.waiting_room.lock().unwrap(), WaitingRoom::Settled)
        {
            session.move_to(Some(slot));
            self.runs.wakeups.wake_here(QUEUE);
        }
    }

    async fn await_answer(&self, waiting: &Waiting) -> Result<Resumption> {
        let RunRow { id, project_id, request, .. } = self.claimed;
        let (mut changes, since) = (self.runs.wakeups.subscribe(id.as_str()), Instant::now());
        let limit = request["wait_timeout_seconds"].as_u64().unwrap_or(DEFAULT_WAIT_SECONDS);
        self.write(Entry::Waiting(waiting)).await?;
        let run = loop {
            match patiently(|| self.runs.store.run(project_id, id)).await? {
                run if run.status != RunStatus::Waiting => break run,
                _ if since.elapsed() > Duration::from_secs(limit) => {
                    let message = format!("nobody answered within `wait_timeout_seconds` ({limit})");
                    return Err(Error::conflict(ErrorCode::Timeout, message));
                }
                _ => changes.wait().await,
            }
        };
        self.write(Entry::ResumptionRead(run.resumed_with.as_ref())).await?;
        Ok(stored(&run.resumed_with)?.unwrap_or_default())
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

    fn may_wait(&self) -> bool {
        let mut room = self.waiting_room.lock().unwrap();
        if matches!(*room, WaitingRoom::None) {
            *room = self.runs.waiting_room.clone().try_acquire_owned().map_or(WaitingRoom::None, WaitingRoom::Reserved);
        }
        !matches!(*room, WaitingRoom::None)
    }

    async fn wait(&self, waiting: Waiting) -> Result<Resumption> {
        let _one_at_a_time = self.asking.lock().await;
        let session = self.session.get().ok_or_else(|| Error::internal("a run waited before it had a session"))?;
        let answer = clock::paused(async {
            self.store_writes(&session.page).await?;
            session.page.guard.note_waiting(true);
            self.move_to_waiting_room(session);
            self.let_go().await;
            let answer = self.await_answer(&waiting).await?;
            self.drive(session).await;
            Ok(answer)
        });
        answer.await.inspect(|_| session.page.guard.note_waiting(false))
    }
}
