//! The operator's policy: public addresses, plus what `ERRAND_ALLOW_PRIVATE` lists, minus the service itself.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::sync::RwLock;

use ipnet::IpNet;
use url::{Host, Url};

use super::address::{restricted_class, unwrapped};
use super::domains::{as_written, parse_host};
use crate::error::{Error, ErrorCode, Kind, Result};

/// One entry of `ERRAND_ALLOW_PRIVATE`.
#[derive(Debug, Clone)]
pub enum Allowance {
    Range(IpNet),
    Host(Host, Option<u16>),
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Ok(range) = text.parse() {
            return Ok(Self::Range(range));
        }
        if let Ok(address) = text.parse::<IpAddr>() {
            return Ok(Self::Range(address.into()));
        }
        let url = as_written(text.trim_end_matches('/')).filter(|url| url.path().is_empty() && !text.contains('*'));
        url.and_then(|url| Some(Self::Host(parse_host(url.host_str()?)?, url.port())))
            .ok_or_else(|| format!("{text:?} is not a host, host:port or CIDR range"))
    }
}

impl Allowance {
    fn covers(&self, host: &Host, address: IpAddr, port: u16) -> bool {
        match self {
            Self::Range(range) => range.contains(&address),
            Self::Host(allowed, only_port) => {
                let same = match allowed {
                    Host::Domain(name) => host == allowed || name == "localhost" && is_localhost(address),
                    Host::Ipv4(allowed) => address == *allowed,
                    Host::Ipv6(allowed) => address == *allowed,
                };
                same && only_port.is_none_or(|only| only == port)
            }
        }
    }
}

fn is_localhost(address: IpAddr) -> bool {
    address == std::net::Ipv4Addr::LOCALHOST || address == std::net::Ipv6Addr::LOCALHOST
}

/// Binding succeeds only on this machine's own addresses, and sends nothing.
fn is_this_machine(address: IpAddr) -> bool {
    std::net::UdpSocket::bind((address, 0)).is_ok()
}

pub fn refusal(message: String) -> Error {
    Error::new(Kind::Forbidden, ErrorCode::BlockedAddress, message)
}

#[derive(Default)]
pub struct Policy {
    allowed: Vec<Allowance>,
    /// Listeners of this process, and the database.
    own: RwLock<Vec<SocketAddr>>,
    peers: RwLock<Vec<SocketAddr>>,
}

impl Policy {
    pub fn new(allowed: Vec<Allowance>) -> Self {
        Self { allowed, ..Self::default() }
    }

    /// Puts a listener out of reach, whatever is allowed.
    pub fn protect(&self, address: SocketAddr) {
        self.own.write().unwrap().push(address);
    }

    pub(super) fn unprotect(&self, address: SocketAddr) {
        self.own.write().unwrap().retain(|own| *own != address);
    }

    pub fn set_peers(&self, peers: Vec<SocketAddr>) {
        *self.peers.write().unwrap() = peers;
    }

    fn judge(&self, host: &Host, target: SocketAddr) -> Result<()> {
        let (address, port) = (unwrapped(target.ip()), target.port());
        let reaches = |own: &SocketAddr| {
            let wildcard = address.is_unspecified() || own.ip().is_unspecified();
            own.port() == port && (unwrapped(own.ip()) == address || wildcard && is_this_machine(address))
        };
        if self.own.read().unwrap().iter().chain(self.peers.read().unwrap().iter()).any(reaches) {
            return Err(refusal(format!("{host}:{port} is part of Errand itself, which is never reachable")));
        }
        match restricted_class(address) {
            Some(class) if !self.allowed.iter().any(|allowance| allowance.covers(host, address, port)) => {
                Err(refusal(format!(
                    "{host}:{port} is a {class} address; to allow it, start the service with ERRAND_ALLOW_PRIVATE={host}:{port}"
                )))
            }
            _ => Ok(()),
        }
    }

    /// Resolves `host` once and returns the addresses that may be dialled. Callers dial these and never the name.
    pub async fn resolve(&self, host: &Host, port: u16) -> Result<Vec<SocketAddr>> {
        let resolved: Vec<SocketAddr> = match host {
            Host::Ipv4(address) => vec![(*address, port).into()],
            Host::Ipv6(address) => vec![(*address, port).into()],
            // Browsers treat these names as loopback without asking DNS.
            Host::Domain(name) if name == "localhost" || name.ends_with(".localhost") => {
                vec![(std::net::Ipv4Addr::LOCALHOST, port).into(), (std::net::Ipv6Addr::LOCALHOST, port).into()]
            }
            Host::Domain(name) => tokio::net::lookup_host((name.as_str(), port))
                .await
                .map_err(|_| Error::upstream(ErrorCode::NavigationFailed, format!("the name {name} was not found")))?
                .collect(),
        };
        self.admit(host, resolved)
    }

    fn admit(&self, host: &Host, resolved: Vec<SocketAddr>) -> Result<Vec<SocketAddr>> {
        let verdicts = resolved.into_iter().map(|target| self.judge(host, target).map(|()| target));
        let (admitted, refused): (Vec<_>, Vec<_>) = verdicts.partition(Result::is_ok);
        if admitted.is_empty() { refused } else { admitted }.into_iter().collect()
    }

    pub async fn resolve_url(&self, url: &Url) -> Result<Vec<SocketAddr>> {
        let host = url.host_str().and_then(parse_host).ok_or_else(|| Error::invalid(format!("{url} has no host")))?;
        self.resolve(&host, url.port_or_known_default().unwrap_or(1080)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(policy: &Policy, host: &str, resolved: &[&str]) -> Result<Vec<String>> {
        let resolved = resolved.iter().map(|address| address.parse().unwrap()).collect();
        Ok(policy.admit(&parse_host(host).unwrap(), resolved)?.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn only_judged_addresses_are_handed_to_the_dialler() {
        let policy = Policy::default();
        assert_eq!(admitted(&policy, "a.test", &["10.0.0.1:80", "93.184.216.34:80"]).unwrap(), ["93.184.216.34:80"]);
        let refused = admitted(&policy, "a.test", &["169.254.169.254:80"]).unwrap_err();
        assert!(refused.message.contains("metadata") && refused.message.contains("ERRAND_ALLOW_PRIVATE=a.test:80"));
    }

    #[test]
    fn allowances_cover_what_they_name_and_no_more() {
        let entries = ["10.1.0.0/16", " wiki.corp ", "http://localhost:3000/", "192.168.0.9:80", "[fd00::1]:81"];
        let policy = Policy::new(entries.map(|entry| entry.parse().unwrap()).to_vec());
        for (host, address, allowed) in [
            ("x.test", "10.1.2.3:5", true),
            ("x.test", "10.2.2.3:5", false),
            ("wiki.corp", "10.9.9.9:443", true),
            ("evil.wiki.corp", "10.9.9.9:443", false),
            ("127.0.0.1", "127.0.0.1:3000", true),
            ("localhost", "127.0.0.1:3001", false),
            ("192.168.0.9", "192.168.0.9:80", true),
            ("192.168.0.9", "192.168.0.9:22", false),
            ("fd00::1", "[fd00::1]:81", true),
        ] {
            assert_eq!(admitted(&policy, host, &[address]).is_ok(), allowed, "{host} at {address}");
        }
        assert!("10.0.0.0/33".parse::<Allowance>().is_err() && "*".parse::<Allowance>().is_err());
    }

    #[test]
    fn the_service_is_unreachable_even_inside_an_allowed_range() {
        let policy = Policy::new(vec!["0.0.0.0/0".parse().unwrap()]);
        policy.protect("127.0.0.1:8420".parse().unwrap());
        policy.protect("10.0.0.5:5432".parse().unwrap());
        for address in ["127.0.0.1:8420", "0.0.0.0:8420", "[::ffff:127.0.0.1]:8420", "10.0.0.5:5432"] {
            assert!(admitted(&policy, "a.test", &[address]).is_err(), "{address}");
        }
        assert!(admitted(&policy, "a.test", &["127.0.0.1:8421"]).is_ok());
    }
}
