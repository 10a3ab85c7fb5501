//! What a code step may know of a page. It is redacted before the step can compare it with anything.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, WHOLE_PAGE, not_yet, retry};
use crate::page::engine::{Engine, target_of};

pub struct Queries(pub(in crate::page) Arc<Engine>);

impl Queries {
    /// The answers of all visible frames as one list.
    async fn everywhere(&self, name: &str, options: Value) -> Result<Vec<Value>> {
        let engine = &self.0;
        let asking = retry(PATIENCE, |_| async {
            let answers = engine.call_everywhere::<Vec<Value>>(name, options.clone()).await;
            answers.map_err(|error| {
                if error.code == ErrorCode::PageChanged { not_yet(error.code, error.message) } else { error }
            })
        });
        let answers = engine.tabs.in_time(WHOLE_PAGE, asking).await.map_err(|error| engine.redactor().error(error))?;
        let mut all: Vec<Value> = answers.answers.into_iter().flat_map(|(.., found)| found).collect();
        all.iter_mut().filter(|_| !engine.redactor().is_empty()).for_each(|found| engine.redactor().json(found));
        Ok(all)
    }

    /// Elements of one `kind`, each with a handle. A ref is asked for in its own frame only.
    pub async fn find(
        &self,
        kind: &str,
        value: &str,
        within: Option<&[String]>,
        with_text: bool,
    ) -> Result<Vec<Value>> {
        let mut options = json!({"kind": kind, "value": value, "with_text": with_text});
        if let Some(within) = within {
            options["within"] = within.into();
        }
        if kind == "ref" {
            let target = target_of(&self.0, value)?;
            let mut found: Value = self.0.tabs.in_time(WHOLE_PAGE, target.ask(&self.0, "query", options)).await?;
            self.0.redactor().json(&mut found);
            return Ok(serde_json::from_value(found)?);
        }
        self.everywhere("query", options).await
    }

    pub async fn read(&self, handles: &[String], attribute: Option<&str>) -> Result<Vec<Value>> {
        self.everywhere("readElements", json!({"handles": handles, "attribute": attribute})).await
    }

    pub async fn records(&self, handle: Option<&str>) -> Result<Vec<Value>> {
        self.everywhere("readRecords", json!({"handle": handle})).await
    }

    pub async fn ref_of(&self, handle: &str) -> Result<Value> {
        let found = self.everywhere("refOfHandle", json!({"handle": handle})).await?.pop();
        found.ok_or_else(|| Error::conflict(ErrorCode::StaleRef, "the element went away before anything was done"))
    }
}
