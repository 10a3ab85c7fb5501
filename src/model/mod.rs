//! Language models: one prompt in, one JSON object out, whoever provides them.

mod anthropic;
mod call;
mod chat;
mod providers;
mod recover;
mod strict;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

pub use call::Model;
pub use providers::{ModelSettings, Models, OutputMode};
pub use recover::json_objects;

/// Every prompt is fresh. `system` and `schema` stay the same through a run, so that providers can cache them.
pub struct Prompt {
    /// `step`, `plan` or `extract`.
    pub name: &'static str,
    pub system: String,
    pub user: String,
    pub jpeg: Option<Vec<u8>>,
    /// The shape of the reply, with no `$ref`.
    pub schema: Value,
}

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub usage: Usage,
    pub finish_reason: String,
    /// Whether the model ran out of tokens. Nothing in such a reply may be used.
    pub truncated: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub model_calls: u64,
    /// Cached tokens included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
    /// The input tokens that were read from the provider's cache.
    pub cached_tokens: u64,
    pub cache_write_tokens: u64,
    /// True if the provider gave no counts, and four characters were taken as one token.
    pub estimated: bool,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.model_calls += other.model_calls;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.total_tokens += other.total_tokens;
        self.cached_tokens += other.cached_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
        self.estimated |= other.estimated;
    }
}

/// A count from a provider, kept small enough that sums cannot overflow.
fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default().min(u32::MAX.into())
}
