//! Accepting runs, following them, and steering them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::Stream;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::request::RunRequest;
use super::run::stored;
use crate::egress::Policy;
use crate::error::{Error, ErrorCode, Result, disk};
use crate::functions::{FunctionCall, Functions};
use crate::ids::{ProjectId, RunId};
use crate::json::without_nulls;
use crate::model::{Models, Notices};
use crate::sessions::{Sessions, session_closed};
use crate::store::Store;
use crate::store::events::EventRow;
use crate::store::nodes::ThisNode;
use crate::store::run_inputs::RunInputs;
use crate::store::runs::{NewRun, RunRow, RunStatus};
use crate::store::wakeups::{CANCELLATIONS, Wakeups};
use crate::types::{Action, Remember, Resumption, Step, Waiting, web_url};

pub struct Limits {
    pub queued_per_project: i64,
    pub executing_per_project: i64,
    pub waiting_runs: usize,
    pub retention_days: Option<f64>,
    pub data: std::path::PathBuf,
    pub scratch: std::path::PathBuf,
}

/// Where a request came from.
#[derive(Clone, Default)]
pub struct Origin {
    pub traceparent: Option<String>,
    /// Requests with the same key give one run.
    pub request_key: Option<Vec<u8>>,
}

/// A run that this node is executing.
#[derive(Clone, Default)]
pub(super) struct Execution {
    pub(super) stop: CancellationToken,
    /// Set once nothing more can touch the page.
    pub(super) stopped: CancellationToken,
}

pub struct Runs {
    pub models: Models,
    pub functions: Functions,
    pub(super) store: Store,
    pub(super) sessions: Arc<Sessions>,
    pub(super) policy: Arc<Policy>,
    pub(super) node: ThisNode,
    pub(super) limits: Limits,
    pub(super) wakeups: Wakeups,
    pub(super) executing: Mutex<HashMap<RunId, Execution>>,
    /// Room for the browsers of runs that wait for people, apart from that of the runs that work.
    pub(super) waiting_room: Arc<Semaphore>,
    pub(super) draining: CancellationToken,
    pub(super) encoder: tokio::sync::Mutex<()>,
}

impl Runs {
    pub fn new(
        store: Store,
        sessions: Arc<Sessions>,
        models: Models,
        policy: Arc<Policy>,
        node: ThisNode,
        limits: Limits,
    ) -> Arc<Self> {
        let functions = Functions::new(store.clone());
        Arc::new(Self {
            models,
            functions,
            store,
            sessions,
            policy,
            node,
            waiting_room: Arc::new(Semaphore::new(limits.waiting_runs)),
            limits,
            wakeups: Wakeups::default(),
            executing: Mutex::default(),
            draining: CancellationToken::new(),
            encoder: tokio::sync::Mutex::default(),
        })
    }

    /// Everything that can be known to fail is refused here, before the run exists.
    async fn check(&self, project: &ProjectId, request: &RunRequest, is_function: bool) -> Result<()> {
        let task = request.to_task(&self.models, Notices::default())?;
        let can_do_without = request.model.is_none()
            && request.fallback_model.is_none()
            && (is_function
                || request.script()?.is_some_and(|script| {
                    task.output.is_none() || script.iter().any(|action| matches!(action, Action::Code { .. }))
                }));
        if let Some(error) = task.model.err().filter(|_| !can_do_without) {
            return Err(error);
        }
        if let Some(vault) = &request.vault_id {
            self.store.vault(project, vault).await?;
        }
        if let Some(persona) = &request.persona_id {
            self.store.persona(project, persona).await?;
        }
        if let Some(profile) = &request.profile {
            self.store.profile(project, profile.id()).await?;
        }
        self.sessions.check_offered(project, &request.own_session().environment()).await?;
        self.check_webhook(request.webhook_url.as_deref()).await
    }

    /// A name that does not resolve yet may do so later, so only a blocked address is refused.
    pub(super) async fn check_webhook(&self, url: Option<&str>) -> Result<()> {
        if let Some(url) = url
            && let Err(error) = self.policy.resolve_url(&web_url(url)?).await
            && error.code == ErrorCode::BlockedAddress
        {
            return Err(Error { code: error.code, ..Error::invalid(format!("`webhook_url`: {error}")) });
        }
        Ok(())
    }

    /// Checks a request, and makes the row for it.
    pub(super) async fn admit<'a>(
        &self,
        project: &'a ProjectId,
        request: &RunRequest,
        call: Option<FunctionCall>,
        origin: Origin,
    ) -> Result<(NewRun<'a>, Option<RunInputs>)> {
        disk::check()?;
        self.check(project, request, call.is_some()).await?;
        let session = match &request.session_id {
            Some(id) => match self.store.session(project, id).await? {
                session if session.closed_at.is_none() => Some((session.id, session.node_id)),
                session => return Err(session_closed(id, &session.close_reason.unwrap_or_default())),
            },
            None => None,
        };
        let mut body = without_nulls(serde_json::to_value(request)?);
        let inputs = self.set_apart(project, request, &mut body).await?;
        let new = NewRun {
            project,
            session,
            request: body,
            function: call.map(serde_json::to_value).transpose()?,
            request_key: origin.request_key,
            traceparent: origin.traceparent,
            webhook_url: request.webhook_url.clone(),
        };
        Ok((new, inputs))
    }

    /// Queues all of the runs or none. Those that an earlier try has queued are returned as they are.
    pub(super) async fn enqueue(&self, new: Vec<(NewRun<'_>, Option<RunInputs>)>) -> Result<Vec<RunRow>> {
        let mut rows =
            self.store.runs_with_keys(new.iter().filter_map(|(run, _)| run.request_key.clone()).collect()).await?;
        if !rows.is_empty() {
            return Ok(rows);
        }
        let mut batch = self.store.begin_batch().await?;
        for (new, inputs) in new {
            let mut run = batch.add_run(new, self.limits.queued_per_project).await?;
            if let Some(inputs) = inputs {
                run.put_inputs(inputs).await?;
            }
            run.change_to(RunStatus::Queued, "run.queued").await?;
            let row;
            (row, batch) = run.save().await?;
            rows.push(row);
        }
        batch.commit().await.map(|()| rows)
    }

    pub async fn submit(
        &self,
        project: &ProjectId,
        request: &RunRequest,
        call: Option<FunctionCall>,
        origin: Origin,
    ) -> Result<RunRow> {
        Ok(self.enqueue(vec![self.admit(project, request, call, origin).await?]).await?.remove(0))
    }

    pub async fn steps(&self, run: &RunId, after: i32, limit: i64) -> Result<Vec<Step>> {
        Ok(self
            .store
            .steps(run, after, limit)
            .await?
            .into_iter()
            .map(serde_json::from_value)
            .collect::<Result<_, _>>()?)
    }

    /// The run once it has ended or needs a person, or as it is when `patience` runs out.
    pub async fn wait(&self, project: &ProjectId, id: &RunId, patience: Duration) -> Result<RunRow> {
        let (mut changes, deadline) = (self.wakeups.subscribe(id.as_str()), tokio::time::Instant::now() + patience);
        loop {
            let run = self.store.run(project, id).await?;
            if run.status.is_final()
                || run.status == RunStatus::Waiting
                || tokio::time::timeout_at(deadline, changes.wait()).await.is_err()
            {
                return Ok(run);
            }
        }
    }

    /// The run's events after number `after`, to the last. The table is read at the reader's pace.
    pub fn events(self: Arc<Self>, project: ProjectId, id: RunId, mut after: i32) -> impl Stream<Item = EventRow> {
        async_stream::stream! {
            let mut changes = self.wakeups.subscribe(id.as_str());
            loop {
                let events = self.store.events_after(&id, after).await.unwrap_or_default();
                if events.is_empty() {
                    match self.store.run(&project, &id).await {
                        Ok(run) if run.status.is_final() && run.last_event <= after => return,
                        Err(error) if error.code == ErrorCode::NotFound => return,
                        _ => changes.wait().await,
                    }
                }
                for event in events {
                    after = event.number;
                    yield event;
                }
            }
        }
    }

    /// A run that has already ended stays as it is.
    pub async fn cancel(&self, project: &ProjectId, id: &RunId) -> Result<RunRow> {
        let mut run = self.store.lock_run(project, id).await?;
        if run.row.status.is_final() {
            return Ok(run.row);
        }
        run.end_with(ErrorCode::Cancelled, "the run was cancelled").await?;
        let row = run.commit().await?;
        let here = self.executing.lock().unwrap().get(id).cloned();
        match here {
            Some(execution) => {
                execution.stop.cancel();
                execution.stopped.cancelled().await;
                // It now has the writes of its last moment.
                return self.store.run(project, id).await;
            }
            None => self.store.wake(CANCELLATIONS).await,
        }
        Ok(row)
    }

    pub async fn pause(&self, project: &ProjectId, id: &RunId) -> Result<RunRow> {
        let mut run = self.store.lock_run(project, id).await?;
        if run.row.status.is_final() {
            return Err(Error::conflict(ErrorCode::RunFinished, "this run has ended"));
        }
        run.row.pause_requested = run.row.status != RunStatus::Waiting;
        run.commit().await
    }

    pub async fn resume(&self, project: &ProjectId, id: &RunId, mut answer: Resumption) -> Result<RunRow> {
        crate::error::check_range("the length of message", answer.message.as_ref().map(String::len), 0..=20_000)?;
        let mut run = self.store.lock_run(project, id).await?;
        let waiting: Option<Waiting> = stored(&run.row.waiting_for)?;
        if answer.waiting_id.is_some() && answer.waiting_id.as_ref() != waiting.as_ref().and_then(Waiting::id) {
            let why = "that question is no longer open, so this answer was not taken; see what the run waits for now";
            return Err(Error::conflict(
                if waiting.is_some() { ErrorCode::StaleAnswer } else { ErrorCode::NotWaiting },
                why,
            ));
        }
        if waiting.is_none() && !run.row.pause_requested && run.row.resumed_with.is_none() {
            return Err(Error::conflict(ErrorCode::NotWaiting, "this run is not waiting for anything"));
        }
        if matches!(waiting, Some(Waiting::Approval { .. })) && answer.approve.is_none() {
            return Err(Error::invalid("this run waits for approval; set `approve` to true or false"));
        }
        if (answer.result.is_some() || answer.error.is_some()) && !matches!(waiting, Some(Waiting::Tool { .. })) {
            return Err(Error::invalid("`result` and `error` answer a call of a tool, and this run waits for none"));
        }
        let remembers = !matches!(answer.remember, None | Some(Remember::Endpoint(false)));
        if remembers && !matches!(waiting, Some(Waiting::Approval { request: Some(_), .. })) {
            return Err(Error::invalid("`remember` goes with the answer about a request, and this run waits for none"));
        }
        // A message sent before a pause took hold is still to be read.
        let unread = stored::<Resumption>(&run.row.resumed_with)?.and_then(|earlier| earlier.message);
        answer.message = unread.into_iter().chain(answer.message).reduce(|first, second| format!("{first}\n{second}"));
        run.row.pause_requested = false;
        run.row.resumed_with =
            (waiting.is_some() || answer.message.is_some()).then(|| serde_json::to_value(answer)).transpose()?;
        if waiting.is_some() {
            run.change_to(RunStatus::Running, "run.resumed").await?;
        }
        run.commit().await
    }

    pub async fn delete(&self, project: &ProjectId, id: &RunId) -> Result<()> {
        if !self.store.run(project, id).await?.status.is_final() {
            return Err(Error::conflict(ErrorCode::StillActive, "this run has not ended; cancel it first"));
        }
        self.store.delete_runs(std::slice::from_ref(id)).await
    }
}
