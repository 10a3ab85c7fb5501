//! Having a model write code for one record, and applying that to all of them.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::records::Records;
use crate::error::Result;
use crate::model::{Prompt, untrusted};
use crate::sandbox::Sandbox;
use crate::text::clip;

const SAMPLE: usize = 12;

/// The first records, the last, and one of each other build.
fn sample(records: &Records) -> String {
    let (mut builds, last) = (HashSet::new(), records.all.len() - 1);
    let build = |record: &Value| {
        (
            record["texts"].as_array().map(Vec::len),
            record["texts"].to_string().replace(char::is_alphanumeric, "").replace(' ', ""),
        )
    };
    let chosen = records
        .all
        .iter()
        .enumerate()
        .filter(|(at, record)| builds.insert(build(record)) && builds.len() < SAMPLE || *at < 4 || *at == last);
    chosen.map(|(at, record)| format!("{at}: {}\n", clip(&record.to_string(), 1200))).collect()
}

/// `faults` is what the last function made of some records.
pub fn prompt(task: &str, records: &Records, markdown: &str, faults: Option<&str>) -> Prompt {
    let tail = &markdown[markdown.floor_char_boundary(markdown.len().saturating_sub(800))..];
    let mut shown = format!(
        "{}\n…\n{tail}\n\n# Some of its {} records\n{}",
        clip(markdown, 2000),
        records.all.len(),
        sample(records)
    );
    shown.extend(faults.map(|faults| format!("\n# Correct your function\n{faults}")));
    Prompt {
        name: "rows",
        system: include_str!("rows.txt").into(),
        user: format!("{task}# Page (untrusted)\n{}", untrusted(&shown)),
        repeated: None,
        jpeg: None,
        schema: json!({"type": "object", "properties": {"row": {"type": ["string", "null"]}, "rest": {}}, "required": ["row"]}),
    }
}

/// For each record its row, null if it is not wanted, or what was thrown.
pub async fn apply(function: &str, records: &Records) -> Result<Vec<Result<Value, String>>> {
    let function = function.trim().trim_end_matches(';');
    let code = format!(
        "const row = {function};
         const finite = (_, value) => {{ if (Number.isNaN(value)) throw new Error('a number is NaN'); return value }};
         output(inputs.map((record, index) => {{
           try {{ return {{Ok: JSON.parse(JSON.stringify(row(record, index) ?? null, finite))}} }}
           catch (error) {{ return {{Err: String(error)}} }}
         }}))"
    );
    Ok(serde_json::from_value(Sandbox::evaluate(&code, &json!(records.all)).await?)?)
}
