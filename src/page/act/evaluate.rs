//! Running a caller's JavaScript in the page.

use chromiumoxide::cdp::js_protocol::runtime::{EvaluateParams, TimeDelta};
use serde_json::Value;

use crate::browser::CdpError;
use crate::error::{Error, ErrorCode, Result};
use crate::page::devtools::text;
use crate::page::engine::{Engine, Frame};
use crate::text::clip;

pub async fn evaluate(engine: &Engine, tab: &Frame, expression: &str) -> Result<Option<Value>> {
    let evaluate = EvaluateParams {
        return_by_value: Some(true),
        await_promise: Some(true),
        user_gesture: Some(true),
        timeout: Some(TimeDelta::new(20_000.0)),
        ..EvaluateParams::new(expression)
    };
    let mut answer = engine.send(tab, evaluate).await.map_err(|error| match error {
        CdpError::Refused(why) => Error::conflict(ErrorCode::ScriptError, why),
        other => other.into(),
    })?;
    if let Some(thrown) = answer.get("exceptionDetails") {
        let why = thrown["exception"]["description"].as_str().or(thrown["exception"]["value"].as_str());
        return Err(Error::conflict(ErrorCode::ScriptError, clip(why.unwrap_or(text(&thrown["text"])), 2000)));
    }
    let result = &mut answer["result"];
    Ok(["value", "unserializableValue"].iter().find_map(|key| result.get_mut(key).map(Value::take)))
}
