//! Opening sessions, finding them, and closing them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::Semaphore;

use super::live::{LiveSession, Slot};
use super::options::SessionOptions;
use crate::browser::{Browser, Launcher, Pool, Window, window_programs};
use crate::egress::{Policy, Upstream};
use crate::error::{Error, ErrorCode, Kind, Result, disk};
use crate::ids::{ProjectId, SessionId};
use crate::page::{Blocking, FilterLists, Page, WritePolicy};
use crate::store::nodes::ThisNode;
use crate::store::{Store, patiently};
use crate::types::Environment;
use crate::vault::{Keyring, Vaults};

const WAIT_FOR_ROOM: Duration = Duration::from_secs(2);

pub struct Capacity {
    pub sessions: usize,
    pub warm_browsers: usize,
    pub per_project: i64,
}

/// What the operator lets sessions have.
pub struct Offers {
    pub lists: FilterLists,
    pub extensions: bool,
    pub full_chromium: Option<std::path::PathBuf>,
}

pub struct Sessions {
    pub(super) offers: Offers,
    pub(super) store: Store,
    pub vaults: Vaults,
    policy: Arc<Policy>,
    node: ThisNode,
    launcher: Arc<Launcher>,
    pool: Pool<Page>,
    capacity: Capacity,
    slots: Arc<Semaphore>,
    live: Mutex<HashMap<SessionId, Arc<LiveSession>>>,
}

impl Sessions {
    pub async fn start(
        store: Store,
        vaults: Vaults,
        policy: Arc<Policy>,
        node: ThisNode,
        (launcher, first): (Launcher, Browser),
        capacity: Capacity,
        offers: Offers,
    ) -> Result<Arc<Self>> {
        let launcher = Arc::new(launcher);
        let maker = launcher.clone();
        let make = Arc::new(move || {
            let launcher = maker.clone();
            async move { open_page(&launcher).await }.boxed()
        });
        let pool = Pool::new(capacity.warm_browsers, Page::open(first).await?, make, |page| page.rehearse().boxed());
        let slots = Arc::new(Semaphore::new(capacity.sessions));
        Ok(Arc::new(Self {
            offers,
            store,
            vaults,
            policy,
            node,
            launcher,
            pool,
            capacity,
            slots,
            live: Mutex::default(),
        }))
    }

    /// How many more sessions there is a slot, memory and disk for.
    pub fn free_slots(&self) -> usize {
        if self.slots.is_closed() || disk::check().is_err() {
            return 0;
        }
        let free = self.slots.available_permits();
        free.min(self.launcher.memory.room_for(self.capacity.sessions - free))
    }

    pub fn is_idle(&self) -> bool {
        self.slots.available_permits() == self.capacity.sessions
    }

    pub fn try_slot(&self) -> Option<Slot> {
        (self.free_slots() > 0).then(|| self.slots.clone().try_acquire_owned().ok())?
    }

    pub async fn warm_browsers(&self) -> usize {
        self.pool.ready_count().await
    }

    /// Opens a session for a caller, who waits briefly for room.
    pub async fn open(self: &Arc<Self>, project: &ProjectId, options: SessionOptions) -> Result<Arc<LiveSession>> {
        let session = self.open_without_extensions(project, options).await?;
        session.page.load_extensions().await.inspect_err(|_| session.discard()).map(|()| session)
    }

    /// For whoever has more rules to set before they are loaded.
    pub async fn open_without_extensions(
        self: &Arc<Self>,
        project: &ProjectId,
        options: SessionOptions,
    ) -> Result<Arc<LiveSession>> {
        options.settings()?;
        disk::check()?;
        let Capacity { sessions, per_project, .. } = self.capacity;
        if self.store.count_active_sessions(project).await? >= per_project {
            return Err(project_is_full(per_project));
        }
        let deadline = tokio::time::Instant::now() + WAIT_FOR_ROOM;
        let slot = tokio::time::timeout_at(deadline, self.slots.clone().acquire_owned()).await;
        let slot = slot.map_err(|_| busy(format!("all {sessions} sessions are in use (ERRAND_MAX_SESSIONS)")))?;
        let slot =
            slot.map_err(|_| Error::new(Kind::Unavailable, ErrorCode::ShuttingDown, "this node is shutting down"))?;
        let has_memory = async {
            while self.launcher.memory.room_for(sessions - self.slots.available_permits() - 1) == 0 {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let has_memory = tokio::time::timeout_at(deadline, has_memory).await;
        has_memory.map_err(|_| busy("this node has too little memory left for another session".into()))?;
        self.open_within(per_project, slot, project, options).await
    }

    /// Refuses what this node could not open.
    pub async fn check_offered(&self, project: &ProjectId, environment: &Environment) -> Result<()> {
        Blocking::of(environment.block.as_deref().unwrap_or_default(), &self.offers.lists).await?;
        for id in environment.extensions() {
            self.check_extensions_allowed()?;
            self.store.extension_blob(project, id).await?;
        }
        if environment.has_window() { window_programs(self.offers.full_chromium.as_deref()).map(drop) } else { Ok(()) }
    }

    /// Opens a run's own session, without its extensions. The queue has already held the run to its project's limit.
    pub async fn open_in(
        self: &Arc<Self>,
        slot: Slot,
        project: &ProjectId,
        options: SessionOptions,
    ) -> Result<Arc<LiveSession>> {
        self.open_within(i64::MAX, slot, project, options).await
    }

    async fn open_within(
        self: &Arc<Self>,
        limit: i64,
        slot: Slot,
        project: &ProjectId,
        options: SessionOptions,
    ) -> Result<Arc<LiveSession>> {
        let mut settings = options.settings()?;
        if let Some(vault) = &settings.vault_id {
            self.store.vault(project, vault).await?;
        }
        let saved = match &settings.profile_id {
            Some(profile) => Some(self.saved_login(project, profile).await?),
            None => None,
        };
        let upstream = match &options.proxy {
            Some(proxy) => Some(Upstream::resolve(proxy, &self.policy).await?),
            None => None,
        };
        settings.proxy = upstream.as_ref().map(|upstream| upstream.url.to_string());
        let domains = options.domains()?;

        let (environment, id) = (&settings.environment, SessionId::generate());
        let blocking = Blocking::of(environment.block.as_deref().unwrap_or_default(), &self.offers.lists).await?;
        let page = if environment.has_window() {
            let (programs, viewport) = (window_programs(self.offers.full_chromium.as_deref())?, settings.viewport);
            let extensions = self.packages(project, environment.extensions()).await?;
            Page::open(
                self.launcher
                    .launch_with(Some(Window { programs, viewport, extensions }))
                    .await
                    .map_err(launch_failure)?,
            )
            .await?
        } else {
            self.pool.take(Page::is_alive).await?
        };
        page.interceptor.block(blocking).await?;
        page.proxy().change_rules(|rules| (rules.session_domains, rules.upstream) = (domains, upstream));
        page.configure(options.page_settings()?).await?;
        let (read_only, safe) = (settings.read_only, settings.safe_requests.clone());
        page.interceptor.restrict(WritePolicy { read_only, safe, ..WritePolicy::default() }).await?;
        page.downloads.keep_in(self.store.clone(), id.clone());
        let keyring = Keyring::empty(self.vaults.clone(), page.redactor.clone());
        let keyring = keyring.with(settings.vault_id.as_ref(), None).await?;
        if let Some(saved) = &saved {
            page.storage.restore(saved).await?;
        }
        let stored = serde_json::to_value(&settings)?;
        let row = self.store.add_session(&id, project, &self.node.id(), &stored, page.browser_version(), limit).await?;
        let row = row.ok_or_else(|| project_is_full(limit))?;
        let persisted = saved.filter(|_| settings.persist_profile);
        let session = Arc::new(LiveSession::new(row, project.clone(), settings, page, keyring, persisted, slot));
        self.live.lock().unwrap().insert(id, session.clone());
        tokio::spawn(self.clone().supervise(session.clone()));
        Ok(session)
    }

    /// The one owner of a session's end, whatever brings it about.
    async fn supervise(self: Arc<Self>, session: Arc<LiveSession>) {
        let (mut reason, ()) = tokio::join!(session.time_to_end(), self.keep_frames(&session));
        if let Some(profile) = session.settings.profile_id.as_ref().filter(|_| session.settings.persist_profile)
            && session.page.is_alive()
            && let Err(error) = self.persist_login(&session, profile).await
        {
            tracing::warn!(session = %session.id, "the profile {profile} was not saved: {error}");
            reason = "profile_not_saved";
        }
        session.page.close();
        session.move_to(None);
        if session.is_discarded() {
            let _ = session.page.downloads.discard().await;
        }
        if let Err(error) = self.store_log(&session).await {
            tracing::warn!(session = %session.id, "the request log was not stored: {error}");
        }
        let _ = patiently(|| self.store.close_session(&session.id, reason)).await;
        self.live.lock().unwrap().remove(&session.id);
        session.mark_ended();
    }

    pub fn holds(&self, id: &SessionId) -> bool {
        self.held_here(id).is_some()
    }

    pub(super) fn held_here(&self, id: &SessionId) -> Option<Arc<LiveSession>> {
        self.live.lock().unwrap().get(id).cloned()
    }

    pub fn held(&self) -> Vec<Arc<LiveSession>> {
        self.live.lock().unwrap().values().cloned().collect()
    }

    /// The session, ready to be read, if it is open on this node. Asking for it counts as using it.
    pub async fn live(&self, project: &ProjectId, id: &SessionId) -> Result<Arc<LiveSession>> {
        let session = self.open_here(project, id).await?;
        session.keyring.conceal_all().await.map(|()| session)
    }

    async fn open_here(&self, project: &ProjectId, id: &SessionId) -> Result<Arc<LiveSession>> {
        let held = self.held_here(id).filter(|session| session.project == *project);
        if let Some(session) = held {
            if session.page.is_alive() {
                session.touch();
                return Ok(session);
            }
            session.ended().await;
        }
        let reason = self.store.session(project, id).await?.close_reason;
        Err(session_closed(id, reason.as_deref().unwrap_or("interrupted")))
    }

    /// The right to act in a session by hand. Calls take turns, and a run that is not waiting comes first.
    pub async fn drive(&self, session: &LiveSession) -> Result<tokio::sync::OwnedMutexGuard<()>> {
        let refuse_during_run = async || match self.store.driving_run(&session.id).await? {
            Some(run) => Err(Error::conflict(
                ErrorCode::SessionBusy,
                format!("{run} is driving this session; pause or cancel it first"),
            )),
            None => Ok(()),
        };
        refuse_during_run().await?;
        let mut turn = std::pin::pin!(session.take_turn());
        // A run may get the session first, and would keep it for minutes.
        loop {
            match tokio::time::timeout(Duration::from_secs(1), &mut turn).await {
                Ok(guard) => return Ok(guard),
                Err(_) => refuse_during_run().await?,
            }
        }
    }

    /// Closes the session if it is open here, and returns once that is recorded.
    pub async fn close(&self, project: &ProjectId, id: &SessionId) -> Result<()> {
        match self.open_here(project, id).await {
            Ok(session) => session.close("closed").await,
            Err(error) if error.code == ErrorCode::SessionClosed => self.store.close_session(id, "closed").await?,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub async fn close_all(&self, reason: &'static str) {
        futures::future::join_all(self.held().iter().map(|session| session.close(reason))).await;
    }

    pub fn stop_opening(&self) {
        self.slots.close();
    }

    pub async fn shut_down(&self) {
        self.pool.empty().await;
        self.close_all("shutdown").await;
        self.launcher.cleaned_up().await;
    }
}

/// A browser that dies as it starts has done nothing, so it gets a second try.
async fn open_page(launcher: &Launcher) -> Result<Page> {
    if let Ok(browser) = launcher.launch().await
        && let Ok(page) = Page::open(browser).await
    {
        return Ok(page);
    }
    Page::open(launcher.launch().await.map_err(launch_failure)?).await
}

fn launch_failure(cause: anyhow::Error) -> Error {
    cause.downcast().unwrap_or_else(Error::internal)
}

fn busy(message: String) -> Error {
    Error::new(Kind::Busy, ErrorCode::AtCapacity, message)
}

fn project_is_full(limit: i64) -> Error {
    busy(format!("this project has {limit} sessions open (ERRAND_PROJECT_CONCURRENCY)"))
}

pub fn session_closed(id: &SessionId, reason: &str) -> Error {
    Error::conflict(ErrorCode::SessionClosed, format!("the session {id} has ended ({reason}); open another"))
}
