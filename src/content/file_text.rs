//! What is read from a file.

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct FileText {
    pub markdown: String,
    pub missing: Vec<String>,
    /// Whether a point is known to be the decimal mark, as in a spreadsheet's own numbers.
    pub has_decimal_points: bool,
}
