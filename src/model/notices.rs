//! What a job is told of its model calls, other than their replies.

use serde::Serialize;
use tokio::sync::mpsc::UnboundedSender;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Notice {
    Waiting {
        model: String,
        seconds: f64,
        reason: String,
    },
    /// `without` is `image`, `strict_schema` or `schema`.
    Downgraded {
        model: String,
        without: Vec<&'static str>,
        reason: String,
    },
    Fallback {
        model: String,
        fallback_model: String,
        reason: String,
    },
}

impl Notice {
    pub fn event(&self) -> &'static str {
        match self {
            Self::Waiting { .. } => "model.waiting",
            Self::Downgraded { .. } => "model.downgraded",
            Self::Fallback { .. } => "model.fallback",
        }
    }
}

/// They go to the log, and to whoever listens.
#[derive(Clone, Default)]
pub struct Notices(pub Option<UnboundedSender<Notice>>);

impl Notices {
    pub(super) fn tell(&self, notice: Notice) {
        tracing::warn!("{}: {}", notice.event(), serde_json::json!(notice));
        if let Some(listener) = &self.0 {
            let _ = listener.send(notice);
        }
    }
}
