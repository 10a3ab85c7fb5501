//! The one way in which an action reaches a page, whoever asks: a caller, a model, a script or a function.

pub mod by_hand;
mod code;
mod coverage;
pub mod demonstration;
mod execute;
mod loop_watch;
mod page_change;
mod permissions;
mod supervisor;
pub mod take_over;
mod unsupervised;

pub use coverage::{Aftermath, Coverage, Sight, keys_of};
pub use execute::{Executor, Intent};
pub use permissions::Permissions;
pub use supervisor::Supervisor;
