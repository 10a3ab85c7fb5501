//! A function's inputs: their schema, and taking them as callers, forms and spreadsheets give them.

use serde_json::{Map, Value, json};

use super::program::{Inputs, Program};
use crate::error::{Error, Result, check_range};
use crate::evidence::dates_in;
use crate::numbers::{in_ascii_digits, readings};
use crate::schema::OutputSchema;
use crate::types::{File, Locale, safe_file_name};

pub type GivenInputs = Map<String, Value>;

pub fn file_schema() -> Value {
    let text = json!({"type": "string"});
    json!({"type": "object", "format": "file", "properties": {"name": text, "text": text, "base64": text}, "required": ["name"]})
}

/// The number that is all of the text, if it can be read in just one way. "1.000" cannot, as an integer.
fn number_in(text: &str, is_integer: bool) -> Option<Value> {
    let (plain, found) = (in_ascii_digits(text.trim()), readings(text.trim()));
    let whole: Vec<_> = found.iter().filter(|one| one.bytes == (0..plain.len())).collect();
    match (&whole[..], plain.parse::<serde_json::Number>()) {
        ([_, _, ..], _) if is_integer => None,
        (_, Ok(number)) => Some(number.into()),
        ([only], _) => Some(only.value.into()),
        _ => None,
    }
}

/// The same for a date, as `2027-03-26`.
fn date_in(text: &str) -> Option<Value> {
    match &dates_in(text, &Locale::default())[..] {
        [only] if only.bytes == (0..text.len()) => Some(only.date.to_string().into()),
        _ => None,
    }
}

/// A blank cell or field is no value, and any other text is read as its schema's type.
fn as_typed(given: Value, schema: &Value, is_required: bool) -> Option<Value> {
    let is_text = schema["type"] == "string";
    match given {
        Value::Null => None,
        Value::String(text) if text.trim().is_empty() && !(is_required && is_text) => None,
        Value::String(text) if schema["format"] == "date" => date_in(text.trim()).or(Some(text.trim().into())),
        Value::String(text) if schema["type"] == "integer" || schema["type"] == "number" => {
            number_in(&text, schema["type"] == "integer")
                .map_or(Some(text.into()), |number| as_typed(number, schema, is_required))
        }
        // It is typed as it is written, and a site may take "12.0" for 120.
        Value::Number(number)
            if !is_text
                && number.as_f64().is_some_and(|own| number.is_f64() && own.fract() == 0.0 && own.abs() < 9e15) =>
        {
            number.as_f64().map(|whole| (whole as i64).into())
        }
        Value::String(text) if is_text && schema.get("format").is_some() => Some(text.trim().into()),
        Value::String(text) if schema["type"] == "boolean" => {
            Some(text.trim().to_lowercase().parse().unwrap_or(text.into()))
        }
        Value::String(text) if !is_text && schema.get("type").is_some() => Some(text.parse().unwrap_or(text.into())),
        Value::Number(_) | Value::Bool(_) if is_text => Some(given.to_string().into()),
        other => Some(other),
    }
}

impl Program {
    /// Each parameter as a text that must be given, or a date if it was one. `input_schema` overrides that.
    pub fn inputs_schema(&self) -> Value {
        let mut schema = self
            .input_schema
            .clone()
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({"type": "object", "required": self.parameters.keys().collect::<Vec<_>>()}));
        if !schema["properties"].is_object() {
            schema["properties"] = json!({});
        }
        for (name, example) in &self.parameters {
            if schema["properties"][name].is_null() {
                let is_date = example.len() == 10 && example.parse::<chrono::NaiveDate>().is_ok();
                schema["properties"][name] =
                    if is_date { json!({"type": "string", "format": "date"}) } else { json!({"type": "string"}) };
            }
        }
        schema
    }

    pub fn check_inputs_schema(&self) -> Result<OutputSchema> {
        let schema = self.inputs_schema();
        let mut named = schema["properties"].as_object().into_iter().flat_map(Map::keys);
        if let Some(name) = named.find(|name| !self.parameters.contains_key(*name)) {
            return Err(Error::invalid(format!("`input_schema` has {name:?}, which is not one of the parameters")));
        }
        OutputSchema::compile(&schema)
            .map_err(|error| Error::invalid(error.message.replace("response_format", "input_schema")))
    }

    /// The inputs as texts, and the files among them. A file's text is its name.
    pub fn accept(&self, mut given: GivenInputs) -> Result<(Inputs, Vec<Value>)> {
        if let Some(extra) = given.keys().find(|name| !self.parameters.contains_key(*name)) {
            let known = self.parameters.keys().cloned().collect::<Vec<_>>().join(", ");
            return Err(Error::invalid(format!("this function has no input {extra:?}; its inputs are [{known}]")));
        }
        let (schema, mut typed) = (self.check_inputs_schema()?, Map::new());
        let property = |name: &str| &schema.original["properties"][name];
        for name in self.parameters.keys() {
            let is_required = schema.original["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            let value = given.remove(name).and_then(|value| as_typed(value, property(name), is_required));
            match value.or_else(|| property(name).get("default").cloned()) {
                Some(value) => drop(typed.insert(name.clone(), value)),
                None if is_required => return Err(Error::invalid(format!("the input {name:?} is missing"))),
                None => {}
            }
        }
        let typed = schema.accept(typed.into()).map_err(|why| {
            let hint = if why.contains("\"date\"") { "; write a date as 2027-03-26" } else { "" };
            Error::invalid(format!("`inputs` do not fit the function {why}{hint}"))
        })?;
        let (mut inputs, mut files) = (Inputs::new(), Vec::<Value>::new());
        for (name, mut value) in serde_json::from_value::<GivenInputs>(typed)? {
            if property(&name)["format"] == "file" {
                let file_name = safe_file_name(value["name"].as_str().unwrap_or_default());
                if files.iter().any(|file| file["name"] == file_name) {
                    return Err(Error::invalid(format!("two of the inputs are files named {file_name:?}")));
                }
                value["name"] = file_name.clone().into();
                files.push(std::mem::replace(&mut value, file_name.into()));
            }
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            check_range(&format!("the length of inputs.{name}"), Some(text.len()), 0..=100_000)?;
            if text.contains("{{") && text.contains("vault.") {
                let why = format!("the input {name:?} holds a vault placeholder, which only the program may");
                return Err(Error::invalid(why));
            }
            inputs.insert(name, text);
        }
        Ok((inputs, files))
    }

    /// As a code step gets them: a file is its id, a list or an object is itself, and anything else is text.
    pub fn inputs_for_code(&self, inputs: &Inputs, files: &[File]) -> Value {
        let schema = self.inputs_schema();
        let value = |name: &String, text: &String| match &schema["properties"][name] {
            own if own["format"] == "file" => json!(files.iter().rfind(|file| file.name == *text).map(|file| &file.id)),
            own if own["type"] == "array" || own["type"] == "object" => text.parse().unwrap_or_default(),
            _ => json!(text),
        };
        inputs.iter().map(|(name, text)| (name.clone(), value(name, text))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_converted_only_if_it_has_one_reading() {
        let (integer, number, date) =
            (json!({"type": "integer"}), json!({"type": "number"}), json!({"type": "string", "format": "date"}));
        let typed = |text: &str, schema| as_typed(text.into(), schema, true).unwrap().to_string();
        for text in ["1200", "1200.0", "1.2e3", "1\u{a0}200", "１２００"] {
            assert_eq!(typed(text, &integer), "1200", "{text}");
        }
        assert_eq!(["1.250", "1.250,5", "-3,5"].map(|text| typed(text, &number)), ["1.25", "1250.5", "-3.5"]);
        assert_eq!(["2027/03/04", "04.03.2027"].map(|text| typed(text, &date)), [r#""2027-03-04""#; 2]);
        for (text, schema) in
            [("1.000", &integer), ("1,200", &number), ("3k", &number), ("about 5", &integer), ("3/4/2027", &date)]
        {
            assert_eq!(typed(text, schema), json!(text).to_string());
        }
    }
}
