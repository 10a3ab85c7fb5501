//! The operator's mailbox, read over IMAP and never changed. Each persona has a plus-address in it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use chrono::{DateTime, Utc};
use futures::TryStreamExt;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use url::Url;

use super::message::InboundMessage;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::PersonaId;

type Fetched = Vec<(InboundMessage, DateTime<Utc>)>;

#[derive(Clone)]
pub struct Mailbox {
    url: Url,
    address: String,
    user: String,
    password: String,
}

impl Mailbox {
    pub fn new(url: &str, address: &str, user: Option<&str>, password: &str) -> anyhow::Result<Self> {
        let url = Url::parse(url)
            .ok()
            .filter(Url::has_host)
            .context("ERRAND_IMAP_URL must be imaps://host[:port][/folder]")?;
        let is_local = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        if !(url.scheme() == "imaps" || url.scheme() == "imap" && is_local) {
            bail!("ERRAND_IMAP_URL must start with imaps://, since imap:// would send the password in the clear");
        }
        let address = address.trim().to_lowercase();
        ensure!(
            address.contains('@') && !address.contains(['"', '\\', ' ']),
            "ERRAND_IMAP_ADDRESS is no email address"
        );
        Ok(Self { url, user: user.unwrap_or(&address).into(), address, password: password.into() })
    }

    pub fn address_of(&self, persona: &PersonaId) -> String {
        let id = persona.as_str();
        self.address.replacen('@', &format!("+{}@", &id[id.len() - 12..]), 1)
    }

    /// The messages to `address` whose ids are not among `known`.
    pub async fn fetch(&self, address: &str, known: &[String]) -> Result<Fetched> {
        let connect_and_read = async {
            let (host, secure) =
                (self.url.host_str().unwrap_or_default().trim_matches(['[', ']']), self.url.scheme() == "imaps");
            let stream = TcpStream::connect((host, self.url.port().unwrap_or(if secure { 993 } else { 143 }))).await?;
            if !secure {
                return self.read(stream, address, known).await;
            }
            let tls = tokio_rustls::TlsConnector::from(Arc::new(rustls::ClientConfig::with_platform_verifier()?));
            self.read(tls.connect(host.to_owned().try_into()?, stream).await?, address, known).await
        };
        let fetched =
            tokio::time::timeout(Duration::from_secs(30), connect_and_read).await.context("it did not answer");
        fetched.flatten().map_err(|why| {
            Error::upstream(ErrorCode::MailboxFailed, format!("the mailbox (ERRAND_IMAP_URL) failed: {why:#}"))
        })
    }

    async fn read<S>(&self, stream: S, address: &str, known: &[String]) -> anyhow::Result<Fetched>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + std::fmt::Debug,
    {
        let mut client = async_imap::Client::new(stream);
        client.read_response().await?;
        let mut session = client.login(&self.user, &self.password).await.map_err(|(cause, _)| cause)?;
        let folder = percent_encoding::percent_decode_str(self.url.path().trim_matches('/')).decode_utf8_lossy();
        let validity = session.examine(if folder.is_empty() { "INBOX" } else { &folder }).await?.uid_validity;
        let query = format!("OR TO \"{address}\" HEADER Delivered-To \"{address}\"");
        let mut uids: Vec<u32> = session.uid_search(query).await?.into_iter().collect();
        uids.sort_unstable();
        let mut fetched = Vec::new();
        for uid in uids {
            let id = format!("imap {} {uid}", validity.unwrap_or_default());
            if known.contains(&id) {
                continue;
            }
            let parts = session.uid_fetch(uid.to_string(), "(INTERNALDATE BODY.PEEK[]<0.2000000>)").await?;
            for part in parts.try_collect::<Vec<_>>().await? {
                let Some(mail) = part.body().and_then(|body| mail_parser::MessageParser::new().parse(body)) else {
                    continue;
                };
                let inbound = InboundMessage {
                    to: address.into(),
                    from: mail.from().and_then(|from| from.first()?.address()).map(Into::into),
                    subject: mail.subject().map(Into::into),
                    text: mail.body_text(0).map(Into::into),
                    html: mail
                        .html_part(0)
                        .filter(|part| part.is_text_html())
                        .and_then(|part| part.text_contents())
                        .map(Into::into),
                    id: Some(id.clone()),
                };
                fetched.push((inbound, part.internal_date().map_or_else(Utc::now, Into::into)));
            }
        }
        let _ = session.logout().await;
        Ok(fetched)
    }
}
