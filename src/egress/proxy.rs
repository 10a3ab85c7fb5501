//! One browser's only way out: a SOCKS5 proxy that judges every connection and dials the address it judged.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use fast_socks5::server::Socks5ServerProtocol;
use fast_socks5::{ReplyError, Socks5Command};
use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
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

/// Decides whether a WebSocket may be opened to a host and port. Its token cuts the connection.
type SocketJudge = Box<dyn Fn(&Host, u16) -> BoxFuture<'static, Option<CancellationToken>> + Send + Sync>;

struct Gate {
    socket_judge: OnceLock<SocketJudge>,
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

    async fn serve(self: Arc<Self>, browser: TcpStream, is_websocket: bool) -> anyhow::Result<()> {
        browser.set_nodelay(true)?;
        let (socks, command, target) = Socks5ServerProtocol::accept_no_auth(browser).await?.read_command().await?;
        let (name, port) = target.into_string_and_port();
        let Some(host) = parse_host(&name).filter(|_| command == Socks5Command::TCPConnect) else {
            return Ok(socks.reply_error(&ReplyError::CommandNotSupported).await?);
        };
        let admitted = match self.socket_judge.get().filter(|_| is_websocket) {
            Some(judge) => judge(&host, port).await,
            None => Some(CancellationToken::new()),
        };
        let Some(cut) = admitted else { return Ok(socks.reply_error(&ReplyError::ConnectionNotAllowed).await?) };
        let _closed = cut.clone().drop_guard();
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
            () = cut.cancelled() => {}
            _ = tokio::io::copy_bidirectional(&mut browser, &mut site) => {}
        }
        Ok(())
    }
}

pub struct Proxy {
    addresses: [SocketAddr; 2],
    gate: Arc<Gate>,
    _listeners: [AbortOnDropHandle<()>; 2],
}

impl Proxy {
    pub async fn start(policy: Arc<Policy>) -> std::io::Result<Self> {
        let (requests, sockets) = (TcpListener::bind("127.0.0.1:0").await?, TcpListener::bind("127.0.0.1:0").await?);
        let addresses = [requests.local_addr()?, sockets.local_addr()?];
        addresses.into_iter().for_each(|address| policy.protect(address));
        let (rules, failures, socket_judge) = (watch::Sender::default(), Mutex::default(), OnceLock::new());
        let gate = Arc::new(Gate { policy, rules, failures, socket_judge });
        let listen = |(listener, is_websocket)| {
            AbortOnDropHandle::new(tokio::spawn(accept(listener, gate.clone(), is_websocket)))
        };
        Ok(Self { addresses, _listeners: [(requests, false), (sockets, true)].map(listen), gate })
    }

    /// For requests, and for WebSockets, which could not otherwise be told apart under TLS.
    pub fn addresses(&self) -> [SocketAddr; 2] {
        self.addresses
    }

    pub fn judge_websockets(&self, judge: SocketJudge) {
        let _ = self.gate.socket_judge.set(judge);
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
        self.addresses.into_iter().for_each(|address| self.gate.policy.unprotect(address));
    }
}

async fn accept(listener: TcpListener, gate: Arc<Gate>, is_websocket: bool) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((browser, _)) => drop(connections.spawn(gate.clone().serve(browser, is_websocket))),
                Err(cause) => {
                    tracing::warn!("the proxy cannot accept a connection: {cause}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
            Some(_) = connections.join_next() => {}
        }
    }
}
