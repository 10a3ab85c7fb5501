//! Rows that the model hands over page by page, so that it need not repeat them at the end.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use crate::error::{Error, ErrorCode, Result};
use crate::json::place_at;
use crate::schema::OutputSchema;
use crate::types::{Collected, Container, Detail, Observation, Snapshot};
use crate::words::canonical;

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
    ) -> Result<Collected> {
        let refuse = |message: String| Error::conflict(ErrorCode::InvalidOutput, message);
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
        Ok(Collected { into: pointer.clone(), added, already_had: given - added, total: list.rows.len() })
    }

    /// The output with the collected rows in front of any others that it holds. A row that it repeats counts once,
    /// unless `page` shows it too and was not collected from.
    pub fn merged_into(&self, mut output: Value, page: &Observation) -> Value {
        let shown = LazyCell::new(|| Shown::of(&page.tree));
        for (pointer, list) in &self.0 {
            let place = place_at(&mut output, pointer);
            let (known, given): (HashSet<&Value>, &[Value]) =
                (list.rows.iter().collect(), place.as_array().map_or(&[], Vec::as_slice));
            let may_add =
                !list.sources.iter().any(|(url, _)| *url == page.url) && !known.is_subset(&given.iter().collect());
            let new_row = given.iter().find(|row| !known.contains(row));
            let others = given.iter().filter(|row| !known.contains(row) || may_add && shown.has(row, new_row));
            *place = list.rows.iter().chain(others).cloned().collect();
        }
        output
    }
}

/// A page's words, ready to be searched for rows.
struct Shown {
    records: Vec<String>,
    whole: String,
}

impl Shown {
    fn of(page: &Snapshot) -> Self {
        let words_of = |record: &Container| {
            canonical(
                &record
                    .lines()
                    .map(|line| line.text_with(&page.url, |_| Detail { unseen: false, ..Detail::WITHOUT_REF }) + "\n")
                    .collect::<String>(),
            )
        };
        Self { records: page.records().map(words_of).collect(), whole: canonical(&page.text_without_refs()) }
    }

    /// Where a record holds a whole row, as it does `example`, texts that are spread over several are no row.
    fn has(&self, row: &Value, example: Option<&Value>) -> bool {
        let (texts, example) = (texts_of(row), example.map(texts_of).unwrap_or_default());
        let holds = |words: &String, texts: &[String]| texts.iter().all(|text| words.contains(text));
        let is_a_record = |texts: &[String]| self.records.iter().any(|words| holds(words, texts));
        let rows_are_records = example.len() >= texts.len() && is_a_record(&example);
        !texts.is_empty() && if rows_are_records { is_a_record(&texts) } else { holds(&self.whole, &texts) }
    }
}

fn texts_of(row: &Value) -> Vec<String> {
    let fields = row.as_object().map_or(vec![row], |fields| fields.values().collect());
    fields.into_iter().filter_map(Value::as_str).map(canonical).collect()
}
