//! What the model is told of its earlier steps: what really happened, in few words.

use std::fmt::Write;

use serde_json::Value;

use super::{ActionRecord, ActionStatus, Step};
use crate::page::{Action, Effects, Outcome, inert};
use crate::text::{clip, one_line};

/// For all steps but the last, which is always given whole.
const OLDER_STEPS: usize = 2800;
const OLDER_LINE: usize = 300;

fn quoted(text: &str, limit: usize) -> String {
    Value::from(clip(&inert(text), limit)).to_string()
}

fn effects_in_words(effects: &Effects) -> Vec<String> {
    let mut words = Vec::new();
    // Pictures, fonts and trackers fail on every site, and say nothing about the task.
    let failed = effects
        .failed_requests
        .iter()
        .filter(|request| matches!(&*request.kind, "document" | "fetch" | "xhr" | "download"));
    let mut failed: Vec<_> = failed.collect();
    failed.sort_by_key(|request| request.method == "GET");
    words.extend(failed.iter().take(3).map(|request| {
        let why = request.status.map_or_else(|| request.error.clone().unwrap_or_default(), |status| status.to_string());
        format!("REQUEST FAILED: {} {} ({})", request.method, clip(&request.url, 120), clip(&why, 160))
    }));
    words.extend(effects.sent_requests.iter().take(2).map(|request| format!("sent {}", clip(request, 80))));
    words.extend(effects.navigation.iter().map(|to| format!("now at {}", clip(&to.url, 150))));
    words.extend(effects.new_tabs.iter().map(|tab| format!("opened tab {tab}")));
    words.extend(effects.closed_tabs.iter().map(|tab| format!("closed tab {tab}")));
    words.extend(
        effects.dialogs.iter().take(3).map(|dialog| format!("{} said {}", dialog.r#type, quoted(&dialog.message, 300))),
    );
    words.extend(effects.downloads.iter().map(|file| format!("downloaded {}", quoted(&file.name, 80))));
    words.extend(
        effects.pending_requests.iter().take(2).map(|request| format!("still waiting for {}", clip(request, 120))),
    );
    words
}

/// Elements are named as they were seen. Their refs are left out, since those may be stale by now.
fn action_in_words(record: &ActionRecord) -> String {
    let (outcome, kind) = (&record.outcome, record.action["type"].as_str().unwrap_or("action"));
    let mut words = clip(&one_line(kind), 30);
    if let Some(target) = &outcome.target {
        let _ = write!(words, " {} {}", target.role, quoted(target.hint.as_ref().unwrap_or(&target.name), 60));
        // A short name such as "Add" or "+" says little without its row.
        let row = outcome.setting.iter().flat_map(|setting| setting.row.first()).find(|_| target.name.len() < 5);
        words.extend(row.map(|row| format!(" by {}", quoted(row, 30))));
    }
    let named = |field: &str| outcome.target.is_some() && matches!(field, "ref" | "selector");
    let fields = record.action.as_object().into_iter().flatten();
    for (field, value) in fields.filter(|(field, value)| {
        !named(field) && !value.is_null() && !matches!(&***field, "type" | "rows" | "output" | "evidence" | "answer")
    }) {
        let _ = write!(words, " {}={}", clip(&one_line(field), 20), clip(&value.to_string(), 100));
    }
    let mut results = match (record.status, &outcome.error) {
        (ActionStatus::Skipped, _) => vec!["NOT RUN".to_owned()],
        (_, Some(error)) => vec![format!("FAILED: {}", clip(&one_line(&error.message), 1500))],
        _ if !outcome.effects.changed && matches!(kind, "click" | "press" | "drag" | "hover") => {
            vec!["no visible change".into()]
        }
        _ => vec!["ok".into()],
    };
    results.extend(effects_in_words(&outcome.effects));
    match (kind, &outcome.value) {
        ("fill", Some(Value::String(held))) if record.action["value"] != *held => {
            results.push(format!("holds {}", quoted(held, 100)))
        }
        ("scroll", Some(value)) if value["at_end"] == true => results.push("reached the end".into()),
        ("collect", Some(value)) => results.push(value.to_string()),
        _ => {}
    }
    format!("{words} → {}", results.join(", "))
}

impl Step {
    pub fn in_words(&self) -> String {
        let what = match &self.error {
            Some(error) => format!("nothing was done: {}", error.message),
            None => self.actions.iter().map(action_in_words).collect::<Vec<_>>().join("; "),
        };
        format!("{}. {what}", self.number)
    }
}

impl ActionRecord {
    /// An action that was made by hand, for a model to read. What went into a password field is left out.
    pub fn in_words(action: &Action, outcome: Outcome) -> String {
        let mut action = action.to_json();
        if outcome.target.as_ref().is_none_or(|target| target.r#type.as_deref() == Some("password"))
            && action["type"] == "fill"
        {
            action["value"] = Value::Null;
        }
        action_in_words(&Self::settled(action, outcome))
    }
}

#[derive(Default)]
pub struct History {
    lines: Vec<String>,
}

impl History {
    pub fn note(&mut self, line: String) {
        self.lines.push(line);
    }

    pub fn opened(&mut self, effects: &Effects) {
        let failures: Vec<String> =
            effects_in_words(effects).into_iter().filter(|words| !words.starts_with("now at")).collect();
        self.lines.extend((!failures.is_empty()).then(|| format!("On opening the page: {}", failures.join(", "))));
    }

    pub fn add(&mut self, step: &Step) {
        self.lines.push(step.in_words());
    }

    pub fn whole(&self) -> String {
        self.lines.join("\n")
    }

    pub fn text(&self) -> String {
        let Some((last, older)) = self.lines.split_last() else { return String::new() };
        let mut room = OLDER_STEPS;
        let fits = |line: &String| room.checked_sub(line.len()).inspect(|left| room = *left).is_some();
        let mut kept: Vec<String> = older
            .iter()
            .rev()
            .map(|line| clip(line, OLDER_LINE * (1 + line.matches('→').count().min(8) / 3)))
            .take_while(fits)
            .collect();
        kept.extend((kept.len() < older.len()).then(|| "(earlier steps are left out)".to_owned()));
        kept.reverse();
        kept.push(last.clone());
        kept.join("\n")
    }
}
