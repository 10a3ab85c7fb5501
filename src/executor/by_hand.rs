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
use crate::types::{Action, ActionRecord, ActionResult, Observation, Outcome};
use crate::vault::Keyring;

/// Callers need nobody's approval, and what they do is not journaled.
#[derive(Default)]
struct TheCaller {
    /// By a code step, after the step itself.
    performed: Vec<ActionRecord>,
}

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

    fn keep(&mut self, record: ActionRecord) {
        self.performed.push(record);
    }
}

/// The action's record, and those of the actions that it led to.
async fn execute(
    page: &Page,
    keyring: &Keyring,
    action: &Action,
    by_model: bool,
) -> Result<(ActionRecord, Vec<ActionRecord>)> {
    let (intent, mut caller) = (Intent { action, by_model, flagged: false, step: 0 }, TheCaller::default());
    let record = Executor::new(page, keyring, Permissions::default()).execute(intent, &mut caller).await?;
    Ok((record, caller.performed.into_iter().skip(1).collect()))
}

/// For whoever already has the turn in the session.
pub async fn perform(page: &Page, keyring: &Keyring, action: &Action) -> Result<Outcome> {
    Ok(execute(page, keyring, action, false).await?.0.outcome)
}

/// The same, as one of the session's actions, and with the page afterwards. `by_model` is for one that a model chose.
pub async fn act_in_turn(session: &LiveSession, action: &Action, by_model: bool) -> Result<ActionResult> {
    session.page.network.log().persons_input = (!action.only_looks()).then(Instant::now);
    let (ActionRecord { mut outcome, .. }, performed) =
        execute(&session.page, &session.keyring, action, by_model).await?;
    let (observation, differs) = session.page.observer.observe_change().await?;
    outcome.effects.changed |= differs && outcome.ok && !action.only_looks();
    let is_code = matches!(action, Action::Code { .. });
    let done = performed.iter().filter_map(|record| Some((record.action.page_action()?, &record.outcome)));
    done.chain((!is_code).then_some((action, &outcome))).for_each(|(action, outcome)| session.log(action, outcome));
    session.mark_changed();
    let performed = is_code.then_some(performed);
    Ok(ActionResult { number: session.actions_so_far(), outcome, performed, usage: None, observation })
}

/// Performs an action in a session, and observes the page afterwards.
pub async fn act(sessions: &Sessions, session: &Arc<LiveSession>, action: &Action) -> Result<ActionResult> {
    let (_in_use, _turn) = (session.in_use(), sessions.drive(session).await?);
    act_in_turn(session, action, false).await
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
