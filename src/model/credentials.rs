//! Signing a request with a key, or with a cloud's own library. Those look for credentials only when first used.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use aws_config::default_provider::credentials::DefaultCredentialsChain;
use aws_config::provider_config::ProviderConfig;
use aws_credential_types::provider::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_smithy_http_client::tls;
use azure_core::credentials::TokenCredential;
use azure_identity::{ClientSecretCredential, ManagedIdentityCredential, ManagedIdentityCredentialOptions};
use azure_identity::{UserAssignedId, WorkloadIdentityCredential};
use google_cloud_auth::credentials::CacheableResource;
use reqwest::Request;
use reqwest::header::{HeaderName, HeaderValue};
use tokio::sync::{Mutex, OnceCell};

/// AWS's credentials are fetched again this long before they end.
const MARGIN: Duration = Duration::from_secs(300);

pub enum Credentials {
    Key { header: &'static str, key: Option<String> },
    Aws { region: String, chain: Mutex<Option<(aws_credential_types::Credentials, SystemTime)>> },
    Google(Mutex<Option<google_cloud_auth::credentials::Credentials>>),
    Azure(OnceCell<Arc<dyn TokenCredential>>),
}

fn set(request: &mut Request, name: &str, value: &str) -> anyhow::Result<()> {
    let mut value = HeaderValue::try_from(value).context("the key has a character that a header cannot hold")?;
    value.set_sensitive(true);
    request.headers_mut().insert(HeaderName::try_from(name)?, value);
    Ok(())
}

async fn aws_credentials(region: &str) -> anyhow::Result<aws_credential_types::Credentials> {
    let tls = tls::Provider::Rustls(tls::rustls_provider::CryptoMode::Ring);
    let config = ProviderConfig::default()
        .with_http_client(aws_smithy_http_client::Builder::new().tls_provider(tls).build_https());
    let chain = DefaultCredentialsChain::builder().configure(config).region(aws_config::Region::new(region.to_owned()));
    chain.build().await.provide_credentials().await.context("no AWS credentials were found")
}

fn sign_for_aws(
    request: &mut Request,
    region: &str,
    credentials: aws_credential_types::Credentials,
) -> anyhow::Result<()> {
    let identity = credentials.into();
    let params = aws_sigv4::sign::v4::SigningParams::builder().identity(&identity).region(region).name("bedrock");
    let params = params.time(SystemTime::now()).settings(SigningSettings::default()).build()?;
    let body = SignableBody::Bytes(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default());
    let signable = SignableRequest::new("POST", request.url().as_str(), std::iter::empty(), body)?;
    let (signature, _) = sign(signable, &params.into())?.into_parts();
    signature.headers().try_for_each(|(name, value)| set(request, name, value))
}

/// A service principal's secret, a pod's identity, or else the machine's.
fn azure_identity() -> azure_core::Result<Arc<dyn TokenCredential>> {
    let [tenant, client, secret] =
        ["AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"].map(|name| std::env::var(name).ok());
    Ok(match (tenant, client, secret) {
        (Some(tenant), Some(client), Some(secret)) => {
            ClientSecretCredential::new(&tenant, client, secret.into(), None)?
        }
        _ if std::env::var_os("AZURE_FEDERATED_TOKEN_FILE").is_some() => WorkloadIdentityCredential::new(None)?,
        (_, client, _) => ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions {
            user_assigned_id: client.map(UserAssignedId::ClientId),
            ..Default::default()
        }))?,
    })
}

impl Credentials {
    pub fn key(header: &'static str, key: Option<String>) -> Self {
        Self::Key { header, key }
    }

    pub async fn sign(&self, request: &mut Request) -> anyhow::Result<()> {
        match self {
            Self::Key { key: None, .. } => Ok(()),
            Self::Key { header: header @ "authorization", key: Some(key) } => {
                set(request, header, &format!("Bearer {key}"))
            }
            Self::Key { header, key: Some(key) } => set(request, header, key),
            Self::Aws { region, chain } => {
                let mut known = chain.lock().await;
                known.take_if(|(_, end)| *end < SystemTime::now() + MARGIN);
                let credentials = match &*known {
                    Some((known, _)) => known.clone(),
                    None => {
                        let found = aws_credentials(region).await?;
                        // A tool may rewrite the file that they came from.
                        let end = found.expiry().unwrap_or(SystemTime::now() + 3 * MARGIN);
                        known.insert((found, end)).0.clone()
                    }
                };
                sign_for_aws(request, region, credentials)
            }
            Self::Google(found) => {
                // After one lasting error the library stops renewing, so they are kept only if they work.
                let mut known = found.lock().await;
                let credentials =
                    known.take().map_or_else(|| google_cloud_auth::credentials::Builder::default().build(), Ok);
                let credentials = credentials.context("no Google credentials were found")?;
                let headers = credentials.headers(Default::default()).await?;
                *known = Some(credentials);
                if let CacheableResource::New { data, .. } = headers {
                    request.headers_mut().extend(data);
                }
                Ok(())
            }
            Self::Azure(found) => {
                let identity = found.get_or_try_init(async || azure_identity()).await?;
                let token = identity.get_token(&["https://cognitiveservices.azure.com/.default"], None).await;
                let token = token.context("AZURE_OPENAI_API_KEY is not set, and Microsoft Entra gave no token")?;
                set(request, "authorization", &format!("Bearer {}", token.token.secret()))
            }
        }
    }
}
