//! One browser's only way out: a SOCKS5 listener that judges every connection and dials the address it judged.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fast_socks5::server::Socks5ServerProtocol;
use fast_socks5::{ReplyError, Socks5Command};
use futures::FutureExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;
use url::{Host, Url};

use super::domains::{Domains, parse_host};
use super::policy::{Policy, refusal};
use super::upstream::Upstream;
use crate::error::{Error, ErrorCode, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const HEAD_START: Duration = Duration::from_millis(250);
const REMEMBERED_FAILURES: usize = 64;

/// What a session adds to the operator's policy. It can only narrow it.
#[derive(Clone, Default)]
pub struct Rules {
    pub session_domains: Option<Domains>,
    pub run_domains: Option<Domains>,
    pub upstream: Option<Upstream>,
}

impl Rules {
    fn check(&self, host: &Host, port: u16) -> Result<()> {
        if [&self.session_domains, &self.run_domains].into_iter().flatten().all(|domains| domains.allow(host, port)) {
            return Ok(());
        }
        Err(refusal(format!("{host} is not in `allowed_domains`")))
    }
}

struct Gate {
    policy: Arc<Policy>,
    rules: watch::Sender<Rules>,
    /// SOCKS cannot tell the browser why, so the reason is kept for whoever asks.
    failures: Mutex<VecDeque<(Host, u16, Error)>>,
}

impl Gate {
    async fn dial(&self, host: &Host, port: u16) -> Result<TcpStream> {
        let rules = self.rules.borrow().clone();
        rules.check(host, port)?;
        let addresses = self.policy.resolve(host, port).await?;
        // Later addresses start a little later, so that one dead address does not use up the time.
        let attempts = addresses.into_iter().zip(0..8).map(|(address, position)| {
            let upstream = rules.upstream.as_ref();
            async move {
                if position > 0 {
                    tokio::time::sleep(HEAD_START * position).await;
                }
                match upstream {
                    Some(upstream) => upstream.tunnel(address).await.map_err(|cause| {
                        Error::upstream(ErrorCode::ProxyFailed, format!("the proxy {} failed: {cause:#}", upstream.url))
                    }),
                    None => TcpStream::connect(address).await.map_err(|cause| {
                        Error::upstream(
                            ErrorCode::NavigationFailed,
                            format!("cannot connect to {host}:{port}: {cause}"),
                        )
                    }),
                }
            }
            .boxed()
        });
        Ok(futures::future::select_ok(attempts).await?.0)
    }

    fn remember(&self, host: &Host, port: u16, failure: Option<&Error>) {
        let mut failures = self.failures.lock().unwrap();
        failures.retain(|(other, other_port, _)| (other, *other_port) != (host, port));
        failures.truncate(REMEMBERED_FAILURES);
        if let Some(failure) = failure {
            failures.push_front((host.clone(), port, failure.clone()));
        }
    }

    async fn serve(self: Arc<Self>, browser: TcpStream) -> anyhow::Result<()> {
        browser.set_nodelay(true)?;
        let (socks, command, target) = Socks5ServerProtocol::accept_no_auth(browser).await?.read_command().await?;
        let (name, port) = target.into_string_and_port();
        let Some(host) = parse_host(&name).filter(|_| command == Socks5Command::TCPConnect) else {
            return Ok(socks.reply_error(&ReplyError::CommandNotSupported).await?);
        };
        let dialled = tokio::time::timeout(CONNECT_TIMEOUT, self.dial(&host, port)).await.unwrap_or_else(|_| {
            Err(Error::upstream(
                ErrorCode::NavigationFailed,
                format!("{host}:{port} did not accept a connection in time"),
            ))
        });
        self.remember(&host, port, dialled.as_ref().err());
        let Ok(mut site) = dialled else { return Ok(socks.reply_error(&ReplyError::ConnectionNotAllowed).await?) };
        site.set_nodelay(true)?;
        let mut browser = socks.reply_success(([0, 0, 0, 0], 0).into()).await?;
        // Browsers keep connections open, so narrowing the rules has to cut those that no longer qualify.
        let mut rules = self.rules.subscribe();
        let revoked = rules.wait_for(|rules| rules.check(&host, port).is_err()).map(drop);
        tokio::select! {
            biased;
            () = revoked => {}
            _ = tokio::io::copy_bidirectional(&mut browser, &mut site) => {}
        }
        Ok(())
    }
}

pub struct Proxy {
    address: SocketAddr,
    gate: Arc<Gate>,
    _listener: AbortOnDropHandle<()>,
}

impl Proxy {
    pub async fn start(policy: Arc<Policy>) -> std::io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let address = listener.local_addr()?;
        policy.protect(address);
        let gate = Arc::new(Gate { policy, rules: watch::Sender::default(), failures: Mutex::default() });
        let listening = tokio::spawn(accept(listener, gate.clone()));
        Ok(Self { address, gate, _listener: AbortOnDropHandle::new(listening) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn change_rules(&self, change: impl FnOnce(&mut Rules)) {
        self.gate.rules.send_modify(change);
    }

    /// Why the last connection to this URL's host failed, if it did.
    pub fn failure(&self, url: &str) -> Option<Error> {
        let url = Url::parse(url).ok()?;
        let wanted = (parse_host(url.host_str()?)?, url.port_or_known_default()?);
        let failures = self.gate.failures.lock().unwrap();
        failures.iter().find(|(host, port, _)| (host, *port) == (&wanted.0, wanted.1)).map(|(.., error)| error.clone())
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.gate.policy.unprotect(self.address);
    }
}

async fn accept(listener: TcpListener, gate: Arc<Gate>) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((browser, _)) => drop(connections.spawn(gate.clone().serve(browser))),
                Err(cause) => {
                    tracing::warn!("the proxy cannot accept a connection: {cause}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = connections.join_next() => {}
        }
    }
}
