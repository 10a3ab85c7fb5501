//! Writing the engine's lines as the text that a model reads.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::frames::{FrameElement, Placement};
use super::observation::Element;
use crate::redact::Redactor;
use crate::text::{clip, one_line};

const SHOWN_OPTIONS: usize = 25;
const SHOWN_URL: usize = 100;
const SHOWN_VALUE: usize = 300;
/// What the engine puts between the cells of a row. It becomes a tab, which no number is written with.
const APART: char = '\u{2029}';

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Part {
    Text(String),
    Control(Box<Element>),
}

/// A line as the engine gives it.
#[derive(Deserialize)]
pub struct RawLine {
    #[serde(default)]
    parts: Vec<Part>,
    #[serde(default)]
    plain: String,
    pub distance: i64,
    pub mark: usize,
    #[serde(default)]
    pub gap: bool,
    pub frame: Option<FrameElement>,
    /// A ref for a line that has no element of its own.
    pub place: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Line {
    pub text: String,
    pub plain: String,
    pub elements: Vec<Element>,
    /// Pixels from the viewport; negative above it.
    pub distance: i64,
    pub marks: Vec<(u64, usize)>,
    /// Whether it stands for content that the engine did not read.
    pub gap: bool,
}

/// Page text cannot pass itself off as one of our elements.
pub fn inert(text: &str) -> String {
    text.replace("[ref=", "(ref=")
}

/// How many invalid fields, and alerts that find fault, a snapshot shows. A confirmation is often an alert too.
pub fn complaints(snapshot: &str) -> usize {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        let faults = "error|invalid|fail|required|must|cannot|(?:could|can|did|does|was|were|is|are|has|have|won?)(?: not|n?['’]t)|not (?:valid|found|allowed|available|saved|sent)|wrong|incorrect|missing|declined|try again|please (?:enter|fill|choose|select|correct)|too ";
        Regex::new(&format!(r"invalid\)|(?i)alert: .*\b(?:{faults})")).unwrap()
    });
    COMPLAINT.find_iter(snapshot).count()
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(inert(text)).to_string()
}

impl Element {
    /// `role "name" [ref=e12]`.
    pub fn label(&self) -> String {
        format!("{} {} [ref={}]", self.role, quoted(&self.name), self.r#ref)
    }

    /// The value as the snapshot has it.
    pub fn written_value(&self) -> String {
        format!(" value={}", quoted(&clip(self.value.as_deref().unwrap_or_default(), SHOWN_VALUE)))
    }

    /// The options as the snapshot has them.
    pub fn written_options(&self) -> String {
        let Some(options) = &self.options else { return String::new() };
        let mut shown: Vec<String> = options.iter().take(SHOWN_OPTIONS).map(|option| quoted(option)).collect();
        shown.extend((options.len() > SHOWN_OPTIONS).then(|| format!("+{} more", options.len() - SHOWN_OPTIONS)));
        format!(" options=[{}]", shown.join(","))
    }

    fn written(&self, page_url: &str) -> String {
        let mut text = self.label();
        let quoted_fields = [("hint", &self.hint), ("value", &self.value), ("placeholder", &self.placeholder)];
        for (key, value) in quoted_fields.iter().filter_map(|(key, value)| Some((key, value.as_ref()?))) {
            let _ = write!(text, " {key}={}", quoted(&clip(value, SHOWN_VALUE)));
        }
        let url = self.url.as_ref().map(|url| clip(shortened(url, page_url), SHOWN_URL));
        for (key, value) in [("type", &self.r#type), ("range", &self.range), ("scroll", &self.scroll), ("url", &url)] {
            if let Some(value) = value {
                let _ = write!(text, " {key}={}", inert(value));
            }
        }
        text += &self.written_options();
        if !self.states.is_empty() {
            let _ = write!(text, " ({})", self.states.join(", "));
        }
        text
    }

    pub(super) fn redacted(mut self, redactor: &Redactor, placement: Placement) -> Self {
        self.r#box = placement.apply(self.r#box.map(f64::from)).map(|number| number.round() as i32);
        let optional = [&mut self.hint, &mut self.value, &mut self.url, &mut self.placeholder].into_iter().flatten();
        for text in optional.chain([&mut self.name]).chain(self.options.iter_mut().flatten()) {
            if let std::borrow::Cow::Owned(clean) = redactor.text(text) {
                *text = clean;
            }
        }
        self
    }
}

/// A link into the same document as its fragment, and one into the same site as its path.
fn shortened<'a>(url: &'a str, page_url: &str) -> &'a str {
    let document = page_url.split('#').next().unwrap_or_default();
    let origin = document.match_indices('/').nth(2).map_or(document, |(end, _)| &document[..end]);
    let fragment = url.strip_prefix(document).filter(|rest| rest.starts_with('#'));
    fragment.or_else(|| url.strip_prefix(origin).filter(|rest| rest.starts_with('/'))).unwrap_or(url)
}

impl RawLine {
    pub fn written(self, page_url: &str, placement: Placement, redactor: &Redactor) -> Line {
        let (mut text, mut elements) = (String::new(), Vec::new());
        for part in self.parts {
            match part {
                Part::Text(words) if words.trim().is_empty() => {}
                Part::Text(words) => text.extend([&inert(&redactor.text(&one_line(&words))), " "]),
                Part::Control(element) => {
                    let element = element.redacted(redactor, placement);
                    let _ = write!(text, "{} ", element.written(page_url));
                    elements.push(element);
                }
            }
        }
        text.pop();
        let blocks: Vec<String> = self.plain.split(APART).map(one_line).filter(|block| !block.is_empty()).collect();
        let plain = redactor.text(&blocks.join("\t")).into_owned();
        Line { text, plain, elements, distance: self.distance, marks: Vec::new(), gap: self.gap }
    }
}
