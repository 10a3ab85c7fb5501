//! Keeping the passwords that a run was given as plain text out of its function's program.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::compile::{GivenPassword, Recording};
use super::program::{Program, ProgramStep};
use crate::error::Result;
use crate::redact::Redactor;
use crate::vault::NewSecret;

pub const PASSWORD: &str = "{{vault.password}}";
/// A password that is an input has this as its example.
const EXAMPLE: &str = "(password)";

/// A run's request before its passwords were taken out.
#[derive(Serialize, Deserialize)]
pub struct OriginalRequest {
    pub request: Value,
    pub passwords: Vec<GivenPassword>,
}

/// Beside a vault, code may not use a selector that compares text.
fn cannot_have_vault(program: &Program) -> bool {
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.locator\([^)]*(=|:has-text)").unwrap());
    program.vault_id.is_none()
        && program.steps.iter().filter_map(ProgramStep::source).any(|code| COMPARISON.is_match(code))
}

/// Puts placeholders where the program types a password, and returns the secrets that its vault then needs.
pub fn take_passwords(program: &mut Program, recording: &Recording) -> Result<Vec<NewSecret>> {
    let mut secrets = Vec::new();
    for GivenPassword { value, origin } in &recording.passwords {
        let examples = program.parameters.values_mut().filter(|example| *example == value);
        examples.for_each(|example| *example = EXAMPLE.into());
        let name = format!("password_{:06x}", rand::random::<u32>() >> 8);
        let (redactor, placeholder) = (Redactor::default(), format!("{{{{vault.{name}}}}}"));
        redactor.add(value, &placeholder)?;
        // A word that the site itself shows cannot be hidden, and redacting it would change the pages of a replay.
        if recording.steps.iter().any(|step| redactor.finds(&step.observation.snapshot)) || cannot_have_vault(program) {
            continue;
        }
        let mut is_typed = false;
        for action in program.steps.iter_mut().filter_map(|step| step.action.as_mut()).filter(|_| origin.is_some()) {
            is_typed |= action.replace_text(value, &placeholder);
        }
        redactor.in_place(&mut program.task);
        let sites = origin.iter().cloned().collect();
        secrets.extend(is_typed.then(|| NewSecret { name, value: value.clone(), sites, replaces: None }));
    }
    Ok(secrets)
}
