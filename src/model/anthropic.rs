//! Anthropic's Messages API. The reply's shape is offered as a tool that is neither forced nor strict: the newest
//! models refuse a forced choice, and strict tools refuse much of what callers' schemas hold.

use base64::prelude::*;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::message::{Prompt, Reply, count};
use crate::types::Usage;

const REPLY_TOKENS: u32 = 16_000;

pub fn request(
    endpoint: &Endpoint,
    model: &str,
    prompt: &Prompt,
    schema: Option<&Value>,
    jpeg: Option<&[u8]>,
) -> reqwest::RequestBuilder {
    let image = jpeg.map(|jpeg| {
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/jpeg", "data": BASE64_STANDARD.encode(jpeg)}})
    });
    let content: Vec<Value> = image.into_iter().chain([json!({"type": "text", "text": prompt.user})]).collect();
    let mut body = json!({
        "model": model,
        "max_tokens": endpoint.max_reply_tokens.unwrap_or(REPLY_TOKENS),
        // The mark covers the tools too, which come first.
        "system": [{"type": "text", "text": prompt.system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": "user", "content": content}],
    });
    if let Some(schema) = schema {
        body["tools"] = json!([{"name": prompt.name, "description": "Give your reply.", "input_schema": schema}]);
        body["tool_choice"] = json!({"type": "auto", "disable_parallel_tool_use": true});
    }
    let request = endpoint.client.post(format!("{}/messages", endpoint.base_url));
    let key = endpoint.key.as_deref().unwrap_or_default();
    request.header("x-api-key", key).header("anthropic-version", "2023-06-01").json(&body)
}

pub fn reply(body: &Value) -> Option<Reply> {
    let blocks = body["content"].as_array()?;
    let call = blocks.iter().find(|block| block["type"] == "tool_use").map(|block| block["input"].to_string());
    let text = call.unwrap_or_else(|| blocks.iter().filter_map(|block| block["text"].as_str()).collect());
    let (usage, stop) = (&body["usage"], body["stop_reason"].as_str().unwrap_or_default());
    let (read, written) = (count(&usage["cache_read_input_tokens"]), count(&usage["cache_creation_input_tokens"]));
    let usage = Usage {
        input_tokens: count(&usage["input_tokens"]) + read + written,
        output_tokens: count(&usage["output_tokens"]),
        cached_tokens: read,
        cache_write_tokens: written,
        ..Usage::default()
    };
    let truncated = matches!(stop, "max_tokens" | "model_context_window_exceeded");
    Some(Reply { text, usage, finish_reason: stop.into(), truncated })
}
