//! Running a model's JavaScript in a child process that has no files, no network and little time or memory. All that
//! it can do is to ask its parent. `make generate` bundles the modules in this folder.

mod child;
mod parent;

pub use child::{SUBCOMMAND, serve_parent};
pub use parent::Sandbox;

/// An exported script has it too.
pub const EACH_RECORD: &str = include_str!("each_record.js");
