//! Language models: one prompt in, one JSON object out, whoever provides them.

mod anthropic;
mod call;
mod chat;
mod endpoint;
mod message;
mod providers;
mod recover;
mod strict;

pub use call::Model;
pub use endpoint::OutputMode;
pub use message::{Prompt, Reply, untrusted};
pub use providers::{ModelSettings, Models};
