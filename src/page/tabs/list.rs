//! Which tabs and frames there are, which tab is in front, and what has happened to them since the last report.

use std::collections::HashMap;

use crate::error::{Error, ErrorCode, Result};
use crate::types::{Dialog, Navigation, Tab};

pub struct OpenTab {
    /// What callers see: `t1`, `t2`, …
    pub id: String,
    /// Also the id of its main frame.
    pub target: String,
    opener: Option<String>,
    pub url: String,
    pub title: String,
    /// The status of the document that is on its way.
    pub coming_status: Option<u16>,
    pub status: Option<u16>,
    /// The address that failed to load, while the tab shows the browser's error page.
    pub unreachable: Option<String>,
    pub dialog: Option<Dialog>,
    pub crashed: bool,
}

/// A tab or a cross-site frame: something with a DevTools session of its own.
pub struct Attached {
    pub session: String,
    pub tab: String,
}

#[derive(Default)]
pub struct TabNews {
    pub navigation: Option<Navigation>,
    pub opened: Vec<String>,
    pub closed: Vec<String>,
    pub dialogs: Vec<Dialog>,
}

#[derive(Default)]
pub struct TabList {
    pub open: Vec<OpenTab>,
    ever_opened: usize,
    /// The target id of the active tab.
    pub active: String,
    /// By target id.
    pub attached: HashMap<String, Attached>,
    pub news: TabNews,
}

impl TabList {
    pub fn get(&self, target: &str) -> Option<&OpenTab> {
        self.open.iter().find(|tab| tab.target == target)
    }

    pub fn get_mut(&mut self, target: &str) -> Option<&mut OpenTab> {
        self.open.iter_mut().find(|tab| tab.target == target)
    }

    pub fn active_tab(&self) -> Option<&OpenTab> {
        self.get(&self.active)
    }

    pub fn session_of(&self, target: &str) -> Option<String> {
        self.attached.get(target).map(|attached| attached.session.clone())
    }

    /// The target id of the tab that a session belongs to.
    pub fn tab_of(&self, session: &str) -> Option<String> {
        self.attached.values().find(|attached| attached.session == session).map(|attached| attached.tab.clone())
    }

    /// The target id of the tab that a caller names; by default the active one.
    pub fn named(&self, id: Option<&str>) -> Result<String> {
        let Some(id) = id.map(str::trim) else { return Ok(self.active.clone()) };
        let found = self.open.iter().find(|tab| tab.id == id || tab.id[1..] == *id);
        found.map(|tab| tab.target.clone()).ok_or_else(|| {
            let open: Vec<&str> = self.open.iter().map(|tab| &*tab.id).collect();
            Error::conflict(ErrorCode::NoSuchTab, format!("there is no tab {id:?}; the tabs are {}", open.join(", ")))
        })
    }

    pub fn listed(&self) -> Vec<Tab> {
        let listed = |tab: &OpenTab| Tab {
            id: tab.id.clone(),
            url: tab.url.clone(),
            title: tab.title.clone(),
            active: tab.target == self.active,
        };
        self.open.iter().map(listed).collect()
    }

    /// A new tab becomes the active one.
    pub fn add(&mut self, target: &str, opener: Option<&str>) {
        self.ever_opened += 1;
        let id = format!("t{}", self.ever_opened);
        self.news.opened.push(id.clone());
        let earlier = std::mem::replace(&mut self.active, target.into());
        self.open.push(OpenTab {
            id,
            target: target.into(),
            opener: Some(opener.map_or(earlier, Into::into)),
            url: "about:blank".into(),
            title: String::new(),
            coming_status: None,
            status: None,
            unreachable: None,
            dialog: None,
            crashed: false,
        });
    }

    pub fn remove(&mut self, target: &str) {
        let Some(index) = self.open.iter().position(|tab| tab.target == target) else { return };
        let closed = self.open.remove(index);
        // A tab that came and went, as one opened for a download does, is no news.
        match self.news.opened.iter().position(|id| *id == closed.id) {
            Some(index) => drop(self.news.opened.remove(index)),
            None => self.news.closed.push(closed.id),
        }
        if self.active == target {
            let opener = closed.opener.and_then(|opener| self.get(&opener));
            self.active = opener.or(self.open.last()).map(|tab| tab.target.clone()).unwrap_or_default();
        }
    }
}
