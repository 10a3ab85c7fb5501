//! Reading a model's step.

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::ids::FileId;
use crate::json::convert;
use crate::model::{Reply, json_objects};
use crate::page::Action;

const MOST_ACTIONS: usize = 50;

#[derive(Debug, Default, Deserialize)]
pub struct Decision {
    pub reason: Option<String>,
    pub plan: Option<Vec<String>>,
    pub memory: Option<String>,
    pub consequential: Option<bool>,
    pub actions: Vec<Value>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Done {
    pub success: bool,
    pub answer: Option<String>,
    #[serde(default)]
    pub output: Value,
    pub evidence: Option<Vec<String>>,
    pub not_found: Option<bool>,
}

/// What the agent can do besides acting on the page.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    Done(Done),
    Ask {
        question: String,
    },
    Collect {
        rows: Vec<Value>,
        into: Option<String>,
    },
    Read {
        part: Option<usize>,
        file_id: Option<FileId>,
    },
    Look {},
    Inbox {},
    #[serde(skip)]
    Page(Action),
}

impl Command {
    /// `page_url` completes an address that is only a path, which is how the snapshot shows a site's own links.
    pub fn parse(mut action: Value, page_url: &str) -> Result<Self> {
        if let Some("done" | "ask" | "collect" | "read" | "look" | "inbox") = action["type"].as_str() {
            return convert(action);
        }
        let relative = action["url"].as_str().filter(|url| url.starts_with(['/', '#', '?']));
        if let Some(url) = relative.and_then(|url| url::Url::parse(page_url).ok()?.join(url).ok()) {
            action["url"] = url.as_str().into();
        }
        Action::parse(action).map(Self::Page)
    }
}

/// The last object in a reply that has the field `key`.
pub fn object_with(reply: &Reply, key: &str) -> Result<Value> {
    if reply.truncated {
        return Err(Error::upstream(
            "reply_truncated",
            "the reply was cut off at the model's token limit; say less at a time",
        ));
    }
    let object = json_objects(&reply.text).into_iter().rfind(|object| object.contains_key(key));
    object
        .map(Value::Object)
        .ok_or_else(|| Error::upstream("invalid_reply", format!("the reply held no JSON object with `{key}`")))
}

impl Decision {
    pub fn read(reply: &Reply) -> Result<Self> {
        let invalid = |message: String| Error::upstream("invalid_reply", message);
        let decision: Self = convert(object_with(reply, "actions")?).map_err(|error| invalid(error.message))?;
        if !(1..=MOST_ACTIONS).contains(&decision.actions.len()) || !decision.actions.iter().all(Value::is_object) {
            return Err(invalid(format!("`actions` must hold 1 to {MOST_ACTIONS} objects")));
        }
        Ok(decision)
    }
}
