//! Reading a table whose headers are the schema's own fields, with no model.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Map, Value, json};

use super::records::Records;
use crate::evidence::{Notation, Scope, Usage, dates_in};
use crate::numbers::{in_ascii_digits, readings};
use crate::text::{bare_name, clip};
use crate::types::Locale;

/// From here on, whole numbers may be rounded on their way through JSON.
const INEXACT: f64 = 1e15;

static UNIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\p{Sc}%]").unwrap());
static OTHER_SIGN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^\d\s\p{Sc}%.,'’，．٬٫+()\-−–]|\d\s*\+").unwrap());

fn is_a(schema: &Value, kind: &str) -> bool {
    let is_own =
        |own: &Value| own["type"] == kind || own["type"].as_array().is_some_and(|kinds| kinds.contains(&json!(kind)));
    is_own(schema) || schema["anyOf"].as_array().is_some_and(|branches| branches.iter().any(is_own))
}

/// One way to read a cell.
struct Reading {
    value: Value,
    notation: Option<Notation>,
    /// Whether another notation gives another value.
    is_ambiguous: bool,
}

fn readings_of(text: &str, schema: &Value, locale: &Locale) -> Vec<Reading> {
    let plain = |value| vec![Reading { value, notation: None, is_ambiguous: false }];
    let wants_date = schema["format"] == "date";
    match text {
        "" if is_a(schema, "string") && !is_a(schema, "null") && !wants_date => plain(json!("")),
        "" => plain(Value::Null),
        _ if wants_date => {
            let dates =
                dates_in(&in_ascii_digits(text), locale).into_iter().dedup_by(|one, other| one.date == other.date);
            dates
                .map(|one| Reading { value: json!(one.date), notation: one.notation, is_ambiguous: one.is_ambiguous })
                .collect()
        }
        _ if is_a(schema, "string") => plain(text.into()),
        // Anything else beside a number may change what it means, as in "3 Mio." and "<0.5".
        _ if OTHER_SIGN.is_match(text) || !is_a(schema, "number") && !is_a(schema, "integer") => Vec::new(),
        _ => readings(text)
            .into_iter()
            .filter(|one| one.value.abs() < INEXACT)
            .map(|one| Reading {
                value: if one.value.fract() == 0.0 { json!(one.value as i64) } else { json!(one.value) },
                notation: one.decimal.map(Notation::of_decimal_mark),
                is_ambiguous: one.is_ambiguous,
            })
            .collect(),
    }
}

/// The table's column for each field.
fn columns_for<'a>(table: &'a Records, fields: &Map<String, Value>) -> Result<Vec<&'a String>, String> {
    let column_of = |field: &String| {
        let named = table.columns.iter().filter(|column| bare_name(column) == bare_name(field));
        named.exactly_one().map_err(|_| format!("its main list does not have just one column named {field:?}"))
    };
    fields.keys().map(column_of).collect()
}

/// The rows of the main table, and of each other that has the same fields. `item` is the schema of a row. The error says
/// why a model is needed.
pub fn rows_by_headers(lists: &[Records], item: &Value, locale: &Locale) -> Result<Vec<Value>, String> {
    let fields = item["properties"].as_object().filter(|fields| !fields.is_empty()).ok_or("its rows have no fields")?;
    // A small table beside a larger list of things may not be what is meant.
    let rivals = lists.iter().filter(|list| fields.len() < 2 || list.has_fields());
    columns_for(rivals.max_by_key(|list| list.weight()).ok_or("it has no table")?, fields)?;
    let tables: Vec<_> = lists.iter().filter_map(|list| Some((list, columns_for(list, fields).ok()?))).collect();
    for (at, (field, _)) in fields.iter().enumerate().filter(|(_, (_, schema))| !is_a(schema, "string")) {
        let texts = tables.iter().flat_map(|(table, columns)| {
            let cells = table.all.iter().filter_map(move |record| record["cells"][columns[at]].as_str());
            cells.chain([columns[at].as_str()])
        });
        if !texts.flat_map(|text| UNIT.find(text)).map(|unit| unit.as_str()).all_equal() {
            return Err(format!("the numbers of {field:?} have different units"));
        }
    }
    tables.iter().map(|(table, _)| rows_of(table, fields, locale)).flatten_ok().collect()
}

/// A value that can be read in two ways takes the notation that the other values show, or else the page's language.
fn rows_of<'a>(records: &'a Records, fields: &'a Map<String, Value>, locale: &Locale) -> Result<Vec<Value>, String> {
    let columns = columns_for(records, fields)?;
    let text_of = |record: &'a Value, column: usize| record["cells"][columns[column]].as_str();
    let read =
        |record, column, schema| text_of(record, column).map_or(Vec::new(), |text| readings_of(text, schema, locale));
    let scope = |column: usize| Scope { column: Some(column as u64), sheet: 0 };
    let mut usage = Usage::default();
    for (record, (column, schema)) in records.all.iter().cartesian_product(fields.values().enumerate()) {
        let clear = read(record, column, schema).into_iter().filter(|one| !one.is_ambiguous);
        clear.filter_map(|one| one.notation).for_each(|notation| usage.count(scope(column), notation));
    }
    let row = |(at, record): (usize, &'a Value)| {
        let cell = |(column, (field, schema)): (usize, (&String, &'a Value))| {
            let is_possible = |one: &Reading| {
                let notation = one.notation.filter(|_| one.is_ambiguous);
                notation.is_none_or(|notation| usage.follows(scope(column), notation, locale) != Some(false))
            };
            let only = read(record, column, schema).into_iter().filter(is_possible).exactly_one();
            only.map(|one| (field.clone(), one.value)).map_err(|_| {
                let (text, column) = (clip(text_of(record, column).unwrap_or_default(), 80), columns[column]);
                format!("row {} has {text:?} under {column:?}, which is not clearly a value of its field", at + 1)
            })
        };
        fields.iter().enumerate().map(cell).try_collect().map(Value::Object)
    };
    records.all.iter().enumerate().map(row).collect()
}
