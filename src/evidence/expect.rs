//! Conditions that a caller sets on the last page and on what was sent, and that code checks.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::page::{Order, Page};
use crate::types::RequestPattern;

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
    /// A write of the run that a site accepted, named as in `safe_requests`: `POST /orders*`.
    pub write: Option<String>,
}

impl Expect {
    fn pattern(&self) -> Result<Option<regex::Regex>> {
        let compiled = self.url_matches.as_deref().map(regex::Regex::new).transpose();
        compiled.map_err(|why| Error::invalid(format!("`expect.url_matches` is not a regular expression: {why}")))
    }

    fn wanted_write(&self) -> Result<Option<RequestPattern>> {
        let parsed = self.write.clone().map(RequestPattern::try_from).transpose();
        parsed.map_err(|why| Error::invalid(format!("`expect.write`: {why}")))
    }

    pub fn check(&self) -> Result<()> {
        let mut given = [&self.url_contains, &self.url_matches, &self.text, &self.no_text].into_iter().flatten();
        if given.any(|condition| condition.trim().is_empty()) {
            return Err(Error::invalid("a condition in `expect` is empty, and would prove nothing"));
        }
        self.wanted_write().and(self.pattern()).map(drop)
    }

    /// The conditions that do not hold, in words.
    pub async fn unmet(&self, page: &Page, first_request: Order) -> Result<Vec<String>> {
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
        let is_missing = |wanted: &RequestPattern| !page.network.log().has_accepted(first_request, wanted);
        let missing = self.wanted_write()?.filter(is_missing).map(String::from);
        unmet.extend(missing.map(|wanted| format!("no site has accepted a write like {wanted:?}")));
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
