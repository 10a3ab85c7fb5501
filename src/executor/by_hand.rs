//! Actions that a caller asks for one at a time.

use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;

use super::execute::{Executor, Intent};
use super::permissions::Permissions;
use super::supervisor::Supervisor;
use crate::error::{Error, Result};
use crate::json::convert;
use crate::page::Page;
use crate::sessions::{LiveSession, Sessions};
use crate::types::{Action, ActionResult, Observation, Outcome};
use crate::vault::Keyring;

/// Callers need nobody's approval, and what they do is not journaled.
struct TheCaller;

#[async_trait::async_trait]
impl Supervisor for TheCaller {
    fn has_approval(&self) -> bool {
        true
    }

    async fn ask_approval(&mut self, _: String, _: &Action, _: &Observation) -> Result<bool> {
        Ok(true)
    }

    async fn announce(&mut self, _: &Action, _: &Observation) -> Result<bool> {
        Ok(true)
    }
}

/// For whoever already has the turn in the session.
pub async fn perform(page: &Page, keyring: &Keyring, action: &Action) -> Result<Outcome> {
    let intent = Intent { action, by_model: false, flagged: false, step: 0 };
    let mut executor = Executor::new(page, keyring, Permissions::default());
    Ok(executor.execute(intent, &mut TheCaller).await?.outcome)
}

/// Performs an action in a session, and observes the page afterwards.
pub async fn act(sessions: &Sessions, session: &Arc<LiveSession>, action: &Action) -> Result<ActionResult> {
    let (_in_use, _turn) = (session.in_use(), sessions.drive(session).await?);
    session.page.network.log().persons_input = (!action.only_looks()).then(Instant::now);
    let mut outcome = perform(&session.page, &session.keyring, action).await?;
    let (observation, differs) = session.page.observer.observe_change().await?;
    outcome.effects.changed |= differs && outcome.ok && !action.only_looks();
    session.log(action, &outcome);
    session.mark_changed();
    Ok(ActionResult { number: session.actions_so_far(), outcome, observation })
}

/// Passes on what a person does in the live view: their mouse and keys, or one of a browser's own buttons.
pub async fn input(sessions: &Sessions, session: &LiveSession, message: Value) -> Result<()> {
    let _turn = sessions.drive(session).await?;
    session.mark_changed();
    if message["type"] != "action" {
        return session.page.input(convert(message)?).await;
    }
    let action = Action::parse(message["action"].clone())?;
    if !action.operates_browser() {
        return Err(Error::invalid("the live view takes only actions on addresses, history, tabs and dialogs"));
    }
    session.page.network.log().persons_input = Some(Instant::now());
    perform(&session.page, &session.keyring, &action).await?.required().map(drop)
}
