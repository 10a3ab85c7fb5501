//! Operating a page with real input, and finding out what that did.

mod actor;
mod check;
mod clipboard;
mod date;
mod drag;
mod dropdown;
mod editor;
mod evaluate;
mod fill;
mod keyboard;
mod late_writes;
mod load_rows;
mod native;
mod navigate;
mod pointer;
mod scroll;
mod select;
mod upload;
mod wait;
mod watch;

pub use actor::Actor;
pub use clipboard::Clipboard;
pub use drag::release;
pub use keyboard::{press_named, type_text};
pub use native::NativeUi;
pub use pointer::{Click, Point, moved_to, wheel};
pub use upload::{attach, given_files};
