//! A schema with no references, and only keywords that every provider takes. It allows at least what the original does.

use serde_json::{Map, Value, json};

const MOST_NODES: usize = 2000;
/// References can repeat a long `enum` or description any number of times.
const MOST_COPIED: usize = 400_000;
const DEEPEST: usize = 60;
/// How often a definition is written out inside itself before anything is allowed in its place.
const RECURSIONS: usize = 2;
const COPIED: [&str; 8] = ["type", "enum", "description", "required", "minimum", "maximum", "minItems", "maxItems"];

pub fn simplify(schema: &Value) -> Value {
    Simplifier { root: schema, open: Vec::new(), nodes: 0, copied: 0, depth: 0 }.simplify(schema).into()
}

struct Simplifier<'a> {
    root: &'a Value,
    open: Vec<&'a str>,
    nodes: usize,
    copied: usize,
    depth: usize,
}

impl<'a> Simplifier<'a> {
    fn simplify(&mut self, schema: &'a Value) -> Map<String, Value> {
        self.nodes += 1;
        let has_room = self.nodes < MOST_NODES && self.copied < MOST_COPIED && self.depth < DEEPEST;
        let Some(source) = schema.as_object().filter(|_| has_room) else { return Map::new() };
        self.depth += 1;
        let mut simple: Map<_, _> = source
            .iter()
            .filter(|(key, _)| COPIED.contains(&&***key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        simple.extend(source.get("const").map(|only| ("enum".into(), json!([only]))));
        let names = source.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
        self.copied += json!(simple).to_string().len() + names.map(String::len).sum::<usize>();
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
        self.depth -= 1;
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
