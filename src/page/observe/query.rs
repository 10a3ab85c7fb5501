//! What a code step may know of a page. It is redacted before the step can compare it with anything.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, WHOLE_PAGE, not_yet, retry};
use crate::page::engine::{Engine, locate, resolve, target_of};
use crate::types::{Element, KnownList, Place, Setting, Survey};

#[derive(Clone, serde::Deserialize)]
pub struct Focused {
    pub r#ref: String,
    pub value: Option<String>,
    pub is_secret: bool,
}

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

    /// Another value whenever a document of the page has changed.
    pub async fn version(&self) -> Result<Value> {
        self.everywhere("documentVersion", json!({})).await.map(Into::into)
    }

    pub async fn read(&self, handles: &[String], attribute: Option<&str>) -> Result<Vec<Value>> {
        self.everywhere("readElements", json!({"handles": handles, "attribute": attribute})).await
    }

    /// Of the frames' lists, the longest.
    async fn survey(&self, name: &str, options: Value) -> Result<Survey> {
        let found: Vec<Survey> = serde_json::from_value(self.everywhere(name, options).await?.into())?;
        Ok(found.into_iter().rev().max_by_key(|survey| survey.records.len()).unwrap_or_default())
    }

    /// The list in an element or in the page.
    pub async fn list_in(&self, handle: Option<&str>, known: &[&KnownList]) -> Result<Survey> {
        self.survey("surveyList", json!({"handle": handle, "known": known})).await
    }

    /// The list that has a record for each of these elements.
    pub async fn list_around(&self, handles: &[String], known: &[&KnownList]) -> Result<Survey> {
        self.survey("surveyAround", json!({"handles": handles, "known": known})).await
    }

    /// The list that a control is in.
    pub async fn list_of(&self, place: &Place) -> Option<Survey> {
        let r#ref = match &place.selector {
            Some(selector) => self.0.tabs.in_time(WHOLE_PAGE, locate(&self.0, selector)).await.ok()?.only()?.r#ref,
            None => place.r#ref.clone()?,
        };
        let target = target_of(&self.0, &r#ref).ok()?;
        let mut found: Value =
            self.0.tabs.in_time(WHOLE_PAGE, target.ask(&self.0, "surveyPick", json!({}))).await.ok()?;
        self.0.redactor().json(&mut found);
        serde_json::from_value(found).ok()
    }

    /// The list that has a ticked box in every row.
    pub async fn ticked_list(&self) -> Result<Survey> {
        self.survey("surveyTicked", json!({})).await
    }

    /// The control under a person's mouse.
    pub async fn control_at(&self, x: f64, y: f64) -> Result<Option<(Element, Setting)>> {
        let r#ref = self.0.call_main::<Option<String>>("controlAt", json!({"x": x, "y": y}));
        self.described(self.0.tabs.in_time(WHOLE_PAGE, r#ref).await?).await
    }

    /// The control that a person's keys go to. What it holds is not redacted.
    pub async fn focused(&self) -> Result<Option<Focused>> {
        let asking = self.0.call_everywhere::<Option<Focused>>("focusedControl", json!({}));
        Ok(self.0.tabs.in_time(WHOLE_PAGE, asking).await?.answers.into_iter().rev().find_map(|(.., found)| found))
    }

    pub async fn described(&self, r#ref: Option<String>) -> Result<Option<(Element, Setting)>> {
        let found = self.0.tabs.in_time(WHOLE_PAGE, resolve(&self.0, &Place { r#ref, ..Place::default() })).await?;
        Ok(found.map(|found| (found.element, found.setting)))
    }

    pub async fn ref_of(&self, handle: &str) -> Result<Value> {
        let found = self.everywhere("refOfHandle", json!({"handle": handle})).await?.pop();
        found.ok_or_else(|| Error::conflict(ErrorCode::StaleRef, "the element went away before anything was done"))
    }
}
