//! Telling the rows that sum up a list from its items.

use itertools::Itertools;
use serde_json::Value;

use super::findings::Findings;
use super::index::Index;
use super::output::{Row, Table};
use super::records::{Home, Record};
use crate::numbers::readings;
use crate::types::CheckName;

/// A bill ends with up to this many rows: the sum of its items, then what is added to that.
pub const CLOSING_ROWS: usize = 5;

/// Also from a text that is an amount, as in "1,200.50 €". One of digits alone is more likely a code.
fn amount_in(row: &Row, field: usize) -> Option<f64> {
    match row.leaves.iter().find(|leaf| leaf.field == field)?.value {
        Value::String(text) if !text.contains(char::is_alphabetic) && !text.chars().all(char::is_numeric) => {
            readings(text).into_iter().exactly_one().ok().map(|reading| reading.value)
        }
        other => other.as_f64(),
    }
}

/// The values of one field, added up.
#[derive(Default, Clone, Copy)]
pub struct Sum {
    total: f64,
    parts: usize,
    last: f64,
}

impl Sum {
    pub fn of(rows: &[Row], field: usize) -> Self {
        rows.iter().filter_map(|row| amount_in(row, field)).fold(Self::default(), Self::with)
    }

    fn with(self, part: f64) -> Self {
        if part == 0.0 { self } else { Self { total: self.total + part, parts: self.parts + 1, last: part } }
    }

    /// Few or small numbers add up to another by chance, and so do steps such as 10, 20, 30.
    pub fn is(self, shown: f64, is_near_end: bool) -> bool {
        let is_step = self.parts == 2 && self.total * 2.0 == self.last * 3.0;
        let (fewest, least) = if is_near_end { (2, 30.0) } else { (3, 100.0) };
        self.parts >= fewest && self.total.abs() >= least && !is_step && (shown - self.total).abs() < 0.005
    }
}

pub fn is_footer(index: &Index, record: &Record) -> bool {
    let unit = index.lines.get(record.lines.start).and_then(|line| line.record);
    record.column.is_none() && unit.is_some_and(|unit| index.units[unit].is_footer)
}

/// Fails the rows that stand among the items and are their total. A list of nothing but footers is as it should be.
pub fn check_totals(index: &Index, table: &Table, homes: &[Option<Home>], findings: &mut Findings) {
    let footers: Vec<bool> =
        homes.iter().map(|home| home.as_ref().is_some_and(|home| is_footer(index, &home.record))).collect();
    if footers.iter().all(|is_footer| *is_footer) {
        return;
    }
    let mut sums = vec![Sum::default(); table.fields.len()];
    for (at, row) in table.rows.iter().enumerate() {
        let (is_near_end, mut is_sum) = (at + CLOSING_ROWS >= table.rows.len(), false);
        let is_last = at + 1 == table.rows.len();
        for (sum, amount) in sums.iter_mut().enumerate().filter_map(|(field, sum)| Some((sum, amount_in(row, field)?)))
        {
            // Among a short list's first rows, only a large sum is telling.
            let is_own = sum.is(amount, is_last || is_near_end && sum.total.abs() >= 100.0);
            (is_sum, *sum) = (is_sum || is_own, if is_own { Sum::default() } else { sum.with(amount) });
        }
        let what = match (footers[at], is_sum) {
            (true, _) => "is in its table's footer",
            (_, true) => "is the sum of the rows before it",
            _ => continue,
        };
        findings.has_total = true;
        findings.fail(CheckName::Values, Some(&row.pointer), format!("{} {what}, so it may be no item", row.pointer));
    }
}
