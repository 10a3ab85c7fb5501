//! One thing that a run has seen, as it is kept for checking values.

use std::collections::HashSet;
use std::sync::Arc;

use crate::types::Snapshot;

#[derive(Clone)]
pub enum Content {
    Page {
        tree: Arc<Snapshot>,
        title: String,
        /// The refs of the fields that hold what the session put there.
        typed: HashSet<String>,
    },
    /// A file or a message, whose lines are all the structure that it has.
    Document(String),
    /// Text of a page that came without its structure. It shows a value, but not which record that belongs to.
    Excerpt(String),
}

#[derive(Clone)]
pub struct Sheet {
    pub step: u32,
    pub url: String,
    pub content: Content,
    /// Whether the page had a way on to more rows.
    pub has_next: bool,
}
