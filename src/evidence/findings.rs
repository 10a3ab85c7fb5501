//! What the checks of a result found amiss, in words for the model and the caller.

use super::index::{Cell, Hit, Index};
use super::output::Leaf;
use super::records::Home;
use crate::text::clip;
use crate::types::{Check, CheckName, CheckOutcome};

/// The reasons that one check gives. The rest are counted.
const MOST_REASONS: usize = 8;

#[derive(Clone)]
struct Finding {
    check: CheckName,
    outcome: CheckOutcome,
    pointer: Option<String>,
    reason: String,
    /// Whether the page has something else in the value's place.
    is_contradicted: bool,
}

#[derive(Clone, Default)]
pub struct Findings {
    all: Vec<Finding>,
    /// Whether a boolean needs only not to be contradicted.
    pub(super) trusts_booleans: bool,
    /// Whether a list has what may be its own total as a row.
    pub has_total: bool,
}

fn named(leaf: &Leaf) -> String {
    let name = if leaf.pointer.is_empty() { "the output" } else { &leaf.pointer };
    format!("{} is {}", clip(name, 80), clip(&leaf.value.to_string(), 80))
}

impl Findings {
    fn add(&mut self, check: CheckName, outcome: CheckOutcome, pointer: Option<&str>, reason: String) {
        self.all.push(Finding { check, outcome, pointer: pointer.map(Into::into), reason, is_contradicted: false });
    }

    /// For what the model may be able to put right.
    pub fn fail(&mut self, check: CheckName, pointer: Option<&str>, reason: String) {
        self.add(check, CheckOutcome::Failed, pointer, reason);
    }

    pub(super) fn fail_all<'a>(&mut self, check: CheckName, pointers: impl Iterator<Item = &'a str>, reason: &str) {
        pointers.for_each(|pointer| self.fail(check, Some(pointer), reason.into()));
    }

    /// For what code cannot tell either way.
    pub fn doubt(&mut self, check: CheckName, pointer: Option<&str>, reason: String) {
        self.add(check, CheckOutcome::Unproven, pointer, reason);
    }

    fn contradict(&mut self, leaf: &Leaf, reason: String) {
        self.fail(CheckName::Values, Some(&leaf.pointer), reason);
        self.all.last_mut().into_iter().for_each(|finding| finding.is_contradicted = true);
    }

    pub(super) fn unseen(&mut self, leaf: &Leaf) {
        self.fail(CheckName::Values, Some(&leaf.pointer), format!("{}, which no page showed", named(leaf)));
    }

    /// For a value whose row has no record. That is enough for it only if it is all of its row.
    pub(super) fn check_alone(&mut self, index: &Index, leaf: &mut Leaf, has_company: bool) {
        let hit = index.find(&leaf.probe, index.everywhere()).next_back();
        match hit {
            None if leaf.is_spelled() => self.unseen(leaf),
            Some(_) if !has_company => leaf.hit = hit,
            _ if leaf.is_spelled() || leaf.value.is_boolean() => {
                self.doubt(
                    CheckName::Values,
                    Some(&leaf.pointer),
                    format!("{}, but no record shows its row", named(leaf)),
                );
            }
            _ => {}
        }
    }

    /// For a value that is not where it belongs. `instead` is what stands there, if that is known.
    pub(super) fn misplaced(
        &mut self,
        index: &Index,
        leaf: &Leaf,
        home: &Home,
        instead: &[&Cell],
        belongs_there: bool,
    ) {
        let (is_shown, record) =
            (index.find(&leaf.probe, index.everywhere()).next().is_some(), home.record.text(index, 160));
        let texts: Vec<&str> = instead.iter().map(|cell| &*cell.text).collect();
        if !instead.is_empty() {
            self.contradict(leaf, format!("{}, but the page has {:?} there", named(leaf), clip(&texts.join(" "), 120)));
        } else if belongs_there {
            self.contradict(leaf, format!("{}, but its record shows {record:?}", named(leaf)));
        } else if is_shown {
            self.doubt(
                CheckName::Values,
                Some(&leaf.pointer),
                format!("{}, which nothing ties to its record", named(leaf)),
            );
        } else {
            self.unseen(leaf);
        }
    }

    /// `found` is whether the page agrees, and where.
    pub(super) fn judge_boolean(
        &mut self,
        index: &Index,
        leaf: &mut Leaf,
        found: Option<(bool, usize)>,
        home: Option<&Home>,
    ) {
        match (found, home) {
            (Some((true, at)), _) => leaf.hit = Some(Hit { at, len: 0 }),
            (Some(_), Some(home)) => {
                let record = home.record.text(index, 160);
                self.contradict(leaf, format!("{}, unlike what its record shows: {record:?}", named(leaf)));
            }
            (Some(_), None) => self.contradict(leaf, format!("{}, and the page shows the opposite", named(leaf))),
            (None, _) if self.trusts_booleans => {}
            (None, _) => {
                self.doubt(
                    CheckName::Values,
                    Some(&leaf.pointer),
                    format!("{}, which is tied to nothing on the page", named(leaf)),
                );
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn has(&self, check: CheckName) -> bool {
        self.all.iter().any(|finding| finding.check == check)
    }

    pub fn pointers(&self) -> Vec<String> {
        self.all.iter().filter_map(|finding| finding.pointer.clone()).collect()
    }

    fn in_words(&self, is_wanted: impl Fn(&Finding) -> bool) -> Option<String> {
        let mut wanted: Vec<&str> =
            self.all.iter().filter(|finding| is_wanted(finding)).map(|finding| &*finding.reason).collect();
        wanted.dedup();
        let rest =
            wanted.len().checked_sub(MOST_REASONS).filter(|rest| *rest > 0).map(|rest| format!("; and {rest} more"));
        (!wanted.is_empty()).then(|| wanted[..wanted.len().min(MOST_REASONS)].join("; ") + &rest.unwrap_or_default())
    }

    /// The failures of the checks that `is_wanted`.
    pub fn failures(&self, is_wanted: impl Fn(CheckName) -> bool) -> Option<String> {
        self.in_words(|finding| finding.outcome == CheckOutcome::Failed && is_wanted(finding.check))
    }

    pub fn contradictions(&self) -> Option<String> {
        self.in_words(|finding| finding.is_contradicted)
    }

    /// How a check came out. `skipped` says why it had nothing to check, if so.
    pub fn check(&self, name: CheckName, skipped: Option<&str>) -> Check {
        let worst = self.all.iter().filter(|finding| finding.check == name).map(|finding| finding.outcome).max();
        let outcome = worst.unwrap_or(if skipped.is_some() { CheckOutcome::Skipped } else { CheckOutcome::Passed });
        Check { name, outcome, reason: self.in_words(|finding| finding.check == name).or(skipped.map(Into::into)) }
    }
}
