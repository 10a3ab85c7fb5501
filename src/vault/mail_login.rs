//! What the mailbox is opened with: a password, or an OAuth token, which Exchange Online and Gmail want.

use std::time::Duration;

use anyhow::{Context, ensure};
use serde_json::Value;
use url::Url;

#[derive(Clone)]
pub enum MailLogin {
    Password(String),
    OAuth(OAuthClient),
}

#[derive(Clone)]
pub struct OAuthClient {
    pub token_url: Url,
    pub id: String,
    pub secret: String,
    pub scope: Option<String>,
    /// Without one, the client asks in its own name.
    pub refresh_token: Option<String>,
}

impl OAuthClient {
    pub(super) async fn access_token(&self) -> anyhow::Result<String> {
        let grant = if self.refresh_token.is_some() { "refresh_token" } else { "client_credentials" };
        let required = [("grant_type", grant), ("client_id", &self.id), ("client_secret", &self.secret)];
        let optional = [("scope", &self.scope), ("refresh_token", &self.refresh_token)];
        let form: Vec<_> = required
            .into_iter()
            .chain(optional.iter().filter_map(|(name, value)| Some((*name, value.as_deref()?))))
            .collect();
        let client =
            reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(Duration::from_secs(15));
        let response = client.build()?.post(self.token_url.clone()).form(&form).send().await?;
        let status = response.status();
        let body =
            http_body_util::BodyExt::collect(http_body_util::Limited::new(reqwest::Body::from(response), 1 << 20));
        let answer: Value =
            serde_json::from_slice(&body.await.map_err(anyhow::Error::from_boxed)?.to_bytes()).unwrap_or_default();
        ensure!(status.is_success(), "ERRAND_IMAP_TOKEN_URL answered {status}: {}", answer["error"]);
        answer["access_token"].as_str().map(Into::into).context("ERRAND_IMAP_TOKEN_URL gave no token")
    }
}

/// The XOAUTH2 mechanism. After a refusal the server sends a challenge, and wants an empty answer.
pub(super) struct Xoauth2(String);

impl Xoauth2 {
    pub(super) fn new(user: &str, token: &str) -> Self {
        Self(format!("user={user}\x01auth=Bearer {token}\x01\x01"))
    }
}

impl async_imap::Authenticator for Xoauth2 {
    type Response = String;

    fn process(&mut self, _: &[u8]) -> String {
        std::mem::take(&mut self.0)
    }
}
