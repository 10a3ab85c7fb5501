//! What a run has changed, and whether its evidence came of that.

use super::findings::Findings;
use crate::page::Order;
use crate::types::{Action, CheckName::Effect, Element, Impact, Observation, Outcome};

/// A point in a run: the number of sights that there had been.
pub type Moment = usize;

/// When a quote was shown.
#[derive(Clone, Copy)]
pub struct Showing {
    pub first: Moment,
    pub first_step: u32,
    pub last: Moment,
}

struct Change {
    /// When its first edit was made, and when it was sent.
    began: Moment,
    ended: Moment,
    step: u32,
    /// Its request without numbers, or nothing for a change that stayed in the page.
    kind: String,
}

/// Edits that nothing has sent yet.
struct Draft {
    began: Moment,
    field: String,
    /// Where the request log stood at the last of them.
    mark: Order,
    /// Whether one is of the kind that waits to be sent: a text, or any field of a form.
    awaits_sending: bool,
    /// The page's words before the last of them.
    words: Option<String>,
}

#[derive(Default)]
pub struct Effects {
    changes: Vec<Change>,
    draft: Option<Draft>,
    /// A field that was edited on a page that was then left.
    abandoned: Option<(String, Order)>,
    /// The text fields of forms that were filled since their form was last used.
    filled: Vec<Element>,
    /// One of them, when another form was sent.
    passed_over: Option<Element>,
}

#[derive(Clone, Copy)]
pub struct Deed<'a> {
    pub action: &'a Action,
    pub outcome: &'a Outcome,
    pub before: &'a Observation,
    pub step: u32,
    /// Where the request log stood before it.
    pub mark: Order,
}

impl Effects {
    pub fn note(&mut self, Deed { action, outcome, before, step, mark }: Deed<'_>, now: Moment) {
        let (effects, target) = (&outcome.effects, outcome.target.as_ref());
        let began = self.draft.as_ref().map_or(now, |draft| draft.began);
        let only_leaves = action.leaves_page() || target.is_some_and(|target| target.role == "link");
        self.follow_forms(action, outcome, before);
        let refused = effects.failed_requests.iter().find(|request| request.impact == Impact::RefusedWrite);
        let refused = refused.map(|request| format!("{} {}", request.method, request.url));
        if let Some(request) = effects.sent_requests.last().or(refused.as_ref()) {
            let kind = request.split('?').next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "");
            // What a page sends as it opens or closes is no change of a run that only reads.
            let kind = if action.leaves_page() { String::new() } else { kind };
            self.changes.push(Change { began, ended: now, step, kind });
            (self.draft, self.abandoned) = (None, None);
        } else if effects.navigation.is_some() || !effects.downloads.is_empty() {
            let left = self.draft.take().filter(|draft| {
                only_leaves && draft.awaits_sending && draft.words.as_ref() == Some(&before.tree.words())
            });
            self.abandoned = left.map(|draft| (draft.field, draft.mark)).or(self.abandoned.take());
        } else if let Some(target) = target.filter(|_| outcome.ok && action.only_sets_field()) {
            let is_text = matches!(action, Action::Fill { .. });
            let awaits_sending = is_text
                || before.tree.form_of(&target.r#ref).is_some()
                || self.draft.as_ref().is_some_and(|draft| draft.awaits_sending);
            let words = Some(before.tree.words());
            self.draft = Some(Draft { began, field: target.words().into(), mark, awaits_sending, words });
        } else if outcome.ok
            && effects.changed
            && matches!(action, Action::Click { .. } | Action::Press { .. } | Action::Fill { .. })
        {
            let ticks_box = target.is_some_and(|target| matches!(&*target.role, "checkbox" | "radio" | "switch"));
            if !ticks_box && self.draft.take().is_some() {
                self.changes.push(Change { began, ended: now, step, kind: String::new() });
            }
        }
    }

    fn follow_forms(&mut self, action: &Action, Outcome { target, effects, .. }: &Outcome, before: &Observation) {
        if let Some((target, form)) = target.as_ref().and_then(|one| Some((one, before.tree.form_of(&one.r#ref)?))) {
            let is_entry = matches!(action, Action::Fill { submit: None | Some(false), .. });
            if is_entry && effects.sent_requests.is_empty() && target.role == "textbox" {
                self.passed_over.take_if(|field| field.is_named_like(target));
                return self.filled.push(target.clone());
            }
            self.filled.retain(|field| !form.has(&field.r#ref));
            self.passed_over.take_if(|field| form.has(&field.r#ref));
            if !effects.sent_requests.is_empty() {
                self.passed_over = self.filled.pop().or(self.passed_over.take());
            }
        }
        if effects.left_page() || target.is_none() {
            self.filled.clear();
        }
    }

    /// Returns whether the run changed anything. A run that `reads` values may have typed only to filter a list.
    pub fn check(
        &self,
        quotes: &[Showing],
        page: &Observation,
        reads: bool,
        has_sent_since: impl Fn(Order) -> bool,
        findings: &mut Findings,
    ) -> bool {
        let draft = self.draft.as_ref().filter(|draft| !has_sent_since(draft.mark));
        let had_effect = |draft: &&Draft| draft.words.as_ref() != Some(&page.tree.words());
        let unsent = draft.filter(|draft| draft.awaits_sending && !had_effect(draft)).map(|draft| &draft.field);
        let abandoned =
            self.abandoned.as_ref().filter(|(_, mark)| !reads && !has_sent_since(*mark)).map(|(field, _)| field);
        if let Some(field) =
            unsent.or(abandoned).or(self.passed_over.as_ref().filter(|_| !reads).map(|field| &field.name))
        {
            findings.fail(Effect, None, format!("{field:?} was edited, and nothing has sent or saved that"));
            return true;
        }
        let edit = self.draft.as_ref().filter(|_| !reads).map(|draft| Change {
            began: draft.began,
            ended: draft.began,
            step: 0,
            kind: String::new(),
        });
        let mut changes = self.changes.iter().filter(|change| !reads || !change.kind.is_empty()).chain(&edit).rev();
        let Some(last) = changes.next() else { return false };
        // A message stays as it is when the same thing is done again.
        let is_fresh = |quote: &Showing| {
            let came_of = |change: &Change| {
                change.kind == last.kind && quote.first > change.began && quote.first_step <= change.step + 1
            };
            quote.last > last.ended && (quote.first > last.began || changes.clone().any(came_of))
        };
        if !quotes.is_empty() && !quotes.iter().any(is_fresh) {
            findings.fail(
                Effect,
                None,
                "the evidence was there before the last change, so it does not show that this worked".into(),
            );
        }
        true
    }
}
