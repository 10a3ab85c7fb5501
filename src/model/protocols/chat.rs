//! Chat completions, with the ways in which providers depart from OpenAI's.

use serde_json::{Value, json};

use super::protocol::{Call, OutputMode, Protocol, count, list};
use crate::json::without_nulls;
use crate::model::message::{Ending, Reply};
use crate::types::Usage;

pub struct Chat {
    pub limit_field: &'static str,
    pub has_tool_choice: bool,
    /// Adds a provider's own fields to a request.
    pub amend: fn(&Call, &mut Value),
    /// The field and value that mark a text as the end of what to cache.
    pub cache_mark: Option<fn() -> (&'static str, Value)>,
}

impl Chat {
    pub const PLAIN: Self =
        Self { limit_field: "max_tokens", has_tool_choice: true, amend: |_, _| {}, cache_mark: None };

    pub const OPENAI: Self = Self {
        limit_field: "max_completion_tokens",
        // By default the whole prompt is written to the cache, at a price, though no later one starts with it.
        amend: |call, body| {
            if call.controls_cache {
                body["prompt_cache_options"] = json!({"mode": "explicit"});
            }
        },
        cache_mark: Some(|| ("prompt_cache_breakpoint", json!({"mode": "explicit"}))),
        ..Self::PLAIN
    };

    pub const OPENROUTER: Self = Self {
        amend: |call, body| {
            if let Some(effort) = body.as_object_mut().and_then(|fields| fields.shift_remove("reasoning_effort")) {
                body["reasoning"] = json!({"effort": effort});
            }
            if call.schema.is_some() || call.effort.is_some() || call.temperature.is_some() {
                body["provider"] = json!({"require_parameters": true});
            }
        },
        cache_mark: Some(|| ("cache_control", json!({"type": "ephemeral"}))),
        ..Self::PLAIN
    };

    /// Without this, a reply limit that the model's window has no room for is an error.
    pub const TOGETHER: Self =
        Self { amend: |_, body| body["context_length_exceeded_behavior"] = "truncate".into(), ..Self::PLAIN };

    /// Some servers take only a string, so that is sent unless more is needed.
    fn content<'a>(&self, texts: impl Iterator<Item = (&'a str, bool)>, image: Option<String>) -> Value {
        let part = |(text, is_cached): (&str, bool)| {
            let mut part = json!({"type": "text", "text": text});
            if let Some((field, mark)) = self.cache_mark.filter(|_| is_cached).map(|mark| mark()) {
                part[field] = mark;
            }
            part
        };
        let texts: Vec<_> = texts.collect();
        if let ([(text, false)], None) = (&texts[..], &image) {
            return json!(text);
        }
        texts
            .into_iter()
            .map(part)
            .chain(image.map(|url| json!({"type": "image_url", "image_url": {"url": url}})))
            .collect()
    }
}

impl Protocol for Chat {
    fn path(&self, _: &Call) -> String {
        "/chat/completions".into()
    }

    fn body(&self, call: &Call) -> Value {
        let (system, user) =
            (self.content([call.system()].into_iter(), None), self.content(call.user(), call.image_url()));
        let mut body = without_nulls(json!({
            "model": call.model,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
            self.limit_field: call.max_tokens,
            "reasoning_effort": call.effort,
            "temperature": call.temperature,
        }));
        match (&call.schema, call.mode, call.prompt.name) {
            (None, ..) => {}
            (Some(schema), OutputMode::Schema, name) => {
                let format = json!({"name": name, "strict": schema.is_strict.then_some(true), "schema": schema.json});
                body["response_format"] = json!({"type": "json_schema", "json_schema": without_nulls(format)});
            }
            (Some(schema), OutputMode::Function, name) => {
                body["tools"] = json!([{"type": "function", "function": {"name": name, "parameters": schema.json}}]);
                if self.has_tool_choice {
                    body["tool_choice"] = "required".into();
                }
            }
        }
        (self.amend)(call, &mut body);
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let choice = body["choices"].get(0)?;
        let (message, finish_reason) = (&choice["message"], choice["finish_reason"].as_str().unwrap_or("stop"));
        // Gemini follows this reason with its category.
        let ending = match (message["refusal"].as_str(), finish_reason.split(':').next()) {
            (Some(why), _) if !why.is_empty() => Ending::Refused(why.into()),
            (_, Some("content_filter")) => Ending::Refused(finish_reason.into()),
            (_, Some("length")) => Ending::Truncated,
            _ => message.is_object().then_some(Ending::Whole)?,
        };
        let sources = [&message["tool_calls"][0]["function"]["arguments"], &message["content"]];
        let text = sources.into_iter().find_map(|source| match source {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Array(_) => Some(list(source).filter_map(|part| part["text"].as_str()).collect()),
            Value::Object(_) => Some(source.to_string()),
            _ => None,
        });
        let usage = &body["usage"];
        let [input, written, total] =
            ["prompt_tokens", "completion_tokens", "total_tokens"].map(|name| count(&usage[name]));
        // Gemini counts its thinking only in the total.
        let thought = total.saturating_sub(input + written);
        let usage = Usage {
            input_tokens: input,
            output_tokens: written + thought,
            reasoning_tokens: thought.max(count(&usage["completion_tokens_details"]["reasoning_tokens"])),
            cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
            cache_write_tokens: count(&usage["prompt_tokens_details"]["cache_write_tokens"]),
            cost: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
            ..Usage::default()
        };
        Some(Reply { text: text.unwrap_or_default(), usage, finish_reason: finish_reason.into(), ending })
    }
}
