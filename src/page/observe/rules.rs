//! Learning where on a page values are, and reading them from there.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::page::deadline::{REPLAY_PATIENCE, WHOLE_PAGE};
use crate::page::engine::Engine;
use crate::types::{Learned, Rule, Written};

/// What rules read: a value for each, and the texts that they came from.
#[derive(Deserialize)]
pub struct Readout {
    pub values: Vec<Value>,
    pub shown: Vec<String>,
}

pub struct RuleReader(pub(in crate::page) Arc<Engine>);

impl RuleReader {
    /// Rules that give back the parts of `output` that the page shows. `at` is its JSON pointer.
    pub async fn learn(&self, output: &Value, at: &str) -> Vec<Learned> {
        let learning = self.0.call_main::<Value>("learnRules", json!({"output": output, "at": at}));
        let mut rules = self.0.tabs.in_time(REPLAY_PATIENCE, learning).await.unwrap_or_default();
        self.0.redactor().json(&mut rules);
        let mut learned: Vec<Learned> = serde_json::from_value(rules).unwrap_or_default();
        learned.extend(self.offers_more_rows().await.ok().map(|more_rows| Learned::Paging { more_rows }));
        learned
    }

    /// Whether the page has a control that looks like the way to more rows.
    pub async fn offers_more_rows(&self) -> Result<bool> {
        self.0.tabs.in_time(WHOLE_PAGE, self.0.call_main("offersMoreRows", ())).await
    }

    pub async fn read(&self, rules: &[Written<Rule>]) -> Result<Readout> {
        let reading = self.0.call_main::<Value>("readByRules", json!({"rules": rules}));
        let mut readout =
            self.0.tabs.in_time(WHOLE_PAGE, reading).await.map_err(|error| self.0.redactor().error(error))?;
        self.0.redactor().json(&mut readout);
        Ok(serde_json::from_value(readout)?)
    }
}
