//! Accepting crawls, following them, and mapping a site.

use std::sync::Arc;
use std::time::Duration;

use futures::Stream;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::scrape::{Format, OneShot, ScrapeRequest, Scraped, read};
use super::service::{Origin, Runs};
use super::webhooks::TLS;
use crate::crawl::{CrawlOptions, SiteFiles};
use crate::error::{Error, ErrorCode, Failure, Result};
use crate::ids::{CrawlId, ProjectId};
use crate::sessions::{LONGEST_SESSION_SECONDS, LiveSession, SessionOptions};
use crate::store::crawls::{Crawl, NewCrawl};
use crate::store::runs::RunStatus;
use crate::types::web_url;

/// All that a crawl was asked for.
#[derive(Serialize, Deserialize)]
pub struct CrawlRequest {
    pub crawl: CrawlOptions,
    pub scrape: ScrapeRequest,
    pub session: SessionOptions,
}

/// A scrape's result, its error, or both if the site answered with an error status.
#[derive(Serialize, ToSchema)]
pub struct CrawledPage {
    /// The address that was asked for. `url` is where that led.
    pub requested_url: String,
    pub depth: i32,
    pub error: Option<Failure>,
    #[serde(flatten)]
    pub scraped: Scraped,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MapRequest {
    pub url: String,
    /// Default 1,000.
    #[schema(minimum = 1, maximum = 100_000)]
    pub limit: Option<i32>,
    /// Paths such as `/docs/*`.
    pub include: Option<Vec<String>>,
    pub exclude: Option<Vec<String>>,
    /// Whether robots.txt is followed. Default true.
    pub robots: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct SiteMap {
    /// The page itself, those that it links to, and those of the site's sitemaps.
    pub urls: Vec<String>,
    /// Whether there were more than `limit`.
    pub truncated: bool,
    /// The sitemaps that could not be read, and why.
    pub missing: Vec<String>,
}

pub(super) fn site_files(session: &LiveSession, options: &CrawlOptions) -> Result<SiteFiles> {
    SiteFiles::new(
        session.page.proxy().addresses()[0],
        TLS.clone().map_err(Error::internal)?,
        options.robots != Some(false),
    )
}

impl Runs {
    pub async fn start_crawl(&self, project: &ProjectId, mut request: CrawlRequest, origin: Origin) -> Result<Crawl> {
        let CrawlRequest { crawl, scrape, session } = &mut request;
        let starts = crawl.starts(scrape.url.as_ref())?;
        if scrape.file_id.is_some() {
            return Err(Error::invalid("a crawl has no files; `file_id` is for a scrape in a session"));
        }
        self.extractor(scrape)?;
        self.check_webhook(crawl.webhook_url.as_deref()).await?;
        session.read_only.get_or_insert(true);
        session.max_duration_seconds.get_or_insert(LONGEST_SESSION_SECONDS);
        let settings = session.settings()?;
        if let Some(vault) = &settings.vault_id {
            self.store.vault(project, vault).await?;
        }
        if let Some(profile) = &settings.profile_id {
            self.store.profile(project, profile).await?;
        }
        let credentials = (session.proxy.take(), session.headers.take());
        let has_credentials = credentials.0.is_some() || credentials.1.is_some();
        let sealed = has_credentials.then(|| self.sessions.vaults.seal(project.as_str(), &credentials)).transpose()?;
        let mut shown = json!(request);
        shown
            .as_object_mut()
            .into_iter()
            .flat_map(|parts| parts.values_mut())
            .for_each(|part| *part = crate::json::without_nulls(part.take()));
        let (options, request_key) = (&request.crawl, origin.request_key);
        let (webhook_url, concurrency) = (options.webhook_url.as_deref(), options.concurrency.unwrap_or(2));
        let mut new = self
            .store
            .add_crawl(NewCrawl { project, request: shown, sealed, request_key, webhook_url, concurrency })
            .await?;
        if new.row.pages_found == 0 {
            new.add_pages(&starts, 0, options.limit()).await?;
        }
        new.commit().await
    }

    pub async fn wait_for_crawl(&self, project: &ProjectId, id: &CrawlId, patience: Duration) -> Result<Crawl> {
        let (mut changes, deadline) = (self.wakeups.subscribe(id.as_str()), tokio::time::Instant::now() + patience);
        loop {
            let crawl = self.store.crawl(project, id).await?;
            if crawl.status.is_final() || tokio::time::timeout_at(deadline, changes.wait()).await.is_err() {
                return Ok(crawl);
            }
        }
    }

    /// Its pages so far stay.
    pub async fn cancel_crawl(&self, project: &ProjectId, id: &CrawlId) -> Result<Crawl> {
        self.store.crawl(project, id).await?;
        let mut crawl = self.store.lock_crawl(id).await?;
        if !crawl.row.status.is_final() {
            crawl
                .finish(
                    RunStatus::Cancelled,
                    Some(Error::conflict(ErrorCode::Cancelled, "the crawl was cancelled").into()),
                )
                .await?;
        }
        crawl.commit().await
    }

    /// Each page after the one numbered `after`, as JSON. If it `follows`, it goes on until the crawl has ended.
    pub fn crawled(
        self: Arc<Self>,
        project: ProjectId,
        id: CrawlId,
        mut after: i32,
        follows: bool,
    ) -> impl Stream<Item = Result<(i32, String)>> {
        async_stream::try_stream! {
            let mut changes = self.wakeups.subscribe(id.as_str());
            loop {
                let has_ended = !follows || self.store.crawl(&project, &id).await?.status.is_final();
                let pages = self.store.crawled_pages(&id, after, 20).await?;
                match pages.last() {
                    Some((number, _)) => after = *number,
                    None if has_ended => break,
                    None => changes.wait().await,
                }
                for page in pages {
                    yield page;
                }
            }
        }
    }

    pub async fn map_site(
        &self,
        project: &ProjectId,
        MapRequest { url, limit, include, exclude, robots }: MapRequest,
    ) -> Result<SiteMap> {
        let options = CrawlOptions { limit, include, exclude, robots, ..CrawlOptions::default() };
        let (mut starts, limit) = (options.starts(Some(&url))?, options.limit() as usize);
        let session = SessionOptions { read_only: Some(true), ..SessionOptions::default() };
        let OneShot(session) = &OneShot(self.sessions.open(project, session).await?);
        let (mut site, _in_use) = (site_files(session, &options)?, session.in_use());
        self.policy.resolve_url(&web_url(&url)?).await?;
        site.permit(&web_url(&url)?).await?;
        session.page.interceptor.skip_media().await?;
        let request = ScrapeRequest { url: Some(url), formats: Some(vec![Format::Links]), ..ScrapeRequest::default() };
        let page = Box::pin(read(session, &request)).await?;
        page.refuse_error_page()?;
        starts.push(page.document.url.clone());
        let scope = options.scope(&starts)?;
        let links = page.extras.links.into_iter().flatten().map(|link| link.url);
        let (mapped, missing) = site.sitemap_pages(&web_url(&page.document.url)?, &scope, limit).await;
        let urls = site.allowed([page.document.url].into_iter().chain(links).chain(mapped), &scope).await;
        Ok(SiteMap { truncated: urls.len() > limit, urls: urls.into_iter().take(limit).collect(), missing })
    }
}
