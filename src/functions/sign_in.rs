//! Signing in only when that is needed, whether or not it was when a function was recorded.

use std::ops::Range;
use std::time::Duration;

use serde_json::json;

use super::passwords::PASSWORD;
use super::program::{Program, ProgramStep};
use super::stop::{Stop, astray, perform_json};
use crate::agent::Agent;
use crate::clock;
use crate::error::Result;
use crate::page::REPLAY_PATIENCE;
use crate::types::{Element, Observation, ObserveOptions, fits_path};

fn is_password(field: &Element) -> bool {
    field.r#type.as_deref() == Some("password")
}

/// The steps from the start up to the one that sends the password, or its second factor, if they do nothing else.
pub fn sign_in_steps(program: &Program) -> Range<usize> {
    let steps = &program.steps;
    let Some(password) = steps.iter().position(|step| step.enters(PASSWORD)) else { return 0..0 };
    let last =
        steps.iter().take(password + 5).rposition(|step| step.enters("{{vault.totp}}")).unwrap_or(0).max(password);
    let submits = |step: &ProgramStep| {
        step.action.as_ref().map(|action| action.json()).is_some_and(|action| {
            step.sends || action["submit"] == true || action["type"] == "click" || action["type"] == "press"
        })
    };
    let sent = steps[last..]
        .iter()
        .position(|step| step.sends)
        .filter(|at| *at < 3)
        .or_else(|| steps[last..].iter().position(submits));
    let is_plain = |step: &ProgramStep| {
        step.action.as_ref().is_some_and(|action| {
            action.source().is_none() && action.entered().iter().all(|text| text.contains("{{vault."))
        })
    };
    sent.map(|at| 0..last + at + 1)
        .filter(|range| range.end < steps.len() && steps[..password].iter().all(is_plain))
        .unwrap_or(0..0)
}

/// Whether the program types a password itself before it sends anything else.
pub fn signs_in(program: &Program) -> bool {
    let start = PASSWORD.trim_end_matches('}');
    let types_one = |step: &ProgramStep| step.enters(start) || step.source().is_some_and(|code| code.contains(start));
    let first = program.steps.iter().take(5).find(|step| step.sends || types_one(step));
    first.is_some_and(types_one) || !sign_in_steps(program).is_empty()
}

/// Whether the page is where signing in would have led, and lacks what the step at `at` needs.
pub async fn is_signed_in(program: &Program, at: usize, end: usize, agent: &mut Agent<'_>) -> Result<bool, Stop> {
    let (page, deadline) = (agent.page(), clock::now() + REPLAY_PATIENCE);
    let Some(own) = &program.steps[at].target else { return Ok(false) };
    let path = program.steps[end - 1].checkpoint.as_ref().and_then(|checkpoint| checkpoint.path.as_deref());
    while page.observer.all_located(own).await.map_err(astray)?.is_empty() && clock::now() < deadline {
        let has_form =
            page.observer.observe(&ObserveOptions::default()).await?.elements.iter().any(|field| is_password(field));
        let is_there = match &program.steps[end].target {
            Some(next) => !page.observer.all_located(next).await.map_err(astray)?.is_empty(),
            None => path.is_none_or(|path| fits_path(path, &page.url())),
        };
        if is_there && !has_form {
            return Ok(true);
        }
        clock::sleep(Duration::from_millis(100)).await;
    }
    Ok(false)
}

/// The refs of the two empty fields of a form that has only a name and a password.
pub fn login_form(page: &Observation) -> Option<[String; 2]> {
    let password = page.elements.iter().find(|field| is_password(field))?;
    let form = page.tree.form_of(&password.r#ref);
    let is_field =
        |field: &&std::sync::Arc<Element>| field.role == "textbox" && form.is_none_or(|form| form.has(&field.r#ref));
    match page.elements.iter().filter(is_field).collect::<Vec<_>>()[..] {
        [name, own] if own.r#ref == password.r#ref && name.value.is_none() => {
            Some([name.r#ref.clone(), own.r#ref.clone()])
        }
        _ => None,
    }
}

/// The vault types a password only into the site that it is for.
pub async fn sign_in([name, password]: [String; 2], url: &str, agent: &mut Agent<'_>) -> Result<(), Stop> {
    perform_json(json!({"type": "fill", "ref": name, "value": "{{vault.username}}"}), agent).await?;
    perform_json(json!({"type": "fill", "ref": password, "value": PASSWORD, "submit": true}), agent).await?;
    if agent.page().url() == url { Ok(()) } else { perform_json(json!({"type": "goto", "url": url}), agent).await }
}
