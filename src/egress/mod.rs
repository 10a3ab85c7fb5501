//! Where browsers and webhooks may connect, and the proxy that holds browsers to it.

mod address;
mod domains;
mod policy;
mod proxy;
pub mod site;
mod upstream;

pub use domains::Domains;
pub use policy::{Allowance, Policy};
pub use proxy::Proxy;
pub use upstream::{ProxySettings, Upstream};
