//! Conditions that a caller sets on the last page, and that code checks.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::page::Page;

/// A run succeeds only if all that are given hold. Text is compared without case or spacing.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    pub url_contains: Option<String>,
    /// A regular expression.
    pub url_matches: Option<String>,
    /// Whole words that the page shows.
    pub text: Option<String>,
    /// Text that the page does not show.
    pub no_text: Option<String>,
}

impl Expect {
    fn pattern(&self) -> Result<Option<regex::Regex>> {
        let compiled = self.url_matches.as_deref().map(regex::Regex::new).transpose();
        compiled.map_err(|why| Error::invalid(format!("`expect.url_matches` is not a regular expression: {why}")))
    }

    pub fn check(&self) -> Result<()> {
        let mut given = [&self.url_contains, &self.url_matches, &self.text, &self.no_text].into_iter().flatten();
        if given.any(|condition| condition.trim().is_empty()) {
            return Err(Error::invalid("a condition in `expect` is empty, and would prove nothing"));
        }
        self.pattern().map(drop)
    }

    /// The conditions that do not hold, in words.
    pub async fn unmet(&self, page: &Page) -> Result<Vec<String>> {
        let (url, mut unmet) = (page.url(), Vec::new());
        unmet.extend(
            self.url_contains
                .iter()
                .filter(|part| !url.contains(*part))
                .map(|part| format!("the URL does not contain {part:?}")),
        );
        unmet.extend(
            self.pattern()?
                .filter(|pattern| !pattern.is_match(&url))
                .map(|pattern| format!("the URL does not match {pattern}")),
        );
        for (text, wanted) in [(&self.text, true), (&self.no_text, false)] {
            let Some(text) = text else { continue };
            match page.observer.shows(text, wanted).await {
                Ok(shown) if shown == wanted => {}
                Ok(shown) => unmet.push(format!("the page {} {text:?}", if shown { "shows" } else { "does not show" })),
                Err(error) => unmet.push(format!("the page could not be searched for {text:?}: {error}")),
            }
        }
        Ok(unmet)
    }
}
