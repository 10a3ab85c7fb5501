//! Rules, which say where on a page an output's values are. The in-page code learns and applies them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::list::{KnownList, Pick};
use super::written::{Parse, Written};
use crate::error::{Error, Result};
use crate::json::convert;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// The JSON pointer of the part of the output that it gives.
    pub at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<FieldRule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<ListRule>,
    /// A template, for an output that repeats an input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueType {
    String,
    Number,
    Boolean,
    /// Given as `2027-03-26`.
    Date,
}

/// What an empty or missing value gives.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    Null,
    Absent,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FieldRule {
    pub r#type: ValueType,
    /// `text`, or the name of an attribute.
    pub from: String,
    /// Words around the value. Any number in them may change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The decimal mark, if the example showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<String>,
    /// The order of a date in numbers, if the example showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day_first: Option<bool>,
    /// The header of its column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The text of a cell in its row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<String>,
    /// The text just before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<Missing>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ListRule {
    /// The selector of the rows. Without it, they are those of the table with these columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub items: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// By key, in the output's order. The key "" means that each row is one value.
    pub fields: IndexMap<String, FieldRule>,
    /// Whether only one page of the list is wanted.
    #[serde(default)]
    pub paged: bool,
    /// Lines by which the page says that there are no rows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub empty: Vec<String>,
    /// The page's other text, which tells no rows from rows in new markup.
    pub surroundings: Vec<String>,
    /// The kinds of element that stood among the rows.
    #[serde(default)]
    pub between: Vec<String>,
}

impl Rule {
    /// The texts that it copied from the page, which may hold an input's value.
    pub fn page_texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let (fields, surroundings) = self.list.as_mut().map(|list| (&mut list.fields, &mut list.surroundings)).unzip();
        let fields = self.value.iter_mut().chain(fields.into_iter().flat_map(IndexMap::values_mut));
        let texts = fields.flat_map(|field| [&mut field.row, &mut field.label, &mut field.before, &mut field.after]);
        texts.flatten().chain(surroundings.into_iter().flatten())
    }
}

impl Written<Rule> {
    /// Also of a stored rule that the in-page code can follow though it would not be accepted today.
    pub fn at(&self) -> &str {
        self.json()["at"].as_str().unwrap_or_default()
    }
}

impl Parse for Rule {
    fn parse(json: &Value) -> Result<Self> {
        let rule: Self = convert(json.clone())?;
        let has_source = rule.value.is_some() || rule.list.is_some() || rule.input.is_some();
        if !has_source || !(rule.at.is_empty() || rule.at.starts_with('/')) {
            return Err(Error::invalid("a rule has a pointer `at`, and a `value` or a `list`"));
        }
        Ok(rule)
    }
}

/// What a run found out about a page while its values were on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Learned {
    Rule(Box<Rule>),
    Pick(Box<Pick>),
    /// A list that code went through, that one box ticked, or that values were taken from.
    List {
        list: KnownList,
        /// Whether a replay can follow its pager with no help.
        has_pager: bool,
    },
    /// A rule that redaction has made unusable.
    Unusable(Value),
}
