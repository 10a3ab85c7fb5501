//! Turning pages and files into text.

mod blocks;
mod cells;
mod document;
mod docx;
mod file_text;
mod files;
mod main_content;
mod markdown;
mod pdf;
pub mod reader;
mod tables;
mod workbook;

pub use document::Document;
pub use main_content::{FEATURES_SUBCOMMAND, print_features};
pub use markdown::{RECORD_MARK, pieces};
