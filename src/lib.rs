//! Errand: a self-hosted cloud-browser API. `docs/architecture.md` maps these modules.

pub mod agent;
pub mod api;
pub mod browser;
pub mod cli;
pub mod content;
pub mod egress;
pub mod error;
pub mod functions;
pub mod host;
pub mod ids;
pub mod json;
pub mod metrics;
pub mod model;
pub mod numbers;
pub mod page;
pub mod redact;
pub mod runs;
pub mod sessions;
pub mod store;
pub mod text;
pub mod vault;
pub mod viewer;
