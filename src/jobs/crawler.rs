//! One browser's work on a crawl: it reads page after page of the frontier.

use std::time::Duration;

use tokio::time::Instant;
use url::{Position, Url};

use super::crawl_extraction::CrawlExtractor;
use super::crawls::{CrawlRequest, CrawledPage, site_files};
use super::page_reading::Opened;
use super::scrape::{Format, OneShot, Read, ScrapeRequest, Scraped, read_opened};
use super::service::Runs;
use crate::clock::retry_after;
use crate::crawl::{Scope, SiteFiles, page_address};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::CrawlId;
use crate::sessions::{LiveSession, Slot};
use crate::store::crawls::{Crawl, Lease};
use crate::store::runs::RunStatus;
use crate::types::{Action, Usage, web_url};

/// After these a browser is replaced, which keeps its memory flat and lets waiting work have its room.
const PAGES_PER_BROWSER: usize = 200;
const LONGEST_PAGE: Duration = Duration::from_secs(600);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);
const MOST_ATTEMPTS: i32 = 4;

#[derive(Default)]
struct Visited {
    scraped: Scraped,
    error: Option<Error>,
    links: Vec<String>,
    /// The other address that it redirected to.
    redirect: Option<String>,
}

enum Visit {
    Done(Box<Visited>),
    /// It is to be tried again.
    Later,
    /// The host is not to be asked for a while yet, which is no attempt.
    NotNow,
}

struct Crawler<'a> {
    runs: &'a Runs,
    crawl: Crawl,
    request: CrawlRequest,
    session: &'a LiveSession,
    scope: Scope,
    site: SiteFiles,
    extractor: Option<CrawlExtractor<'a>>,
}

impl Crawler<'_> {
    /// False if the host's turn is far off.
    async fn take_turn(&self, host: &str, gap: Duration) -> Result<bool> {
        while let Some(left) = self.runs.store.take_turn_at(&self.crawl.project_id, host, gap).await? {
            tokio::time::sleep(left.min(Duration::from_secs(5))).await;
            if left > Duration::from_secs(5) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A page that lacks what the request names, as an index does, comes with that error and is read for its links.
    async fn read(&self, url: &Url) -> Result<(Read, Option<Error>)> {
        let (session, own, since, mut opened) = (self.session, &self.request.scrape, Instant::now(), Opened::default());
        opened.after(session, &Action::Goto { url: url.to_string() }).await?;
        // Only the route has changed, so the page before it may still be showing.
        if url.fragment().is_some() && opened.status.is_none() && opened.file.is_none() {
            opened.after(session, &Action::Reload {}).await?;
        }
        opened.settle(session, since).await?;
        let needed = [Format::Links, Format::Metadata];
        let formats = own.formats.iter().flatten().copied().chain(needed).collect();
        let request = ScrapeRequest { url: Some(url.to_string()), formats: Some(formats), ..own.clone() };
        let is_narrowed = own.selector.is_some() || own.wait_for.is_some() || own.actions.is_some();
        match Box::pin(read_opened(session, &request, opened.clone(), since)).await {
            Err(error) if is_narrowed && !error.ends_browser() && !error.is_outage() => {
                let plain = ScrapeRequest { formats: Some(needed.into()), ..ScrapeRequest::default() };
                let mut page = Box::pin(read_opened(session, &plain, opened, since)).await?;
                page.document.markdown.clear();
                Ok((page, Some(error)))
            }
            page => Ok((page?, None)),
        }
    }

    /// Where the page's document came from, if not from `url`. A script that only changes the address is no redirect.
    async fn redirect_of(&self, url: &Url, page: &Read) -> Result<Option<Url>> {
        let other = |address: &str| {
            Url::parse(address).ok().filter(|other| other[..Position::AfterQuery] != url[..Position::AfterQuery])
        };
        match other(&page.document.url) {
            Some(_) if page.file.is_none() => {
                let loaded_from = self.session.page.observer.state().await?.loaded_from;
                Ok(other(&self.session.page.redactor.text(&loaded_from)))
            }
            shown => Ok(shown),
        }
    }

    /// The site is the one that a start leads to. The rules hold for where any other page leads.
    async fn admit(&mut self, redirect: &Url, lease: &Lease) -> Result<()> {
        if lease.depth == 0 {
            self.scope.add_site(redirect);
        } else if !self.scope.is_on_site(redirect) {
            return Err(Error::conflict(ErrorCode::NotAllowed, format!("it leads off the site, to {redirect}")));
        } else if self.scope.excludes(redirect) {
            return Err(Error::conflict(ErrorCode::NotAllowed, format!("it leads to {redirect}, which is excluded")));
        }
        self.site.permit(redirect).await.map(drop)
    }

    async fn visit(&mut self, lease: &Lease) -> Result<Visit> {
        let (url, options, session) = (web_url(&lease.url)?, self.request.crawl.clone(), self.session);
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let asked =
            self.site.permit(&url).await.map_err(|why| session.page.proxy().failure(&lease.url).unwrap_or(why))?;
        if !self.take_turn(host, options.gap().max(asked)).await? {
            return Ok(Visit::NotNow);
        }
        // Another browser may have found where the start leads.
        self.scope.add_site(&url);
        let (mut page, lack) = self.read(&url).await?;
        if matches!(page.status, Some(429 | 502..=504)) && lease.attempts < MOST_ATTEMPTS {
            let asked = session.page.network.log().header_from(&page.document.url, "retry-after");
            let pause =
                asked.as_deref().and_then(retry_after).unwrap_or(Duration::from_secs(1 << (lease.attempts - 1)));
            return self
                .runs
                .store
                .pause_host(&self.crawl.project_id, host, pause.min(LONGEST_PAUSE))
                .await
                .map(|()| Visit::Later);
        }
        if page.file.is_some() {
            self.runs.store.delete_files(&session.id).await?;
        }
        let redirect = self.redirect_of(&url, &page).await?;
        if let Some(redirect) = &redirect {
            self.admit(redirect, lease).await?;
        }
        let metadata = page.extras.metadata.iter().flatten().filter(|(name, _)| name.eq_ignore_ascii_case("robots"));
        let mut rules = metadata.flat_map(|(_, rules)| rules.split([',', ' ']));
        let forbids_links = rules.any(|rule| ["nofollow", "none"].iter().any(|name| rule.eq_ignore_ascii_case(name)));
        let links = page.extras.links.iter().flatten().map(|link| link.url.clone());
        let follows =
            options.max_depth() > 0 && page.status < Some(400) && !(forbids_links && options.robots != Some(false));
        let mut links = self.site.allowed(links.filter(|_| follows).collect::<Vec<_>>(), &self.scope).await;
        let mut unread_sitemaps = Vec::new();
        if lease.depth == 0 && options.max_depth() > 0 && options.sitemaps != Some(false) && options.urls.is_none() {
            let start = redirect.as_ref().unwrap_or(&url);
            let (mapped, unread) = self.site.sitemap_pages(start, &self.scope, options.limit() as usize).await;
            links.extend(mapped);
            unread_sitemaps = unread;
        }
        page.extras.links.take_if(|_| !self.request.scrape.wants(Format::Links));
        page.extras.metadata.take_if(|_| !self.request.scrape.wants(Format::Metadata));
        let mut usage = Usage::default();
        let extracted = match (page.refuse_error_page().and(lack.map_or(Ok(()), Err)), &mut self.extractor) {
            (Ok(()), Some(extractor)) => {
                extractor.extract(&page, self.crawl.recipe.clone(), &mut usage).await.map(Some)
            }
            (refusal, _) => refusal.map(|()| None),
        };
        let error = extracted.as_ref().err().cloned();
        let mut scraped = page.with(extracted.ok().flatten(), usage);
        scraped.missing.extend(unread_sitemaps);
        Ok(Visit::Done(Visited { scraped, error, links, redirect: redirect.map(page_address) }.into()))
    }

    /// Stores a page, and takes the next if `goes_on`.
    async fn store(&mut self, lease: &Lease, visited: Visited, goes_on: bool) -> Result<Option<Lease>> {
        let Visited { mut scraped, error, links, redirect } = visited;
        let (options, has_failed, calls) = (&self.request.crawl, error.is_some(), scraped.usage.model_calls);
        if scraped.url.is_empty() {
            scraped.url = lease.url.clone();
        }
        let page =
            CrawledPage { requested_url: lease.url.clone(), depth: lease.depth, error: error.map(Into::into), scraped };
        let (result, mut locked) = (serde_json::to_string(&page)?, self.runs.store.lock_crawl(&self.crawl.id).await?);
        if locked.row.status.is_final() {
            return Ok(None);
        }
        // A page is given once, however many addresses lead to it. Each that failed or was asked for by name is told.
        let is_first = match redirect {
            Some(reached) => locked.claim_address(&reached).await? || has_failed || lease.depth == 0,
            None => true,
        };
        if locked.put_page(&lease.url, Some(&*result).filter(|_| is_first), has_failed).await? && !links.is_empty() {
            locked
                .add_pages(&links, lease.depth + 1, if lease.depth < options.max_depth() { options.limit() } else { 0 })
                .await?;
        }
        let row = &mut locked.row;
        row.model_calls += calls as i64;
        let learned = self.extractor.as_mut().and_then(|extractor| extractor.learned.take());
        row.recipe = learned.map(serde_json::to_value).transpose()?.or(row.recipe.take());
        let (is_done, is_full) = (row.pages_done >= row.pages_found, row.bytes >= options.max_bytes());
        if is_done || is_full {
            row.limited_by = (!is_done).then(|| "max_bytes".into()).or(row.limited_by.take());
            let error = page.error.filter(|_| row.pages_failed == row.pages_done);
            locked.finish(if error.is_some() { RunStatus::Failed } else { RunStatus::Succeeded }, error).await?;
        }
        let next = if goes_on { locked.lease(&self.runs.node.id(), LONGEST_PAGE * 2).await? } else { None };
        self.crawl = locked.commit().await?;
        Ok(next)
    }

    /// Others may be about to find more pages.
    async fn lease_soon(&mut self) -> Result<Option<Lease>> {
        let mut changes = self.runs.wakeups.subscribe(self.crawl.id.as_str());
        for _ in 0..3 {
            changes.wait().await;
            if let Some((crawl, lease)) = self.runs.lease_page(&self.crawl.id).await? {
                self.crawl = crawl;
                return Ok(Some(lease));
            }
            if self.runs.store.crawl(&self.crawl.project_id, &self.crawl.id).await?.status.is_final() {
                break;
            }
        }
        Ok(None)
    }

    /// `held` is the page that is leased, if any.
    async fn work(&mut self, held: &mut Option<Lease>) -> Result<()> {
        let (store, id, mut left) = (&self.runs.store, self.crawl.id.clone(), PAGES_PER_BROWSER);
        while let Some(lease) = held.as_ref().filter(|_| !self.runs.is_draining()) {
            let too_long = |_| Error::conflict(ErrorCode::Timeout, "the page took more than ten minutes");
            let visit = match lease.attempts > MOST_ATTEMPTS {
                true => Err(Error::conflict(ErrorCode::Interrupted, "each node that began on this page stopped")),
                false => {
                    tokio::time::timeout(LONGEST_PAGE, Box::pin(self.visit(lease))).await.map_err(too_long).flatten()
                }
            };
            left = left.saturating_sub(1);
            let goes_on = left > 0 && self.session.page.is_alive();
            let may_pass = |error: &Error| {
                matches!(error.code, ErrorCode::BrowserCrashed | ErrorCode::NavigationFailed) && lease.attempts < 2
            };
            *held = match visit {
                Err(error) if error.is_outage() || self.runs.is_draining() => {
                    return Err(error);
                }
                Ok(Visit::Done(visited)) => self.store(lease, *visited, goes_on).await?,
                Err(error) if !may_pass(&error) => {
                    self.store(lease, Visited { error: Some(error), ..Visited::default() }, goes_on).await?
                }
                other => {
                    store.release_page(&id, &lease.url, !matches!(other, Ok(Visit::NotNow))).await?;
                    if goes_on { self.runs.lease_page(&id).await?.map(|(_, lease)| lease) } else { None }
                }
            };
            if held.is_none() && goes_on && !self.crawl.status.is_final() {
                *held = self.lease_soon().await?;
            }
        }
        Ok(())
    }
}

impl Runs {
    pub(super) async fn lease_page(&self, id: &CrawlId) -> Result<Option<(Crawl, Lease)>> {
        let mut locked = self.store.lock_crawl(id).await?;
        let Some(lease) = locked.lease(&self.node.id(), LONGEST_PAGE * 2).await? else { return Ok(None) };
        Ok(Some((locked.commit().await?, lease)))
    }

    async fn crawl_in(&self, slot: Slot, crawl: Crawl, held: &mut Option<Lease>) -> Result<()> {
        let mut request: CrawlRequest = serde_json::from_value(crawl.request.clone())?;
        if let Some(sealed) = &crawl.sealed {
            (request.session.proxy, request.session.headers) =
                self.sessions.vaults.open(crawl.project_id.as_str(), sealed)?;
        }
        let OneShot(session) = &OneShot(self.sessions.open_in(slot, &crawl.project_id, request.session.clone()).await?);
        session.page.load_extensions().await?;
        let (_in_use, _turn) = (session.in_use(), session.take_turn().await);
        if !request.scrape.wants(Format::Screenshot) && !request.scrape.wants(Format::Images) {
            session.page.interceptor.skip_media().await?;
        }
        let scope = request.crawl.scope(&request.crawl.starts(request.scrape.url.as_ref())?)?;
        let (site, extractor) = (site_files(session, &request.crawl)?, self.extractor(&request.scrape)?);
        let extractor = extractor.map(|extractor| CrawlExtractor { session, extractor, learned: None });
        Crawler { runs: self, crawl, request, session, scope, site, extractor }.work(held).await
    }

    /// An error that no other attempt would be spared, such as a profile that is gone, ends the crawl.
    pub(super) async fn crawl_with(&self, slot: Slot, crawl: Crawl, lease: Lease) -> Result<()> {
        let (id, mut held) = (crawl.id.clone(), Some(lease));
        let ending = self.crawl_in(slot, crawl, &mut held).await;
        let is_lasting = |error: &Error| !error.is_outage() && !self.is_draining();
        let error = ending.err().filter(is_lasting);
        if let Some(lease) = &held {
            crate::store::patiently(|| self.store.release_page(&id, &lease.url, error.is_some())).await?;
        }
        if let Some(error) = error.filter(|_| held.is_some_and(|lease| lease.attempts > 1)) {
            let mut locked = self.store.lock_crawl(&id).await?;
            if !locked.row.status.is_final() {
                locked.finish(RunStatus::Failed, Some(error.into())).await?;
            }
            locked.commit().await?;
        }
        Ok(())
    }
}
