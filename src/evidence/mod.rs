//! What a run's pages have shown, and the checks of a result against that.

mod booleans;
mod completeness;
mod effect;
mod expect;
mod fields;
mod findings;
mod index;
mod indexing;
mod labels;
mod ledger;
mod notation;
mod output;
mod records;
mod row_spans;
mod rows;
mod sheet;
mod single;
mod totals;
mod verify;

pub use completeness::stated_total;
pub use effect::Deed;
pub use expect::Expect;
pub use ledger::{Ledger, wording_of};
pub use notation::{Notation, Scope, Usage, dates_in};
pub use rows::Rows;
pub use verify::{Claim, Report};
