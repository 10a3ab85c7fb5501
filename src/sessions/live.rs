//! One open session, and when it ends.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::demonstration::Demonstration;
use super::options::SessionSettings;
use crate::ids::{FileId, ProjectId, SessionId};
use crate::page::{Page, StorageState};
use crate::store::sessions::SessionRow;
use crate::types::{Action, Outcome};
use crate::vault::Keyring;

const LOGGED_ACTIONS: usize = 500;

/// The right to run one browser on this node.
pub type Slot = OwnedSemaphorePermit;

pub struct LiveSession {
    pub id: SessionId,
    pub project: ProjectId,
    /// As it was stored when it opened.
    pub row: SessionRow,
    pub settings: SessionSettings,
    pub page: Page,
    pub keyring: Keyring,
    /// The profile that it persists, as this session last read or wrote it.
    pub(super) persisted: Mutex<Option<StorageState>>,
    pub demonstration: tokio::sync::Mutex<Option<Demonstration>>,
    /// Other names for refs, for clients that number elements their own way.
    pub aliases: Mutex<HashMap<String, String>>,
    /// The last actions made by hand, for an agent that takes over. Never stored, since they may hold a password.
    log: Mutex<(usize, VecDeque<(Action, Outcome)>)>,
    /// Whether the page may look different since its last stored frame.
    pub(super) unrecorded: watch::Sender<bool>,
    slot: Mutex<Option<Slot>>,
    driver: Arc<tokio::sync::Mutex<()>>,
    /// Held by whatever keeps the session from being idle while it lasts.
    users: Arc<()>,
    last_used: Mutex<Instant>,
    is_discarded: AtomicBool,
    reason: OnceLock<&'static str>,
    closing: CancellationToken,
    ended: CancellationToken,
}

/// Keeps a session from being idle.
pub struct InUse {
    session: Arc<LiveSession>,
    _count: Arc<()>,
}

impl Drop for InUse {
    fn drop(&mut self) {
        self.session.touch();
    }
}

impl LiveSession {
    pub(super) fn new(
        row: SessionRow,
        project: ProjectId,
        settings: SessionSettings,
        page: Page,
        keyring: Keyring,
        persisted: Option<StorageState>,
        slot: Slot,
    ) -> Self {
        let (id, last_used) = (row.id.clone(), Mutex::new(Instant::now()));
        Self {
            id,
            project,
            row,
            settings,
            page,
            keyring,
            persisted: Mutex::new(persisted),
            demonstration: tokio::sync::Mutex::default(),
            aliases: Mutex::default(),
            log: Mutex::default(),
            unrecorded: watch::Sender::new(false),
            slot: Mutex::new(Some(slot)),
            driver: Arc::default(),
            users: Arc::default(),
            last_used,
            is_discarded: AtomicBool::new(false),
            reason: OnceLock::new(),
            closing: CancellationToken::new(),
            ended: CancellationToken::new(),
        }
    }

    /// Gives up the room that its browser has, for another or for none.
    pub fn move_to(&self, slot: Option<Slot>) {
        *self.slot.lock().unwrap() = slot;
    }

    pub fn touch(&self) {
        *self.last_used.lock().unwrap() = Instant::now();
    }

    pub fn in_use(self: &Arc<Self>) -> InUse {
        InUse { session: self.clone(), _count: self.users.clone() }
    }

    /// Waits until nobody else is acting on the page.
    pub async fn take_turn(&self) -> OwnedMutexGuard<()> {
        self.driver.clone().lock_owned().await
    }

    /// The page may look different now, so the replay needs another frame.
    pub fn mark_changed(&self) {
        self.unrecorded.send_replace(true);
    }

    pub fn log(&self, action: &Action, outcome: &Outcome) {
        let (count, latest) = &mut *self.log.lock().unwrap();
        *count += 1;
        latest.push_back((action.clone(), Outcome { value: None, ..outcome.clone() }));
        latest.drain(..latest.len().saturating_sub(LOGGED_ACTIONS));
    }

    /// The file that the last action opened by its address, which left the page as it was.
    pub fn file_just_opened(&self) -> Option<FileId> {
        let log = self.log.lock().unwrap();
        let (_, outcome) =
            log.1.back().filter(|(action, outcome)| action.url().is_some() && outcome.effects.navigation.is_none())?;
        outcome.effects.downloads.last().map(|file| file.id.clone())
    }

    pub fn actions_so_far(&self) -> usize {
        self.log.lock().unwrap().0
    }

    /// The actions made by hand after the first `offset`, as far as they are remembered.
    pub fn actions_since(&self, offset: usize) -> Vec<(Action, Outcome)> {
        let (count, latest) = &*self.log.lock().unwrap();
        latest.iter().skip(offset.saturating_sub(count - latest.len())).cloned().collect()
    }

    /// Closes a session that no caller knows of, and so leaves no request log and no files.
    pub fn discard(&self) {
        self.is_discarded.store(true, Relaxed);
        self.end("closed");
    }

    pub(super) fn is_discarded(&self) -> bool {
        self.is_discarded.load(Relaxed)
    }

    /// Starts closing. The first reason given stays, unless the browser had run out of memory by then.
    pub fn end(&self, reason: &'static str) {
        let _ = self.reason.set(if self.page.is_out_of_memory() { "out_of_memory" } else { reason });
        self.closing.cancel();
    }

    pub async fn close(&self, reason: &'static str) {
        self.end(reason);
        self.ended().await;
    }

    pub async fn ended(&self) {
        self.ended.cancelled().await;
    }

    /// Resolves with the reason as soon as the session starts to close.
    pub async fn closing(&self) -> &'static str {
        self.closing.cancelled().await;
        self.reason.get().copied().unwrap_or("closed")
    }

    pub(super) fn mark_ended(&self) {
        self.ended.cancel();
    }

    async fn idle(&self) {
        let limit = Duration::from_secs(self.settings.idle_timeout_seconds.into());
        loop {
            let deadline = *self.last_used.lock().unwrap() + limit;
            if deadline > Instant::now() {
                tokio::time::sleep_until(deadline).await;
            } else if Arc::strong_count(&self.users) > 1 {
                self.touch();
            } else {
                return;
            }
        }
    }

    pub(super) async fn time_to_end(&self) -> &'static str {
        self.end(tokio::select! {
            reason = self.closing() => reason,
            _ = self.page.ended() => "browser_crashed",
            () = self.idle() => "idle_timeout",
            () = tokio::time::sleep(Duration::from_secs(self.settings.max_duration_seconds.into())) => "max_duration",
        });
        self.closing().await
    }
}
