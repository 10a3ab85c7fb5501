//! Reading a model's step.

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, ErrorCode, Result};
use crate::json::convert;
use crate::model::Reply;

const MOST_ACTIONS: usize = 50;

#[derive(Deserialize)]
pub struct Decision {
    pub reason: Option<String>,
    pub plan: Option<Vec<String>>,
    pub memory: Option<String>,
    pub secrets: Option<Vec<String>>,
    pub consequential: Option<bool>,
    pub actions: Vec<Value>,
}

impl Decision {
    pub fn read(reply: &Reply) -> Result<Self> {
        let invalid = |message: String| Error::upstream(ErrorCode::InvalidReply, message);
        let mut object = reply.object_with("actions")?;
        // Some models write a tool's list as a string of JSON.
        if let Some(list) = object["actions"].as_str().and_then(|text| text.parse().ok()) {
            object["actions"] = list;
        }
        let decision: Self = convert(object).map_err(|error| invalid(error.message))?;
        if !(1..=MOST_ACTIONS).contains(&decision.actions.len()) || !decision.actions.iter().all(Value::is_object) {
            return Err(invalid(format!("`actions` must hold 1 to {MOST_ACTIONS} objects")));
        }
        Ok(decision)
    }
}
