//! Saved logins. Each session gets its own copy, and they are encrypted at rest.

use super::live::LiveSession;
use super::merge::merged;
use super::service::Sessions;
use crate::error::{Error, Result};
use crate::ids::{ProfileId, ProjectId};
use crate::json::convert;
use crate::page::{Cookie, StorageState};
use crate::store::patiently;
use crate::store::profiles::Profile;

/// Reads Playwright's storage state, a browser extension's list of cookies, or a `cookies.txt`.
pub fn read_saved_login(text: &str) -> Result<StorageState> {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let only_cookies = |cookies| StorageState { cookies, origins: Vec::new() };
    let state = match text.chars().next() {
        Some('[') => only_cookies(crate::json::parse(text)?),
        Some('{') => {
            let fields: serde_json::Value = crate::json::parse(text)?;
            if fields.get("cookies").or(fields.get("origins")).is_none() {
                return Err(Error::invalid("a storage state has `cookies` or `origins`; this has neither"));
            }
            convert(fields)?
        }
        Some(_) => only_cookies(Cookie::from_netscape(text)?),
        None => return Err(Error::invalid("the body is empty; send a storage state or a list of cookies")),
    };
    state.normalized()
}

impl Sessions {
    pub async fn saved_login(&self, project: &ProjectId, id: &ProfileId) -> Result<StorageState> {
        self.vaults.open(id.as_str(), &self.store.sealed_profile(project, id).await?)
    }

    /// A site can keep a password in its storage, and an export is no way round the vault.
    pub async fn exported_login(&self, project: &ProjectId, id: &ProfileId) -> Result<StorageState> {
        let state = self.saved_login(project, id).await?;
        self.vaults.without_secrets(project, state).await
    }

    /// Replaces the contents of the profile `into`, or makes a new one called `name`.
    pub async fn put_login(
        &self,
        project: &ProjectId,
        into: Option<&ProfileId>,
        name: &str,
        state: &StorageState,
    ) -> Result<Profile> {
        let id = match into {
            Some(id) => self.store.profile(project, id).await?.id,
            None => crate::text::name(name).map(|_| ProfileId::generate())?,
        };
        self.store.put_profile(project, &id, name, &self.vaults.seal(id.as_str(), state)?).await
    }

    pub async fn save_login(&self, session: &LiveSession, into: Option<&ProfileId>, name: &str) -> Result<Profile> {
        let state = session.page.storage.save().await?;
        let profile = patiently(|| self.put_login(&session.project, into, name, &state)).await?;
        if session.settings.persist_profile && into == session.settings.profile_id.as_ref() {
            *session.persisted.lock().unwrap() = Some(state);
        }
        Ok(profile)
    }

    /// Writes back what the session changed, and keeps what others saved while it was open.
    pub(super) async fn persist_login(&self, session: &LiveSession, id: &ProfileId) -> Result<()> {
        let start = session.persisted.lock().unwrap().take().unwrap_or_default();
        let ours = session.page.storage.save().await?;
        loop {
            let stored = patiently(|| self.store.sealed_profile(&session.project, id)).await?;
            let sealed =
                self.vaults.seal(id.as_str(), &merged(&start, &ours, &self.vaults.open(id.as_str(), &stored)?))?;
            if patiently(|| self.store.swap_profile(id, &stored, &sealed)).await? {
                return Ok(());
            }
        }
    }
}
