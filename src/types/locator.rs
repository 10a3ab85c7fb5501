//! Words for an element that outlast its session.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Where an element stood when it was acted on.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Setting {
    /// The title of its frame, if it is in one.
    pub frame: Option<String>,
    /// The other texts of its row or card.
    pub row: Vec<String>,
    /// The heading above it.
    pub section: Option<String>,
    /// For a box above the boxes of a list, the text of the first row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heads: Option<String>,
}

/// An element by what it is. Exactly one must fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Description)]
pub struct Locator {
    pub role: String,
    pub name: String,
    /// For an element with no name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
    /// A text in its row or card.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
}

impl std::fmt::Display for Locator {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {:?}", self.role, self.hint.as_ref().unwrap_or(&self.name))?;
        let places = [("in the row of", &self.row), ("under", &self.section), ("in the frame", &self.frame)];
        places
            .iter()
            .try_for_each(|(words, place)| place.iter().try_for_each(|place| write!(out, " {words} {place:?}")))
    }
}
