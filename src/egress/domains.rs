//! Hosts and URLs as people write them, parsed as a browser parses them.

use url::{Host, Url};

use crate::error::{Error, Result};
use crate::types::web_url;

/// A host in one spelling: lower case, punycode, no trailing dot, and any way of writing an address as that address.
pub fn parse_host(text: &str) -> Option<Host> {
    text.parse().map(Host::Ipv6).ok().or_else(|| Host::parse(text.trim_end_matches('.')).ok())
}

/// `text` under a scheme that has no default port, so that a written `:80` or `:443` is kept.
pub(super) fn as_written(text: &str) -> Option<Url> {
    let text = text.trim();
    let rest = text.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(text, |(_, rest)| rest);
    Url::parse(&format!("entry://{rest}")).ok()
}

/// The port that `text`, which was parsed as `url`, names.
pub(super) fn named_port(url: &Url, text: &str) -> Option<u16> {
    url.port().or_else(|| as_written(text)?.port())
}

/// A caller's `allowed_domains`: each entry stands for itself and its subdomains.
#[derive(Debug, Clone)]
pub struct Domains(Vec<(Host, Option<u16>)>);

impl Domains {
    pub fn parse(entries: &[String]) -> Result<Self> {
        if entries.is_empty() {
            return Err(Error::invalid(
                "`allowed_domains` is empty, which would allow nothing; name a domain or leave it out",
            ));
        }
        let parse = |entry: &String| {
            let url = web_url(entry.trim().replacen("*.", "", 1).trim_start_matches('.')).ok();
            let url = url.filter(|url| url.path() == "/" && url.username().is_empty() && !url.as_str().contains('*'));
            url.and_then(|url| Some((parse_host(url.host_str()?)?, named_port(&url, entry)))).ok_or_else(|| {
                Error::invalid(format!("{entry:?} in `allowed_domains` is not a domain such as example.com"))
            })
        };
        entries.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    pub fn allow(&self, host: &Host, port: u16) -> bool {
        self.0.iter().any(|(allowed, only_port)| {
            let below = match (host, allowed) {
                (Host::Domain(name), Host::Domain(parent)) => {
                    name.strip_suffix(parent).is_some_and(|rest| rest.ends_with('.'))
                }
                _ => false,
            };
            (host == allowed || below) && only_port.is_none_or(|only| only == port)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_as_people_type_them() {
        for (typed, url) in [
            (" example.com/a ", "https://example.com/a"),
            ("example.com:8443", "https://example.com:8443/"),
            ("localhost:3000/x", "http://localhost:3000/x"),
            ("127.0.0.1:81", "http://127.0.0.1:81/"),
            ("HTTP://Example.com", "http://example.com/"),
            ("example.com/?next=http://a", "https://example.com/?next=http://a"),
        ] {
            assert_eq!(web_url(typed).unwrap().as_str(), url);
        }
        for refused in [
            "file:///etc/passwd",
            "javascript:alert(1)",
            "data:text/html,x",
            "chrome://gpu",
            "view-source:http://a",
            "blob:http://a/1",
            "",
            "/path",
            "two words",
        ] {
            assert!(web_url(refused).is_err(), "{refused}");
        }
    }

    #[test]
    fn every_spelling_of_an_address_is_that_address() {
        for spelling in ["2130706433", "0x7f.1", "0177.0.0.1", "127.1", "127.0.0.1."] {
            assert_eq!(parse_host(spelling), Some(Host::Ipv4([127, 0, 0, 1].into())), "{spelling}");
        }
    }

    #[test]
    fn domains_match_on_label_boundaries() {
        let domains = Domains::parse(&["https://Shop.example/".into(), "*.bücher.example".into()]).unwrap();
        let allows = |url: &str| domains.allow(&parse_host(web_url(url).unwrap().host_str().unwrap()).unwrap(), 443);
        assert!(allows("shop.example") && allows("a.shop.example.") && allows("www.xn--bcher-kva.example"));
        assert!(
            !allows("evilshop.example")
                && !allows("shop.example.evil.test")
                && !allows("https://shop.example@evil.test")
        );
        let only_https = Domains::parse(&["*.shop.example:443".into()]).unwrap();
        assert_eq!([443, 8443].map(|port| only_https.allow(&parse_host("shop.example").unwrap(), port)), [true, false]);
        assert!(Domains::parse(&[]).is_err() && Domains::parse(&["*".into()]).is_err());
    }
}
