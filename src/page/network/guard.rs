//! The writes that wait in the browser, and what becomes of them.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::fetch::{ContinueRequestParams, FailRequestParams};
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use tokio::sync::oneshot;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::changes::{FirstForms, Form};
use super::log::{Order, RequestLog};
use super::request::{Cause, End, Passage, Request, Stop};
use super::ruling::{Rules, Ruling};
use super::tracker::Network;
use crate::browser::CdpError;
use crate::error::Result;
use crate::page::devtools::Devtools;
use crate::types::{RequestKind, RequestPattern};

/// Past either, further writes are stopped.
const MOST_HELD: usize = 2000;
const MOST_HELD_BYTES: usize = 64 << 20;
/// How long a new page waits for the answer to an approved write.
const TIME_TO_ANSWER: Duration = Duration::from_secs(10);
/// A navigation can reach the guard before a write that its page made first.
const HEAD_START: Duration = Duration::from_millis(100);

/// How a request that waits is let go.
pub(super) enum Paused {
    Request(ContinueRequestParams),
    /// Dropping it refuses the connection.
    Socket(oneshot::Sender<CancellationToken>),
}

#[derive(Default)]
pub(super) struct State {
    pub rules: Rules,
    pub held: BTreeMap<Order, Paused>,
    /// A new page would cancel the held writes of the old one, so it waits behind them.
    navigations: Vec<ContinueRequestParams>,
    /// How many approved writes have yet to be answered.
    under_way: usize,
    sockets: Vec<(Request, CancellationToken)>,
    stopped_endpoints: HashSet<String>,
    pub forms: FirstForms,
    pub is_asking: bool,
    /// When the oldest write was held that no action has settled since.
    unsettled_since: Option<Instant>,
    pub last_release: Option<Instant>,
}

pub struct Guard {
    pub(super) devtools: Arc<Devtools>,
    pub(super) network: Arc<Network>,
    /// Taken before the log's lock.
    state: Mutex<State>,
}

impl Guard {
    pub fn new(devtools: Arc<Devtools>, network: Arc<Network>) -> Self {
        Self { devtools, network, state: Mutex::default() }
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// A WebSocket that was opened under no rules is cut. Its page opens another, which is ruled on.
    pub(super) fn change_rules(&self, change: impl FnOnce(&mut Rules, &mut RequestLog)) {
        self.devtools.apply(|| {
            let (mut state, mut log) = (self.state(), self.network.log());
            let was_open = !state.rules.is_read_only() && !state.rules.asks();
            change(&mut state.rules, &mut log);
            log.safe = state.rules.safe();
            self.network.expect_guard(state.rules.are_in_force());
            if was_open && (state.rules.is_read_only() || state.rules.asks()) {
                let is_unsafe = |(socket, _): &&(Request, _)| !log.safe.iter().any(|safe| socket.matches(safe));
                state.sockets.iter().filter(is_unsafe).for_each(|(_, cut)| cut.cancel());
            }
        });
    }

    pub(super) fn withdraw_all(&self) {
        self.devtools.apply(|| {
            let (mut state, mut log) = (self.state(), self.network.log());
            for order in state.held.keys().copied().collect::<Vec<_>>() {
                self.stop(&mut state, &mut log, order, Stop::Withdrawn);
            }
            (state.is_asking, state.unsettled_since) = (false, None);
            state.stopped_endpoints.clear();
            self.release_navigations(&mut state);
        });
    }

    /// Rules on a request that has been paused. `order` is `None` if the log had no room for it.
    pub(super) fn admit(self: &Arc<Self>, order: Option<Order>, paused: Paused) {
        let (mut state, mut log) = (self.state(), self.network.log());
        let Some((order, write)) = order.and_then(|order| Some((order, log.get(order)?))) else {
            return self.refuse(paused, false);
        };
        let size = |order: &Order| log.get(*order)?.detail.as_ref().map(|detail| detail.fields.size());
        let ruling = match state.rules.rule(write, &log) {
            Ruling::Hold if state.held.len() >= MOST_HELD => Ruling::Stop(Stop::Withdrawn),
            Ruling::Hold if state.held.keys().filter_map(size).sum::<usize>() > MOST_HELD_BYTES => {
                Ruling::Stop(Stop::Withdrawn)
            }
            ruling => ruling,
        };
        state.held.insert(order, paused);
        self.obey(&mut state, &mut log, order, ruling);
        // It may have shown those before it to be a poll.
        let unasked = state.held.keys().skip(usize::from(state.is_asking));
        let polls = unasked.filter(|order| log.get(**order).is_some_and(|held| held.led.cause == Cause::Background));
        for order in polls.copied().collect::<Vec<_>>() {
            self.stop(&mut state, &mut log, order, Stop::Background);
        }
        self.release_navigations(&mut state);
    }

    pub(super) fn obey(self: &Arc<Self>, state: &mut State, log: &mut RequestLog, order: Order, ruling: Ruling) {
        match ruling {
            Ruling::Send => self.send(state, log, order),
            Ruling::Stop(stop) => self.stop(state, log, order, stop),
            Ruling::Hold => {
                state.unsettled_since.get_or_insert(log.get(order).map_or_else(Instant::now, |write| write.started));
                log.change(order, |write| write.passage = Passage::Held);
            }
        }
    }

    fn send(self: &Arc<Self>, state: &mut State, log: &mut RequestLog, order: Order) {
        let (Some(paused), Some(write)) = (state.held.remove(&order), log.get(order).cloned()) else { return };
        if matches!(write.passage, Passage::Stopped(_)) {
            return self.refuse(paused, false);
        }
        log.change(order, |write| (write.passage, write.started) = (Passage::Sent, Instant::now()));
        match paused {
            Paused::Socket(admit) => {
                let cut = CancellationToken::new();
                let _ = admit.send(cut.clone());
                state.sockets.retain(|(_, cut)| !cut.is_cancelled());
                state.sockets.push((write, cut));
                log.end(order, End::Finished);
            }
            Paused::Request(go_on) if write.passage == Passage::Held => {
                let (guard, sending) = (self.clone(), self.devtools.cdp().send_now(None, go_on));
                state.under_way += usize::from(write.kind.is_scripted());
                tokio::spawn(guard.follow(order, sending, write.kind.is_scripted()));
            }
            Paused::Request(go_on) => self.devtools.cdp().post(None, go_on),
        }
        // The browser tells nothing more of one that a page sent as it was being left.
        if log.get(order).is_some_and(|write| write.id.is_empty()) {
            log.end(order, End::Finished);
        }
    }

    /// Sees an approved write off. Its page may have cancelled it at the last moment.
    async fn follow<T>(
        self: Arc<Self>,
        order: Order,
        sending: impl Future<Output = Result<T, CdpError>>,
        is_call: bool,
    ) {
        if let Err(CdpError::Refused(_)) = sending.await {
            self.devtools.apply(|| {
                let mut log = self.network.log();
                log.change(order, |write| write.passage = Passage::Stopped(Stop::Withdrawn));
                log.end(order, End::Abandoned);
            });
        }
        if is_call {
            let is_over =
                || self.network.log().get(order).is_none_or(|write| write.status.is_some() || write.end.is_some());
            let _ = tokio::time::timeout(TIME_TO_ANSWER, self.devtools.until(|| is_over().then_some(()))).await;
            let mut state = self.state();
            state.under_way -= 1;
            self.release_navigations(&mut state);
        }
    }

    fn stop(&self, state: &mut State, log: &mut RequestLog, order: Order, stop: Stop) {
        let (Some(paused), Some(write)) = (state.held.remove(&order), log.get(order)) else { return };
        let endpoint = RequestPattern::line_for(&write.method, &write.url, write.operation_name(), true);
        let is_old_news = match stop {
            Stop::Rejected => write.passage != Passage::Held && !write.led.is_asked_for,
            _ => state.stopped_endpoints.len() > MOST_HELD || !state.stopped_endpoints.insert(endpoint),
        };
        self.refuse(paused, write.kind == RequestKind::Document);
        log.change(order, |write| (write.passage, write.led.is_old_news) = (Passage::Stopped(stop), is_old_news));
        log.end(order, End::Abandoned);
    }

    /// A form that is aborted leaves its page as it is. A script is told that its call failed.
    fn refuse(&self, paused: Paused, is_form: bool) {
        if let Paused::Request(request) = paused {
            let reason = if is_form { ErrorReason::Aborted } else { ErrorReason::BlockedByClient };
            self.devtools.cdp().post(None, FailRequestParams::new(request.request_id, reason));
        }
    }

    /// Lets a frame load a page, once its held writes have been answered.
    pub(super) fn navigate(self: &Arc<Self>, frame: &str, go_on: ContinueRequestParams) {
        if !self.asks() {
            return self.devtools.cdp().post(None, go_on);
        }
        let (guard, frame) = (self.clone(), frame.to_owned());
        tokio::spawn(async move {
            tokio::time::sleep(HEAD_START).await;
            guard.navigate_unless_held(&frame, go_on);
        });
    }

    fn navigate_unless_held(&self, frame: &str, go_on: ContinueRequestParams) {
        let (mut state, log) = (self.state(), self.network.log());
        let is_persons = state.rules.is_persons(Instant::now(), &log);
        let mut held = state.held.keys().filter_map(|order| log.get(*order));
        if !is_persons
            && (state.under_way > 0
                || held.any(|write| {
                    write.kind.is_scripted() && [&write.sender.tab, &write.sender.frame].iter().any(|own| *own == frame)
                }))
        {
            state.navigations.push(go_on);
        } else {
            self.devtools.cdp().post(None, go_on);
        }
    }

    pub(super) fn release_navigations(&self, state: &mut State) {
        if state.held.is_empty() && state.under_way == 0 {
            state.navigations.drain(..).for_each(|go_on| self.devtools.cdp().post(None, go_on));
        }
    }

    /// Drops the held writes that their page has cancelled.
    pub(super) fn drop_withdrawn(&self, state: &mut State) {
        let log = self.network.log();
        let is_withdrawn =
            |order: &Order, _: &mut _| log.get(*order).is_none_or(|write| write.passage != Passage::Held);
        state.held.extract_if(.., is_withdrawn).for_each(|(_, paused)| self.refuse(paused, false));
        self.release_navigations(state);
    }

    /// Whether a write waits for a person.
    pub fn is_holding(&self) -> bool {
        let state = self.state();
        state.is_asking || !state.held.is_empty()
    }

    /// Whether an action that began then waits for that too. One that a person makes meanwhile does not.
    pub fn holds_up(&self, began: Instant) -> bool {
        self.is_holding() && self.state().rules.run.waiting_since.is_none_or(|since| began < since)
    }

    /// When a person last answered. What was held has its time from then.
    pub fn last_release(&self) -> Option<Instant> {
        self.state().last_release
    }

    pub fn take_unsettled(&self) -> Option<Instant> {
        self.state().unsettled_since.take()
    }

    pub fn asks(&self) -> bool {
        self.state().rules.asks()
    }

    pub fn note_forms(&self, page_url: &str, forms: Vec<Form>) {
        self.state().forms.note(page_url, forms);
    }

    pub fn forget_forms(&self) {
        self.state().forms.forget();
    }

    /// While the run waits, the writes that follow a person's own input are theirs, and are not held.
    pub fn note_waiting(&self, is_waiting: bool) {
        self.state().rules.run.waiting_since = is_waiting.then(Instant::now);
    }
}
