//! The providers that can be named, and which of them the operator has set up.

use std::collections::HashMap;
use std::time::Duration;

use super::call::Model;
use super::endpoint::{Endpoint, OutputMode, Provider};
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::types::web_url;

const PROVIDERS: [(&str, Provider, &str); 7] = [
    ("openai", Provider::OpenAi, "https://api.openai.com/v1"),
    ("anthropic", Provider::Anthropic, "https://api.anthropic.com/v1"),
    ("gemini", Provider::Gemini, "https://generativelanguage.googleapis.com/v1beta/openai"),
    ("together", Provider::Together, "https://api.together.ai/v1"),
    ("openrouter", Provider::OpenRouter, "https://openrouter.ai/api/v1"),
    ("ollama", Provider::Ollama, "http://127.0.0.1:11434/v1"),
    ("compatible", Provider::Compatible, ""),
];

pub struct ModelSettings {
    pub default: Option<String>,
    /// For `compatible`.
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub mode: OutputMode,
    pub max_reply_tokens: Option<u32>,
    pub timeout: Duration,
}

pub struct Models {
    default: Option<String>,
    /// By provider's name: where it is, or the setting that it lacks.
    endpoints: HashMap<&'static str, Result<Endpoint, String>>,
}

/// A base URL as people paste it: with the call's own path, or with no path at all.
fn base_url(text: &str) -> anyhow::Result<String> {
    let url = web_url(text)?;
    let base = url.as_str().trim_end_matches('/').trim_end_matches("/chat/completions");
    Ok(if url.path() == "/" { format!("{base}/v1") } else { base.to_owned() })
}

impl Models {
    /// Keys come from `NAME_API_KEY`, and another address for a provider from `NAME_BASE_URL`.
    pub fn new(settings: ModelSettings) -> anyhow::Result<Self> {
        let client = reqwest::Client::builder().connect_timeout(Duration::from_secs(15)).timeout(settings.timeout);
        // A redirect would carry some providers' key headers to another host.
        let client = client.redirect(reqwest::redirect::Policy::none()).build()?;
        let given = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let default = given(settings.default);
        let mut endpoints = HashMap::new();
        for (name, provider, usual_url) in PROVIDERS {
            let variable = |suffix: &str| format!("{}_{suffix}", name.to_uppercase());
            let read = |suffix: &str| given(std::env::var(variable(suffix)).ok());
            let (url, key) = match provider {
                Provider::Compatible => (given(settings.base_url.clone()), given(settings.api_key.clone())),
                _ => (read("BASE_URL"), read("API_KEY")),
            };
            let is_default = default.as_ref().is_some_and(|model| model.starts_with(name));
            let lacks = match provider {
                Provider::Compatible => url.is_none().then(|| "ERRAND_MODEL_BASE_URL".to_owned()),
                Provider::Ollama => (url.is_none() && !is_default).then(|| variable("BASE_URL")),
                _ => key.is_none().then(|| variable("API_KEY")),
            };
            let endpoint = match lacks {
                Some(setting) => Err(setting),
                None => Ok(Endpoint {
                    provider,
                    base_url: base_url(url.as_deref().unwrap_or(usual_url))?,
                    key,
                    mode: settings.mode,
                    max_reply_tokens: settings.max_reply_tokens,
                    client: client.clone(),
                }),
            };
            endpoints.insert(name, endpoint);
        }
        let models = Self { default, endpoints };
        if models.default.is_some() {
            models.choose(None).map_err(|error| anyhow::anyhow!("ERRAND_MODEL: {error}"))?;
        }
        Ok(models)
    }

    /// The model named `provider/name`, or the operator's.
    pub fn choose(&self, wanted: Option<&str>) -> Result<Model> {
        let unset = |message: String| Error::new(Kind::Invalid, ErrorCode::NoModel, message);
        let full_name = wanted.map(str::trim).or(self.default.as_deref()).ok_or_else(|| {
            unset(
                "no model is configured; start the service with ERRAND_MODEL=provider/name and that provider's key"
                    .into(),
            )
        })?;
        let parts = full_name.split_once('/').filter(|(_, name)| !name.is_empty());
        let found = parts.and_then(|(provider, name)| Some((self.endpoints.get(&*provider.to_lowercase())?, name)));
        match found {
            Some((Ok(endpoint), name)) => Ok(Model::new(endpoint.clone(), full_name, name)),
            Some((Err(setting), _)) => {
                Err(unset(format!("{full_name} needs the service to be started with {setting}")))
            }
            None => {
                let known = PROVIDERS.map(|(name, ..)| name).join(", ");
                Err(Error::invalid(format!("{full_name:?} is not provider/name; the providers are {known}")))
            }
        }
    }
}
