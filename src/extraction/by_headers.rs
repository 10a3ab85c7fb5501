//! Reading a table whose headers are the schema's own fields, with no model.

use itertools::Itertools;
use serde_json::{Value, json};

use super::records::Records;
use crate::evidence::dates_in;
use crate::numbers::{in_ascii_digits, readings};
use crate::text::{bare_name, clip};
use crate::types::Locale;

fn is_a(schema: &Value, kind: &str) -> bool {
    let is_own =
        |own: &Value| own["type"] == kind || own["type"].as_array().is_some_and(|kinds| kinds.contains(&json!(kind)));
    is_own(schema) || schema["anyOf"].as_array().is_some_and(|branches| branches.iter().any(is_own))
}

/// Nothing unless the text can be read in just one way.
fn value_of(text: &str, schema: &Value, wants_date: bool, locale: &Locale) -> Option<Value> {
    if text.is_empty() {
        return Some(if is_a(schema, "string") && !is_a(schema, "null") && !wants_date {
            json!("")
        } else {
            Value::Null
        });
    }
    if wants_date {
        let mut dates: Vec<_> = dates_in(&in_ascii_digits(text), locale).into_iter().map(|found| found.date).collect();
        dates.dedup();
        return (dates.len() == 1).then(|| json!(dates[0].to_string()));
    }
    if is_a(schema, "string") {
        return Some(text.into());
    }
    // A word beside a number may be its scale, as in "3 Mio.".
    let mut found = if text.contains(char::is_alphabetic) { Vec::new() } else { readings(text) };
    found.retain(|one| {
        !one.is_ambiguous || locale.decimal_comma.is_none_or(|is_comma| is_comma == (one.decimal == Some(',')))
    });
    let number = Some(found.first()?.value)
        .filter(|_| found.len() == 1 && (is_a(schema, "number") || is_a(schema, "integer")))?;
    Some(if number.fract() == 0.0 && number.abs() < 9e15 { json!(number as i64) } else { json!(number) })
}

/// `item` is the schema of a row. The error says why the table needs a model.
pub fn rows_by_headers(records: &Records, item: &Value, locale: &Locale) -> Result<Vec<Value>, String> {
    let column_of = |field: &String| {
        let named = records.columns.iter().filter(|column| bare_name(column) == bare_name(field));
        named.exactly_one().map_err(|_| format!("no table with rows has just one column named {field:?}"))
    };
    let fields = item["properties"].as_object().filter(|fields| !fields.is_empty()).ok_or("its rows have no fields")?;
    let columns: Vec<&String> = fields.keys().map(column_of).try_collect()?;
    let row = |(at, record): (usize, &Value)| {
        let cell = |((field, schema), column): ((&String, &Value), &&String)| {
            let text = record["cells"][*column].as_str();
            let value = text.and_then(|text| value_of(text, schema, schema["format"] == "date", locale));
            value.map(|value| (field.clone(), value)).ok_or_else(|| {
                let text = clip(text.unwrap_or_default(), 80);
                format!("row {} has {text:?} under {column:?}, which is not clearly a value of its field", at + 1)
            })
        };
        fields.iter().zip(&columns).map(cell).try_collect().map(Value::Object)
    };
    records.all.iter().enumerate().map(row).collect()
}
