//! What every protocol is given, and must do.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::model::dialects::Schema;
use crate::model::message::{Effort, Prompt, Reply};

/// How a chat-completions server is asked for JSON.
#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum OutputMode {
    /// `response_format` with a JSON Schema.
    Schema,
    /// A function call, for servers that have no schema mode.
    Function,
}

/// One request, with only what is really to be sent.
pub struct Call<'a> {
    pub model: &'a str,
    pub prompt: &'a Prompt,
    pub schema: Option<Schema>,
    /// A JPEG in base64.
    pub image: Option<String>,
    /// Whether the provider may be told what to cache.
    pub controls_cache: bool,
    pub mode: OutputMode,
    pub max_tokens: Option<u32>,
    pub effort: Option<Effort>,
    pub temperature: Option<f64>,
}

impl Call<'_> {
    /// The instructions, and whether to cache up to their end.
    pub fn system(&self) -> (&str, bool) {
        (&self.prompt.system, self.controls_cache && self.prompt.repeated.is_some())
    }

    /// The user's text in parts, each with whether to cache up to its end.
    pub fn user(&self) -> impl Iterator<Item = (&str, bool)> {
        let (repeated, rest) =
            self.prompt.user.split_at(self.prompt.repeated.filter(|_| self.controls_cache).unwrap_or(0));
        [(repeated, true), (rest, false)].into_iter().filter(|(text, _)| !text.is_empty())
    }

    pub fn image_url(&self) -> Option<String> {
        self.image.as_ref().map(|image| format!("data:image/jpeg;base64,{image}"))
    }

    /// A caller names the model, so the name must stay one part of a path.
    pub fn model_in_path(&self) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'@');
        utf8_percent_encode(self.model, ESCAPED).to_string()
    }
}

pub trait Protocol: Sync {
    /// What follows the endpoint's base URL.
    fn path(&self, call: &Call) -> String;
    fn body(&self, call: &Call) -> Value;
    /// None if `body` is no reply in this protocol.
    fn reply(&self, body: &Value) -> Option<Reply>;

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }
}

pub fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A count from a provider, kept small enough that sums cannot overflow.
pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default().min(u32::MAX.into())
}
