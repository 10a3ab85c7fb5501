//! Carrying out an action for which nobody's approval is needed, and that no journal keeps.

use super::execute::{Executor, Intent};
use super::permissions::Permissions;
use super::supervisor::Supervisor;
use crate::error::Result;
use crate::page::Page;
use crate::types::{Action, ActionRecord, Observation, Outcome};
use crate::vault::Keyring;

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
pub(super) async fn execute(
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
