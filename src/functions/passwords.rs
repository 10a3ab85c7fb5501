//! Keeping the passwords that a run was given as plain text out of its function's program.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::compile::{GivenPassword, Recording};
use super::inputs::GivenInputs;
use super::program::{Program, ProgramStep};
use crate::error::{Error, Result};
use crate::redact::Redactor;
use crate::types::{Action, ActionRecord, Detail, Step};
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

/// Where a secret was typed into an ordinary field, as a token or a PIN may be.
fn origin_of_fill(recording: &Recording, secret: &str) -> Option<String> {
    recording.steps.iter().find_map(|step| {
        let is_fill = |record: &ActionRecord| {
            matches!(record.action.page_action(), Some(Action::Fill { value, .. }) if value.0 == secret)
        };
        let before = &step.actions[..step.actions.iter().position(is_fill)?];
        let navigation = before.iter().rev().find_map(|record| record.outcome.effects.navigation.as_ref());
        let url = url::Url::parse(navigation.map_or(&step.observation.url, |navigation| &navigation.url)).ok()?;
        Some(url.origin().ascii_serialization())
    })
}

/// A schedule's inputs are stored and shown as they are.
pub fn refuse_scheduled_password(program: &Program, inputs: &GivenInputs) -> Result<()> {
    let Some(name) = inputs.keys().find(|name| program.parameters.get(*name).is_some_and(|own| own == EXAMPLE)) else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "the input {name:?} is a password, which a schedule would keep unencrypted; \
         make the function without that parameter, so that its vault holds it"
    )))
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
        let without_values = |step: &Step| step.observation.tree.text_with(&|_| Detail { value: false, ..Detail::ALL });
        let is_shown = recording.steps.iter().any(|step| redactor.finds(&without_values(step)));
        if is_shown || cannot_have_vault(program) {
            continue;
        }
        let (origin, mut is_typed) = (origin.clone().or_else(|| origin_of_fill(recording, value)), false);
        for action in program.steps.iter_mut().filter_map(|step| step.action.as_mut()).filter(|_| origin.is_some()) {
            is_typed |= action.replace_text(value, &placeholder);
        }
        redactor.in_place(&mut program.task);
        let sites = origin.into_iter().collect();
        secrets.extend(is_typed.then(|| NewSecret { name, value: value.clone(), sites, replaces: None }));
    }
    Ok(secrets)
}
