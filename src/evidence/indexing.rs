//! Building the index from sheets.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::index::{Cell, Hit, Index, Key, Line, List, NO_WORD, Unit, digest, wording_of_value};
use super::notation::{Notation, Scope, Usage, dates_in};
use super::sheet::{Content, Sheet};
use crate::numbers::{in_ascii_digits, readings};
use crate::types::{self, Container, ContainerRole, ElementState, Lead, Locale, Node, Part, TextSpan};
use crate::words::canonical;

/// A reading that holds only in one notation.
struct Pending {
    key: Key,
    hit: Hit,
    scope: Scope,
    notation: Notation,
    /// Whether it holds when nothing tells the notation.
    is_default: bool,
}

/// What the lines that are being added lie in.
#[derive(Clone, Copy, Default)]
struct Within {
    list: Option<usize>,
    record: Option<usize>,
    above: Option<usize>,
}

#[derive(Default)]
struct Builder {
    index: Index,
    locale: Locale,
    usage: Usage,
    pending: Vec<Pending>,
    /// The open sections, each with its level.
    sections: Vec<(u8, usize)>,
    /// The list of each section's subsections, by their level.
    subsections: HashMap<(Option<usize>, u8), usize>,
    typed: HashSet<String>,
    /// The options of each select.
    offers: Vec<Vec<String>>,
}

impl Index {
    pub fn of(sheets: Vec<Sheet>, locale: Locale) -> Self {
        let mut builder = Builder { locale, ..Builder::default() };
        builder.word("");
        sheets.into_iter().for_each(|sheet| builder.add_sheet(sheet));
        let Builder { mut index, usage, pending, locale, .. } = builder;
        for Pending { key, hit, scope, notation, is_default } in pending {
            if usage.follows(scope, notation, &locale).unwrap_or(is_default) {
                index.readings.entry(key).or_default().push(hit);
            }
        }
        index.readings.values_mut().for_each(|hits| {
            hits.sort_unstable();
            hits.dedup();
        });
        Index { locale, ..index }
    }
}

impl Builder {
    fn word(&mut self, text: &str) -> usize {
        let Index { vocabulary, positions, is_number, .. } = &mut self.index;
        vocabulary.get(text).copied().unwrap_or_else(|| {
            positions.push(Vec::new());
            is_number.push(text.ends_with(|last: char| last.is_ascii_digit()));
            vocabulary.insert(text.into(), positions.len() - 1);
            positions.len() - 1
        })
    }

    fn add_sheet(&mut self, sheet: Sheet) {
        let (first, Sheet { url, content, .. }) = (self.index.lines.len(), sheet.clone());
        self.index.sheets.push(sheet);
        match content {
            Content::Page { tree, title, typed } => {
                self.typed = typed;
                self.add_nodes(&tree.nodes, Within::default());
                self.close_sections(0);
                self.subsections.clear();
                self.add_text(&title, true);
                std::mem::take(&mut self.offers).into_iter().for_each(|options| self.add_options(options));
            }
            Content::Document(text) => self.add_text(&text, false),
            Content::Excerpt(text) => self.add_text(&text, true),
        }
        let start = self.index.cells.len();
        self.add_cell(Cell { links: vec![url], ..Cell::default() }, None);
        self.end_line(start, Line { is_loose: true, ..Line::default() });
        self.index.sheet_lines.push(first..self.index.lines.len());
    }

    fn add_text(&mut self, text: &str, is_loose: bool) {
        static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\]\(<?((?:[^\s()<>\\]|\\.)+)>?\)").unwrap());
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let start = self.index.cells.len();
            for block in line.split('\t') {
                let links = LINK.captures_iter(block).map(|found| found[1].replace('\\', "")).collect();
                self.add_cell(Cell { text: LINK.replace_all(block, "]").into(), links, ..Cell::default() }, None);
            }
            let shape = digest((
                line.contains(|letter: char| letter.is_ascii_digit()),
                line.starts_with(['|', '#']).then(|| &line[..1]),
            ));
            self.end_line(start, Line { is_loose, shape, ..Line::default() });
        }
    }

    fn add_options(&mut self, options: Vec<String>) {
        let (list, first) = (self.index.lists.len(), self.index.lines.len());
        self.index.lists.push(List { lines: first..first + options.len(), ..List::default() });
        for text in options {
            let (unit, start) = (self.open_unit(list, None), self.index.cells.len());
            self.add_cell(Cell { text, ..Cell::default() }, None);
            self.end_line(start, Line { record: Some(unit), ..Line::default() });
            self.index.units[unit].lines.end += 1;
        }
    }

    fn add_nodes(&mut self, nodes: &[Node], within: Within) {
        let (mut caption, mut group) = (None, None);
        let widest = nodes.iter().map(|node| cells_of(node).len()).max().unwrap_or(0);
        for node in nodes {
            let (line, under) =
                (self.index.lines.len(), |above: Option<usize>| Within { above: above.or(within.above), ..within });
            // A row of one cell across the columns names the group of rows that follows.
            let names_group =
                widest > 1 && matches!(cells_of(node), [only] if only.cell.is_none_or(|cell| cell.column.is_none()));
            match node {
                Node::Gap(_) => self.index.gaps.push(line),
                Node::Line(text) => self.add_line(text, within),
                Node::Container(_) if names_group => self.add_nodes(children_of(node), within),
                Node::Container(record) if record.role == ContainerRole::Record => {
                    self.add_record(record, under(group))
                }
                Node::Container(list) if matches!(list.role, ContainerRole::List | ContainerRole::Table) => {
                    let (is_table, columns) = (list.role == ContainerRole::Table, list.columns.clone());
                    self.index.lists.push(List { is_table, columns, ..List::default() });
                    let number = self.index.lists.len() - 1;
                    self.add_nodes(&list.nodes, Within { list: Some(number), ..under(caption) });
                    self.index.lists[number].lines = line..self.index.lines.len();
                }
                Node::Container(other) => self.add_nodes(&other.nodes, Within { list: None, ..within }),
            }
            let has_lines = self.index.lines.len() > line;
            group = if names_group && has_lines { Some(line) } else { group };
            caption = (has_lines && matches!(node, Node::Line(_))).then_some(line);
        }
    }

    fn add_record(&mut self, record: &Container, within: Within) {
        let Some(list) = within.list else { return self.add_nodes(&record.nodes, within) };
        let (unit, first) = (self.open_unit(list, within.record), self.index.lines.len());
        self.add_nodes(&record.nodes, Within { record: Some(unit), ..within });
        self.index.units[unit].lines.end = self.index.lines.len();
        self.index.units[unit].is_footer = record.is_footer;
        if let (Some(emphasis), Some(line)) = (&record.emphasis, self.index.lines.get(first)) {
            self.index.cells[line.cells.start].marks.push(emphasis.state.to_string());
        }
    }

    fn open_unit(&mut self, list: usize, parent: Option<usize>) -> usize {
        let Index { units, lists, lines, .. } = &mut self.index;
        lists[list].units.push(units.len());
        units.push(Unit { lines: lines.len()..lines.len(), list, parent, is_footer: false });
        units.len() - 1
    }

    fn close_sections(&mut self, level: u8) {
        while let Some((_, unit)) = self.sections.pop_if(|(open, _)| *open >= level) {
            let Index { units, lists, lines, .. } = &mut self.index;
            units[unit].lines.end = lines.len();
            let list = &mut lists[units[unit].list];
            list.lines = units[list.units[0]].lines.start..lines.len();
        }
    }

    fn add_line(&mut self, line: &types::Line, within: Within) {
        let is_list_head = |span: &TextSpan| {
            span.words.is_empty()
                && matches!(&*span.parts, [Part::Control(head)] if matches!(&*head.role, "list" | "table"))
        };
        if line.spans.iter().all(is_list_head) {
            return;
        }
        let level = if let Some(Lead::Heading(level)) = line.lead { Some(level) } else { None };
        level.into_iter().for_each(|level| self.close_sections(level));
        let outer = self.sections.last().map(|(_, unit)| *unit);
        if let Some(level) = level {
            let lists = &mut self.index.lists;
            let list = *self.subsections.entry((outer, level)).or_insert_with(|| {
                lists.push(List::default());
                lists.len() - 1
            });
            let unit = self.open_unit(list, outer);
            self.sections.push((level, unit));
        }
        let table = within.list.filter(|list| self.index.lists[*list].is_table && line.lead == Some(Lead::Row));
        let start = self.index.cells.len();
        for (place, span) in line.spans.iter().enumerate() {
            let labels = table.map_or(&[][..], |table| &self.index.lists[table].columns);
            let is_counted = table.is_some() && (labels.is_empty() || labels.len() == line.spans.len());
            let column = span.cell.and_then(|cell| cell.column).or(is_counted.then_some(place));
            let label = column.map(|column| labels.get(column).map_or_else(|| digest((table, column)), digest));
            self.add_span(span, column, label);
        }
        let has_number = self.index.cells[start..].iter().any(|cell| cell.text.contains(|c: char| c.is_ascii_digit()));
        let has_control = line.controls().next().is_some();
        let has_text = line.spans.iter().flat_map(|span| &span.parts).any(|part| matches!(part, Part::Text(_)));
        let placed = Line {
            shape: if table.is_some() {
                digest(line.spans.len())
            } else {
                digest((level, has_control, has_text, has_number))
            },
            width: if table.is_some() { line.spans.len() } else { 0 },
            is_heading: level.is_some(),
            table,
            record: within.record,
            section: self.sections.last().map(|(_, unit)| *unit),
            above: within.above.or(outer.map(|unit| self.index.units[unit].lines.start)),
            ..Line::default()
        };
        self.end_line(start, placed);
    }

    fn add_span(&mut self, span: &TextSpan, column: Option<usize>, label: Option<u64>) {
        let mut cells: Vec<Cell> =
            span.words.split('\t').map(|text| Cell { text: text.into(), column, ..Cell::default() }).collect();
        for part in &span.parts {
            match part {
                Part::Control(control) => {
                    let holder = cells.iter().position(|cell| cell.text.contains(&control.name)).unwrap_or(0);
                    let cell = &mut cells[holder];
                    cell.names.push(canonical(&control.name));
                    cell.links.extend(control.url.clone());
                    cell.marks.extend(control.states.iter().map(ToString::to_string));
                    cell.marks.extend((!cell.text.contains(&control.name)).then(|| control.words().to_owned()));
                    let state = [(ElementState::Checked, true), (ElementState::Unchecked, false)];
                    cell.checked = state.iter().find(|(state, _)| control.is(*state)).map(|on| on.1).or(cell.checked);
                    self.offers.extend(control.options.clone());
                    let value = control.value.clone().filter(|_| !self.typed.contains(&control.r#ref));
                    cells.extend(value.map(|text| Cell { text, column, ..Cell::default() }));
                }
                Part::Image(name) | Part::Progress(name) => cells[0].marks.push(name.clone()),
                Part::Text(_) | Part::Note(_) => {}
            }
        }
        cells.into_iter().for_each(|cell| self.add_cell(cell, label));
    }

    fn end_line(&mut self, first_cell: usize, line: Line) {
        let Index { lines, cells, sheets, .. } = &mut self.index;
        lines.push(Line { cells: first_cell..cells.len(), sheet: sheets.len() - 1, ..line });
    }

    fn add_cell(&mut self, mut cell: Cell, label: Option<u64>) {
        static BARE_LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"https?://[^\s<>"]*[^\s<>".,;)]"#).unwrap());
        let (start, wording) = (self.index.words.len(), wording_of_value(&cell.text));
        let words: Vec<usize> = wording.split_whitespace().map(|word| self.word(word)).collect();
        for word in if words.is_empty() { vec![NO_WORD] } else { words } {
            self.index.positions[word].push(self.index.words.len());
            self.index.words.push(word);
            self.index.cell_of_word.push(self.index.cells.len());
        }
        (cell.words, cell.line) = (start..self.index.words.len(), self.index.lines.len());
        self.index.readings.entry(Key::text(&cell.text)).or_default().push(Hit { at: start, len: cell.words.len() });
        cell.links.extend(BARE_LINK.find_iter(&cell.text).map(|found| found.as_str().to_owned()));
        for (url, parsed) in cell.links.iter().filter_map(|url| Some((url, url::Url::parse(url).ok()?))) {
            for form in [url, &parsed[url::Position::BeforePath..], &parsed[url::Position::BeforeUsername..]] {
                self.index.readings.entry(Key::link(form)).or_default().push(Hit { at: start, len: 0 });
            }
        }
        if cell.words.clone().any(|at| self.index.is_number[self.index.words[at]]) {
            self.add_readings(&cell, Scope { column: label, sheet: self.index.sheets.len() });
        }
        self.index.cells.push(cell);
    }

    fn add_readings(&mut self, cell: &Cell, scope: Scope) {
        let text = in_ascii_digits(&cell.text);
        let numbers = readings(&text).into_iter().map(|found| {
            let notation = found.decimal.map(Notation::of_decimal_mark);
            // With nothing to go by, a comma before three digits groups them. A dot may do either.
            let is_default = notation == Some(Notation::DecimalPoint) && text[found.bytes.clone()].contains(',');
            (found.bytes, Key::number(found.value), notation, found.is_ambiguous.then_some(is_default))
        });
        let dates = dates_in(&text, &self.locale).into_iter();
        let dates = dates
            .map(|found| (found.bytes, Key::Date(found.date), found.notation, found.is_ambiguous.then_some(false)));
        let mut found: Vec<_> = numbers.chain(dates).collect();
        found.sort_by_key(|(bytes, ..)| bytes.start);
        let count = |text: &str| if text.is_empty() { 0 } else { canonical(text).split_whitespace().count() };
        let (mut passed, mut at) = (0, cell.words.start);
        for (bytes, key, notation, ambiguity) in found {
            at = (at + count(&text[passed..bytes.start])).min(cell.words.end - 1);
            passed = bytes.start;
            let is_all = bytes.len() == text.len();
            let len = if is_all { cell.words.len() } else { count(&text[bytes]).clamp(1, cell.words.end - at) };
            let hit = Hit { at, len };
            match (notation, ambiguity) {
                (Some(notation), Some(is_default)) => {
                    self.pending.push(Pending { key, hit, scope, notation, is_default })
                }
                _ => {
                    notation.into_iter().for_each(|notation| self.usage.count(scope, notation));
                    self.index.readings.entry(key).or_default().push(hit);
                }
            }
        }
    }
}

fn children_of(node: &Node) -> &[Node] {
    if let Node::Container(container) = node { &container.nodes } else { &[] }
}

/// None unless the node is a table's row.
fn cells_of(node: &Node) -> &[TextSpan] {
    match children_of(node) {
        [Node::Line(line)] if line.lead == Some(Lead::Row) => &line.spans,
        _ => &[],
    }
}
