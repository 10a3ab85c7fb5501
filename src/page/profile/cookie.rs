//! Cookies, in Playwright's shape and as the common browser extensions export them.

use chromiumoxide::cdp::browser_protocol::network::CookieParam;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::types::web_url;

/// Fields that other tools add are ignored.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot, also for subdomains. Either this or `url` is needed.
    pub domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    pub path: Option<String>,
    /// Unix seconds; -1 or absent for a cookie that lasts as long as the browser.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<f64>,
    /// What extensions call `expires`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expiration_date: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host_only: Option<bool>,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    /// `Strict`, `Lax` or `None`.
    pub same_site: Option<String>,
    /// The top-level site that a partitioned cookie belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<Value>,
}

impl Cookie {
    /// The same cookie in Playwright's shape, or what is wrong with it.
    pub fn normalized(mut self) -> Result<Self> {
        let invalid = |why: &str| Error::invalid(format!("the cookie {:?} {why}", self.name));
        let url = self.url.as_deref().map(web_url).transpose()?;
        let domain = self.domain.as_deref().map(str::trim).filter(|domain| !domain.is_empty());
        let domain = domain
            .or(url.as_ref().and_then(|url| url.host_str()))
            .ok_or_else(|| invalid("needs a `domain` or a `url`"))?;
        let bare = domain.trim_start_matches('.');
        let is_name = matches!(
            url::Host::parse(bare).map_err(|_| invalid("has a `domain` that is no host"))?,
            url::Host::Domain(_)
        );
        let shared = is_name && self.host_only.map_or(domain.starts_with('.'), |host_only| !host_only);
        let same_site = match self.same_site.as_deref().map(str::to_lowercase).as_deref() {
            Some("strict") => "Strict",
            // Chromium drops a cookie that allows every site but is not secure; it treats an unmarked one as Lax.
            Some("none" | "no_restriction") if self.secure => "None",
            None | Some("lax" | "unspecified" | "none" | "no_restriction" | "") => "Lax",
            Some(_) => return Err(invalid("has a `sameSite` that is not Strict, Lax or None")),
        };
        self.domain = Some(format!("{}{bare}", if shared { "." } else { "" }));
        self.same_site = Some(same_site.into());
        self.expires = Some(self.expires.or(self.expiration_date.take()).filter(|at| *at > 0.0).unwrap_or(-1.0));
        self.path.get_or_insert_with(|| "/".into());
        self.partition_key =
            self.partition_key.take().and_then(|key| key.get("topLevelSite").unwrap_or(&key).as_str().map(Into::into));
        Ok(Self { url: None, host_only: None, expiration_date: None, ..self })
    }

    /// For a normalized cookie: the rules by which browsers refuse one.
    pub fn check(&self) -> Result<()> {
        let has_prefix = |prefix: &str| self.name.to_lowercase().starts_with(prefix);
        let is_shared = self.domain.as_ref().is_some_and(|domain| domain.starts_with('.'));
        let (path, is_bad) = (self.path.as_deref().unwrap_or("/"), |letter: char| letter == ';' || letter.is_control());
        let faults = [
            (self.name.is_empty() && self.value.is_empty(), "has neither a name nor a value"),
            (
                self.name.contains(is_bad) || self.name.contains('='),
                "has a character in its name that a cookie cannot hold",
            ),
            (self.value.contains(is_bad), "has a semicolon or a control character in its value"),
            (self.name.len() + self.value.len() > 4096, "is longer than 4,096 bytes"),
            (path.contains(is_bad) || !(path.is_empty() || path.starts_with('/')), "has a `path` that is none"),
            (
                (has_prefix("__secure-") || has_prefix("__host-")) && !self.secure,
                "must be `secure`, because of its name",
            ),
            (
                has_prefix("__host-") && (is_shared || path != "/"),
                "must be for one host and the path /, because of its name",
            ),
            (self.partition_key.is_some() && !self.secure, "must be `secure`, because it is partitioned"),
        ];
        let fault = faults.into_iter().find(|(is_so, _)| *is_so);
        fault.map_or(Ok(()), |(_, why)| {
            Err(Error::invalid(format!("the cookie {:?} {why}; no browser takes it", self.name)))
        })
    }

    /// Reads the tab-separated `cookies.txt` that curl, wget and several extensions write.
    pub fn from_netscape(text: &str) -> Result<Vec<Self>> {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let lines = text.split(['\n', '\r']).enumerate();
        let cookies = lines
            .filter(|(_, line)| !line.trim().is_empty() && (!line.starts_with('#') || line.starts_with("#HttpOnly_")));
        let read = |(index, line): (usize, &str)| {
            let invalid = |why: String| Error::invalid(format!("line {} of the cookies {why}", index + 1));
            let fields = line.trim_start_matches("#HttpOnly_").trim_end().splitn(7, '\t').map(str::trim);
            let [domain, subdomains, path, secure, expires, name, value] =
                fields.chain([""]).take(7).collect::<Vec<_>>()[..]
            else {
                return Err(invalid("does not have seven fields separated by tabs".into()));
            };
            let flag = |text: &str| {
                text.to_lowercase().parse::<bool>().map_err(|_| invalid(format!("has {text:?} for TRUE or FALSE")))
            };
            let seconds =
                expires.parse::<f64>().ok().filter(|seconds| seconds.is_finite()).or(expires.is_empty().then_some(0.0));
            let seconds = seconds.ok_or_else(|| invalid(format!("has {expires:?} for its expiry in Unix seconds")))?;
            let cookie = json!({
                "name": name, "value": value, "domain": domain, "path": path, "expires": seconds,
                "hostOnly": !flag(subdomains)?, "secure": flag(secure)?, "httpOnly": line.starts_with('#'),
            });
            Ok(serde_json::from_value(cookie)?)
        };
        cookies.map(read).collect()
    }

    pub(super) fn for_browser(self) -> Result<CookieParam> {
        let cookie = self.normalized()?;
        let mut param = serde_json::to_value(&cookie)?;
        if cookie.expires == Some(-1.0) {
            param["expires"] = Value::Null;
        }
        param["partitionKey"] =
            cookie.partition_key.map(|site| json!({"topLevelSite": site, "hasCrossSiteAncestor": true})).into();
        Ok(serde_json::from_value(crate::json::without_nulls(param))?)
    }
}
