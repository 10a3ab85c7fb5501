//! What a caller may ask of a new session, and the part of it that is kept.

use std::collections::BTreeMap;

use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::egress::site::site_of;
use crate::egress::{Domains, ProxySettings};
use crate::error::{Error, Result, check_range};
use crate::ids::{ExtensionId, ProfileId, VaultId};
use crate::page::PageSettings;
use crate::types::{Blocked, ColorScheme, Device, Environment, Geolocation, Permission, RequestPattern, Viewport};

pub const LONGEST_SESSION_SECONDS: u32 = 86_400;

/// A saved login to start from. With `persist`, it is saved again when the session closes.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a profile's id, or {id, persist}")]
pub enum ProfileChoice {
    Id(ProfileId),
    Detailed { id: ProfileId, persist: Option<bool> },
}

impl ProfileChoice {
    pub fn id(&self) -> &ProfileId {
        let (Self::Id(id) | Self::Detailed { id, .. }) = self;
        id
    }
}

#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionOptions {
    /// Default 1280 by 720.
    pub viewport: Option<Viewport>,
    /// Default 300. A run or a live view keeps a session from being idle.
    #[schema(minimum = 1, maximum = 86_400)]
    pub idle_timeout_seconds: Option<u32>,
    /// Default 3,600.
    #[schema(minimum = 1, maximum = 86_400)]
    pub max_duration_seconds: Option<u32>,
    /// The browser connects only to these domains and their subdomains.
    pub allowed_domains: Option<Vec<String>>,
    pub profile: Option<ProfileChoice>,
    pub proxy: Option<ProxySettings>,
    pub vault_id: Option<VaultId>,
    /// Such as `de-DE`.
    pub locale: Option<String>,
    /// Such as `Europe/Berlin`.
    pub timezone: Option<String>,
    pub user_agent: Option<String>,
    /// Added to requests to `header_sites`.
    pub headers: Option<BTreeMap<String, String>>,
    /// Each is a host with its subdomains. Default: the first site that the session opens.
    pub header_sites: Option<Vec<String>>,
    /// What pages are told. It grants that permission.
    pub geolocation: Option<Geolocation>,
    /// Granted to every site.
    pub permissions: Option<Vec<Permission>>,
    pub device: Option<Device>,
    pub color_scheme: Option<ColorScheme>,
    /// What is not loaded.
    pub block: Option<Vec<Blocked>>,
    /// False gives full Chromium, with a window on a virtual display. It starts more slowly.
    pub headless: Option<bool>,
    /// Uploaded extensions to load. They imply `headless: false`.
    pub extensions: Option<Vec<ExtensionId>>,
    /// Keeps the whole screencast for the replay.
    pub record: Option<bool>,
    /// No write leaves the browser, whoever drives it.
    pub read_only: Option<bool>,
    /// Requests that change nothing, and so are no writes.
    #[schema(max_items = 200)]
    pub safe_requests: Option<Vec<RequestPattern>>,
}

/// A session's options with their defaults filled in. Header values and proxy credentials are never stored.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SessionSettings {
    pub viewport: Viewport,
    pub idle_timeout_seconds: u32,
    pub max_duration_seconds: u32,
    pub allowed_domains: Option<Vec<String>>,
    pub profile_id: Option<ProfileId>,
    pub persist_profile: bool,
    pub proxy: Option<String>,
    /// The names of its extra headers.
    pub header_names: Option<Vec<String>>,
    pub vault_id: Option<VaultId>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub user_agent: Option<String>,
    #[serde(flatten)]
    pub environment: Environment,
    pub record: bool,
    #[serde(default)]
    #[schema(required)]
    pub read_only: bool,
    #[serde(default)]
    #[schema(required)]
    pub safe_requests: Vec<RequestPattern>,
}

impl SessionOptions {
    pub(super) fn domains(&self) -> Result<Option<Domains>> {
        self.allowed_domains.as_deref().map(Domains::parse).transpose()
    }

    pub fn environment(&self) -> Environment {
        Environment {
            geolocation: self.geolocation,
            permissions: self.permissions.clone(),
            device: self.device,
            color_scheme: self.color_scheme,
            block: self.block.clone(),
            headless: self.headless,
            extensions: self.extensions.clone(),
        }
    }

    pub(super) fn page_settings(&self) -> Result<PageSettings> {
        Ok(PageSettings {
            viewport: self.viewport.unwrap_or(self.environment().default_viewport()),
            environment: self.environment(),
            locale: self.locale.as_ref().map(|locale| locale.trim().replace('_', "-")),
            timezone: self.timezone.as_ref().map(|zone| zone.trim().to_owned()),
            user_agent: self.user_agent.clone(),
            headers: self.headers.clone().unwrap_or_default(),
            header_sites: self.header_sites.iter().flatten().map(|site| site_of(site)).collect::<Result<_>>()?,
        })
    }

    /// Checks the options.
    pub fn settings(&self) -> Result<SessionSettings> {
        let has_headers = self.headers.iter().flatten().next().is_some();
        if has_headers
            && self.extensions.iter().flatten().next().is_some()
            && self.header_sites.iter().flatten().next().is_none()
        {
            return Err(Error::invalid(
                "with `extensions`, `headers` need `header_sites`, since an extension may open a site first",
            ));
        }
        let PageSettings { viewport, locale, timezone, user_agent, headers, environment, .. } = self.page_settings()?;
        environment.check()?;
        viewport.check()?;
        check_range("idle_timeout_seconds", self.idle_timeout_seconds, 1..=LONGEST_SESSION_SECONDS)?;
        check_range("max_duration_seconds", self.max_duration_seconds, 1..=LONGEST_SESSION_SECONDS)?;
        self.domains()?;
        check_range("the length of safe_requests", self.safe_requests.as_ref().map(Vec::len), 0..=200)?;
        let implied = [("user-agent", &user_agent), ("accept-language", &locale)];
        let implied = implied.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        for (name, value) in headers.iter().map(|(name, value)| (&**name, value)).chain(implied) {
            if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
                return Err(Error::invalid(format!("the header {name:?} has a character that a header cannot hold")));
            }
        }
        Ok(SessionSettings {
            viewport,
            idle_timeout_seconds: self.idle_timeout_seconds.unwrap_or(300),
            max_duration_seconds: self.max_duration_seconds.unwrap_or(3600),
            allowed_domains: self.allowed_domains.clone(),
            profile_id: self.profile.as_ref().map(|profile| profile.id().clone()),
            persist_profile: matches!(self.profile, Some(ProfileChoice::Detailed { persist: Some(true), .. })),
            proxy: None,
            header_names: (!headers.is_empty()).then(|| headers.into_keys().collect()),
            vault_id: self.vault_id.clone(),
            locale,
            timezone,
            user_agent,
            environment,
            record: self.record == Some(true),
            read_only: self.read_only == Some(true),
            safe_requests: self.safe_requests.clone().unwrap_or_default(),
        })
    }
}
