//! Chromium: finding it, running it confined, talking to it, and keeping some ready.

mod cdp;
mod frames;
mod launch;
mod memory;
mod pool;

pub use cdp::{Cdp, CdpError};
pub use launch::{Browser, Launcher, Sandbox};
pub use memory::{Memory, MemoryLimits};
pub use pool::Pool;
