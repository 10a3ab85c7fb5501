//! Functions: a run recorded once, replayed with new inputs and no model, and repaired when the site changes.

mod checkpoint;
mod compile;
mod difference;
mod export;
mod function;
mod general;
mod heal;
mod inputs;
mod passwords;
mod playwright;
mod program;
mod reading;
mod recording;
mod replay;
mod schedule;
mod service;
mod sign_in;
mod stop;
mod table;
mod whole_job;

pub use compile::{GivenPassword, Recording, Wish, compile, draft, not_convertible};
pub use difference::{changes, program_diff};
pub use function::{Function, FunctionCall, FunctionChange, Version};
pub use general::Author;
pub use heal::repair_of;
pub use inputs::GivenInputs;
pub use passwords::{OriginalRequest, PASSWORD, take_passwords};
pub use playwright::Language;
pub use program::{Extraction, Inputs, Program};
pub use recording::load_recording;
pub use service::{Functions, try_out};
pub use table::{read_table, rows_of, write_csv};
