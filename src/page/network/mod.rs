//! What the browser sends and fetches: the request log with its views, the guard on writes, and downloads.

mod blocking;
mod cause;
mod changes;
mod credentials;
mod downloads;
mod export;
mod fields;
mod guard;
mod habits;
mod intercept;
mod likeness;
mod log;
mod logins;
mod outcome;
mod protocol;
mod questions;
mod request;
mod room;
mod ruling;
mod tracker;
mod views;
mod wire;
mod writes;

pub use blocking::{Blocking, FilterList, FilterLists};
pub use downloads::Downloads;
pub use export::LogExport;
pub use guard::Guard;
pub use habits::Habit;
pub use intercept::Interceptor;
pub use log::{Activity, Order};
pub use request::{Deed, Request};
pub use ruling::WritePolicy;
pub use tracker::Network;
