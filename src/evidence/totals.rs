//! Telling a row that sums up a list from the list's items.

use super::findings::Findings;
use super::index::Index;
use super::output::{Row, Table};
use super::records::{Home, Record};
use crate::types::CheckName;

/// Whether `shown` is the sum of a field over the rows.
pub fn is_sum(shown: f64, rows: &[Row], field: usize) -> bool {
    let leaves = rows.iter().flat_map(|row| &row.leaves).filter(|leaf| leaf.field == field);
    let parts: Vec<f64> = leaves.filter_map(|leaf| leaf.value.as_f64()).filter(|part| *part != 0.0).collect();
    let sum: f64 = parts.iter().sum();
    // Small counts add up to another by chance.
    parts.len() > 2 && sum.abs() >= 100.0 && (shown - sum).abs() < 0.005
}

pub fn is_footer(index: &Index, record: &Record) -> bool {
    let unit = index.lines.get(record.lines.start).and_then(|line| line.record);
    record.column.is_none() && unit.is_some_and(|unit| index.units[unit].is_footer)
}

/// Fails the rows that stand among the items and are their total. A list of nothing but totals is as it should be.
pub fn check_totals(index: &Index, table: &Table, homes: &[Option<Home>], findings: &mut Findings) {
    let footers: Vec<bool> =
        homes.iter().map(|home| home.as_ref().is_some_and(|home| is_footer(index, &home.record))).collect();
    if footers.iter().all(|is_footer| *is_footer) {
        return;
    }
    for (at, row) in table.rows.iter().enumerate() {
        let mut numbers = row.leaves.iter().filter_map(|leaf| Some((leaf.value.as_f64()?, leaf.field)));
        let what = if footers[at] {
            "is in its table's footer"
        } else if at + 1 == table.rows.len() && numbers.any(|(shown, field)| is_sum(shown, &table.rows[..at], field)) {
            "is the sum of the rows before it"
        } else {
            continue;
        };
        findings.has_total = true;
        findings.fail(CheckName::Values, Some(&row.pointer), format!("{} {what}, so it may be no item", row.pointer));
    }
}
