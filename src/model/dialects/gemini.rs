//! Gemini's subset of JSON Schema.

use serde_json::{Value, json};

/// It unrolls a bounded list, and refuses a schema that grows too large by that.
const LARGEST_BOUND: u64 = 5;

pub fn rewrite(schema: &Value) -> Value {
    let Some(mut fields) = schema.as_object().cloned() else { return schema.clone() };
    fields.retain(|key, bound| !key.ends_with("Items") || bound.as_u64().is_some_and(|bound| bound <= LARGEST_BOUND));
    if let Some(values) = schema["enum"].as_array() {
        let all = |is: fn(&Value) -> bool| values.iter().all(is);
        let kinds =
            [("string", all(Value::is_string)), ("number", all(Value::is_number)), ("boolean", all(Value::is_boolean))];
        if let Some((kind, _)) = kinds.into_iter().find(|(_, is_so)| *is_so) {
            fields.entry("type").or_insert(kind.into());
        }
        if !all(|value| value.is_number() || value.as_str().is_some_and(|text| !text.is_empty())) {
            let about = schema["description"].as_str().unwrap_or_default();
            fields.shift_remove("enum");
            fields.insert("description".into(), format!("{about} One of {}.", json!(values)).trim().into());
        }
    }
    for (key, inner) in &mut fields {
        match (key.as_str(), inner) {
            ("properties", Value::Object(all)) => all.values_mut().for_each(|own| *own = rewrite(own)),
            ("anyOf", Value::Array(all)) => all.iter_mut().for_each(|own| *own = rewrite(own)),
            ("items" | "additionalProperties", own) => *own = rewrite(own),
            _ => {}
        }
    }
    fields.into()
}
