//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::protocol::{Call, Protocol, count, list};
use crate::json::without_nulls;
use crate::model::message::{Ending, Reply};
use crate::types::Usage;

pub struct Responses;

impl Protocol for Responses {
    fn path(&self, _: &Call) -> String {
        "/responses".into()
    }

    fn body(&self, call: &Call) -> Value {
        let explicit = |is_on: bool| is_on.then(|| json!({"mode": "explicit"}));
        let text = |(text, is_cached): (&str, bool)| {
            without_nulls(json!({"type": "input_text", "text": text, "prompt_cache_breakpoint": explicit(is_cached)}))
        };
        let image = call.image_url().map(|url| json!({"type": "input_image", "image_url": url, "detail": "auto"}));
        let user: Vec<Value> = call.user().map(text).chain(image).collect();
        let format = call.schema.as_ref().map(|schema| {
            json!({"format": {"type": "json_schema", "name": call.prompt.name, "schema": schema.json, "strict": schema.is_strict}})
        });
        without_nulls(json!({
            "model": call.model,
            "input": [{"role": "developer", "content": [text(call.system())]}, {"role": "user", "content": user}],
            "text": format,
            "max_output_tokens": call.max_tokens,
            "reasoning": call.effort.map(|effort| json!({"effort": effort})),
            "temperature": call.temperature,
            "prompt_cache_options": explicit(call.controls_cache),
            // By default the provider keeps the pages that it is shown, to be fetched later.
            "store": false,
        }))
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let messages = body["output"].as_array()?.iter().filter(|item| item["type"] == "message");
        let parts: Vec<&Value> = messages.flat_map(|message| list(&message["content"])).collect();
        let reason = body["incomplete_details"]["reason"].as_str().or(body["status"].as_str()).unwrap_or("completed");
        let ending = match parts.iter().find_map(|part| part["refusal"].as_str()) {
            Some(why) => Ending::Refused(why.into()),
            None if reason == "content_filter" => Ending::Refused(reason.into()),
            None if reason == "completed" => Ending::Whole,
            None => Ending::Truncated,
        };
        let usage = &body["usage"];
        let usage = Usage {
            input_tokens: count(&usage["input_tokens"]),
            output_tokens: count(&usage["output_tokens"]),
            reasoning_tokens: count(&usage["output_tokens_details"]["reasoning_tokens"]),
            cached_tokens: count(&usage["input_tokens_details"]["cached_tokens"]),
            cache_write_tokens: count(&usage["input_tokens_details"]["cache_write_tokens"]),
            ..Usage::default()
        };
        let text = parts.iter().filter_map(|part| part["text"].as_str()).collect();
        Some(Reply { text, usage, finish_reason: reason.into(), ending })
    }
}
