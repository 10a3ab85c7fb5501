//! Extracting from a crawl's pages by what worked on an earlier one, so that the model is asked once.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scrape::Read;
use crate::error::Result;
use crate::evidence::Claim;
use crate::extraction::{Extracted, Extractor};
use crate::json::place_at;
use crate::sessions::LiveSession;
use crate::trace::Span;
use crate::types::{Learned, Rule, Selection, Usage, Written};

/// How an earlier page's output was read with no model.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recipe {
    Function(String),
    Rules(Vec<Written<Rule>>),
}

pub struct CrawlExtractor<'a> {
    pub session: &'a LiveSession,
    pub extractor: Extractor,
    /// Until it has been stored with the crawl.
    pub learned: Option<Recipe>,
}

impl CrawlExtractor<'_> {
    async fn by_rules(&self, rules: &[Written<Rule>], page: &Read) -> Option<Extracted> {
        let (values, mut claim) =
            (self.session.page.rules.read(rules).await.ok()?.values, Claim { is_by_rules: true, ..Claim::default() });
        rules.iter().zip(values).for_each(|(rule, value)| *place_at(&mut claim.output, rule.at()) = value);
        let has_empty_list = claim.output.to_string().contains("[]");
        self.extractor
            .check(&page.ledger, claim, Vec::new())
            .await
            .ok()
            .filter(|found| found.is_verified() && !has_empty_list)
    }

    /// Rules, if they give all of the output. One that picks a row by its text fits no other page.
    async fn learn(&self, extracted: &Extracted) -> Option<Recipe> {
        let learned = self.session.page.rules.learn(&extracted.output, "").await.into_iter();
        let rules = learned.filter_map(|learned| if let Learned::Rule(rule) = learned { Some(*rule) } else { None });
        let is_general = |rule: &Rule| {
            rule.value.as_ref().is_none_or(|value| value.row.is_none())
                && (rule.list.is_none()
                    || self.extractor.instructions.is_none()
                    || extracted.selection == Some(Selection::All))
        };
        let (rules, mut output): (Vec<_>, _) = (rules.filter(is_general).map(Written::of).collect(), Value::Null);
        let values = self.session.page.rules.read(&rules).await.ok()?.values;
        rules.iter().zip(values).for_each(|(rule, value)| *place_at(&mut output, rule.at()) = value);
        (output == extracted.output).then_some(Recipe::Rules(rules))
    }

    /// `recipe` is the crawl's stored one.
    pub async fn extract(&mut self, page: &Read, recipe: Option<Value>, usage: &mut Usage) -> Result<Extracted> {
        let recipe = recipe.map(serde_json::from_value).transpose()?;
        let function = match &recipe {
            Some(Recipe::Rules(rules))
                if page.file.is_none()
                    && let Some(found) = self.by_rules(rules, page).await =>
            {
                return Ok(found);
            }
            Some(Recipe::Function(function)) => Some(&**function),
            _ => None,
        };
        let trace = Span::root("scrape", "CHAIN", None, self.session.id.as_str());
        let extracted = self.extractor.extract(&page.document, &page.ledger, function, &trace, usage).await?;
        if extracted.is_verified() && usage.model_calls > 0 {
            self.learned = match extracted.function.clone() {
                Some(function) => Some(Recipe::Function(function)),
                None if page.file.is_none() => self.learn(&extracted).await,
                None => None,
            };
        }
        Ok(extracted)
    }
}
