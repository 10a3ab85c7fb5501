//! What the browser sends and fetches: the request log with its views, downloads, and paused requests.

mod downloads;
mod habits;
mod intercept;
mod log;
mod logins;
mod request;
mod tracker;
mod views;

pub use downloads::Downloads;
pub use habits::Habit;
pub use intercept::Interceptor;
pub use log::{Activity, Order};
pub use request::{Deed, Request};
pub use tracker::Network;
