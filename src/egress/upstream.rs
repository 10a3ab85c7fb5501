//! A session's own proxy. It is asked for the address that we judged, never for a name it could resolve otherwise.

use std::net::SocketAddr;

use anyhow::{Context, ensure};
use base64::prelude::*;
use fast_socks5::client::{Config, Socks5Stream};
use fast_socks5::util::target_addr::TargetAddr;
use fast_socks5::{AuthenticationMethod, Socks5Command};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::Url;
use utoipa::ToSchema;

use super::policy::Policy;
use crate::error::{Error, Result};

#[derive(Clone, serde::Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProxySettings {
    /// `http://host:port` or `socks5://host:port`. Credentials may also be written in it.
    pub url: String,
    pub username: Option<String>,
    pub password: Option<String>,
}

#[derive(Clone)]
pub struct Upstream {
    /// Without credentials.
    pub url: Url,
    addresses: Vec<SocketAddr>,
    credentials: Option<(String, String)>,
}

impl Upstream {
    pub async fn resolve(settings: &ProxySettings, policy: &Policy) -> Result<Self> {
        let text = settings.url.trim();
        let url = Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") });
        let mut url = url
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "socks5" | "socks5h"))
            .ok_or_else(|| Error::invalid("`proxy.url` must be http://host:port or socks5://host:port"))?;
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let username = settings.username.clone().unwrap_or_else(|| decoded(url.username()));
        let password = settings.password.clone().unwrap_or_else(|| decoded(url.password().unwrap_or_default()));
        let _ = (url.set_username(""), url.set_password(None));
        let credentials = (!username.is_empty()).then_some((username, password));
        Ok(Self { addresses: policy.resolve_url(&url).await?, url, credentials })
    }

    pub(super) async fn tunnel(&self, target: SocketAddr) -> anyhow::Result<TcpStream> {
        let stream = TcpStream::connect(&*self.addresses).await.context("cannot connect")?;
        if self.url.scheme() == "http" {
            self.http_connect(stream, target).await
        } else {
            self.socks(stream, target).await
        }
    }

    async fn socks(&self, stream: TcpStream, target: SocketAddr) -> anyhow::Result<TcpStream> {
        let login =
            self.credentials.clone().map(|(username, password)| AuthenticationMethod::Password { username, password });
        // The library's own error text can name the user.
        let mut socks =
            Socks5Stream::use_stream(stream, login, Config::default()).await.ok().context("it refused the login")?;
        socks.request(Socks5Command::TCPConnect, TargetAddr::Ip(target)).await?;
        Ok(socks.get_socket())
    }

    async fn http_connect(&self, mut stream: TcpStream, target: SocketAddr) -> anyhow::Result<TcpStream> {
        let login = self.credentials.as_ref().map_or_else(String::new, |(username, password)| {
            format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(format!("{username}:{password}")))
        });
        stream.write_all(format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n").as_bytes()).await?;
        // Byte by byte, because whatever follows the head belongs to the tunnel.
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            ensure!(head.len() < 16_384, "its answer is not HTTP");
            head.push(stream.read_u8().await.context("it closed the connection")?);
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut response = httparse::Response::new(&mut headers);
        response.parse(&head).context("its answer is not HTTP")?;
        let status = response.code.unwrap_or_default();
        ensure!((200..300).contains(&status), "it answered {status} {}", response.reason.unwrap_or_default());
        Ok(stream)
    }
}
