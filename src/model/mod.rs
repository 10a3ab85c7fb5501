//! Language models: one prompt in, one JSON object out, whoever provides them.

mod attempt;
mod call;
mod catalog;
mod credentials;
mod dialects;
mod endpoint;
mod failure;
mod message;
mod notices;
mod prices;
mod protocols;
mod providers;
mod rate_limits;
mod recover;

pub use call::{Model, Tuning};
pub use catalog::{ModelSettings, Models};
pub use message::{Effort, Ending, Prompt, Reply, untrusted};
pub use notices::{Notice, Notices};
pub use protocols::OutputMode;
