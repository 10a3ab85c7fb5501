//! The lists that a run works through, as a page shows them and as a function remembers them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::web_url::path_of;

/// What tells a list from others, and its rows from no rows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct KnownList {
    /// The path of its page. `*` stands for any one segment.
    pub path: String,
    /// The selector of its rows.
    pub items: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The page's other text.
    pub surroundings: Vec<String>,
    /// Lines by which the page says that there are no rows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub empty: Vec<String>,
    /// Whether the recorded run left some of its pages unread.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
}

/// One page of a list.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Survey {
    /// Each with its `texts`, `urls` and `cells`.
    pub records: Vec<Value>,
    pub list: Option<KnownList>,
    /// The plain lines right above and below it.
    pub near: Vec<String>,
    pub has_pager: bool,
    pub has_more: bool,
    /// The handle of the control that leads to the next page.
    pub next: Option<String>,
    /// For a list that draws only the rows in sight: the handle of its `area`, and how far to scroll that `up` or `down`.
    pub undrawn: Option<Value>,
    /// Why it is not the list that was recorded, or why it may not be.
    pub stop: Option<String>,
    pub doubt: Option<String>,
    /// The line that says it is empty.
    pub proof: Option<String>,
    /// The record that an action was aimed at.
    pub chosen: Option<usize>,
}

/// An action on one record of a list.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pick {
    pub list: KnownList,
    pub records: Vec<Value>,
    pub chosen: usize,
}

/// A record's `texts` or `urls`.
pub fn texts_under<'a>(record: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    record[key].as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// A URL's path with `*` for each segment that has a digit.
pub fn path_pattern(url: &str) -> String {
    let path = path_of(url);
    let segments =
        path.split('/').map(|segment| if segment.contains(|c: char| c.is_ascii_digit()) { "*" } else { segment });
    segments.collect::<Vec<_>>().join("/")
}

pub fn fits_path(pattern: &str, url: &str) -> bool {
    let path = path_of(url);
    let [wanted, real] =
        [pattern, &path].map(|path| path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>());
    wanted.len() == real.len() && wanted.iter().zip(real).all(|(wanted, real)| *wanted == "*" || *wanted == real)
}
