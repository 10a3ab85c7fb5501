//! Keeping cookies, tokens and typed passwords out of the request log, wherever in a request they turn up.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::{Regex, RegexBuilder};

use crate::redact::Redactor;
use crate::types::Header;

const REDACTED: &str = "(redacted)";
/// A shorter value is a setting, such as a language, and is left alone outside its header.
const SHORTEST_TOKEN: usize = 12;
const LONGEST_TOKEN: usize = 4096;
/// Each header and cookie has its own room, so that one which differs in every request pushes out no other.
const MOST_NAMES: usize = 100;
const MOST_TOKENS: usize = 10;
const MOST_PASSWORDS: usize = 50;

/// The headers of HTTP and of browsers that hold no credential. Any other may.
const PLAIN_HEADERS: &str = "accept accept-encoding accept-language accept-ranges age allow alt-svc cache-control \
    connection date etag expires host keep-alive last-modified link location origin permissions-policy pragma priority \
    range referer referrer-policy retry-after server server-timing strict-transport-security transfer-encoding upgrade \
    upgrade-insecure-requests user-agent vary via www-authenticate x-requested-with";
const PLAIN_PREFIXES: [&str; 7] = [":", "access-control-", "content-", "cross-origin-", "if-", "sec-ch-", "sec-fetch-"];

pub fn is_plain(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    PLAIN_HEADERS.split(' ').any(|plain| plain == name) || PLAIN_PREFIXES.iter().any(|start| name.starts_with(start))
}

#[derive(Default)]
pub struct Credentials {
    tokens: IndexMap<String, VecDeque<String>>,
    /// Each with the origin that it was typed in.
    passwords: VecDeque<(String, String)>,
    /// What a model has called secret. These count as tokens, since a page can steer a model.
    declared: IndexSet<String>,
    scrubber: Option<Arc<Scrubber>>,
}

/// Redacts all that was known when it was made. It is applied as the log is read, since a token is in an answer
/// before any header shows it to be one.
pub struct Scrubber {
    vault: Arc<Redactor>,
    tokens: Option<Regex>,
    passwords: Redactor,
}

impl Credentials {
    fn add_token(&mut self, name: &str, token: &str) {
        // One that remembers an address would take that address out of the log.
        let is_address = ["/", "%2F", "http"].iter().any(|start| token.starts_with(start));
        let is_known = self.tokens.get(name).is_some_and(|known| known.iter().any(|known| known == token));
        if (SHORTEST_TOKEN..=LONGEST_TOKEN).contains(&token.len()) && !is_address && !is_known {
            let mut known = self.tokens.shift_remove(name).unwrap_or_default();
            known.push_front(token.into());
            known.truncate(MOST_TOKENS);
            self.tokens.shift_insert(0, name.into(), known);
            self.tokens.truncate(MOST_NAMES);
            self.scrubber = None;
        }
    }

    /// Learns from a header of a request, or from a `Set-Cookie`.
    pub fn note_header(&mut self, name: &str, value: &str) {
        let cookies: Vec<&str> = match &*name.to_ascii_lowercase() {
            "cookie" => value.split(';').collect(),
            "set-cookie" => value.lines().filter_map(|line| line.split(';').next()).collect(),
            _ if is_plain(name) => return,
            name => return self.add_token(name, value.rsplit(' ').next().unwrap_or_default()),
        };
        for (name, value) in cookies.into_iter().filter_map(|cookie| cookie.split_once('=')) {
            self.add_token(name.trim(), value.trim().trim_matches('"'));
        }
    }

    /// A password comes key by key, and each replaces its beginning.
    pub fn note_password(&mut self, typed: &str, origin: &str) {
        if typed.len() <= 200 && !self.passwords.iter().any(|(known, _)| known == typed) {
            self.passwords
                .pop_front_if(|(last, _)| typed.char_indices().last().is_some_and(|(end, _)| *last == typed[..end]));
            self.passwords.push_front((typed.into(), origin.into()));
            self.passwords.truncate(MOST_PASSWORDS);
            self.scrubber = None;
        }
    }

    pub fn note_declared(&mut self, secret: &str) {
        if self.declared.len() < MOST_PASSWORDS && self.declared.insert(secret.into()) {
            self.scrubber = None;
        }
    }

    pub fn typed_passwords(&self) -> Vec<(String, String)> {
        self.passwords.clone().into()
    }

    pub fn scrubber(&mut self, vault: &Arc<Redactor>) -> Arc<Scrubber> {
        let make = || {
            let spellings = |token: &String| {
                let plain = percent_decode_str(token).decode_utf8_lossy().into_owned();
                let in_form = url::form_urlencoded::byte_serialize(plain.as_bytes()).collect();
                let in_url = utf8_percent_encode(&plain, NON_ALPHANUMERIC).to_string();
                [token.clone(), plain.replace('/', "\\/"), in_form, in_url, plain]
            };
            let mut all: Vec<String> =
                self.tokens.values().flatten().chain(&self.declared).flat_map(spellings).collect();
            all.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
            all.dedup();
            let pattern = all.iter().map(|token| regex::escape(token)).collect::<Vec<_>>().join("|");
            let tokens = (!all.is_empty()).then(|| RegexBuilder::new(&pattern).size_limit(1 << 30).build().ok());
            let passwords = Redactor::default();
            self.passwords.iter().for_each(|(password, _)| drop(passwords.add(password, REDACTED)));
            Arc::new(Scrubber { vault: vault.clone(), tokens: tokens.flatten(), passwords })
        };
        let scrubber = self.scrubber.clone().unwrap_or_else(make);
        self.scrubber.insert(scrubber).clone()
    }
}

impl Scrubber {
    pub fn text(&self, text: &str) -> String {
        let text = self.vault.text(text);
        let text = self.passwords.text(&text);
        self.tokens.as_ref().map_or_else(|| text.to_string(), |tokens| tokens.replace_all(&text, REDACTED).into_owned())
    }

    /// A page chooses its tokens, and so could hide a value by making it one.
    pub fn hides_token_in(&self, text: &str) -> bool {
        self.tokens.as_ref().is_some_and(|tokens| tokens.is_match(text))
    }

    /// A secret that is a number becomes a string, so that the JSON stays valid.
    pub fn json(&self, json: &str) -> String {
        let clean = self.text(json);
        if clean == json || serde_json::from_str::<serde::de::IgnoredAny>(&clean).is_ok() {
            return clean;
        }
        let Ok(mut value) = serde_json::from_str(json) else { return clean };
        [&*self.vault, &self.passwords].iter().for_each(|redactor| redactor.json(&mut value));
        self.text(&value.to_string())
    }

    /// In an answer, a short value is a setting whatever its header is.
    pub fn headers(&self, headers: &[Header], is_answer: bool) -> Vec<Header> {
        let scrub = |Header { name, value }: &Header| {
            let is_setting = is_answer && value.len() < SHORTEST_TOKEN && !name.eq_ignore_ascii_case("set-cookie");
            let value = if is_plain(name) || is_setting { self.text(value) } else { REDACTED.into() };
            Header { name: self.text(name), value }
        };
        headers.iter().map(scrub).collect()
    }
}
