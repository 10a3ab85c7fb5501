//! The site that a secret or a header belongs to: a host with its subdomains, and the port if one was named.

use url::Url;

use super::domains::named_port;
use crate::error::{Error, Result};
use crate::types::{is_public_suffix, registrable_domain, web_url};

/// The site of a URL as it is stored, such as `https://example.com`.
pub fn site_of(written: &str) -> Result<String> {
    let mut url = web_url(&written.replacen("*.", "", 1))?;
    if let Some(name) = url.domain().map(|name| name.trim_end_matches('.').to_owned()) {
        if is_public_suffix(&name) {
            return Err(Error::invalid(format!("{name} is shared by many owners' sites; name the whole host")));
        }
        let _ = url.set_host(Some(name.strip_prefix("www.").filter(|rest| !is_public_suffix(rest)).unwrap_or(&name)));
    }
    let port = named_port(&url, written).map(|port| format!(":{port}")).unwrap_or_default();
    Ok(format!("{}://{}{port}", url.scheme(), url.host_str().unwrap_or_default()))
}

/// Whether a frame of `origin` belongs to `site`. What was saved for https is never typed over http.
pub fn covers(saved: &str, origin: &str) -> bool {
    let (Ok(site), Ok(origin)) = (Url::parse(saved), Url::parse(origin)) else { return false };
    let below = site.domain().zip(origin.domain()).is_some_and(|(parent, name)| {
        // A host can have strangers below it, as amazonaws.com has.
        name.ends_with(&format!(".{parent}")) && registrable_domain(name) == registrable_domain(parent)
    });
    (origin.scheme() == "https" || origin.scheme() == site.scheme())
        && (site.host() == origin.host() || below)
        && named_port(&site, saved).is_none_or(|port| origin.port_or_known_default() == Some(port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_covers_itself_and_its_own_subdomains() {
        for (saved, origin, covered) in [
            ("www.Example.com/login", "https://example.com", true),
            ("example.com", "https://id.example.com", true),
            ("http://example.com", "https://example.com", true),
            ("127.0.0.1", "http://127.0.0.1:9000", true),
            ("example.com", "http://example.com", false),
            ("example.com", "https://example.com.evil.test", false),
            ("example.com", "https://notexample.com", false),
            ("acme.example.com", "https://evil.example.com", false),
            ("amazonaws.com", "https://evil.s3.amazonaws.com", false),
            ("127.0.0.1:9000", "http://127.0.0.1:9001", false),
            ("example.com:443/login", "https://example.com", true),
            ("example.com:443", "https://example.com:8443", false),
            ("http://127.0.0.1:80", "http://127.0.0.1:9001", false),
            ("example.com", "null", false),
        ] {
            assert_eq!(covers(&site_of(saved).unwrap(), origin), covered, "{saved} at {origin}");
        }
        assert!(site_of("github.io").is_err() && site_of("co.uk").is_err() && site_of("localhost:3000").is_ok());
    }
}
