//! Answering a site's HTTP authentication with the login that a vault or a person has for it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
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
    /// By origin, what a person has typed.
    typed: Mutex<HashMap<String, Login>>,
    /// A window would show a box of its own, which nobody could answer.
    pub always_answers: AtomicBool,
    /// A request that is challenged twice had a wrong login, which trying again could lock out.
    answered: Mutex<VecDeque<String>>,
    /// The origins that have refused their login. Only opening one of their pages tries it again.
    refused: Mutex<HashSet<String>>,
}

/// A user name and a password.
type Login = (String, String);

async fn from_vault(secrets: &dyn Secrets, origin: &str) -> Option<Login> {
    let username = secrets.reveal("{{vault.username}}", origin).await.ok()??;
    Some((username, secrets.reveal("{{vault.password}}", origin).await.ok()??))
}

fn response(devtools: &Devtools, (username, password): Login) -> Option<AuthChallengeResponse> {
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
        self.always_answers.load(Relaxed) || self.secrets.lock().unwrap().is_some()
    }

    pub fn give(&self, origin: String, login: Login) {
        self.refused.lock().unwrap().remove(&origin);
        self.typed.lock().unwrap().insert(origin, login);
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
        let typed = self.typed.lock().unwrap().get(&origin).cloned().filter(|_| may_answer);
        tokio::spawn(async move {
            let login = match secrets {
                Some(secrets) if typed.is_none() => from_vault(&*secrets, &origin).await,
                _ => typed,
            };
            let login = login.and_then(|login| response(&devtools, login));
            devtools
                .cdp()
                .post(None, ContinueWithAuthParams::new(id, login.unwrap_or(AuthChallengeResponse::new(CancelAuth))));
        });
    }
}
