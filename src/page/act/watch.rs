//! Waiting for what an action started, and for nothing else.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use crate::error::Result;
use crate::page::engine::{Engine, Frame};
use crate::page::network::{Activity, Downloads, Guard, Habit, Network, Request};
use crate::page::tabs::Phase;
use crate::types::RequestKind;

const NAVIGATION: Duration = Duration::from_secs(30);
const DOWNLOAD: Duration = Duration::from_secs(30);
/// For a request that the action itself made.
const REQUEST: Duration = Duration::from_secs(8);
/// For what may never end: the load event, other frames, requests made during a load, streams.
const GRACE: Duration = Duration::from_secs(1);
/// For what was announced but may never start.
const ANNOUNCED: Duration = Duration::from_millis(500);
/// For all the timers, animations and changes of one action together.
const SCRIPTS: Duration = Duration::from_millis(1000);
const ALL_REQUESTS: Duration = Duration::from_secs(12);

/// What a document did by the time that it came to rest.
#[derive(Deserialize)]
struct Reaction {
    changed: bool,
    copied: bool,
    invalid: Option<String>,
}

/// One action being watched, until this is dropped.
pub struct Watch<'a> {
    engine: &'a Engine,
    network: &'a Network,
    downloads: &'a Downloads,
    guard: &'a Guard,
    pub frame: Arc<Frame>,
    began: Instant,
    /// When the input was over. What started by then is surely its doing.
    input_ended: Instant,
    /// Whether the page has written to the clipboard.
    pub has_copied: bool,
    /// Why the browser would not send a form, if it would not.
    pub invalid_form: Option<String>,
}

/// The time that a person took to approve a write counts against no limit.
fn or_later(moment: Instant, released: Option<Instant>) -> Instant {
    released.map_or(moment, |released| released.max(moment))
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.network.log().activity = Activity::Idle;
    }
}

impl<'a> Watch<'a> {
    /// Needs nothing of the current document, which may be stuck.
    pub fn new(
        engine: &'a Engine,
        network: &'a Network,
        downloads: &'a Downloads,
        guard: &'a Guard,
        frame: Arc<Frame>,
        began: Instant,
    ) -> Self {
        Self {
            engine,
            network,
            downloads,
            guard,
            frame,
            began,
            input_ended: Instant::now(),
            has_copied: false,
            invalid_form: None,
        }
    }

    fn patience_for(
        &self,
        request: &Request,
        habit: Option<Habit>,
        last_commit: Option<Instant>,
        released: Option<Instant>,
    ) -> Instant {
        let input_ended = or_later(self.input_ended, released);
        let load = last_commit.filter(|commit| *commit > self.began && *commit <= request.started);
        let until = match (load, habit) {
            (_, Some(Habit::Hangs)) => input_ended + ANNOUNCED,
            (Some(commit), _) => (request.started + GRACE).min(or_later(commit, released) + GRACE * 3),
            (None, Some(Habit::Polls)) if !request.led.is_prompt => input_ended + ANNOUNCED,
            (None, _) => (request.started + REQUEST).min(input_ended + ALL_REQUESTS),
        };
        request.answered.map_or(until, |answered| until.min(answered + GRACE * 2))
    }

    fn loads_until(&self, active: &str, released: Option<Instant>) -> Option<Instant> {
        let loads = self.engine.tabs.loads();
        let own = loads.by_frame.iter().filter(|(_, loading)| loading.tab == active && loading.since >= self.began);
        let own = own.map(|(frame, loading)| {
            let matters = frame == active || *frame == self.frame.id;
            match loading.phase {
                Phase::Requested => loading.since + ANNOUNCED,
                Phase::Fetching | Phase::Committed if matters => or_later(loading.since, released) + NAVIGATION,
                _ if matters => loading.since + GRACE * 2,
                _ => loads.last_commit.unwrap_or(self.began).max(self.input_ended) + GRACE * 2,
            }
        });
        let popup = loads.popup_announced.map(|announced| announced + ANNOUNCED);
        own.chain(popup).max().map(|until| until.min(or_later(self.began, released) + NAVIGATION))
    }

    fn requests_until(&self, active: &str, released: Option<Instant>) -> Option<Instant> {
        let last_commit = self.engine.tabs.loads().last_commit;
        let log = self.network.log();
        let awaited = log.open().filter(|request| {
            (request.kind.is_scripted() || matches!(request.kind, RequestKind::Script | RequestKind::Stylesheet))
                && request.started >= self.began
                && request.sender.tab == active
        });
        awaited.map(|request| self.patience_for(request, log.habits.of(request), last_commit, released)).max()
    }

    /// Until when something that the action started deserves to be waited for. Ask between events.
    fn busy_until(&self) -> Option<Instant> {
        let (active, released) = (self.engine.tabs.list().active.clone(), self.guard.last_release());
        let is_downloading = self.downloads.under_way().iter().any(|started| *started >= self.began);
        let limits = [
            self.loads_until(&active, released),
            self.requests_until(&active, released),
            is_downloading.then(|| or_later(self.began, released) + DOWNLOAD),
        ];
        limits.into_iter().flatten().max().filter(|until| *until > Instant::now())
    }

    /// Says whether there was anything to wait for.
    async fn network_settled(&self) -> Result<bool> {
        let (devtools, mut waited) = (&self.engine.devtools, false);
        loop {
            waited |= self.guard.holds_up(self.began);
            let busy_until = devtools.until(|| (!self.guard.holds_up(self.began)).then(|| self.busy_until())).await?;
            let Some(until) = busy_until else { return Ok(waited) };
            waited = true;
            let shortened = devtools.until(|| self.busy_until().is_none_or(|now| now < until).then_some(()));
            if let Ok(outcome) = tokio::time::timeout_at(until, shortened).await {
                outcome?;
            }
        }
    }

    /// Waits for the navigations, requests, timers and animations that the action started, and says whether the
    /// document changed. `brief` skips the wait for a frame if nothing at all is going on.
    pub async fn settle(&mut self, brief: bool) -> Result<bool> {
        self.input_ended = Instant::now();
        let before = std::mem::replace(&mut self.network.log().activity, Activity::Settling(self.input_ended));
        let changed = Box::pin(self.wait_for_quiet(brief)).await;
        // An action may give more input after it has seen what the first did.
        self.network.log().activity = before;
        changed
    }

    /// Nothing that starts meanwhile is taken for the doing of an input.
    pub async fn wait_for_quiet(&mut self, mut brief: bool) -> Result<bool> {
        let (Engine { devtools, tabs, .. }, mut changed, mut script_time) = (self.engine, false, SCRIPTS);
        loop {
            brief &= !self.network_settled().await?;
            let frame = match self.engine.main_frame() {
                Ok(main) if main.tab != self.frame.tab || tabs.loads().last_commit > Some(self.began) => main,
                _ => self.frame.clone(),
            };
            let started = Instant::now();
            let quiet = self.engine.call::<Reaction>(
                &frame,
                "quiet",
                json!({"limit": script_time.as_millis(), "brief": brief}),
            );
            let navigating = devtools.until(|| {
                let is_fetching = tabs.loads().phase(&frame.id) == Some(Phase::Fetching);
                (is_fetching && self.busy_until().is_some()).then_some(())
            });
            // Chromium holds calls back while a navigation is pending, and a busy page may not answer at all.
            let mut reaction = None;
            let answered = tokio::select! {
                quiet = quiet => quiet.map(|found| reaction = Some(found)).is_ok(),
                navigating = navigating => navigating.map(|()| false)?,
                () = tokio::time::sleep(script_time + GRACE * 2) => true,
            };
            if let Some(Reaction { changed: mutated, copied, invalid }) = reaction {
                (changed, self.has_copied, self.invalid_form) = (changed | mutated, self.has_copied | copied, invalid);
            }
            script_time = script_time.saturating_sub(started.elapsed().max(Duration::from_millis(20)));

            let idle = devtools.between_events(|| self.busy_until().is_none() && !self.guard.holds_up(self.began));
            if idle && (answered || script_time.is_zero() || frame.depth > 0) {
                return Ok(changed);
            }
        }
    }

    /// Whether the site has accepted a write since the action began.
    pub fn has_sent(&self) -> bool {
        self.has_sent_since(self.began)
    }

    pub fn has_sent_since(&self, moment: Instant) -> bool {
        self.network.log().has_sent_since(moment)
    }

    /// What the action started that is still going on.
    pub fn pending(&self) -> Vec<String> {
        pending_since(self.engine, self.network, self.downloads, self.began)
    }
}

/// The calls that the active tab has made since then and that are still open, and any download.
pub fn pending_since(engine: &Engine, network: &Network, downloads: &Downloads, since: Instant) -> Vec<String> {
    let active = engine.tabs.list().active.clone();
    let requests = network.log().pending(since, &active);
    requests.into_iter().chain(downloads.under_way().iter().map(|_| "a download".to_owned())).take(10).collect()
}
