//! The operator's mailbox, read over IMAP and never changed. Each persona has a plus-address in it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use async_imap::imap_proto::{MailboxDatum, Response, Status};
use chrono::{DateTime, Utc};
use futures::TryStreamExt;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::Mutex;
use url::Url;

use super::mail_login::{MailLogin, Xoauth2};
use super::message::InboundMessage;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::PersonaId;

type Fetched = Vec<(InboundMessage, DateTime<Utc>)>;
type Session = async_imap::Session<Box<dyn Transport>>;

trait Transport: AsyncRead + AsyncWrite + Unpin + Send + std::fmt::Debug {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send + std::fmt::Debug> Transport for T {}

/// In seconds. A connection may have been closed, and servers say NO when they are busy.
const PAUSES_BEFORE_TRIES: [u64; 4] = [0, 0, 1, 3];

#[derive(Clone)]
pub struct Mailbox {
    url: Url,
    address: String,
    user: String,
    login: MailLogin,
    /// Kept between looks, since providers lock an account that logs in every second.
    session: Arc<Mutex<Option<Session>>>,
}

impl Mailbox {
    pub fn new(url: &str, address: &str, user: Option<&str>, login: MailLogin) -> anyhow::Result<Self> {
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
        Ok(Self { url, user: user.unwrap_or(&address).into(), address, login, session: Arc::default() })
    }

    pub fn address_of(&self, persona: &PersonaId) -> String {
        let id = persona.as_str();
        self.address.replacen('@', &format!("+{}@", &id[id.len() - 12..]), 1)
    }

    /// The messages to `address` whose ids are not among `known`.
    pub async fn fetch(&self, address: &str, known: &[String]) -> Result<Fetched> {
        let (mut kept, mut failure) = (self.session.lock().await, anyhow!("it did not answer"));
        for pause in PAUSES_BEFORE_TRIES {
            tokio::time::sleep(Duration::from_secs(pause)).await;
            let was_kept = kept.is_some();
            let look = async {
                let mut session = match kept.take() {
                    Some(session) => session,
                    None => self.log_in().await?,
                };
                self.read(&mut session, address, known).await.inspect(|_| *kept = Some(session))
            };
            match tokio::time::timeout(Duration::from_secs(30), look).await {
                Ok(Ok(fetched)) => return Ok(fetched),
                Ok(Err(why)) => failure = why,
                // A router may have dropped the idle connection without a word.
                Err(_) if was_kept => {}
                Err(_) => break,
            }
        }
        Err(Error::upstream(ErrorCode::MailboxFailed, format!("the mailbox (ERRAND_IMAP_URL) failed: {failure:#}")))
    }

    async fn log_in(&self) -> anyhow::Result<Session> {
        let (host, secure) =
            (self.url.host_str().unwrap_or_default().trim_matches(['[', ']']), self.url.scheme() == "imaps");
        let mut stream: Box<dyn Transport> =
            Box::new(TcpStream::connect((host, self.url.port().unwrap_or(if secure { 993 } else { 143 }))).await?);
        if secure {
            let tls = tokio_rustls::TlsConnector::from(Arc::new(rustls::ClientConfig::with_platform_verifier()?));
            stream = Box::new(tls.connect(host.to_owned().try_into()?, stream).await?);
        }
        let mut client = async_imap::Client::new(stream);
        client.read_response().await?;
        let session = match &self.login {
            MailLogin::Password(password) => client.login(&self.user, password).await,
            MailLogin::OAuth(own) => {
                client.authenticate("XOAUTH2", Xoauth2::new(&self.user, &own.access_token().await?)).await
            }
        };
        Ok(session.map_err(|(cause, _)| cause)?)
    }

    async fn read(&self, session: &mut Session, address: &str, known: &[String]) -> anyhow::Result<Fetched> {
        let folder = percent_encoding::percent_decode_str(self.url.path().trim_matches('/')).decode_utf8_lossy();
        let validity = session.examine(if folder.is_empty() { "INBOX" } else { &folder }).await?.uid_validity;
        let query = format!("OR TO \"{address}\" HEADER Delivered-To \"{address}\"");
        let mut fetched = Vec::new();
        for uid in search(session, &query).await? {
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
                    text: mail
                        .text_part(0)
                        .filter(|part| !part.is_text_html())
                        .and_then(|part| part.text_contents())
                        .map(Into::into),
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
        Ok(fetched)
    }
}

/// Oldest first. The library's own search takes a server's NO for an empty result.
async fn search(session: &mut Session, query: &str) -> anyhow::Result<BTreeSet<u32>> {
    let mut uids = BTreeSet::new();
    session.run_command(format!("UID SEARCH {query}")).await?;
    loop {
        match session.read_response().await?.context("it closed the connection")?.parsed() {
            Response::MailboxData(MailboxDatum::Search(found)) => uids.extend(found),
            Response::Done { status: Status::Ok, .. } => return Ok(uids),
            refusal @ Response::Done { .. } => bail!("it refused a search: {refusal:?}"),
            _ => {}
        }
    }
}
