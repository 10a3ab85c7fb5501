//! What each provider speaks, and where it departs from the others.

use super::dialects::Dialect;
use super::protocols::{Chat, Converse, GenerateContent, Messages, Protocol, Responses};

/// Where a provider's address and credentials come from.
#[derive(Clone, Copy)]
pub enum Access {
    /// `PREFIX_API_KEY` in this header, at this address or `PREFIX_BASE_URL`.
    Key {
        prefix: &'static str,
        header: &'static str,
        url: &'static str,
    },
    Ollama,
    /// `ERRAND_MODEL_BASE_URL`.
    Compatible,
    Azure,
    Aws,
    Google,
}

pub struct Provider {
    pub name: &'static str,
    pub access: Access,
    pub protocol: &'static dyn Protocol,
    pub dialect: Dialect,
    /// Whether a request can say what to cache.
    pub controls_cache: bool,
    /// Sent unless the operator sets a limit, where one is required or the provider's own is small.
    pub reply_tokens: Option<u32>,
    /// Whether it drops the start of a long prompt without saying so.
    pub cuts_prompts: bool,
}

const fn bearer(prefix: &'static str, url: &'static str) -> Access {
    Access::Key { prefix, header: "authorization", url }
}

const COMPATIBLE: Provider = Provider {
    name: "compatible",
    access: Access::Compatible,
    protocol: &Chat::PLAIN,
    dialect: Dialect::Plain,
    controls_cache: false,
    reply_tokens: None,
    cuts_prompts: false,
};

const OPENAI: Provider = Provider {
    name: "openai",
    access: bearer("OPENAI", "https://api.openai.com/v1"),
    protocol: &Chat::OPENAI,
    dialect: Dialect::Strict,
    controls_cache: true,
    ..COMPATIBLE
};

const ANTHROPIC: Provider = Provider {
    name: "anthropic",
    access: Access::Key { prefix: "ANTHROPIC", header: "x-api-key", url: "https://api.anthropic.com/v1" },
    protocol: &Messages::Direct,
    controls_cache: true,
    reply_tokens: Some(16_000),
    ..COMPATIBLE
};

pub static PROVIDERS: [Provider; 13] = [
    OPENAI,
    Provider { name: "openai-responses", protocol: &Responses, ..OPENAI },
    Provider { name: "azure", access: Access::Azure, ..OPENAI },
    Provider { name: "azure-responses", access: Access::Azure, protocol: &Responses, ..OPENAI },
    ANTHROPIC,
    Provider { name: "bedrock", access: Access::Aws, protocol: &Converse, controls_cache: true, ..COMPATIBLE },
    Provider {
        name: "vertex",
        access: Access::Google,
        protocol: &GenerateContent,
        dialect: Dialect::Gemini,
        ..COMPATIBLE
    },
    Provider { name: "vertex-anthropic", access: Access::Google, protocol: &Messages::OnVertex, ..ANTHROPIC },
    Provider {
        name: "gemini",
        access: bearer("GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai"),
        dialect: Dialect::Gemini,
        ..COMPATIBLE
    },
    Provider {
        name: "together",
        access: bearer("TOGETHER", "https://api.together.ai/v1"),
        protocol: &Chat::TOGETHER,
        reply_tokens: Some(16_000),
        ..COMPATIBLE
    },
    Provider {
        name: "openrouter",
        access: bearer("OPENROUTER", "https://openrouter.ai/api/v1"),
        protocol: &Chat::OPENROUTER,
        controls_cache: true,
        ..COMPATIBLE
    },
    Provider {
        name: "ollama",
        access: Access::Ollama,
        protocol: &Chat { has_tool_choice: false, ..Chat::PLAIN },
        cuts_prompts: true,
        ..COMPATIBLE
    },
    COMPATIBLE,
];

pub fn named(name: &str) -> Option<&'static Provider> {
    PROVIDERS.iter().find(|provider| provider.name == name)
}
