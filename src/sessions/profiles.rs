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
    let state = state.normalized()?;
    state.cookies.iter().try_for_each(Cookie::check).map(|()| state)
}

/// The same, for a file that a person hands in, which is a mistake if it would sign nobody in.
pub fn import_saved_login(text: &str) -> Result<StorageState> {
    let (state, now) = (tokio::task::block_in_place(|| read_saved_login(text))?, chrono::Utc::now().timestamp() as f64);
    let has_expired = |cookie: &Cookie| cookie.expires.is_some_and(|end| (0.0..now).contains(&end));
    // An empty storage state is how a profile is cleared.
    let is_cleared = state.cookies.is_empty() && text.trim_start_matches('\u{feff}').trim_start().starts_with('{');
    if state.origins.is_empty() && state.cookies.iter().all(has_expired) && !is_cleared {
        return Err(Error::invalid("this file has no cookie, or only ones that have expired"));
    }
    Ok(state)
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
        self.change_login(&session.project, id, |theirs| merged(&start, &ours, &theirs)).await
    }

    /// Replaces a profile's cookies, or with `appends` only those that these are new values of.
    pub async fn put_cookies(
        &self,
        project: &ProjectId,
        id: &ProfileId,
        cookies: &[Cookie],
        appends: bool,
    ) -> Result<()> {
        let new = StorageState { cookies: cookies.into(), origins: Vec::new() };
        let change = |mut stored: StorageState| {
            stored.cookies.retain(|_| appends);
            merged(&StorageState::default(), &new, &stored)
        };
        self.change_login(project, id, change).await
    }

    /// It starts again if another has saved the profile meanwhile.
    async fn change_login(
        &self,
        project: &ProjectId,
        id: &ProfileId,
        change: impl Fn(StorageState) -> StorageState,
    ) -> Result<()> {
        loop {
            let stored = patiently(|| self.store.sealed_profile(project, id)).await?;
            let sealed = self.vaults.seal(id.as_str(), &change(self.vaults.open(id.as_str(), &stored)?))?;
            if patiently(|| self.store.swap_profile(id, &stored, &sealed)).await? {
                return Ok(());
            }
        }
    }
}
