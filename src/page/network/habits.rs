//! What pages have been seen to request by themselves.

use std::collections::HashMap;

use super::request::Request;

/// Past this many, all are forgotten and learned again.
const MOST_HABITS: usize = 500;
const MOST_SAMPLES: usize = 8;
const LARGEST_SAMPLE: usize = 16_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    /// Called while no action was under way.
    Polls,
    /// Still open when an action began, as a long poll is.
    Hangs,
}

/// The fields of a write that a page sent with no input. One that has been seen to vary has no value.
type Sample = Vec<(String, Option<String>)>;

/// How often the very same write has been sent, with no input between.
struct Repeats {
    after_inputs: u64,
    times: u32,
    began_with_input: bool,
    /// Once the page is known to send it by itself.
    is_routine: bool,
}

#[derive(Default)]
pub struct Habits {
    endpoints: HashMap<String, Habit>,
    samples: HashMap<String, Vec<Sample>>,
    repeats: HashMap<(String, u64), Repeats>,
}

fn with_room<K, V>(map: &mut HashMap<K, V>) -> &mut HashMap<K, V> {
    if map.len() >= MOST_HABITS {
        map.clear();
    }
    map
}

/// The fields in which a write differs from a sample, if it has the same ones.
fn differences<'a>(sample: &Sample, fields: &'a [(String, String)]) -> Option<Vec<(usize, &'a str)>> {
    let pairs = || sample.iter().zip(fields);
    let differing = pairs().enumerate().filter(|(_, ((_, known), (_, value)))| known.as_ref() != Some(value));
    (sample.len() == fields.len() && pairs().all(|(known, field)| known.0 == field.0))
        .then(|| differing.map(|(index, (_, (_, value)))| (index, &**value)).collect())
}

impl Habits {
    /// The habit of a request's endpoint. A save may go to the same one, so this only ever shortens a wait.
    pub fn of(&self, request: &Request) -> Option<Habit> {
        self.endpoints.get(&request.endpoint()).copied()
    }

    pub fn note(&mut self, request: &Request, habit: Habit) {
        let known = with_room(&mut self.endpoints).entry(request.endpoint()).or_insert(habit);
        *known = habit.max(*known);
    }

    /// Whether a page has written to this endpoint with no input.
    pub fn knows_endpoint(&self, write: &Request) -> bool {
        self.samples.contains_key(&write.endpoint())
    }

    /// Notes a write that no input led to, and says whether the page has sent its like before.
    pub fn note_unprompted(&mut self, write: &Request) -> bool {
        let samples = with_room(&mut self.samples).entry(write.endpoint()).or_default();
        let fields = write.detail.as_ref().map(|detail| &detail.fields);
        let Some(fields) = fields.filter(|fields| fields.is_complete && fields.size() < LARGEST_SAMPLE) else {
            return false;
        };
        // Counters and tokens vary. A word that differs names another kind of call.
        let varies = |(_, value): &(usize, &str)| value.contains(|c: char| c.is_ascii_digit());
        for sample in samples.iter_mut() {
            if let Some(differing) = differences(sample, &fields.all).filter(|differing| differing.iter().all(varies)) {
                differing.into_iter().for_each(|(index, _)| sample[index].1 = None);
                return true;
            }
        }
        samples.insert(0, fields.all.iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect());
        samples.truncate(MOST_SAMPLES);
        false
    }

    /// Whether a write differs from one that no input led to only where those vary, and not by what `is_entry` finds.
    pub fn fits_sample(&self, write: &Request, is_entry: impl Fn(&str) -> bool) -> bool {
        let Some(detail) = write.detail.as_ref().filter(|detail| detail.fields.is_complete) else { return false };
        let fits = |sample: &Sample| {
            let is_usual = |(index, value): &(usize, &str)| sample[*index].1.is_none() && !is_entry(value);
            differences(sample, &detail.fields.all).is_some_and(|differing| differing.iter().all(is_usual))
        };
        self.samples.get(&write.endpoint()).is_some_and(|samples| samples.iter().any(fits))
    }

    /// Counts a write. It is routine once it came before any input, or three times with none between.
    pub fn count(&mut self, write: &Request) {
        let (Some(digest), after_inputs) = (write.digest, write.led.inputs) else { return };
        let first = Repeats { after_inputs, times: 0, began_with_input: false, is_routine: false };
        let repeats = with_room(&mut self.repeats).entry((write.endpoint(), digest)).or_insert(first);
        if std::mem::replace(&mut repeats.after_inputs, after_inputs) != after_inputs {
            (repeats.times, repeats.began_with_input) = (0, false);
        }
        repeats.began_with_input |= write.led.is_asked_for;
        repeats.times += u32::from(!write.led.is_asked_for);
        repeats.is_routine |= repeats.times >= 3 || !write.led.follows_input;
    }

    pub fn is_routine(&self, write: &Request) -> bool {
        let repeats = write.digest.and_then(|digest| self.repeats.get(&(write.endpoint(), digest)));
        repeats.is_some_and(|repeats| repeats.is_routine)
    }

    /// Sending a write again after it has failed is a retry, and no habit. If `all_fail`, that says nothing, unless an
    /// input sent the first.
    pub fn note_failure(&mut self, write: &Request, all_fail: bool) {
        let repeats = write.digest.and_then(|digest| self.repeats.get_mut(&(write.endpoint(), digest)));
        repeats
            .filter(|repeats| !all_fail || repeats.began_with_input)
            .into_iter()
            .for_each(|repeats| repeats.times = 0);
    }
}
