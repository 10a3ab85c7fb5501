//! This node's lease, and clearing up after nodes that have lost theirs.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::service::Runs;
use crate::error::{ErrorCode, Result};
use crate::ids::SessionId;
use crate::store::nodes::LEASE;
use crate::store::patiently;
use crate::store::runs::RunStatus;

const HEARTBEAT: Duration = Duration::from_secs(2);
const HOUSEKEEPING: Duration = Duration::from_secs(600);
/// A run that is in flight whenever a node dies may be what kills them.
const MOST_ATTEMPTS: i32 = 5;

impl Runs {
    pub(super) async fn keep_lease(self: Arc<Self>) {
        let mut unbroken_since = Instant::now();
        loop {
            let began = Instant::now();
            match self.store.heartbeat(&self.node.id(), self.sessions.free_slots()).await {
                // After the database has been away, every node's heartbeat is late, and none is to blame.
                Ok(true) => drop(self.clear_up(unbroken_since.elapsed() > LEASE / 2).await),
                Ok(false) => self.rejoin().await,
                Err(_) => unbroken_since = Instant::now(),
            }
            sleep(HEARTBEAT).await;
            if began.elapsed() > HEARTBEAT * 3 {
                unbroken_since = Instant::now();
            }
        }
    }

    async fn rejoin(&self) {
        tracing::warn!("this node lost its lease; it gives up its runs and sessions, and joins again");
        self.stop_all();
        self.sessions.close_all("interrupted").await;
        self.node.take_new_id();
        let node = self.node.get();
        let _ = patiently(|| self.store.join(&node)).await;
    }

    async fn clear_up(&self, may_expire_nodes: bool) -> Result<()> {
        if may_expire_nodes {
            self.store.expire_nodes().await?;
        }
        self.recover_runs().await?;
        let held: Vec<SessionId> = self.sessions.held().iter().map(|session| session.id.clone()).collect();
        self.store.close_orphaned_sessions(&self.node.id(), &held).await?;
        let resolve =
            |url: String| tokio::task::spawn_blocking(move || url::Url::parse(&url).ok()?.socket_addrs(|| None).ok());
        let peers = futures::future::join_all(self.store.node_urls().await?.into_iter().map(resolve));
        if let Ok(peers) = tokio::time::timeout(HEARTBEAT, peers).await {
            self.policy.set_peers(peers.into_iter().flatten().flatten().flatten().collect());
        }
        Ok(())
    }

    /// A run that nobody executes is queued again if it never touched a page, and otherwise ends.
    async fn recover_runs(&self) -> Result<()> {
        while let Some(mut run) = self.store.orphaned_run(&self.node.id(), &self.executing_ids()).await? {
            // Claimed since the list was made.
            if run.row.node_id == Some(self.node.id()) && self.executing_ids().contains(&run.row.id) {
                continue;
            }
            if run.row.own_session && !run.row.acted && run.row.attempt < MOST_ATTEMPTS {
                // It has copies of the run's files, and nothing else would lead to it.
                if let Some(abandoned) = &run.row.session_id {
                    self.store.delete_session(abandoned).await?;
                }
                (run.row.node_id, run.row.session_id, run.row.resumed_with) = (None, None, None);
                run.row.pause_requested |=
                    run.row.waiting_for.as_ref().is_some_and(|waiting| waiting["type"] == "paused");
                run.change_to(RunStatus::Queued, "run.queued").await?;
            } else {
                let message =
                    "the run's node stopped; nothing was repeated, and an action marked unknown may have happened";
                run.end_with(ErrorCode::Interrupted, message).await?;
            }
            run.commit().await?;
        }
        Ok(())
    }

    pub(super) async fn keep_house(self: Arc<Self>) {
        loop {
            let _ = self.store.expire_keys().await;
            if let Some(days) = self.limits.retention_days {
                let _ = self.store.delete_older_than(days).await;
            }
            sleep(HOUSEKEEPING).await;
        }
    }

    pub(super) async fn collect_garbage(self: Arc<Self>) {
        loop {
            let _ = self.store.collect_blobs().await;
            let _ = tokio::task::spawn_blocking(crate::host::return_free_memory).await;
            sleep(HEARTBEAT).await;
        }
    }

    /// Gives up whatever is still under way, so that no other node has to wait for the lease to run out.
    pub async fn leave(&self) -> Result<()> {
        self.stop_all();
        self.sessions.shut_down().await;
        self.drain().await;
        self.store.leave(&self.node.id()).await?;
        self.recover_runs().await
    }
}
