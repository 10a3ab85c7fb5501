//! Anthropic's Messages API. The reply's shape is offered as a tool that is neither forced nor strict: the newest
//! models refuse a forced choice, and strict tools refuse much of what callers' schemas hold.

use serde_json::{Value, json};

use super::protocol::{Call, Protocol, count};
use crate::json::without_nulls;
use crate::model::message::{Ending, Reply};
use crate::types::Usage;

pub enum Messages {
    Direct,
    /// The model is in the path, and the version in the body.
    OnVertex,
}

impl Protocol for Messages {
    fn path(&self, call: &Call) -> String {
        match self {
            Self::Direct => "/messages".into(),
            Self::OnVertex => format!("/publishers/anthropic/models/{}:rawPredict", call.model_in_path()),
        }
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2023-06-01")]
    }

    fn body(&self, call: &Call) -> Value {
        // A mark covers the tools too, which come first.
        let text = |(text, is_cached): (&str, bool)| {
            let mark = is_cached.then(|| json!({"type": "ephemeral"}));
            without_nulls(json!({"type": "text", "text": text, "cache_control": mark}))
        };
        let image = call.image.as_ref().map(
            |image| json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": image}}),
        );
        let tools = call.schema.as_ref().map(
            |schema| json!([{"name": call.prompt.name, "description": "Give your reply.", "input_schema": schema.json}]),
        );
        let is_direct = matches!(self, Self::Direct);
        without_nulls(json!({
            "model": is_direct.then_some(call.model),
            "anthropic_version": (!is_direct).then_some("vertex-2023-10-16"),
            "max_tokens": call.max_tokens,
            "system": [text(call.system())],
            "messages": [{"role": "user", "content": call.user().map(text).chain(image).collect::<Value>()}],
            "tool_choice": tools.as_ref().map(|_| json!({"type": "auto", "disable_parallel_tool_use": true})),
            "tools": tools,
            "output_config": call.effort.map(|effort| json!({"effort": effort})),
            "temperature": call.temperature,
        }))
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let blocks = body["content"].as_array()?;
        let call = blocks.iter().find(|block| block["type"] == "tool_use").map(|block| block["input"].to_string());
        let text = call.unwrap_or_else(|| blocks.iter().filter_map(|block| block["text"].as_str()).collect());
        let (usage, stop) = (&body["usage"], body["stop_reason"].as_str().unwrap_or_default());
        let (read, written) = (count(&usage["cache_read_input_tokens"]), count(&usage["cache_creation_input_tokens"]));
        let usage = Usage {
            input_tokens: count(&usage["input_tokens"]) + read + written,
            output_tokens: count(&usage["output_tokens"]),
            reasoning_tokens: count(&usage["output_tokens_details"]["thinking_tokens"]),
            cached_tokens: read,
            cache_write_tokens: written,
            ..Usage::default()
        };
        let ending = match stop {
            "refusal" => Ending::Refused(body["stop_details"]["explanation"].as_str().unwrap_or(stop).into()),
            "max_tokens" | "model_context_window_exceeded" => Ending::Truncated,
            _ => Ending::Whole,
        };
        Some(Reply { text, usage, finish_reason: stop.into(), ending })
    }
}
