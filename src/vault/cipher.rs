//! XChaCha20-Poly1305. A sealed value is the key's id, a nonce and the ciphertext, bound to its row's id.

use base64::prelude::*;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use sha2::{Digest, Sha256};

use crate::error::{Error, ErrorCode, Result};

const ID_LENGTH: usize = 8;

#[derive(Clone)]
pub struct SecretKey([u8; 32]);

impl SecretKey {
    pub fn generate_text() -> String {
        BASE64_STANDARD.encode(rand::random::<[u8; 32]>())
    }

    /// The error names `setting` and never the text.
    pub fn parse(text: &str, setting: &str) -> anyhow::Result<Self> {
        let standard = text.trim().trim_end_matches('=').replace('-', "+").replace('_', "/");
        let bytes = BASE64_STANDARD_NO_PAD.decode(standard).ok().and_then(|bytes| bytes.try_into().ok());
        bytes
            .map(Self)
            .ok_or_else(|| anyhow::anyhow!("{setting} must be 32 bytes in base64; `openssl rand -base64 32` makes one"))
    }

    /// A key for one purpose, which tells nothing about `secret`.
    pub fn derived(purpose: &str, secret: &[u8]) -> Self {
        Self(Self::deriving(purpose).chain_update(secret).finalize().into())
    }

    /// For a secret that comes in pieces.
    pub fn deriving(purpose: &str) -> Sha256 {
        Sha256::new().chain_update(purpose).chain_update([0])
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn id(&self) -> Vec<u8> {
        Self::derived("key id", &self.0).0[..ID_LENGTH].to_vec()
    }
}

/// Seals with one key, and opens with that or an earlier one.
#[derive(Clone)]
pub struct Cipher {
    pub current: SecretKey,
    pub earlier: Vec<SecretKey>,
}

impl Cipher {
    pub fn current_key_id(&self) -> Vec<u8> {
        self.current.id()
    }

    pub fn seal(&self, row: &str, plain: &[u8]) -> Result<Vec<u8>> {
        let nonce: [u8; 24] = rand::random();
        let payload = Payload { msg: plain, aad: row.as_bytes() };
        let sealed = XChaCha20Poly1305::new(&self.current.0.into()).encrypt(&nonce.into(), payload);
        Ok([self.current.id(), nonce.to_vec(), sealed.map_err(Error::internal)?].concat())
    }

    pub fn open(&self, row: &str, sealed: &[u8]) -> Result<Vec<u8>> {
        let key = self.earlier.iter().chain([&self.current]).find(|key| sealed.starts_with(&key.id()));
        let key = key.ok_or_else(|| {
            let message = format!(
                "{row} was encrypted with another key; give that one as ERRAND_SECRET_KEY or in ERRAND_OLD_SECRET_KEYS"
            );
            Error::conflict(ErrorCode::WrongSecretKey, message)
        })?;
        let opened = sealed[ID_LENGTH..].split_first_chunk::<24>().and_then(|(nonce, msg)| {
            XChaCha20Poly1305::new(&key.0.into()).decrypt(&(*nonce).into(), Payload { msg, aad: row.as_bytes() }).ok()
        });
        opened.ok_or_else(|| {
            Error::conflict(ErrorCode::DamagedSecret, format!("{row} was changed in the database and cannot be read"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_opens_only_whole_and_in_its_own_row() {
        let cipher = Cipher { current: SecretKey::derived("test", b"1"), earlier: Vec::new() };
        let sealed = cipher.seal("row", b"secret").unwrap();
        assert_eq!(cipher.open("row", &sealed).unwrap(), b"secret");
        assert!(cipher.open("other", &sealed).is_err());
        for at in 0..sealed.len() {
            let mut changed = sealed.clone();
            changed[at] ^= 1;
            assert!(cipher.open("row", &changed).is_err() && cipher.open("row", &sealed[..at]).is_err());
        }
    }
}
