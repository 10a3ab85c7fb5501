//! Opening a page for a scrape, waiting until it is whole, and saying what it lacks.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use crate::error::{Error, ErrorCode, Result};
use crate::executor::by_hand::perform;
use crate::ids::FileId;
use crate::page::Page;
use crate::sessions::LiveSession;
use crate::types::{Action, Effects, FailedRequest, Impact, RequestKind};

const LONGEST_WAIT: Duration = Duration::from_secs(8);
const SLOWEST_REFRESH_SECONDS: u64 = 10;
const MOST_SCROLLS: usize = 30;

/// What an address led to.
#[derive(Clone, Default)]
pub struct Opened {
    pub status: Option<u16>,
    pub file: Option<FileId>,
    /// The page's own calls that failed or were kept from being sent.
    pub failures: Vec<String>,
}

impl Opened {
    pub async fn after(&mut self, session: &LiveSession, action: &Action) -> Result<()> {
        let Effects { downloads, navigation, failed_requests, pending_requests, .. } =
            perform(&session.page, &session.keyring, action).await?.required()?.effects;
        let matters = |request: &&FailedRequest| {
            request.kind.is_scripted() && matches!(request.impact, Impact::Outage | Impact::Withheld)
        };
        self.failures.extend(
            failed_requests
                .iter()
                .filter(matters)
                .take(5)
                .map(|request| format!("a request failed: {}", request.in_words(200))),
        );
        match (navigation, downloads.last()) {
            (Some(navigation), _) => (self.status, self.file) = (navigation.status.or(self.status), None),
            (None, Some(file)) => (self.status, self.file) = (None, Some(file.id.clone())),
            (None, None)
                if let Some(failed) =
                    failed_requests.into_iter().find(|request| request.kind == RequestKind::Download) =>
            {
                return Err(Error::upstream(ErrorCode::DownloadFailed, failed.error.unwrap_or_default()));
            }
            (None, None) if let Some(url) = action.url().filter(|_| !pending_requests.is_empty()) => {
                return Err(Error::upstream(ErrorCode::DownloadFailed, format!("{url} did not arrive in time")));
            }
            (None, None) => {}
        }
        Ok(())
    }

    /// Waits for what the page says is coming: another page, an answer, or the end of its being busy.
    pub async fn settle(&mut self, session: &LiveSession, since: Instant) -> Result<()> {
        let (page, mut deadline, mut hops) = (&session.page, Instant::now() + LONGEST_WAIT, 0);
        while self.file.is_none()
            && let Ok(state) = page.observer.state().await
        {
            let refresh = state.refresh_seconds.filter(|seconds| *seconds <= SLOWEST_REFRESH_SECONDS && hops < 3);
            if let Some(seconds) = refresh {
                (hops, deadline) = (hops + 1, deadline + Duration::from_secs(seconds));
            } else if Instant::now() > deadline || !state.is_busy && page.actor.unanswered_since(since).is_none() {
                break;
            }
            self.after(session, &Action::parse(json!({"type": "wait", "ms": refresh.unwrap_or(0) * 1000 + 100}))?)
                .await?;
        }
        Ok(())
    }
}

/// Scrolls for as long as that loads more, if it may. Returns what the page is known to lack.
pub async fn complete(page: &Page, scrolls: bool, since: Instant) -> Result<Vec<String>> {
    let (state, mut missing) = (page.observer.state().await?, Vec::new());
    if scrolls && state.scrolls && state.has_scripts && !state.has_virtual_rows {
        match page.actor.load_rows(&[], MOST_SCROLLS, false).await {
            Err(error) if error.ends_browser() => return Err(error),
            Err(error) => missing.push(error.message),
            Ok(failed) => missing.extend(
                failed
                    .iter()
                    .find(|request| request.impact.spoils_page())
                    .map(|request| format!("a request failed: {}", request.in_words(200))),
            ),
        }
    }
    let lacks = [
        (state.is_busy, "the page was still loading".into()),
        (state.has_virtual_rows, "a list draws only the rows in sight, and the others were left out".into()),
        (state.has_canvas, "what a canvas draws was left out".into()),
        (state.refresh_seconds.is_some(), "the page was about to lead to another".into()),
    ];
    missing.extend(lacks.into_iter().filter(|(is_so, _)| *is_so).map(|(_, why)| why));
    missing.extend(page.actor.unanswered_since(since).map(|request| format!("{request} had not been answered")));
    missing
        .extend(state.embedded.iter().map(|url| format!("the embedded file {url} was left out; scrape its address")));
    page.redactor.scrub(missing)
}
