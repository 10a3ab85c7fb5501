//! Turning a page into data: by its table's headers, by code that a model writes for its records, or in pieces of text.

mod by_headers;
mod extractor;
mod pieces;
mod records;
mod rows;

pub use extractor::{Extracted, Extractor};
pub use pieces::extract;
