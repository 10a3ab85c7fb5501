//! A batch's inputs from a file of CSV or JSON Lines, and its results as CSV.

use indexmap::IndexSet;
use serde_json::Value;

use super::inputs::GivenInputs;
use super::program::Program;
use crate::error::{Error, Result};
use crate::text::{bare_name, csv_header, csv_line};

fn input_named<'a>(header: &str, program: &'a Program) -> Option<&'a String> {
    let mut names = program.parameters.keys();
    names
        .clone()
        .find(|name| *name == header.trim())
        .or_else(|| names.find(|name| bare_name(name) == bare_name(header)))
}

fn from_csv(text: &str, program: &Program) -> Result<Vec<GivenInputs>> {
    let mut reader = crate::text::csv_reader(text, true);
    let invalid = |why: csv::Error| Error::invalid(format!("the CSV cannot be read: {why}"));
    let mut names: Vec<Option<&String>> = Vec::new();
    let headers = reader.headers().map_err(invalid)?.clone();
    // With every input named, another column is a remark and no misspelling.
    let is_whole =
        program.parameters.keys().all(|own| headers.iter().any(|header| input_named(header, program) == Some(own)));
    let is_remark = |at: usize| {
        is_whole && !program.parameters.is_empty() && headers.get(at).is_some_and(|header| !header.trim().is_empty())
    };
    for (at, header) in headers.iter().enumerate() {
        let name = input_named(header, program);
        if !header.trim().is_empty() && if name.is_some() { names.contains(&name) } else { !is_remark(at) } {
            let known = program.parameters.keys().cloned().collect::<Vec<_>>().join(", ");
            return Err(Error::invalid(format!(
                "the first line must name each of [{known}] at most once, and has {header:?}"
            )));
        }
        names.push(name);
    }
    let mut rows = Vec::new();
    for record in reader.records() {
        let (record, mut row) = (record.map_err(invalid)?, GivenInputs::new());
        for (at, cell) in record.iter().enumerate() {
            match names.get(at).copied().flatten() {
                Some(name) => drop(row.insert(name.clone(), cell.trim().into())),
                None if cell.trim().is_empty() || is_remark(at) => {}
                None => {
                    return Err(Error::invalid(format!(
                        "row {} has {cell:?} under no column; quote a value that has the separator",
                        rows.len() + 1
                    )));
                }
            }
        }
        rows.extend(record.iter().any(|cell| !cell.trim().is_empty()).then_some(row));
    }
    Ok(rows)
}

/// JSON Lines, a JSON list or CSV, told apart by how the text begins.
pub fn read_table(text: &str, program: &Program) -> Result<Vec<GivenInputs>> {
    if !text.trim_start().starts_with(['{', '[']) {
        return from_csv(text, program);
    }
    let values = serde_json::Deserializer::from_str(text).into_iter::<Value>().collect::<Result<Vec<_>, _>>();
    let values = values.map_err(|why| Error::invalid(format!("the JSON cannot be read: {why}")))?;
    let rows = values.into_iter().flat_map(|value| if let Value::Array(rows) = value { rows } else { vec![value] });
    let inputs = |(at, row): (usize, Value)| {
        crate::json::parse(&row.to_string())
            .map_err(|why| Error::invalid(format!("row {} is not an object of inputs: {why}", at + 1)))
    };
    rows.enumerate().map(inputs).collect()
}

/// The longest list in an output, or else the output itself, as objects.
pub fn rows_of(output: &Value) -> Vec<Value> {
    fn longest(value: &Value) -> Option<&Vec<Value>> {
        value.as_array().or_else(|| value.as_object()?.values().filter_map(longest).max_by_key(|list| list.len()))
    }
    let rows = longest(output).map_or(std::slice::from_ref(output), Vec::as_slice);
    rows.iter().map(|row| if row.is_object() { row.clone() } else { serde_json::json!({"value": row}) }).collect()
}

/// Objects as lines. One that is a field of another gives a column for each of its own fields.
pub fn write_csv(rows: &[Value]) -> Result<Vec<u8>> {
    let flat = |row: &Value| -> GivenInputs {
        let spread = |(key, field): (&String, &Value)| match field {
            Value::Object(inner) => {
                inner.iter().map(|(name, value)| (format!("{key}.{name}"), value.clone())).collect()
            }
            _ => vec![(key.clone(), field.clone())],
        };
        row.as_object().into_iter().flatten().flat_map(spread).filter(|(_, value)| !value.is_null()).collect()
    };
    let rows: Vec<GivenInputs> = rows.iter().map(flat).collect();
    let columns: IndexSet<&String> = rows.iter().flat_map(|row| row.keys()).collect();
    let mut file = csv_header(columns.iter().map(|name| name.as_str()))?;
    for row in &rows {
        file.extend(csv_line(columns.iter().map(|column| row.get(*column).unwrap_or(&Value::Null)))?);
    }
    Ok(file)
}
