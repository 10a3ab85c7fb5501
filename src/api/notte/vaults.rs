//! Vaults. Notte can read a secret back, which only the operator can allow.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::{Answer, Pages, success};
use crate::api::auth::Caller;
use crate::api::extract::{Body, Query};
use crate::api::services::App;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::json::{convert, drop_nulls};
use crate::store::vaults::{ItemKind, Vault, VaultItem};
use crate::types::registrable_domain;
use crate::types::web_url;

fn shape(vault: Vault) -> Value {
    json!({"vault_id": vault.id, "name": vault.name, "created_at": vault.created_at})
}

/// Notte binds a login to its registrable domain, and the older SDK sends nothing more.
fn site(url: &str) -> Result<String> {
    let mut url = web_url(url)?;
    if let Some(domain) = url.domain().and_then(registrable_domain).map(str::to_owned) {
        let _ = url.set_host(Some(&domain));
    }
    Ok(url.into())
}

/// The item's values under Notte's names.
fn read_back(app: &App, item: &VaultItem, names: &[(&str, &str)]) -> Result<Value> {
    if !app.notte_reads_secrets {
        let message = "reading a secret back is off; the operator can allow it with ERRAND_NOTTE_READ_SECRETS=true";
        return Err(Error::new(Kind::Forbidden, ErrorCode::Forbidden, message));
    }
    let values = app.vaults.fields(item)?;
    let mut shown: Value = names.iter().map(|(theirs, ours)| (*theirs, values.get(*ours).cloned())).collect();
    drop_nulls(&mut shown);
    Ok(shown)
}

pub async fn create(State(app): State<App>, caller: Caller, Body(new): Body<Value>) -> Answer {
    Ok(Json(shape(app.vaults.add_vault(&caller.project, new["name"].as_str().unwrap_or("default")).await?)))
}

pub async fn list(State(app): State<App>, caller: Caller, Query(pages): Query<Pages>) -> Answer {
    pages.answer(app.store.vaults(&caller.project, &pages.window()?).await?, |vault| Ok(shape(vault)))
}

pub async fn rename(State(app): State<App>, vault: Vault, Body(change): Body<Value>) -> Answer {
    let name = crate::text::name(change["name"].as_str().unwrap_or_default())?;
    app.store.rename_vault(&vault.id, name).await.map(|()| Json(shape(Vault { name: name.into(), ..vault })))
}

pub async fn delete(State(app): State<App>, caller: Caller, vault: Vault) -> Answer {
    app.store.release(&caller.project, &[vault.id.as_str()], false).await?;
    app.store.delete_vault(&vault.id).await.map(|()| success())
}

pub async fn contents(State(app): State<App>, vault: Vault) -> Answer {
    let listed = |item: &VaultItem| {
        let names = read_back(&app, item, &[("username", "username"), ("email", "email")]).unwrap_or_default();
        json!({"url": item.name, "username": names["username"], "email": names["email"]})
    };
    let items = app.store.items(&vault.id).await?;
    Ok(Json(
        json!({"credentials": items.iter().filter(|item| item.kind == ItemKind::Credential).map(listed).collect::<Value>()}),
    ))
}

pub async fn put_credential(State(app): State<App>, vault: Vault, Body(new): Body<Value>) -> Answer {
    let (url, given) = (site(new["url"].as_str().unwrap_or_default())?, &new["credentials"]);
    let ours = json!({"url": url, "username": given["username"], "email": given["email"], "password": given["password"], "totp_secret": given["mfa_secret"]});
    app.vaults.put_credential(&vault.id, convert(ours)?).await.map(|_| success())
}

#[derive(Deserialize)]
pub struct Site {
    url: String,
}

async fn credential_for(app: &App, vault: &Vault, url: &str) -> Result<VaultItem> {
    app.vaults
        .credential(&vault.id, &site(url)?)
        .await?
        .ok_or_else(|| Error::not_found(format!("credential for {url}")))
}

pub async fn credential(State(app): State<App>, vault: Vault, Query(site): Query<Site>) -> Answer {
    let names = [("password", "password"), ("username", "username"), ("email", "email"), ("mfa_secret", "totp")];
    Ok(Json(json!({"credentials": read_back(&app, &credential_for(&app, &vault, &site.url).await?, &names)?})))
}

pub async fn delete_credential(State(app): State<App>, vault: Vault, Query(site): Query<Site>) -> Answer {
    app.store.delete_item(&vault.id, &credential_for(&app, &vault, &site.url).await?.id).await.map(|()| success())
}

const CARD: [(&str, &str); 4] = [
    ("card_holder_name", "card_name"),
    ("card_number", "card_number"),
    ("card_cvv", "card_cvc"),
    ("card_full_expiration", "card_expiry"),
];

pub async fn put_card(State(app): State<App>, vault: Vault, Body(new): Body<Value>) -> Answer {
    let ours = CARD
        .iter()
        .map(|(theirs, ours)| (ours.trim_start_matches("card_"), new["credit_card"][theirs].clone()))
        .collect();
    app.vaults.put_card(&vault.id, convert(ours)?).await.map(|_| success())
}

async fn card_of(app: &App, vault: &Vault) -> Result<VaultItem> {
    app.store
        .items(&vault.id)
        .await?
        .into_iter()
        .find(|item| item.kind == ItemKind::Card)
        .ok_or_else(|| Error::not_found("card in this vault"))
}

pub async fn card(State(app): State<App>, vault: Vault) -> Answer {
    Ok(Json(json!({"credit_card": read_back(&app, &card_of(&app, &vault).await?, &CARD)?})))
}

pub async fn delete_card(State(app): State<App>, vault: Vault) -> Answer {
    app.store.delete_item(&vault.id, &card_of(&app, &vault).await?.id).await.map(|()| success())
}
