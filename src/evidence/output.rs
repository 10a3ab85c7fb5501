//! An output taken apart into its lists of rows, and the values that are in no list.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::index::{Hit, Index, Probe};
use crate::json::pointer_step;
use crate::types::FieldLabel;
use crate::words::canonical;

pub struct Leaf<'a> {
    pub pointer: String,
    /// Which of its list's fields it is.
    pub field: usize,
    pub value: &'a Value,
    pub probe: Probe<'a>,
    /// Whether it is one of several values of its field in its row.
    pub is_repeated: bool,
    /// Where it is shown, once that is known.
    pub hit: Option<Hit>,
}

impl Leaf<'_> {
    /// Whether it is a value that a page would have to spell out.
    pub fn is_spelled(&self) -> bool {
        self.value.is_number() || self.value.as_str().is_some_and(|text| !text.trim().is_empty())
    }
}

#[derive(Default)]
pub struct Row<'a> {
    pub pointer: String,
    pub leaves: Vec<Leaf<'a>>,
    /// The pointer of the row that its list is in.
    pub parent: Option<String>,
}

/// What a page would call a field.
pub struct Label {
    pub words: String,
    /// Whether the model said so. Otherwise it is only the field's own name.
    pub is_declared: bool,
}

impl Label {
    pub fn of(field: &str, declared: &[FieldLabel]) -> Self {
        let name = field.rsplit('/').next().unwrap_or_default();
        if let Some(found) = declared.iter().find(|found| found.field.rsplit(['/', '.']).next() == Some(name)) {
            return Self { words: canonical(&found.label), is_declared: true };
        }
        let mut previous = ' ';
        let letters = name.chars().flat_map(|letter| {
            let begins_word = letter.is_uppercase() && previous.is_lowercase();
            previous = letter;
            begins_word.then_some(' ').into_iter().chain([letter])
        });
        Self { words: canonical(&letters.collect::<String>()), is_declared: false }
    }
}

#[derive(Default)]
pub struct Table<'a> {
    /// As pointers within a row.
    pub fields: IndexSet<String>,
    pub labels: Vec<Label>,
    pub rows: Vec<Row<'a>>,
}

impl Table<'_> {
    pub fn label_fields(&mut self, declared: &[FieldLabel]) {
        self.labels = self.fields.iter().map(|field| Label::of(field, declared)).collect();
    }
}

pub struct Output<'a> {
    /// It has one row.
    pub single: Table<'a>,
    /// By their pointers, with `*` for a row's number. Like lists in the rows of another are one.
    pub lists: IndexMap<String, Table<'a>>,
    index: &'a Index,
}

/// Where a walk is.
#[derive(Clone, Copy)]
struct Place<'a> {
    list: Option<usize>,
    pointer: &'a str,
    field: &'a str,
    is_repeated: bool,
}

impl<'a> Output<'a> {
    pub fn of(value: &'a Value, index: &'a Index) -> Self {
        let single = Table { rows: vec![Row::default()], ..Table::default() };
        let mut output = Self { single, lists: IndexMap::new(), index };
        output.add(value, Place { list: None, pointer: "", field: "", is_repeated: false });
        output
    }

    fn add(&mut self, value: &'a Value, place: Place<'_>) {
        let Place { list, pointer, field, is_repeated } = place;
        match value {
            Value::Object(fields) => {
                for (key, value) in fields {
                    let [pointer, field] = &[pointer, field].map(|start| start.to_owned() + &pointer_step(key));
                    self.add(value, Place { pointer, field, ..place });
                }
            }
            Value::Array(items) if list.is_none() || items.iter().any(Value::is_object) => {
                let outer = list.and_then(|list| self.lists.get_index(list));
                let name = outer.map_or(field.into(), |(name, _)| format!("{name}/*{field}"));
                let parent = outer.and_then(|(_, table)| table.rows.last()).map(|row| row.pointer.clone());
                let list = self.lists.entry(name);
                let number = list.index();
                list.or_default();
                for (at, item) in items.iter().enumerate() {
                    let pointer = format!("{pointer}/{at}");
                    let width = self.lists[number].rows.last().map_or(0, |row| row.leaves.len());
                    self.lists[number].rows.push(Row {
                        pointer: pointer.clone(),
                        leaves: Vec::with_capacity(width),
                        parent: parent.clone(),
                    });
                    self.add(item, Place { list: Some(number), pointer: &pointer, field: "", is_repeated: false });
                }
            }
            Value::Array(items) => {
                for (at, item) in items.iter().enumerate() {
                    // A row that is an array has a field for each place.
                    let own = if field.is_empty() { format!("/{at}") } else { field.into() };
                    let pointer = &format!("{pointer}/{at}");
                    self.add(item, Place { pointer, field: &own, is_repeated: !field.is_empty(), ..place });
                }
            }
            _ => {
                let table = list.map_or(&mut self.single, |list| &mut self.lists[list]);
                let field =
                    table.fields.get_index_of(field).unwrap_or_else(|| table.fields.insert_full(field.into()).0);
                let leaf = Leaf {
                    pointer: pointer.into(),
                    field,
                    value,
                    probe: self.index.probe(value),
                    is_repeated,
                    hit: None,
                };
                table
                    .rows
                    .last_mut()
                    .into_iter()
                    .next()
                    .map(|row| &mut row.leaves)
                    .expect("a row was begun")
                    .push(leaf);
            }
        }
    }
}
