//! Which pages and records of its lists a run has seen, for making a function and for checking a call of one.

use std::collections::{HashMap, HashSet};

use crate::types::{
    Action, KnownList, Learned, Observation, Outcome, Pick, Survey, fits_path, path_pattern, texts_under,
};

const MOST_KEPT_RECORDS: usize = 200;

/// One look at one page of a list.
pub struct Sight {
    pub url: String,
    /// Without its records.
    pub survey: Survey,
    /// For each record, the texts and addresses that no other of that page has.
    pub keys: Vec<Vec<String>>,
    /// Whether the address alone brings the list back.
    pub is_addressable: bool,
    pub writes_before: usize,
}

/// What the page showed after a write of a code step.
pub struct Aftermath {
    pub request: String,
    /// Whether a form was answered by its own page again.
    pub has_stayed: bool,
    pub page: Observation,
}

#[derive(Default)]
pub struct Coverage {
    /// Off for a caller's single actions, which become no function.
    pub is_on: bool,
    /// The lists of the function step under way. `None` outside a replay.
    pub known: Option<Vec<KnownList>>,
    pub sights: Vec<Sight>,
    pub picks: Vec<Pick>,
    pub aftermaths: Vec<Aftermath>,
    pub writes: usize,
    /// Whether an action has changed the page since it was loaded.
    has_drifted: bool,
    learned: Vec<Learned>,
}

pub fn keys_of(survey: &Survey) -> Vec<Vec<String>> {
    let parts = |record| texts_under(record, "urls").chain(texts_under(record, "texts")).collect::<HashSet<_>>();
    let mut counts = HashMap::new();
    survey.records.iter().flat_map(parts).for_each(|part| *counts.entry(part).or_insert(0) += 1);
    let own = |record| parts(record).into_iter().filter(|part| counts[part] == 1).map(Into::into).collect();
    survey.records.iter().map(own).collect()
}

impl Sight {
    pub fn is_of(&self, list: &KnownList) -> bool {
        self.survey.list.as_ref().is_some_and(|own| own.items == list.items) && fits_path(&list.path, &self.url)
    }
}

impl Coverage {
    pub fn known_at(&self, url: &str) -> Vec<&KnownList> {
        self.known.iter().flatten().filter(|list| fits_path(&list.path, url)).collect()
    }

    /// Whether code went through just one list, and never saw its end.
    pub fn ends_midway(&self) -> bool {
        let Some(list) = self.sights.first().and_then(|first| first.survey.list.as_ref()) else { return false };
        let mut sights = self.sights.iter().filter(|sight| sight.is_of(list));
        let is_only_list = sights.clone().count() == self.sights.len();
        is_only_list && sights.all(|sight| sight.survey.has_more)
    }

    pub fn restarted(&self) -> Self {
        Self { is_on: self.is_on, ..Self::default() }
    }

    pub fn is_addressable(&self) -> bool {
        !self.has_drifted
    }

    pub(super) fn note_action(&mut self, action: &Action, Outcome { effects, .. }: &Outcome) {
        self.writes += if action.leaves_page() { 0 } else { effects.sent_requests.len() };
        if effects.navigation.is_some() {
            self.has_drifted = !effects.sent_requests.is_empty();
        } else if effects.changed && !action.only_looks() && !matches!(action, Action::Scroll { .. }) {
            self.has_drifted = true;
        }
    }

    pub fn note_list(&mut self, url: &str, survey: &Survey, is_addressable: bool) {
        let Some(list) = survey.list.clone().filter(|_| self.is_on) else { return };
        let list = KnownList { path: path_pattern(url), partial: survey.has_more, ..list };
        let earlier = self.learned.iter_mut().find_map(|learned| match learned {
            Learned::List { list: own, .. } if (&own.path, &own.items) == (&list.path, &list.items) => Some(own),
            _ => None,
        });
        match earlier {
            Some(own) => own.partial &= list.partial,
            None => self.learned.push(Learned::List { list: list.clone(), has_pager: survey.has_pager }),
        }
        let (keys, writes_before) = (keys_of(survey), self.writes);
        let surroundings = Vec::new();
        let survey = Survey { records: Vec::new(), list: Some(KnownList { surroundings, ..list }), ..survey.clone() };
        self.sights.push(Sight { url: url.into(), survey, keys, is_addressable, writes_before });
    }

    pub(super) fn note_pick(&mut self, url: &str, Survey { list, mut records, chosen, .. }: Survey) {
        let Some((list, chosen)) = list.zip(chosen).filter(|(_, chosen)| *chosen < MOST_KEPT_RECORDS) else { return };
        records.truncate(MOST_KEPT_RECORDS);
        let pick = Pick { list: KnownList { path: path_pattern(url), ..list }, records, chosen };
        self.picks.push(pick.clone());
        self.learned.push(Learned::Pick(pick.into()));
    }

    pub(super) fn take_learned(&mut self) -> Vec<Learned> {
        std::mem::take(&mut self.learned)
    }
}
