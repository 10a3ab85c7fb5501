//! OpenAI's strict subset of JSON Schema.

use serde_json::{Map, Value, json};

const DEEPEST: usize = 10;
const KEPT: [&str; 8] = ["type", "enum", "description", "minimum", "maximum", "minItems", "maxItems", "const"];

/// The schema with every property required and the optional ones nullable; `None` if strict mode cannot say it.
pub fn rewrite(schema: &Value) -> Option<Value> {
    rewrite_at(schema, 0)
}

fn rewrite_at(schema: &Value, depth: usize) -> Option<Value> {
    let source = schema.as_object().filter(|_| depth <= DEEPEST)?;
    if let Some(Value::Array(branches)) = source.get("anyOf") {
        let branches: Option<Vec<_>> = distinct(branches).iter().map(|branch| rewrite_at(branch, depth)).collect();
        return (!source.contains_key("properties")).then_some(json!({"anyOf": branches?}));
    }
    let mut strict: Map<_, _> = source.clone().into_iter().filter(|(key, _)| KEPT.contains(&&**key)).collect();
    if !strict.contains_key("type") {
        let all_text = source.get("enum")?.as_array()?.iter().all(Value::is_string);
        strict.insert("type".into(), all_text.then_some("string")?.into());
    }
    let allows =
        |name: &str| schema["type"] == name || schema["type"].as_array().is_some_and(|all| all.contains(&name.into()));
    if allows("array") {
        strict.insert("items".into(), rewrite_at(source.get("items")?, depth + 1)?);
    }
    if allows("object") {
        let closed = source.get("additionalProperties").is_none_or(|others| *others == false);
        let mut properties = Map::new();
        for (name, property) in source.get("properties").filter(|_| closed)?.as_object()? {
            let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let property = rewrite_at(property, depth + 1)?;
            properties.insert(name.clone(), if required { property } else { nullable(property) });
        }
        strict.insert("required".into(), properties.keys().cloned().collect());
        strict.insert("properties".into(), properties.into());
        strict.insert("additionalProperties".into(), false.into());
    }
    Some(strict.into())
}

/// Objects whose first properties are alike are refused as branches of one choice, so each such group becomes one.
fn distinct(branches: &[Value]) -> Vec<Value> {
    let start = |branch: &Value| {
        let (name, property) = branch["properties"].as_object()?.iter().next()?;
        Some((name.clone(), property["enum"].clone()))
    };
    let mut kept: Vec<Value> = Vec::new();
    for branch in branches {
        match kept.iter_mut().find(|earlier| start(earlier).is_some() && start(earlier) == start(branch)) {
            Some(earlier) => merge(earlier, branch),
            None => kept.push(branch.clone()),
        }
    }
    kept
}

/// Makes the object `into` allow what `other` does too.
fn merge(into: &mut Value, other: &Value) {
    for (name, theirs) in other["properties"].as_object().into_iter().flatten() {
        let ours = &mut into["properties"][name];
        let choices = |own: &Value| own["anyOf"].as_array().cloned().unwrap_or_else(|| vec![own.clone()]);
        if ours.is_null() {
            *ours = theirs.clone();
        } else if ours != theirs {
            *ours = json!({"anyOf": ([choices(ours), choices(theirs)].concat())});
        }
    }
    let in_both = |name: &&Value| other["required"].as_array().is_some_and(|theirs| theirs.contains(name));
    into["required"] = into["required"].as_array().into_iter().flatten().filter(in_both).cloned().collect();
    if let Some(open) = other.get("additionalProperties").filter(|others| **others != false) {
        into["additionalProperties"] = open.clone();
    }
}

fn nullable(mut schema: Value) -> Value {
    if schema["type"].is_string() && schema["type"] != "null" && schema.get("enum").or(schema.get("const")).is_none() {
        schema["type"] = json!([schema["type"], "null"]);
        return schema;
    }
    json!({"anyOf": [schema, {"type": "null"}]})
}
