//! What a run's pages have shown, for checking what the model says they showed.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use utoipa::ToSchema;

use crate::json::pointer_step;
use crate::numbers::readings;
use crate::page::Observation;

/// A quote that a page really showed.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    pub quote: String,
    /// The last step that saw it.
    pub step: u32,
    pub url: String,
}

/// The words of a text between single spaces, without case or punctuation. A number is one word with its sign.
pub fn canonical(text: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}";
        // An address is one word, and the signs of "C++", "A-" and "< 5" change what is said.
        let signed = r"[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+|\b[a-z](?:\+\+?|[#-])\B|[≤≥]";
        Regex::new(&format!(r"{signed}|(?:\B-\p{{Sc}}?)?[0-9]+(?:[.,][0-9]+)*|[{unspaced}\p{{Sc}}\p{{So}}%]|[\p{{L}}\p{{M}}\p{{N}}--[0-9{unspaced}]]+")).unwrap()
    });
    static COMPARISON: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?:(<)|>) ?([0-9\p{Sc}])").unwrap());
    let text = crate::numbers::in_ascii_digits(text);
    let plain: String = text.nfkc().flat_map(char::to_lowercase).map(|c| if c == '−' { '-' } else { c }).collect();
    let plain = COMPARISON.replace_all(&plain, |found: &regex::Captures| {
        format!("{}{}", if found.get(1).is_some() { '≤' } else { '≥' }, &found[2])
    });
    WORD.find_iter(&plain).fold(" ".to_owned(), |words, word| words + word.as_str() + " ")
}

struct Sight {
    step: u32,
    url: String,
    words: String,
    /// The same with roles and states, since a model may quote a control as it was shown.
    marked_up: String,
}

#[derive(Default)]
pub struct Seen {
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

impl Seen {
    /// From now on, a field that holds this text proves nothing, even after a reload.
    pub fn typed(&mut self, text: &str) {
        self.typed.insert(canonical(text));
    }

    pub fn observed(&mut self, step: u32, observation: &Observation) {
        let (mut text, mut snapshot) =
            (format!("{}\n{}", observation.title, observation.text), observation.snapshot.clone());
        self.link(&observation.url);
        for element in &observation.elements {
            if let Some(url) = &element.url {
                self.link(url);
                self.link_of_ref.insert(element.r#ref.clone(), url.clone());
            }
            let is_choice = element.options.is_some();
            match &element.value {
                Some(value) if !is_choice && (element.edited || self.typed.contains(&canonical(value))) => {
                    snapshot = snapshot.replace(&element.written_value(), "");
                }
                Some(value) => text.extend(["\n", value]),
                None => {}
            }
            if let Some(options) = element.options.as_ref().map(|options| options.join("\n")) {
                snapshot = snapshot.replace(&element.written_options(), "");
                self.numbers.extend(readings(&options).iter().map(|reading| bits(reading.value)));
                self.offers.insert(canonical(&options));
            }
        }
        self.add(step, &observation.url, &text, &snapshot);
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
        let words = Some(canonical(quote)).filter(|words| !words.trim().is_empty())?;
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
        let (mut seen, shown) = (Seen::default(), ["ada.smith@example.com", "C# developer", "Grade A-", "x < 5"]);
        seen.read(1, "http://shop.test/", &shown.join("\n"));
        assert_eq!(seen.unverified(&json!(shown), ""), [""; 0]);
        assert_eq!(seen.unverified(&json!(["smith@example.com", "C++ developer", "Grade A+", "x > 5"]), "").len(), 4);
    }

    #[test]
    fn spelling_may_differ_but_not_substance() {
        let mut seen = Seen::default();
        seen.read(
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
        assert_eq!(seen.unverified(&shown, ""), [""; 0]);
        let invented =
            json!([249, "249.50", "$1,249.50", "paid", "5 °C", "http://shop.test/p/1", "http://shop.test/p/2?a=b"]);
        assert_eq!(seen.unverified(&invented, "").len(), 7);
        assert!(seen.find_quote("total £1,249.50").is_some() && seen.find_quote("…").is_none());
    }
}
