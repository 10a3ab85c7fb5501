//! Large bodies wait on disk, and come into memory only as there is room for them.

use std::sync::{Arc, Mutex};

use axum::RequestExt;
use axum::body::Bytes;
use axum::extract::Request;
use axum::http::StatusCode;
use futures::{Stream, StreamExt, TryStreamExt};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::error::{Error, ErrorCode, Kind, Result, disk};

/// Up to this, a body is simply read.
pub const SMALL_BODY: u64 = 64 << 10;
/// Each value of a JSON body takes about this much once it is parsed, however short its text.
const BYTES_PER_VALUE: usize = 100;
const MOST_VALUES: usize = 1_500_000;
/// In kB. A body that needs more than all of it is handled alone.
const ROOM: usize = 48_000;
/// Modest bodies have room of their own, so that they never queue behind a large one.
const MODEST: usize = 4_000;
static MEMORY: [Semaphore; 2] = [const { Semaphore::const_new(ROOM) }; 2];

/// Holds a request's share of the memory until it is answered.
#[derive(Clone, Default)]
pub struct Share(Arc<Mutex<Option<SemaphorePermit<'static>>>>);

pub fn unreadable_body(status: StatusCode, why: String) -> Error {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => {
            Error::new(Kind::TooLarge, ErrorCode::TooLarge, "a body may have 2 MiB, or 100 MiB for a file or a profile")
        }
        _ => Error::invalid(why),
    }
}

pub fn too_large() -> Error {
    unreadable_body(StatusCode::PAYLOAD_TOO_LARGE, String::new())
}

pub fn broken_body(cause: axum::Error) -> Error {
    if cause.into_inner().is::<http_body_util::LengthLimitError>() {
        return too_large();
    }
    Error::invalid("the body did not arrive whole")
}

/// A file with no name, to be read from its start.
pub async fn to_disk(pieces: impl Stream<Item = Result<Bytes>>, limit: usize) -> Result<File> {
    let (mut pieces, mut file, mut size) = (std::pin::pin!(pieces), File::from(tempfile::tempfile()?), 0);
    while let Some(piece) = pieces.try_next().await? {
        size += piece.len();
        if size > limit {
            return Err(too_large());
        }
        disk::check()?;
        file.write_all(&piece).await?;
    }
    file.flush().await?;
    file.rewind().await?;
    Ok(file)
}

/// Counts the commas and opening brackets outside strings, which JSON has about one of for each value.
#[derive(Default)]
struct ValueCount {
    values: usize,
    in_string: bool,
    is_escaped: bool,
}

impl ValueCount {
    fn read(&mut self, piece: &[u8]) {
        for byte in piece {
            match byte {
                _ if std::mem::take(&mut self.is_escaped) => {}
                b'\\' => self.is_escaped = self.in_string,
                b'"' => self.in_string ^= true,
                b',' | b'[' | b'{' if !self.in_string => self.values += 1,
                _ => {}
            }
        }
    }
}

/// The whole body, within its route's limit.
pub async fn read_body(request: Request) -> Result<Vec<u8>> {
    let share = request.extensions().get::<Share>().cloned().unwrap_or_default();
    let is_small = axum::body::HttpBody::size_hint(request.body()).upper().is_some_and(|size| size <= SMALL_BODY);
    let (body, mut count) = (request.into_limited_body(), ValueCount::default());
    if is_small {
        return Ok(axum::body::to_bytes(body, usize::MAX).await.map_err(broken_body)?.into());
    }
    let pieces = body.into_data_stream().map(|piece| piece.map_err(broken_body)).inspect_ok(|piece| count.read(piece));
    let mut file = to_disk(pieces, usize::MAX).await?;
    if count.values > MOST_VALUES {
        return Err(Error::new(Kind::TooLarge, ErrorCode::TooLarge, "a body may have 1.5 million values"));
    }
    let size = file.metadata().await?.len() as usize;
    let needed = (size * 2 + count.values * BYTES_PER_VALUE) / 1000;
    let room =
        MEMORY[usize::from(needed > MODEST)].acquire_many(needed.min(ROOM) as u32).await.map_err(Error::internal)?;
    *share.0.lock().unwrap() = Some(room);
    let mut bytes = Vec::with_capacity(size);
    file.read_to_end(&mut bytes).await?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn values_are_counted_outside_strings_wherever_the_pieces_end() {
        let text = br#"{"a,[": [1, "\\", "\",,,"], "b": {}}"#;
        for size in 1..text.len() {
            let mut count = super::ValueCount::default();
            text.chunks(size).for_each(|piece| count.read(piece));
            assert_eq!(count.values, 6);
        }
    }
}
