//! How one output differs from another, and one version of a program from another.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::program::Program;
use crate::error::Result;
use crate::json::pointer_step;

/// A value that changed, or a row of the list at `pointer` that came or went.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Change {
    pub pointer: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// The rows of `rows` that `others` lack.
fn lacking<'a>(rows: &'a [Value], others: &'a [Value]) -> impl Iterator<Item = &'a Value> {
    let mut counts = HashMap::new();
    others.iter().for_each(|row| *counts.entry(row).or_insert(0) += 1);
    rows.iter().filter(move |row| *counts.entry(row).and_modify(|count| *count -= 1).or_insert(-1) < 0)
}

/// The order of rows does not count.
pub fn changes(pointer: &str, before: &Value, after: &Value) -> Vec<Change> {
    let change = |before: Option<&Value>, after: Option<&Value>| Change {
        pointer: pointer.into(),
        before: before.cloned(),
        after: after.cloned(),
    };
    match (before, after) {
        (Value::Array(old), Value::Array(new)) => {
            let gone = lacking(old, new).map(|row| change(Some(row), None));
            gone.chain(lacking(new, old).map(|row| change(None, Some(row)))).collect()
        }
        (Value::Object(old), Value::Object(new)) => {
            let keys = old.keys().chain(new.keys().filter(|key| !old.contains_key(*key)));
            keys.flat_map(|key| changes(&(pointer.to_owned() + &pointer_step(key)), &before[key], &after[key]))
                .collect()
        }
        _ => (before != after).then(|| change(Some(before), Some(after))).into_iter().collect(),
    }
}

/// As a unified diff of their JSON, in which code has its own lines.
pub fn program_diff([(from, old), (to, new)]: [(i32, &Program); 2]) -> Result<String> {
    let text =
        |program| Ok::<_, crate::error::Error>(serde_json::to_string_pretty(program)?.replace("\\n", "\n") + "\n");
    let (old, new) = (text(old)?, text(new)?);
    let diff = similar::TextDiff::from_lines(&old, &new);
    Ok(diff.unified_diff().header(&format!("version {from}"), &format!("version {to}")).to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn rows_count_by_number_and_not_by_order() {
        assert_eq!(changes("", &json!([1, 2, 2]), &json!([2, 1, 2])), []);
        let found = changes("", &json!({"rows": [1, 2, 2], "sum": 5}), &json!({"rows": [2, 1, 3], "sum": 6}));
        let expected = json!([["/rows", 2, null], ["/rows", null, 3], ["/sum", 5, 6]]);
        assert_eq!(found.iter().map(|one| json!([one.pointer, one.before, one.after])).collect::<Value>(), expected);
    }
}
