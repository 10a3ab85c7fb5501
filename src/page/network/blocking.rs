//! The requests that a session does not make: some kinds of resource, and what lists of ads or trackers name.

use std::path::PathBuf;
use std::sync::Arc;

use adblock::lists::{FilterSet, ParseOptions, RuleTypes};
use adblock::request::Request;
use chromiumoxide::cdp::browser_protocol::network::ResourceType;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::error::{Error, ErrorCode, Result};
use crate::page::devtools::text;
use crate::types::Blocked;

/// The operator's lists in Adblock Plus's syntax. They are read when a session first needs them.
pub struct FilterList {
    setting: &'static str,
    files: Vec<PathBuf>,
    engine: OnceCell<Arc<adblock::Engine>>,
}

pub struct FilterLists {
    pub ads: FilterList,
    pub trackers: FilterList,
}

impl FilterList {
    pub fn new(setting: &'static str, files: Vec<PathBuf>) -> Self {
        Self { setting, files, engine: OnceCell::new() }
    }

    async fn engine(&self) -> Result<Arc<adblock::Engine>> {
        let read = async || {
            let mut filters = FilterSet::new(false);
            for file in &self.files {
                let list = tokio::fs::read_to_string(file).await.map_err(|why| {
                    let setting = self.setting;
                    let how = format!("install Debian's webext-ublock-origin-chromium, or set {setting}");
                    Error::conflict(
                        ErrorCode::NotSupported,
                        format!("the service cannot read its filter list ({why}); {how}"),
                    )
                })?;
                let options = ParseOptions { rule_types: RuleTypes::NetworkOnly, ..ParseOptions::default() };
                tokio::task::block_in_place(|| filters.add_filter_list(list, options));
            }
            Ok(Arc::new(tokio::task::block_in_place(|| adblock::Engine::new_with_filter_set(filters))))
        };
        self.engine.get_or_try_init(read).await.cloned()
    }
}

#[derive(Default)]
pub struct Blocking {
    pub(super) kinds: Vec<ResourceType>,
    pub(super) lists: Vec<Arc<adblock::Engine>>,
}

impl Blocking {
    pub async fn of(wanted: &[Blocked], lists: &FilterLists) -> Result<Self> {
        let mut blocking = Self::default();
        for (index, one) in wanted.iter().enumerate() {
            match one {
                _ if wanted[..index].contains(one) => {}
                Blocked::Ads => blocking.lists.push(lists.ads.engine().await?),
                Blocked::Trackers => blocking.lists.push(lists.trackers.engine().await?),
                Blocked::Images => blocking.kinds.push(ResourceType::Image),
                Blocked::Fonts => blocking.kinds.push(ResourceType::Font),
                Blocked::Media => blocking.kinds.push(ResourceType::Media),
            }
        }
        Ok(blocking)
    }

    /// `page` is the address of the page that asks. A tab's own document has none, and is never blocked.
    pub(super) fn stops(&self, paused: &Value, page: Option<&str>) -> bool {
        let (kind, request) = (text(&paused["resourceType"]), &paused["request"]);
        let kind_in_lists = match kind {
            "Document" => "subdocument".into(),
            "XHR" | "Fetch" | "EventSource" => "xhr".into(),
            other => other.to_lowercase(),
        };
        let listed = || Request::new(text(&request["url"]), page?, &kind_in_lists, text(&request["method"])).ok();
        self.kinds.iter().any(|own| own.as_ref() == kind)
            || self
                .lists
                .iter()
                .any(|list| listed().is_some_and(|request| list.check_network_request(&request).should_block()))
    }
}
