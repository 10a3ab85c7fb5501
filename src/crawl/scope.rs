//! Whether a link is to a page of the site that is being crawled.

use std::borrow::Cow;
use std::collections::HashSet;

use regex::RegexSet;
use url::{Position, Url};

use crate::error::{Error, Result, check_range};

const LONGEST_URL: usize = 2000;

pub struct Scope {
    sites: HashSet<(String, Option<u16>)>,
    include: RegexSet,
    exclude: RegexSet,
}

/// An address without what does not make it another page. A fragment does only if it is a route.
pub fn page_address(mut url: Url) -> String {
    if !url.fragment().is_some_and(|fragment| fragment.starts_with(['/', '!'])) {
        url.set_fragment(None);
    }
    if url.query() == Some("") {
        url.set_query(None);
    }
    url.into()
}

fn site_of(url: &Url) -> (String, Option<u16>) {
    (url.host_str().unwrap_or_default().trim_start_matches("www.").into(), url.port())
}

/// What the patterns are matched against.
fn place_of(url: &Url) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(&url[Position::BeforePath..]).decode_utf8_lossy()
}

fn patterns(written: &[String]) -> Result<RegexSet> {
    check_range("the number of patterns", Some(written.len()), 0..=200)?;
    let pattern = |text: &String| {
        let place = Url::parse(text.trim())
            .map_or_else(|_| text.trim().to_owned(), |url| url[Position::BeforePath..].to_owned());
        if !place.starts_with(['/', '*']) {
            return Err(Error::invalid(format!("the pattern {text:?} must begin with / or *, as /docs/* does")));
        }
        let place = percent_encoding::percent_decode_str(&place).decode_utf8_lossy();
        let parts: Vec<String> = place.split('*').map(regex::escape).collect();
        Ok(format!("^{}{}", parts.join(".*"), if parts.len() > 1 { r"(\?.*)?$" } else { "" }))
    };
    RegexSet::new(written.iter().map(pattern).collect::<Result<Vec<_>>>()?)
        .map_err(|_| Error::invalid("the patterns are too long"))
}

impl Scope {
    pub fn new(starts: &[String], include: &[String], exclude: &[String]) -> Result<Self> {
        let sites = starts.iter().filter_map(|url| Some(site_of(&Url::parse(url).ok()?))).collect();
        Ok(Self { sites, include: patterns(include)?, exclude: patterns(exclude)? })
    }

    pub fn add_site(&mut self, url: &Url) {
        self.sites.insert(site_of(url));
    }

    pub fn excludes(&self, url: &Url) -> bool {
        self.exclude.is_match(&place_of(url))
    }

    pub fn is_on_site(&self, url: &Url) -> bool {
        matches!(url.scheme(), "http" | "https") && self.sites.contains(&site_of(url))
    }

    /// The page that a link leads to, if the crawl takes it.
    pub fn take(&self, link: &str) -> Option<String> {
        let url = Url::parse(link).ok().filter(|url| self.is_on_site(url) && link.len() <= LONGEST_URL)?;
        let url = Url::parse(&page_address(url)).ok()?;
        let is_wanted = (self.include.is_empty() || self.include.is_match(&place_of(&url))) && !self.excludes(&url);
        is_wanted.then(|| url.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_taken_by_site_and_path() {
        let scope =
            Scope::new(&["https://www.a.test/".into()], &["/docs".into(), "/größe/*".into()], &["*.pdf".into()])
                .unwrap();
        let taken = ["http://a.test/docs/x?#top", "https://a.test/größe/1", "https://a.test/docs/#/route"]
            .map(|link| scope.take(link));
        let expected = ["http://a.test/docs/x", "https://a.test/gr%C3%B6%C3%9Fe/1", "https://a.test/docs/#/route"];
        assert_eq!(taken, expected.map(|url| Some(url.into())));
        for link in ["b.a.test/docs", "a.test:8/docs", "a.test/blog", "a.test/docs/a.pdf?v=1", "a.test.b.test/docs"] {
            assert_eq!(scope.take(&format!("https://{link}")), None, "{link}");
        }
    }
}
