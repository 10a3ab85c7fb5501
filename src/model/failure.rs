//! Why a request brought no reply, read from statuses, headers and providers' own codes.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::clock::retry_after;
use crate::text::{clip, one_line};

const LONGEST_PAUSE: Duration = Duration::from_secs(86_400);

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// A rate limit or an overload, which waiting ends.
    Busy,
    /// No answer, or a fault of the server's that may pass.
    Outage,
    /// Something in the request, which may be a part that can be left out.
    Request,
    /// A filter on what the prompt says.
    Filter,
    /// Nothing that this service can mend, such as a wrong key or an empty balance.
    Lasting,
}

pub struct Failure {
    pub cause: Cause,
    pub status: Option<u16>,
    /// What follows the model's name, such as "answered 429: …".
    pub words: String,
    pub pause: Option<Duration>,
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().trim_end_matches('s').parse().ok()?).ok()
}

/// How long the provider says to wait: by the standard header, OpenAI's, Gemini's `RetryInfo`, or Together's header.
fn pause(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let in_body = || error["details"].as_array()?.iter().find_map(|detail| seconds(detail["retryDelay"].as_str()?));
    // Others send a header of this name that holds a time of day.
    let reset = || seconds(text("x-ratelimit-reset")?).filter(|pause| *pause < LONGEST_PAUSE);
    let precise = text("retry-after-ms").and_then(seconds).map(|millis| millis / 1000);
    let given = precise.or_else(|| retry_after(text("retry-after")?)).or_else(in_body).or_else(reset);
    given.map(|pause| pause.min(LONGEST_PAUSE))
}

impl Failure {
    pub fn unanswered(cause: Cause, why: &str) -> Self {
        Self { cause, status: None, words: format!("did not answer: {}", clip(&one_line(why), 600)), pause: None }
    }

    /// Gemini wraps an error in a list, and OpenRouter can send one with status 200.
    pub fn error_in(body: &Value) -> Option<&Value> {
        [&body["error"], &body[0]["error"], &body["choices"][0]["error"]].into_iter().find(|error| !error.is_null())
    }

    pub fn answered(status: u16, headers: &HeaderMap, body: &Value, text: &str) -> Self {
        let error = Self::error_in(body).unwrap_or(body);
        let own_status = match &error["code"] {
            code if code == "rate_limit_exceeded" => Some(429),
            code if code == "server_error" => Some(500),
            code => code.as_u64().and_then(|code| u16::try_from(code).ok()),
        };
        let status = own_status.filter(|_| status < 300).unwrap_or(status);
        let cause = match status {
            _ if [&error["type"], &error["code"]].contains(&&"insufficient_quota".into()) => Cause::Lasting,
            _ if error["code"] == "content_filter" => Cause::Filter,
            429 | 503 | 529 => Cause::Busy,
            400 | 403 | 404 | 413 | 415 | 422 | 501 => Cause::Request,
            408 | 409 | 424 | 500.. => Cause::Outage,
            _ => Cause::Lasting,
        };
        let message = error["message"].as_str().or(error.as_str()).unwrap_or(text);
        // OpenRouter's own message says only that the provider behind it failed.
        let behind = match &error["metadata"]["raw"] {
            Value::Null => String::new(),
            raw => format!(": {}", raw.as_str().map_or_else(|| raw.to_string(), Into::into)),
        };
        let words = format!("answered {status}: {}", clip(&one_line(&format!("{message}{behind}")), 600));
        Self { cause, status: Some(status), words, pause: pause(headers, error) }
    }
}
