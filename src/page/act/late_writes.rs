//! Waiting for the writes that come after their action has returned.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::actor::Actor;
use crate::clock;
use crate::error::Result;

/// The longest timer that is waited for: before the input's write is accepted, and after, when most only hide a message.
const LONGEST_DELAY_MS: [u32; 2] = [5000, 1500];
/// A timer's callback may set another.
const MOST_ROUNDS: usize = 3;
const SLOWEST_ANSWER: Duration = Duration::from_secs(20);
const PAGES_ANSWER: Duration = Duration::from_secs(2);

impl Actor {
    /// Waits until no write is held, and the page has reacted to the answers.
    pub async fn settle_held_writes(&self) -> Result<()> {
        while let Some(since) = self.guard.take_unsettled() {
            self.engine.devtools.until(|| (!self.guard.is_holding()).then_some(())).await?;
            self.settle_since(since).await?;
        }
        Ok(())
    }

    async fn settle_since(&self, began: Instant) -> Result<()> {
        let mut watch = self.watch_since(self.engine.main_frame()?, began);
        // A dialog or a crash is for the next action to report.
        let _ = self.engine.tabs.unless_interrupted(Box::pin(watch.wait_for_quiet(false))).await;
        Ok(())
    }

    /// Waits for the timers that inputs have set, and for the answers to their writes. Says whether there were any.
    pub async fn await_late_writes(&self) -> Result<bool> {
        let (frame, mut waited) = (self.last_input.lock().unwrap().take(), false);
        for _ in 0..MOST_ROUNDS {
            let (began, is_answered) = (Instant::now(), self.network.log().has_answered_last_input());
            let mut delay = 0;
            if let Some((frame, is_entry)) = frame.as_ref().filter(|_| !self.guard.is_holding()) {
                let longest = LONGEST_DELAY_MS[usize::from(is_answered)];
                let options = json!({"longest": longest, "unsent": *is_entry && !is_answered});
                let asking = self.engine.call(frame, "putOffFor", options);
                delay = self.engine.tabs.in_time(PAGES_ANSWER, asking).await.unwrap_or_default();
            }
            if delay == 0 && !self.guard.is_holding() && !self.network.log().awaits_answer() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(delay)).await;
            self.settle_since(began).await?;
            self.settle_held_writes().await?;
            let answered = self.engine.devtools.until(|| (!self.network.log().awaits_answer()).then_some(()));
            waited = true;
            tokio::select! { answered = answered => answered?, () = clock::sleep(SLOWEST_ANSWER) => break }
            self.settle_since(began).await?;
        }
        Ok(waited)
    }
}
