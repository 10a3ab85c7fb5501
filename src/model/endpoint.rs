//! Where a provider is, from the variables that its own SDKs read.

use std::collections::HashSet;
use std::sync::Mutex;

use super::credentials::Credentials;
use super::protocols::OutputMode;
use super::providers::{Access, Provider};
use crate::types::web_url;

pub struct Endpoint {
    pub provider: &'static Provider,
    pub base_url: String,
    pub credentials: Credentials,
    pub mode: OutputMode,
    /// The models that have refused to be told what to cache.
    pub uncached: Mutex<HashSet<String>>,
}

/// An address and its credentials, or the setting that is lacking.
pub type Located = Result<(String, Credentials), String>;

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn needed(name: &str) -> Result<String, String> {
    variable(name).ok_or_else(|| name.to_owned())
}

/// A base URL as people paste it: with the call's own path, or with no path at all.
pub fn base_url(text: &str) -> Result<String, String> {
    let url = web_url(text).map_err(|why| format!("a valid address ({why})"))?;
    let base = url.as_str().trim_end_matches('/').trim_end_matches("/chat/completions").trim_end_matches("/responses");
    Ok(if url.path() == "/" { format!("{base}/v1") } else { base.to_owned() })
}

/// The portal shows the address of a deployment's call, and every deployment is served at this one.
pub fn azure_url(given: &str) -> Result<String, String> {
    let resource = given.trim_end_matches('/').trim_end_matches("/openai");
    base_url(&format!("{}/openai/v1", resource.split_once("/openai/").map_or(resource, |(resource, _)| resource)))
}

fn azure() -> Located {
    let url = azure_url(&needed("AZURE_OPENAI_ENDPOINT")?)?;
    let credentials = match (variable("AZURE_OPENAI_API_KEY"), variable("AZURE_OPENAI_AD_TOKEN")) {
        (Some(key), _) => Credentials::key("api-key", Some(key)),
        (None, Some(token)) => Credentials::key("authorization", Some(token)),
        (None, None) => Credentials::Azure(Default::default()),
    };
    Ok((url, credentials))
}

fn bedrock(is_chosen: bool) -> Located {
    let (token, url) = (variable("AWS_BEARER_TOKEN_BEDROCK"), variable("AWS_ENDPOINT_URL_BEDROCK_RUNTIME"));
    if !(is_chosen || token.is_some() || url.is_some()) {
        return Err("ERRAND_PROVIDERS=bedrock".into());
    }
    let region = needed("AWS_REGION").or_else(|lack| variable("AWS_DEFAULT_REGION").ok_or(lack))?;
    let url = url.unwrap_or_else(|| format!("https://bedrock-runtime.{region}.amazonaws.com"));
    let credentials = match token {
        Some(token) => Credentials::key("authorization", Some(token)),
        None => Credentials::Aws { region, chain: Default::default() },
    };
    Ok((url.trim_end_matches('/').into(), credentials))
}

fn vertex(name: &str, is_chosen: bool) -> Located {
    let url = variable("GOOGLE_VERTEX_BASE_URL");
    if !(is_chosen || url.is_some()) {
        return Err(format!("ERRAND_PROVIDERS={name}"));
    }
    let (project, place) =
        (needed("GOOGLE_CLOUD_PROJECT")?, variable("GOOGLE_CLOUD_LOCATION").unwrap_or("global".into()));
    let url = url.unwrap_or_else(|| match &*place {
        "global" => "https://aiplatform.googleapis.com".into(),
        "us" | "eu" => format!("https://aiplatform.{place}.rep.googleapis.com"),
        region => format!("https://{region}-aiplatform.googleapis.com"),
    });
    Ok((format!("{}/projects/{project}/locations/{place}", base_url(&url)?), Credentials::Google(Default::default())))
}

/// A machine may have a cloud's credentials for other reasons, so callers can spend them only if the operator has
/// chosen that provider.
pub fn locate(provider: &Provider, is_chosen: bool, compatible: impl FnOnce() -> Located) -> Located {
    match provider.access {
        Access::Key { prefix, header, url } => {
            let key = needed(&format!("{prefix}_API_KEY"))?;
            let url = variable(&format!("{prefix}_BASE_URL")).unwrap_or(url.into());
            Ok((base_url(&url)?, Credentials::key(header, Some(key))))
        }
        Access::Ollama => {
            let usual = |lack| is_chosen.then(|| "http://127.0.0.1:11434".to_owned()).ok_or(lack);
            let url = needed("OLLAMA_BASE_URL").or_else(usual)?;
            Ok((base_url(&url)?, Credentials::key("authorization", variable("OLLAMA_API_KEY"))))
        }
        Access::Compatible => compatible(),
        Access::Azure => azure(),
        Access::Aws => bedrock(is_chosen),
        Access::Google => vertex(provider.name, is_chosen),
    }
}
