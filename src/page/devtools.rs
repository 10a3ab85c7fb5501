//! The connection that the parts of a page share, and waiting for the browser's events to bring something about.

use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::Notify;

use crate::browser::{Browser, Cdp};
use crate::error::Result;
use crate::redact::Redactor;
use crate::text::clip;

pub struct Devtools {
    pub browser: Browser,
    pub redactor: Arc<Redactor>,
    /// Held while an event is applied. One event can change several parts, and nobody may see it half done.
    gate: Mutex<()>,
    changed: Notify,
}

/// Events are read loosely, so that a field that a newer Chromium adds or renames loses nothing else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

impl Devtools {
    pub fn new(browser: Browser) -> Self {
        Self { browser, redactor: Arc::default(), gate: Mutex::default(), changed: Notify::new() }
    }

    pub fn cdp(&self) -> &Cdp {
        &self.browser.cdp
    }

    /// Runs `work` between two events.
    pub fn between_events<T>(&self, work: impl FnOnce() -> T) -> T {
        let _gate = self.gate.lock().unwrap();
        work()
    }

    /// Applies a change as one event, and wakes those who wait.
    pub fn apply(&self, change: impl FnOnce()) {
        self.between_events(change);
        self.changed.notify_waiters();
    }

    /// Asks `found` after each event, until it finds something.
    pub async fn until<T>(&self, found: impl Fn() -> Option<T>) -> Result<T> {
        loop {
            let changed = self.changed.notified();
            if let Some(value) = self.between_events(&found) {
                return Ok(value);
            }
            tokio::select! { () = changed => {}, () = self.cdp().closed() => return Err(self.cdp().why_closed().into()) }
        }
    }

    /// Redacts before cutting, so that no half of a secret is left.
    pub fn page_text(&self, value: &Value, limit: usize) -> String {
        clip(&self.redactor.text(text(value)), limit)
    }
}

/// For news of which a noisy page must not pile up more than the latest.
pub fn push_latest<T>(news: &mut Vec<T>, item: T) {
    if news.len() >= 50 {
        news.remove(0);
    }
    news.push(item);
}
