//! Chromium: finding it, running it confined, talking to it, and keeping some ready.

mod cdp;
mod launch;
mod pool;

pub use cdp::{Cdp, CdpError, Incoming};
pub use launch::{Browser, HOW_TO_INSTALL, Launcher, Sandbox};
pub use pool::Pool;
