//! Reading a page without changing it: its snapshot, its HTML, its picture, and the values that rules find.

mod budget;
mod capture;
mod cursor;
mod find;
mod html;
mod lines;
mod observer;
mod paint;
mod query;
mod reader;
mod rules;
mod tree;

pub use capture::{Extent, extent, pdf, screenshot};
pub use find::{find_text, shows};
pub use html::{Html, ReadOptions};
pub use observer::Observer;
pub use paint::draw_refs;
pub use query::{Focused, Queries};
pub use rules::RuleReader;
