//! What calls of a model have cost.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub model_calls: u64,
    /// Cached tokens included.
    pub input_tokens: u64,
    /// Reasoning tokens included.
    pub output_tokens: u64,
    pub total_tokens: u64,
    /// The input tokens that were read from the provider's cache.
    pub cached_tokens: u64,
    pub cache_write_tokens: u64,
    #[serde(default)]
    #[schema(required)]
    pub reasoning_tokens: u64,
    /// By the operator's prices, or as the provider stated it. Null unless that is known for every call.
    #[schema(required)]
    pub cost: Option<f64>,
    /// True if the provider gave no counts, and four characters were taken as one token.
    pub estimated: bool,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.cost = match (self.model_calls, other.model_calls) {
            (_, 0) => self.cost,
            (0, _) => other.cost,
            _ => self.cost.zip(other.cost).map(|(ours, theirs)| ours + theirs),
        };
        self.reasoning_tokens += other.reasoning_tokens;
        self.model_calls += other.model_calls;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.total_tokens += other.total_tokens;
        self.cached_tokens += other.cached_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
        self.estimated |= other.estimated;
    }
}
