//! Whether a page finds fault with what it was given.

use std::sync::LazyLock;

use regex::Regex;

use crate::types::{ElementState, Lead, Snapshot};

/// How many invalid fields, and alerts that find fault, a page shows. A confirmation is often an alert too.
pub fn complaints(page: &Snapshot) -> usize {
    static FAULT: LazyLock<Regex> = LazyLock::new(|| {
        let faults = "error|invalid|fail|required|must|cannot|(?:could|can|did|does|was|were|is|are|has|have|won?)(?: not|n?['’]t)|not (?:valid|found|allowed|available|saved|sent)|wrong|incorrect|missing|declined|try again|please (?:enter|fill|choose|select|correct)|too ";

        Regex::new(&format!(r"(?i)\b(?:{faults})")).unwrap()
    });
    let alerts = page.lines().filter(|line| line.lead == Some(Lead::Alert) && FAULT.is_match(&line.reading()));
    page.controls().filter(|control| control.is(ElementState::Invalid)).count() + alerts.count()
}
