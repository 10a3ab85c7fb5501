//! The one error that crosses layers: a stable code, and a message for whoever acts next.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller can do about an error. The HTTP layer turns it into a status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Invalid,
    Unauthorized,
    Forbidden,
    NotFound,
    WrongMethod,
    Conflict,
    TooLarge,
    Busy,
    Unavailable,
    /// A site, a model or a mail server failed.
    Upstream,
    Internal,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    pub code: &'static str,
    pub message: String,
}

impl Error {
    pub fn new(kind: Kind, code: &'static str, message: impl Into<String>) -> Self {
        Self { kind, code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Kind::Invalid, "invalid_request", message)
    }

    pub fn not_found(what: impl std::fmt::Display) -> Self {
        Self::new(Kind::NotFound, "not_found", format!("there is no {what}"))
    }

    /// The request was sound, but the state of a page, session or run does not allow it.
    pub fn conflict(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Kind::Conflict, code, message)
    }

    pub fn upstream(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Kind::Upstream, code, message)
    }

    /// An action's failure as the failure of whatever depended on it.
    pub fn from_failure(failure: Failure) -> Self {
        const KEPT: [&str; 11] = [
            "blocked_address",
            "certificate_error",
            "navigation_failed",
            "proxy_failed",
            "rejected",
            "target_not_found",
            "ambiguous_target",
            "checkpoint_failed",
            "rule_failed",
            "invalid_output",
            "unverified_claim",
        ];
        let code = KEPT.into_iter().find(|code| *code == failure.code).unwrap_or("action_failed");
        let kind = if code == "blocked_address" { Kind::Forbidden } else { Kind::Upstream };
        Self::new(kind, code, failure.message)
    }

    /// The cause goes to the operator's log, not to the caller.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("internal error: {cause:#}");
        Self::new(Kind::Internal, "internal", "an internal error; the service's log has the cause")
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::internal(cause)
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::internal(cause)
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(cause: tokio::task::JoinError) -> Self {
        Self::internal(cause)
    }
}

/// Why an action or a run failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    /// Stable, for programs.
    pub code: String,
    /// What happened and what to try.
    pub message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: error.code.into(), message: error.message }
    }
}

/// Refuses a number outside its stated limits, naming the field.
pub fn check_range<T>(field: &str, value: Option<T>, range: std::ops::RangeInclusive<T>) -> Result<()>
where
    T: PartialOrd + std::fmt::Display,
{
    match value {
        Some(value) if !range.contains(&value) => {
            Err(Error::invalid(format!("`{field}` is {value}; it must be from {} to {}", range.start(), range.end())))
        }
        _ => Ok(()),
    }
}
