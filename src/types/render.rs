//! Writing a snapshot as text. Nothing reads that text back: whoever needs structure has the tree.

use std::fmt::Write;
use std::sync::Arc;

use super::element::Element;
use super::snapshot::{Lead, Line, Node, Part, Side, Snapshot, descendants};
use crate::text::clip;

const SHOWN_OPTIONS: usize = 25;
const SHOWN_URL: usize = 100;
const SHOWN_VALUE: usize = 300;

/// What is written of a control besides its role, name and states.
#[derive(Clone, Copy)]
pub struct Detail {
    pub r#ref: bool,
    pub value: bool,
    pub options: bool,
}

impl Detail {
    pub const ALL: Self = Self { r#ref: true, value: true, options: true };
    /// Refs differ between two visits of the same page.
    pub const WITHOUT_REF: Self = Self { r#ref: false, ..Self::ALL };
}

/// Page text cannot pass itself off as one of our elements.
pub fn inert(text: &str) -> String {
    text.replace("[ref=", "(ref=")
}

pub fn quoted(text: &str) -> String {
    serde_json::Value::from(inert(text)).to_string()
}

/// A link into the same document as its fragment, and one into the same site as its path.
fn shortened<'a>(url: &'a str, page_url: &str) -> &'a str {
    let document = page_url.split('#').next().unwrap_or_default();
    let origin = document.match_indices('/').nth(2).map_or(document, |(end, _)| &document[..end]);
    let fragment = url.strip_prefix(document).filter(|rest| rest.starts_with('#'));
    fragment.or_else(|| url.strip_prefix(origin).filter(|rest| rest.starts_with('/'))).unwrap_or(url)
}

impl Element {
    /// `role "name" [ref=e12]`.
    pub fn label(&self) -> String {
        format!("{} {} [ref={}]", self.role, quoted(&self.name), self.r#ref)
    }

    fn written(&self, page_url: &str, detail: Detail) -> String {
        let mut text = if detail.r#ref { self.label() } else { format!("{} {}", self.role, quoted(&self.name)) };
        let value = self.value.as_ref().filter(|_| detail.value);
        for (key, value) in [("hint", self.hint.as_ref()), ("value", value), ("placeholder", self.placeholder.as_ref())]
        {
            if let Some(value) = value {
                let _ = write!(text, " {key}={}", quoted(&clip(value, SHOWN_VALUE)));
            }
        }
        let url = self.url.as_ref().map(|url| clip(shortened(url, page_url), SHOWN_URL));
        for (key, value) in [("type", &self.r#type), ("range", &self.range), ("scroll", &self.scroll), ("url", &url)] {
            if let Some(value) = value {
                let _ = write!(text, " {key}={}", inert(value));
            }
        }
        if let Some(options) = self.options.as_ref().filter(|_| detail.options) {
            let mut shown: Vec<String> = options.iter().take(SHOWN_OPTIONS).map(|option| quoted(option)).collect();
            shown.extend((options.len() > SHOWN_OPTIONS).then(|| format!("+{} more", options.len() - SHOWN_OPTIONS)));
            let _ = write!(text, " options=[{}]", shown.join(","));
        }
        if !self.states.is_empty() {
            let states: Vec<String> = self.states.iter().map(ToString::to_string).collect();
            let _ = write!(text, " ({})", states.join(", "));
        }
        text
    }
}

impl Side {
    pub const fn marker(self) -> &'static str {
        match self {
            Self::Above => "… (more above: scroll or find)",
            Self::Below => "… (more below: scroll or find)",
        }
    }
}

impl Lead {
    pub fn marker(self) -> &'static str {
        match self {
            Self::Heading(level) => &"######"[..level.clamp(1, 6).into()],
            Self::Row => "|",
            Self::Alert => "alert:",
            Self::Dialog => "dialog:",
            Self::AlertDialog => "alertdialog:",
        }
    }
}

impl Line {
    /// Its parts between single spaces. `control` is given the text so far, and gives a control's own.
    fn write<'a>(&'a self, lead: Option<Lead>, mut control: impl FnMut(&str, &'a Arc<Element>) -> String) -> String {
        let mut text = lead.map(|lead| format!("{} ", lead.marker())).unwrap_or_default();
        for span in &self.spans {
            for part in &span.parts {
                let written = match part {
                    Part::Text(words) | Part::Note(words) => inert(words),
                    Part::Control(element) => control(&text, element),
                    Part::Image(name) => format!("image {}", quoted(name)),
                    Part::Progress(value) => format!("progressbar {}", inert(value)).trim_end().into(),
                };
                if !written.is_empty() {
                    text.extend([&written, " "]);
                }
            }
            text.extend(span.cell.map(|_| "| "));
        }
        text.pop();
        text
    }

    /// The line as a model reads it, with as much of each control as `detail` says.
    pub fn text_with(&self, page_url: &str, detail: &dyn Fn(&Element) -> Detail) -> String {
        let text = self.write(self.lead, |_, element| element.written(page_url, detail(element)));
        match &self.window {
            Some(window) => text.chars().take(window.end).skip(window.start).collect(),
            None => text,
        }
    }

    pub fn text(&self, page_url: &str) -> String {
        self.text_with(page_url, &|_| Detail::ALL)
    }

    /// The controls whose refs `text` shows.
    pub fn shown_controls(&self, page_url: &str) -> Vec<&Arc<Element>> {
        let Some(window) = &self.window else { return self.controls().collect() };
        let mut shown = Vec::new();
        self.write(self.lead, |before, element| {
            let end = before.chars().count() + element.label().chars().count();
            let start = end - "[ref=]".len() - element.r#ref.len();
            shown.extend((window.start <= start && end <= window.end).then_some(element));
            element.written(page_url, Detail::ALL)
        });
        shown
    }

    /// The line as a person reads it: controls by their names alone.
    pub fn reading(&self) -> String {
        self.write(self.lead.filter(|lead| !matches!(lead, Lead::Heading(_))), |_, element| element.name.clone())
    }
}

impl Snapshot {
    pub fn text_with(&self, detail: &dyn Fn(&Element) -> Detail) -> String {
        let mut text = String::new();
        for node in descendants(&self.nodes) {
            match node {
                Node::Line(line) => text.extend([&line.text_with(&self.url, detail), "\n"]),
                Node::Gap(side) => text.extend([side.marker(), "\n"]),
                Node::Container(_) => {}
            }
        }
        text.pop();
        text
    }

    /// What callers and models are given.
    pub fn text(&self) -> String {
        self.text_with(&|_| Detail::ALL)
    }

    pub fn text_without_refs(&self) -> String {
        self.text_with(&|_| Detail::WITHOUT_REF)
    }

    pub fn headings(&self) -> Vec<String> {
        let headings = self.lines().filter(|line| matches!(line.lead, Some(Lead::Heading(_))));
        headings.map(Line::reading).filter(|heading| !heading.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn page() -> Snapshot {
        let edit = json!({"ref": "e7", "role": "link", "name": "Edit", "states": ["current"], "url": "http://a.test/1", "box": [0, 0, 1, 1]});
        let row = json!({"lead": "row", "spans": [
            {"parts": [{"text": "Lamp"}, {"image": "new"}], "cell": {"column": 0}}, {"parts": [{"control": edit}], "cell": {}},
        ]});
        let record = json!({"container": {"role": "record", "nodes": [{"line": row}]}});
        let nodes = json!([
            {"line": {"lead": {"heading": 2}, "spans": [{"parts": [{"text": "Stock"}]}]}},
            {"line": {"spans": [{"parts": [{"text": "# button \"Pay\" [ref=e7]"}]}]}},
            {"container": {"role": "table", "columns": ["Name"], "nodes": [record, {"gap": "below"}]}},
        ]);
        serde_json::from_value(json!({"url": "http://a.test/", "nodes": nodes})).unwrap()
    }

    #[test]
    fn the_text_is_one_line_for_each_line_of_the_tree() {
        let lines = [
            "## Stock",
            "# button \"Pay\" (ref=e7]",
            "| Lamp image \"new\" | link \"Edit\" [ref=e7] url=/1 (current) |",
            "… (more below: scroll or find)",
        ];
        assert_eq!(page().text(), lines.join("\n"));
    }

    #[test]
    fn text_that_looks_like_markup_is_neither_a_heading_nor_a_control() {
        let page = page();
        assert_eq!((page.headings(), page.controls().count()), (vec!["Stock".to_owned()], 1));
        let rows: Vec<String> = page.records().flat_map(|record| record.lines()).map(Line::reading).collect();
        assert_eq!(rows, ["| Lamp image \"new\" | Edit |"]);
    }

    #[test]
    fn a_part_of_a_line_offers_the_controls_whose_refs_it_shows() {
        let page = page();
        let row = page.lines().last().unwrap();
        let length = row.text(&page.url).chars().count();
        for window in (0..length).flat_map(|cut| [0..cut, cut..length]) {
            let part = Line { window: Some(window), ..row.clone() };
            assert_eq!(part.shown_controls(&page.url).len(), part.text(&page.url).matches("[ref=e7]").count());
        }
    }
}
