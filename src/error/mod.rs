//! The one error that crosses layers: a stable code, and a message for whoever acts next.

mod code;
pub mod disk;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use code::ErrorCode;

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
    /// The page may yet come round: the element is missing, covered, disabled or moving for now.
    NotYet,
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
    pub code: ErrorCode,
    pub message: String,
}

impl Error {
    pub fn new(kind: Kind, code: ErrorCode, message: impl Into<String>) -> Self {
        Self { kind, code, message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Kind::Invalid, ErrorCode::InvalidRequest, message)
    }

    pub fn not_found(what: impl std::fmt::Display) -> Self {
        Self::new(Kind::NotFound, ErrorCode::NotFound, format!("there is no {what}"))
    }

    /// The request was sound, but the state of a page, session or run does not allow it.
    pub fn conflict(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::new(Kind::Conflict, code, message)
    }

    pub fn upstream(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::new(Kind::Upstream, code, message)
    }

    /// An action's failure as the failure of whatever depended on it.
    pub fn from_failure(failure: Failure) -> Self {
        use ErrorCode::*;
        let code = match failure.code {
            BlockedAddress | CertificateError | NavigationFailed | ProxyFailed | Rejected | TargetNotFound
            | AmbiguousTarget | CheckpointFailed | RuleFailed | InvalidOutput | UnverifiedClaim | WriteBlocked
            | DownloadFailed => failure.code,
            _ => ActionFailed,
        };
        let kind = if code == BlockedAddress { Kind::Forbidden } else { Kind::Upstream };
        Self::new(kind, code, failure.message)
    }

    /// Whether the database, the bucket or a disk failed in a way that waiting may mend.
    pub fn is_outage(&self) -> bool {
        use ErrorCode::*;
        self.kind == Kind::Unavailable && matches!(self.code, DatabaseUnavailable | BucketUnavailable | DiskFull)
    }

    /// Whether the browser is gone, so that nothing more can be done in it.
    pub fn ends_browser(&self) -> bool {
        matches!(self.code, ErrorCode::BrowserCrashed | ErrorCode::OutOfMemory)
    }

    /// The cause goes to the operator's log, not to the caller.
    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("internal error: {cause:#}");
        Self::new(Kind::Internal, ErrorCode::Internal, "an internal error; the service's log has the cause")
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
    #[schema(value_type = String)]
    pub code: ErrorCode,
    /// What happened and what to try.
    pub message: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: error.code, message: error.message }
    }
}

/// Refuses a number outside its stated limits, naming the field.
pub fn check_range<T>(field: &str, value: Option<T>, range: std::ops::RangeInclusive<T>) -> Result<()>
where
    T: PartialOrd + std::fmt::Display,
{
    match value {
        Some(value) if !range.contains(&value) => {
            let (least, most) = (range.start(), range.end());
            Err(Error::invalid(match field.rsplit_once(' ') {
                Some(("the length of", name)) if value < *least => format!("`{name}` is empty"),
                Some(("the length of", name)) => format!("`{name}` is too long: it has {value}, and may have {most}"),
                Some(_) => format!("{field} is {value}; it must be from {least} to {most}"),
                None => format!("`{field}` is {value}; it must be from {least} to {most}"),
            }))
        }
        _ => Ok(()),
    }
}
