//! Cutting the DevTools pipe into messages.

use memchr::{memchr, memmem};
use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::Decoder;

const LARGEST_MESSAGE: usize = 256 << 20;
/// A paused request comes with its whole body, at up to seven times its size. Past this, the body is left out.
const LARGEST_PAUSED_REQUEST: usize = 16 << 20;
const PAUSED_REQUEST: &[u8] = br#"{"method":"Fetch.requestPaused""#;
/// Room for all that follows the body.
const TAIL: usize = 1 << 20;

#[derive(Default)]
pub struct Frames {
    searched: usize,
    /// What came before a body that is being skipped.
    head: Option<BytesMut>,
}

impl Decoder for Frames {
    type Item = BytesMut;
    type Error = std::io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> std::io::Result<Option<BytesMut>> {
        if let Some(end) = memchr(0, &buffer[self.searched..]) {
            let message = buffer.split_to(std::mem::take(&mut self.searched) + end);
            buffer.advance(1);
            let Some(mut head) = self.head.take() else { return Ok(Some(message)) };
            head.extend_from_slice(br#","hasPostData":true"#);
            head.extend_from_slice(&message[memmem::find(&message, br#","initialPriority":"#).unwrap_or_default()..]);
            return Ok(Some(head));
        }
        if self.head.is_none() && buffer.len() > LARGEST_PAUSED_REQUEST && buffer.starts_with(PAUSED_REQUEST) {
            let body = [&br#"},"postData":"#[..], br#"},"hasPostData":"#].map(|key| memmem::find(&buffer[..TAIL], key));
            self.head = body.into_iter().flatten().min().map(|body| BytesMut::from(&buffer[..=body]));
        }
        if self.head.is_some() && buffer.len() > TAIL * 2 {
            buffer.advance(buffer.len() - TAIL);
        }
        self.searched = buffer.len();
        if buffer.len() > LARGEST_MESSAGE { Err(std::io::ErrorKind::FileTooLarge.into()) } else { Ok(None) }
    }
}
