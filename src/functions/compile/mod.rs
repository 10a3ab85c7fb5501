//! From what a run did to a program that does the same for other inputs. Nothing here does IO.

mod actions;
mod conditions;
mod format_1;
mod parameters;
mod reads;
mod refusal;
mod rules;
mod run;
mod steps;

pub use format_1::trees_from_text;
pub use parameters::Parameters;
pub use refusal::not_convertible;
pub use run::{Recording, compile};
