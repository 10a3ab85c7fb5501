//! Whether a disk is full. Any write may be the one to find out, so the process has one record of it.

use std::sync::Mutex;

use super::code::ErrorCode;
use super::{Error, Kind, Result};

static FULL: Mutex<Option<Error>> = Mutex::new(None);

/// `whose` is words such as "the database's".
pub fn report(whose: &str) -> Error {
    let error = Error::new(Kind::Unavailable, ErrorCode::DiskFull, format!("{whose} disk is full"));
    if FULL.lock().unwrap().replace(error.clone()).is_none() {
        tracing::error!("{error}; runs wait, and new work is refused until there is room");
    }
    error
}

pub fn check() -> Result<()> {
    FULL.lock().unwrap().clone().map_or(Ok(()), Err)
}

pub fn clear() {
    if FULL.lock().unwrap().take().is_some() {
        tracing::info!("there is room on the disk again");
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        match cause.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => report("the temporary folder's"),
            _ => Self::internal(cause),
        }
    }
}
