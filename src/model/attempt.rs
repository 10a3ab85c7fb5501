//! Sending one request to one model.

use std::sync::Arc;

use http_body_util::{BodyExt, Limited};
use serde_json::Value;

use super::endpoint::Endpoint;
use super::failure::{Cause, Failure};
use super::message::{Prompt, Reply};
use super::prices::Price;
use super::protocols::Call;
use crate::text::{repair_json, with_causes};

const LARGEST_REPLY: usize = 16 << 20;

/// A model at an endpoint.
#[derive(Clone)]
pub struct Target {
    /// `provider/name`.
    pub full_name: String,
    pub name: String,
    pub endpoint: Arc<Endpoint>,
    pub price: Option<Price>,
    pub max_reply_tokens: Option<u32>,
    pub client: reqwest::Client,
}

fn unanswered(cause: reqwest::Error) -> Failure {
    let kind = if cause.is_builder() { Cause::Lasting } else { Cause::Outage };
    Failure::unanswered(kind, &with_causes(&cause.without_url()))
}

/// Ollama cuts a long prompt to its window, or to half of it, and says so only by counting that many tokens.
fn was_cut(prompt: &Prompt, read: u64) -> bool {
    let is_window = read >= 1000 && (read % 1024 <= 4 || read % 1000 <= 4);
    is_window && (prompt.system.chars().count() + prompt.user.chars().count()) as u64 > read * 5
}

impl Target {
    pub async fn attempt(&self, call: &Call<'_>) -> Result<Reply, Failure> {
        let (Endpoint { provider, base_url, credentials, .. }, protocol) =
            (&*self.endpoint, self.endpoint.provider.protocol);
        let request = self.client.post(format!("{base_url}{}", protocol.path(call))).json(&protocol.body(call));
        let request = protocol.headers().iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let mut request = request.build().map_err(unanswered)?;
        credentials.sign(&mut request).await.map_err(|why| Failure::unanswered(Cause::Outage, &format!("{why:#}")))?;
        let secrets =
            request.headers().values().filter(|value| value.is_sensitive()).filter_map(|value| value.to_str().ok());
        let secrets: Vec<String> = secrets.map(|secret| secret.trim_start_matches("Bearer ").into()).collect();

        let response = self.client.execute(request).await.map_err(unanswered)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let bytes = Limited::new(reqwest::Body::from(response), LARGEST_REPLY).collect().await;
        let bytes = bytes.map_err(|cause| match cause.downcast() {
            Ok(cause) => unanswered(*cause),
            Err(_) => Failure::unanswered(Cause::Lasting, "its reply is larger than 16 MiB"),
        })?;
        let text = String::from_utf8_lossy(&bytes.to_bytes()).into_owned();
        let read = |text: &str| serde_json::from_str::<Value>(&repair_json(text)).unwrap_or_default();
        let body = read(&text);
        match protocol.reply(&body).filter(|_| status.is_success() && Failure::error_in(&body).is_none()) {
            Some(Reply { usage, .. }) if provider.cuts_prompts && was_cut(call.prompt, usage.input_tokens) => {
                let tokens = usage.input_tokens;
                let words =
                    format!("read only {tokens} tokens of the prompt; raise OLLAMA_CONTEXT_LENGTH to 16384 or more");
                Err(Failure { cause: Cause::Lasting, status: None, words, pause: None })
            }
            Some(reply) => Ok(self.with_totals(reply, call.prompt)),
            None => {
                // Some providers quote the key that they did not accept.
                let text = secrets.iter().fold(text, |text, secret| text.replace(secret, "(the key)"));
                Err(Failure::answered(status.as_u16(), &headers, &read(&text), &text))
            }
        }
    }

    /// A budget has to hold with providers that count nothing, too.
    fn with_totals(&self, mut reply: Reply, prompt: &Prompt) -> Reply {
        let usage = &mut reply.usage;
        if usage.input_tokens == 0 {
            usage.input_tokens = (prompt.system.len() + prompt.user.len()).div_ceil(4) as u64;
            (usage.output_tokens, usage.estimated) = (reply.text.len().div_ceil(4) as u64, true);
        }
        (usage.model_calls, usage.total_tokens) = (1, usage.input_tokens + usage.output_tokens);
        usage.cost = self.price.map(|price| price.of(usage)).or(usage.cost);
        reply
    }
}
