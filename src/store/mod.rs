//! All SQL, and the embedded Postgres. Documents that upper layers own pass through as JSON.

pub mod blobs;
pub mod bucket;
pub mod crawls;
pub mod embedded;
pub mod events;
pub mod extensions;
pub mod files;
pub mod frames;
pub mod functions;
pub mod idempotency;
pub mod keys;
pub mod nodes;
pub mod originals;
pub mod personas;
mod pool;
pub mod profiles;
pub mod queue;
pub mod requests;
pub mod retention;
pub mod run_inputs;
pub mod runs;
pub mod sealed;
pub mod search;
pub mod sessions;
mod sources;
pub mod steps;
pub mod vaults;
pub mod wakeups;
pub mod webhooks;

pub use pool::{Store, Window, is_empty, patiently};
