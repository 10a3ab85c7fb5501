//! The caller's schema: the judge of every output, and the source of the simpler one that a model is given.

use serde_json::{Map, Value, json};

use super::simplify::simplify;
use super::validator::{Verdict, validate};
use crate::error::{Error, Result};
use crate::json::{place_at, pointer_step};

const LARGEST_SCHEMA: usize = 100_000;
const LIMITS: &str = "within 10 s and 768 MiB";

/// The keywords of which a schema needs one to say anything of a value.
const CONSTRAINTS: &str = "type properties items prefixItems required enum const $ref anyOf oneOf allOf not if \
    additionalProperties patternProperties minItems maxItems minimum maximum minLength maxLength pattern";

pub struct OutputSchema {
    pub original: Value,
    /// What a model is given.
    pub simplified: Value,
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

/// For a simplified schema.
fn takes_null(schema: &Value) -> bool {
    let has = |keyword: &str, wanted: Value| {
        schema.get(keyword).is_none_or(|own| *own == wanted || own.as_array().is_some_and(|all| all.contains(&wanted)))
    };
    has("type", "null".into())
        && has("enum", Value::Null)
        && schema["anyOf"].as_array().is_none_or(|branches| branches.iter().any(takes_null))
}

/// Strict modes write null for a field that they mean to leave out. Removes the nulls that `schema` has no room for.
fn drop_unwanted_nulls(value: &mut Value, schema: &Value) {
    let branches: Vec<&Value> = schema["anyOf"].as_array().map_or(vec![schema], |all| all.iter().collect());
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            let Some(own) = branches.iter().find_map(|branch| branch["properties"].get(name)) else {
                return !field.is_null() || branches.iter().any(|branch| branch.get("additionalProperties").is_some());
            };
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
        match validate(schema, None, "")? {
            Verdict::Valid => Ok(Self { original: schema.clone(), simplified: simplify(schema) }),
            Verdict::BadSchema(why) => Err(invalid(&format!("is not a valid JSON Schema {why}"))),
            _ => Err(invalid(&format!("cannot be read {LIMITS}"))),
        }
    }

    /// The output if it is valid, or the first few things wrong with it, each with its path.
    pub fn accept(&self, mut output: Value) -> Result<Value, String> {
        let Err(faults) = self.faults_under("", &output) else { return Ok(output) };
        let given = output.clone();
        if let Some(inner @ (Value::Object(_) | Value::Array(_))) =
            output.as_str().and_then(|text| crate::json::parse(text).ok())
        {
            output = inner;
        }
        drop_unwanted_nulls(&mut output, &self.simplified);
        if output == given { Err(faults) } else { self.faults_under("", &output).map(|()| output) }
    }

    /// Rows are judged by the caller's own schema as they come, since they cannot be taken back.
    pub fn accept_rows(&self, list: &str, rows: &[Value]) -> Result<(), String> {
        let mut output = Value::Null;
        *place_at(&mut output, list) = rows.into();
        self.faults_under(&format!("{list}/"), &output)
    }

    /// What is wrong with some rows of a list, apart from nulls that stand for nothing.
    pub fn fault_of_rows(&self, list: &str, rows: &[Value]) -> Option<String> {
        let mut output = Value::Null;
        *place_at(&mut output, list) = rows.into();
        drop_unwanted_nulls(&mut output, &self.simplified);
        self.faults_under(&format!("{list}/"), &output).err()
    }

    /// The same for each row. Each question costs a trip to a child process, so only a part that fails is split.
    pub fn faults_of_rows(&self, list: &str, rows: &[Value]) -> Vec<Option<String>> {
        match self.fault_of_rows(list, rows) {
            Some(why) if rows.len() == 1 => vec![Some(why.replacen(&format!("{list}/0"), "the row", 1))],
            Some(_) if !rows.is_empty() => {
                rows.chunks(rows.len().div_ceil(16)).flat_map(|part| self.faults_of_rows(list, part)).collect()
            }
            _ => vec![None; rows.len()],
        }
    }

    fn faults_under(&self, prefix: &str, output: &Value) -> Result<(), String> {
        match validate(&self.original, Some(output), prefix).map_err(|error| error.message)? {
            Verdict::Valid => Ok(()),
            Verdict::Faults(faults) if faults.is_empty() && !prefix.is_empty() => Ok(()),
            Verdict::Faults(faults) => Err(faults.join("; ")),
            Verdict::Invalid => Err("somewhere: the schema has too many branches to say where".into()),
            Verdict::BadSchema(_) | Verdict::Unknown => Err(format!("at the top: it cannot be checked {LIMITS}")),
        }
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
