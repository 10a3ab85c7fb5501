//! Deciding whether a write leaves the browser, is stopped, or waits for a person.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::Instant;

use super::log::{Order, RequestLog};
use super::request::{Cause, Request, Stop};
use crate::types::{Approval, RequestPattern};

/// A write that comes this soon after a person's own input is theirs.
const PERSONS_INPUT: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Default)]
pub struct WritePolicy {
    pub read_only: bool,
    pub approval: Approval,
    /// The requests that are no writes.
    pub safe: Vec<RequestPattern>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ruling {
    Send,
    Hold,
    Stop(Stop),
}

/// What holds for one run.
#[derive(Default)]
pub struct RunRules {
    pub policy: WritePolicy,
    pub first: Order,
    /// How many inputs there had been before the run, which nobody has approved.
    pub earlier_inputs: u64,
    /// Whether no write of the run may be sent a second time.
    pub sends_once: bool,
    /// The answers that were given for the rest of the run.
    pub remembered: Vec<(RequestPattern, bool)>,
    /// For each endpoint, how many inputs there had been when a write to it was rejected.
    pub rejected: HashMap<String, u64>,
    pub waiting_since: Option<Instant>,
}

#[derive(Default)]
pub struct Rules {
    pub session: WritePolicy,
    pub run: RunRules,
}

impl Rules {
    pub fn is_read_only(&self) -> bool {
        self.session.read_only || self.run.policy.read_only
    }

    pub fn asks(&self) -> bool {
        self.run.policy.approval != Approval::None
    }

    /// Whether any write could be kept back.
    pub fn are_in_force(&self) -> bool {
        self.is_read_only() || self.asks() || self.run.sends_once
    }

    /// A run cannot widen what a read-only session lets through.
    pub fn safe(&self) -> Vec<RequestPattern> {
        let of_run = self.run.policy.safe.iter().filter(|_| !self.session.read_only);
        self.session.safe.iter().chain(of_run).cloned().collect()
    }

    /// Whether a request that begins at `moment` follows the input of a person whom the run waits for.
    pub fn is_persons(&self, moment: Instant, log: &RequestLog) -> bool {
        let times = self.run.waiting_since.zip(log.persons_input);
        times.is_some_and(|(since, input)| since < input && input <= moment && moment < input + PERSONS_INPUT)
    }

    pub fn rule(&self, write: &Request, log: &RequestLog) -> Ruling {
        let (run, is_background) = (&self.run, write.led.cause == Cause::Background);
        let remembered = run.remembered.iter().rev().find(|(pattern, _)| write.matches(pattern));
        match remembered {
            _ if !write.is_write() => Ruling::Send,
            _ if self.is_read_only() => Ruling::Stop(Stop::ReadOnly),
            _ if self.is_persons(write.started, log) && !is_background => Ruling::Send,
            _ if run.sends_once && log.has_sent(run.first, write) => Ruling::Stop(Stop::AlreadySent),
            _ if !self.asks() => Ruling::Send,
            Some((_, true)) => Ruling::Send,
            _ if is_background => Ruling::Stop(Stop::Background),
            Some((_, false)) => Ruling::Stop(Stop::Rejected),
            // A page that tries again by itself has had its answer.
            _ if run.rejected.get(&write.endpoint()) == Some(&write.led.inputs) && !write.led.is_asked_for => {
                Ruling::Stop(Stop::Rejected)
            }
            _ if run.policy.approval == Approval::EveryStep
                && write.led.follows_input
                && write.led.inputs > run.earlier_inputs =>
            {
                Ruling::Send
            }
            _ => Ruling::Hold,
        }
    }
}
