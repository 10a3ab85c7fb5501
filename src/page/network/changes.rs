//! Showing an approver what a write says, and what of that is new.

use std::collections::{HashMap, HashSet, VecDeque};

use super::log::{Order, RequestLog};
use super::request::{Passage, Request};
use crate::types::RequestField;

const REMEMBERED_FORMS: usize = 100;

/// A form's controls by name. A box that is not ticked has no value.
pub type Form = Vec<(String, Option<String>)>;

/// The forms of the present page, as they were before anything was done to them.
#[derive(Default)]
pub struct FirstForms {
    page_url: String,
    forms: VecDeque<Form>,
}

fn grouped<'a>(fields: impl Iterator<Item = (&'a String, Option<&'a String>)>) -> HashMap<&'a str, Vec<&'a str>> {
    let mut values: HashMap<&str, Vec<&str>> = HashMap::new();
    fields.for_each(|(name, value)| values.entry(name).or_default().extend(value.map(String::as_str)));
    values
}

/// A form sends its line breaks as CRLF.
fn is_among(value: &str, values: &[&str]) -> bool {
    values.iter().any(|other| other.lines().eq(value.lines()))
}

impl FirstForms {
    pub fn note(&mut self, page_url: &str, forms: Vec<Form>) {
        if self.page_url != page_url {
            *self = Self { page_url: page_url.into(), ..Self::default() };
        }
        let names = |form: &Form| form.iter().map(|(name, _)| name.clone()).collect::<HashSet<_>>();
        let known: Vec<_> = self.forms.iter().map(names).collect();
        self.forms.extend(forms.into_iter().filter(|form| !known.contains(&names(form))));
        self.forms.drain(..self.forms.len().saturating_sub(REMEMBERED_FORMS));
    }

    pub fn forget(&mut self) {
        self.forms.clear();
    }

    /// The fields of a write, the changed ones first.
    pub fn compare(&self, write: &Request, order: Order, log: &RequestLog) -> Vec<RequestField> {
        let Some(detail) = &write.detail else { return Vec::new() };
        let sent = grouped(detail.fields.all.iter().map(|(name, value)| (name, Some(value))));
        let last_part = |name: &str| name.rsplit('.').next().unwrap_or_default().to_owned();
        let names: HashSet<String> = sent.keys().flat_map(|name| [name.to_string(), last_part(name)]).collect();
        // Of the forms with the most of its names, the one with the most of its values, such as its record's id.
        let fit = |form: &&Form| {
            let is_sent = |(name, value): &&(String, Option<String>)| {
                sent.get(&**name).zip(value.as_ref()).is_some_and(|(values, value)| is_among(value, values))
            };
            (
                form.iter().filter(|(name, _)| names.contains(name)).count() * 2 > form.len(),
                form.iter().filter(is_sent).count(),
            )
        };
        let has_a_name = |form: &&Form| form.iter().any(|(name, _)| names.contains(name));
        let form = self.forms.iter().rev().filter(has_a_name).max_by_key(fit);
        let first = grouped(form.into_iter().flatten().map(|(name, value)| (name, value.as_ref())));
        let is_earlier =
            |(at, other): &(Order, &Request)| *at < order && other.passage == Passage::Sent && other.url == write.url;
        let last = log.since(0).rev().filter(is_earlier).find(|(_, other)| other.endpoint() == write.endpoint());
        let last = last.and_then(|(_, last)| last.detail.as_ref());
        let last = grouped(last.iter().flat_map(|last| &last.fields.all).map(|(name, value)| (name, Some(value))));

        let field = |(name, value): &(String, String)| {
            let before = first.get(&**name).or(first.get(&*last_part(name))).or(last.get(&**name));
            let (changed, was) = match (before, log.choices.before(value)) {
                (Some(before), _) => (!is_among(value, before), (!before.is_empty()).then(|| before.join(", "))),
                (None, Some(before)) => (true, before),
                (None, None) => (!last.is_empty(), None),
            };
            RequestField { name: name.clone(), value: Some(value.clone()), changed, was: was.filter(|_| changed) }
        };
        let mut fields: Vec<RequestField> = detail.fields.all.iter().map(field).collect();
        let has_new_value: HashSet<String> =
            fields.iter().filter(|field| field.changed).map(|field| field.name.clone()).collect();
        let is_whole_form = form.is_some_and(|form| fit(&form).0)
            && !detail.header("content-type").is_some_and(|kind| kind.contains("json"));
        for (name, value) in form.into_iter().flatten().filter(|_| is_whole_form) {
            let is_gone = |value: &&String| match sent.get(&**name) {
                Some(values) => !is_among(value, values) && !has_new_value.contains(name),
                None => !value.is_empty(),
            };
            let gone = value.as_ref().filter(is_gone);
            fields.extend(gone.map(|was| RequestField {
                name: name.clone(),
                value: None,
                changed: true,
                was: Some(was.clone()),
            }));
        }
        fields.sort_by_key(|field| !field.changed);
        fields
    }
}
