//! What a page looks like to a caller or a model.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::action::Action;
use super::element::Element;
use super::snapshot::Snapshot;
use super::usage::Usage;
use crate::error::{Result, check_range};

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
    /// What to look for, in words. A model then suggests `actions`.
    pub instruction: Option<String>,
    /// For `instruction`. By default the service's.
    pub model: Option<String>,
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
    #[schema(value_type = Vec<Element>)]
    pub elements: Vec<Arc<Element>>,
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
    /// For an `instruction`, the best first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actions: Option<Vec<Suggestion>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,

    /// What `snapshot` is the text of.
    #[serde(skip)]
    pub tree: Arc<Snapshot>,
}

/// An action on an element that the page has. Nothing has been done.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Suggestion {
    pub description: String,
    pub action: Action,
}

impl Observation {
    pub fn of(tree: Snapshot) -> Self {
        Self {
            snapshot: tree.text(),
            elements: tree.lines().flat_map(|line| line.shown_controls(&tree.url)).cloned().collect(),
            tree: Arc::new(tree),
            ..Self::default()
        }
    }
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
    /// What a prompt's field holds at first.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub default_text: String,
}

impl Dialog {
    pub fn is_alert(&self) -> bool {
        self.r#type == "alert"
    }

    /// Whether it offers a choice that is the caller's to make.
    pub fn needs_answer(&self) -> bool {
        !self.is_alert() && self.r#type != "beforeunload"
    }
}
