//! The chat-completions protocol, with each provider's own rules.

use base64::prelude::*;
use serde_json::{Value, json};

use super::endpoint::{Endpoint, OutputMode, Provider};
use super::message::{Prompt, Reply, count};
use super::strict;
use crate::types::Usage;

pub fn request(
    endpoint: &Endpoint,
    model: &str,
    prompt: &Prompt,
    schema: Option<&Value>,
    jpeg: Option<&[u8]>,
) -> reqwest::RequestBuilder {
    let content = jpeg.map_or_else(
        || json!(prompt.user),
        |jpeg| {
            let url = format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg));
            json!([{"type": "text", "text": prompt.user}, {"type": "image_url", "image_url": {"url": url}}])
        },
    );
    let messages = json!([{"role": "system", "content": prompt.system}, {"role": "user", "content": content}]);
    let mut body = json!({"model": model, "messages": messages});
    if let Some(limit) = endpoint.max_reply_tokens {
        body[if endpoint.provider == Provider::OpenAi { "max_completion_tokens" } else { "max_tokens" }] = limit.into();
    }
    match (schema, endpoint.mode) {
        (None, _) => {}
        (Some(schema), OutputMode::Schema) => {
            let format = match (endpoint.provider == Provider::OpenAi).then(|| strict::rewrite(schema)).flatten() {
                Some(strict) => json!({"name": prompt.name, "strict": true, "schema": strict}),
                None => json!({"name": prompt.name, "schema": schema}),
            };
            body["response_format"] = json!({"type": "json_schema", "json_schema": format});
        }
        (Some(schema), OutputMode::Function) => {
            body["tools"] = json!([{"type": "function", "function": {"name": prompt.name, "parameters": schema}}]);
            if endpoint.provider != Provider::Ollama {
                body["tool_choice"] = "required".into();
            }
        }
    }
    if endpoint.provider == Provider::OpenRouter && schema.is_some() {
        body["provider"] = json!({"require_parameters": true});
    }
    let request = endpoint.client.post(format!("{}/chat/completions", endpoint.base_url)).json(&body);
    endpoint.key.iter().fold(request, |request, key| request.bearer_auth(key))
}

pub fn reply(body: &Value) -> Option<Reply> {
    let choice = body["choices"].get(0)?;
    let message = choice.get("message")?;
    let sources = [&message["tool_calls"][0]["function"]["arguments"], &message["content"], &message["refusal"]];
    let text = sources.into_iter().find_map(|source| match source {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Array(parts) => Some(parts.iter().filter_map(|part| part["text"].as_str()).collect()),
        Value::Object(_) => Some(source.to_string()),
        _ => None,
    });
    let (usage, finish_reason) = (&body["usage"], choice["finish_reason"].as_str().unwrap_or("stop"));
    let usage = Usage {
        input_tokens: count(&usage["prompt_tokens"]),
        output_tokens: count(&usage["completion_tokens"]),
        cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
        cache_write_tokens: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
        ..Usage::default()
    };
    Some(Reply {
        text: text.unwrap_or_default(),
        usage,
        truncated: finish_reason == "length",
        finish_reason: finish_reason.into(),
    })
}
