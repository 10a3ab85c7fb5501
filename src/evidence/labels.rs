//! Tying a field to the words that a page has for it.

use super::findings::Findings;
use super::index::{Hit, Index};
use super::output::{Label, Row, Table};
use super::records::Layout;
use crate::types::CheckName;
use crate::words::canonical;

/// The heading of a value's column, or of its row where each record is a column.
fn heading_at(index: &Index, hit: Hit, layout: Layout) -> Option<&str> {
    let (cell, line) = (index.cell_at(hit.at), index.line_at(hit.at));
    let table = &index.lists[line.table?];
    if layout == Layout::Column {
        return Some(&index.cells[line.cells.start].text);
    }
    table.columns.get(cell.column?).map(String::as_str)
}

/// Finds two fields that have each other's columns in every row, which no comparing of rows can show.
pub fn check_labels<'a>(index: &Index, layout: Layout, table: &Table<'a>, findings: &mut Findings) {
    let headings: Vec<Option<&str>> = (0..table.fields.len())
        .map(|field| {
            let mut leaves = table.rows.iter().flat_map(|row| &row.leaves).filter(|leaf| leaf.field == field);
            heading_at(index, leaves.find_map(|leaf| leaf.hit)?, layout)
        })
        .collect();
    let holder_of =
        |label: &Label| headings.iter().position(|own| own.is_some_and(|own| canonical(own) == label.words));
    for (field, label) in table.labels.iter().enumerate() {
        let Some((own, other)) = headings[field].zip(holder_of(label)) else { continue };
        let is_crossed = canonical(own) == table.labels[other].words || label.is_declared;
        let value_of = |row: &Row<'a>, field| row.leaves.iter().find(|leaf| leaf.field == field).map(|leaf| leaf.value);
        let differ = || table.rows.iter().any(|row| value_of(row, field) != value_of(row, other));
        if canonical(own) != label.words && is_crossed && differ() {
            let (name, wanted) = (&table.fields[field], headings[other].unwrap_or_default());
            let reason = format!("{name} has the values under {own:?}, and not those under {wanted:?}");
            let leaves = table.rows.iter().flat_map(|row| &row.leaves).filter(|leaf| leaf.field == field);
            findings.fail_all(CheckName::Values, leaves.map(|leaf| &*leaf.pointer), &reason);
        }
    }
}
