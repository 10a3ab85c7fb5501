//! Putting credentials, cards and named secrets into a vault.

use std::collections::BTreeMap;

use serde::Deserialize;
use totp_rs::Totp;
use utoipa::ToSchema;

use super::vaults::Vaults;
use crate::egress::site::site_of;
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::ids::{ItemId, VaultId};
use crate::store::vaults::{ItemKind, VaultItem};
use crate::types::web_url;

/// An item's values, by the field name that follows `vault.` in a placeholder.
pub type Fields = BTreeMap<String, String>;

const LONGEST_VALUE: usize = 4096;
const BUILT_IN: [&str; 5] = ["username", "email", "password", "new_password", "totp"];

/// One login for a site. Sent again for the same site, it changes the fields given and keeps the others.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCredential {
    /// Its values are typed only into this host and its subdomains.
    pub url: String,
    /// Other sites that take the same login, such as a separate sign-in host.
    pub sites: Option<Vec<String>>,
    pub username: Option<String>,
    pub email: Option<String>,
    pub password: Option<String>,
    /// The base32 key, or an `otpauth://` URL.
    pub totp_secret: Option<String>,
    /// The id of the item that this is an edit of. It may then change anything, and is a 409 if the item has changed.
    pub replaces: Option<ItemId>,
}

/// A vault has one card. Sent again with the same number, it is updated; another number is a 409.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCard {
    pub number: String,
    /// `MM/YY` or `MM/YYYY`.
    pub expiry: String,
    pub cvc: String,
    pub name: Option<String>,
    /// The sites of the frames that may receive it. By default those of the vault's credentials, but none in a persona's vault.
    pub sites: Option<Vec<String>>,
    /// The id of the item that this is an edit of. It may then change anything, and is a 409 if the item has changed.
    pub replaces: Option<ItemId>,
}

/// Sent again for all of the same sites, it gets the new value. Another value for other sites is a 409.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSecret {
    /// Letters, digits and underscores. It is typed as `{{vault.NAME}}`.
    pub name: String,
    pub value: String,
    /// The sites that may receive it.
    pub sites: Vec<String>,
    /// The id of the item that this is an edit of. It may then change anything, and is a 409 if the item has changed.
    pub replaces: Option<ItemId>,
}

pub fn totp(secret: &str) -> Result<Totp> {
    let made = if secret.trim().starts_with("otpauth://") {
        Totp::from_url_unchecked(secret.trim()).ok()
    } else {
        let key = totp_rs::Secret::try_from_base32(secret.replace([' ', '-', '='], "").trim().to_uppercase()).ok();
        key.filter(|_| secret.len() >= 8).map(|key| totp_rs::Builder::new().with_secret(key).build_noncompliant())
    };
    made.filter(|totp| totp.step() > 0 && (6..=8).contains(&totp.digits()))
        .ok_or_else(|| Error::invalid("`totp_secret` is neither a base32 key nor an otpauth:// URL"))
}

fn sites_of<'a>(written: impl IntoIterator<Item = &'a String>) -> Result<Vec<String>> {
    written.into_iter().map(|site| site_of(site)).collect()
}

fn expiry_parts(expiry: &str) -> Option<(u8, u16)> {
    let (month, year) = expiry.split_once(['/', '-'])?;
    let (month, year) = if month.trim().len() == 4 { (year, month) } else { (month, year) };
    let month = month.trim().parse().ok().filter(|month| (1..=12).contains(month))?;
    Some((month, year.trim().parse::<u16>().ok().filter(|year| matches!(year, 0..=99 | 2000..=2099))? % 100))
}

/// A name of another kind may be the same user's, but not if it comes with another password.
fn is_other_user(stored: &Fields, new: &NewCredential) -> bool {
    let pairs = [(stored.get("username"), new.username.as_ref()), (stored.get("email"), new.email.as_ref())];
    let (known, given): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    let is_same = known.iter().flatten().any(|name| given.contains(&Some(name)));
    let both_named = known.iter().any(Option::is_some) && given.iter().any(Option::is_some);
    let other_password = stored.get("password").zip(new.password.as_ref()).is_some_and(|(old, new)| old != new);
    !is_same && (pairs.iter().any(|(old, new)| old.and(*new).is_some()) || both_named && other_password)
}

/// Whether the caller has said that they mean to change `earlier`.
fn is_edit(replaces: Option<&ItemId>, earlier: Option<&VaultItem>) -> Result<bool> {
    if replaces.is_some() && replaces != earlier.map(|item| &item.id) {
        return Err(Error::conflict(
            ErrorCode::ItemChanged,
            "this item has been changed or deleted meanwhile; nothing was saved",
        ));
    }
    Ok(replaces.is_some())
}

/// What a site's credential is stored under, whether or not its default port was written.
fn credential_name(url: &str) -> Result<String> {
    Ok(web_url(&site_of(url)?)?.origin().ascii_serialization())
}

impl Vaults {
    pub fn fields(&self, item: &VaultItem) -> Result<Fields> {
        self.open(item.id.as_str(), &item.sealed)
    }

    /// A card with no sites gets those of its vault's logins, unless a model can add to them, as it can for a persona.
    pub(super) async fn usable_items(&self, vault: &VaultId) -> Result<Vec<VaultItem>> {
        let mut items = self.store.items(vault).await?;
        let logins = items.iter().filter(|item| item.kind == ItemKind::Credential);
        let login_sites = logins.flat_map(|item| item.sites.clone()).collect();
        if let Some(card) = items.iter_mut().find(|item| item.sites.is_empty())
            && !self.store.belongs_to_persona(vault).await?
        {
            card.sites = login_sites;
        }
        Ok(items)
    }

    async fn put(
        &self,
        vault: &VaultId,
        kind: ItemKind,
        name: &str,
        sites: Vec<String>,
        values: Fields,
        replaced: Option<VaultItem>,
    ) -> Result<VaultItem> {
        for (field, value) in &values {
            check_range(&format!("the length of {field}"), Some(value.len()), 1..=LONGEST_VALUE)?;
        }
        let id = ItemId::generate();
        let (sealed, fields) = (self.seal(id.as_str(), &values)?, values.into_keys().collect());
        let item = VaultItem { id, kind, name: name.into(), sites, fields, sealed, created_at: chrono::Utc::now() };
        self.store.put_item(vault, &item, replaced.as_ref().map(|earlier| &earlier.id)).await.map(|()| item)
    }

    async fn item(&self, vault: &VaultId, kind: ItemKind, name: &str) -> Result<Option<VaultItem>> {
        Ok(self.store.items(vault).await?.into_iter().find(|item| item.kind == kind && item.name == name))
    }

    /// The vault's credential that was saved for this URL's site.
    pub async fn credential(&self, vault: &VaultId, url: &str) -> Result<Option<VaultItem>> {
        self.item(vault, ItemKind::Credential, &credential_name(url)?).await
    }

    pub async fn put_credential(&self, vault: &VaultId, new: NewCredential) -> Result<VaultItem> {
        new.totp_secret.as_deref().map(totp).transpose()?;
        let earlier = self.credential(vault, &new.url).await?;
        let mut values = earlier.as_ref().map(|item| self.fields(item)).transpose()?.unwrap_or_default();
        if !is_edit(new.replaces.as_ref(), earlier.as_ref())? && is_other_user(&values, &new) {
            let message = "this vault has another user's login for that site; delete it first, or use another vault";
            return Err(Error::conflict(ErrorCode::OtherLogin, message));
        }
        // With only a new name, it is the same account.
        if is_other_user(&values, &new) && new.password.is_some() {
            values.clear();
        }
        let given =
            [("username", new.username), ("email", new.email), ("password", new.password), ("totp", new.totp_secret)];
        values.extend(given.into_iter().filter_map(|(field, value)| Some((field.to_owned(), value?))));
        if values.is_empty() {
            return Err(Error::invalid("a credential needs a `username`, a `password` or a `totp_secret`"));
        }
        let sites = match earlier.as_ref().filter(|_| new.sites.is_none()) {
            Some(earlier) => earlier.sites.clone(),
            None => sites_of([&new.url].into_iter().chain(new.sites.iter().flatten()))?,
        };
        self.put(vault, ItemKind::Credential, &credential_name(&new.url)?, sites, values, earlier).await
    }

    pub async fn put_card(&self, vault: &VaultId, new: NewCard) -> Result<VaultItem> {
        let number = new.number.replace(|character: char| character.is_whitespace() || character == '-', "");
        let digits = |text: &str, least, most| {
            (least..=most).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
        };
        if !digits(&number, 12, 19) || !digits(new.cvc.trim(), 3, 4) {
            return Err(Error::invalid("a card's `number` has 12 to 19 digits, and its `cvc` 3 or 4"));
        }
        let (month, year) =
            expiry_parts(&new.expiry).ok_or_else(|| Error::invalid("`expiry` must be MM/YY or MM/YYYY"))?;
        let earlier = self.item(vault, ItemKind::Card, "card").await?;
        let mut values = earlier.as_ref().map(|item| self.fields(item)).transpose()?.unwrap_or_default();
        let is_other = values.get("card_number").is_some_and(|stored| *stored != number);
        values.retain(|_, _| !is_other);
        if !is_edit(new.replaces.as_ref(), earlier.as_ref())? && is_other {
            let message = "this vault already has another card; delete it first, or use another vault";
            return Err(Error::conflict(ErrorCode::OtherCard, message));
        }
        let given = [
            ("card_number", number),
            ("card_cvc", new.cvc.trim().into()),
            ("card_expiry", format!("{month:02}/{year:02}")),
            ("card_month", format!("{month:02}")),
            ("card_year", format!("20{year:02}")),
        ];
        let given = given.into_iter().chain(new.name.map(|name| ("card_name", name)));
        values.extend(given.map(|(field, value)| (field.to_owned(), value)));
        let sites = match earlier.as_ref().filter(|_| new.sites.is_none()) {
            Some(earlier) => earlier.sites.clone(),
            None => sites_of(new.sites.iter().flatten())?,
        };
        self.put(vault, ItemKind::Card, "card", sites, values, earlier).await
    }

    pub async fn put_secret(&self, vault: &VaultId, new: NewSecret) -> Result<VaultItem> {
        let name = new.name.trim();
        if !(1..=64).contains(&name.len()) || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(Error::invalid("`name` must be 1 to 64 letters, digits or underscores"));
        }
        if BUILT_IN.contains(&name) || name.starts_with("card_") {
            return Err(Error::invalid(format!("the name {name} belongs to credentials or cards")));
        }
        check_range("the number of sites", Some(new.sites.len()), 1..=100)?;
        let (sites, values) = (sites_of(&new.sites)?, Fields::from([(name.to_owned(), new.value)]));
        let earlier = self.item(vault, ItemKind::Secret, name).await?;
        if !is_edit(new.replaces.as_ref(), earlier.as_ref())?
            && let Some(earlier) = &earlier
            && !earlier.sites.iter().all(|site| sites.contains(site))
            && self.fields(earlier)? != values
        {
            let sites = earlier.sites.join(", ");
            let message = format!("this vault already has a secret {name} for {sites}; delete it, or use another name");
            return Err(Error::conflict(ErrorCode::OtherSecret, message));
        }
        self.put(vault, ItemKind::Secret, name, sites, values, earlier).await
    }
}
