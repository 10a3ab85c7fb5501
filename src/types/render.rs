//! Writing a snapshot as text. Nothing reads that text back: whoever needs structure has the tree.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::sync::Arc;

use super::element::{Element, ElementState};
use super::snapshot::{Container, ContainerRole, Emphasis, Lead, Line, Node, Part, Side, Snapshot};
use crate::text::clip;

const SHOWN_OPTIONS: usize = 25;
const SHOWN_URL: usize = 100;
const SHOWN_VALUE: usize = 300;
/// Begins a record, and is as wide as the indent of the rest of it.
pub const RECORD_MARK: &str = "- ";
/// Parts the blocks of a record that is written on one line.
const BETWEEN_BLOCKS: &str = " · ";
/// How often a like control, or a like address, is written in full.
const REPEATS_WRITTEN: usize = 3;
/// A record with more lines or characters than this keeps its lines.
const JOINED_LINES: usize = 24;
const JOINED_LENGTH: usize = 1000;

/// What is written of a control besides its role, name and states.
#[derive(Clone, Copy)]
pub struct Detail {
    pub r#ref: bool,
    pub value: bool,
    pub options: bool,
    pub url: bool,
    /// Its role and hint, which the many like controls of a list need not each say.
    pub kind: bool,
    /// Whether a control that is not in plain sight is written at all.
    pub unseen: bool,
}

impl Detail {
    pub const ALL: Self = Self { r#ref: true, value: true, options: true, url: true, kind: true, unseen: true };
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

/// A link into the same document as its fragment, one to the same path as its query, and one into the same site as its path.
fn shortened<'a>(url: &'a str, page_url: &str) -> &'a str {
    let document = page_url.split('#').next().unwrap_or_default();
    let origin = document.match_indices('/').nth(2).map_or(document, |(end, _)| &document[..end]);
    let fragment = url.strip_prefix(document).filter(|rest| rest.starts_with('#'));
    let path = document.split('?').next().unwrap_or_default();
    let query = url.strip_prefix(path).filter(|rest| rest.starts_with('?'));
    fragment.or(query).or_else(|| url.strip_prefix(origin).filter(|rest| rest.starts_with('/'))).unwrap_or(url)
}

/// What the like controls of a list have in common.
type Kind<'a> = (&'a str, &'a str, Option<&'a str>);

fn kind_of(element: &Element) -> Kind<'_> {
    (&element.role, &element.name, element.hint.as_deref())
}

impl Element {
    /// `role "name" [ref=e12]`.
    pub fn label(&self) -> String {
        format!("{} {} [ref={}]", self.role, quoted(&self.name), self.r#ref)
    }

    fn written(&self, page_url: &str, detail: Detail) -> String {
        let mut text = if detail.r#ref { self.label() } else { format!("{} {}", self.role, quoted(&self.name)) };
        let value = self.value.as_ref().filter(|_| detail.value);
        if !detail.kind && (!self.name.is_empty() || self.states.is_empty()) {
            text.drain(..=self.role.len());
        }
        let says_little =
            detail.kind && !self.name.contains(char::is_alphabetic) && self.scroll.is_none() && self.value.is_none();
        let hint = self.hint.as_ref().filter(|_| says_little);
        for (key, value) in [("hint", hint), ("value", value), ("placeholder", self.placeholder.as_ref())] {
            if let Some(value) = value {
                let _ = write!(text, " {key}={}", quoted(&clip(value, SHOWN_VALUE)));
            }
        }
        let url = self.url.as_ref().filter(|_| detail.url).map(|url| clip(shortened(url, page_url), SHOWN_URL));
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
        let state = |state: &ElementState| match state {
            ElementState::Highlighted | ElementState::Bold | ElementState::Marked => {
                self.mark.as_ref().map_or_else(|| state.to_string(), |word| format!("{state}: {}", inert(word)))
            }
            _ => state.to_string(),
        };
        let states: Vec<String> = self.states.iter().filter(|own| **own != ElementState::OnHover).map(state).collect();
        if !states.is_empty() {
            let _ = write!(text, " ({})", states.join(", "));
        }
        text
    }
}

impl std::fmt::Display for Emphasis {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.word {
            Some(word) => write!(out, "({}: {})", self.state, inert(word)),
            None => write!(out, "({})", self.state),
        }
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
    /// Its parts between single spaces. `control` gives a control's text.
    fn write<'a>(&'a self, lead: Option<Lead>, mut control: impl FnMut(&'a Arc<Element>) -> String) -> String {
        let mut text = lead.map(|lead| format!("{} ", lead.marker())).unwrap_or_default();
        for span in &self.spans {
            let mut is_hover_open = false;
            for part in &span.parts {
                let waits = matches!(part, Part::Control(element) if element.is(ElementState::OnHover));
                let before = text.len();
                if waits != is_hover_open {
                    if waits { text.push_str("(on hover: ") } else { text.insert(before - 1, ')') }
                }
                let written = match part {
                    Part::Text(words) | Part::Note(words) => inert(words),
                    Part::Control(element) => control(element),
                    Part::Image(name) => format!("image {}", quoted(name)),
                    Part::Progress(value) => format!("progressbar {}", inert(value)).trim_end().into(),
                };
                if waits && written.is_empty() {
                    text.truncate(before);
                    continue;
                }
                is_hover_open = waits;
                if !written.is_empty() {
                    text.extend([&written, " "]);
                }
            }
            if is_hover_open {
                text.insert(text.len() - 1, ')');
            }
            text.extend(span.cell.map(|_| "| "));
        }
        text.pop();
        text
    }

    /// The line as a model reads it, with as much of each control as `detail` says.
    pub fn text_with<'a>(&'a self, page_url: &str, mut detail: impl FnMut(&'a Element) -> Detail) -> String {
        let mut earlier: Option<&Element> = None;
        let text = self.write(self.lead, |element| {
            let detail = detail(element);
            let repeats = earlier.replace(element).is_some_and(|earlier| kind_of(earlier) == kind_of(element));
            match detail {
                Detail { unseen: false, .. } if !element.is_in_plain_sight() => String::new(),
                _ if repeats && element.name.is_empty() && element.role == "clickable" => {
                    element.written(page_url, Detail { kind: false, ..detail })
                }
                _ => element.written(page_url, detail),
            }
        });
        match &self.window {
            Some(window) => text.chars().take(window.end).skip(window.start).collect(),
            None => text,
        }
    }

    pub fn text(&self, page_url: &str) -> String {
        self.text_with(page_url, |_| Detail::ALL)
    }

    fn parts(&self) -> impl DoubleEndedIterator<Item = &Part> {
        self.spans.iter().flat_map(|span| &span.parts)
    }

    /// The controls whose refs `text` shows.
    pub fn shown_controls(&self, page_url: &str) -> Vec<&Arc<Element>> {
        let text = self.window.as_ref().map(|_| self.text(page_url));
        self.controls()
            .filter(|element| text.as_ref().is_none_or(|text| text.contains(&format!("[ref={}]", element.r#ref))))
            .collect()
    }

    /// The line as a person reads it: controls by their names alone.
    pub fn reading(&self) -> String {
        self.write(self.lead.filter(|lead| !matches!(lead, Lead::Heading(_))), |element| {
            if element.is_in_plain_sight() { element.name.clone() } else { String::new() }
        })
    }
}

/// Writes a tree from its top, remembering what need not be written again.
struct Writer<'a> {
    page_url: &'a str,
    detail: &'a dyn Fn(&Element) -> Detail,
    addresses: HashSet<&'a str>,
    /// How many addresses have differed only in their numbers, by what they share.
    patterns: HashMap<String, usize>,
    /// How many controls have had each role, name and hint.
    kinds: HashMap<Kind<'a>, usize>,
    text: String,
}

impl<'a> Writer<'a> {
    /// An address is written once, and what repeats down a list a few times. A line that is shown in part keeps all, to
    /// be cut where it was.
    fn line(&mut self, line: &'a Line) -> String {
        let Self { page_url, detail, addresses, patterns, kinds, .. } = self;
        let is_early = |count: &mut usize| std::mem::replace(count, *count + 1) < REPEATS_WRITTEN;
        line.text_with(page_url, |element| {
            if line.window.is_some() {
                return detail(element);
            }
            let is_new = |url: &'a str| {
                addresses.insert(url)
                    && is_early(patterns.entry(url.replace(|c: char| c.is_ascii_digit(), "")).or_default())
            };
            let is_pressed = matches!(&*element.role, "button" | "link" | "clickable" | "listitem" | "checkbox");
            // With neither a name nor a state, only its hint says what it is.
            let is_bare = element.name.is_empty() && element.hint.is_some() && element.role != "checkbox";
            let kind = !is_pressed || is_bare || is_early(kinds.entry(kind_of(element)).or_default());
            Detail { url: element.url.as_deref().is_some_and(is_new), kind, ..detail(element) }
        })
    }

    fn push(&mut self, depth: usize, text: &str) {
        if !text.is_empty() {
            self.text.extend(std::iter::repeat_n(" ", depth * RECORD_MARK.len()).chain([text, "\n"]));
        }
    }

    /// `depth` is the number of marked records around them.
    fn nodes(&mut self, nodes: &'a [Node], depth: usize) {
        for node in nodes {
            match node {
                Node::Line(line) => {
                    let text = self.line(line);
                    self.push(depth, &text);
                }
                Node::Gap(side) => self.push(0, side.marker()),
                Node::Container(record) if record.role == ContainerRole::Record => self.record(record, depth),
                Node::Container(container) => self.nodes(&container.nodes, depth),
            }
        }
    }

    /// A table's row has its own marks, and a lone text or control needs none. Any other record begins with one, and is
    /// one line if it is short.
    fn record(&mut self, record: &'a Container, depth: usize) {
        let lines: Vec<&Line> =
            record.nodes.iter().map_while(|node| if let Node::Line(line) = node { Some(line) } else { None }).collect();
        let emphasis = record.emphasis.as_ref().map(ToString::to_string);
        let is_control = |part: Option<&Part>| matches!(part, Some(Part::Control(_)));
        match (&lines[..], &emphasis) {
            ([], _) => return self.nodes(&record.nodes, depth),
            ([only], None) if record.nodes.len() == 1 && only.parts().count() == 1 => {
                return self.nodes(&record.nodes, depth);
            }
            ([first, ..], _) if first.lead == Some(Lead::Row) => {
                let text = self.line(first);
                self.push(depth, [text, emphasis.unwrap_or_default()].join(" ").trim_end());
                return self.nodes(&record.nodes[1..], depth);
            }
            _ => {}
        }
        let texts: Vec<String> = lines.iter().map(|line| self.line(line)).collect();
        let is_short = texts.len() <= JOINED_LINES && texts.iter().map(String::len).sum::<usize>() <= JOINED_LENGTH;
        let joined = if is_short { texts.len() } else { 1 };
        let mut text = [RECORD_MARK, &emphasis.map(|emphasis| emphasis + " ").unwrap_or_default()].concat();
        let mut earlier: Option<&Line> = None;
        for (line, written) in lines.iter().zip(&texts).take(joined) {
            // The page's own dots between blocks would be doubled.
            if written.is_empty() || is_short && matches!(&**written, "·" | "•" | "|") {
                continue;
            }
            if let Some(earlier) = earlier.replace(line) {
                let is_parted = text.ends_with(['·', '•', '|'])
                    || is_control(earlier.parts().next_back())
                    || is_control(line.parts().next());
                text.push_str(if is_parted { " " } else { BETWEEN_BLOCKS });
            }
            text.push_str(written);
        }
        self.push(depth, &text);
        texts[joined..].iter().for_each(|text| self.push(depth + 1, text));
        self.nodes(&record.nodes[lines.len()..], depth + 1);
    }
}

impl Snapshot {
    pub fn text_with(&self, detail: &dyn Fn(&Element) -> Detail) -> String {
        let mut writer = Writer {
            page_url: &self.url,
            detail,
            addresses: HashSet::new(),
            patterns: HashMap::new(),
            kinds: HashMap::new(),
            text: String::new(),
        };
        writer.nodes(&self.nodes, 0);
        writer.text.pop();
        writer.text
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
