//! A site's robots.txt and sitemaps, fetched through a browser's own proxy so that its rules hold for them too.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use mime_guess::Mime;
use texting_robots::Robot;
use url::Url;

use super::scope::Scope;
use super::sitemap::{LARGEST_SITEMAP, Sitemap};
use crate::error::{Error, ErrorCode, Result};
use crate::text::with_causes;

/// The limit that its standard sets.
const LARGEST_ROBOTS: usize = 500 << 10;
const MOST_SITEMAPS: usize = 2000;
const MOST_FAILED_SITEMAPS: usize = 10;
const TIME_FOR_SITEMAPS: Duration = Duration::from_secs(120);
const MOST_NON_PAGES: usize = 100;
const LONGEST_DELAY: f32 = 300.0;

pub struct SiteFiles {
    client: reqwest::Client,
    /// By origin.
    robots: HashMap<String, Option<Robot>>,
    follows_robots: bool,
    /// Whether the addresses with one folder and ending are pages.
    kinds: HashMap<(String, Mime), bool>,
    /// For each ending, how often the site was asked and gave no page.
    non_pages: HashMap<Mime, usize>,
}

/// Pictures, media, programs and archives are no pages.
fn is_asset(kind: &Mime) -> bool {
    matches!(kind.type_().as_str(), "image" | "audio" | "video" | "font")
        || ["zip", "gzip", "x-tar", "css", "javascript", "octet-stream"].contains(&kind.subtype().as_str())
}

impl SiteFiles {
    pub fn new(proxy: SocketAddr, tls: rustls::ClientConfig, follows_robots: bool) -> Result<Self> {
        let proxy = reqwest::Proxy::all(format!("socks5h://{proxy}")).map_err(Error::internal)?;
        let client =
            reqwest::Client::builder().tls_backend_preconfigured(tls).proxy(proxy).timeout(Duration::from_secs(30));
        let client =
            client.user_agent(concat!("Errand/", env!("CARGO_PKG_VERSION"))).build().map_err(Error::internal)?;
        Ok(Self { client, robots: HashMap::new(), follows_robots, kinds: HashMap::new(), non_pages: HashMap::new() })
    }

    /// Up to about `largest` bytes, or nothing if the site has no such file.
    async fn fetch(&self, url: &str, largest: usize) -> Result<Option<Vec<u8>>> {
        let failed =
            |why: String| Error::upstream(ErrorCode::NavigationFailed, format!("{url} could not be read: {why}"));
        let (mut answer, mut bytes) =
            (self.client.get(url).send().await.map_err(|why| failed(with_causes(&why)))?, Vec::new());
        match answer.status().as_u16() {
            status @ (429 | 500..) => return Err(failed(format!("it answered {status}"))),
            400.. => return Ok(None),
            _ => {}
        }
        while bytes.len() < largest
            && let Some(chunk) = answer.chunk().await.map_err(|why| failed(with_causes(&why)))?
        {
            bytes.extend(chunk);
        }
        Ok(Some(bytes))
    }

    async fn robots_of(&mut self, url: &Url) -> Result<Option<&Robot>> {
        let origin = url.origin().ascii_serialization();
        if !self.robots.contains_key(&origin) {
            let bytes = self.fetch(&format!("{origin}/robots.txt"), LARGEST_ROBOTS).await?;
            self.robots.insert(origin.clone(), bytes.and_then(|bytes| Robot::new("Errand", &bytes).ok()));
        }
        Ok(self.robots[&origin].as_ref())
    }

    /// Fails unless the site lets the page be read, and gives the pause that it asks for between pages.
    pub async fn permit(&mut self, url: &Url) -> Result<Duration> {
        match if self.follows_robots { self.robots_of(url).await? } else { None } {
            Some(robot) if !robot.allowed(url.as_str()) => Err(Error::conflict(
                ErrorCode::BlockedByRobots,
                "the site's robots.txt forbids it; `robots: false` overrides that",
            )),
            robot => Ok(Duration::from_secs_f32(
                robot
                    .and_then(|robot| robot.delay)
                    .filter(|delay| *delay > 0.0)
                    .map_or(0.0, |delay| delay.min(LONGEST_DELAY)),
            )),
        }
    }

    /// An ending only suggests an asset, as that of /wiki/Node.js does. The site is asked once for each folder and kind.
    async fn is_page(&mut self, url: &Url) -> bool {
        let Some(kind) = mime_guess::from_path(url.path()).first().filter(is_asset) else { return true };
        let non_pages = self.non_pages.entry(kind.clone()).or_default();
        let key = (url.join(".").map(String::from).unwrap_or_default(), kind);
        if !self.kinds.contains_key(&key) && *non_pages < MOST_NON_PAGES {
            let answer = self.client.head(url.clone()).timeout(Duration::from_secs(5)).send().await;
            let served = answer.ok().filter(|answer| answer.status().is_success()).and_then(|answer| {
                answer.headers().get(reqwest::header::CONTENT_TYPE)?.to_str().ok()?.parse::<Mime>().ok()
            });
            let is_page = served.map(|served| served.subtype() == "html");
            *non_pages += usize::from(is_page != Some(true));
            // A dead link says nothing of the others.
            self.kinds.extend(is_page.map(|is_page| (key.clone(), is_page)));
        }
        self.kinds.get(&key) == Some(&true)
    }

    /// The links that the crawl takes and the site allows, each once.
    pub async fn allowed(&mut self, links: impl IntoIterator<Item = String>, scope: &Scope) -> Vec<String> {
        // Where robots.txt cannot be read, each page fails by itself when its turn comes.
        let (mut kept, mut unread) = (Vec::new(), HashSet::new());
        for link in links.into_iter().filter_map(|link| scope.take(&link)).collect::<IndexSet<_>>() {
            let Ok(url) = Url::parse(&link) else { continue };
            if !unread.contains(&url.origin()) {
                match self.permit(&url).await {
                    Err(why) if why.code == ErrorCode::BlockedByRobots => continue,
                    permit => unread.extend(permit.is_err().then(|| url.origin())),
                }
            }
            kept.extend(self.is_page(&url).await.then_some(link));
        }
        kept
    }

    /// The pages in the site's sitemaps, until there are more than `limit`, and what could not be read of them.
    pub async fn sitemap_pages(&mut self, start: &Url, scope: &Scope, limit: usize) -> (Vec<String>, Vec<String>) {
        let named = self.robots_of(start).await.ok().flatten().map(|robot| robot.sitemaps.clone()).unwrap_or_default();
        let is_guess = named.is_empty();
        let first = named.into_iter().chain(is_guess.then(|| "/sitemap.xml".to_owned()));
        let mut sitemaps: IndexSet<Url> = first.filter_map(|url| start.join(&url).ok()).collect();
        let (mut pages, mut missing, mut at, began) = (IndexSet::new(), Vec::new(), 0, Instant::now());
        while let Some(url) = sitemaps.get_index(at).filter(|_| pages.len() <= limit).cloned() {
            if at == MOST_SITEMAPS || began.elapsed() > TIME_FOR_SITEMAPS || missing.len() == MOST_FAILED_SITEMAPS {
                missing.push(format!("the sitemaps from {url} on were not read"));
                break;
            }
            let is_promised = at > 0 || !is_guess;
            match self.fetch(url.as_str(), LARGEST_SITEMAP).await.map(|bytes| bytes.map(|bytes| Sitemap::read(&bytes)))
            {
                Ok(Some(Sitemap { addresses, is_index: true })) => {
                    sitemaps.extend(addresses.iter().filter_map(|other| url.join(other).ok()))
                }
                Ok(Some(Sitemap { addresses, .. })) => pages.extend(self.allowed(addresses, scope).await),
                Ok(None) => missing.extend(is_promised.then(|| format!("the sitemap {url} is not there"))),
                Err(why) => missing.push(format!("the sitemap {}", why.message)),
            }
            sitemaps.truncate(MOST_SITEMAPS + 1);
            at += 1;
        }
        (pages.into_iter().collect(), missing)
    }
}
