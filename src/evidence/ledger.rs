//! What a run's pages have shown, for checking what the model says they showed.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use regex::Regex;
use serde_json::Value;

use super::effect::{Deed, Effects, Moment, Showing};
use super::index::digest;
use super::row_spans::with_whole_rows;
use super::sheet::{Content, Sheet};
use super::verify::{Claim, Report, verify};
use crate::error::Result;
use crate::page::Page;
use crate::types::{Action, ActionValue, CheckName, Detail, Element, Evidence, Locale, Observation, Snapshot};
use crate::words::canonical;

/// Something that may be quoted.
struct Sight {
    step: u32,
    url: String,
    words: String,
    /// The same with roles and states, since a model may quote a control as it was shown.
    marked_up: String,
    showing: Showing,
}

#[derive(Default)]
pub struct Ledger {
    sights: Vec<Sight>,
    now: Moment,
    /// By a digest of their contents, the newest last.
    sheets: IndexMap<u64, Sheet>,
    locale: Arc<Locale>,
    /// The options of each select. They are values that a page showed, but say nothing of what is so.
    offers: HashSet<String>,
    link_of_ref: HashMap<String, String>,
    typed: HashSet<String>,
    pub downloads: Vec<String>,
    /// Why the text of a file that was read may not be what that file shows.
    pub file_doubt: Option<String>,
    pub effects: Effects,
}

/// A quote may have a control's ref in it, which no ledger keeps.
pub fn wording_of(quote: &str) -> String {
    static REF: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[ref=e[0-9]+\]").unwrap());
    canonical(&REF.replace_all(quote, ""))
}

impl Ledger {
    pub fn was_typed(&self, text: &str) -> bool {
        self.typed.contains(&canonical(text))
    }

    pub fn observed(&mut self, step: u32, observation: &Observation) {
        let mut text = format!("{}\n{}", observation.title, observation.tree.words());
        for element in &observation.elements {
            self.link_of_ref.extend(element.url.clone().map(|url| (element.r#ref.clone(), url)));
            if let Some(value) = element.value.as_ref().filter(|_| !self.holds_own_text(element)) {
                text.extend(["\n", value]);
            }
            self.offers.extend(element.options.as_ref().map(|options| canonical(&options.join("\n"))));
        }
        let quotable = |element: &Element| Detail {
            value: !self.holds_own_text(element),
            options: false,
            unseen: false,
            ..Detail::WITHOUT_REF
        };
        self.add_sight(step, &observation.url, &text, &observation.tree.text_with(&quotable));
        self.add_page(step, observation, false);
    }

    /// Keeps the page's language, and its records as `seen` has them or else all of them.
    pub async fn capture(&mut self, page: &Page, step: u32, seen: Option<&Observation>) -> Result<()> {
        let (locale, has_next) = Box::pin(page.rules.conventions()).await?;
        self.locale = locale.unwrap_or_else(|| self.locale.clone());
        match seen {
            Some(seen) => self.add_page(step, seen, has_next),
            None => self.add_page(step, &Box::pin(page.observer.observe_whole()).await?, has_next),
        }
        Ok(())
    }

    fn add_page(&mut self, step: u32, Observation { url, title, tree, snapshot, .. }: &Observation, has_next: bool) {
        let typed = tree.controls().filter(|field| self.holds_own_text(field)).map(|field| field.r#ref.clone());
        let content =
            Content::Page { tree: with_whole_rows(tree.clone()), title: title.clone(), typed: typed.collect() };
        self.add_sheet(snapshot, Sheet { step, url: url.clone(), content, has_next });
    }

    fn add_sheet(&mut self, text: &str, mut sheet: Sheet) {
        let key = digest((&sheet.url, text));
        sheet.has_next |= self.sheets.shift_remove(&key).is_some_and(|earlier| earlier.has_next);
        self.sheets.insert(key, sheet);
    }

    /// Whether a field holds what this session put there. That proves nothing, even after a reload.
    fn holds_own_text(&self, element: &Element) -> bool {
        let is_own = |value: &String| element.edited || self.was_typed(value);
        element.options.is_none() && element.value.as_ref().is_some_and(is_own)
    }

    /// Enters what an action typed and changed, and what it brought up besides the page.
    pub fn acted(&mut self, url: &str, deed: Deed<'_>) {
        let Deed { action, outcome, step, .. } = deed;
        self.effects.note(deed, self.now);
        if let Action::Fill { value, .. } = action {
            self.typed.insert(canonical(&value.0));
        }
        let files = || outcome.effects.downloads.iter().map(|file| &*file.name);
        self.downloads.extend(files().map(Into::into));
        let mut shown: Vec<&str> =
            outcome.effects.dialogs.iter().map(|dialog| &*dialog.message).chain(files()).collect();
        match &outcome.value {
            Some(ActionValue::Matches(found)) => shown.extend(found.matches.iter().map(|found| &*found.text)),
            Some(ActionValue::Scrolled(scrolled)) => shown.extend(scrolled.rows.iter().flatten().map(String::as_str)),
            _ => {}
        }
        if !shown.is_empty() {
            self.read(step, url, &shown.join("\n"));
        }
        for deed in outcome.effects.deeds() {
            self.add_sight(step, url, "", &deed);
        }
    }

    /// Text of a page that reached the model another way: a dialog, a search, the page as Markdown.
    pub fn read(&mut self, step: u32, url: &str, text: &str) {
        self.add_text(step, url, text, Content::Excerpt);
    }

    /// For a file alone, whose language is not known.
    pub async fn of_file(page: &Page, url: &str, markdown: &str, has_decimal_points: bool) -> Result<Self> {
        let mut ledger = Self { locale: page.rules.locale_of("").await?, ..Self::default() };
        if has_decimal_points {
            Arc::make_mut(&mut ledger.locale).decimal_comma = Some(false);
        }
        ledger.read_document(1, url, &markdown.replace(" | ", "\t"));
        Ok(ledger)
    }

    /// A file or a message, without the markup of its tables.
    pub fn read_document(&mut self, step: u32, url: &str, text: &str) {
        static RULE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\|(?:[ \t]?-{3,}[ \t]?\|?)+\n").unwrap());
        self.add_text(step, url, &RULE.replace_all(text, "").replace("<br>", " "), Content::Document);
    }

    fn add_text(&mut self, step: u32, url: &str, text: &str, kind: fn(String) -> Content) {
        static ADDRESS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\]\((?:[^\s()\\]|\\.)+\)").unwrap());
        self.add_sight(step, url, &ADDRESS.replace_all(text, "]"), text);
        self.add_sheet(text, Sheet { step, url: url.into(), content: kind(text.into()), has_next: false });
    }

    fn add_sight(&mut self, step: u32, url: &str, text: &str, marked_up: &str) {
        self.now += 1;
        let (words, marked_up) = (canonical(text), canonical(marked_up));
        let same = self.sights.iter().position(|earlier| earlier.words == words && earlier.marked_up == marked_up);
        let new = Showing { first: self.now, first_step: step, last: self.now };
        let showing = same.map_or(new, |at| Showing { last: self.now, ..self.sights.remove(at).showing });
        self.sights.push(Sight { step, url: url.into(), words, marked_up, showing });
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

    /// The newest first.
    fn sights_of(&self, quote: &str) -> impl Iterator<Item = &Sight> {
        let (words, url) = (wording_of(quote), quote.trim().to_owned());
        self.sights.iter().rev().filter(move |sight| {
            !words.trim().is_empty()
                && (sight.words.contains(&words) || sight.marked_up.contains(&words) || sight.url == url)
        })
    }

    pub fn find_quote(&self, quote: &str) -> Option<Evidence> {
        let sight = self.sights_of(quote).next()?;
        Some(Evidence { quote: quote.into(), step: sight.step, url: sight.url.clone() })
    }

    pub fn showing_of(&self, quote: &str) -> Option<Showing> {
        let showings = self.sights_of(quote).map(|sight| sight.showing);
        showings.reduce(
            |newest, other| if other.first < newest.first { Showing { last: newest.last, ..other } } else { newest },
        )
    }

    /// The page that was captured last.
    pub fn newest_page(&self) -> Option<&Snapshot> {
        self.sheets
            .values()
            .rev()
            .find_map(|sheet| if let Content::Page { tree, .. } = &sheet.content { Some(&**tree) } else { None })
    }

    pub fn locale(&self) -> &Locale {
        &self.locale
    }

    /// Whether a select had these words among its options.
    pub fn offered(&self, text: &str) -> bool {
        let words = canonical(text);
        self.offers.iter().any(|options| options.contains(&words))
    }

    /// Checks a claim against all that was seen, or only the `newest` sheets, and gives its output back.
    pub async fn verify(&self, claim: Claim, newest: Option<usize>) -> Result<(Report, Value)> {
        let older = newest.map_or(0, |newest| self.sheets.len().saturating_sub(newest));
        let (sheets, locale) = (self.sheets.values().skip(older).cloned().collect(), self.locale.clone());
        let (mut report, output) =
            tokio::task::spawn_blocking(move || (verify(sheets, &locale, &claim), claim.output)).await?;
        if let Some(why) = self.file_doubt.clone().filter(|_| !output.is_null()) {
            report.findings.doubt(CheckName::Values, None, why);
        }
        Ok((report, output))
    }
}
