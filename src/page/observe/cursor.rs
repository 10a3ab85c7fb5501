//! Where an observation that was cut short goes on.

use crate::error::{Error, Result};

/// A place in a page: for each frame on the way in, an observation's number and a line of it; then how many
/// characters of that line were already given.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cursor {
    pub marks: Vec<(u64, usize)>,
    pub skip: usize,
}

impl std::fmt::Display for Cursor {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.marks.iter().try_for_each(|(observation, line)| write!(out, "{observation}.{line}."))?;
        write!(out, "{}", self.skip)
    }
}

impl Cursor {
    pub fn parse(text: &str) -> Result<Self> {
        let numbers: Option<Vec<usize>> = text.trim().split('.').map(|number| number.parse().ok()).collect();
        match numbers.as_deref().map(<[usize]>::as_chunks::<2>) {
            Some((marks @ [_, ..], [skip])) => Ok(Self {
                marks: marks.iter().map(|[observation, line]| (*observation as u64, *line)).collect(),
                skip: *skip,
            }),
            _ => Err(Error::invalid("`cursor` is not a `next_cursor` of this session")),
        }
    }
}
