//! Sessions: a browser from the pool, its lifetime, and who may drive it.

mod demonstration;
mod extensions;
mod live;
mod merge;
mod options;
mod profiles;
mod recording;
mod request_log;
mod service;

pub use demonstration::{Demonstration, Entry, TypedSecret};
pub use live::{LiveSession, Slot};
pub use options::{LONGEST_SESSION_SECONDS, ProfileChoice, SessionOptions, SessionSettings};
pub use profiles::{import_saved_login, read_saved_login};
pub use request_log::Bodies;
pub use service::{Capacity, Offers, Sessions, session_closed};
