//! The wire formats. Each turns a `Call` into JSON, and JSON into a `Reply`.

mod chat;
mod converse;
mod generate_content;
mod messages;
mod protocol;
mod responses;

pub use chat::Chat;
pub use converse::Converse;
pub use generate_content::GenerateContent;
pub use messages::Messages;
pub use protocol::{Call, OutputMode, Protocol};
pub use responses::Responses;
