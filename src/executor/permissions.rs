//! What a run may not do at all, and what it may do only with a person's approval.

use std::sync::LazyLock;

use regex::Regex;

use crate::error::{Error, ErrorCode};
use crate::types::{Action, Approval};

pub const NO_COMPARING: &str =
    "in a session with a vault, a selector may not compare what could be a secret; use roles, names and text";

/// Whether a selector can test a value that no redactor has seen, such as that of a password field.
pub fn compares_attributes(selector: &str) -> bool {
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\[\s*[\w-]+\s*\]|\[\s*(?:id|class|type|name|role|for|data-testid)\s*[~|^$*]?=\s*["']?[\w .:-]*["']?\s*\]"#).unwrap()
    });
    let is_named = |part: &str| {
        part.split_once('=').is_some_and(|(form, _)| {
            form.trim().chars().all(|c| c.is_ascii_alphabetic())
                && !["css", "xpath"].contains(&&*form.trim().to_lowercase())
        })
    };
    let is_path = |part: &str| part.contains("//") || part.to_lowercase().contains("xpath");
    let compares = |part: &str| {
        HARMLESS.replace_all(part, "").contains('[')
            || is_path(part) && part.contains(['(', '=']) && !part.ends_with("..")
    };
    selector.split(" >> ").any(|part| !is_named(part) && compares(part))
}

#[derive(Clone, Copy, Default)]
pub struct Permissions {
    pub approval: Approval,
    pub allow_evaluate: bool,
    pub allow_code: bool,
}

impl Permissions {
    /// Why a model may not do this.
    pub fn forbid(&self, action: &Action, guards_secrets: bool) -> Option<Error> {
        let why = match action {
            Action::Evaluate { .. } if !self.allow_evaluate => "this run does not allow evaluate",
            Action::Evaluate { .. } if guards_secrets => {
                "evaluate could read a secret, and is off in a session with a vault"
            }
            Action::Code { .. } if !self.allow_code => "this run does not allow code",
            _ if guards_secrets && action.selectors().iter().any(|selector| compares_attributes(selector)) => {
                NO_COMPARING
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

#[cfg(test)]
mod tests {
    use super::compares_attributes;

    #[test]
    fn a_selector_that_can_test_a_value_is_told_from_one_that_cannot() {
        for selector in ["input[value^=a]", "form >> css=[value$='z']", "xpath=//i[starts-with(@value,'a')]"] {
            assert!(compares_attributes(selector), "{selector}");
        }
        for selector in ["input[type=password]", "a[href]", "button=Pay [now]", "row=Ada >> xpath=..", "#id .class"] {
            assert!(!compares_attributes(selector), "{selector}");
        }
    }
}
