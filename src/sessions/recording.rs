//! Storing pictures of a session for its replay.

use std::time::Duration;

use futures::StreamExt;

use super::live::LiveSession;
use super::service::Sessions;

const BETWEEN_FRAMES: Duration = Duration::from_millis(100);
/// A picture costs the browser about 50 ms, so one is taken only once the caller has paused.
const CALLER_PAUSED: Duration = Duration::from_millis(300);
/// Each time a recording grows by this much, its frames come half as often.
const THINNING: usize = 200 << 20;

impl Sessions {
    /// Runs until the session starts to close.
    pub(super) async fn keep_frames(&self, session: &LiveSession) {
        let keep = async {
            if session.settings.record {
                self.keep_screencast(session).await
            } else {
                self.keep_stills(session).await
            }
            std::future::pending().await
        };
        tokio::select! { _ = session.closing() => {}, () = keep => {} }
        if *session.unrecorded.borrow() && !session.is_discarded() {
            let _ = tokio::time::timeout(Duration::from_secs(1), self.keep_still(session)).await;
        }
    }

    async fn keep_screencast(&self, session: &LiveSession) {
        let (mut frames, mut last, mut stored) = (std::pin::pin!(session.page.live.frames()), Vec::new(), 0);
        while let Some(jpeg) = frames.next().await {
            if jpeg != last && self.store.add_frame(&session.id, &jpeg, false).await.is_ok() {
                stored += jpeg.len();
                last = jpeg;
            }
            tokio::time::sleep(BETWEEN_FRAMES * (1 << (stored / THINNING).min(16))).await;
        }
    }

    async fn keep_stills(&self, session: &LiveSession) {
        let mut actions = session.unrecorded.subscribe();
        while actions.wait_for(|unrecorded| *unrecorded).await.is_ok() {
            while tokio::time::timeout(CALLER_PAUSED, actions.changed()).await.is_ok() {}
            self.keep_still(session).await;
            if !actions.has_changed().unwrap_or(true) {
                session.unrecorded.send_replace(false);
            }
        }
    }

    async fn keep_still(&self, session: &LiveSession) {
        if let Ok(jpeg) = session.page.screenshot(false).await {
            let _ = self.store.add_frame(&session.id, &jpeg, true).await;
        }
    }
}
