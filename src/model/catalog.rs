//! The models that can be named: the providers and endpoints that the operator has set up.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use clap::ValueEnum;

use super::attempt::Target;
use super::call::{Model, Tuning};
use super::credentials::Credentials;
use super::endpoint::{Endpoint, Located, azure_url, base_url, locate, variable};
use super::prices::{self, Price};
use super::protocols::OutputMode;
use super::providers::{self, Access, PROVIDERS, Provider};
use super::rate_limits::RateLimits;
use crate::error::{Error, ErrorCode, Kind, Result};

pub struct ModelSettings {
    pub default: Option<String>,
    /// Providers that may be used with the machine's own credentials, besides that of `default`.
    pub chosen: Vec<String>,
    /// For `compatible`.
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub mode: OutputMode,
    pub max_reply_tokens: Option<u32>,
    pub timeout: Duration,
    pub prices: Option<String>,
}

pub struct Models {
    default: Option<String>,
    /// By name: where it is, or the setting that it lacks.
    endpoints: BTreeMap<String, Result<Arc<Endpoint>, String>>,
    prices: HashMap<String, Price>,
    max_reply_tokens: Option<u32>,
    client: reqwest::Client,
    rate_limits: Arc<RateLimits>,
}

fn endpoint(provider: &'static Provider, located: Located, mode: OutputMode) -> Result<Arc<Endpoint>, String> {
    located.map(|(base_url, credentials)| {
        Arc::new(Endpoint { provider, base_url, credentials, mode, uncached: Default::default() })
    })
}

/// The one that `ERRAND_ENDPOINT_{name}_URL` is the address of.
fn named_endpoint(name: &str) -> anyhow::Result<Arc<Endpoint>> {
    let setting = |suffix: &str| variable(&format!("ERRAND_ENDPOINT_{name}_{suffix}"));
    let like = setting("LIKE").unwrap_or("compatible".into()).to_lowercase();
    let provider = providers::named(&like).with_context(|| format!("{like:?} is no provider"))?;
    let mode = setting("MODE").map_or(Ok(OutputMode::Schema), |mode| OutputMode::from_str(&mode, true));
    let given = setting("URL").unwrap_or_default();
    let (header, url) = match provider.access {
        Access::Key { header, .. } => (header, base_url(&given)),
        Access::Azure => ("api-key", azure_url(&given)),
        Access::Aws => ("authorization", base_url(&given).map(|url| url.trim_end_matches("/v1").into())),
        _ => ("authorization", base_url(&given)),
    };
    let located = url.map(|url| (url, Credentials::key(header, setting("API_KEY"))));
    endpoint(provider, located, mode.map_err(|why| anyhow!(why))?).map_err(|lack| anyhow!("it needs {lack}"))
}

fn provider_name(written: &str) -> String {
    written.trim().to_lowercase().replace('_', "-")
}

impl Models {
    pub fn new(settings: ModelSettings) -> anyhow::Result<Self> {
        let client = reqwest::Client::builder().connect_timeout(Duration::from_secs(15)).timeout(settings.timeout);
        // A redirect would carry some providers' key headers to another host.
        let client = client.redirect(reqwest::redirect::Policy::none()).build()?;
        let given =
            |text: &Option<String>| text.as_deref().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
        let (default, mut endpoints) = (given(&settings.default), BTreeMap::new());
        let of_default = default.iter().filter_map(|model| model.split('/').next());
        let chosen: Vec<String> = settings.chosen.iter().map(|name| provider_name(name)).collect();
        if let Some(unknown) = chosen.iter().find(|name| providers::named(name).is_none()) {
            anyhow::bail!("ERRAND_PROVIDERS: {unknown:?} is no provider");
        }
        let chosen: Vec<String> = chosen.into_iter().chain(of_default.map(provider_name)).collect();
        for provider in &PROVIDERS {
            let located = locate(provider, chosen.iter().any(|name| name == provider.name), || {
                let url = base_url(&given(&settings.base_url).ok_or("ERRAND_MODEL_BASE_URL")?)?;
                Ok((url, Credentials::key("authorization", given(&settings.api_key))))
            });
            endpoints.insert(provider.name.to_owned(), endpoint(provider, located, settings.mode));
        }
        for setting in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
            if let Some(name) = setting.strip_prefix("ERRAND_ENDPOINT_").and_then(|rest| rest.strip_suffix("_URL")) {
                let earlier = endpoints.insert(provider_name(name), Ok(named_endpoint(name).context(setting.clone())?));
                ensure!(earlier.is_none(), "{setting}: a provider has that name already");
            }
        }
        let prices = settings.prices.as_deref().map(prices::parse).transpose().context("ERRAND_MODEL_PRICES")?;
        let (prices, max_reply_tokens) = (prices.unwrap_or_default(), settings.max_reply_tokens);
        let models = Self { default, endpoints, prices, max_reply_tokens, client, rate_limits: Arc::default() };
        if models.default.is_some() {
            models.choose(None).map_err(|error| anyhow!("ERRAND_MODEL: {error}"))?;
        }
        Ok(models)
    }

    fn target(&self, wanted: Option<&str>) -> Result<Target> {
        let unset = |message: String| Error::new(Kind::Invalid, ErrorCode::NoModel, message);
        let none = "no model is configured; start the service with ERRAND_MODEL=provider/name and that provider's key";
        let full_name = wanted.map(str::trim).or(self.default.as_deref()).ok_or_else(|| unset(none.into()))?;
        let parts = full_name.split_once('/').filter(|(_, name)| !name.trim_matches('.').is_empty());
        match parts.and_then(|(provider, name)| Some((self.endpoints.get(&provider_name(provider))?, name))) {
            Some((Ok(endpoint), name)) => Ok(Target {
                full_name: full_name.into(),
                name: name.into(),
                endpoint: endpoint.clone(),
                price: self.prices.get(&full_name.to_lowercase()).copied(),
                max_reply_tokens: self.max_reply_tokens,
                client: self.client.clone(),
            }),
            Some((Err(lack), _)) => Err(unset(format!("{full_name} needs the service to be started with {lack}"))),
            None => {
                let known = self.endpoints.keys().cloned().collect::<Vec<_>>().join(", ");
                Err(Error::invalid(format!("{full_name:?} is not provider/name; the providers are {known}")))
            }
        }
    }

    /// The model named `provider/name`, or the operator's.
    pub fn choose(&self, wanted: Option<&str>) -> Result<Model> {
        self.tuned(wanted, None, Tuning::default())
    }

    pub fn tuned(&self, wanted: Option<&str>, fallback: Option<&str>, tuning: Tuning) -> Result<Model> {
        let (first, fallback) = (self.target(wanted)?, fallback.map(|name| self.target(Some(name))).transpose()?);
        Ok(Model::new(first, fallback, tuning, self.rate_limits.clone()))
    }
}
