//! Tokens that open one session or run without an API key. Each expires, and ends with the key that made it.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::services::Services;
use crate::error::Result;
use crate::ids::KeyId;
use crate::store::keys::Principal;

/// As long as a session can last.
const LIFETIME_SECONDS: i64 = 24 * 3600;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rights {
    View,
    /// Also taking over, and steering runs.
    Control,
    Cdp,
    /// Downloading a session's request log.
    Log,
    /// Posting personas' messages. A provider is set up once, so this alone does not expire.
    Deliver,
}

const NAMES: [(&str, Rights); 5] = [
    ("view", Rights::View),
    ("control", Rights::Control),
    ("cdp", Rights::Cdp),
    ("log", Rights::Log),
    ("deliver", Rights::Deliver),
];

#[derive(Debug, Clone)]
pub struct Scope {
    /// The id of a session or a run.
    pub resource: String,
    pub rights: Rights,
}

fn signature(principal: &Principal, secret: &[u8], claims: &str) -> Hmac<Sha256> {
    let key = [&principal.link_key[..], secret].concat();
    Hmac::new_from_slice(&key).expect("HMAC takes a key of any length").chain_update(claims)
}

impl Services {
    pub(super) fn link_token(&self, principal: &Principal, resource: &str, rights: Rights) -> String {
        let name = NAMES.iter().find(|(_, named)| *named == rights).map_or("", |(name, _)| name);
        let expiry =
            if rights == Rights::Deliver { i64::MAX } else { chrono::Utc::now().timestamp() + LIFETIME_SECONDS };
        let claims = format!("{}.{name}.{resource}.{expiry}", principal.key);
        format!(
            "{claims}.{}",
            hex::encode(signature(principal, &self.link_secrets[0], &claims).finalize().into_bytes())
        )
    }

    pub(super) async fn read_link_token(&self, token: &str) -> Result<Option<(Principal, Scope)>> {
        let [key, rights, resource, expiry, given] = token.split('.').collect::<Vec<_>>()[..] else {
            return Ok(None);
        };
        let (Ok(key), Some((_, rights))) = (key.parse::<KeyId>(), NAMES.into_iter().find(|(name, _)| *name == rights))
        else {
            return Ok(None);
        };
        let (claims, given) = (&token[..token.len() - given.len() - 1], hex::decode(given).unwrap_or_default());
        let is_current = expiry.parse().is_ok_and(|expiry: i64| expiry > chrono::Utc::now().timestamp());
        let principal = self.store.principal(&key).await?;
        let signer = principal.filter(|principal| {
            is_current
                && self
                    .link_secrets
                    .iter()
                    .any(|secret| signature(principal, secret, claims).verify_slice(&given).is_ok())
        });
        Ok(signer.map(|principal| (principal, Scope { resource: resource.into(), rights })))
    }
}
