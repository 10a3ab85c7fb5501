//! Chromium: finding it, running it confined, talking to it, and keeping some ready.

mod cdp;
mod display;
mod extension;
mod frames;
mod launch;
mod memory;
mod pool;
mod window;

pub use cdp::{Cdp, CdpError};
pub use extension::Package;
pub use launch::{Browser, Launcher, Sandbox};
pub use memory::{Memory, MemoryLimits};
pub use pool::Pool;
pub use window::{Window, window_programs};
