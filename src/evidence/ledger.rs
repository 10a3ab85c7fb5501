//! What a run's pages have shown, for checking what the model says they showed.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::json::pointer_step;
use crate::numbers::readings;
use crate::types::{Action, ActionValue, Detail, Element, Evidence, Observation, Outcome};
use crate::words::canonical;

struct Sight {
    step: u32,
    url: String,
    words: String,
    /// The same with roles and states, since a model may quote a control as it was shown.
    marked_up: String,
}

#[derive(Default)]
pub struct Ledger {
    sights: Vec<Sight>,
    /// The options of each select. They are values that a page showed, but say nothing of what is so.
    offers: HashSet<String>,
    numbers: HashSet<u64>,
    links: HashSet<String>,
    link_of_ref: HashMap<String, String>,
    typed: HashSet<String>,
}

fn bits(number: f64) -> u64 {
    (number + 0.0).to_bits()
}

fn link_key(url: &str) -> String {
    percent_encoding::percent_decode_str(url.trim().trim_end_matches('/')).decode_utf8_lossy().into_owned()
}

/// A quote may have a control's ref in it, which no ledger keeps.
pub fn wording_of(quote: &str) -> String {
    static REF: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[ref=e[0-9]+\]").unwrap());
    canonical(&REF.replace_all(quote, ""))
}

impl Ledger {
    /// From now on, a field that holds this text proves nothing, even after a reload.
    fn typed(&mut self, text: &str) {
        self.typed.insert(canonical(text));
    }

    pub fn was_typed(&self, text: &str) -> bool {
        self.typed.contains(&canonical(text))
    }

    pub fn observed(&mut self, step: u32, observation: &Observation) {
        let mut text = format!("{}\n{}", observation.title, observation.tree.words());
        self.link(&observation.url);
        for element in &observation.elements {
            if let Some(url) = &element.url {
                self.link(url);
                self.link_of_ref.insert(element.r#ref.clone(), url.clone());
            }
            if let Some(value) = element.value.as_ref().filter(|_| !self.holds_own_text(element)) {
                text.extend(["\n", value]);
            }
            if let Some(options) = element.options.as_ref().map(|options| options.join("\n")) {
                self.numbers.extend(readings(&options).iter().map(|reading| bits(reading.value)));
                self.offers.insert(canonical(&options));
            }
        }
        let quotable = |element: &Element| Detail {
            value: !self.holds_own_text(element),
            options: false,
            unseen: false,
            ..Detail::WITHOUT_REF
        };
        self.add(step, &observation.url, &text, &observation.tree.text_with(&quotable));
    }

    /// Whether a field holds what this session put there.
    fn holds_own_text(&self, element: &Element) -> bool {
        let is_own = |value: &String| element.edited || self.was_typed(value);
        element.options.is_none() && element.value.as_ref().is_some_and(is_own)
    }

    /// Enters what an action typed, and what it brought up besides the page.
    pub fn acted(&mut self, step: u32, url: &str, action: &Action, outcome: &Outcome) {
        if let Action::Fill { value, .. } = action {
            self.typed(&value.0);
        }
        let mut shown: Vec<&str> = outcome.effects.dialogs.iter().map(|dialog| &*dialog.message).collect();
        shown.extend(outcome.effects.downloads.iter().map(|file| &*file.name));
        match &outcome.value {
            Some(ActionValue::Matches(found)) => shown.extend(found.matches.iter().map(|found| &*found.text)),
            Some(ActionValue::Scrolled(scrolled)) => shown.extend(scrolled.rows.iter().flatten().map(String::as_str)),
            _ => {}
        }
        if !shown.is_empty() {
            self.read(step, url, &shown.join("\n"));
        }
    }

    /// Text that reached the model another way: a dialog, a search, a message, the page as Markdown.
    pub fn read(&mut self, step: u32, url: &str, text: &str) {
        static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\]\(<?((?:[^\s()<>\\]|\\.)+)>?\)").unwrap());
        for found in LINK.captures_iter(text) {
            self.link(&found[1].replace('\\', ""));
        }
        self.add(step, url, &LINK.replace_all(text, "]"), text);
    }

    fn add(&mut self, step: u32, url: &str, text: &str, marked_up: &str) {
        static BARE_LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"https?://[^\s<>"]*[^\s<>".,;)]"#).unwrap());
        let sight = Sight { step, url: url.into(), words: canonical(text), marked_up: canonical(marked_up) };
        self.sights.retain(|earlier| (&earlier.words, &earlier.marked_up) != (&sight.words, &sight.marked_up));
        self.sights.push(sight);
        self.numbers.extend(readings(text).iter().map(|reading| bits(reading.value)));
        BARE_LINK.find_iter(text).for_each(|found| self.link(found.as_str()));
    }

    fn link(&mut self, url: &str) {
        let Ok(parsed) = url::Url::parse(url) else { return };
        let forms = [url, &parsed[url::Position::BeforePath..], &parsed[url::Position::BeforeUsername..]];
        self.links.extend(forms.map(link_key));
    }

    /// Replaces each `{{REF.url}}` in a value with that link's address.
    pub fn fill_in_links(&self, value: &mut Value) {
        static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{\s*(e[0-9]+)\.url\s*\}\}").unwrap());
        match value {
            Value::String(text) => {
                let address =
                    |found: &regex::Captures| self.link_of_ref.get(&found[1]).map_or(&found[0], |url| url).to_owned();
                *text = PLACEHOLDER.replace_all(text, address).into_owned();
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill_in_links(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.fill_in_links(field)),
            _ => {}
        }
    }

    pub fn find_quote(&self, quote: &str) -> Option<Evidence> {
        let words = Some(wording_of(quote)).filter(|words| !words.trim().is_empty())?;
        let shows = |sight: &&Sight| {
            sight.words.contains(&words) || sight.marked_up.contains(&words) || sight.url == quote.trim()
        };
        let sight = self.sights.iter().rev().find(shows)?;
        Some(Evidence { quote: quote.into(), step: sight.step, url: sight.url.clone() })
    }

    /// Whether a select had these words among its options.
    pub fn offered(&self, text: &str) -> bool {
        let words = canonical(text);
        self.offers.iter().any(|options| options.contains(&words))
    }

    fn shows(&self, text: &str) -> bool {
        let text = text.trim();
        if self.links.contains(&link_key(text)) || text.is_empty() {
            return true;
        }
        if text.starts_with("http://") || text.starts_with("https://") {
            return false;
        }
        let words = canonical(text);
        let as_number = text.parse().is_ok_and(|number| self.numbers.contains(&bits(number)));
        as_number || self.sights.iter().rev().any(|sight| sight.words.contains(&words)) || self.offered(text)
    }

    /// The JSON pointers of the strings and numbers in `value` that no page showed.
    pub fn unverified(&self, value: &Value, pointer: &str) -> Vec<String> {
        match value {
            Value::String(text) if !self.shows(text) => vec![pointer.into()],
            Value::Number(number) if !number.as_f64().is_some_and(|number| self.numbers.contains(&bits(number))) => {
                vec![pointer.into()]
            }
            Value::Array(items) => items
                .iter()
                .enumerate()
                .flat_map(|(index, item)| self.unverified(item, &format!("{pointer}/{index}")))
                .collect(),
            Value::Object(fields) => fields
                .iter()
                .flat_map(|(key, field)| self.unverified(field, &(pointer.to_owned() + &pointer_step(key))))
                .collect(),
            _ => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn signs_and_addresses_are_part_of_their_words() {
        let (mut ledger, shown) = (Ledger::default(), ["ada.smith@example.com", "C# developer", "Grade A-", "x < 5"]);
        ledger.read(1, "http://shop.test/", &shown.join("\n"));
        assert_eq!(ledger.unverified(&json!(shown), ""), [""; 0]);
        assert_eq!(ledger.unverified(&json!(["smith@example.com", "C++ developer", "Grade A+", "x > 5"]), "").len(), 4);
    }

    #[test]
    fn spelling_may_differ_but_not_substance() {
        let mut ledger = Ledger::default();
        ledger.read(
            1,
            "http://shop.test/",
            "Café  TOTAL: £1,249.50, unpaid. 東京都港区. -5 °C [Lamp](http://shop.test/p/1?a=b)",
        );
        let shown = json!([
            "café total",
            "£1,249.50",
            1249.5,
            "1249.50",
            "港区",
            -5,
            "http://shop.test/p/1?a=b",
            "/p/1?a=b",
            "",
            true
        ]);
        assert_eq!(ledger.unverified(&shown, ""), [""; 0]);
        let invented =
            json!([249, "249.50", "$1,249.50", "paid", "5 °C", "http://shop.test/p/1", "http://shop.test/p/2?a=b"]);
        assert_eq!(ledger.unverified(&invented, "").len(), 7);
        assert!(ledger.find_quote("total £1,249.50").is_some() && ledger.find_quote("…").is_none());
    }
}
