//! The loop of observing, deciding and acting, and the checks on what a model claims. No HTTP, SQL or DevTools.

mod approval;
mod changes;
mod checks;
mod claim;
mod context;
mod decide;
mod facade;
mod held;
mod history;
mod instruction;
mod instructions;
mod journal;
mod plan;
mod progress;
mod prompt;
mod recorder;
mod reply;
mod runner;
mod task;

pub use facade::Agent;
pub use held::Desk;
pub use history::{by_hand_in_words, step_in_words};
pub use instruction::{act_on, suggest};
pub use instructions::first_prompt;
pub use journal::{Journal, Stage};
pub use recorder::Recorder;
pub use reply::Decision;
pub use task::Task;
