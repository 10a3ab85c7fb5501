//! JSON that is kept as its author wrote it, beside what it means.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::error::Result;

pub trait Parse: Sized {
    fn parse(json: &Value) -> Result<Self>;
}

/// What a model or a person wrote is stored and shown unchanged, also when it is wrong. Code uses `parsed`.
#[derive(Debug, Clone)]
pub struct Written<T> {
    json: Value,
    parsed: Result<T>,
}

impl<T: Parse> Written<T> {
    pub fn new(json: Value) -> Self {
        Self { parsed: T::parse(&json), json }
    }
}

impl<T: Serialize> Written<T> {
    /// For a value that code made.
    pub fn of(value: T) -> Self {
        Self::from_parts(serde_json::to_value(&value).unwrap_or_default(), Ok(value))
    }
}

impl<T> Written<T> {
    pub(super) fn from_parts(json: Value, parsed: Result<T>) -> Self {
        Self { json, parsed }
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    pub fn parsed(&self) -> Result<&T> {
        self.parsed.as_ref().map_err(Clone::clone)
    }
}

impl<T> PartialEq for Written<T> {
    fn eq(&self, other: &Self) -> bool {
        self.json == other.json
    }
}

impl<T> Serialize for Written<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

impl<'de, T: Parse> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::new)
    }
}
