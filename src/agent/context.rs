//! What a model is told besides the task and the page.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::history::History;
use crate::error::Failure;
use crate::text::clip;
use crate::types::{Action, ActionValue, CodeResult, File, Match, Matches, Outcome, Scrolled, inert};

/// How much of a long result a model gets at a time.
pub const PART: usize = 24_000;

#[derive(Default)]
pub struct Context {
    pub started_at: DateTime<Utc>,
    pub history: History,
    pub plan: Vec<String>,
    pub memory: String,
    /// What people have said during the run. It is never trimmed.
    pub messages: Vec<String>,
    /// What a script or function did before the model took over. It is never trimmed.
    pub handover: String,
    /// Long results of the last step, which are shown once.
    pub results: Vec<String>,
    /// What the last step did to the page.
    pub changes: String,
    pub files: Vec<File>,
    pub wants_picture: bool,
}

/// Enough of an output to see whether it is right: how long its lists are, with their first and last rows.
fn outline_of(value: &Value) -> Value {
    match value {
        Value::Array(rows) if rows.len() > 4 => {
            json!([rows[0], rows[1], format!("… {} rows in all …", rows.len()), rows[rows.len() - 1]])
        }
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), outline_of(field))).collect(),
        other => other.clone(),
    }
}

fn code_in_words(code: &str, CodeResult { output, log }: &CodeResult, is_ok: bool) -> Option<String> {
    let parts = [
        (!is_ok).then(|| format!("The code that failed:\n{}", clip(code, 3000))),
        (!log.is_empty()).then(|| inert(log)),
        output.as_ref().map(|output| format!("output: {}", clip(&inert(&outline_of(output).to_string()), 3000))),
    ];
    parts.into_iter().flatten().reduce(|all, part| format!("{all}\n{part}"))
}

impl Context {
    pub fn add_outcome(&mut self, action: &Action, outcome: &Outcome) {
        self.files.extend(outcome.effects.downloads.iter().cloned());
        self.results.extend(match (action, &outcome.value) {
            (_, Some(ActionValue::Matches(Matches { total, matches, .. }))) => {
                let place = |found: &Match| format!("{}: {}", found.r#ref.as_deref().unwrap_or_default(), found.line);
                let places: Vec<String> = matches.iter().map(place).collect();
                Some(format!("{total} matches; scroll with a ref goes to one\n{}", places.join("\n")))
            }
            (_, Some(ActionValue::Scrolled(Scrolled { rows: Some(rows), .. }))) => {
                Some(clip(&inert(&rows.join("\n")), PART * 4))
            }
            (Action::Code { code, .. }, Some(ActionValue::Code(result))) => code_in_words(code, result, outcome.ok),
            (Action::Evaluate { .. }, value) if outcome.ok => Some(clip(&json!(value).to_string(), PART)),
            _ => None,
        });
    }

    /// Tells the model what has been done, in place of a history that would be trimmed.
    pub fn hand_over(&mut self, why: &Failure) {
        let done = std::mem::take(&mut self.history).whole();
        self.handover = format!(
            "A script began this task and stopped: {}\nWhat it did is done, so do not repeat it:\n{done}\nGo on from the page as it is.",
            why.message
        );
    }
}
