//! The records of a page's lists or a file's tables, each with the heading that it stands under.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::types::{Container, ContainerRole, Lead, Node, Part, Snapshot, TextSpan};

#[derive(Default)]
pub struct Records {
    pub columns: Vec<String>,
    /// Each has `texts`, `urls`, `heading` and, in a table, `cells` by column.
    pub all: Vec<Value>,
}

/// With the names of its pictures and the states of its boxes.
fn text_of(span: &TextSpan) -> String {
    let marks = span.parts.iter().filter_map(|part| match part {
        Part::Image(name) | Part::Progress(name) => Some(name.clone()),
        Part::Control(control) if span.words.is_empty() => {
            control.value.clone().or(control.states.first().map(ToString::to_string))
        }
        _ => None,
    });
    [span.words.clone()].into_iter().chain(marks).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" ")
}

fn record_of(record: &Container, columns: &[String], heading: &str) -> Value {
    let spans = || record.lines().flat_map(|line| &line.spans);
    let texts: Vec<String> = spans()
        .flat_map(|span| text_of(span).split('\t').map(str::to_owned).collect::<Vec<_>>())
        .filter(|text| !text.is_empty())
        .collect();
    let urls: Vec<&String> =
        record.lines().flat_map(|line| line.controls()).filter_map(|control| control.url.as_ref()).collect();
    let cell =
        |span: &TextSpan| Some((columns.get(span.cell?.column?)?.clone(), json!(text_of(span).replace('\t', " "))));
    let cells: Map<String, Value> = spans().filter_map(cell).collect();
    if cells.is_empty() {
        json!({"heading": heading, "texts": texts, "urls": urls})
    } else {
        json!({"heading": heading, "cells": cells, "texts": texts, "urls": urls})
    }
}

/// Lists that are built alike are one that comes in groups.
type Kinds = IndexMap<(Vec<String>, usize), Vec<Value>>;

fn gather(nodes: &[Node], depth: usize, heading: &mut String, kinds: &mut Kinds) {
    for node in nodes {
        match node {
            Node::Line(line) if matches!(line.lead, Some(Lead::Heading(_))) => *heading = line.words(),
            Node::Container(list) if matches!(list.role, ContainerRole::List | ContainerRole::Table) => {
                let (mut group, mut own) = (heading.clone(), Vec::new());
                for record in list
                    .nodes
                    .iter()
                    .filter_map(|node| if let Node::Container(record) = node { Some(record) } else { None })
                {
                    // A row of one cell across the columns names the rows that follow.
                    match record.lines().flat_map(|line| &line.spans).collect::<Vec<_>>()[..] {
                        _ if record.is_footer => {}
                        [only] if list.columns.len() > 1 && only.cell.is_none_or(|cell| cell.column.is_none()) => {
                            group = only.words.clone()
                        }
                        _ => own.push(record_of(record, &list.columns, &group)),
                    }
                }
                let width = own.first().and_then(|first| first["texts"].as_array()).map_or(0, Vec::len);
                let build = if list.columns.is_empty() { depth * 2 + usize::from(width > 1) } else { 0 };
                kinds.entry((list.columns.clone(), build)).or_default().extend(own);
                gather(&list.nodes, depth + 1, &mut heading.clone(), kinds);
            }
            Node::Container(other) => gather(&other.nodes, depth, heading, kinds),
            _ => {}
        }
    }
}

fn lists_of(kinds: Kinds) -> Vec<Records> {
    let without_headers = |((columns, _), mut all): ((Vec<String>, usize), Vec<Value>)| {
        // A long table may repeat its header.
        all.retain(|record| columns.is_empty() || !columns.iter().all(|column| record["cells"][column] == **column));
        Records { columns, all }
    };
    kinds.into_iter().map(without_headers).collect()
}

impl Records {
    fn widths(&self) -> impl Iterator<Item = usize> {
        self.all.iter().map(|record| record["texts"].as_array().map_or(0, Vec::len))
    }

    /// The main list is the one with the most of this.
    pub fn weight(&self) -> usize {
        self.widths().map(|width| width.clamp(1, 3).pow(2)).sum()
    }

    /// Whether most of its records have about as many texts, and more than one. Those of a menu or of prose do not.
    pub fn has_fields(&self) -> bool {
        let widths: Vec<usize> = self.widths().sorted().collect();
        let quartile = |which: usize| widths.get(widths.len() * which / 4).copied().unwrap_or(0);
        !self.columns.is_empty() || quartile(1) > 1 && quartile(3) < quartile(1) * 2
    }

    pub fn of_page(page: &Snapshot) -> Vec<Self> {
        let mut kinds = Kinds::new();
        gather(&page.nodes, 0, &mut String::new(), &mut kinds);
        lists_of(kinds)
    }

    /// A file has no tree, only the tables of its Markdown.
    pub fn of_file(markdown: &str) -> Vec<Self> {
        let (mut kinds, mut heading, mut columns) = (Kinds::new(), "", None::<Vec<String>>);
        let mut is_rule = false;
        for line in markdown.lines() {
            if std::mem::take(&mut is_rule) {
                continue;
            }
            let Some(inner) = line.strip_prefix('|').and_then(|rest| rest.strip_suffix('|')) else {
                (heading, columns) =
                    (line.strip_prefix('#').map_or(heading, |rest| rest.trim_start_matches(['#', ' '])), None);
                continue;
            };
            let texts: Vec<String> = inner
                .replace("\\|", "\0")
                .split('|')
                .map(|cell| cell.trim().replace('\0', "|").replace("<br>", "\n"))
                .collect();
            let Some(names) = &columns else {
                (columns, is_rule) = (Some(texts), true);
                continue;
            };
            let cells: Map<String, Value> = names.iter().cloned().zip(texts.iter().map(|text| json!(text))).collect();
            kinds
                .entry((names.clone(), 0))
                .or_default()
                .push(json!({"heading": heading, "cells": cells, "texts": texts, "urls": []}));
        }
        lists_of(kinds)
    }
}
