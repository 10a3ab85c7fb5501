//! A caller's own function, which a model may call.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::error::{Error, Result, check_range};
use crate::schema::OutputSchema;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    /// Letters, digits, `_` and `-`.
    pub name: String,
    /// Tells the model what it does, and when to use it.
    pub description: Option<String>,
    /// A JSON Schema of its input. By default it takes none.
    pub parameters: Option<Value>,
}

impl Tool {
    /// Also checks the tool.
    pub fn schema(&self) -> Result<OutputSchema> {
        let is_name = self.name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        if !is_name || !(1..=64).contains(&self.name.len()) {
            return Err(Error::invalid(format!(
                "the tool {:?} must be named with 1 to 64 letters, digits, _ or -",
                self.name
            )));
        }
        check_range("the length of a tool's description", self.description.as_ref().map(String::len), 0..=4000)?;
        let parameters = self.parameters.clone().unwrap_or_else(|| json!({"type": "object", "properties": {}}));
        OutputSchema::compile(&parameters).map_err(|error| {
            Error::invalid(
                error.message.replace("`response_format`", &format!("`parameters` of the tool {:?}", self.name)),
            )
        })
    }
}
