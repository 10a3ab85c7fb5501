//! Reading a table whose headers are the schema's own fields, with no model.

use itertools::Itertools;
use serde_json::{Value, json};

use super::records::Records;
use crate::evidence::{Notation, Scope, Usage, dates_in};
use crate::numbers::{in_ascii_digits, readings};
use crate::text::{bare_name, clip};
use crate::types::Locale;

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
        // A word beside a number may be its scale, as in "3 Mio.".
        _ if text.contains(char::is_alphabetic) || !is_a(schema, "number") && !is_a(schema, "integer") => Vec::new(),
        _ => readings(text)
            .into_iter()
            .map(|one| Reading {
                value: if one.value.fract() == 0.0 && one.value.abs() < 9e15 {
                    json!(one.value as i64)
                } else {
                    json!(one.value)
                },
                notation: one.decimal.map(Notation::of_decimal_mark),
                is_ambiguous: one.is_ambiguous,
            })
            .collect(),
    }
}

/// `item` is the schema of a row. The error says why the table needs a model.
///
/// A value that can be read in two ways takes the notation that the other values show, or else the page's language.
pub fn rows_by_headers<'a>(records: &'a Records, item: &'a Value, locale: &Locale) -> Result<Vec<Value>, String> {
    let column_of = |field: &String| {
        let named = records.columns.iter().filter(|column| bare_name(column) == bare_name(field));
        named.exactly_one().map_err(|_| format!("no table with rows has just one column named {field:?}"))
    };
    let fields = item["properties"].as_object().filter(|fields| !fields.is_empty()).ok_or("its rows have no fields")?;
    let columns: Vec<&String> = fields.keys().map(column_of).try_collect()?;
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
