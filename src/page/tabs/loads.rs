//! The documents that are on their way.

use std::collections::HashMap;

use serde_json::Value;
use tokio::time::Instant;

use crate::page::devtools::text;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Phase {
    /// Asked for by the page. It may never start.
    Requested,
    Fetching,
    Committed,
    Parsed,
}

pub struct Loading {
    pub phase: Phase,
    pub since: Instant,
    pub tab: String,
}

#[derive(Default)]
pub struct Loads {
    pub by_frame: HashMap<String, Loading>,
    /// When the active tab last got a new document.
    pub last_commit: Option<Instant>,
    /// When a page last said that it would open a tab, until that tab is there.
    pub popup_announced: Option<Instant>,
}

impl Loads {
    pub fn phase(&self, frame: &str) -> Option<Phase> {
        self.by_frame.get(frame).map(|loading| loading.phase)
    }

    pub fn set(&mut self, frame: &str, tab: &str, phase: Phase) {
        self.by_frame.insert(frame.into(), Loading { phase, since: Instant::now(), tab: tab.into() });
    }

    pub fn end(&mut self, frame: &str) {
        self.by_frame.remove(frame);
    }

    pub fn on_page_event(&mut self, tab: &str, event: &str, params: &Value) {
        let frame = text(&params["frameId"]);
        let is_requested = self.phase(frame) == Some(Phase::Requested);
        match event {
            "frameRequestedNavigation" if params["disposition"] == "currentTab" => {
                self.set(frame, tab, Phase::Requested)
            }
            "frameRequestedNavigation" | "windowOpen" => self.popup_announced = Some(Instant::now()),
            "frameStartedLoading" => self.set(frame, tab, Phase::Fetching),
            "frameNavigated" => self.set(text(&params["frame"]["id"]), tab, Phase::Committed),
            "domContentEventFired" if self.phase(tab) == Some(Phase::Committed) => self.set(tab, tab, Phase::Parsed),
            // The old document stopping says nothing about a navigation that it has just asked for.
            "frameStoppedLoading" if !is_requested => self.end(frame),
            "navigatedWithinDocument" if is_requested => self.end(frame),
            "frameDetached" if params["reason"] != "swap" => self.end(frame),
            _ => {}
        }
    }
}
