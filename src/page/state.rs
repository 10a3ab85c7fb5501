//! What the browser's events have said so far: tabs, frames, requests, and effects not yet reported.

use std::collections::{BTreeSet, HashMap};

use tokio::time::Instant;

use super::downloads::{Download, FileStore};
use super::live::Screencast;
use super::observation::{self, Dialog};
use super::outcome::{Effects, push_bounded};
use super::settings::PageSettings;

pub struct Tab {
    /// What callers see: `t1`, `t2`, …
    pub id: String,
    /// Also the id of its main frame.
    pub target: String,
    pub opener: Option<String>,
    pub url: String,
    pub title: String,
    pub status: Option<u16>,
    /// That of the document that is showing.
    pub shown_status: Option<u16>,
    /// The address that failed to load, while the tab shows the browser's error page.
    pub unreachable: Option<String>,
    pub dialog: Option<Dialog>,
    pub crashed: bool,
}

/// A tab or a cross-site frame: something with a DevTools session of its own.
pub struct Target {
    pub session: String,
    pub tab: String,
}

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

pub struct Request {
    pub method: String,
    pub url: String,
    pub kind: String,
    pub frame: String,
    pub loader: String,
    pub tab: String,
    pub started: Instant,
    pub answered: Option<Instant>,
}

impl Request {
    /// Polls of one endpoint differ only in their query.
    pub fn endpoint(&self) -> String {
        format!("{} {}", self.method, self.url.split(['?', '#']).next().unwrap_or_default())
    }
}

#[derive(Default)]
pub struct State {
    pub settings: PageSettings,
    pub tabs: Vec<Tab>,
    pub tabs_opened: usize,
    /// The target id of the active tab.
    pub active: String,
    pub targets: HashMap<String, Target>,
    /// The engine's object id, by frame.
    pub engines: HashMap<String, String>,
    /// By frame.
    pub loading: HashMap<String, Loading>,
    pub last_commit: Option<Instant>,
    pub popup_announced: Option<Instant>,
    pub requests: HashMap<String, Request>,
    /// Endpoints that pages call by themselves, and whether they were seen to hang, as long polls do.
    pub background: HashMap<String, bool>,
    pub acting: bool,
    pub downloads: HashMap<String, Download>,
    pub files: Option<FileStore>,
    pub effects: Effects,
    /// Every origin that a document was loaded from, and so may have stored something.
    pub origins: BTreeSet<String>,
    /// The session and node of the file input that last tried to open a chooser, and whether it takes several files.
    pub chooser: Option<(String, i64, bool)>,
    /// What the page put into the drag that is under way.
    pub dragged: Option<serde_json::Value>,
    pub screencast: Screencast,
    pub first_site: Option<String>,
    pub has_shown_a_site: bool,
    pub holds_posts: bool,
    pub held_post: Option<String>,
    /// The tab that reads and writes storage is not the caller's: `Some(None)` while it is being opened.
    pub helper: Option<Option<String>>,
}

impl State {
    pub fn active_tab(&self) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.target == self.active)
    }

    pub fn tab_mut(&mut self, target: &str) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.target == target)
    }

    /// The target id of the tab that a session belongs to.
    pub fn tab_of(&self, session: &str) -> Option<String> {
        self.targets.values().find(|target| target.session == session).map(|target| target.tab.clone())
    }

    pub fn listed_tabs(&self) -> Vec<observation::Tab> {
        let listed = |tab: &Tab| observation::Tab {
            id: tab.id.clone(),
            url: tab.url.clone(),
            title: tab.title.clone(),
            active: tab.target == self.active,
        };
        self.tabs.iter().map(listed).collect()
    }

    pub fn set_phase(&mut self, frame: &str, tab: &str, phase: Phase) {
        self.loading.insert(frame.into(), Loading { phase, since: Instant::now(), tab: tab.into() });
    }

    pub fn note_background(&mut self, endpoint: String, hangs: bool) {
        if self.background.len() >= 500 {
            self.background.clear();
        }
        *self.background.entry(endpoint).or_default() |= hangs;
    }

    pub fn remove_tab(&mut self, target: &str) {
        let Some(index) = self.tabs.iter().position(|tab| tab.target == target) else { return };
        let closed = self.tabs.remove(index);
        self.requests.retain(|_, request| request.tab != target);
        self.loading.retain(|_, loading| loading.tab != target);
        // A tab that came and went, as one opened for a download does, is no news.
        match self.effects.new_tabs.iter().position(|id| *id == closed.id) {
            Some(index) => drop(self.effects.new_tabs.remove(index)),
            None => push_bounded(&mut self.effects.closed_tabs, closed.id),
        }
        if self.active == target {
            let opener = self.tabs.iter().find(|tab| Some(&tab.target) == closed.opener.as_ref());
            self.active = opener.or(self.tabs.last()).map(|tab| tab.target.clone()).unwrap_or_default();
        }
    }

    pub fn take_effects(&mut self) -> Effects {
        std::mem::take(&mut self.effects)
    }
}
