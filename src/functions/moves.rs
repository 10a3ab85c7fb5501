//! The actions of a run that are worth repeating.

use serde_json::Value;

use super::cannot;
use super::checkpoint::path_of;
use crate::agent::{ActionRecord, Step, StepObservation};
use crate::error::Result;

/// One action that worked, between the pages seen before and after its step.
pub struct Move<'a> {
    pub record: &'a ActionRecord,
    pub before: &'a Step,
    /// Only for the last action of a step.
    pub after: Option<&'a StepObservation>,
}

impl Move<'_> {
    pub fn kind(&self) -> &str {
        self.record.action["type"].as_str().unwrap_or_default()
    }

    pub fn touches_page(&self) -> bool {
        !matches!(self.kind(), "collect" | "done" | "extract")
    }

    /// Whether it does nothing but let the page show what earlier actions did.
    pub fn is_passive(&self) -> bool {
        matches!(self.kind(), "wait" | "scroll" | "hover")
    }

    /// Whether it only sets a field, as the actions before a press do.
    fn is_entry(&self) -> bool {
        matches!(self.kind(), "fill" | "select" | "check" | "wait" | "scroll")
    }

    /// The model flags a whole step, in which most actions only prepare for one.
    pub fn may_be_what_was_flagged(&self) -> bool {
        let sends = self.record.action["submit"] == true || !self.record.outcome.effects.sent_requests.is_empty();
        self.before.consequential && !self.is_passive() && (!self.is_entry() || sends || self.after.is_some())
    }

    fn aims_like(&self, other: &Self) -> bool {
        let aim = |own: &Self| {
            let outcome = &own.record.outcome;
            let row = outcome.setting.as_ref().map(|setting| setting.row.first().cloned());
            (
                own.kind().to_owned(),
                outcome.target.as_ref().map(|target| target.name.clone()),
                row,
                path_of(&own.before.observation.url),
            )
        };
        aim(self) == aim(other)
    }

    /// Whether the site turned this down, or ignored it.
    fn came_to_nothing(&self) -> bool {
        let effects = &self.record.outcome.effects;
        let complaints = |page: &StepObservation| crate::page::complaints(&page.snapshot);
        effects.failed_requests.iter().any(|request| request.method != "GET" && request.status.is_some())
            || !effects.changed
                && effects.dialogs.is_empty()
                && effects.downloads.is_empty()
                && effects.sent_requests.is_empty()
            || self.after.is_some_and(|after| complaints(after) > complaints(&self.before.observation))
    }
}

/// The actions to repeat: those that worked, less any attempt that came to nothing and was made again.
pub fn moves_of(steps: &[Step]) -> Result<Vec<Move<'_>>> {
    let mut moves = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let first = moves.len();
        for record in step.actions.iter().filter(|record| record.outcome.ok) {
            let action = &record.action;
            match action["type"].as_str().unwrap_or_default() {
                "ask" | "inbox" => return Err(cannot("it depended on a person's answer or on a message")),
                "upload" => return Err(cannot("it uploaded a file, which belongs to its session")),
                _ if action.get("x").or(action["to"].get("x")).is_some() => {
                    return Err(cannot("it aimed at a point, which cannot be checked"));
                }
                "find" | "read" | "look" => {}
                "scroll"
                    if action.get("direction").or(action.get("amount")).is_none()
                        && record.outcome.target.is_some() => {}
                _ => moves.push(Move { record, before: step, after: None }),
            }
        }
        let last = moves[first..].iter_mut().rfind(|made| made.touches_page());
        let after = steps.get(index + 1).map(|next| &next.observation).or(step.final_observation.as_ref());
        last.into_iter().for_each(|made| made.after = after);
    }
    let is_false_start = |index: usize| {
        let (made, next) = (&moves[index], moves[index + 1..].iter().find(|made| !made.is_entry()));
        matches!(made.kind(), "click" | "press")
            && made.came_to_nothing()
            && next.is_some_and(|next| next.aims_like(made))
    };
    let dropped: Vec<bool> = (0..moves.len()).map(is_false_start).collect();
    Ok(moves.into_iter().zip(dropped).filter(|(_, dropped)| !dropped).map(|(made, _)| made).collect())
}

pub fn typed_texts<'a>(moves: &[Move<'a>]) -> Vec<&'a str> {
    let texts = |value: &'a Value| value.as_array().map_or(vec![value], |all| all.iter().collect());
    moves.iter().flat_map(|made| texts(&made.record.action["value"])).filter_map(Value::as_str).collect()
}
