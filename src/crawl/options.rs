//! What a caller may ask of a crawl, besides what each page's scrape and session take.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::scope::{Scope, page_address};
use crate::error::{Error, Result, check_range};
use crate::types::web_url;

const MOST_PAGES: i32 = 100_000;

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CrawlOptions {
    /// In place of `url`: pages to read, whose links are followed only if `max_depth` says so.
    pub urls: Option<Vec<String>>,
    /// How many pages at most. Default 1,000.
    #[schema(minimum = 1, maximum = 100_000)]
    pub limit: Option<i32>,
    /// How many links away from the start. Default 10. A sitemap's pages are one away.
    #[schema(minimum = 0, maximum = 100)]
    pub max_depth: Option<i32>,
    /// The crawl ends once its results are this large. Default 1 GiB.
    #[schema(minimum = 1)]
    pub max_bytes: Option<i64>,
    /// Paths such as `/docs/*`. One with no `*` stands for all that begin with it.
    pub include: Option<Vec<String>>,
    pub exclude: Option<Vec<String>>,
    /// Whether robots.txt is followed. Default true.
    pub robots: Option<bool>,
    /// Whether the site's sitemaps are read. Default true.
    pub sitemaps: Option<bool>,
    /// For each host, over all of the project's crawls. Default 5, or less if robots.txt asks for that.
    #[schema(minimum = 0.001, maximum = 1000)]
    pub pages_per_second: Option<f64>,
    /// How many pages are read at once, over all nodes. Default 2.
    #[schema(minimum = 1, maximum = 32)]
    pub concurrency: Option<i32>,
    /// Gets `crawl.finished`.
    pub webhook_url: Option<String>,
}

impl CrawlOptions {
    /// Checks the options.
    pub fn starts(&self, url: Option<&String>) -> Result<Vec<String>> {
        check_range("limit", self.limit, 1..=MOST_PAGES)?;
        check_range("max_depth", self.max_depth, 0..=100)?;
        check_range("max_bytes", self.max_bytes, 1..=i64::MAX)?;
        check_range("pages_per_second", self.pages_per_second, 0.001..=1000.0)?;
        check_range("concurrency", self.concurrency, 1..=32)?;
        check_range("the number of urls", self.urls.as_ref().map(Vec::len), 1..=10_000)?;
        if url.is_some() == self.urls.is_some() {
            return Err(Error::invalid("give either `url` or `urls`"));
        }
        let starts = url.into_iter().chain(self.urls.iter().flatten()).map(|url| Ok(page_address(web_url(url)?)));
        let starts = Vec::from_iter(starts.collect::<Result<indexmap::IndexSet<_>>>()?);
        self.scope(&starts).map(|_| starts)
    }

    pub fn scope(&self, starts: &[String]) -> Result<Scope> {
        Scope::new(starts, self.include.as_deref().unwrap_or_default(), self.exclude.as_deref().unwrap_or_default())
    }

    pub fn limit(&self) -> i32 {
        self.limit.unwrap_or(self.urls.as_ref().map_or(0, |urls| urls.len() as i32).max(1000))
    }

    pub fn max_depth(&self) -> i32 {
        self.max_depth.unwrap_or(if self.urls.is_some() { 0 } else { 10 })
    }

    pub fn max_bytes(&self) -> i64 {
        self.max_bytes.unwrap_or(1 << 30)
    }

    pub fn gap(&self) -> Duration {
        Duration::from_secs_f64(1.0 / self.pages_per_second.unwrap_or(5.0))
    }
}
