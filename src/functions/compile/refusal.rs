//! The error for a run that no program can repeat.

use crate::error::{Error, ErrorCode, Kind};

pub fn not_convertible(why: impl std::fmt::Display) -> Error {
    Error::new(Kind::Invalid, ErrorCode::NotConvertible, format!("this run cannot become a function: {why}"))
}
