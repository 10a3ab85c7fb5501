//! What the model is told of its earlier steps: what really happened, in few words.

use std::fmt::Write;

use serde_json::Value;

use crate::text::{clip, one_line};
use crate::types::{
    Action, ActionRecord, ActionStatus, ActionValue, Command, Effects, Impact, Outcome, Scrolled, Step, Written, inert,
};

/// For all steps but the last, which is always given whole.
const OLDER_STEPS: usize = 2800;
const OLDER_LINE: usize = 300;
const SHOWN_PERFORMED: usize = 12;

fn quoted(text: &str, limit: usize) -> String {
    Value::from(clip(&inert(text), limit)).to_string()
}

fn effects_in_words(effects: &Effects) -> Vec<String> {
    let mut failed: Vec<_> =
        effects.failed_requests.iter().filter(|request| request.impact != Impact::Incidental).collect();
    failed.sort_by_key(|request| std::cmp::Reverse(request.impact));
    let mut words = Vec::new();
    words.extend(failed.iter().take(3).map(|request| {
        let lead = if request.impact == Impact::Withheld { "kept back" } else { "REQUEST FAILED" };
        format!("{lead}: {}", one_line(&inert(&request.in_words(120))))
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
    let (outcome, action) = (&record.outcome, record.action.page_action());
    let mut words = clip(&one_line(record.action.name()), 30);
    if let Some(target) = &outcome.target {
        let _ = write!(words, " {} {}", target.role, quoted(target.words(), 60));
        // A link says where it leads. Any other control acts on its record.
        let row = outcome
            .setting
            .iter()
            // A row often begins with an icon or with initials.
            .flat_map(|setting| setting.row.iter().find(|text| text.len() > 3).or(setting.row.first()))
            .find(|_| target.role != "link" || target.name.len() < 5);
        words.extend(row.map(|row| format!(" in {}", quoted(row, 40))));
    }
    let named = |field: &str| outcome.target.is_some() && matches!(field, "ref" | "selector");
    let fields = record.action.json().as_object().into_iter().flatten();
    for (field, value) in fields.filter(|(field, value)| {
        !named(field)
            && !value.is_null()
            && !matches!(&***field, "type" | "code" | "rows" | "output" | "evidence" | "answer")
    }) {
        let _ = write!(words, " {}={}", clip(&one_line(field), 20), clip(&value.to_string(), 100));
    }

    let should_show = matches!(
        action,
        Some(Action::Click { .. } | Action::Press { .. } | Action::Drag { .. } | Action::Hover { .. })
    );
    let mut results = vec![match (record.status, &outcome.error) {
        (ActionStatus::Skipped, _) => "NOT RUN".to_owned(),
        (_, Some(error)) => format!("FAILED: {}", clip(&one_line(&error.message), 1500)),
        _ if should_show && !outcome.effects.changed => "no visible change".into(),
        _ => "ok".into(),
    }];
    results.extend(effects_in_words(&outcome.effects));
    results.extend(match (record.action.parsed(), &outcome.value) {
        (Ok(Command::Page(Action::Fill { value, .. })), Some(ActionValue::Json(Value::String(held))))
            if value.0 != *held =>
        {
            Some(format!("holds {}", quoted(held, 100)))
        }
        (_, Some(ActionValue::Scrolled(Scrolled { at_end: Some(true), .. }))) => Some("reached the end".into()),
        (Ok(Command::Call { .. }), Some(result)) => {
            Some(format!("gave {}", quoted(&result.to_json().to_string(), 200)))
        }
        (Ok(Command::Collect { .. }), Some(collected)) => Some(collected.to_json().to_string()),
        _ => None,
    });
    format!("{words} → {}", results.join(", "))
}

/// All of a code step's actions if they are few. Otherwise what matters is where it began, failed and ended.
fn performed_in_words(performed: &[ActionRecord]) -> String {
    let is_shown = |(index, record): &(usize, &ActionRecord)| {
        *index < 3 || index + SHOWN_PERFORMED > performed.len() || !record.outcome.ok
    };
    let shown: Vec<String> =
        performed.iter().enumerate().filter(is_shown).map(|(_, record)| clip(&action_in_words(record), 160)).collect();
    let part = if shown.len() < performed.len() { ", among them" } else { "" };
    format!(" (it did {} actions{part}: {})", performed.len(), shown.join("; "))
}

pub fn step_in_words(step: &Step) -> String {
    let with_performed = |records: &[ActionRecord]| match records {
        [code, performed @ ..] if !performed.is_empty() => action_in_words(code) + &performed_in_words(performed),
        _ => records.iter().map(action_in_words).collect(),
    };
    let actions: Vec<String> = step.actions.chunk_by(|_, next| next.line.is_some()).map(with_performed).collect();
    match &step.error {
        Some(error) => format!("{}. nothing was done: {}", step.number, error.message),
        None => format!("{}. {}", step.number, actions.join("; ")),
    }
}

/// An action that was made by hand, for a model to read. What went into a password field is left out.
pub fn by_hand_in_words(action: &Action, outcome: Outcome) -> String {
    let mut written = action.to_json();
    let may_be_password = outcome.target.as_ref().is_none_or(|target| target.r#type.as_deref() == Some("password"));
    if may_be_password && matches!(action, Action::Fill { .. }) {
        written["value"] = Value::Null;
    }
    action_in_words(&ActionRecord::settled(Written::new(written), outcome))
}

#[derive(Default)]
pub struct History {
    lines: Vec<String>,
}

impl History {
    pub fn note(&mut self, line: String) {
        self.lines.push(line);
    }

    pub fn opened(&mut self, effects: Effects) {
        let news = effects_in_words(&Effects { navigation: None, ..effects });
        self.lines.extend((!news.is_empty()).then(|| format!("On opening the page: {}", news.join(", "))));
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
