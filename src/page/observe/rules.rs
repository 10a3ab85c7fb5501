//! Learning where on a page values are, and reading them from there.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::error::Result;
use crate::json::drop_nulls;
use crate::page::deadline::{REPLAY_PATIENCE, WHOLE_PAGE};
use crate::page::engine::Engine;
use crate::types::{Learned, Locale, Rule, Survey, Written};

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
        let has_rows = |value: &Value| value.is_array();
        if (has_rows(output) || output.as_object().is_some_and(|fields| fields.values().any(has_rows)))
            && let Ok(Survey { list: Some(list), has_pager, .. }) = self.survey(&[], None).await
        {
            learned.push(Learned::List { list, has_pager });
        }
        learned
    }

    /// The list that the rules read. With none it is the page's largest, around which stood `surroundings`.
    pub async fn survey(&self, rules: &[Written<Rule>], surroundings: Option<&[String]>) -> Result<Survey> {
        let mut options = json!({"rules": rules, "surroundings": surroundings});
        drop_nulls(&mut options);
        let mut found: Value = self.0.tabs.in_time(WHOLE_PAGE, self.0.call_main("surveyRead", options)).await?;
        self.0.redactor().json(&mut found);
        Ok(serde_json::from_value(found)?)
    }

    /// With no language, it has only the months' names in the common ones.
    pub async fn locale_of(&self, language: &str) -> Result<Arc<Locale>> {
        // Loading each language's months takes the browser longer than a whole step does.
        static KNOWN: LazyLock<Mutex<HashMap<String, Arc<Locale>>>> = LazyLock::new(Mutex::default);
        if let Some(locale) = KNOWN.lock().await.get(language) {
            return Ok(locale.clone());
        }
        let asking = self.0.call_main("localeOf", json!({"language": language}));
        let locale: Arc<Locale> = self.0.tabs.in_time(WHOLE_PAGE, asking).await?;
        KNOWN.lock().await.insert(language.into(), locale.clone());
        Ok(locale)
    }

    /// How the page's language writes values, and whether the page offers more rows. One that is stuck says neither.
    pub async fn conventions(&self) -> Result<(Option<Arc<Locale>>, bool)> {
        let asking = self.0.tabs.in_time(WHOLE_PAGE, async {
            let (language, has_next): (String, bool) = self.0.call_main("conventions", ()).await?;
            Ok((Some(self.locale_of(&language).await?), has_next))
        });
        asking.await.or_else(|error| if error.ends_browser() { Err(error) } else { Ok((None, false)) })
    }

    pub async fn read(&self, rules: &[Written<Rule>]) -> Result<Readout> {
        let reading = self.0.call_main::<Value>("readByRules", json!({"rules": rules}));
        let mut readout =
            self.0.tabs.in_time(WHOLE_PAGE, reading).await.map_err(|error| self.0.redactor().error(error))?;
        self.0.redactor().json(&mut readout);
        Ok(serde_json::from_value(readout)?)
    }
}
