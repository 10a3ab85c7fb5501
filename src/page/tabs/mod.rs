//! The browser's tabs and frames, and how far each has loaded.

mod list;
mod loads;
mod settings;
mod tracker;

pub use loads::Phase;
pub use settings::{LONGEST_REQUEST_BODY, PASSWORD_BINDING, PageSettings, attach_to, watch_requests};
pub use tracker::{MOST_TABS, Tabs};
