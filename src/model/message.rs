//! What a model is sent, and what it answers.

use serde_json::Value;

use super::recover::json_objects;
use crate::error::{Error, ErrorCode, Result};
use crate::types::Usage;

/// Every prompt is fresh. `system` and `schema` stay the same through a run, so that providers can cache them.
pub struct Prompt {
    /// `step`, `plan` or `extract`.
    pub name: &'static str,
    pub system: String,
    pub user: String,
    pub jpeg: Option<Vec<u8>>,
    /// The shape of the reply, with no `$ref`.
    pub schema: Value,
}

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub usage: Usage,
    pub finish_reason: String,
    /// Whether the model ran out of tokens. Nothing in such a reply may be used.
    pub truncated: bool,
}

/// Text from a website, between tags whose name it cannot know and so cannot close.
pub fn untrusted(text: &str) -> String {
    let tag = format!("page-{:06x}", rand::random::<u32>() >> 8);
    format!("<{tag}>\n{text}\n</{tag}>")
}

impl Reply {
    /// The last object in the reply that has the field `key`.
    pub fn object_with(&self, key: &str) -> Result<Value> {
        if self.truncated {
            return Err(Error::upstream(
                ErrorCode::ReplyTruncated,
                "the reply was cut off at the model's token limit; say less at a time",
            ));
        }
        let object = json_objects(&self.text).into_iter().rfind(|object| object.contains_key(key));
        object.map(Value::Object).ok_or_else(|| {
            Error::upstream(ErrorCode::InvalidReply, format!("the reply held no JSON object with `{key}`"))
        })
    }
}

/// A count from a provider, kept small enough that sums cannot overflow.
pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default().min(u32::MAX.into())
}
