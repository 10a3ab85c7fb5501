//! The requests of a session in order, each with what led to it and how it ended.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use super::habits::{Habit, Habits};
use super::request::{Deed, End, Request, Sender};
use crate::types::{Impact, RequestKind};

/// Each kind of ended request has its own room, so that no number of reads can push out a write.
const KEPT_READS: usize = 2000;
const KEPT_WRITES: usize = 20_000;
const KEPT_BODIES: usize = 500;
const MOST_OPEN_READS: usize = 2000;
/// The event for a request can come just after the answer to the input that made it.
const EVENT_DELAY: Duration = Duration::from_millis(30);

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
struct Ended {
    reads: VecDeque<Order>,
    writes: VecDeque<Order>,
    refused_writes: VecDeque<Order>,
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
    next: Order,
    /// By the browser's id.
    open: HashMap<String, Order>,
    ended: Ended,
    with_body: VecDeque<Order>,
    pub(super) unreported: Unreported,
    pub habits: Habits,
    pub activity: Activity,
    pub(super) actions: u64,
    inputs: u64,
    deed: Deed,
    follows_input: bool,
}

impl RequestLog {
    /// The order that the next request will have.
    pub fn mark(&self) -> Order {
        self.next
    }

    pub fn get(&self, order: Order) -> Option<&Request> {
        self.requests.get(&order)
    }

    pub fn since(&self, mark: Order) -> impl DoubleEndedIterator<Item = &Request> {
        self.requests.range(mark..).map(|(_, request)| request)
    }

    pub fn open_by_id(&self, id: &str) -> Option<&Request> {
        self.get(*self.open.get(id)?)
    }

    pub fn open(&self) -> impl Iterator<Item = &Request> {
        self.open.values().filter_map(|order| self.requests.get(order))
    }

    pub fn begin_action(&mut self, deed: Deed) {
        for request in self.open.values().filter_map(|order| self.requests.get(order)) {
            if request.kind.is_scripted() && (!request.is_write() || request.answered.is_none()) {
                self.habits.note(request, Habit::Hangs);
            }
        }
        self.actions += 1;
        self.activity = if deed == Deed::Looks { Activity::Settling(Instant::now()) } else { Activity::GivingInput };
        self.note(deed);
    }

    /// A save can come long after its input, so looking and pointing leave that input as the last.
    pub fn note(&mut self, deed: Deed) {
        self.deed = deed;
        self.inputs += u64::from(deed == Deed::Input);
        self.follows_input = deed == Deed::Input || self.follows_input && deed != Deed::Opens;
    }

    pub fn start(&mut self, id: &str, mut request: Request) {
        // An id comes again with a redirect.
        self.end(id, End::Finished);
        if self.open.len() >= if request.is_write() { MOST_OPEN_READS + KEPT_WRITES } else { MOST_OPEN_READS } {
            return;
        }
        (request.action, request.follows_input) = (self.actions, self.follows_input);
        request.is_prompt = match self.activity {
            Activity::Idle => false,
            Activity::GivingInput => true,
            Activity::Settling(since) => request.started <= since + EVENT_DELAY,
        };
        if self.activity == Activity::Idle && request.kind.is_scripted() {
            self.habits.note(&request, Habit::Polls);
        }
        request.is_asked_for = request.is_prompt && self.deed == Deed::Input || request.kind == RequestKind::Document;
        request.is_polled = self.habits.of(&request).is_some();
        if request.is_write() {
            request.is_routine = self.habits.repeats_itself(&request, self.inputs) && !request.is_asked_for;
            let old = push_out(&mut self.with_body, self.next, KEPT_BODIES);
            old.and_then(|old| self.requests.get_mut(&old)).into_iter().for_each(|old| old.body = None);
        }
        self.requests.insert(self.next, request);
        self.open.insert(id.into(), self.next);
        self.next += 1;
    }

    pub fn answer(&mut self, id: &str, status: u16) {
        let Some((order, request)) = self.open.get(id).and_then(|order| Some((*order, self.requests.get_mut(order)?)))
        else {
            return;
        };
        (request.status, request.answered) = (Some(status), Some(Instant::now()));
        if request.is_accepted_write() {
            self.unreported.accepted.insert(order);
        } else if status >= 400 {
            // Nobody waits for the body of an error.
            self.end(id, End::Finished);
        }
    }

    pub fn end(&mut self, id: &str, end: End) {
        let Some((order, request)) =
            self.open.remove(id).and_then(|order| Some((order, self.requests.get_mut(&order)?)))
        else {
            return;
        };
        request.end = Some(end);
        let impact = request.impact();
        if impact.is_some() {
            self.unreported.failed.insert(order);
            self.habits.forget(request);
        }
        let old = match impact {
            Some(Impact::RefusedWrite) => push_out(&mut self.ended.refused_writes, order, KEPT_WRITES),
            _ if request.is_write() => push_out(&mut self.ended.writes, order, KEPT_WRITES),
            _ => push_out(&mut self.ended.reads, order, KEPT_READS),
        };
        if let Some(old) = old {
            self.requests.remove(&old);
            self.unreported.accepted.remove(&old);
            self.unreported.failed.remove(&old);
        }
    }

    /// Ends the open requests of documents that are gone, since the browser says no more about them.
    pub fn abandon(&mut self, is_gone: impl Fn(&Sender) -> bool) {
        let gone =
            self.open.iter().filter(|(_, order)| self.get(**order).is_some_and(|request| is_gone(&request.sender)));
        for id in gone.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            self.end(&id, End::Abandoned);
        }
    }
}

/// Adds to a queue, and returns its oldest entry if there is no room for that any more.
fn push_out(queue: &mut VecDeque<Order>, order: Order, room: usize) -> Option<Order> {
    queue.push_back(order);
    if queue.len() > room { queue.pop_front() } else { None }
}
