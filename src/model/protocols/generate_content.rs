//! Google's own protocol for Gemini, as Vertex AI serves it. It caches a repeated prefix without being told.

use serde_json::{Value, json};

use super::protocol::{Call, Protocol, count, list};
use crate::json::without_nulls;
use crate::model::message::{Effort, Ending, Reply};
use crate::types::Usage;

pub struct GenerateContent;

impl Protocol for GenerateContent {
    fn path(&self, call: &Call) -> String {
        format!("/publishers/google/models/{}:generateContent", call.model_in_path())
    }

    fn body(&self, call: &Call) -> Value {
        let image = call.image.as_ref().map(|image| json!({"inlineData": {"mimeType": "image/jpeg", "data": image}}));
        let parts: Value = [json!({"text": call.prompt.user})].into_iter().chain(image).collect();
        let thinking = call.effort.map(|effort| match effort {
            Effort::None => json!({"thinkingBudget": 0}),
            level => json!({"thinkingLevel": format!("{level:?}").to_uppercase()}),
        });
        let settings = without_nulls(json!({
            "responseMimeType": call.schema.as_ref().map(|_| "application/json"),
            "responseJsonSchema": call.schema.as_ref().map(|schema| &schema.json),
            "maxOutputTokens": call.max_tokens,
            "temperature": call.temperature,
            "thinkingConfig": thinking,
        }));
        json!({
            "systemInstruction": {"parts": [{"text": call.prompt.system}]},
            "contents": [{"role": "user", "parts": parts}],
            "generationConfig": settings,
        })
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let (candidate, blocked) = (&body["candidates"][0], body["promptFeedback"]["blockReason"].as_str());
        let reason = blocked.or(candidate.is_object().then(|| candidate["finishReason"].as_str().unwrap_or("STOP")))?;
        let ending = match reason {
            _ if blocked.is_some() => Ending::Refused(reason.into()),
            // What is malformed holds no usable JSON, and is asked for again.
            "STOP" | "MALFORMED_RESPONSE" | "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => Ending::Whole,
            "MAX_TOKENS" | "CONTINUATION" => Ending::Truncated,
            _ => Ending::Refused(reason.into()),
        };
        let said = list(&candidate["content"]["parts"]).filter(|part| part["thought"] != true);
        let (usage, text) = (&body["usageMetadata"], said.filter_map(|part| part["text"].as_str()).collect());
        let thought = count(&usage["thoughtsTokenCount"]);
        let usage = Usage {
            input_tokens: count(&usage["promptTokenCount"]),
            output_tokens: count(&usage["candidatesTokenCount"]) + thought,
            reasoning_tokens: thought,
            cached_tokens: count(&usage["cachedContentTokenCount"]),
            ..Usage::default()
        };
        Some(Reply { text, usage, finish_reason: reason.into(), ending })
    }
}
