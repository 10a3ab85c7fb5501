//! Secrets: encrypted at rest, bound to sites, and typed without ever being shown.

mod cipher;
mod items;
mod keyring;
mod mailbox;
mod personas;
mod scrub;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use cipher::{Cipher, SecretKey};
pub use items::{NewCard, NewCredential, NewSecret};
pub use keyring::Keyring;
pub use mailbox::Mailbox;
pub use personas::{InboundMessage, Message, NewPersona};

use crate::error::{Error, Kind, Result};
use crate::ids::ProjectId;
use crate::store::Store;
use crate::store::vaults::Vault;

#[derive(Clone)]
pub struct Vaults {
    store: Store,
    cipher: Option<Cipher>,
    mailbox: Option<Mailbox>,
}

impl Vaults {
    pub fn new(store: Store, cipher: Option<Cipher>, mailbox: Option<Mailbox>) -> Self {
        Self { store, cipher, mailbox }
    }

    pub fn has_mailbox(&self) -> bool {
        self.mailbox.is_some()
    }

    fn cipher(&self) -> Result<&Cipher> {
        let message = "vaults, personas and profiles need the service to be started with ERRAND_SECRET_KEY; \
                       `openssl rand -base64 32` makes one";
        self.cipher.as_ref().ok_or_else(|| Error::new(Kind::Invalid, "no_secret_key", message))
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
