//! Files, pictures and videos, in Postgres or in a bucket. They are written and read a piece at a time.
//!
//! A blob is written first, and then a row refers to it. Those that nothing refers to are collected.

mod backup;
mod collect;
mod content;
mod pictures;

pub use content::Blob;
