//! From what a run did to a program that does the same for other inputs. Nothing here does IO.

mod actions;
mod code;
mod format_1;
mod parameters;
mod picks;
mod reads;
mod refusal;
mod rules;
mod run;
mod steps;

pub use format_1::trees_from_text;
pub use parameters::{Parameters, is_same_name, parts_of};
pub use picks::{is_chosen_by_judgement, picks_of};
pub use refusal::not_convertible;
pub use run::{GivenPassword, Recording, Wish, compile, draft, refuse_named_records};
