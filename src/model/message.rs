//! What a model is sent, and what it answers.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::recover::json_objects;
use crate::error::{Error, ErrorCode, Result};
use crate::text::clip;
use crate::types::Usage;

/// Every prompt is fresh. `system` and `schema` stay the same through a run, so that providers can cache them.
pub struct Prompt {
    /// `step`, `plan` or `extract`.
    pub name: &'static str,
    pub system: String,
    pub user: String,
    /// How many bytes of `user` later prompts will start with. None if there will be no such prompt.
    pub repeated: Option<usize>,
    pub jpeg: Option<Vec<u8>>,
    /// The shape of the reply, with no `$ref`.
    pub schema: Value,
}

#[derive(Debug)]
pub struct Reply {
    pub text: String,
    pub usage: Usage,
    pub finish_reason: String,
    pub ending: Ending,
}

/// Nothing in a reply may be used unless it is whole.
#[derive(Debug)]
pub enum Ending {
    Whole,
    Truncated,
    /// With the provider's reason.
    Refused(String),
}

/// How much a model reasons before it answers. Each provider takes only some of these.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = ReasoningEffort)]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

/// Text from a website, between tags whose name it cannot know and so cannot close.
pub fn untrusted(text: &str) -> String {
    let tag = format!("page-{:06x}", rand::random::<u32>() >> 8);
    format!("<{tag}>\n{text}\n</{tag}>")
}

impl Reply {
    /// An error if the model refused.
    pub fn refusal(&self) -> Result<()> {
        if let Ending::Refused(why) = &self.ending {
            return Err(Error::upstream(ErrorCode::ModelRefused, format!("the model refused: {}", clip(why, 600))));
        }
        Ok(())
    }

    /// The last object in the reply that has the field `key`.
    pub fn object_with(&self, key: &str) -> Result<Value> {
        self.refusal()?;
        if matches!(self.ending, Ending::Truncated) {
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
