//! Others at the controls: a person in the live view, and a DevTools client.

mod held;
mod input;
mod live;
mod prompts;
mod relay;
mod relay_rules;

pub use input::{Input, Press, deliver, let_go};
pub use live::{LiveState, LiveView};
pub use prompts::Prompts;
pub use relay::relay;
