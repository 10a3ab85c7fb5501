//! The checks of a result, and where its values came from.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckName {
    Values,
    Completeness,
    Effect,
    Evidence,
}

/// `failed` means that the pages show otherwise, and `unproven` that code cannot tell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckOutcome {
    Skipped,
    Passed,
    Unproven,
    Failed,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Check {
    pub name: CheckName,
    pub outcome: CheckOutcome,
    /// Null if it passed.
    #[schema(required)]
    pub reason: Option<String>,
}

/// Whether a list is every record of its source, or those that the model picked.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Selection {
    All,
    Some,
    /// Only those at its head.
    First,
}

/// The words that a page has for a field of the output, as the model declares them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FieldLabel {
    pub field: String,
    pub label: String,
}

/// Where a page showed one value of an output.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ValueSource {
    /// The value's JSON pointer.
    pub pointer: String,
    pub step: u32,
    pub url: String,
    /// The text of the row, card or line, up to 200 characters.
    pub record: String,
    /// The text that holds the value, as the page wrote it.
    pub text: String,
}

/// How a page's language writes numbers and dates.
#[derive(Debug, Clone, Default, Deserialize)]
pub struct Locale {
    /// Each month by its names in lower case, in that language and in the common others.
    pub months: HashMap<String, u32>,
    /// Its words for before and after noon, each with the hours that it adds.
    #[serde(default)]
    pub halves: HashMap<String, u32>,
    pub decimal_comma: Option<bool>,
    pub day_first: Option<bool>,
}
