//! Whether two writes are the same one. Tokens differ each time, so what was picked and entered in between decides.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::fields::Fields;
use super::request::{Request, Subject};
use crate::types::{Action, Element, RequestPattern, Setting, path_of};

const REMEMBERED_ENTRIES: usize = 200;
/// A value with fewer characters is no token, and a text with fewer may be in any.
const SHORTEST_TOKEN: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Likeness {
    /// It differs at most in values with digits that nobody chose, as tokens and counters do.
    Same,
    /// It differs in other values that nobody chose, or cannot be read.
    Unclear,
    /// Some of what was entered or chosen differs, and not all.
    Edited,
    /// It is for another endpoint or record.
    Other,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// What a session's actions have picked and entered.
#[derive(Default)]
pub struct Choices {
    pub subject: Subject,
    /// Each text, with what its field held before.
    entered: VecDeque<(String, Option<String>)>,
    /// How many of them went into the present document.
    pub entered_here: usize,
    has_just_picked: bool,
    settings: BTreeMap<u64, u64>,
}

impl Choices {
    /// What is picked after a write is for the next one.
    pub fn note_write(&mut self) {
        self.has_just_picked = false;
    }

    pub fn note(&mut self, action: &Action, target: Option<(&Element, &Setting)>, page_url: &str) {
        let before = target.and_then(|(element, _)| element.value.clone());
        action.entered().iter().for_each(|text| self.entered.push_front((text.0.clone(), before.clone())));
        self.entered_here += action.entered().len();
        self.entered.truncate(REMEMBERED_ENTRIES);
        let Some((element, Setting { row, heads, .. })) = target else { return };
        if let Some(record) = heads.as_ref().or(row.first()) {
            let picked = Some((hash_of((&element.role, path_of(page_url))), hash_of(record)));
            self.subject.records = [picked, self.subject.records[0].filter(|_| self.has_just_picked)];
        }
        self.has_just_picked = !row.is_empty() || heads.is_some();
        let chosen = match action {
            Action::Select { value, .. } => hash_of(value.texts().iter().map(|text| &text.0).collect::<Vec<_>>()),
            Action::Check { checked, .. } => hash_of(checked.unwrap_or(true)),
            Action::Click { .. } if matches!(&*element.role, "radio" | "checkbox" | "option") => 0,
            Action::Click { .. } => return self.subject.control = hash_of(element.words()),
            _ => return,
        };
        self.settings.insert(hash_of((&element.name, row.first())), chosen);
        self.subject.settings = hash_of(&self.settings);
    }

    /// The place among the entries of the one that a value holds.
    fn entry_in(&self, value: &str) -> Option<usize> {
        let holds = |text: &str| value == text || text.len() >= SHORTEST_TOKEN / 2 && value.contains(text);
        self.entered.iter().position(|(text, _)| !text.is_empty() && holds(text))
    }

    pub fn is_entry(&self, value: &str) -> bool {
        self.entry_in(value).is_some()
    }

    pub fn has_entry(&self, write: &Request) -> bool {
        write.detail.iter().flat_map(|detail| &detail.fields.all).any(|(_, value)| self.is_entry(value))
    }

    /// What a field of the present document held before this value was entered, if it was.
    pub fn before(&self, value: &str) -> Option<Option<String>> {
        self.entry_in(value).filter(|place| *place < self.entered_here).map(|place| self.entered[place].1.clone())
    }

    /// `later` is compared while it is new, when the entries that led to it are still remembered.
    pub fn likeness(&self, earlier: &Request, later: &Request) -> Likeness {
        if earlier.endpoint() != later.endpoint() {
            return Likeness::Other;
        }
        if earlier.digest.is_some() && earlier.digest == later.digest {
            return Likeness::Same;
        }
        let (was, is) = (&earlier.led.subject, &later.led.subject);
        let is_other_row = was.is_other_record_than(is);
        if is_other_row || are_siblings(&earlier.sender.page_url, &later.sender.page_url) {
            return Likeness::Other;
        }
        let readable = earlier.detail.as_ref().zip(later.detail.as_ref());
        let Some((old, new)) = readable.filter(|(old, new)| old.fields.is_complete && new.fields.is_complete) else {
            return Likeness::Unclear;
        };
        let (old, new) = (by_name(&old.fields), by_name(&new.fields));
        let names = new.keys().chain(old.keys().filter(|name| !new.contains_key(*name)));
        let values = |name| [&old, &new].map(|fields| fields.get(name).map_or("", String::as_str));
        let (kept, changed): (Vec<_>, Vec<_>) = names.map(values).partition(|[old, new]| old == new);
        let is_entered =
            |[old, new]: &[&str; 2]| self.entry_in(new).is_some_and(|entry| Some(entry) != self.entry_in(old));
        let is_word = |value: &str| !value.is_empty() && value.chars().all(|c| c.is_alphabetic() || " _-".contains(c));
        let is_chosen = |[_, new]: &[&str; 2]| {
            was.settings != is.settings && (new.len() < SHORTEST_TOKEN || is_word(new))
                || was.control != is.control && is_word(new)
        };
        if changed.iter().any(|pair| is_entered(pair) || is_chosen(pair)) {
            let has_entry = |pairs: &[[&str; 2]]| pairs.iter().any(|[old, _]| self.is_entry(old));
            return if has_entry(&kept) || !has_entry(&changed) { Likeness::Edited } else { Likeness::Other };
        }
        let is_token = |value: &&str| value.contains(|c: char| c.is_ascii_digit()) || value.len() >= SHORTEST_TOKEN * 2;
        if changed.iter().flatten().all(is_token) { Likeness::Same } else { Likeness::Unclear }
    }
}

impl Subject {
    /// A row's button and then its dialog's are two picks, of which only the first differs.
    fn is_other_record_than(&self, other: &Self) -> bool {
        let [last, before] = [0, 1].map(|index| self.records[index].zip(other.records[index]));
        let differs = |(one, other): ((u64, u64), (u64, u64))| one.0 == other.0 && one.1 != other.1;
        let is_confirmed = last.is_some_and(|(one, other)| one == other);
        last.is_some_and(differs) || is_confirmed && before.is_some_and(differs)
    }
}

fn by_name(fields: &Fields) -> HashMap<&str, String> {
    let mut values: HashMap<&str, String> = HashMap::new();
    for (name, value) in &fields.all {
        values.entry(name).and_modify(|all| all.extend(["\n", value])).or_insert_with(|| value.clone());
    }
    values
}

/// Whether two addresses are those of two records: they differ, and only in one part.
fn are_siblings(one: &str, other: &str) -> bool {
    let parts = |url: &str| url.split(['/', '?', '&', '#']).map(str::to_owned).collect::<Vec<_>>();
    let (ones, others) = (parts(one), parts(other));
    let differing: Vec<_> = ones.iter().zip(&others).filter(|(one, other)| one != other).collect();
    let template = |url| RequestPattern::line_for("GET", url, None, true);
    let is_value = |(one, other): &(&String, &String)| one.split('=').next() == other.split('=').next();
    let [difference] = &differing[..] else { return false };
    ones.len() == others.len()
        && template(one) == template(other)
        && (is_value(difference) || !difference.0.contains('='))
}
