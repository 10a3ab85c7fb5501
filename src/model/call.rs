//! Sending a prompt: what is retried, what is asked another way, and what is given up on.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use http_body_util::BodyExt;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::endpoint::{Endpoint, Provider};
use super::message::{Prompt, Reply};
use super::{anthropic, chat};
use crate::error::{Error, ErrorCode, Result};
use crate::text::{clip, one_line, with_causes};

const LARGEST_REPLY: usize = 16 << 20;
const MOST_RETRIES: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

/// A model for one job. It remembers what the provider refused, so that no refusal is earned twice.
pub struct Model {
    /// `provider/name`.
    pub full_name: String,
    name: String,
    endpoint: Endpoint,
    refuses_schema: AtomicBool,
    refuses_images: AtomicBool,
}

struct Refusal {
    /// Absent if there was no answer.
    status: Option<u16>,
    message: String,
    /// The whole error in lower case, since providers put the telling word in different fields.
    details: String,
    retry_after: Option<Duration>,
}

impl Refusal {
    fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.details.contains(word))
    }

    fn is_worth_retrying(&self) -> bool {
        let billing =
            ["insufficient_quota", "credit balance", "credit_balance", "spend_limit", "spend limit", "usage limits"];
        self.status.is_none_or(|status| matches!(status, 408 | 409 | 429 | 500..)) && !self.mentions(&billing)
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    let seconds = |name: &str, unit: f64| Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * unit).ok();
    let date = || httpdate::parse_http_date(text("retry-after")?).ok()?.duration_since(SystemTime::now()).ok();
    seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)).or_else(date)
}

impl Model {
    pub(super) fn new(endpoint: Endpoint, full_name: &str, name: &str) -> Self {
        let (refuses_schema, refuses_images) = (AtomicBool::new(false), AtomicBool::new(false));
        Self { full_name: full_name.into(), name: name.into(), endpoint, refuses_schema, refuses_images }
    }

    /// True until the provider has refused an image.
    pub fn may_see(&self) -> bool {
        !self.refuses_images.load(Relaxed)
    }

    pub async fn complete(&self, prompt: &Prompt) -> Result<Reply> {
        let mut retries = 0;
        loop {
            let jpeg = prompt.jpeg.as_deref().filter(|_| self.may_see());
            let schema = Some(&prompt.schema).filter(|_| !self.refuses_schema.load(Relaxed));
            let refusal = match self.attempt(prompt, schema, jpeg).await {
                Ok(reply) if self.endpoint.provider == Provider::Ollama && was_cut(prompt, &reply) => {
                    let (name, read) = (&self.full_name, reply.usage.input_tokens);
                    let message = format!(
                        "{name} read only {read} tokens of the prompt; raise OLLAMA_CONTEXT_LENGTH to 16384 or more"
                    );
                    return Err(Error::upstream(ErrorCode::ModelError, message));
                }
                Ok(reply) => return Ok(with_totals(reply, prompt)),
                Err(refusal) => refusal,
            };
            let about_request = matches!(refusal.status, Some(400 | 404 | 415 | 422 | 500 | 501));
            let pause = refusal
                .retry_after
                .unwrap_or_else(|| Duration::from_millis(400 << retries).mul_f64(rand::random_range(0.75..1.0)));
            if about_request && jpeg.is_some() && refusal.mentions(&["image", "vision", "multimodal", "multi-modal"]) {
                self.refuses_images.store(true, Relaxed);
            } else if about_request
                && schema.is_some()
                && refusal.mentions(&["schema", "response_format", "grammar", "tool", "requested parameters"])
            {
                self.refuses_schema.store(true, Relaxed);
            } else if refusal.is_worth_retrying() && retries < MOST_RETRIES && pause <= LONGEST_PAUSE {
                retries += 1;
                tokio::time::sleep(pause).await;
            } else {
                return Err(self.failure(&refusal));
            }
        }
    }

    fn failure(&self, refusal: &Refusal) -> Error {
        let what = refusal.status.map_or("did not answer".into(), |status| format!("answered {status}"));
        // Some providers quote the key that they did not accept.
        let message =
            self.endpoint.key.iter().fold(refusal.message.clone(), |text, key| text.replace(key, "(the key)"));
        Error::upstream(ErrorCode::ModelError, format!("{} {what}: {}", self.full_name, clip(&one_line(&message), 600)))
    }

    async fn attempt(&self, prompt: &Prompt, schema: Option<&Value>, jpeg: Option<&[u8]>) -> Result<Reply, Refusal> {
        let is_anthropic = self.endpoint.provider == Provider::Anthropic;
        let request = if is_anthropic { anthropic::request } else { chat::request }(
            &self.endpoint,
            &self.name,
            prompt,
            schema,
            jpeg,
        );
        let unanswered = |cause: reqwest::Error| Refusal {
            status: cause.is_builder().then_some(400),
            message: with_causes(&cause.without_url()),
            details: String::new(),
            retry_after: None,
        };
        let response = request.send().await.map_err(unanswered)?;
        let (status, retry_after) = (response.status(), retry_after(response.headers()));
        let body = http_body_util::Limited::new(reqwest::Body::from(response), LARGEST_REPLY).collect().await;
        let body = body.map_err(|cause| match cause.downcast::<reqwest::Error>() {
            Ok(cause) => unanswered(*cause),
            Err(_) => Refusal {
                status: Some(200),
                message: "its reply is larger than 16 MiB".into(),
                details: String::new(),
                retry_after: None,
            },
        })?;
        let text = String::from_utf8_lossy(&body.to_bytes()).into_owned();
        let body: Value = serde_json::from_str(&crate::text::repair_json(&text)).unwrap_or_default();
        // Gemini wraps an error in a list, and OpenRouter can send one with status 200.
        let error = [&body["error"], &body[0]["error"], &body["choices"][0]["error"]]
            .into_iter()
            .find(|error| !error.is_null());
        let read = if is_anthropic { anthropic::reply } else { chat::reply };
        if let Some(reply) = read(&body).filter(|_| status.is_success() && error.is_none()) {
            return Ok(reply);
        }
        let error = error.unwrap_or(&body);
        let own_status = error["code"].as_u64().filter(|_| status.is_success()).map(|code| code as u16);
        let message = error["message"].as_str().or(error.as_str()).unwrap_or(&text).to_owned();
        Err(Refusal {
            status: own_status.or(Some(status.as_u16())),
            message,
            details: text.to_lowercase(),
            retry_after,
        })
    }
}

/// Ollama cuts a long prompt to its window, or to half of it, and says so only by counting that many tokens.
fn was_cut(prompt: &Prompt, reply: &Reply) -> bool {
    let read = reply.usage.input_tokens;
    let is_window = read >= 1000 && (read % 1024 <= 4 || read % 1000 <= 4);
    is_window && (prompt.system.chars().count() + prompt.user.chars().count()) as u64 > read * 5
}

/// A token budget has to hold with providers that count nothing, too.
fn with_totals(mut reply: Reply, prompt: &Prompt) -> Reply {
    let usage = &mut reply.usage;
    if usage.input_tokens == 0 {
        usage.input_tokens = (prompt.system.len() + prompt.user.len()).div_ceil(4) as u64;
        (usage.output_tokens, usage.estimated) = (reply.text.len().div_ceil(4) as u64, true);
    }
    (usage.model_calls, usage.total_tokens) = (1, usage.input_tokens + usage.output_tokens);
    reply
}
