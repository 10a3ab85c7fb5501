//! Others at the controls: a person in the live view, and a DevTools client.

mod input;
mod live;
mod relay;
mod relay_rules;

pub use input::{Input, deliver};
pub use live::LiveView;
pub use relay::relay;
