//! The actions of a run that are worth repeating.

use super::refusal::{needs_logic, not_convertible};
use crate::error::Result;
use crate::types::{
    Action, ActionRecord, Command, ElementState, FailedRequest, Outcome, Snapshot, Step, StepObservation,
    is_safe_method, path_of,
};

/// One command that worked, between the pages seen before and after its step.
pub struct Performed<'a> {
    pub command: &'a Command,
    pub record: &'a ActionRecord,
    /// The actions that its code performed.
    pub inner: &'a [ActionRecord],
    pub before: &'a Step,
    /// Only for the last action of a step.
    pub after: Option<&'a StepObservation>,
}

impl<'a> Performed<'a> {
    /// `None` for a command that hands over a result.
    pub fn action(&self) -> Option<&'a Action> {
        self.record.action.page_action()
    }

    pub fn records(&self) -> impl Iterator<Item = &'a ActionRecord> + use<'a> {
        std::iter::once(self.record).chain(self.inner)
    }

    pub fn is_code(&self) -> bool {
        matches!(self.action(), Some(Action::Code { .. }))
    }

    pub fn has_output(&self) -> bool {
        self.is_code() && self.record.outcome.value.as_ref().is_some_and(|value| !value.to_json()["output"].is_null())
    }

    pub fn is_click(&self) -> bool {
        matches!(self.action(), Some(Action::Click { .. }))
    }

    /// The page before it.
    pub fn page(&self) -> &'a Snapshot {
        &self.before.observation.tree
    }

    /// The address that the earlier actions of its step had led to.
    pub fn url_before(&self) -> &'a str {
        let earlier = self.before.actions.iter().take_while(|record| !std::ptr::eq(*record, self.record));
        let last = earlier.filter_map(|record| record.outcome.effects.navigation.as_ref()).last();
        last.map_or(&self.before.observation.url, |to| &to.url)
    }

    /// Whether it does nothing but let the page show what earlier actions did.
    pub fn is_passive(&self) -> bool {
        matches!(self.action(), Some(Action::Wait { .. } | Action::Scroll { .. } | Action::Hover { .. }))
    }

    /// Whether it only sets a field, as the actions before a press do.
    fn is_entry(&self) -> bool {
        use Action::{Check, Fill, Scroll, Select, Wait};
        matches!(self.action(), Some(Fill { .. } | Select { .. } | Check { .. } | Wait { .. } | Scroll { .. }))
    }

    pub fn has_sent(&self) -> bool {
        !self.record.outcome.effects.sent_requests.is_empty() || self.inner.iter().any(ActionRecord::has_written)
    }

    /// The model flags a whole step, in which most actions only prepare for one.
    pub fn may_be_what_was_flagged(&self) -> bool {
        let sends = matches!(self.action(), Some(Action::Fill { submit: Some(true), .. })) || self.has_sent();
        self.before.consequential && !self.is_passive() && (!self.is_entry() || sends || self.after.is_some())
    }

    fn aims_like(&self, other: &Self) -> bool {
        let aim = |own: &Self| {
            let outcome = &own.record.outcome;
            let row = outcome.setting.as_ref().map(|setting| setting.row.first().cloned());
            let name = outcome.target.as_ref().map(|target| target.name.clone());
            (own.action().map(std::mem::discriminant), name, row, path_of(&own.before.observation.url))
        };
        aim(self) == aim(other)
    }

    /// Whether the site turned this down, or ignored it.
    fn came_to_nothing(&self) -> bool {
        let effects = &self.record.outcome.effects;
        let is_refusal = |request: &FailedRequest| {
            !is_safe_method(&request.method) && request.status.is_some() && request.kind.is_call()
        };
        effects.failed_requests.iter().any(is_refusal)
            || !effects.changed && effects.dialogs.is_empty() && effects.downloads.is_empty() && !self.has_sent()
            || self.after.is_some_and(|after| invalid_fields(&after.tree) > invalid_fields(self.page()))
    }
}

fn invalid_fields(page: &Snapshot) -> usize {
    page.controls().filter(|control| control.is(ElementState::Invalid)).count()
}

/// Whether a program needs the command. One that a program could not repeat is an error.
fn is_needed(command: &Command, outcome: &Outcome) -> Result<bool> {
    match command {
        Command::Ask { .. } | Command::Inbox {} => {
            Err(not_convertible("it depended on a person's answer or on a message"))
        }
        Command::Call { .. } => Err(not_convertible("it called one of its caller's tools")),
        Command::Page(action) if action.aims_at_point() => {
            Err(not_convertible("it aimed at a point, which cannot be checked"))
        }
        Command::Read { .. } | Command::Look {} | Command::Page(Action::Find { .. }) => Ok(false),
        Command::Page(Action::Scroll { direction: None, amount: None, .. }) => Ok(outcome.target.is_none()),
        _ => Ok(true),
    }
}

/// The commands to repeat: those that worked, less any attempt that came to nothing and was made again.
pub fn worth_repeating(steps: &[Step]) -> Result<Vec<Performed<'_>>> {
    // Whether the page is one that only a step which is left out led to.
    let (mut all, mut is_lost) = (Vec::new(), false);
    for (index, step) in steps.iter().enumerate() {
        let first = all.len();
        for records in step.actions.chunk_by(|_, next| next.line.is_some()) {
            let (record, inner) = (&records[0], &records[1..]);
            let Ok(command) = record.action.parsed() else { continue };
            let made = Performed { command, record, inner, before: step, after: None };
            let has_left = made.records().any(|record| record.outcome.effects.left_page());
            if !record.outcome.ok && made.is_code() && made.has_sent() {
                return Err(needs_logic("a code step failed when it had made some of its changes"));
            }
            if !record.outcome.ok {
                is_lost |= made.is_code() && has_left;
            } else if is_needed(command, &record.outcome)?
                && (!made.is_code() || !inner.is_empty() || made.has_output())
            {
                let opens = |record: &ActionRecord| matches!(record.action.page_action(), Some(Action::Goto { .. }));
                if std::mem::take(&mut is_lost) && !opens(inner.first().unwrap_or(record)) {
                    return Err(needs_logic("it went on from where a code step had failed"));
                }
                all.push(made);
            }
        }
        let last = all[first..].iter_mut().rfind(|made| made.action().is_some());
        let after = steps.get(index + 1).map(|next| &next.observation).or(step.final_observation.as_ref());
        last.into_iter().for_each(|made| made.after = after);
    }
    let is_false_start = |index: usize| {
        let (made, next) = (&all[index], all[index + 1..].iter().find(|made| !made.is_entry()));
        matches!(made.action(), Some(Action::Click { .. } | Action::Press { .. }))
            && made.came_to_nothing()
            && next.is_some_and(|next| next.aims_like(made))
    };
    let is_first_draft = |index: usize| {
        all[index].has_output() && all[index].inner.is_empty() && all[index + 1..].iter().any(Performed::has_output)
    };
    let dropped: Vec<bool> = (0..all.len()).map(|index| is_false_start(index) || is_first_draft(index)).collect();
    Ok(all.into_iter().zip(dropped).filter(|(_, dropped)| !dropped).map(|(made, _)| made).collect())
}

pub fn typed_texts<'a>(performed: &[Performed<'a>]) -> Vec<&'a str> {
    performed
        .iter()
        .flat_map(Performed::records)
        .filter_map(|record| record.action.page_action())
        .flat_map(Action::entered)
        .map(|text| &*text.0)
        .collect()
}
