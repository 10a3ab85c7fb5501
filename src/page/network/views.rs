//! What the request log says about an action or a run.

use std::cmp::Reverse;
use std::collections::HashSet;

use tokio::time::Instant;

use super::habits::Habit;
use super::log::{Order, RequestLog};
use super::request::Request;
use crate::types::{FailedRequest, Impact};

/// The longest list in one result. The most telling requests are the ones kept, and checks read the log itself.
const MOST_LISTED: usize = 500;
const MOST_INCIDENTAL: usize = 50;

pub struct RequestReport {
    /// The writes that were accepted, those of the action's own input first.
    pub sent: Vec<String>,
    /// How many at the end of `sent` may be polls.
    pub polls: usize,
    pub failed: Vec<FailedRequest>,
}

impl RequestLog {
    /// What has been accepted or has failed since the last report.
    pub fn take_report(&mut self) -> RequestReport {
        let accepted = std::mem::take(&mut self.unreported.accepted);
        let mut sent: Vec<&Request> =
            accepted.iter().filter_map(|order| self.get(*order)).filter(|write| !write.is_routine).collect();
        sent.sort_by_key(|write| {
            (write.may_be_poll(), write.action != self.actions, !write.is_prompt, write.is_polled)
        });
        sent.truncate(MOST_LISTED);
        let polls = sent.iter().filter(|write| write.may_be_poll()).count();
        let report = RequestReport {
            sent: sent.into_iter().map(Request::line).collect(),
            polls,
            failed: self.unreported_failures(),
        };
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

    /// The last writes since `mark` that failed, those that the page's own site refused before any others.
    pub fn failed_writes(&self, mark: Order) -> Vec<FailedRequest> {
        let failed = self.since(mark).rev().filter(|request| request.impact().is_some_and(Impact::is_write));
        let mut failed: Vec<&Request> = failed.collect();
        failed.sort_by_cached_key(|request| Reverse(request.impact()));
        failed.truncate(MOST_LISTED);
        failed.sort_by_key(|request| request.started);
        failed.into_iter().filter_map(Request::failure).collect()
    }

    /// Whether, since `mark`, the site has turned down a write that followed an input, and not accepted it later.
    pub fn has_refused_write(&self, mark: Order) -> bool {
        let (mut by_address, mut by_body) = (HashSet::new(), HashSet::new());
        self.since(mark).rev().any(|request| {
            let (address, body) = ((&request.method, &request.url), request.body.as_ref());
            if request.is_accepted_write() {
                // Where the page polls, any answer may be the poll's. Only the very same write puts a refusal right.
                by_address.extend((!request.is_polled && !request.is_routine).then_some(address));
                by_body.extend(body.map(|body| (address, body)));
                return false;
            }
            let is_put_right =
                by_address.contains(&address) || body.is_some_and(|body| by_body.contains(&(address, body)));
            request.follows_input && request.impact() == Some(Impact::RefusedWrite) && !is_put_right
        })
    }

    pub fn has_sent_since(&self, moment: Instant) -> bool {
        let mut recent = self.since(0).rev().take_while(|request| request.started >= moment);
        recent.any(|request| request.is_accepted_write() && !request.is_routine && !request.may_be_poll())
    }

    /// The calls of a tab that began since then and are still open. A long poll is none, unless input made it write.
    pub fn pending(&self, since: Instant, tab: &str) -> Vec<String> {
        let is_long_poll = |request: &Request| {
            self.habits.of(request) == Some(Habit::Hangs) && !(request.is_write() && request.is_asked_for)
        };
        let recent = self.open().filter(|request| request.started >= since && request.sender.tab == tab);
        let mut pending: Vec<&Request> =
            recent.filter(|request| request.kind.is_call() && !is_long_poll(request)).collect();
        pending.sort_by_key(|request| (!request.is_write(), request.started));
        pending.into_iter().map(Request::line).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::page::network::log::Activity;
    use crate::page::network::request::{Deed, End, Sender};
    use crate::types::RequestKind;

    fn send(log: &mut RequestLog, line: &str, body: &str, status: u16) {
        let (method, path) = line.split_once(' ').unwrap();
        let kind = if path.ends_with(".png") { RequestKind::Other("image".into()) } else { RequestKind::Fetch };
        let sender = Sender { page_url: "http://a.test/".into(), ..Sender::default() };
        log.start("1", Request::new(method.into(), format!("http://a.test{path}"), kind, Some(body.into()), sender));
        log.answer("1", status);
        log.end("1", End::Finished);
    }

    fn after_input(log: &mut RequestLog) {
        log.begin_action(Deed::Input);
        log.activity = Activity::Idle;
    }

    #[test]
    fn no_amount_of_noise_hides_a_refused_write() {
        let mut random = StdRng::seed_from_u64(9);
        for _ in 0..10 {
            let (mut log, refused_at) = (RequestLog::default(), random.random_range(0..3000));
            after_input(&mut log);
            for index in 0..3000 {
                let noise = ["GET /a.png", "GET /rows", "POST /hit"][random.random_range(0..3)];
                match index == refused_at {
                    true => send(&mut log, "POST /save", "a", 422),
                    false => send(&mut log, noise, &index.to_string(), if noise == "POST /hit" { 200 } else { 500 }),
                }
            }
            assert!(log.take_report().failed.iter().any(|failure| failure.status == Some(422)));
            assert!(log.has_refused_write(0) && log.failed_writes(0).len() == 1 && log.take_report().failed.is_empty());
        }
    }

    #[test]
    fn a_save_to_the_endpoint_of_a_poll_is_reported_and_the_poll_is_not() {
        let mut log = RequestLog::default();
        send(&mut log, "POST /api", "poll", 200);
        log.take_report();
        after_input(&mut log);
        send(&mut log, "POST /api", "poll", 200);
        assert_eq!(log.take_report().sent, [""; 0]);
        send(&mut log, "POST /api", "save", 200);
        assert_eq!(log.take_report().sent, ["POST http://a.test/api"]);
    }

    #[test]
    fn a_refusal_stands_until_the_write_is_sent_again_and_accepted() {
        let mut log = RequestLog::default();
        send(&mut log, "POST /on-load", "", 500);
        assert!(!log.has_refused_write(0));
        after_input(&mut log);
        log.note(Deed::Points);
        send(&mut log, "POST /api", "save", 500);
        send(&mut log, "POST /api", "poll 1", 200);
        send(&mut log, "POST /api", "poll 2", 200);
        assert!(log.has_refused_write(0) && !log.has_refused_write(log.mark()));
        send(&mut log, "POST /api", "save", 200);
        assert!(!log.has_refused_write(0));

        log.begin_action(Deed::Input);
        send(&mut log, "POST /form", "wrong", 422);
        assert!(log.has_refused_write(0));
        log.begin_action(Deed::Input);
        send(&mut log, "POST /form", "corrected", 200);
        assert!(!log.has_refused_write(0));
    }

    #[test]
    fn a_retry_that_the_page_makes_is_reported() {
        let mut log = RequestLog::default();
        after_input(&mut log);
        [503, 503, 503, 200].into_iter().for_each(|status| send(&mut log, "POST /order", "one", status));
        assert_eq!(log.take_report().sent, ["POST http://a.test/order"]);
        assert!(!log.has_refused_write(0));
    }
}
