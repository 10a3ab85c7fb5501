//! Which addresses a crawl takes, and what a site says of that in its robots.txt and sitemaps.

mod options;
mod scope;
mod site;
mod sitemap;

pub use options::CrawlOptions;
pub use scope::{Scope, page_address};
pub use site::SiteFiles;
