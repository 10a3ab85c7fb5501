//! The error for a run that no program can repeat.

use crate::error::{Error, ErrorCode, Kind};

pub fn not_convertible(why: impl std::fmt::Display) -> Error {
    Error::new(Kind::Invalid, ErrorCode::NotConvertible, format!("this run cannot become a function: {why}"))
}

/// For a run that did the job for the records that it saw, where a model may be able to write the general program.
pub fn needs_logic(why: impl std::fmt::Display) -> Error {
    Error::new(Kind::Invalid, ErrorCode::NeedsLogic, why.to_string())
}
