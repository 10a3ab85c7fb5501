//! A page as a tree: lines of text and controls, inside the dialogs, forms, tables, lists and records that hold them.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::element::{Element, ElementState};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// The address that links are shown relative to.
    pub url: String,
    pub nodes: Vec<Node>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    Line(Line),
    Container(Container),
    /// Stands for content that was left out.
    Gap(Side),
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Above,
    Below,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ContainerRole {
    Dialog,
    Alert,
    Form,
    Table,
    List,
    /// A row, an item or a card.
    Record,
    Frame,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Container {
    pub role: ContainerRole,
    /// The labels of a table's columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emphasis: Option<Emphasis>,
    /// Whether it is a row of its table's footer, which sums up the records or repeats the header.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_footer: bool,
    /// Whether it began before the cursor that this part of the page was read from.
    #[serde(skip)]
    pub is_resumed: bool,
    pub nodes: Vec<Node>,
}

/// How a record is drawn unlike the others of its list.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Emphasis {
    pub state: ElementState,
    /// The page's own word for it.
    pub word: Option<String>,
}

/// What begins with a line.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lead {
    /// With its level.
    Heading(u8),
    Row,
    Alert,
    Dialog,
    AlertDialog,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Line {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lead: Option<Lead>,
    #[serde(default)]
    pub spans: Box<[TextSpan]>,
    /// The characters of its text that are shown, if it is too long to be shown at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<Range<usize>>,
}

/// A cell of a row, or all of any other line.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TextSpan {
    pub parts: Box<[Part]>,
    /// The page's own words in it, without anything typed. Only a run that is under way needs them.
    #[serde(default, skip_serializing)]
    pub words: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Cell {
    /// Which of its table's columns it lies under, if under just one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// How many more rows it spans.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_below: Option<u16>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    Control(Arc<Element>),
    /// With its name.
    Image(String),
    /// With its value.
    Progress(String),
    /// Our own words, such as why a frame is missing.
    Note(String),
}

/// The nodes and all that are in them, in reading order.
fn descendants(nodes: &[Node]) -> impl Iterator<Item = &Node> {
    let mut open = vec![nodes.iter()];
    std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                Some(node) => {
                    if let Node::Container(container) = node {
                        open.push(container.nodes.iter());
                    }
                    return Some(node);
                }
                None => drop(open.pop()),
            }
        }
    })
}

/// Closes the gap that `nodes` end with, and makes one of each container that it cut in two.
fn join(nodes: &mut Vec<Node>, next: Vec<Node>) {
    let mut next = next.into_iter().peekable();
    nodes.pop_if(|node| matches!(node, Node::Gap(_)));
    if let Some(Node::Container(open)) = nodes.last_mut() {
        let rest =
            next.next_if(|node| matches!(node, Node::Container(rest) if rest.is_resumed && rest.role == open.role));
        join(&mut open.nodes, if let Some(Node::Container(rest)) = rest { rest.nodes } else { Vec::new() });
        if open.nodes.is_empty() {
            nodes.pop();
        }
    }
    nodes.extend(next);
}

fn lines_in(nodes: &[Node]) -> impl Iterator<Item = &Line> {
    descendants(nodes).filter_map(|node| if let Node::Line(line) = node { Some(line) } else { None })
}

impl Line {
    pub fn note(text: String) -> Self {
        Self::of(None, vec![Part::Note(text)])
    }

    /// A line without cells.
    pub fn of(lead: Option<Lead>, parts: Vec<Part>) -> Self {
        Self { lead, spans: [TextSpan { parts: parts.into(), ..TextSpan::default() }].into(), window: None }
    }

    pub fn controls(&self) -> impl Iterator<Item = &Arc<Element>> {
        let parts = self.spans.iter().flat_map(|span| &span.parts);
        parts.filter_map(|part| if let Part::Control(element) = part { Some(element) } else { None })
    }

    /// The page's own words. A tab parts cells, since no number is written with one.
    pub fn words(&self) -> String {
        let words: Vec<&str> = self.spans.iter().map(|span| &*span.words).filter(|words| !words.is_empty()).collect();
        words.join("\t")
    }
}

impl Container {
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        lines_in(&self.nodes)
    }

    pub fn has(&self, r#ref: &str) -> bool {
        self.lines().flat_map(Line::controls).any(|control| control.r#ref == r#ref)
    }
}

impl Snapshot {
    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        lines_in(&self.nodes)
    }

    pub fn controls(&self) -> impl Iterator<Item = &Arc<Element>> {
        self.lines().flat_map(Line::controls)
    }

    /// Each record, before those inside it.
    pub fn records(&self) -> impl Iterator<Item = &Container> {
        descendants(&self.nodes).filter_map(|node| match node {
            Node::Container(container) if container.role == ContainerRole::Record => Some(container),
            _ => None,
        })
    }

    pub fn lines_beside_records(&self) -> impl Iterator<Item = &Line> {
        let inside: std::collections::HashSet<*const Line> =
            self.records().flat_map(Container::lines).map(std::ptr::from_ref).collect();
        self.lines().filter(move |line| !inside.contains(&std::ptr::from_ref(*line)))
    }

    pub fn form_of(&self, r#ref: &str) -> Option<&Container> {
        descendants(&self.nodes).find_map(|node| match node {
            Node::Container(form) if form.role == ContainerRole::Form && form.has(r#ref) => Some(form),
            _ => None,
        })
    }

    /// Adds the part of the page that comes next, as if the two had been read at once.
    pub fn extend(&mut self, next: Self) {
        join(&mut self.nodes, next.nodes);
    }

    /// The page's own words, line by line.
    pub fn words(&self) -> String {
        self.lines().map(|line| line.words() + "\n").collect()
    }
}
