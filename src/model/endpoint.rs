//! Where a provider is, and how it is spoken to.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Provider {
    OpenAi,
    Anthropic,
    Gemini,
    Together,
    OpenRouter,
    Ollama,
    Compatible,
}

/// How a chat-completions server is asked for JSON.
#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum OutputMode {
    /// `response_format` with a JSON Schema.
    Schema,
    /// A function call, for servers that have no schema mode.
    Function,
}

#[derive(Clone)]
pub struct Endpoint {
    pub provider: Provider,
    pub base_url: String,
    pub key: Option<String>,
    pub mode: OutputMode,
    pub max_reply_tokens: Option<u32>,
    pub client: reqwest::Client,
}
