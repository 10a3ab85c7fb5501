//! Telling a code step that gets somewhere from one that has gone wrong.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use tokio::time::Instant;

use crate::clock;
use crate::error::{Error, ErrorCode, Result};
use crate::types::{Action, ActionRecord, Impact};

const MOST_ACTIONS: usize = 1000;
const MOST_FAILURES_IN_A_ROW: u32 = 3;
const MOST_FAILURES: u32 = 10;
/// Actions in a row that had been done before, and led to a page that they had led to before.
const MOST_REPEATS: u32 = 4;
const LONGEST_STEP: Duration = Duration::from_secs(900);
const LONGEST_IDLE: Duration = Duration::from_secs(30);

pub struct LoopWatch {
    began: Instant,
    last_action: Instant,
    actions: usize,
    /// In a row, and in all.
    failures: (u32, u32),
    repeats: u32,
    known: HashSet<u64>,
}

fn stop(code: ErrorCode, why: String) -> Result<()> {
    Err(Error::conflict(code, why))
}

impl LoopWatch {
    pub fn new() -> Self {
        let now = clock::now();
        Self { began: now, last_action: now, actions: 0, failures: (0, 0), repeats: 0, known: HashSet::new() }
    }

    fn is_new(&mut self, what: impl Hash) -> bool {
        let mut hasher = DefaultHasher::new();
        what.hash(&mut hasher);
        self.known.insert(hasher.finish())
    }

    pub fn check_time(&self, is_action: bool) -> Result<()> {
        let now = clock::now();
        if is_action && self.actions >= MOST_ACTIONS {
            stop(ErrorCode::MaxSteps, format!("a code step performs at most {MOST_ACTIONS} actions"))
        } else if now > self.began + LONGEST_STEP {
            stop(ErrorCode::Timeout, format!("a code step takes at most {} s", LONGEST_STEP.as_secs()))
        } else if now > self.last_action + LONGEST_IDLE {
            stop(ErrorCode::Timeout, format!("it only read and waited for {} s", LONGEST_IDLE.as_secs()))
        } else {
            Ok(())
        }
    }

    /// The error is one that the code may not catch.
    pub fn check_outcome(&mut self, ActionRecord { outcome, .. }: &ActionRecord) -> Result<()> {
        (self.actions, self.last_action) = (self.actions + 1, clock::now());
        self.failures = if outcome.ok { (0, self.failures.1) } else { (self.failures.0 + 1, self.failures.1 + 1) };
        if let Some(refused) =
            outcome.effects.failed_requests.iter().find(|request| request.impact == Impact::RefusedWrite)
        {
            let code = outcome.error.as_ref().map_or(ErrorCode::ActionFailed, |error| error.code);
            return stop(code, format!("a write failed: {}", refused.in_words(200)));
        }
        let Some(error) = &outcome.error else { return Ok(()) };
        match error.code {
            ErrorCode::Rejected | ErrorCode::AlreadySent | ErrorCode::WriteBlocked | ErrorCode::NotAllowed => {
                stop(error.code, error.message.clone())
            }
            _ if self.failures.0 >= MOST_FAILURES_IN_A_ROW || self.failures.1 >= MOST_FAILURES => {
                stop(error.code, format!("its actions keep failing, the last with: {}", error.message))
            }
            _ => Ok(()),
        }
    }

    /// What stands for an action whatever its ref is, if it has been done on this address before.
    pub fn as_repeat(
        &mut self,
        action: &Action,
        ActionRecord { outcome, .. }: &ActionRecord,
        url: &str,
    ) -> Option<String> {
        let mut written = action.to_json();
        written["ref"] = outcome.target.as_ref().map(|target| target.label()).into();
        let key = format!("{written} {:?} {url}", outcome.setting.as_ref().map(|setting| setting.row.first()));
        let is_new = self.is_new(&key);
        self.repeats *= u32::from(!is_new);
        (!is_new).then_some(key)
    }

    pub fn check_repeat(&mut self, key: &str, page: &str) -> Result<()> {
        self.repeats = if self.is_new((key, page)) { 0 } else { self.repeats + 1 };
        if self.repeats < MOST_REPEATS {
            Ok(())
        } else {
            stop(ErrorCode::NoProgress, "it repeats itself, and the page stays as it was".into())
        }
    }
}
