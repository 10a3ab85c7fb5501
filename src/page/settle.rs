//! Waiting for what an action started, and for nothing else.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::Page;
use super::frames::Frame;
use super::state::{Phase, Request, State};
use crate::error::Result;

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

/// One action being watched.
pub struct Watch {
    pub frame: Arc<Frame>,
    began: Instant,
    /// When the input was over. What started by then is surely its doing.
    input_ended: Instant,
}

impl Watch {
    fn patience_for(&self, state: &State, request: &Request) -> Option<Instant> {
        let awaited = matches!(&*request.kind, "fetch" | "xhr" | "script" | "stylesheet");
        if !awaited || request.started < self.began || request.tab != state.active {
            return None;
        }
        let load = state.last_commit.filter(|commit| *commit > self.began && *commit <= request.started);
        let prompt = request.started <= self.input_ended + Duration::from_millis(30);
        let until = match (load, state.background.get(&request.endpoint())) {
            (_, Some(true)) => self.input_ended + ANNOUNCED,
            (Some(commit), _) => (request.started + GRACE).min(commit + GRACE * 3),
            (None, Some(false)) if !prompt => self.input_ended + ANNOUNCED,
            (None, _) => (request.started + REQUEST).min(self.input_ended + ALL_REQUESTS),
        };
        Some(request.answered.map_or(until, |answered| until.min(answered + GRACE * 2)))
    }

    /// Until when something that the action started deserves to be waited for.
    fn busy_until(&self, state: &State) -> Option<Instant> {
        let loads =
            state.loading.iter().filter(|(_, loading)| loading.tab == state.active && loading.since >= self.began);
        let loads = loads.map(|(frame, loading)| {
            let matters = *frame == state.active || *frame == self.frame.id;
            let until = match loading.phase {
                Phase::Requested => loading.since + ANNOUNCED,
                Phase::Fetching | Phase::Committed if matters => loading.since + NAVIGATION,
                _ if matters => loading.since + GRACE * 2,
                _ => state.last_commit.unwrap_or(self.began).max(self.input_ended) + GRACE * 2,
            };
            until.min(self.began + NAVIGATION)
        });
        let requests = state.requests.values().filter_map(|request| self.patience_for(state, request));
        let downloads =
            state.downloads.values().filter(|download| download.started >= self.began).map(|_| self.began + DOWNLOAD);
        let popup = state.popup_announced.map(|announced| (announced + ANNOUNCED).min(self.began + NAVIGATION));
        loads.chain(requests).chain(downloads).chain(popup).max().filter(|until| *until > Instant::now())
    }

    fn pending(&self, state: &mut State) -> Vec<String> {
        let started_since = |request: &&Request| request.started >= self.began && request.tab == state.active;
        let unfinished = state
            .requests
            .values()
            .filter(started_since)
            .filter(|request| matches!(&*request.kind, "fetch" | "xhr" | "document"));
        let own = unfinished.filter(|request| state.background.get(&request.endpoint()) != Some(&true));
        let downloads = state.downloads.values().map(|_| "a download".to_owned());
        own.map(|request| format!("{} {}", request.method, request.url)).chain(downloads).take(10).collect()
    }
}

impl Page {
    /// Marks the start of an action in `frame`. `reference` is its element, whose shadow roots are watched too.
    pub(super) async fn watch(&self, frame: Arc<Frame>, reference: Option<&str>) -> Result<Watch> {
        self.call::<()>(&frame, "watch", json!({"ref": reference})).await?;
        Ok(self.watch_network(frame))
    }

    /// For actions that need nothing of the current document, which may be stuck.
    pub(super) fn watch_network(&self, frame: Arc<Frame>) -> Watch {
        let (mut state, now) = (self.tracker.state(), Instant::now());
        let open = state.requests.values().filter(|request| matches!(&*request.kind, "fetch" | "xhr"));
        for endpoint in open
            .filter(|request| request.method == "GET" || request.answered.is_none())
            .map(Request::endpoint)
            .collect::<Vec<_>>()
        {
            state.note_background(endpoint, true);
        }
        state.acting = true;
        Watch { frame, began: now, input_ended: now }
    }

    async fn network_settled(&self, watch: &Watch) -> Result<bool> {
        let mut waited = false;
        loop {
            let Some(until) = watch.busy_until(&self.tracker.state()) else { return Ok(waited) };
            waited = true;
            let shortened =
                self.tracker.until(|state| watch.busy_until(state).is_none_or(|now| now < until).then_some(()));
            if let Ok(outcome) = tokio::time::timeout_at(until, shortened).await {
                outcome?;
            }
        }
    }

    /// Waits for the navigations, requests, timers and animations that the action started, and says whether the
    /// document changed. `brief` skips the wait for a frame if nothing at all is going on.
    pub(super) async fn settle(&self, watch: &mut Watch, brief: bool) -> Result<bool> {
        watch.input_ended = Instant::now();
        let (mut changed, mut script_time, mut brief) = (false, SCRIPTS, brief);
        loop {
            brief &= !self.network_settled(watch).await?;
            let main = self.main_frame();
            let frame = match main {
                Ok(main) if main.tab != watch.frame.tab || self.tracker.state().last_commit > Some(watch.began) => main,
                _ => watch.frame.clone(),
            };
            let started = Instant::now();
            let quiet = self.call::<bool>(&frame, "quiet", json!({"limit": script_time.as_millis(), "brief": brief}));
            let navigating = self.tracker.until(|state| {
                let fetching = state.loading.get(&frame.id).is_some_and(|loading| loading.phase == Phase::Fetching);
                (fetching && watch.busy_until(state).is_some()).then_some(())
            });
            // Chromium holds calls back while a navigation is pending, and a busy page may not answer at all.
            let answered = tokio::select! {
                quiet = quiet => quiet.map(|mutated| changed |= mutated).is_ok(),
                navigating = navigating => navigating.map(|()| false)?,
                () = tokio::time::sleep(script_time + GRACE * 2) => true,
            };
            script_time = script_time.saturating_sub(started.elapsed().max(Duration::from_millis(20)));
            let idle = watch.busy_until(&self.tracker.state()).is_none();
            if idle && (answered || script_time.is_zero() || frame.depth > 0) {
                return Ok(changed);
            }
        }
    }

    /// A request that the page has made since then and that is still open, other than a long poll.
    pub fn unanswered_since(&self, began: Instant) -> Option<String> {
        let watch = Watch { frame: self.main_frame().ok()?, began, input_ended: began };
        watch.pending(&mut self.tracker.state()).into_iter().next()
    }

    /// Ends the watch, and names what was still going on.
    pub(super) fn unwatch(&self, watch: &Watch) -> Vec<String> {
        let mut state = self.tracker.state();
        state.acting = false;
        watch.pending(&mut state)
    }
}
