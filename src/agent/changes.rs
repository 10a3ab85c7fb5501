//! What a step did to its page, in few words.

use std::collections::HashMap;

use crate::error::ErrorCode;
use crate::text::clip;
use crate::types::{Action, Detail, Observation, Snapshot, Step, StepObservation};

const MOST_LINES: [usize; 2] = [6, 4];
const LONGEST_LINE: usize = 110;

fn lines_of(page: &Snapshot) -> Vec<String> {
    let detail = Detail { options: false, url: false, kind: false, unseen: false, ..Detail::WITHOUT_REF };
    page.lines().map(|line| line.text_with(&page.url, |_| detail)).filter(|line| !line.trim().is_empty()).collect()
}

/// The lines of `one` that `other` lacks, or has fewer times.
fn missing<'a>(one: &'a [String], other: &[String]) -> Vec<&'a String> {
    let mut counts: HashMap<&String, i32> = HashMap::new();
    other.iter().for_each(|line| *counts.entry(line).or_default() += 1);
    one.iter()
        .filter(|line| counts.get_mut(line).is_none_or(|count| std::mem::replace(count, *count - 1) <= 0))
        .collect()
}

/// Empty if nothing changed, or if so much did that it is another page.
pub fn changes_in_words(before: &StepObservation, after: &Observation) -> String {
    let (old, new) = (lines_of(&before.tree), lines_of(&after.tree));
    let changed = [missing(&new, &old), missing(&old, &new)];
    if before.url != after.url || changed[0].len() > 10 && changed[0].len() * 2 > new.len() {
        return String::new();
    }
    let mut words = Vec::new();
    for ((lines, most), mark) in changed.iter().zip(MOST_LINES).zip(["new", "gone"]) {
        words.extend(lines.iter().take(most).map(|line| format!("{mark}: {}", clip(line, LONGEST_LINE))));
        words.extend((lines.len() > most).then(|| format!("({} more {mark})", lines.len() - most)));
    }
    words.join("\n")
}

/// Whether the step's last action met something, or did something, that the page's text does not show.
pub fn is_unexplained(step: &Step) -> bool {
    let tried = step.actions.iter().rfind(|record| record.outcome.ok || record.outcome.error.is_some());
    tried.is_some_and(|record| match (record.action.page_action(), &record.outcome.error) {
        (_, Some(error)) => matches!(error.code, ErrorCode::Covered | ErrorCode::NotVisible | ErrorCode::NotDropped),
        (Some(Action::Click { .. } | Action::Drag { .. }), None) => {
            let effects = &record.outcome.effects;
            !effects.changed
                && effects.sent_requests.is_empty()
                && effects.dialogs.is_empty()
                && effects.downloads.is_empty()
        }
        _ => false,
    })
}
