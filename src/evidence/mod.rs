//! What a run's pages have shown, and the checks of a result against that.

mod expect;
mod ledger;
mod rows;

pub use expect::Expect;
pub use ledger::{Ledger, wording_of};
pub use rows::Rows;
