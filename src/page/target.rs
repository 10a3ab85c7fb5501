//! From a ref or a selector to one element in one frame.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::action::Place;
use super::frames::{Frame, Placement};
use super::observation::Element;
use super::{Page, Setting};
use crate::error::{Error, Kind, Result};

/// How long an element may stay missing, covered, disabled or moving before that is the answer.
pub const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Target {
    pub frame: Arc<Frame>,
    pub r#ref: String,
}

#[derive(Deserialize)]
struct Located {
    visible: usize,
    hidden: usize,
    elements: Vec<Element>,
}

/// Repeats `attempt`, which is told how many came before, while it fails for a reason that may pass.
pub async fn persist<T, F: Future<Output = Result<T>>>(
    patience: Duration,
    mut attempt: impl FnMut(u32) -> F,
) -> Result<T> {
    let deadline = Instant::now() + patience;
    let mut tries = 0;
    loop {
        match attempt(tries).await {
            Err(error) if error.may_pass() && Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(u64::from(tries * 15).min(100))).await;
                tries += 1;
            }
            outcome => return outcome,
        }
    }
}

pub fn not_yet(code: &'static str, message: impl Into<String>) -> Error {
    Error::new(Kind::Busy, code, message)
}

fn stale(reference: &str, why: &str) -> Error {
    Error::conflict(
        "stale_ref",
        format!("{reference} is stale: {why}. Nothing was done; choose from the new observation"),
    )
}

impl Page {
    /// Calls the engine about a target. If its document is gone, the ref is stale.
    pub(super) async fn ask<T: DeserializeOwned>(&self, target: &Target, name: &str, mut options: Value) -> Result<T> {
        options["ref"] = target.r#ref.clone().into();
        self.call(&target.frame, name, options).await.map_err(|error| match error.code {
            "page_changed" => stale(&target.r#ref, "its page is gone"),
            _ => error,
        })
    }

    pub(super) async fn resolve(&self, place: &Place) -> Result<Option<(Target, (Element, Setting))>> {
        let written = match (&place.selector, &place.r#ref) {
            (Some(selector), _) => &persist(PATIENCE, |_| self.only_match(selector)).await?.0.r#ref,
            (None, Some(written)) => written,
            (None, None) => return Ok(None),
        };
        let reference = written.trim().trim_matches(['[', ']', '@']).trim_start_matches("ref=");
        let known = self.refs.lock().unwrap().frame_of(reference);
        let frame = known
            .ok_or_else(|| Error::conflict("unknown_ref", format!("no observation has shown the ref {written:?}")))?;
        let frame = frame.ok_or_else(|| stale(reference, "its page is gone"))?;
        {
            let state = self.tracker.state();
            match state.tabs.iter().find(|tab| tab.target == frame.tab) {
                None => return Err(stale(reference, "its tab is closed")),
                Some(tab) if tab.target != state.active => {
                    return Err(stale(reference, &format!("it is in tab {}, which is not the active one", tab.id)));
                }
                Some(_) => {}
            }
        }
        let target = Target { frame, r#ref: reference.into() };
        let (element, setting): (Element, Setting) = self.ask(&target, "describeTarget", json!({})).await?;
        let setting = self.redactor.scrub(Setting { frame: self.frame_title(&target.frame).await?, ..setting })?;
        Ok(Some((target, (element.redacted(&self.redactor, Placement::TOP), setting))))
    }

    /// The visible matches of a selector in all frames, or else the hidden ones; with how many are visible.
    pub(super) async fn matches(&self, selector: &str) -> Result<(Vec<(Target, Element)>, usize)> {
        let answers = self.call_everywhere::<Located>("locate", json!({"selector": selector})).await?.answers;
        let visible: usize = answers.iter().map(|(.., located)| located.visible).sum();
        let relevant = answers
            .into_iter()
            .filter(|(.., located)| if visible > 0 { located.visible > 0 } else { located.hidden > 0 });
        let found = relevant.flat_map(|(frame, placement, located)| {
            located.elements.into_iter().map(move |element| {
                (
                    Target { frame: frame.clone(), r#ref: element.r#ref.clone() },
                    element.redacted(&self.redactor, placement),
                )
            })
        });
        Ok((found.collect(), visible))
    }

    async fn only_match(&self, selector: &str) -> Result<(Target, Element)> {
        let (mut found, visible) = self.matches(selector).await?;
        match (found.len(), visible) {
            (0, _) => Err(not_yet("not_found", format!("nothing matches the selector {selector:?}"))),
            (1, _) => Ok(found.remove(0)),
            (_, 0) => Err(not_yet("not_visible", format!("everything that matches {selector:?} is hidden"))),
            _ => {
                let listed: Vec<String> = found.iter().take(8).map(|(_, element)| element.label()).collect();
                Err(Error::conflict(
                    "ambiguous_selector",
                    format!("{visible} elements match {selector:?}: {}", listed.join(", ")),
                ))
            }
        }
    }
}
