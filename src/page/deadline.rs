//! Giving up on a page, and trying again while it may yet come round.

use std::time::Duration;

use crate::clock;
use crate::error::{Error, ErrorCode, Kind, Result};

/// How long an element may stay missing, covered, disabled or moving before that is the answer.
pub const PATIENCE: Duration = Duration::from_secs(2);
/// A replay has no model's pause in which a slow page catches up.
pub const REPLAY_PATIENCE: Duration = Duration::from_secs(3);
/// For a call that goes over the whole page.
pub const WHOLE_PAGE: Duration = Duration::from_secs(20);

/// Gives `work` a deadline. The error says what never happened.
pub async fn within<T>(limit: Duration, what: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = || Error::conflict(ErrorCode::Timeout, format!("{what} within {} s", limit.as_secs_f32()));
    tokio::select! { biased; outcome = work => outcome, () = clock::sleep(limit) => Err(late()) }
}

/// Repeats `attempt`, which is told how many came before, while it fails for a reason that may pass.
pub async fn retry<T, F: Future<Output = Result<T>>>(
    patience: Duration,
    mut attempt: impl FnMut(u32) -> F,
) -> Result<T> {
    let deadline = clock::now() + patience;
    let mut tries = 0;
    loop {
        match attempt(tries).await {
            Err(error) if error.kind == Kind::NotYet && clock::now() < deadline => {
                clock::sleep(Duration::from_millis(u64::from(tries * 15).min(100))).await;
                tries += 1;
            }
            outcome => return outcome,
        }
    }
}

pub fn not_yet(code: ErrorCode, message: impl Into<String>) -> Error {
    Error::new(Kind::NotYet, code, message)
}

/// A control whose change took it, or its page, away cannot be read back; that the page reacted is the confirmation.
pub fn unless_gone<T>(answer: Result<Option<T>>) -> Result<Option<T>> {
    answer.or_else(|error| if error.code == ErrorCode::PageChanged { Ok(None) } else { Err(error) })
}
