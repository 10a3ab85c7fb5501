//! Until when a provider has told this node to wait. One run's answer holds back all that use the same model.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use tokio::time::Instant;

/// By `provider/name`, with the provider's words.
#[derive(Default)]
pub struct RateLimits(Mutex<HashMap<String, (Instant, String)>>);

impl RateLimits {
    pub fn hold(&self, model: &str, pause: Duration, reason: String) {
        let (mut limits, now) = (self.0.lock().unwrap(), Instant::now());
        limits.retain(|_, (until, _)| *until > now);
        if limits.get(model).is_none_or(|(until, _)| *until < now + pause) {
            limits.insert(model.into(), (now + pause, reason));
        }
    }

    pub fn remaining(&self, model: &str) -> Option<(Duration, String)> {
        let (until, reason) = self.0.lock().unwrap().get(model)?.clone();
        Some((until.checked_duration_since(Instant::now())?, reason))
    }
}
