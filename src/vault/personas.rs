//! Personas: an identity with its own vault, and an inbox for the codes and links that sites send it.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::message::InboundMessage;
use super::vaults::Vaults;
use crate::content::reader::read_mail;
use crate::error::{Error, ErrorCode, Kind, Result, check_range};
use crate::ids::{MessageId, PersonaId, ProjectId, VaultId, random_token};
use crate::store::Window;
use crate::store::personas::{MessageRow, Persona};

const POLL: Duration = Duration::from_secs(1);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPersona {
    pub first_name: String,
    pub last_name: String,
    /// An address whose mail a provider forwards to `/v1/messages`. By default one of the operator's mailbox.
    pub email: Option<String>,
    /// A number whose texts a provider forwards to `/v1/messages`.
    pub phone: Option<String>,
}

/// Only the fields that are given change. Null removes an address or a number.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PersonaChange {
    pub first_name: Option<String>,
    pub last_name: Option<String>,
    #[serde(default, deserialize_with = "crate::json::present")]
    pub email: Option<Option<String>>,
    #[serde(default, deserialize_with = "crate::json::present")]
    pub phone: Option<Option<String>>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Message {
    pub id: MessageId,
    /// `email` or `sms`.
    pub channel: String,
    pub from: String,
    pub subject: String,
    /// If it was HTML, its text, with each link as `[words](address)`.
    pub text: String,
    /// The plain part of a mail that was HTML too.
    #[serde(default)]
    pub plain_text: Option<String>,
    pub received_at: DateTime<Utc>,
    /// Whether a run has been given it.
    pub read: bool,
}

/// An email address in lower case without its display name, or a phone number as its digits after a plus.
fn address(written: &str) -> Result<String> {
    let bare = written.rsplit('<').next().unwrap_or_default().trim().trim_end_matches('>').to_lowercase();
    let digits = bare.replace([' ', '-', '(', ')', '.', '+'], "");
    match bare.split_once('@') {
        Some((user, host))
            if !user.is_empty() && !host.is_empty() && !bare.contains(char::is_whitespace) && bare.len() < 255 =>
        {
            Ok(bare)
        }
        None if (5..=15).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            Ok(format!("+{digits}"))
        }
        _ => Err(Error::invalid(format!("{written:?} is neither an email address nor a phone number"))),
    }
}

fn name(field: &str, written: &str) -> Result<String> {
    check_range(&format!("the length of {field}"), Some(written.trim().len()), 1..=200).map(|()| written.trim().into())
}

fn email(written: Option<String>) -> Result<Option<String>> {
    let invalid = || Error::invalid("`email` is not an address such as ada@example.com");
    written.map(|written| address(&written).ok().filter(|own| own.contains('@')).ok_or_else(invalid)).transpose()
}

fn phone(written: Option<String>) -> Result<Option<String>> {
    let invalid = || Error::invalid("`phone` is not a number such as +44 20 7946 0000");
    written.map(|written| address(&written).ok().filter(|own| !own.contains('@')).ok_or_else(invalid)).transpose()
}

/// The addresses of a mail's `To`, or the one number of a text.
fn recipients(to: &str) -> Result<Vec<String>> {
    let header = format!("To: {}\n\n", to.replace(['\r', '\n'], " "));
    let mail = mail_parser::MessageParser::default().parse_headers(&header).filter(|_| to.contains('@'));
    let listed = mail.iter().flat_map(|mail| mail.to()).flat_map(|list| list.iter());
    let found: Vec<String> = listed.filter_map(|entry| address(entry.address()?).ok()).collect();
    if found.is_empty() { Ok(vec![address(to)?]) } else { Ok(found) }
}

impl Vaults {
    pub async fn add_persona(&self, project: &ProjectId, new: NewPersona) -> Result<Persona> {
        self.cipher()?;
        let id = PersonaId::generate();
        let own = email(new.email)?;
        let persona = Persona {
            email: own.or_else(|| Some(self.mailbox.as_ref()?.address_of(&id))),
            phone: phone(new.phone)?,
            id,
            first_name: name("first_name", &new.first_name)?,
            last_name: name("last_name", &new.last_name)?,
            vault_id: VaultId::generate(),
            created_at: Utc::now(),
        };
        self.store.add_persona(project, &persona).await.map(|()| persona)
    }

    pub async fn receive(&self, project: &ProjectId, inbound: InboundMessage) -> Result<Message> {
        let mut kept = Err(Error::not_found(format!("persona with the address {:?}", inbound.to)));
        for persona in self.store.personas_at(project, &recipients(&inbound.to)?).await? {
            kept = Ok(self.keep(&persona.id, inbound.clone(), Utc::now()).await?);
        }
        kept
    }

    pub async fn change_persona(&self, id: &PersonaId, change: PersonaChange) -> Result<Persona> {
        let first_name = change.first_name.map(|own| name("first_name", &own)).transpose()?;
        let last_name = change.last_name.map(|own| name("last_name", &own)).transpose()?;
        let (email, phone) = (change.email.map(email).transpose()?, change.phone.map(phone).transpose()?);
        self.store.change_persona(id, [first_name, last_name], [email, phone]).await
    }

    async fn keep(&self, persona: &PersonaId, inbound: InboundMessage, received_at: DateTime<Utc>) -> Result<Message> {
        let plain = inbound.text.map(|text| text.trim().replace('\0', "")).filter(|text| !text.is_empty());
        let (text, plain_text) = match inbound.html.filter(|html| !html.trim().is_empty()) {
            Some(html) => match read_mail(html).await {
                Ok(text) if !text.trim().is_empty() => (text, plain),
                Ok(_) => (plain.unwrap_or_default(), None),
                Err(error) if error.kind == Kind::Invalid => (plain.unwrap_or(format!("({error})")), None),
                Err(error) => return Err(error),
            },
            None => (plain.unwrap_or_default(), None),
        };
        let message = Message {
            id: MessageId::generate(),
            channel: if inbound.to.contains('@') { "email" } else { "sms" }.into(),
            from: inbound.from.unwrap_or_default().replace('\0', ""),
            subject: inbound.subject.unwrap_or_default().replace('\0', ""),
            text: text.trim().replace('\0', ""),
            plain_text,
            received_at,
            read: false,
        };
        let row = MessageRow {
            id: message.id.clone(),
            sealed: self.seal(message.id.as_str(), &message)?,
            received_at,
            taken: false,
        };
        self.store.add_message(persona, &inbound.id.unwrap_or_else(random_token), &row).await.map(|()| message)
    }

    /// Only the address that was made for this persona is looked up, so that no caller can name another's mail.
    async fn fetch_mail(&self, persona: &Persona) -> Result<()> {
        let Some(mailbox) =
            self.mailbox.as_ref().filter(|mailbox| persona.email == Some(mailbox.address_of(&persona.id)))
        else {
            return Ok(());
        };
        let known = self.store.message_origins(&persona.id).await?;
        for (inbound, received_at) in mailbox.fetch(&mailbox.address_of(&persona.id), &known).await? {
            self.keep(&persona.id, inbound, received_at).await?;
        }
        Ok(())
    }

    pub async fn inbox(&self, persona: &Persona, window: &Window) -> Result<Vec<Message>> {
        self.fetch_mail(persona).await?;
        self.store
            .messages(&persona.id, window)
            .await?
            .iter()
            .map(|row| Ok(Message { read: row.taken, ..self.open(row.id.as_str(), &row.sealed)? }))
            .collect()
    }

    /// Waits for a message that came after `since` and that no run has been given yet.
    pub async fn next_message(&self, persona: &Persona, since: DateTime<Utc>, patience: Duration) -> Result<Message> {
        let deadline = tokio::time::Instant::now() + patience;
        loop {
            self.fetch_mail(persona).await?;
            if let Some(row) = self.store.take_message(&persona.id, since).await? {
                return self.open(row.id.as_str(), &row.sealed);
            }
            if tokio::time::Instant::now() > deadline {
                return Err(Error::conflict(
                    ErrorCode::NoMessage,
                    format!("no message came within {} s", patience.as_secs()),
                ));
            }
            tokio::time::sleep(POLL).await;
        }
    }
}
