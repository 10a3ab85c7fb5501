//! Secrets: encrypted at rest, bound to sites, and typed without ever being shown.

mod cipher;
mod items;
mod keyring;
mod mail_login;
mod mailbox;
mod message;
mod personas;
mod scrub;
mod vaults;

pub use cipher::{Cipher, SecretKey};
pub use items::{NewCard, NewCredential, NewSecret};
pub use keyring::Keyring;
pub use mail_login::{MailLogin, OAuthClient};
pub use mailbox::Mailbox;
pub use message::InboundMessage;
pub use personas::{Message, NewPersona, PersonaChange};
pub use vaults::Vaults;
