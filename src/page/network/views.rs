//! What the request log says about an action.

use std::cmp::Reverse;

use tokio::time::Instant;

use super::habits::Habit;
use super::log::{Order, RequestLog};
use super::request::{Cause, Passage, Request, Stop};
use crate::error::{Error, ErrorCode};
use crate::types::{FailedRequest, Impact, RequestKind};

/// The longest list in one result. The most telling requests are the ones kept, and checks read the log itself.
pub const MOST_LISTED: usize = 500;
const MOST_INCIDENTAL: usize = 50;

pub struct RequestReport {
    /// The writes that were accepted, those of the action's own input first.
    pub sent: Vec<String>,
    pub failed: Vec<FailedRequest>,
}

impl RequestLog {
    /// What has been accepted or has failed since the last report.
    pub fn take_report(&mut self) -> RequestReport {
        // The page may never read an answer to its end.
        let open = self.since(0).rev().take(MOST_LISTED).filter(|(_, request)| request.end.is_none());
        open.map(|(order, _)| order).collect::<Vec<_>>().into_iter().for_each(|order| self.note_if_accepted(order));
        let accepted = std::mem::take(&mut self.unreported.accepted);
        let mut sent: Vec<&Request> =
            accepted.iter().filter_map(|order| self.get(*order)).filter(|write| write.is_accepted_change()).collect();
        sent.sort_by_key(|write| (write.led.action != self.actions, !write.led.is_prompt));
        let sent = sent.into_iter().take(MOST_LISTED).map(Request::line).collect();
        let report = RequestReport { sent, failed: self.unreported_failures() };
        self.unreported.failed.clear();
        report
    }

    /// In the order in which they began.
    pub fn unreported_failures(&self) -> Vec<FailedRequest> {
        let impacts = self.unreported.failed.iter().filter_map(|order| Some((self.get(*order)?.impact()?, *order)));
        let mut failed: Vec<(Impact, Order)> = impacts.collect();
        failed.sort_by_key(|failure| Reverse(*failure));
        let telling = failed.partition_point(|(impact, _)| *impact != Impact::Incidental);
        failed.truncate(MOST_LISTED.min(telling + MOST_INCIDENTAL));
        failed.sort_by_key(|(_, order)| *order);
        failed.iter().filter_map(|(_, order)| self.get(*order)?.failure()).collect()
    }

    /// Why an action that began at `mark` has failed, if the very thing that it was to send was kept back.
    pub fn stopped_since(&self, mark: Order) -> Option<Error> {
        self.since(mark).find_map(|(_, write)| {
            let code = match write.passage {
                _ if write.led.cause != Cause::Input => return None,
                Passage::Stopped(Stop::Rejected) if !write.led.is_old_news => ErrorCode::Rejected,
                Passage::Stopped(Stop::AlreadySent) if write.led.is_asked_for => ErrorCode::AlreadySent,
                Passage::Stopped(_) if write.kind == RequestKind::Document => ErrorCode::WriteBlocked,
                _ => return None,
            };
            let message = format!("it was done in the page, but {} was {}", write.line(), write.error()?);
            Some(Error::conflict(code, message))
        })
    }

    /// A header of the last answer from this address.
    pub fn header_from(&self, url: &str, name: &str) -> Option<String> {
        let mut answers = self.since(Order::default()).rev().filter(|(_, request)| request.response.is_some());
        let (_, request) = answers.find(|(_, request)| request.url == url.split('#').next().unwrap_or_default())?;
        let header = request.response.as_ref()?.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        header.map(|header| header.value.clone())
    }

    pub fn has_sent_since(&self, moment: Instant) -> bool {
        let mut recent = self.since(0).rev().take_while(|(_, request)| request.started >= moment);
        recent.any(|(_, request)| request.is_accepted_change())
    }

    /// A call with no answer yet. It may be a long poll, but it has not shown that by following another like it.
    pub fn first_unanswered(&self, since: Instant, tab: &str) -> Option<String> {
        let is_recent =
            |request: &&Request| request.started >= since && request.sender.tab == tab && request.kind.is_call();
        let has_answer = |request: &Request| {
            let mut others =
                self.since(Order::default()).rev().map(|(_, other)| other).take_while(|other| other.started >= since);
            others.any(|other| other.status.is_some() && other.endpoint() == request.endpoint())
        };
        self.open().filter(is_recent).find(|request| !has_answer(request)).map(Request::line)
    }

    /// The calls of a tab that began since then and are still open. A long poll is none, unless input made it write.
    pub fn pending(&self, since: Instant, tab: &str) -> Vec<String> {
        let is_long_poll = |request: &Request| {
            self.habits.of(request) == Some(Habit::Hangs) && !(request.is_write() && request.led.is_asked_for)
        };
        let recent = self.open().filter(|request| request.started >= since && request.sender.tab == tab);
        let mut pending: Vec<&Request> =
            recent.filter(|request| request.kind.is_call() && !is_long_poll(request)).collect();
        pending.sort_by_key(|request| (!request.is_write(), request.started));
        pending.into_iter().map(Request::line).collect()
    }
}
