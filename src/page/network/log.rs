//! The requests of a session in order, each with what led to it and how it ended.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::cause::cause_of;
use super::habits::{Habit, Habits};
use super::likeness::{Choices, Likeness};
use super::request::{Cause, Deed, End, Lead, Passage, Request, Response, Sender, Stop};
use super::room::Room;
use crate::ids::RunId;
use crate::types::{Header, RequestKind, RequestPattern, WriteOutcome};

/// Each kind of ended request has its own room, so that no amount of noise can push out a write.
const KEPT_READS: usize = 2000;
const KEPT_WRITES: usize = 20_000;
const MOST_OPEN_READS: usize = 2000;
/// In bytes, for the headers and bodies of reads, for those of writes, and for answers in JSON.
const DETAIL_ROOM: usize = 8 << 20;
const JSON_ROOM: usize = 32 << 20;
/// The event for a request can come just after the answer to the input that made it.
const EVENT_DELAY: Duration = Duration::from_millis(30);
/// How many earlier requests one is compared with.
const MOST_COMPARED: usize = 200;

/// A request's place in the log.
pub type Order = u64;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Activity {
    #[default]
    Idle,
    GivingInput,
    /// Since the input ended.
    Settling(Instant),
}

#[derive(Default)]
struct Rooms {
    reads: Room,
    background: Room,
    writes: Room,
    failed_writes: Room,
    /// For reads, and for writes.
    details: [Room; 2],
    json: Room,
}

/// The requests that no action's result has told of yet.
#[derive(Default)]
pub struct Unreported {
    pub accepted: BTreeSet<Order>,
    pub failed: BTreeSet<Order>,
}

#[derive(Default)]
pub struct RequestLog {
    requests: BTreeMap<Order, Request>,
    last: Order,
    /// By the browser's id, which comes again with each redirect.
    hops: HashMap<String, Vec<Order>>,
    open: BTreeSet<Order>,
    rooms: Rooms,
    /// The failed writes that a later one may still put right.
    pub(super) failed: VecDeque<Order>,
    pub(super) unreported: Unreported,
    /// The run's writes that have changed since it last took them.
    pub(super) unjournaled: BTreeSet<Order>,
    pub(super) safe: Vec<RequestPattern>,
    pub(super) run: Option<RunId>,
    pub habits: Habits,
    pub choices: Choices,
    pub activity: Activity,
    pub(super) actions: u64,
    pub(super) inputs: u64,
    pub(super) last_input: Option<Instant>,
    /// When a person last gave input.
    pub persons_input: Option<Instant>,
    deed: Deed,
    follows_input: bool,
    pub(super) tabs_with_input: HashSet<String>,
    has_new_document: bool,
    pub(super) document_since: Option<Instant>,
}

fn size_of(headers: &[Header]) -> usize {
    headers.iter().map(|header| header.name.len() + header.value.len() + 48).sum()
}

impl RequestLog {
    /// The order that the next request will have.
    pub fn mark(&self) -> Order {
        self.last + 1
    }

    pub fn get(&self, order: Order) -> Option<&Request> {
        self.requests.get(&order)
    }

    pub fn since(&self, mark: Order) -> impl DoubleEndedIterator<Item = (Order, &Request)> {
        self.requests.range(mark..).map(|(order, request)| (*order, request))
    }

    /// The entries that have the browser's id: a request, and those that it was redirected to.
    pub fn hops(&self, id: &str) -> &[Order] {
        self.hops.get(id).map_or(&[], Vec::as_slice)
    }

    pub fn open(&self) -> impl Iterator<Item = &Request> {
        self.open.iter().filter_map(|order| self.requests.get(order))
    }

    pub fn begin_action(&mut self, deed: Deed, tab: &str) {
        for request in self.open.iter().filter_map(|order| self.requests.get(order)) {
            if request.kind.is_scripted() && (!request.is_write() || request.outcome() == WriteOutcome::Unknown) {
                self.habits.note(request, Habit::Hangs);
            }
        }
        (self.actions, self.has_new_document) = (self.actions + 1, false);
        self.activity = if deed == Deed::Looks { Activity::Settling(Instant::now()) } else { Activity::GivingInput };
        self.note(deed, tab);
    }

    /// A save can come long after its input, so looking and pointing leave that input as the last.
    pub fn note(&mut self, deed: Deed, tab: &str) {
        self.deed = deed;
        self.follows_input = deed == Deed::Input || self.follows_input && deed != Deed::Opens;
        if deed == Deed::Input {
            (self.inputs, self.last_input) = (self.inputs + 1, Some(Instant::now()));
            self.tabs_with_input.insert(tab.into());
        }
    }

    pub fn left_document(&mut self, tab: &str) {
        self.tabs_with_input.remove(tab);
        (self.has_new_document, self.choices.entered_here) = (true, 0);
        self.document_since = Some(Instant::now());
    }

    fn lead_of(&self, request: &Request) -> Lead {
        let page_had_input = match &*request.sender.tab {
            "" => !self.tabs_with_input.is_empty(),
            tab => self.tabs_with_input.contains(tab),
        };
        let is_prompt = match self.activity {
            Activity::Idle => false,
            Activity::GivingInput => true,
            Activity::Settling(since) => request.started <= since + EVENT_DELAY,
        };
        let is_document = request.kind == RequestKind::Document;
        Lead {
            run: self.run.clone(),
            action: self.actions,
            inputs: self.inputs,
            follows_input: self.follows_input,
            // A form may open its answer in a new tab.
            page_had_input: page_had_input || is_document && !self.has_new_document && self.deed == Deed::Input,
            is_prompt,
            is_asked_for: is_prompt && page_had_input && self.deed == Deed::Input || is_document,
            is_loading: self.activity != Activity::Idle && (self.has_new_document || self.deed == Deed::Opens),
            subject: self.choices.subject.clone(),
            ..Lead::default()
        }
    }

    /// `None` if too many are open.
    pub fn start(&mut self, mut request: Request) -> Option<Order> {
        if self.open.len() >= if request.may_write() { MOST_OPEN_READS + KEPT_WRITES } else { MOST_OPEN_READS } {
            return None;
        }
        if self.activity == Activity::Idle && request.kind.is_scripted() {
            self.habits.note(&request, Habit::Polls);
        }
        request.led = self.lead_of(&request);
        self.last += 1;
        self.hops.entry(request.id.clone()).or_default().push(self.last);
        self.open.insert(self.last);
        let is_expected = request.passage == Passage::Expected;
        self.requests.insert(self.last, request);
        self.classify(self.last, !is_expected);
        Some(self.last)
    }

    /// Decides what a request is. Until it `is_final`, the browser may yet show more of it.
    pub(super) fn classify(&mut self, order: Order, is_final: bool) {
        let Some(request) = self.requests.get_mut(&order) else { return };
        request.led.is_write = request.may_write() && !self.safe.iter().any(|pattern| request.matches(pattern));
        request.led.has_entry = request.is_write() && request.led.page_had_input && self.choices.has_entry(request);
        request.led.cause = match request.is_write() && is_final {
            true => cause_of(request, &mut self.habits, &self.choices),
            false if request.led.page_had_input => Cause::Input,
            false => Cause::Load,
        };
        let size = request.detail.as_ref().map_or(0, |detail| {
            detail.url.len()
                + size_of(&detail.headers)
                + detail.fields.size()
                + detail.body.as_ref().map_or(0, String::len)
        });
        let (cause, is_write) = (request.led.cause, request.is_write() && is_final);
        self.keep_detail(order, size);
        self.change(order, |_| {});
        match cause {
            Cause::Background if is_write => self.note_first_calls(order),
            Cause::Input if is_write => self.choices.note_write(),
            _ => {}
        }
    }

    /// A poll's first calls come before it is known for one.
    fn note_first_calls(&mut self, order: Order) {
        let Some(poll) = self.get(order).filter(|poll| poll.kind.is_scripted()) else { return };
        let is_first_call = |call: &Request| {
            let is_alike = call.digest.is_some() && call.digest == poll.digest && self.habits.is_routine(poll)
                || call.led.cause == Cause::Load && call.passage == Passage::Held && !poll.led.page_had_input;
            let may_be_poll = match call.passage {
                Passage::Held => true,
                Passage::Stopped(Stop::ReadOnly) => !call.led.is_asked_for,
                _ => !call.led.is_asked_for && call.impact().is_none(),
            };
            call.is_change() && call.endpoint() == poll.endpoint() && is_alike && may_be_poll
        };
        let recent = self.since(0).rev().take(MOST_COMPARED).filter(|(_, call)| is_first_call(call));
        for first in recent.map(|(order, _)| order).collect::<Vec<_>>() {
            self.change(first, |call| call.led.cause = Cause::Background);
        }
    }

    fn keep_detail(&mut self, order: Order, size: usize) {
        let is_change = self.get(order).is_some_and(Request::is_change);
        for old in self.rooms.details[usize::from(is_change)].add(order, size, DETAIL_ROOM) {
            let old = self.requests.get_mut(&old).filter(|old| old.passage != Passage::Held && old.end.is_some());
            old.into_iter().for_each(|old| (old.detail, old.response) = (None, None));
        }
    }

    pub(super) fn change(&mut self, order: Order, change: impl FnOnce(&mut Request)) {
        let Some(request) = self.requests.get_mut(&order) else { return };
        let was_write = request.is_write();
        change(request);
        if was_write && request.led.run.is_some() && request.led.run == self.run {
            self.unjournaled.insert(order);
        }
    }

    pub fn answer(&mut self, order: Order, status: u16, response: Response) {
        let (size, is_json) = (size_of(&response.headers), response.mime_type.ends_with("json"));
        self.change(order, |request| {
            (request.status, request.answered) = (Some(status), Some(Instant::now()));
            let is_consent = |header: &Header| header.name.eq_ignore_ascii_case("access-control-allow-origin");
            request.is_shared = response.headers.iter().any(is_consent);
            request.is_unread = is_json && request.is_write() && request.operation.is_some() && status == 200;
            request.response = Some(response.into());
        });
        self.keep_detail(order, size);
        // Nobody waits for the body of an error. An answer in JSON may yet turn out to be one.
        if status >= 400 {
            self.end(order, End::Finished);
        } else if !is_json {
            self.note_if_accepted(order);
        }
    }

    pub fn keep_json(&mut self, order: Order, json: Arc<str>) {
        for old in self.rooms.json.add(order, json.len(), JSON_ROOM) {
            self.requests.get_mut(&old).into_iter().for_each(|old| old.json = None);
        }
        self.requests.get_mut(&order).into_iter().for_each(|request| request.json = Some(json.clone()));
    }

    /// Reports an accepted write once, and clears the failures that it puts right.
    pub(super) fn note_if_accepted(&mut self, order: Order) {
        let Some(write) = self.requests.get(&order).filter(|write| write.is_accepted_change() && !write.is_noted)
        else {
            return;
        };
        let puts_right = |failed: &Request| {
            let is_retried = failed.led.inputs < write.led.inputs;
            let was_turned_down = failed.outcome() != WriteOutcome::Unknown && failed.status < Some(500);
            match self.choices.likeness(failed, write) {
                Likeness::Same => is_retried || failed.digest == write.digest,
                Likeness::Edited if is_retried && was_turned_down => true,
                // A page cancels a search when it has a newer one.
                _ => {
                    let was_cancelled =
                        failed.passage == Passage::Sent && matches!(failed.end, Some((End::Abandoned, _)));
                    let is_same_page =
                        failed.sender.loader == write.sender.loader && failed.endpoint() == write.endpoint();
                    was_cancelled && is_same_page && write.led.has_entry && failed.led.subject == write.led.subject
                }
            }
        };
        let (mended, standing): (VecDeque<Order>, _) =
            self.failed.iter().partition(|failed| **failed < order && self.get(**failed).is_some_and(puts_right));
        self.failed = standing;
        mended.into_iter().for_each(|failed| self.change(failed, |failed| failed.is_put_right = true));
        self.change(order, |write| write.is_noted = true);
        self.unreported.accepted.insert(order);
    }

    pub fn end(&mut self, order: Order, end: End) {
        if !self.open.remove(&order) {
            return;
        }
        self.change(order, |request| {
            request.end = Some((end, Instant::now()));
            request.passage = match request.passage {
                Passage::Expected => Passage::Undelivered,
                Passage::Held => Passage::Stopped(Stop::Withdrawn),
                other => other,
            };
        });
        self.note_if_accepted(order);
        let Some(request) = self.requests.get(&order) else { return };
        self.unreported.failed.extend(request.impact().map(|_| order));
        if request.impact().is_some() {
            self.habits
                .note_failure(request, matches!(request.passage, Passage::Stopped(Stop::ReadOnly | Stop::Withdrawn)));
        }
        let pushed_out = match request.outcome() {
            _ if !request.is_write() => self.rooms.reads.add(order, 1, KEPT_READS),
            _ if !request.is_change() => self.rooms.background.add(order, 1, KEPT_READS),
            WriteOutcome::Accepted => self.rooms.writes.add(order, 1, KEPT_WRITES),
            _ => {
                self.failed.push_front(order);
                self.failed.truncate(MOST_COMPARED);
                self.rooms.failed_writes.add(order, 1, KEPT_WRITES)
            }
        };
        for old in pushed_out {
            let id = self.requests.remove(&old).map(|old| old.id).unwrap_or_default();
            if self.hops(&id).last() == Some(&old) {
                self.hops.remove(&id);
            }
            self.unreported.accepted.remove(&old);
            self.unreported.failed.remove(&old);
        }
    }

    /// Ends the open requests of documents that are gone, since the browser says no more about them. One that is
    /// held may be of a kind that outlives its document.
    pub fn abandon(&mut self, is_gone: impl Fn(&Sender) -> bool) {
        let is_left = |request: &Request| is_gone(&request.sender) && request.passage != Passage::Held;
        let gone: Vec<Order> =
            self.open.iter().filter(|order| self.get(**order).is_some_and(is_left)).copied().collect();
        gone.into_iter().for_each(|order| self.end(order, End::Abandoned));
    }
}
