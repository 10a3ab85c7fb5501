//! Callers' JSON Schemas.

mod output;
mod simplify;
pub mod validator;

pub use output::OutputSchema;
