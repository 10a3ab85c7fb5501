//! Amazon Bedrock's Converse API. The reply's shape is a tool that is not forced, which every model with tools takes.

use serde_json::{Value, json};

use super::protocol::{Call, Protocol, count, list};
use crate::json::without_nulls;
use crate::model::message::{Ending, Reply};
use crate::types::Usage;

pub struct Converse;

impl Protocol for Converse {
    fn path(&self, call: &Call) -> String {
        format!("/model/{}/converse", call.model_in_path())
    }

    fn body(&self, call: &Call) -> Value {
        let blocks = |(text, is_cached): (&str, bool)| {
            [json!({"text": text})].into_iter().chain(is_cached.then(|| json!({"cachePoint": {"type": "default"}})))
        };
        let image = call.image.as_ref().map(|image| json!({"image": {"format": "jpeg", "source": {"bytes": image}}}));
        let tools = call.schema.as_ref().map(|schema| {
            let tool = json!({"name": call.prompt.name, "description": "Give your reply.", "inputSchema": {"json": schema.json}});
            json!({"tools": [{"toolSpec": tool}]})
        });
        without_nulls(json!({
            "system": blocks(call.system()).collect::<Value>(),
            "messages": [{"role": "user", "content": call.user().flat_map(blocks).chain(image).collect::<Value>()}],
            "toolConfig": tools,
            "inferenceConfig": without_nulls(json!({"maxTokens": call.max_tokens, "temperature": call.temperature})),
            "outputConfig": call.effort.map(|effort| json!({"effort": effort})),
        }))
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let (stop, blocks) = (body["stopReason"].as_str()?, || list(&body["output"]["message"]["content"]));
        let call = blocks().find_map(|block| block.get("toolUse")).map(|tool| tool["input"].to_string());
        let text = call.unwrap_or_else(|| blocks().filter_map(|block| block["text"].as_str()).collect());
        let usage = &body["usage"];
        let (read, written) = (count(&usage["cacheReadInputTokens"]), count(&usage["cacheWriteInputTokens"]));
        let usage = Usage {
            input_tokens: count(&usage["inputTokens"]) + read + written,
            output_tokens: count(&usage["outputTokens"]),
            cached_tokens: read,
            cache_write_tokens: written,
            ..Usage::default()
        };
        let ending = match stop {
            "guardrail_intervened" | "content_filtered" | "refusal" => Ending::Refused(stop.into()),
            "max_tokens" | "model_context_window_exceeded" => Ending::Truncated,
            _ => Ending::Whole,
        };
        Some(Reply { text, usage, finish_reason: stop.into(), ending })
    }
}
