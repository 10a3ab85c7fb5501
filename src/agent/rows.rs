//! Rows that the model hands over page by page, so that it need not repeat them at the end.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::{OutputSchema, canonical};
use crate::error::{Error, Result};
use crate::page::Observation;

const MOST_ROWS: usize = 100_000;

#[derive(Default)]
struct List {
    rows: Vec<Value>,
    /// Each row with the page that it came from. Equal rows on different pages are different rows.
    sources: HashSet<(String, Value)>,
}

/// By the JSON pointer of the list in the output.
#[derive(Default)]
pub struct Rows(BTreeMap<String, List>);

impl Rows {
    pub fn count(&self) -> usize {
        self.0.values().map(|list| list.rows.len()).sum()
    }

    /// Adds rows, and says what became of them. If they `may_repeat`, those already had from `url` are left out.
    pub fn collect(
        &mut self,
        schema: Option<&OutputSchema>,
        into: Option<&str>,
        rows: Vec<Value>,
        url: &str,
        may_repeat: bool,
    ) -> Result<Value> {
        let refuse = |message: String| Error::conflict("invalid_output", message);
        let lists = schema.map(OutputSchema::lists).unwrap_or_default();
        let named = |pointer: &str| {
            into.map_or(lists.len() == 1, |into| into.trim_start_matches('/') == pointer.trim_start_matches('/'))
        };
        let (pointer, item) = lists.iter().find(|(pointer, _)| named(pointer)).ok_or_else(|| {
            let known: Vec<&String> = lists.iter().map(|(pointer, _)| pointer).collect();
            refuse(format!("`into` must name one of the output's lists, which are {known:?}"))
        })?;
        let unfit = |why: String| refuse(format!("no row was kept; {why}"));
        let checked = OutputSchema::compile(&json!({"type": "array", "items": item}))?.accept(rows.into());
        let rows: Vec<Value> = serde_json::from_value(checked.map_err(unfit)?)?;
        schema.iter().try_for_each(|schema| schema.accept_rows(pointer, &rows)).map_err(unfit)?;
        if self.count() + rows.len() > MOST_ROWS {
            return Err(refuse(format!("a run collects at most {MOST_ROWS} rows")));
        }
        let (list, given) = (self.0.entry(pointer.clone()).or_default(), rows.len());
        let fresh: Vec<Value> =
            rows.into_iter().filter(|row| !may_repeat || !list.sources.contains(&(url.into(), row.clone()))).collect();
        list.sources.extend(fresh.iter().map(|row| (url.into(), row.clone())));
        let added = fresh.len();
        list.rows.extend(fresh);
        Ok(json!({"into": pointer, "added": added, "already_had": given - added, "total": list.rows.len()}))
    }

    /// The output with the collected rows in front of any others that it holds. A row that it repeats counts once,
    /// unless `page` shows it too and was not collected from.
    pub fn merged_into(&self, mut output: Value, page: &Observation) -> Value {
        let shown = std::cell::LazyCell::new(|| canonical(&page.snapshot));
        for (pointer, list) in &self.0 {
            let place = crate::json::place_at(&mut output, pointer);
            let (known, given): (HashSet<&Value>, &[Value]) =
                (list.rows.iter().collect(), place.as_array().map_or(&[], Vec::as_slice));
            let may_add =
                !list.sources.iter().any(|(url, _)| *url == page.url) && !known.is_subset(&given.iter().collect());
            let others = given.iter().filter(|row| !known.contains(row) || may_add && is_among(row, &shown));
            *place = list.rows.iter().chain(others).cloned().collect();
        }
        output
    }
}

fn is_among(row: &Value, shown: &str) -> bool {
    let texts: Vec<&str> = row
        .as_object()
        .map_or(vec![row], |fields| fields.values().collect())
        .into_iter()
        .filter_map(Value::as_str)
        .collect();
    !texts.is_empty() && texts.iter().all(|text| shown.contains(&canonical(text)))
}
