//! Taking the passwords that a run was given as plain text out of all that it stores.
//!
//! A text is a password once the model has declared it one, or it has been typed into a field for one.

use serde_json::{Value, json};

use crate::error::Result;
use crate::functions::{GivenPassword, OriginalRequest, PASSWORD};
use crate::redact::{DISTINCTIVE_LENGTH, Redactor};
use crate::store::originals::original_of_step;
use crate::store::runs::{LockedRun, RunRow};
use crate::types::{Action, Step};
use crate::vault::Vaults;

const MOST_PASSWORDS: usize = 20;
const LONGEST_WORD: usize = 14;
const LONGEST_PASSWORD: usize = 4096;
/// Where a run, a step or an event has what a caller or the model wrote. `*` is each item of a list.
const WRITTEN: &str = "task request/task request/instructions request/script function/inputs plan error/message \
    fallback/message waiting_for/question waiting_for/reason waiting_for/actions prompt reply reason memory \
    actions/*/action actions/*/error/message";
/// Where they have what pages showed, in which a password that is an ordinary word stays.
const SHOWN: &str = "request/url observation final_observation actions/*/effects actions/*/target actions/*/value \
    actions/*/learned waiting_for/targets evidence/*/quote";

#[derive(Default)]
pub struct Passwords {
    known: Vec<GivenPassword>,
    all: Redactor,
    distinctive: Redactor,
    /// Those that the caller has. An answer keeps one that the model made up, since it would be lost.
    requested: Redactor,
    /// Whether one has been found since the run was last stored.
    pub has_news: bool,
}

fn conceal_at(redactor: &Redactor, value: &mut Value, path: &[&str]) {
    match (value, path) {
        (Value::String(text), []) => redactor.in_place(text),
        (Value::Array(items), [] | ["*", ..]) => {
            items.iter_mut().for_each(|item| conceal_at(redactor, item, path.get(1..).unwrap_or_default()))
        }
        (Value::Object(fields), []) => {
            let texts = fields.iter_mut().filter(|(name, _)| *name != "type");
            texts.for_each(|(_, field)| conceal_at(redactor, field, &[]))
        }
        (Value::Object(fields), [name, rest @ ..]) => {
            fields.get_mut(*name).into_iter().for_each(|field| conceal_at(redactor, field, rest))
        }
        _ => {}
    }
}

impl Passwords {
    fn add(&mut self, password: GivenPassword, run: &RunRow) -> Result<()> {
        let value = password.value.trim();
        if let Some(known) = self.known.iter_mut().find(|known| known.value == password.value) {
            self.has_news |= known.origin.is_none() && password.origin.is_some();
            known.origin = known.origin.take().or(password.origin);
        } else if (1..=LONGEST_PASSWORD).contains(&value.len()) && self.known.len() < MOST_PASSWORDS {
            self.all.add(value, PASSWORD)?;
            let is_word = value.len() <= LONGEST_WORD && value.chars().all(|sign| sign.is_lowercase() || sign == '_');
            if value.len() >= DISTINCTIVE_LENGTH && !is_word {
                self.distinctive.add(value, PASSWORD)?;
                if password.origin.is_none()
                    || json!([run.request, run.function])
                        .to_string()
                        .contains(json!(value).to_string().trim_matches('"'))
                {
                    self.requested.add(value, PASSWORD)?;
                }
            }
            self.has_news = true;
            self.known.push(password);
        }
        Ok(())
    }

    /// `typed` has each value that went into a field for passwords, with its origin. Those of a vault are in no step.
    pub fn learn(&mut self, step: &Step, typed: Vec<(String, String)>, run: &RunRow) -> Result<()> {
        let prompt = step.prompt.as_ref().map_or("", |prompt| &prompt.user);
        let is_filled = |typed: &str| {
            let mut actions = step.actions.iter().filter_map(|record| record.action.page_action());
            actions.any(|action| matches!(action, Action::Fill { value, .. } if value.0 == typed))
        };
        let is_told = |typed: &str| typed.len() >= DISTINCTIVE_LENGTH && prompt.contains(typed);
        let typed = typed.into_iter().filter(|(value, _)| !PASSWORD.contains(value) || is_filled(value));
        let typed = typed.filter(|(value, _)| is_filled(value) || is_told(value));
        let declared = step.secrets.iter().filter(|value| !value.contains("{{") && prompt.contains(*value));
        let found = declared
            .map(|value| GivenPassword { value: value.clone(), origin: None })
            .chain(typed.map(|(value, origin)| GivenPassword { value, origin: Some(origin) }));
        found.collect::<Vec<_>>().into_iter().try_for_each(|password| self.add(password, run))
    }

    /// Those that no field for passwords has shown to be one, and that are no ordinary word.
    pub fn only_declared(&self) -> impl Iterator<Item = &str> {
        let declared = self.known.iter().filter(|known| known.origin.is_none()).map(|known| known.value.trim());
        declared.filter(|value| self.distinctive.finds(value))
    }

    fn conceal(&self, document: &mut Value) {
        for (redactor, paths) in [(&self.all, WRITTEN), (&self.distinctive, SHOWN), (&self.requested, "answer")] {
            for path in paths.split(' ') {
                conceal_at(redactor, document, &path.split('/').collect::<Vec<_>>());
            }
        }
    }

    /// Takes them out of what has just been written: the `step`, and the events after `last_event`. With news, it takes
    /// them out of everything. `given` is the run as it was asked for.
    pub async fn sweep(
        &self,
        run: &mut LockedRun,
        given: &RunRow,
        step: Option<i32>,
        last_event: i32,
        vaults: &Vaults,
    ) -> Result<()> {
        if self.known.is_empty() {
            return Ok(());
        }
        let row = &mut run.row;
        let mut parts =
            json!({"request": row.request, "function": row.function, "plan": row.plan, "waiting_for": row.waiting_for});
        self.conceal(&mut parts);
        row.result.iter_mut().for_each(|result| self.conceal(result));
        let mut part = |name: &str| Some(parts[name].take()).filter(|part| !part.is_null());
        (row.function, row.plan, row.waiting_for) = (part("function"), part("plan"), part("waiting_for"));
        row.request = part("request").unwrap_or_default();
        if self.has_news {
            // Another attempt could not read its request.
            row.acted = true;
            run.rewrite_request().await?;
            let original = OriginalRequest { request: given.request.clone(), passwords: self.known.clone() };
            // With no secret key nothing is kept, and an empty original says so.
            let sealed = vaults.seal(given.id.as_str(), &original).unwrap_or_default();
            run.put_original(given.id.as_str(), &sealed, true).await?;
        }
        for number in (1..=run.row.steps).filter(|number| self.has_news || step == Some(*number)) {
            let Some(mut stored) = run.stored_step(number).await? else { continue };
            let id = original_of_step(&given.id, number);
            if let Ok(sealed) = vaults.seal(&id, &stored) {
                run.put_original(&id, &sealed, step == Some(number)).await?;
            }
            self.conceal(&mut stored.0);
            run.rewrite_step(number, &stored.0).await?;
        }
        run.rewrite_events(if self.has_news { 0 } else { last_event }, |data| self.conceal(data)).await
    }
}
