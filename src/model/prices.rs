//! What the operator says that models cost.

use std::collections::HashMap;

use serde::Deserialize;

use crate::types::Usage;

/// For a million tokens.
#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: f64,
    output: f64,
    /// These two are by default as `input`.
    cached: Option<f64>,
    cache_write: Option<f64>,
}

impl Price {
    pub fn of(&self, usage: &Usage) -> f64 {
        let fresh = usage.input_tokens.saturating_sub(usage.cached_tokens + usage.cache_write_tokens);
        let parts = [
            (fresh, self.input),
            (usage.cached_tokens, self.cached.unwrap_or(self.input)),
            (usage.cache_write_tokens, self.cache_write.unwrap_or(self.input)),
            (usage.output_tokens, self.output),
        ];
        parts.into_iter().map(|(tokens, price)| tokens as f64 * price).sum::<f64>() / 1e6
    }
}

/// By the model's full name, in lower case.
pub fn parse(json: &str) -> anyhow::Result<HashMap<String, Price>> {
    let prices: HashMap<String, Price> = crate::json::parse(json)?;
    let is_sound = |own: &Price| {
        [Some(own.input), Some(own.output), own.cached, own.cache_write].iter().flatten().all(|price| *price >= 0.0)
    };
    anyhow::ensure!(prices.values().all(is_sound), "a price is below zero");
    Ok(prices.into_iter().map(|(name, price)| (name.trim().to_lowercase(), price)).collect())
}
