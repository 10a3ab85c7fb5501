//! Claiming runs from the queue, stopping those that were cancelled elsewhere, and draining.

use std::sync::Arc;

use chrono::Utc;
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use super::service::{Execution, Runs};
use crate::error::Result;
use crate::ids::RunId;
use crate::store::runs::RunStatus;
use crate::store::wakeups::{CANCELLATIONS, QUEUE};

/// A run's entry among those executing. If it goes while the run has not ended, upkeep finds the run orphaned.
struct Claim {
    runs: Arc<Runs>,
    id: RunId,
    execution: Execution,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.execution.stopped.cancel();
        self.runs.executing.lock().unwrap().remove(&self.id);
    }
}

impl Runs {
    /// Starts the node's background work, which lasts as long as the returned set.
    pub fn start(self: &Arc<Self>) -> JoinSet<()> {
        let mut tasks = JoinSet::new();
        tasks.spawn(self.wakeups.clone().listen(self.store.clone()));
        tasks.spawn(self.clone().claim_runs());
        tasks.spawn(self.clone().watch_cancellations());
        tasks.spawn(self.clone().keep_lease());
        tasks.spawn(self.clone().keep_house());
        tasks.spawn(self.clone().collect_garbage());
        tasks.spawn(self.clone().watch_disks());
        tasks.spawn(self.clone().send_webhooks());
        tasks.spawn(self.clone().follow_schedules());
        tasks.spawn(self.clone().follow_crawls());
        tasks
    }

    pub(super) fn executing_ids(&self) -> Vec<RunId> {
        self.executing.lock().unwrap().keys().cloned().collect()
    }

    pub(super) fn stop_all(&self) {
        self.executing.lock().unwrap().values().for_each(|execution| execution.stop.cancel());
    }

    async fn claim_runs(self: Arc<Self>) {
        let mut queue = self.wakeups.subscribe(QUEUE);
        // A draining node has no room for new browsers, and goes on serving the sessions that it holds.
        loop {
            if !self.claim_one().await.unwrap_or(false) {
                queue.wait().await;
            }
        }
    }

    async fn claim_one(self: &Arc<Self>) -> Result<bool> {
        let (has_room, me) = (self.sessions.free_slots() > 0, self.node.id());
        let Some(mut run) = self
            .store
            .next_run(&me, has_room, self.waiting_room.available_permits() > 0, self.limits.executing_per_project)
            .await?
        else {
            return Ok(false);
        };
        // Taken only now, or the node would look full to others whenever it looked at the queue.
        let slot = run.row.own_session.then(|| self.sessions.try_slot()).flatten();
        let needs_approval = run.row.own_session && run.row.request.get("approval").is_some_and(|mode| mode != "none");
        let waiting_slot = needs_approval.then(|| self.waiting_room.clone().try_acquire_owned().ok()).flatten();
        if run.row.own_session && slot.is_none() || needs_approval && waiting_slot.is_none() {
            return Ok(false);
        }
        let (id, execution) = (run.row.id.clone(), Execution::default());
        // An earlier attempt may still be on its way out.
        if self.executing.lock().unwrap().contains_key(&id) {
            return Ok(false);
        }
        self.executing.lock().unwrap().insert(id.clone(), execution.clone());
        let claim = Claim { runs: self.clone(), id, execution };
        let row = &mut run.row;
        (row.status, row.node_id, row.attempt, row.last_write) = (RunStatus::Running, Some(me), row.attempt + 1, 0);
        row.started_at.get_or_insert_with(Utc::now);
        let row = run.commit().await?;
        // A run parses and checks whole pages between its waits. On a thread of its own, that delays nobody else.
        tokio::task::spawn_blocking(move || {
            let execution = Box::pin(claim.runs.execute(row, [slot, waiting_slot], &claim.execution));
            if let Err(error) = Handle::current().block_on(execution) {
                tracing::info!(run = %claim.id, "this node let go of the run: {error}");
            }
            // The room that the run has left may be what another waits for.
            claim.runs.wakeups.wake_here(QUEUE);
        });
        Ok(true)
    }

    async fn watch_cancellations(self: Arc<Self>) {
        let mut cancellations = self.wakeups.subscribe(CANCELLATIONS);
        loop {
            cancellations.wait().await;
            let executing = self.executing_ids();
            if !executing.is_empty() {
                let ended = self.store.finished_among(&executing).await.unwrap_or_default();
                let executing = self.executing.lock().unwrap();
                ended.iter().filter_map(|id| executing.get(id)).for_each(|execution| execution.stop.cancel());
            }
        }
    }

    pub fn is_draining(&self) -> bool {
        self.draining.is_cancelled()
    }

    /// Takes no more work, and resolves once the runs under way have ended.
    pub async fn drain(&self) {
        self.draining.cancel();
        self.sessions.stop_opening();
        let mut endings = self.wakeups.subscribe(QUEUE);
        while !self.executing_ids().is_empty() {
            endings.wait().await;
        }
    }
}
