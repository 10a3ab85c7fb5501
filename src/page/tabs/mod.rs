//! The browser's tabs and frames, and how far each has loaded.

mod list;
mod loads;
mod settings;
mod tracker;

pub use loads::Phase;
pub use settings::{PageSettings, attach_to};
pub use tracker::{MOST_TABS, Tabs};
