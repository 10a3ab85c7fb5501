//! A PDF as Markdown. The library reads its prose, but joins a table's lines by their wording, so tables are read here.

mod columns;
mod drawing;
mod frames;
mod lines;
mod pages;
mod paint;
mod pieces;
mod prose;
mod rows;
mod source;
mod spacing;
mod table;
mod unframed;

pub use pages::read;
