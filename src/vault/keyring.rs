//! The vaults that one session or run may type from, and the check that a value goes only to its own site.

use std::sync::{Arc, LazyLock};

use futures::FutureExt;
use futures::future::BoxFuture;
use rand::distr::{Alphanumeric, SampleString};
use regex::Regex;

use super::items::{NewCredential, totp};
use super::vaults::Vaults;
use crate::egress::site;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::VaultId;
use crate::page::Secrets;
use crate::redact::{DISTINCTIVE_LENGTH, Redactor};
use crate::store::patiently;
use crate::store::personas::Persona;
use crate::store::vaults::VaultItem;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{\s*vault\.(\w+)\s*\}\}").unwrap());

#[derive(Clone)]
pub struct Keyring {
    pub vaults: Vaults,
    pub persona: Option<Persona>,
    ids: Vec<VaultId>,
    redactor: Arc<Redactor>,
}

pub(super) fn placeholder(field: &str) -> String {
    format!("{{{{vault.{field}}}}}")
}

impl Keyring {
    pub fn empty(vaults: Vaults, redactor: Arc<Redactor>) -> Self {
        Self { vaults, persona: None, ids: Vec::new(), redactor }
    }

    /// This keyring with more in it. From now on pages cannot show those values, typed here or not.
    pub async fn with(&self, vault: Option<&VaultId>, persona: Option<Persona>) -> Result<Self> {
        let mut wider = Self { persona: persona.or(self.persona.clone()), ..self.clone() };
        let added = vault.into_iter().chain(wider.persona.as_ref().map(|persona| &persona.vault_id));
        wider.ids.splice(0..0, added.filter(|id| !self.ids.contains(id)).cloned());
        wider.conceal_all().await.map(|()| wider)
    }

    /// Called before a page is read, since a vault can change while a session is open.
    pub async fn conceal_all(&self) -> Result<()> {
        let mut items = Vec::new();
        for id in &self.ids {
            items.extend(patiently(|| self.vaults.store.items(id)).await?);
        }
        for item in items {
            for (field, value) in self.vaults.fields(&item)? {
                if field == "totp" {
                    self.redactor.add(&totp(&value)?.secret().to_base32(), "(the TOTP key)")?;
                } else if value.chars().count() >= DISTINCTIVE_LENGTH {
                    self.conceal(&field, &value)?;
                }
            }
        }
        Ok(())
    }

    /// A short user name such as "admin", or a card's month, is also an ordinary word on the page.
    fn conceal(&self, field: &str, value: &str) -> Result<()> {
        let is_own_address = self.persona.as_ref().is_some_and(|persona| persona.email.as_deref() == Some(value));
        match field {
            "card_expiry" | "card_month" | "card_year" | "card_name" => Ok(()),
            "username" | "email" if value.chars().count() <= DISTINCTIVE_LENGTH || is_own_address => Ok(()),
            _ => self.redactor.add(value, &placeholder(field)),
        }
    }

    async fn items(&self) -> Result<Vec<VaultItem>> {
        let mut items = Vec::new();
        for id in &self.ids {
            items.extend(patiently(|| self.vaults.usable_items(id)).await?);
        }
        Ok(items)
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// One line for each item: its placeholders and where they work.
    pub async fn contents(&self) -> Result<Vec<String>> {
        let line = |item: &VaultItem| {
            let fields: Vec<String> = item.fields.iter().map(|field| placeholder(field)).collect();
            format!("{} on {}", fields.join(" "), item.sites.join(", "))
        };
        Ok(self.items().await?.iter().map(line).collect())
    }

    async fn value(&self, field: &str, origin: &str) -> Result<String> {
        let items = self.items().await?;
        let names: &[&str] = match field {
            "username" => &["username", "email"],
            "email" => &["email", "username"],
            "new_password" => &["password"],
            _ => &[field],
        };
        let holders = items
            .iter()
            .filter_map(|item| Some((item, *names.iter().find(|name| item.fields.iter().any(|own| own == *name))?)));
        let holders: Vec<_> = holders.collect();
        let closeness =
            |item: &VaultItem| item.sites.iter().filter(|own| site::covers(own, origin)).map(String::len).max();
        let best =
            holders.iter().rev().filter(|(item, _)| closeness(item).is_some()).max_by_key(|(item, _)| closeness(item));
        let (name, value) = match (best, &self.persona) {
            (Some((item, name)), _) => (*name, self.vaults.fields(item)?.remove(*name).unwrap_or_default()),
            (None, Some(persona)) if field == "new_password" => ("password", self.new_password(persona, origin).await?),
            (None, _) if holders.is_empty() => {
                return Err(Error::conflict(
                    ErrorCode::NoSuchSecret,
                    format!("the vault has no {}", placeholder(field)),
                ));
            }
            (None, _) => {
                let sites: Vec<&str> = holders.iter().flat_map(|(item, _)| &item.sites).map(String::as_str).collect();
                let message = format!(
                    "{} was not typed: this field is on {origin}, and the value's `sites` are [{}]",
                    placeholder(field),
                    sites.join(", ")
                );
                return Err(Error::conflict(ErrorCode::WrongSite, message));
            }
        };
        let value = if name == "totp" { totp(&value)?.generate_current().to_string() } else { value };
        self.conceal(name, &value).map(|()| value)
    }

    /// Saved before it is typed, so that no account is ever made with a password that was then lost.
    async fn new_password(&self, persona: &Persona, origin: &str) -> Result<String> {
        let password = format!("{}-Aa7", Alphanumeric.sample_string(&mut rand::rng(), 16));
        let (url, email) = (origin.to_owned(), persona.email.clone());
        let credential = NewCredential { url, email, password: Some(password.clone()), ..NewCredential::default() };
        self.vaults.put_credential(&persona.vault_id, credential).await.map(|_| password)
    }

    async fn fill_in(&self, text: &str, origin: &str) -> Result<Option<String>> {
        if !PLACEHOLDER.is_match(text) {
            return Ok(None);
        }
        if self.is_empty() {
            return Err(Error::conflict(
                ErrorCode::NoVault,
                "a {{vault.…}} placeholder needs a `vault_id` on the session or run",
            ));
        }
        let (mut filled, mut end) = (String::new(), 0);
        for found in PLACEHOLDER.captures_iter(text) {
            filled += &text[end..found.get_match().start()];
            filled += &self.value(&found[1], origin).await?;
            end = found.get_match().end();
        }
        Ok(Some(filled + &text[end..]))
    }
}

impl Secrets for Keyring {
    fn reveal<'a>(&'a self, text: &'a str, origin: &'a str) -> BoxFuture<'a, Result<Option<String>>> {
        self.fill_in(text, origin).boxed()
    }
}
