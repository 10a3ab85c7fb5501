//! Runs and function calls: accepted into Postgres, executed by whichever node claims them, and steered by callers.

mod calls;
mod conversion;
mod crawl_dispatch;
mod crawl_extraction;
mod crawler;
mod crawls;
mod disk_watch;
mod execute;
mod inputs;
mod journal;
mod page_reading;
mod passwords;
mod request;
mod run;
mod scrape;
mod service;
mod trial;
mod upkeep;
mod video;
mod webhooks;
mod worker;

pub use calls::CallOptions;
pub use conversion::NewFunction;
pub use crawls::{CrawlRequest, CrawledPage, MapRequest, SiteMap};
pub use request::RunRequest;
pub use run::Run;
pub use scrape::{ScrapeRequest, Scraped};
pub use service::{Limits, Origin, Runs};
pub use video::{HOW_TO_INSTALL_FFMPEG, ReplayMark};
