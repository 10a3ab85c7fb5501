//! Putting parameters in the place of the values that a recorded run happened to use.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};
use url::Url;

use super::refusal::needs_logic;
use crate::error::{Error, Result};
use crate::functions::program::{Inputs, placeholder_of};
use crate::text::bare_name;
use crate::words::canonical;

pub struct Parameters<'a> {
    values: &'a Inputs,
    /// Those that the run typed or chose somewhere.
    typed: BTreeSet<&'a str>,
    /// Those that it has given to the site so far. Before that, the same word on a page is a coincidence.
    given: BTreeSet<&'a str>,
}

fn whole_word(value: &str) -> String {
    format!(r"\b{{start-half}}{}\b{{end-half}}", regex::escape(value.trim()))
}

impl<'a> Parameters<'a> {
    pub fn new(values: &'a Inputs, typed_texts: &[&str]) -> Result<Self> {
        for (name, value) in values {
            if value.trim().is_empty() {
                return Err(Error::invalid(format!("the parameter {name:?} needs the value that it had in the run")));
            }
            if let Some((other, _)) = values.iter().find(|(other, same)| *other != name && same.trim() == value.trim())
            {
                return Err(Error::invalid(format!(
                    "{name:?} and {other:?} have the same value, so their places cannot be told apart"
                )));
            }
        }
        for (name, value) in values.iter().filter(|(_, value)| value.trim().parse::<f64>().is_ok()) {
            let pattern =
                Regex::new(&whole_word(value)).map_err(|_| Error::invalid(format!("{name:?} is too long")))?;
            let is_other_input = |text: &str| values.values().any(|value| value.trim() == text.trim());
            let inside = typed_texts.iter().find(|text| pattern.is_match(text) && !is_other_input(text));
            if let Some(text) = inside.filter(|_| typed_texts.iter().any(|text| text.trim() == value.trim())) {
                return Err(Error::invalid(format!(
                    "the value of {name:?} is also part of {text:?}; make that a parameter too, or record with another number"
                )));
            }
        }
        let mut parameters = Self { values, typed: BTreeSet::new(), given: BTreeSet::new() };
        typed_texts.iter().for_each(|text| drop(parameters.give(text)));
        parameters.typed = std::mem::take(&mut parameters.given);
        Ok(parameters)
    }

    fn replace(&self, text: &str, any_case: bool, applies: impl Fn(&str) -> bool) -> String {
        let mut usable: Vec<(&String, &String)> = self.values.iter().filter(|(name, _)| applies(name)).collect();
        usable.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        // Placeholders come first, so that no word inside one is taken for a value.
        let choices =
            [r"\{\{[\w. ]+\}\}".to_owned()].into_iter().chain(usable.iter().map(|(_, value)| whole_word(value)));
        let Ok(pattern) = RegexBuilder::new(&choices.collect::<Vec<_>>().join("|")).case_insensitive(any_case).build()
        else {
            return text.into();
        };
        let name_of = |found: &regex::Captures| {
            usable
                .iter()
                .find(|(_, value)| {
                    value.trim() == &found[0]
                        || any_case && canonical(value) == canonical(&found[0]) && !found[0].starts_with("{{")
                })
                .map_or(found[0].to_owned(), |(name, _)| placeholder_of(name))
        };
        pattern.replace_all(text, name_of).into_owned()
    }

    /// For the caller's own words, such as the task.
    pub fn anywhere(&self, text: &str) -> String {
        self.replace(text, false, |_| true)
    }

    pub fn anywhere_in_any_case(&self, text: &str) -> String {
        self.replace(text, true, |_| true)
    }

    pub fn note_given(&mut self, template: String) -> String {
        self.given
            .extend(self.values.keys().map(String::as_str).filter(|name| template.contains(&placeholder_of(name))));
        template
    }

    /// For text that is typed or chosen.
    pub fn give(&mut self, text: &str) -> String {
        self.note_given(self.anywhere(text))
    }

    /// For text that a page showed.
    pub fn on_page(&self, text: &str) -> String {
        self.replace(text, false, |name| self.site_knows(name))
    }

    /// For text that a page showed, and that is compared without case.
    pub fn in_any_case(&self, text: &str) -> String {
        self.replace(text, true, |name| self.site_knows(name))
    }

    fn site_knows(&self, name: &str) -> bool {
        self.given.contains(name) || !self.typed.contains(name)
    }

    pub fn any_given(&self) -> bool {
        !self.given.is_empty()
    }

    /// For an address opened during the run. One that an input led to would give the same record for every input.
    pub fn in_later_url(&mut self, written: &str, is_new_link: bool) -> Result<String> {
        let (after_input, template) = (self.any_given(), self.in_url(written));
        let place = Url::parse(written).map(|url| url[url::Position::BeforePath..].to_owned()).unwrap_or_default();
        let path = place.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
        let is_varied = self.colours(&place) || place.contains(|c: char| c.is_ascii_digit());
        let is_a_result = is_new_link && path.contains(|c: char| matches!(c, '/' | '-' | '_') || c.is_ascii_digit());
        let has_fixed_path = !template.split('?').next().unwrap_or_default().contains("{{");
        if after_input && (is_varied && !template.contains("{{") || is_a_result && has_fixed_path) {
            return Err(fixed_address(written));
        }
        Ok(template)
    }

    /// Whether the text holds a parameter's value in any spelling, and so will differ for other inputs.
    pub fn colours(&self, text: &str) -> bool {
        let text = canonical(text);
        // A size M is in most sentences, unless it has to be a word.
        let holds = |value: String| {
            text.contains(if value.trim().chars().count() < 3 && value.is_ascii() { &value } else { value.trim() })
        };
        self.values.values().map(|value| canonical(value)).any(holds)
    }

    /// Only a whole URL, query value or path segment is replaced; the last not before the value is typed.
    pub fn in_url(&mut self, written: &str) -> String {
        let named = |text: &str, in_path: bool| {
            let usable = self.values.iter().filter(|(name, _)| !in_path || self.site_knows(name));
            usable.into_iter().find(|(_, value)| value.trim() == text).map(|(name, _)| placeholder_of(name))
        };
        let Some(url) = Url::parse(written).ok().filter(|_| named(written, false).is_none()) else {
            return self.note_given(named(written, false).unwrap_or_else(|| written.into()));
        };
        let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let pair = |pair: &str| {
            let replaced = pair
                .split_once('=')
                .and_then(|(key, value)| Some(format!("{key}={}", named(&decoded(&value.replace('+', " ")), false)?)));
            replaced.unwrap_or_else(|| pair.into())
        };
        let place = |path: &str, query: Option<&str>| {
            let query = query.map(|query| format!("?{}", query.split('&').map(pair).join("&"))).unwrap_or_default();
            let segment = |segment: &str| {
                named(&decoded(segment), true).filter(|name| !query.contains(name)).unwrap_or_else(|| segment.into())
            };
            path.split('/').map(segment).join("/") + &query
        };
        // Some apps keep their own path and query in the fragment.
        let route = url.fragment().map(|route| match route.split_once('?') {
            _ if !route.contains('/') => format!("#{route}"),
            Some((path, query)) => format!("#{}", place(path, Some(query))),
            None => format!("#{}", place(route, None)),
        });
        let origin = &url[..url::Position::BeforePath];
        self.note_given(format!("{origin}{}{}", place(url.path(), url.query()), route.unwrap_or_default()))
    }

    /// The same for an address that code opens. Its query is the code's own business, as for a page number.
    pub fn in_coded_url(&mut self, written: &str) -> Result<String> {
        let (after_input, template) = (self.any_given(), self.in_url(written));
        let path = written.splitn(4, '/').nth(3).unwrap_or_default().split('?').next().unwrap_or_default();
        let is_named = parts_of(written).iter().any(|part| self.values.values().any(|value| is_same_name(part, value)));
        if !template.contains("{{") && (is_named || after_input && path.contains(|c: char| c.is_ascii_digit())) {
            return Err(fixed_address(written));
        }
        Ok(template)
    }

    /// What `to` adds to the path of the page `from`, if that path has every input so far and the rest has none.
    pub fn below(&self, from: &str, to: &str) -> Option<String> {
        let base = from.split(['?', '#']).next()?.trim_end_matches('/');
        let rest = to.strip_prefix(base).filter(|rest| rest.starts_with(['/', '?']))?;
        let is_in_base = |name: &&str| parts_of(base).iter().any(|part| is_same_name(part, &self.values[*name]));
        // One more segment names a section, and a single digit in the query is a switch. More may name a record.
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let has_id = path.trim_matches('/').contains(|c: char| c == '/' || c.is_ascii_digit())
            || query
                .split('&')
                .any(|pair| pair.rsplit('=').next().is_some_and(|value| value.matches(char::is_numeric).count() > 1));
        (self.any_given() && self.given.iter().all(is_in_base) && !has_id && !self.colours(rest)).then(|| rest.into())
    }
}

fn fixed_address(url: &str) -> Error {
    needs_logic(format!("it opened {url}, which would be the same for every input"))
}

/// The segments of an address's path and route, and the values of its query.
pub fn parts_of(url: &str) -> Vec<String> {
    let parts = url.splitn(4, '/').nth(3).unwrap_or_default().split(['/', '?', '&', '#']);
    let values = parts.map(|part| part.rsplit('=').next().unwrap_or_default());
    values.map(|part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned()).collect()
}

/// Whether a part of an address is this value, as "north-depot" is "North Depot".
pub fn is_same_name(part: &str, value: &str) -> bool {
    let name = bare_name(value);
    name.len() > 2 && name.contains(char::is_alphabetic) && name == bare_name(part)
}
