//! The service's vaults, and sealing what goes into them.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cipher::Cipher;
use super::mailbox::Mailbox;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::ids::ProjectId;
use crate::store::Store;
use crate::store::vaults::Vault;

#[derive(Clone)]
pub struct Vaults {
    pub(super) store: Store,
    cipher: Option<Cipher>,
    pub(super) mailbox: Option<Mailbox>,
}

impl Vaults {
    pub fn new(store: Store, cipher: Option<Cipher>, mailbox: Option<Mailbox>) -> Self {
        Self { store, cipher, mailbox }
    }

    pub fn has_mailbox(&self) -> bool {
        self.mailbox.is_some()
    }

    pub(super) fn cipher(&self) -> Result<&Cipher> {
        let message = "vaults, personas and profiles need the service to be started with ERRAND_SECRET_KEY; \
                       `openssl rand -base64 32` makes one";
        self.cipher.as_ref().ok_or_else(|| Error::new(Kind::Invalid, ErrorCode::NoSecretKey, message))
    }

    pub async fn add_vault(&self, project: &ProjectId, name: &str) -> Result<Vault> {
        self.cipher()?;
        self.store.add_vault(project, crate::text::name(name)?).await
    }

    /// Encrypts a value for the row `id`.
    pub fn seal(&self, id: &str, value: &impl Serialize) -> Result<Vec<u8>> {
        self.cipher()?.seal(id, &serde_json::to_vec(value)?)
    }

    pub fn open<T: DeserializeOwned>(&self, id: &str, sealed: &[u8]) -> Result<T> {
        // The parser's message could quote the value.
        serde_json::from_slice(&self.cipher()?.open(id, sealed)?)
            .map_err(|_| Error::internal(format!("{id} is unreadable")))
    }
}
