//! What pages have been seen to request by themselves.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::request::Request;

/// Past this many, all are forgotten and learned again.
const MOST_HABITS: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    /// Called while no action was under way.
    Polls,
    /// Still open when an action began, as a long poll is.
    Hangs,
}

struct SentBefore {
    after_inputs: u64,
    by_itself: bool,
}

#[derive(Default)]
pub struct Habits {
    endpoints: HashMap<String, Habit>,
    /// By a hash of method, URL and body.
    writes: HashMap<u64, SentBefore>,
}

impl Habits {
    /// The habit of a request's endpoint. A save may go to the same one, so this only ever shortens a wait.
    pub fn of(&self, request: &Request) -> Option<Habit> {
        self.endpoints.get(&request.endpoint()).copied()
    }

    pub fn note(&mut self, request: &Request, habit: Habit) {
        if self.endpoints.len() >= MOST_HABITS {
            self.endpoints.clear();
        }
        let known = self.endpoints.entry(request.endpoint()).or_insert(habit);
        *known = habit.max(*known);
    }

    /// Notes a write, and says whether the page had already sent the very same one by itself: before any input, or
    /// twice with no input between. `inputs` counts the session's inputs so far.
    pub fn repeats_itself(&mut self, write: &Request, inputs: u64) -> bool {
        let Some(key) = key_of(write) else { return false };
        if self.writes.len() >= MOST_HABITS {
            self.writes.clear();
        }
        let before = self.writes.get(&key);
        let was_by_itself = before.is_some_and(|before| before.by_itself);
        let is_unasked = !write.follows_input || before.is_some_and(|before| before.after_inputs == inputs);
        self.writes.insert(key, SentBefore { after_inputs: inputs, by_itself: was_by_itself || is_unasked });
        was_by_itself
    }

    /// Sending a write again after it has failed is a retry, and no habit.
    pub fn forget(&mut self, write: &Request) {
        key_of(write).and_then(|key| self.writes.remove(&key));
    }
}

fn key_of(write: &Request) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    (&write.method, &write.url, write.body.as_ref()?).hash(&mut hasher);
    Some(hasher.finish())
}
