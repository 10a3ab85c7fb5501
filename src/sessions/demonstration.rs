//! What a person has done so far while showing a job. It is never stored, since it may hold passwords.

use crate::page::Focused;
use crate::types::{Element, Setting, Step};

/// A field that is being typed in.
pub struct Entry {
    /// With the page as it was before the first key.
    pub step: Step,
    pub target: (Element, Setting),
    pub before: Option<String>,
    pub now: Focused,
}

/// A value that a program names by its placeholder, and that goes to a vault.
#[derive(Clone)]
pub struct TypedSecret {
    pub name: String,
    pub value: String,
    pub url: String,
}

#[derive(Default)]
pub struct Demonstration {
    pub url: String,
    /// Each has one action.
    pub steps: Vec<Step>,
    pub entry: Option<Entry>,
    pub secrets: Vec<TypedSecret>,
}
