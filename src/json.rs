//! Reading callers' JSON, with errors that name the field.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};

fn holds_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(items) => items.iter().any(holds_nul),
        Value::Object(fields) => fields.iter().any(|(key, field)| key.contains('\0') || holds_nul(field)),
        _ => false,
    }
}

/// A byte-order mark, which some editors add, is skipped. NUL is refused, because Postgres cannot store it.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let value = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    let value: Value = value.map_err(|cause| Error::invalid(format!("this is not JSON: {cause}")))?;
    if holds_nul(&value) {
        return Err(Error::invalid("text may not hold the NUL character"));
    }
    convert(value)
}

pub fn convert<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let (path, cause) = (error.path().to_string(), crate::text::clip(&error.inner().to_string(), 600));
        Error::invalid(if path == "." { cause } else { format!("`{path}`: {cause}") })
    })
}

/// An object without its own null fields, which is how an option is left out.
pub fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    object
}

/// Removes the null fields of objects, at any depth outside lists.
pub fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, field| !field.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}

/// A key as one step of a JSON pointer.
pub fn pointer_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The place that a JSON pointer names, with objects made along the way.
pub fn place_at<'a>(root: &'a mut Value, pointer: &str) -> &'a mut Value {
    pointer.split('/').skip(1).fold(root, |parent, step| {
        if !parent.is_object() {
            *parent = Value::Object(Default::default());
        }
        &mut parent[step.replace("~1", "/").replace("~0", "~")]
    })
}

/// For a field whose null means something else than its absence.
pub fn present<'de, T: serde::Deserialize<'de>, D: serde::Deserializer<'de>>(source: D) -> Result<Option<T>, D::Error> {
    T::deserialize(source).map(Some)
}
