//! Answering a site's HTTP authentication with the login that a vault has for it.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use chromiumoxide::cdp::browser_protocol::fetch::AuthChallengeResponseResponse::{CancelAuth, ProvideCredentials};
use chromiumoxide::cdp::browser_protocol::fetch::{AuthChallengeResponse, ContinueWithAuthParams};
use serde_json::Value;

use crate::page::devtools::{Devtools, text};
use crate::page::secrets::Secrets;

const REMEMBERED_REQUESTS: usize = 200;

#[derive(Default)]
pub struct Logins {
    secrets: Mutex<Option<Arc<dyn Secrets>>>,
    /// A request that is challenged twice had a wrong login, which trying again could lock out.
    answered: Mutex<VecDeque<String>>,
    /// The origins that have refused their login. Only opening one of their pages tries it again.
    refused: Mutex<HashSet<String>>,
}

async fn login_for(devtools: &Devtools, secrets: &dyn Secrets, origin: &str) -> Option<AuthChallengeResponse> {
    let username = secrets.reveal("{{vault.username}}", origin).await.ok()??;
    let password = secrets.reveal("{{vault.password}}", origin).await.ok()??;
    // A page that echoes its request's headers would show the password in this form.
    devtools.redactor.add(&BASE64_STANDARD.encode(format!("{username}:{password}")), "(the vault's login)").ok()?;
    Some(AuthChallengeResponse { response: ProvideCredentials, username: Some(username), password: Some(password) })
}

impl Logins {
    /// Says whether the browser must now be told to ask, or to stop asking.
    pub fn take_from(&self, secrets: Option<Arc<dyn Secrets>>) -> bool {
        let is_given = secrets.is_some();
        std::mem::replace(&mut *self.secrets.lock().unwrap(), secrets).is_some() != is_given
    }

    pub fn are_given(&self) -> bool {
        self.secrets.lock().unwrap().is_some()
    }

    /// Without a login, the site's own refusal is shown. `asker` is the origin of the page that made the request, unless
    /// the request is for a tab's own document: another site must not be able to sign the session in.
    pub fn answer(&self, devtools: Arc<Devtools>, params: &Value, asker: Option<String>) {
        let (id, challenge) = (text(&params["requestId"]).to_owned(), &params["authChallenge"]);
        let (origin, mut answered, mut refused) =
            (text(&challenge["origin"]).to_owned(), self.answered.lock().unwrap(), self.refused.lock().unwrap());
        let is_again = answered.contains(&id);
        refused.extend(is_again.then(|| origin.clone()));
        answered.push_front(id.clone());
        answered.truncate(REMEMBERED_REQUESTS);
        let may_answer = challenge["source"] != "Proxy"
            && !is_again
            && asker.is_none_or(|asker| asker == origin && !refused.contains(&origin));
        let secrets = self.secrets.lock().unwrap().clone().filter(|_| may_answer);
        tokio::spawn(async move {
            let login = match secrets {
                Some(secrets) => login_for(&devtools, &*secrets, &origin).await,
                None => None,
            };
            devtools
                .cdp()
                .post(None, ContinueWithAuthParams::new(id, login.unwrap_or(AuthChallengeResponse::new(CancelAuth))));
        });
    }
}
