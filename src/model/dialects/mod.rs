//! The subsets of JSON Schema that providers take. Each allows at least what it was made from.

mod gemini;
mod strict;

use serde_json::Value;

#[derive(Clone, Copy)]
pub enum Dialect {
    Plain,
    Strict,
    Gemini,
}

pub struct Schema {
    pub json: Value,
    /// Whether it keeps to OpenAI's strict subset, and is to be enforced.
    pub is_strict: bool,
}

impl Dialect {
    pub fn write(self, schema: &Value) -> Schema {
        let (json, is_strict) = match self {
            Self::Strict if let Some(strict) = strict::rewrite(schema) => (strict, true),
            Self::Gemini => (gemini::rewrite(schema), false),
            Self::Plain | Self::Strict => (schema.clone(), false),
        };
        Schema { json, is_strict }
    }
}
