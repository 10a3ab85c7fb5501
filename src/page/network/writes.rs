//! What the request log says about the writes of a run.

use std::cmp::Reverse;

use super::habits::Habit;
use super::likeness::Likeness;
use super::log::{Order, RequestLog};
use super::request::{Cause, Passage, Request, Stop};
use super::views::MOST_LISTED;
use crate::types::{FailedRequest, Impact, RequestKind, RequestPattern, Write, WriteOutcome};

impl Request {
    pub(super) fn is_listed(&self) -> bool {
        self.is_write() && !matches!(self.passage, Passage::Expected | Passage::Relayed)
    }

    /// `None` for one that is no write, or none yet.
    pub(super) fn as_write(&self, number: Order) -> Option<Write> {
        self.is_listed().then(|| Write {
            number,
            method: self.method.clone(),
            url: self.url.clone(),
            operation: self.operation_name().map(Into::into),
            outcome: self.outcome(),
            status: self.status,
            error: self.error(),
            background: !self.is_change(),
            endpoint: self.pattern_line(),
        })
    }
}

fn stays_refused(write: &Request) -> bool {
    write.impact() == Some(Impact::RefusedWrite) && !write.is_put_right
}

impl RequestLog {
    /// Whether a write left after an input, and the site has not said what became of it.
    fn is_in_doubt(&self, write: &Request) -> bool {
        let Request { led, kind, status, .. } = write;
        let is_long_poll = || {
            !led.is_asked_for
                && !led.has_entry
                && self.habits.knows_endpoint(write)
                && self.habits.of(write) == Some(Habit::Hangs)
        };
        write.is_change()
            && write.outcome() == WriteOutcome::Unknown
            && kind.is_call()
            && (led.cause == Cause::Input || led.follows_input && status.is_some())
            && write.is_for_the_app(write.is_foreign())
            && !is_long_poll()
    }

    /// The last writes since `mark` that failed, those that the page's own site refused before any others.
    pub fn failed_writes(&self, mark: Order) -> Vec<FailedRequest> {
        let mut failed: Vec<(Order, FailedRequest)> =
            self.since(mark).rev().filter_map(|(order, request)| Some((order, request.failure()?))).collect();
        failed.retain(|(_, failure)| failure.impact.is_write());
        failed.sort_by_key(|(_, failure)| Reverse(failure.impact));
        failed.truncate(MOST_LISTED);
        failed.sort_by_key(|(order, _)| *order);
        failed.into_iter().map(|(_, failure)| failure).collect()
    }

    /// Whether, since `mark`, a write that followed an input was refused, stopped or left unanswered, and no later one
    /// has put that right.
    pub fn has_failed_write(&self, mark: Order) -> bool {
        self.since(mark).any(|(_, write)| stays_refused(write) || self.is_in_doubt(write) && !write.is_put_right)
    }

    /// Whether the page has only tried again what is already known to have failed in the same way.
    fn repeats_told_failure(&self, write: &Request) -> bool {
        let told = self.failed.iter().filter(|order| !self.unreported.failed.contains(order));
        told.filter_map(|order| self.get(*order)).any(|told| {
            stays_refused(told)
                && (told.led.inputs, told.digest, told.endpoint()) == (write.led.inputs, write.digest, write.endpoint())
                && (told.passage, told.status) == (write.passage, write.status)
        })
    }

    /// A write that failed after the last action's result, and whether a person rejected it. It is told only once,
    /// however often the page sends it again.
    pub fn take_late_failure(&mut self, mark: Order) -> Option<(FailedRequest, bool)> {
        let mut untold = self.unreported.failed.range(mark..).filter_map(|order| self.get(*order));
        let write = untold.find(|write| stays_refused(write) && !self.repeats_told_failure(write))?;
        let failure = (write.failure()?, write.passage == Passage::Stopped(Stop::Rejected));
        self.unreported.failed.clear();
        Some(failure)
    }

    /// Whether a write that an input led to is still on its way.
    pub fn awaits_answer(&self) -> bool {
        self.open().any(|write| self.is_in_doubt(write) && write.status.is_none())
    }

    pub fn has_accepted(&self, mark: Order, pattern: &RequestPattern) -> bool {
        self.since(mark).any(|(_, write)| write.is_accepted_change() && write.matches(pattern))
    }

    pub fn has_accepted_any(&self, mark: Order) -> bool {
        self.since(mark).any(|(_, write)| write.is_accepted_change())
    }

    /// Whether a site has accepted a write since the last input.
    pub fn has_answered_last_input(&self) -> bool {
        self.last_input.is_some_and(|moment| self.has_sent_since(moment))
    }

    /// Whether a write since `mark` that may have been carried out may be this one.
    pub(super) fn has_sent(&self, mark: Order, write: &Request) -> bool {
        let may_be_done = |earlier: &Request| match earlier.outcome() {
            WriteOutcome::Accepted | WriteOutcome::Unknown => true,
            // A server that fails may have done the work first, and so may one that reports errors in a good answer.
            WriteOutcome::Refused => !matches!(earlier.status, Some(400..500 | 503)),
            WriteOutcome::Blocked => false,
        };
        let is_like = |earlier: &Request| {
            // One press may send many writes that differ only in their ids.
            let is_same_press = earlier.led.inputs == write.led.inputs && earlier.digest != write.digest;
            // What a page sends as it loads is often a search for its data, so that must clearly be the same.
            let was_asked_for = earlier.led.cause == Cause::Input || earlier.kind == RequestKind::Document;
            match self.choices.likeness(earlier, write) {
                Likeness::Same => !is_same_press && (was_asked_for || earlier.led.follows_input),
                Likeness::Unclear => !is_same_press && was_asked_for,
                Likeness::Edited | Likeness::Other => false,
            }
        };
        let is_guarded = |earlier: &Request| earlier.is_change() && earlier.kind != RequestKind::Websocket;
        self.since(mark).any(|(_, earlier)| is_guarded(earlier) && may_be_done(earlier) && is_like(earlier))
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    use serde_json::json;

    use super::*;
    use crate::page::network::fields::Fields;
    use crate::page::network::log::Activity;
    use crate::page::network::request::{Deed, Detail, End, Response, Sender};
    use crate::types::{Action, Element, Setting};

    const FORM: &str = "application/x-www-form-urlencoded";

    fn start(log: &mut RequestLog, line: &str, body: &str) -> Order {
        let (method, path) = line.split_once(' ').unwrap();
        let kind = if path.ends_with(".png") { RequestKind::Other("image".into()) } else { RequestKind::Fetch };
        let url = if path.starts_with('/') { format!("http://a.test{path}") } else { path.into() };
        let sender = Sender { tab: "tab".into(), page_url: "http://a.test/".into(), ..Sender::default() };
        let detail = Detail { fields: Fields::of(&url, FORM, Some(body.as_bytes())), url, ..Detail::default() };
        log.start(Request::new("1", method.into(), kind, sender, detail)).unwrap()
    }

    fn send(log: &mut RequestLog, line: &str, body: &str, status: u16) {
        let order = start(log, line, body);
        log.answer(order, status, Response::default());
        log.end(order, End::Finished);
    }

    /// Fills a field with `entry`, or with none presses a button in `row`.
    fn input(log: &mut RequestLog, entry: &str, row: &str) {
        let action = match entry {
            "" => json!({"type": "click", "ref": "e1"}),
            _ => json!({"type": "fill", "ref": "e1", "value": entry}),
        };
        let setting = Setting { row: row.split_whitespace().map(Into::into).collect(), ..Setting::default() };
        log.choices.note(&Action::parse(action).unwrap(), Some((&Element::default(), &setting)), "http://a.test/");
        log.begin_action(Deed::Input, "tab");
        log.activity = Activity::Idle;
    }

    #[test]
    fn no_amount_of_noise_hides_a_refused_write() {
        let mut random = StdRng::seed_from_u64(9);
        for _ in 0..4 {
            let (mut log, refused_at) = (RequestLog::default(), random.random_range(0..4000));
            input(&mut log, "", "");
            for index in 0..4000 {
                let noise =
                    ["GET /a.png", "GET /rows", "POST /save", "POST http://b.test/hit"][random.random_range(0..4)];
                match index == refused_at {
                    true => send(&mut log, "POST /save", "id=x1", 422),
                    false => {
                        send(&mut log, noise, &format!("id={index}"), if noise == "POST /save" { 200 } else { 500 })
                    }
                }
            }
            assert!(log.take_report().failed.iter().any(|failure| failure.status == Some(422)));
            assert!(log.has_failed_write(0) && log.failed_writes(0).len() == 1 && log.take_report().failed.is_empty());
        }
    }

    #[test]
    fn a_save_to_the_endpoint_of_a_poll_is_reported_and_the_poll_is_not() {
        let mut log = RequestLog::default();
        (1..3).for_each(|beat| send(&mut log, "POST /api", &format!("do=poll&n={beat}"), 200));
        input(&mut log, "", "");
        send(&mut log, "POST /api", "do=poll&n=3", 500);
        assert!(log.take_report().sent.is_empty() && !log.has_failed_write(0));
        send(&mut log, "POST /api", "do=save&n=4", 200);
        assert_eq!(log.take_report().sent, ["POST http://a.test/api"]);
    }

    #[test]
    fn a_refusal_stands_until_the_same_write_or_its_correction_is_accepted() {
        for (status, entry, row, again, stands) in [
            (500, "", "Ada", "name=Ada&mail=nowhere&token=b2", false),
            (422, "a@b.test", "Ada", "name=Ada&mail=a@b.test&token=b2", false),
            (500, "a@b.test", "Ada", "name=Ada&mail=a@b.test&token=b2", true),
            (422, "", "Bo", "name=Ada&mail=nowhere&token=b2", true),
            (500, "", "Ada", "do=list", true),
        ] {
            let mut log = RequestLog::default();
            ["Ada", "nowhere", ""].iter().for_each(|entry| input(&mut log, entry, "Ada"));
            send(&mut log, "POST /api", "name=Ada&mail=nowhere&token=a1", status);
            assert!(log.has_failed_write(0) && !log.has_failed_write(log.mark()));
            input(&mut log, entry, row);
            send(&mut log, "POST /api", again, 200);
            assert_eq!(log.has_failed_write(0), stands, "{status} and then {again} for {row}");
        }
    }

    #[test]
    fn a_retry_that_the_page_makes_is_reported() {
        let mut log = RequestLog::default();
        input(&mut log, "", "");
        [503, 503, 503, 200].into_iter().for_each(|status| send(&mut log, "POST /order", "one", status));
        assert_eq!(log.take_report().sent, ["POST http://a.test/order"]);
        assert!(!log.has_failed_write(0));
    }

    #[test]
    fn a_failure_is_told_once_however_often_the_page_tries_again() {
        let mut log = RequestLog::default();
        input(&mut log, "", "");
        send(&mut log, "POST /order", "id=1", 503);
        assert!(log.take_late_failure(0).is_some());
        send(&mut log, "POST /order", "id=1", 503);
        assert!(log.take_late_failure(0).is_none() && log.has_failed_write(0));
        for (body, status) in [("id=1", 422), ("id=2", 503)] {
            send(&mut log, "POST /order", body, status);
            assert_eq!(log.take_late_failure(0).unwrap().0.status, Some(status));
        }
    }

    #[test]
    fn a_write_is_a_repeat_unless_something_else_was_picked_or_entered_for_it() {
        for (status, entry, row, again, is_repeat) in [
            (200, "", "Ada", "id=17&note=&nonce=a1", true),
            (200, "", "Ada", "id=17&note=&nonce=b2", true),
            (200, "elsewhere", "Ada", "id=17&note=&nonce=b2", true),
            (504, "", "Ada", "id=17&note=&nonce=b2", true),
            (409, "", "Ada", "id=17&note=&nonce=a1", false),
            (200, "", "Bo", "id=18&note=&nonce=b2", false),
            (200, "Hello", "Ada", "id=17&note=Hello&nonce=b2", false),
        ] {
            let mut log = RequestLog::default();
            input(&mut log, "", "Ada");
            send(&mut log, "POST /order", "id=17&note=&nonce=a1", status);
            input(&mut log, entry, row);
            let order = start(&mut log, "POST /order", again);
            log.change(order, |write| write.passage = Passage::Expected);
            assert_eq!(log.has_sent(0, log.get(order).unwrap()), is_repeat, "{status} and then {again} for {row}");
        }
    }
}
