//! Operating a page with real input, and finding out what that did.

mod actor;
mod check;
mod drag;
mod evaluate;
mod fill;
mod foresee;
mod keyboard;
mod load_rows;
mod native;
mod navigate;
mod pointer;
mod scroll;
mod secrets;
mod select;
mod upload;
mod wait;
mod watch;

pub use actor::Actor;
pub use foresee::Foresight;
pub use keyboard::{press_named, type_text};
pub use native::NativeUi;
pub use pointer::{Click, Point, moved_to, wheel};
pub use secrets::Secrets;
