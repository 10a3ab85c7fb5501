//! From a ref, a selector or a locator to elements in their frames.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::calls::Engine;
use super::frame::{Frame, Placement, export};
use super::refs::RefOwner;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, not_yet, retry};
use crate::redact::Redactor;
use crate::types::{Element, Locator, Place, Setting};

#[derive(Clone)]
pub struct Target {
    pub frame: Arc<Frame>,
    pub r#ref: String,
}

/// The element that an action names, as it was found.
pub struct Resolved {
    pub target: Target,
    pub element: Element,
    pub setting: Setting,
}

/// The visible matches of a selector, or else the hidden ones.
#[derive(Deserialize)]
pub struct Located {
    pub visible: usize,
    hidden: usize,
    elements: Vec<Element>,
}

impl Located {
    pub fn only(mut self) -> Option<Element> {
        self.elements.pop().filter(|_| self.elements.is_empty())
    }
}

fn exported(mut element: Element, redactor: &Redactor, placement: Placement) -> Element {
    export(&mut element, redactor, placement);
    element
}

fn stale(reference: &str, why: &str) -> Error {
    Error::conflict(
        ErrorCode::StaleRef,
        format!("{reference} is stale: {why}. Nothing was done; choose from the new observation"),
    )
}

impl Target {
    /// Another element of the same frame.
    pub fn beside(&self, r#ref: String) -> Self {
        Self { frame: self.frame.clone(), r#ref }
    }

    /// Calls the engine about this element. If its document is gone, the ref is stale.
    pub async fn ask<T: DeserializeOwned>(&self, engine: &Engine, name: &str, mut options: Value) -> Result<T> {
        options["ref"] = self.r#ref.clone().into();
        engine.call(&self.frame, name, options).await.map_err(|error| match error.code {
            ErrorCode::PageChanged => stale(&self.r#ref, "its page is gone"),
            _ => error,
        })
    }
}

/// `None` if the place is a point or is empty.
pub async fn resolve(engine: &Engine, place: &Place) -> Result<Option<Resolved>> {
    let written = match (&place.selector, &place.r#ref) {
        (Some(selector), _) => &retry(PATIENCE, |_| only_match(engine, selector)).await?.r#ref,
        (None, Some(written)) => written,
        (None, None) => return Ok(None),
    };
    let target = target_of(engine, written)?;
    let (element, setting): (Element, Setting) = target.ask(engine, "describeTarget", json!({})).await?;
    let setting = engine.redactor().scrub(Setting { frame: frame_title(engine, &target.frame).await?, ..setting })?;
    Ok(Some(Resolved { target, element: exported(element, engine.redactor(), Placement::TOP), setting }))
}

pub fn target_of(engine: &Engine, written: &str) -> Result<Target> {
    let reference = written.trim().trim_matches(['[', ']', '@']).trim_start_matches("ref=");
    let frame = match engine.owner_of(reference) {
        RefOwner::Frame(frame) => frame,
        RefOwner::Forgotten => return Err(stale(reference, "its page is gone")),
        RefOwner::NeverGiven => {
            return Err(Error::conflict(
                ErrorCode::UnknownRef,
                format!("no observation has shown the ref {written:?}"),
            ));
        }
    };
    let tabs = engine.tabs.list();
    match tabs.get(&frame.tab) {
        None => Err(stale(reference, "its tab is closed")),
        Some(tab) if tab.target != tabs.active => {
            Err(stale(reference, &format!("it is in tab {}, which is not the active one", tab.id)))
        }
        Some(_) => Ok(Target { frame, r#ref: reference.into() }),
    }
}

pub async fn frame_title(engine: &Engine, frame: &Arc<Frame>) -> Result<Option<String>> {
    let Some((parent, handle)) = &frame.parent else { return Ok(None) };
    engine.call(parent, "frameTitle", json!({"handle": handle})).await
}

/// Looks for a selector in all frames.
pub async fn locate(engine: &Engine, selector: &str) -> Result<Located> {
    let answers = engine.call_everywhere::<Located>("locate", json!({"selector": selector})).await?.answers;
    let visible = answers.iter().map(|(.., located)| located.visible).sum();
    let mut all = Located { visible, hidden: 0, elements: Vec::new() };
    for (_, placement, located) in answers {
        all.hidden += located.hidden;
        if located.visible > 0 || visible == 0 {
            all.elements
                .extend(located.elements.into_iter().map(|element| exported(element, engine.redactor(), placement)));
        }
    }
    Ok(all)
}

async fn only_match(engine: &Engine, selector: &str) -> Result<Element> {
    let Located { visible, mut elements, .. } = locate(engine, selector).await?;
    match (elements.len(), visible) {
        (0, _) => Err(not_yet(ErrorCode::NotFound, format!("nothing matches the selector {selector:?}"))),
        (1, _) => Ok(elements.remove(0)),
        (_, 0) => Err(not_yet(ErrorCode::NotVisible, format!("everything that matches {selector:?} is hidden"))),
        _ => {
            let listed: Vec<String> = elements.iter().take(8).map(Element::label).collect();
            Err(Error::conflict(
                ErrorCode::AmbiguousSelector,
                format!("{visible} elements match {selector:?}: {}", listed.join(", ")),
            ))
        }
    }
}

/// The elements that fit a locator now. Links to one address count as one.
pub async fn find_by_locator(engine: &Engine, wanted: &Locator) -> Result<Vec<Element>> {
    let mut found = Vec::new();
    for (frame, placement, elements) in
        engine.call_everywhere::<Vec<Element>>("findByLocator", json!(wanted)).await?.answers
    {
        if !elements.is_empty() && frame_title(engine, &frame).await? == wanted.frame {
            found.extend(elements.into_iter().map(|element| exported(element, engine.redactor(), placement)));
        }
    }
    found.dedup_by(|one, other| one.url.is_some() && one.url == other.url);
    Ok(found)
}
