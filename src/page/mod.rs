//! Seeing and operating the pages of one browser. DevTools types stay inside this folder and `browser`.

mod act;
mod console;
mod deadline;
mod devtools;
mod engine;
mod events;
mod facade;
mod network;
mod observe;
mod profile;
mod remote;
mod secrets;
mod tabs;

pub use deadline::REPLAY_PATIENCE;
pub use facade::Page;
pub use network::{Blocking, FilterList, FilterLists, LogExport, Order, WritePolicy};
pub use observe::{Focused, Html, ReadOptions, draw_refs};
pub use profile::{Cookie, OriginStorage, StorageState};
pub use secrets::Secrets;
pub use tabs::PageSettings;
