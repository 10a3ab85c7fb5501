//! Addresses as people type them.

use url::Url;

use crate::error::{Error, Result};

/// An http or https URL. With no scheme, a name gets https, and `localhost` or an address gets http.
pub fn web_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let has_scheme = text.split_once(':').is_some_and(|(scheme, rest)| {
        let port = rest.split(['/', '?', '#']).next().unwrap_or_default();
        scheme.chars().all(|c| c.is_ascii_alphabetic() || c == '-') && port.parse::<u16>().is_err()
    });
    let refuse = |why: &dyn std::fmt::Display| Error::invalid(format!("{text:?} is not an http or https URL: {why}"));
    if text.starts_with('/') && !text.starts_with("//") {
        return Err(refuse(&"it has no host"));
    }
    let mut url =
        Url::parse(&if has_scheme { text.into() } else { format!("https://{text}") }).map_err(|e| refuse(&e))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(refuse(&format!("its scheme is {}", url.scheme())));
    }
    if !has_scheme && url.domain().is_none_or(|name| name == "localhost") && !text.contains(":443") {
        let _ = url.set_scheme("http");
    }
    Ok(url)
}

/// The URL's path, or nothing if it is no URL.
pub fn path_of(url: &str) -> String {
    Url::parse(url).map(|url| url.path().to_owned()).unwrap_or_default()
}
