//! Who is calling. A handler that takes a `Caller` has a whole project; one that takes a `Guest` must ask what it may.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};

use super::extract::Path;
use super::links::{Rights, Scope};
use super::services::App;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::ids::{ProjectId, RunId, SessionId};
use crate::sessions::LiveSession;
use crate::store::keys::Principal;
use crate::store::runs::RunRow;

const RECHECK: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub enum Credential {
    /// An API key or a link's token.
    Bearer(String),
    Cookie(String),
}

/// An API key, a signed-in viewer, or the holder of a link.
#[derive(Clone)]
pub struct Guest {
    pub project: ProjectId,
    pub principal: Principal,
    pub scope: Option<Scope>,
    pub credential: Credential,
    /// Where the caller reached the service.
    pub base_url: String,
    app: App,
}

/// A guest with a whole project.
pub struct Caller(pub Guest);

impl std::ops::Deref for Caller {
    type Target = Guest;

    fn deref(&self) -> &Guest {
        &self.0
    }
}

/// The open session that the path names, for a caller who owns it.
pub struct Held(pub Arc<LiveSession>);

pub fn header_text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// Cookies ignore ports, so two services on one host need two names.
pub fn cookie_name(headers: &HeaderMap) -> String {
    let port = header_text(headers, "host").and_then(|host| host.rsplit_once(':')?.1.parse::<u16>().ok());
    format!("errand_{}", port.unwrap_or_default())
}

/// SameSite lets through other ports and subdomains, so where the request came from is checked too.
fn cookie(headers: &HeaderMap, base_url: &str) -> Option<String> {
    let authority = |url: &str| url.split('/').nth(2).map(str::to_owned);
    let from_here = header_text(headers, "sec-fetch-site").is_none_or(|site| matches!(site, "same-origin" | "none"))
        && header_text(headers, "origin").is_none_or(|origin| authority(origin) == authority(base_url));
    let (name, lines) =
        (cookie_name(headers), headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok()));
    let ours = lines.flat_map(cookie::Cookie::split_parse).flatten().find(|cookie| cookie.name() == name);
    ours.filter(|_| from_here).map(|cookie| cookie.value().to_owned())
}

pub fn base_url(app: &App, headers: &HeaderMap) -> String {
    let scheme = if header_text(headers, "x-forwarded-proto") == Some("https") { "https" } else { "http" };
    let host = header_text(headers, "host").filter(|host| host.parse::<axum::http::uri::Authority>().is_ok());
    app.public_url.clone().or(host.map(|host| format!("{scheme}://{host}"))).unwrap_or_else(|| app.local_url.clone())
}

pub fn unauthorized(message: &str) -> Error {
    Error::new(Kind::Unauthorized, ErrorCode::Unauthorized, message)
}

impl Guest {
    pub async fn identify(app: &App, credential: Credential, base_url: String) -> Result<Self> {
        let found = match &credential {
            Credential::Cookie(token) => app.store.principal_of_login(token).await?.map(|principal| (principal, None)),
            Credential::Bearer(token) => match app.read_link_token(token).await? {
                Some((principal, scope)) => Some((principal, Some(scope))),
                None => app.store.principal_of_key(token).await?.map(|principal| (principal, None)),
            },
        };
        let (principal, scope) = found.ok_or_else(|| unauthorized("this key or link is wrong, revoked or expired"))?;
        Ok(Self { project: principal.project.clone(), principal, scope, credential, base_url, app: app.clone() })
    }

    /// A link to one resource. The holder of a link gets none, which could outlive or exceed their own.
    pub fn token(&self, resource: &str, rights: Rights) -> Option<String> {
        self.scope.is_none().then(|| self.app.link_token(&self.principal, resource, rights))
    }

    pub fn socket_url(&self) -> String {
        self.base_url.replacen("http", "ws", 1)
    }

    /// The token is in the fragment, which browsers never send and logs never see.
    pub fn viewer_url(&self, kind: &str, id: &str, rights: Rights) -> Option<String> {
        let page = if rights == Rights::View { "embed" } else { "" };
        Some(format!("{}/{page}#/{kind}/{id}?token={}", self.base_url, self.token(id, rights)?))
    }

    pub fn may(&self, rights: Rights) -> Result<()> {
        match &self.scope {
            Some(scope) if scope.rights != rights && (scope.rights, rights) != (Rights::Control, Rights::View) => {
                Err(beyond_link())
            }
            _ => Ok(()),
        }
    }

    pub async fn run(&self, id: &RunId, rights: Rights) -> Result<RunRow> {
        let run = self.app.store.run(&self.project, id).await?;
        let covers = |scope: &Scope| {
            scope.resource == id.as_str()
                || run.session_id.as_ref().is_some_and(|session| scope.resource == session.as_str())
        };
        if !self.scope.as_ref().is_none_or(covers) {
            return Err(Error::not_found(format!("run {id}")));
        }
        self.may(rights).map(|()| run)
    }

    /// A run's link opens its session only while the run lasts.
    pub async fn reach_session(&self, id: &SessionId, rights: Rights) -> Result<()> {
        if let Some(scope) = self.scope.as_ref().filter(|scope| scope.resource != id.as_str()) {
            let missing = || Error::not_found(format!("session {id}"));
            let run = self.run(&scope.resource.parse().map_err(|_| missing())?, rights).await?;
            run.session_id.filter(|session| session == id && !run.status.is_final()).ok_or_else(missing)?;
        }
        self.may(rights)
    }

    /// Resolves once the guest may no longer do what a socket was opened for.
    pub async fn loses_session(&self, id: &SessionId, rights: Rights) {
        loop {
            tokio::time::sleep(RECHECK).await;
            let check = async {
                Self::identify(&self.app, self.credential.clone(), String::new()).await?.reach_session(id, rights).await
            };
            if check.await.is_err_and(|error| error.kind != Kind::Unavailable) {
                return;
            }
        }
    }
}

fn beyond_link() -> Error {
    Error::new(Kind::Forbidden, ErrorCode::Forbidden, "this link does not allow that; use an API key")
}

impl FromRequestParts<App> for Guest {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        if let Some(known) = parts.extensions.get::<Self>() {
            return Ok(known.clone());
        }
        let (headers, base_url) = (&parts.headers, base_url(app, &parts.headers));
        let bearer = header_text(headers, "authorization").and_then(|value| value.split_once(' '));
        let bearer = bearer
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, token)| token.trim().to_owned());
        let mut query: HashMap<String, String> =
            serde_urlencoded::from_str(parts.uri.query().unwrap_or_default()).unwrap_or_default();
        let credential = bearer
            .or(query.remove("token"))
            .map(Credential::Bearer)
            .or_else(|| cookie(headers, &base_url).map(Credential::Cookie));
        let credential = credential.ok_or_else(|| unauthorized("send an API key as `Authorization: Bearer KEY`"))?;
        let guest = Self::identify(app, credential, base_url).await?;
        parts.extensions.insert(guest.clone());
        Ok(guest)
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let guest = Guest::from_request_parts(parts, app).await?;
        if guest.scope.is_none() { Ok(Self(guest)) } else { Err(beyond_link()) }
    }
}

impl FromRequestParts<App> for Held {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let caller = Caller::from_request_parts(parts, app).await?;
        let Path(id) = Path::<SessionId>::from_request_parts(parts, app).await?;
        app.sessions.live(&caller.project, &id).await.map(Self)
    }
}
