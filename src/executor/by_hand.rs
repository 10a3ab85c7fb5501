//! Actions that a caller asks for one at a time.

use std::sync::Arc;

use serde_json::Value;
use tokio::time::Instant;

use super::demonstration::Watcher;
use super::unsupervised::execute;
pub use super::unsupervised::perform;
use crate::error::{Error, Result};
use crate::json::convert;
use crate::sessions::{LiveSession, Sessions};
use crate::types::{Action, ActionRecord, ActionResult, Outcome};

/// Performs an action, which is part of the demonstration if one is under way.
async fn execute_watched(
    session: &LiveSession,
    action: &Action,
    by_model: bool,
) -> Result<(Outcome, Vec<ActionRecord>)> {
    let mut shown = session.demonstration.lock().await;
    let mut watcher = shown.as_mut().filter(|_| !action.only_looks()).map(|shown| Watcher { session, shown });
    let step = match &mut watcher {
        Some(watcher) => Some(watcher.settle().await?),
        None => None,
    };
    let (ActionRecord { outcome, .. }, performed) = execute(&session.page, &session.keyring, action, by_model).await?;
    if let Some((mut watcher, step)) = watcher.zip(step).filter(|_| outcome.ok) {
        watcher.add_done(step, action, outcome.clone());
    }
    Ok((outcome, performed))
}

/// For whoever has the turn: one of the session's actions, with the page afterwards. `by_model` is for one that a model chose.
pub async fn act_in_turn(session: &LiveSession, action: &Action, by_model: bool) -> Result<ActionResult> {
    session.page.network.log().persons_input = (!action.only_looks()).then(Instant::now);
    let (mut outcome, performed) = execute_watched(session, action, by_model).await?;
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
        let (input, mut shown) = (convert(message.clone())?, session.demonstration.lock().await);
        let Some(mut watcher) = shown.as_mut().map(|shown| Watcher { session, shown }) else {
            return session.page.input(input).await;
        };
        watcher.before_input(&message).await?;
        session.page.input(input).await?;
        watcher.after_input(&message).await;
        return Ok(());
    }
    let action = Action::parse(message["action"].clone())?;
    if !action.operates_browser() {
        return Err(Error::invalid("the live view takes only actions on addresses, history, tabs and dialogs"));
    }
    session.page.network.log().persons_input = Some(Instant::now());
    execute_watched(session, &action, false).await?.0.required().map(drop)
}
