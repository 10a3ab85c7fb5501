//! What a step should lead to, in terms that other inputs and other records also meet.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::Result;
use crate::types::{Effects, Side, Snapshot, fits_path, path_of};
use crate::words::canonical;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    /// The URL's path. `*` stands for any one segment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A heading of the page. Here and in `text`, a number stands for any number, if the action brought it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heading: Option<String>,
    /// A whole line of the page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The message of an alert that the action brings up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alert: Option<String>,
    /// For code: words by which the page confirmed its writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<String>,
    /// For code: whether each form that it sends must lead to another page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leaves_forms: bool,
}

pub fn shape(text: &str) -> String {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[^ ]*[0-9][^ ]*").unwrap());
    NUMBER.replace_all(&canonical(text), "#").into_owned()
}

/// A line's shape, and whether it counts to zero: "0 records updated" is not what "1 records updated" says.
pub fn statement(line: &str) -> (String, bool) {
    (shape(line), canonical(line).contains(" 0 "))
}

impl Checkpoint {
    /// The message that says `alert`, if that is asked for; otherwise what is amiss.
    pub fn check_alerts(&self, effects: &Effects) -> Result<Option<String>, String> {
        let Some(wanted) = &self.alert else { return Ok(None) };
        let said = effects.alerts().find(|message| statement(message) == statement(wanted));
        said.map(|said| Some(said.into())).ok_or_else(|| format!("no alert said {wanted:?}"))
    }

    /// The line that shows `text`, if the checkpoint holds; otherwise what is amiss. `before` is the page before the action.
    pub fn check(&self, url: &str, page: &Snapshot, before: &Snapshot) -> Result<Option<String>, String> {
        if let Some(wanted) = self.path.as_ref().filter(|wanted| !fits_path(wanted, url)) {
            return Err(format!("the page is {}, not {wanted}", path_of(url)));
        }
        // "Page 2 of 3" is not "Page 3 of 3" if it was there already.
        let (earlier, now) = (before.headings(), page.headings());
        let has = |wanted: &str| {
            let mut alike = now.iter().filter(|heading| shape(heading) == shape(wanted));
            alike.any(|heading| !earlier.contains(heading) || canonical(heading) == canonical(wanted))
        };
        if let Some(wanted) = self.heading.as_ref().filter(|wanted| !has(wanted)) {
            return Err(format!("the page has no heading {wanted:?}"));
        }
        // 0.1.0 could take the mark of a gap for a confirmation.
        let is_mark = |text: &&String| [Side::Above, Side::Below].iter().any(|side| side.marker() == *text);
        let Some(wanted) = self.text.as_ref().filter(|text| !is_mark(text)) else { return Ok(None) };
        // A line may have gained a mark or a name since the text was stored.
        let line = page
            .lines()
            .flat_map(|line| [line.reading(), line.words()])
            .find(|line| statement(line) == statement(wanted));
        line.map(Some).ok_or_else(|| format!("the page does not say {wanted:?}"))
    }
}
