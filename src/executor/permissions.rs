//! What a run may not do at all, and what it may do only with a person's approval.

use crate::error::{Error, ErrorCode};
use crate::types::{Action, Approval};

#[derive(Clone, Copy, Default)]
pub struct Permissions {
    pub approval: Approval,
    pub allow_evaluate: bool,
}

impl Permissions {
    /// Why a model may not do this.
    pub fn forbid(&self, action: &Action, guards_secrets: bool) -> Option<Error> {
        let why = match action {
            Action::Evaluate { .. } if !self.allow_evaluate => "this run does not allow evaluate",
            Action::Evaluate { .. } if guards_secrets => {
                "evaluate could read a secret, and is off in a session with a vault"
            }
            _ if guards_secrets && action.pastes() => "pasting could carry a secret to another site; use fill",
            _ => return None,
        };
        Some(Error::conflict(ErrorCode::NotAllowed, why))
    }

    /// Why the action needs approval before it is done, if it does. `flagged` is what the model said of it.
    pub fn cause_for_approval(&self, action: &Action, flagged: bool) -> Option<&'static str> {
        match self.approval {
            _ if action.only_looks() => None,
            Approval::EveryStep => Some("every step needs approval"),
            Approval::Consequential if flagged => Some("the model flagged this as sending, buying or deleting"),
            Approval::Consequential | Approval::None => None,
        }
    }
}
