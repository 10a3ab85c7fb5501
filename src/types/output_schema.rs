//! The caller's schema: the judge of every output, and the source of the simpler one that a model is given.

use jsonschema::Validator;
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::json::{place_at, pointer_step};
use crate::text::clip;

const LARGEST_SCHEMA: usize = 100_000;
const MOST_NODES: usize = 2000;
/// How often a definition is written out inside itself before anything is allowed in its place.
const RECURSIONS: usize = 2;
const COPIED: [&str; 8] = ["type", "enum", "description", "required", "minimum", "maximum", "minItems", "maxItems"];

/// The keywords of which a schema needs one to say anything of a value.
const CONSTRAINTS: &str = "type properties items prefixItems required enum const $ref anyOf oneOf allOf not if \
    additionalProperties patternProperties minItems maxItems minimum maximum minLength maxLength pattern";

pub struct OutputSchema {
    pub original: Value,
    /// With no references, and only keywords that every provider takes. It allows at least what the original does.
    pub simplified: Value,
    validator: Validator,
}

struct Simplifier<'a> {
    root: &'a Value,
    open: Vec<&'a str>,
    nodes: usize,
}

impl<'a> Simplifier<'a> {
    fn simplify(&mut self, schema: &'a Value) -> Map<String, Value> {
        self.nodes += 1;
        let Some(source) = schema.as_object().filter(|_| self.nodes < MOST_NODES && self.open.len() < 20) else {
            return Map::new();
        };
        let mut simple: Map<_, _> = source
            .iter()
            .filter(|(key, _)| COPIED.contains(&&***key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        simple.extend(source.get("const").map(|only| ("enum".into(), json!([only]))));
        if let Some(Value::Object(properties)) = source.get("properties") {
            let properties = properties.iter().map(|(name, property)| (name.clone(), self.simplify(property).into()));
            simple.insert("properties".into(), Value::Object(properties.collect()));
        }
        let others = match source.get("additionalProperties") {
            _ if source.contains_key("patternProperties") => Some(true.into()),
            Some(schema @ Value::Object(_)) => Some(self.simplify(schema).into()),
            others => others.filter(|allowed| **allowed == true).cloned(),
        };
        simple.extend(others.map(|others| ("additionalProperties".into(), others)));
        if let Some(items) =
            source.get("items").filter(|items| items.is_object() && !source.contains_key("prefixItems"))
        {
            simple.insert("items".into(), self.simplify(items).into());
        }
        let branches = source.get("anyOf").or(source.get("oneOf")).and_then(Value::as_array);
        if let Some(branches) = branches.filter(|_| !source.contains_key("properties")) {
            simple.insert("anyOf".into(), branches.iter().map(|branch| Value::Object(self.simplify(branch))).collect());
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            merge(&mut simple, self.simplify(part));
        }
        let reference =
            schema["$ref"].as_str().filter(|name| self.open.iter().filter(|open| *open == name).count() < RECURSIONS);
        if let Some((name, target)) =
            reference.and_then(|name| Some((name, self.root.pointer(name.strip_prefix('#')?)?)))
        {
            self.open.push(name);
            merge(&mut simple, self.simplify(target));
            self.open.pop();
        }
        simple
    }
}

fn merge(into: &mut Map<String, Value>, more: Map<String, Value>) {
    for (key, value) in more {
        match (key.as_str(), into.get_mut(&key), value) {
            ("properties", Some(Value::Object(own)), Value::Object(more)) => own.extend(more),
            ("required", Some(Value::Array(own)), Value::Array(more)) => own.extend(more),
            (_, Some(_), _) => {}
            (_, None, value) => drop(into.insert(key, value)),
        }
    }
}

fn lists_in(schema: &Value, pointer: &str, found: &mut Vec<(String, Value)>) {
    if schema["type"] == "array" || schema.get("items").is_some() {
        return found.push((pointer.into(), schema.get("items").cloned().unwrap_or(json!({}))));
    }
    for branch in schema["anyOf"].as_array().into_iter().flatten() {
        lists_in(branch, pointer, found);
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        lists_in(property, &(pointer.to_owned() + &pointer_step(name)), found);
    }
}

/// Strict modes write null for a field that they mean to leave out. Removes the nulls that `schema` has no room for.
fn drop_unwanted_nulls(value: &mut Value, schema: &Value) {
    let branches: Vec<&Value> = schema["anyOf"].as_array().map_or(vec![schema], |all| all.iter().collect());
    let takes_null = |schema: &Value| jsonschema::is_valid(schema, &Value::Null);
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            let Some(own) = branches.iter().find_map(|branch| branch["properties"].get(name)) else { return true };
            drop_unwanted_nulls(field, own);
            !field.is_null() || takes_null(own)
        }),
        Value::Array(items) => {
            let own = branches.iter().find_map(|branch| branch.get("items")).unwrap_or(&Value::Null);
            items.iter_mut().for_each(|item| drop_unwanted_nulls(item, own));
        }
        _ => {}
    }
}

impl OutputSchema {
    /// Nothing is ever fetched: a reference to a URL or a file is an error.
    pub fn compile(schema: &Value) -> Result<Self> {
        let invalid = |why: &str| Error::invalid(format!("`response_format` {why}"));
        if schema.to_string().len() > LARGEST_SCHEMA {
            return Err(invalid("is larger than 100 kB"));
        }
        if schema["type"] == "json_schema" || schema.get("schema").is_some() && schema.get("type").is_none() {
            return Err(invalid("must be a bare JSON Schema, without a wrapper around it"));
        }
        let checks_nothing = |fields: &Map<String, Value>| {
            !fields.is_empty() && !fields.keys().any(|key| CONSTRAINTS.split(' ').any(|own| own == key))
        };
        if schema.as_object().is_some_and(checks_nothing) {
            return Err(invalid(
                r#"checks nothing, since it has no `type` or `properties`. Write a JSON Schema, such as {"type": "object", "properties": {"price": {"type": "number"}}}"#,
            ));
        }
        // Pages give times with no zone, and addresses with letters of any script.
        let is_moment = |text: &str| text.len() > 10 && speedate::DateTime::parse_str_rfc3339(text).is_ok();
        let options = jsonschema::options()
            .with_format("date-time", is_moment)
            .with_format("uri", |text: &str| url::Url::parse(text).is_ok());
        let validator = options.offline().should_validate_formats(true).build(schema).map_err(|why| {
            invalid(&format!(
                "is not a valid JSON Schema at {:?}: {}",
                why.instance_path().to_string(),
                clip(&why.to_string(), 400)
            ))
        })?;
        let simplified = Simplifier { root: schema, open: Vec::new(), nodes: 0 }.simplify(schema).into();
        Ok(Self { original: schema.clone(), simplified, validator })
    }

    /// The output if it is valid, or the first few things wrong with it, each with its path.
    pub fn accept(&self, mut output: Value) -> Result<Value, String> {
        if self.validator.is_valid(&output) {
            return Ok(output);
        }
        if let Some(inner @ (Value::Object(_) | Value::Array(_))) =
            output.as_str().and_then(|text| crate::json::parse(text).ok())
        {
            output = inner;
        }
        drop_unwanted_nulls(&mut output, &self.simplified);
        self.faults_under("", &output).map(|()| output)
    }

    /// Rows are judged by the caller's own schema as they come, since they cannot be taken back.
    pub fn accept_rows(&self, list: &str, rows: &[Value]) -> Result<(), String> {
        let mut output = Value::Null;
        *place_at(&mut output, list) = rows.into();
        self.faults_under(&format!("{list}/"), &output)
    }

    /// What is wrong with one row of a list, apart from nulls that stand for nothing.
    pub fn fault_of_row(&self, list: &str, row: &Value) -> Option<String> {
        let mut output = Value::Null;
        *place_at(&mut output, list) = json!([row]);
        drop_unwanted_nulls(&mut output, &self.simplified);
        self.faults_under(&format!("{list}/"), &output)
            .err()
            .map(|why| why.replacen(&format!("{list}/0"), "the row", 1))
    }

    fn faults_under(&self, prefix: &str, output: &Value) -> Result<(), String> {
        let describe = |error: jsonschema::ValidationError| {
            let path = error.instance_path().to_string();
            let fault = clip(&error.masked_with(clip(&error.instance().to_string(), 80)).to_string(), 300);
            path.starts_with(prefix).then(|| format!("at {}: {fault}", if path.is_empty() { "the top" } else { &path }))
        };
        let faults: Vec<String> = self.validator.iter_errors(output).filter_map(describe).take(3).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
    }

    /// The caller's own schema of a row of the list at `pointer`, with its formats.
    pub fn row_schema(&self, pointer: &str) -> &Value {
        let resolved = |schema| self.resolved(schema);
        let list = pointer
            .split('/')
            .skip(1)
            .fold(resolved(&self.original), |outer, name| resolved(&outer["properties"][name]));
        resolved(&list["items"])
    }

    fn resolved<'a>(&'a self, schema: &'a Value) -> &'a Value {
        schema["$ref"].as_str().and_then(|name| self.original.pointer(name.strip_prefix('#')?)).unwrap_or(schema)
    }

    /// The lists that rows can be gathered into: each one's JSON pointer and the schema of its items.
    pub fn lists(&self) -> Vec<(String, Value)> {
        let mut found = Vec::new();
        lists_in(&self.simplified, "", &mut found);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_simplified_schema_has_no_references_and_allows_what_the_original_does() {
        let tree = json!({
            "$defs": {"node": {"type": "object", "required": ["name"], "properties": {
                "name": {"type": "string", "pattern": "^n"}, "kids": {"type": "array", "items": {"$ref": "#/$defs/node"}}}}},
            "allOf": [{"$ref": "#/$defs/node"}],
        });
        let schema = OutputSchema::compile(&tree).unwrap();
        let deep = (0..6).fold(json!({"name": "n"}), |kid, _| json!({"name": "n", "kids": [kid]}));
        assert!(!schema.simplified.to_string().contains("$ref") && jsonschema::is_valid(&schema.simplified, &deep));
        assert_eq!(schema.accept(json!({"name": "n", "kids": null})), Ok(json!({"name": "n"})));
        assert!(
            schema.accept(json!({"name": "n", "kids": [{"name": "x"}]})).unwrap_err().starts_with("at /kids/0/name")
        );
        assert_eq!(schema.lists()[0].0, "/kids");
    }
}
