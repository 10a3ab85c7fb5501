//! What a page looks like to a caller or a model.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result, check_range};

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// From the viewport outward, until `max_chars` is spent.
    #[default]
    Auto,
    /// From the top, continued by `cursor`.
    Page,
}

#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ObserveOptions {
    pub scope: Option<Scope>,
    /// The most characters in `snapshot`. Default 16,000.
    #[schema(minimum = 200, maximum = 2_000_000)]
    pub max_chars: Option<usize>,
    /// A `next_cursor`, to read on from there.
    pub cursor: Option<String>,
    /// Adds a JPEG of the viewport.
    pub screenshot: Option<bool>,
}

impl ObserveOptions {
    pub fn budget(&self) -> Result<usize> {
        check_range("max_chars", self.max_chars, 200..=2_000_000).map(|()| self.max_chars.unwrap_or(16_000))
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Observation {
    pub url: String,
    pub title: String,
    /// The visible text in reading order, with each operable element written `role "name" [ref=e12]`.
    pub snapshot: String,
    /// The elements that have a ref in `snapshot`.
    pub elements: Vec<Element>,
    pub tabs: Vec<Tab>,
    /// A confirm or prompt that waits for the `dialog` action. The page cannot be read until then.
    pub dialog: Option<Dialog>,
    /// Whether anything was left out. The snapshot says where.
    pub truncated: bool,
    /// Reads on from the first thing left out.
    pub next_cursor: Option<String>,
    /// A JPEG in base64, if asked for.
    pub screenshot: Option<String>,
    /// Parts that could not be had, and why.
    pub missing: Vec<String>,
    /// The page's own words in `snapshot`, without our markup or anything typed into it.
    #[serde(skip)]
    pub text: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Element {
    pub r#ref: String,
    /// An ARIA role, or `clickable`, `scrollable`, `canvas`, `date`, `time` or `color`.
    pub role: String,
    pub name: String,
    /// What the markup says about an element that has no name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Never a password or a secret; such a field has the state `filled`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Whether the value was typed or chosen in this session.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
    /// Any of `checked`, `unchecked`, `mixed`, `selected`, `pressed`, `expanded`, `collapsed`, `current`, `disabled`,
    /// `readonly`, `required`, `invalid`, `multiple` and `filled`.
    pub states: Vec<String>,
    /// Where a link leads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The input's type, where the role does not say it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<String>,
    /// `min..max`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<String>,
    /// The labels of a closed select.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub options: Option<Vec<String>>,
    /// Which part of a scrolling area shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scroll: Option<String>,
    /// `[x, y, width, height]` in the viewport.
    #[schema(value_type = Vec<i32>)]
    pub r#box: [i32; 4],
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Tab {
    pub id: String,
    pub url: String,
    pub title: String,
    pub active: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Dialog {
    /// `alert`, `confirm`, `prompt` or `beforeunload`.
    pub r#type: String,
    pub message: String,
}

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
