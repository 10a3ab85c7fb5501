//! Turning pages and files into text, and text into data.

mod document;
mod extract;
mod markdown;
pub mod pdf;

pub use document::Document;
pub use extract::extract;
pub use markdown::pieces;
