//! Cutting the DevTools pipe into messages, without keeping those that are too large.

use memchr::{memchr, memmem};
use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::Decoder;

/// For an answer. It has room for the largest page that is read.
pub const LARGEST_MESSAGE: usize = 64 << 20;
/// A page causes these at will. A paused request comes with its whole body, at up to seven times its size.
const LARGEST_EVENT: usize = 16 << 20;
const ANSWER: &[u8] = br#"{"id":"#;
const PAUSED_REQUEST: &[u8] = br#"{"method":"Fetch.requestPaused""#;
/// The error that stands in for an answer that is too large.
pub const TOO_LARGE: &str = "the answer is too large";
/// Room for all that follows a paused request's body.
const TAIL: usize = 1 << 20;

/// What is kept of a message whose middle is being skipped.
enum Skipping {
    /// Up to its id.
    Answer(BytesMut),
    /// Up to its body.
    PausedRequest(BytesMut),
    Event,
}

impl Skipping {
    fn of(start: &[u8]) -> Self {
        let up_to = |keys: &[&[u8]]| keys.iter().filter_map(|key| memmem::find(&start[..TAIL], key)).min();
        if start.starts_with(ANSWER) {
            return up_to(&[b","]).map_or(Self::Event, |end| Self::Answer(start[..end].into()));
        }
        let body = up_to(&[br#"},"postData":"#, br#"},"hasPostData":"#]).filter(|_| start.starts_with(PAUSED_REQUEST));
        body.map_or(Self::Event, |end| Self::PausedRequest(start[..=end].into()))
    }

    fn with(self, tail: &[u8]) -> BytesMut {
        let (mut head, middle, rest) = match self {
            Self::Answer(head) => {
                let end = tail.len().saturating_sub(100);
                let session = memmem::rfind(&tail[end..], br#"},"sessionId":"#).map(|at| &tail[end + at + 1..]);
                (head, format!(r#","error":{{"code":-32000,"message":"{TOO_LARGE}"}}"#), session.unwrap_or(b"}"))
            }
            Self::PausedRequest(head) => {
                let rest = memmem::find(tail, br#","initialPriority":"#).unwrap_or_default();
                (head, r#","hasPostData":true"#.into(), &tail[rest..])
            }
            Self::Event => return BytesMut::new(),
        };
        head.extend(middle.as_bytes().iter().chain(rest));
        head
    }
}

#[derive(Default)]
pub struct Frames {
    searched: usize,
    skipping: Option<Skipping>,
}

impl Decoder for Frames {
    type Item = BytesMut;
    type Error = std::io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> std::io::Result<Option<BytesMut>> {
        if let Some(end) = memchr(0, &buffer[self.searched..]) {
            let message = buffer.split_to(std::mem::take(&mut self.searched) + end);
            buffer.advance(1);
            if message.len() > TAIL {
                // Or the buffer would keep this message's room for as long as the session lasts.
                *buffer = buffer[..].into();
            }
            return Ok(Some(match self.skipping.take() {
                Some(skipping) => skipping.with(&message),
                None => message,
            }));
        }
        if self.skipping.is_none()
            && buffer.len() > if buffer.starts_with(ANSWER) { LARGEST_MESSAGE } else { LARGEST_EVENT }
        {
            self.skipping = Some(Skipping::of(buffer));
        }
        if self.skipping.is_some() && buffer.len() > TAIL * 3 {
            *buffer = buffer[buffer.len() - TAIL - 1..].into();
        }
        self.searched = buffer.len();
        Ok(None)
    }
}
