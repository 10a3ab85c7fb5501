//! Where the values for placeholders come from.

use futures::future::BoxFuture;

use crate::error::Result;

/// Turns placeholders into values, at the last moment and only for the right site.
pub trait Secrets: Send + Sync {
    /// `text` with its placeholders filled in for a frame of `origin`; `None` if it has none.
    fn reveal<'a>(&'a self, text: &'a str, origin: &'a str) -> BoxFuture<'a, Result<Option<String>>>;
}
