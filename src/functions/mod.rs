//! Functions: a run recorded once, replayed with new inputs and no model, and repaired when the site changes.

mod checkpoint;
mod compile;
mod export;
mod function;
mod heal;
mod program;
mod recording;
mod replay;
mod schedule;
mod service;

pub use export::Language;
pub use function::{Function, FunctionCall, FunctionChange, Version};
pub use program::{Extraction, Inputs};
pub use service::Functions;
