//! Actions that a caller asks for one at a time.

use std::sync::Arc;

use tokio::time::Instant;

use super::demonstration::Watcher;
use super::unsupervised::execute;
pub use super::unsupervised::perform;
use crate::error::Result;
use crate::sessions::{LiveSession, Sessions};
use crate::types::{Action, ActionRecord, ActionResult, Outcome};

/// Performs an action, which is part of the demonstration if one is under way.
pub(super) async fn execute_watched(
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
