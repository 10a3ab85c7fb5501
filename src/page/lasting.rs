//! Descriptions that outlast a session: of an element, and of where values are on a page.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::frames::Frame;
use super::target::{not_yet, persist};
use super::{Element, FailedRequest, Page, within};
use crate::error::{Error, Result};

/// A replay has no model's pause in which a slow page catches up.
const PATIENCE: Duration = Duration::from_secs(3);
const DEADLINE: Duration = Duration::from_secs(20);
pub const RULES_SCRIPT: &str = include_str!("engine/rules.js");

/// Where an element stood when it was acted on.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Setting {
    /// The title of its frame, if it is in one.
    pub frame: Option<String>,
    /// The other texts of its row or card.
    pub row: Vec<String>,
    /// The heading above it.
    pub section: Option<String>,
}

/// An element by what it is. Exactly one must fit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Description {
    pub role: String,
    pub name: String,
    /// For an element with no name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
    /// A text in its row or card.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub section: Option<String>,
}

impl std::fmt::Display for Description {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {:?}", self.role, self.hint.as_ref().unwrap_or(&self.name))?;
        let places = [("in the row of", &self.row), ("under", &self.section), ("in the frame", &self.frame)];
        places
            .iter()
            .try_for_each(|(words, place)| place.iter().try_for_each(|place| write!(out, " {words} {place:?}")))
    }
}

/// What rules read: a value for each, and the texts that they came from.
#[derive(Deserialize)]
pub struct Readout {
    pub values: Vec<Value>,
    pub shown: Vec<String>,
}

impl Page {
    pub(super) async fn frame_title(&self, frame: &Arc<Frame>) -> Result<Option<String>> {
        let Some((parent, handle)) = &frame.parent else { return Ok(None) };
        self.call(parent, "frameTitle", json!({"handle": handle})).await
    }

    /// The HTTP status of the active tab's document, if it is that of an error.
    pub fn error_status(&self) -> Option<u16> {
        self.tracker.state().active_tab()?.shown_status.filter(|status| *status >= 400)
    }

    /// The elements that fit now. Links to one address count as one.
    pub async fn all_described(&self, wanted: &Description) -> Result<Vec<Element>> {
        let looking = async {
            let mut found = Vec::new();
            for (frame, placement, elements) in
                self.call_everywhere::<Vec<Element>>("findDescribed", json!(wanted)).await?.answers
            {
                if !elements.is_empty() && self.frame_title(&frame).await? == wanted.frame {
                    found.extend(elements.into_iter().map(|element| element.redacted(&self.redactor, placement)));
                }
            }
            found.dedup_by(|one, other| one.url.is_some() && one.url == other.url);
            Ok(found)
        };
        self.unless_interrupted(within(DEADLINE, "the page did not answer", looking)).await
    }

    pub async fn only_described(&self, wanted: &Description) -> Result<Element> {
        persist(PATIENCE, |_| async {
            match &self.all_described(wanted).await?[..] {
                [only] => Ok(only.clone()),
                [] => Err(not_yet("target_not_found", format!("the page has no {wanted}"))),
                _ => Err(Error::conflict("ambiguous_target", format!("the page has more than one {wanted}"))),
            }
        })
        .await
    }

    /// Rules that give back the parts of `output` that the page shows. `at` is its JSON pointer.
    /// A last entry says whether the page offered more rows.
    pub async fn learn_rules(&self, output: &Value, at: &str) -> Vec<Value> {
        let learning = async {
            self.call::<Vec<Value>>(&self.main_frame()?, "learnRules", json!({"output": output, "at": at})).await
        };
        let mut rules = self.unless_interrupted(within(PATIENCE, "no answer", learning)).await.unwrap_or_default();
        rules.iter_mut().for_each(|rule| self.redactor.json(rule));
        rules.extend(self.offers_more_rows().await.ok().map(|offered| json!({"more_rows": offered})));
        rules
    }

    /// Scrolls past the end of the list that `rules` read, for as long as that loads more rows. Returns the requests
    /// that failed meanwhile.
    pub async fn load_rows(&self, rules: &[Value]) -> Result<Vec<FailedRequest>> {
        let (mut last, mut patience) = (Value::Null, 0);
        loop {
            let round = async {
                let mut watch = self.watch(self.main_frame()?, None).await?;
                let options = json!({"rules": rules, "last": last, "patience": patience});
                let scrolled: Result<Value> = self.call(&watch.frame, "scrollForRows", options).await;
                let reacted = matches!(scrolled, Ok(Value::Object(_)))
                    && (self.settle(&mut watch, false).await? || self.call(&watch.frame, "expectsMore", ()).await?);
                match self.unwatch(&watch).first() {
                    Some(request) if reacted => Err(Error::conflict("rule_failed", format!("{request} did not end"))),
                    _ => Ok((scrolled?, reacted)),
                }
            };
            let round = self.unless_interrupted(within(DEADLINE, "the page did not answer", round)).await;
            let (state, reacted) = round.map_err(|error| self.redactor.error(error))?;
            if state.is_null() {
                return Ok(self.tracker.state().effects.failed_requests.clone());
            }
            // A page that reacted without adding rows may be about to.
            (last, patience) = (state, if reacted { PATIENCE.as_millis() } else { 0 });
        }
    }

    /// Whether the page has a control that looks like the way to more rows.
    pub async fn offers_more_rows(&self) -> Result<bool> {
        let asking = async { self.call(&self.main_frame()?, "offersMoreRows", ()).await };
        self.unless_interrupted(within(DEADLINE, "the page did not answer", asking)).await
    }

    pub async fn read_by_rules(&self, rules: &[Value]) -> Result<Readout> {
        let reading = async { self.call::<Value>(&self.main_frame()?, "readByRules", json!({"rules": rules})).await };
        let readout = self.unless_interrupted(within(DEADLINE, "the page did not answer", reading)).await;
        let mut readout = readout.map_err(|error| self.redactor.error(error))?;
        self.redactor.json(&mut readout);
        Ok(serde_json::from_value(readout)?)
    }
}
