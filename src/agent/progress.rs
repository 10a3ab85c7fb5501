//! Telling a run that gets somewhere from one that goes round in circles.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::Regex;

use crate::types::{Observation, Step};

const WARN_AFTER: u32 = 3;
const END_AFTER: u32 = 8;

#[derive(Default)]
pub struct Progress {
    known: HashSet<u64>,
    stalled: u32,
}

impl Progress {
    /// Whether this is the first time that the run has had `what`.
    fn is_new(&mut self, what: impl Hash) -> bool {
        let mut hasher = DefaultHasher::new();
        what.hash(&mut hasher);
        self.known.insert(hasher.finish())
    }

    /// A step makes progress if it leads to a page, a picture or a finding that the run has not had before.
    pub fn note(&mut self, step: Option<&Step>, after: &Observation, picture: Option<&[u8]>) {
        static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+:\d\d:\d\d(\.\d+)?").unwrap());
        let text = after.tree.text_without_refs();
        let (page, actions) = (TIME.replace_all(&text, ""), step.map_or(&[][..], |step| &step.actions));
        // Numbers that change while no action changed anything belong to a clock.
        let caused = actions.iter().any(|record| record.outcome.effects.changed);
        let mut moved = self.is_new((&after.url, page.replace(|c: char| c.is_ascii_digit(), "")));
        moved |= self.is_new((&after.url, &page)) && caused;
        moved |= picture.is_some_and(|jpeg| self.is_new(jpeg));
        for record in actions.iter().filter(|record| record.outcome.ok) {
            moved |= record.outcome.value.as_ref().is_some_and(|value| self.is_new(value.to_json()));
            moved |= record.outcome.effects.downloads.iter().any(|file| self.is_new(&file.name));
        }
        self.stalled = if moved { 0 } else { self.stalled + 1 };
    }

    pub fn warning(&self) -> Option<String> {
        (self.stalled >= WARN_AFTER).then(|| {
            format!(
                "No progress: the last {} steps led to nothing new. Try another way, or send done with success=false.",
                self.stalled
            )
        })
    }

    pub fn is_hopeless(&self) -> bool {
        self.stalled >= END_AFTER
    }
}
