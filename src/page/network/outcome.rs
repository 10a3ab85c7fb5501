//! How a request ended, and what that means for the task.

use super::request::{Cause, End, Passage, Request, Stop};
use crate::types::{FailedRequest, Impact, RequestKind, WriteOutcome};

impl Request {
    /// How it ended if it is a write, or how it stands.
    pub fn outcome(&self) -> WriteOutcome {
        match self.status {
            Some(400..) => WriteOutcome::Refused,
            Some(_) if self.refusal.is_some() => WriteOutcome::Refused,
            Some(_) if self.is_unread => WriteOutcome::Unknown,
            Some(_) => WriteOutcome::Accepted,
            None if self.passage == Passage::Sent => WriteOutcome::Unknown,
            None => WriteOutcome::Blocked,
        }
    }

    pub fn is_accepted_change(&self) -> bool {
        self.is_change() && self.passage != Passage::Relayed && self.outcome() == WriteOutcome::Accepted
    }

    pub fn error(&self) -> Option<String> {
        let if_harmless = || format!("If it changes nothing, add {:?} to `safe_requests`", self.pattern_line());
        match (self.passage, &self.end) {
            (Passage::Stopped(stop), _) => Some(match stop {
                Stop::ReadOnly => format!("not sent, because of `read_only`. {}", if_harmless()),
                Stop::Background => format!("not sent, because the page made it by itself. {}", if_harmless()),
                Stop::Rejected => "not sent, because a person rejected it".into(),
                Stop::AlreadySent => format!("not sent, because this run already sent it. {}", if_harmless()),
                Stop::Withdrawn => "not sent, because it was given up while it waited for approval".into(),
            }),
            (Passage::Held, _) => Some("it waits for approval".into()),
            (_, Some((End::Failed(error), _))) if self.status < Some(400) => Some(error.clone()),
            (Passage::Undelivered, _) => Some("not sent, because its page cancelled it".into()),
            _ => self.refusal.clone(),
        }
    }

    /// What it means that it failed, if it did.
    pub fn impact(&self) -> Option<Impact> {
        // The browser asks every site for an icon, which is not the page's doing.
        let has_failed = self.status >= Some(400) && !self.url.ends_with("/favicon.ico")
            || self.refusal.is_some()
            || self.is_write() && self.passage == Passage::Undelivered
            || matches!(self.end, Some((End::Failed(_), _)));
        let stop = if let Passage::Stopped(stop) = self.passage { Some(stop) } else { None };
        if !has_failed && stop.is_none() {
            return None;
        }
        let is_foreign = self.is_foreign();
        let is_needless = stop == Some(Stop::AlreadySent) || self.kind == RequestKind::Websocket;
        Some(match self.led.cause {
            Cause::Input if self.is_write() && !is_needless => self.impact_of_write(is_foreign),
            Cause::Background if self.is_write() && (stop.is_none() || self.led.is_old_news) => Impact::Incidental,
            Cause::Background if self.is_write() && !self.kind.is_scripted() && !is_needless => Impact::Incidental,
            _ if stop.is_some() => Impact::Withheld,
            _ if self.is_write() && self.led.follows_input => self.impact_of_write(is_foreign),
            _ if !self.kind.is_call() => Impact::Incidental,
            _ if is_foreign => Impact::ForeignRead,
            _ if self.status.is_some_and(|status| status < 429) => Impact::Denied,
            _ => Impact::Outage,
        })
    }

    /// An app's API may be on another site. Then the page signs its requests, reads the answers, or sends entries.
    pub fn is_for_the_app(&self, is_foreign: bool) -> bool {
        let is_tasks = self.led.has_entry || self.passage == Passage::Stopped(Stop::Rejected);
        !is_foreign || self.is_api_call() || self.is_shared || self.is_tabs_form() || is_tasks
    }

    fn impact_of_write(&self, is_foreign: bool) -> Impact {
        if self.is_for_the_app(is_foreign) { Impact::RefusedWrite } else { Impact::ForeignWrite }
    }

    pub fn failure(&self) -> Option<FailedRequest> {
        let (method, url, kind) = (self.method.clone(), self.url.clone(), self.kind.clone());
        Some(FailedRequest { impact: self.impact()?, method, url, kind, status: self.status, error: self.error() })
    }
}
