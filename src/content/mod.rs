//! Turning what was fetched into text.

pub mod pdf;
