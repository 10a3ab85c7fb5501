//! What a step can do: act on the page, or one of the things that only a run can do.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::action::Action;
use super::check::{FieldLabel, Selection};
use super::written::{Parse, Written};
use crate::error::Result;
use crate::ids::FileId;
use crate::json::convert;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Done {
    pub success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    #[serde(default)]
    pub output: Value,
    pub evidence: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_found: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selection: Option<Selection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub labels: Option<Vec<FieldLabel>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    Done(Done),
    Ask {
        question: String,
    },
    Collect {
        into: Option<String>,
        rows: Vec<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        selection: Option<Selection>,
    },
    Read {
        part: Option<usize>,
        file_id: Option<FileId>,
    },
    Call {
        tool: String,
        #[serde(default)]
        input: Value,
    },
    Look {},
    Inbox {},
    /// A model's extraction after a script or a function. It is recorded, and cannot be asked for.
    Extract {
        #[serde(skip_serializing_if = "Option::is_none")]
        output: Option<Value>,
    },
    #[serde(skip)]
    Page(Action),
}

/// The lines that teach a model the commands that every run has, each with the commands that it names. A page action
/// that no line names is not offered.
pub const PROMPT_LINES: [(&[&str], &str); 8] = [
    (&["click", "hover", "drag"], "click ref (count 2 = double), hover ref, drag ref to"),
    (&["fill"], "fill ref value: replaces the text; dates as 2026-03-31; submit=true presses Enter"),
    (
        &["select", "check"],
        "select ref value: an option's label or a list, in any drop-down; remove=true takes a tag out. check ref checked",
    ),
    (&["press"], "press key: such as Enter or Control+A"),
    (&["scroll"], "scroll direction, with the ref of an area; a large amount (px) reads its rows"),
    (&["find", "read"], "find text: searches the whole page. read: all of it as Markdown (part 2, 3…), or a file_id"),
    (&["goto", "back", "switch_tab", "close_tab"], "goto url, back, switch_tab tab, close_tab"),
    (&["wait", "dialog", "upload"], "wait text | gone | ms. dialog accept text. upload ref file_ids"),
];

impl Parse for Command {
    fn parse(json: &Value) -> Result<Self> {
        match json["type"].as_str() {
            Some("done" | "ask" | "call" | "collect" | "read" | "look" | "inbox" | "extract") => convert(json.clone()),
            _ => Action::parse(json.clone()).map(Self::Page),
        }
    }
}

impl From<&Action> for Written<Command> {
    fn from(action: &Action) -> Self {
        let command = match action {
            Action::Read {} => Command::Read { part: None, file_id: None },
            other => Command::Page(other.clone()),
        };
        Self::from_parts(action.to_json(), Ok(command))
    }
}

impl Written<Command> {
    /// `page_url` completes an address that is only a path, which is how the snapshot shows a site's own links.
    pub fn on_page(mut json: Value, page_url: &str) -> Self {
        let relative = json["url"].as_str().filter(|url| url.starts_with(['/', '#', '?']));
        if let Some(url) = relative.and_then(|url| url::Url::parse(page_url).ok()?.join(url).ok()) {
            json["url"] = url.as_str().into();
        }
        Self::new(json)
    }

    pub fn page_action(&self) -> Option<&Action> {
        match self.parsed() {
            Ok(Command::Page(action)) => Some(action),
            _ => None,
        }
    }

    /// Its `type` as written, to show it by.
    pub fn name(&self) -> &str {
        self.json()["type"].as_str().unwrap_or("action")
    }
}
