//! Something on a page that can be operated.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ElementState {
    Checked,
    Unchecked,
    Mixed,
    Selected,
    Pressed,
    Expanded,
    Collapsed,
    Current,
    Disabled,
    Readonly,
    Required,
    Invalid,
    Multiple,
    Filled,
    Highlighted,
    Bold,
    Marked,
    OnHover,
}

impl std::fmt::Display for ElementState {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Element {
    pub r#ref: String,
    /// An ARIA role, or `clickable`, `scrollable`, `dropzone`, `canvas`, `date`, `time` or `color`.
    pub role: String,
    pub name: String,
    /// Whether no person could read `name`, which is the markup's word for an icon.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub name_from_markup: bool,
    /// What the markup says about an element that has no name of its own, or only a symbol.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Never a password or a secret; such a field has the state `filled`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Whether the value was typed or chosen in this session.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub edited: bool,
    /// Any of `checked`, `unchecked`, `mixed`, `selected`, `pressed`, `expanded`, `collapsed`, `current`, `disabled`,
    /// `readonly`, `required`, `invalid`, `multiple` and `filled`. One that is drawn unlike the others of its kind is
    /// `highlighted`, `bold` or otherwise `marked`. One that shows only under the pointer is `on_hover`.
    #[schema(value_type = Vec<String>)]
    pub states: Vec<ElementState>,
    /// The page's own word for why it is drawn unlike the others, such as `unread`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mark: Option<String>,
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

impl Element {
    pub fn is(&self, state: ElementState) -> bool {
        self.states.contains(&state)
    }

    /// Whether a person who looks at the page is shown it, with this name.
    pub fn is_in_plain_sight(&self) -> bool {
        !self.is(ElementState::OnHover) && !self.name_from_markup
    }

    /// What to call it by: its name, or its hint if that says more.
    pub fn words(&self) -> &str {
        self.hint.as_ref().filter(|_| !self.name.contains(char::is_alphanumeric)).unwrap_or(&self.name)
    }

    /// Whether a person would call both by the same words.
    pub fn is_named_like(&self, other: &Self) -> bool {
        self.role == other.role && self.name == other.name
    }
}
