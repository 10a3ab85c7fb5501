//! What can be done to a page. This one type gives the REST body, the model's schema and the MCP tool.

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;
use utoipa::ToSchema;

use super::keys::{Chord, Modifier};
use super::web_url::web_url;
use crate::error::{Error, Result, check_range};
use crate::ids::FileId;
use crate::json::drop_nulls;

/// An element is named by `ref`, from an observation, or by `selector`: CSS, `xpath=…`, `text=…`, `label=…`,
/// `placeholder=…`, or `ROLE=NAME` such as `button=Search`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    /// Opens an http or https URL.
    Goto {
        url: String,
    },
    Back {},
    Forward {},
    Reload {},
    /// Opens a URL in a new tab, which becomes the active one.
    NewTab {
        url: String,
    },
    /// Makes a tab such as `t2` the active one.
    SwitchTab {
        tab: String,
    },
    /// Closes a tab, by default the active one, and returns to its opener.
    CloseTab {
        tab: Option<String>,
    },
    /// Clicks an element, or the point `x`, `y` of the viewport.
    Click {
        r#ref: Option<String>,
        selector: Option<String>,
        x: Option<f64>,
        y: Option<f64>,
        button: Option<Button>,
        /// 2 for a double click.
        count: Option<u8>,
        modifiers: Option<Vec<Modifier>>,
    },
    Hover {
        r#ref: Option<String>,
        selector: Option<String>,
        x: Option<f64>,
        y: Option<f64>,
    },
    /// Replaces what a field holds, and reads it back. Dates are ISO 8601. `submit` presses Enter afterwards.
    Fill {
        r#ref: Option<String>,
        selector: Option<String>,
        value: Text,
        submit: Option<bool>,
    },
    /// Chooses options, by label or value, in a select, combobox, list box or any other drop-down.
    Select {
        r#ref: Option<String>,
        selector: Option<String>,
        value: Choice,
        /// Takes them out of a tag picker or a multiple select instead.
        remove: Option<bool>,
    },
    /// Sets a checkbox, radio button or switch. `checked` defaults to true.
    Check {
        r#ref: Option<String>,
        selector: Option<String>,
        checked: Option<bool>,
    },
    /// Presses a key such as `Enter` or `Control+A`, in an element or wherever the focus is.
    Press {
        key: String,
        r#ref: Option<String>,
        selector: Option<String>,
    },
    /// Turns the wheel over the page or an area. With an element and no direction, brings that element into view.
    Scroll {
        direction: Option<Direction>,
        /// In pixels; by default most of a screen.
        amount: Option<u32>,
        r#ref: Option<String>,
        selector: Option<String>,
    },
    /// Drags from an element or point to another.
    Drag {
        r#ref: Option<String>,
        selector: Option<String>,
        x: Option<f64>,
        y: Option<f64>,
        to: Place,
    },
    /// Gives files of this session to a file input, to the button that opens one, or to a drop zone.
    Upload {
        r#ref: Option<String>,
        selector: Option<String>,
        file_ids: Vec<FileId>,
    },
    /// Answers the open confirm or prompt.
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    /// Waits until `text` or `selector` shows, or until `gone` does not. `ms` is the limit, or alone a pause.
    Wait {
        text: Option<String>,
        gone: Option<Gone>,
        selector: Option<String>,
        ms: Option<u32>,
    },
    /// Looks for text anywhere on the page, and gives a ref for each place.
    Find {
        text: String,
    },
    /// The whole page as Markdown.
    Read {},
    /// Runs JavaScript in the page. A promise is awaited.
    Evaluate {
        expression: String,
    },
    /// Runs JavaScript outside the page, with a `page` like Playwright's. Each action in it is checked like any other.
    Code {
        code: String,
        /// The code's `inputs`.
        #[schema(value_type = Option<Object>)]
        inputs: Option<Value>,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Up,
    Down,
    Left,
    Right,
}

/// An element, or a point of the viewport.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Place {
    pub r#ref: Option<String>,
    pub selector: Option<String>,
    pub x: Option<f64>,
    pub y: Option<f64>,
}

/// A string. A number is taken as its digits.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            Value::Number(number) => Ok(Self(number.to_string())),
            _ => Err(de::Error::custom("expected a string")),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Choice {
    One(Text),
    Many(Vec<Text>),
}

/// Text that must leave the page, or `true` to wait for `text` or `selector` to leave instead of to show.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected a string or a boolean")]
pub enum Gone {
    Text(String),
    Invert(bool),
}

impl Choice {
    pub fn texts(&self) -> &[Text] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }

    pub fn texts_mut(&mut self) -> &mut [Text] {
        match self {
            Self::One(one) => std::slice::from_mut(one),
            Self::Many(many) => many,
        }
    }
}

impl Place {
    pub fn is_point(&self) -> bool {
        self.x.is_some() || self.y.is_some()
    }

    fn check(&self, required: bool, or_point: bool) -> Result<()> {
        let ways = [self.r#ref.is_some(), self.selector.is_some(), self.is_point()];
        let given = ways.iter().filter(|way| **way).count();
        if given > 1 || (required && given == 0) || self.x.is_some() != self.y.is_some() {
            let point = if or_point { ", or by both `x` and `y`" } else { "" };
            return Err(Error::invalid(format!(
                "name the element in exactly one way: by `ref` or by `selector`{point}"
            )));
        }
        Ok(())
    }
}

impl Action {
    /// Reads and checks an action. The error is about this action alone, and names the field.
    pub fn parse(mut value: Value) -> Result<Self> {
        drop_nulls(&mut value);
        let complaint = |value: &Value| Self::deserialize(value).err().map(|error| error.to_string());
        let action = Self::deserialize(&value).map_err(|error| {
            // serde loses the path inside a tagged enum. The culprit is the field without which the error changes.
            let error = error.to_string();
            let culprit = value.as_object().filter(|_| !error.contains(" field `")).and_then(|fields| {
                fields.keys().filter(|name| *name != "type").find(|name| {
                    let mut rest = fields.clone();
                    rest.remove(*name);
                    complaint(&rest.into()).as_ref() != Some(&error)
                })
            });
            Error::invalid(culprit.map_or_else(|| error.clone(), |name| format!("`{name}`: {error}")))
        })?;
        action.check().map(|()| action)
    }

    /// The action as JSON, without the fields that were not given.
    pub fn to_json(&self) -> Value {
        let mut value = serde_json::to_value(self).unwrap_or_default();
        drop_nulls(&mut value);
        value
    }

    /// The element or point that the action is aimed at; empty if it has none.
    pub fn place(&self) -> Place {
        match self {
            Self::Click { r#ref, selector, x, y, .. }
            | Self::Hover { r#ref, selector, x, y }
            | Self::Drag { r#ref, selector, x, y, .. } => {
                Place { r#ref: r#ref.clone(), selector: selector.clone(), x: *x, y: *y }
            }
            Self::Fill { r#ref, selector, .. }
            | Self::Select { r#ref, selector, .. }
            | Self::Check { r#ref, selector, .. }
            | Self::Press { r#ref, selector, .. }
            | Self::Scroll { r#ref, selector, .. }
            | Self::Upload { r#ref, selector, .. } => {
                Place { r#ref: r#ref.clone(), selector: selector.clone(), x: None, y: None }
            }
            _ => Place::default(),
        }
    }

    pub fn selectors(&self) -> Vec<String> {
        let other = match self {
            Self::Wait { selector, .. } | Self::Drag { to: Place { selector, .. }, .. } => selector.clone(),
            _ => None,
        };
        self.place().selector.into_iter().chain(other).collect()
    }

    /// Whether the action only looks, so that doing it twice, or without approval, harms nothing.
    pub fn only_looks(&self) -> bool {
        matches!(self, Self::Wait { .. } | Self::Find { .. } | Self::Read {})
    }

    /// Whether it sets a field and reads it back, and sends nothing.
    pub fn only_sets_field(&self) -> bool {
        matches!(self, Self::Fill { submit: None | Some(false), .. } | Self::Select { .. } | Self::Check { .. })
    }

    /// Whether the action leaves the current document behind, and so works even if that is stuck.
    pub fn leaves_page(&self) -> bool {
        matches!(self, Self::Goto { .. } | Self::Back {} | Self::Forward {} | Self::Reload {})
    }

    /// Whether it is one of a browser's own buttons: addresses, history, tabs and dialogs.
    pub fn operates_browser(&self) -> bool {
        self.leaves_page()
            || matches!(
                self,
                Self::NewTab { .. } | Self::SwitchTab { .. } | Self::CloseTab { .. } | Self::Dialog { .. }
            )
    }

    pub fn aims_at_point(&self) -> bool {
        self.place().is_point() || matches!(self, Self::Drag { to, .. } if to.is_point())
    }

    /// The address that it opens.
    pub fn url(&self) -> Option<&str> {
        match self {
            Self::Goto { url } | Self::NewTab { url } => Some(url),
            _ => None,
        }
    }

    /// What it types or chooses.
    pub fn entered(&self) -> &[Text] {
        match self {
            Self::Fill { value, .. } => std::slice::from_ref(value),
            Self::Select { value, .. } => value.texts(),
            _ => &[],
        }
    }

    /// Whether the action puts in text that it does not name, which could be a secret copied from another site.
    pub fn pastes(&self) -> bool {
        match self {
            Self::Press { key, .. } => Chord::parse(key).is_ok_and(|chord| chord.pastes()),
            Self::Click { button, .. } => *button == Some(Button::Middle),
            _ => false,
        }
    }

    pub fn copies(&self) -> bool {
        matches!(self, Self::Press { key, .. } if Chord::parse(key).is_ok_and(|chord| chord.copies()))
    }

    fn check(&self) -> Result<()> {
        let takes_point = matches!(self, Self::Click { .. } | Self::Hover { .. } | Self::Drag { .. });
        let needs_element =
            matches!(self, Self::Fill { .. } | Self::Select { .. } | Self::Check { .. } | Self::Upload { .. });
        self.place().check(takes_point || needs_element, takes_point)?;
        match self {
            Self::Goto { url } | Self::NewTab { url } => web_url(url).map(drop),
            Self::Click { count, .. } => check_range("count", *count, 1..=3),
            Self::Press { key, .. } => Chord::parse(key).map(drop),
            Self::Scroll { amount, .. } => check_range("amount", *amount, 1..=10_000_000),
            Self::Drag { to, .. } => to.check(true, true).map_err(|error| Error::invalid(format!("`to`: {error}"))),
            Self::Upload { file_ids, .. } => check_range("the number of file_ids", Some(file_ids.len()), 1..=50),
            Self::Code { code, .. } => check_range("the length of code", Some(code.trim().len()), 1..=100_000),
            Self::Find { text } if text.trim().is_empty() => Err(Error::invalid("`text` is empty")),
            Self::Wait { text: None, gone: None | Some(Gone::Invert(_)), selector: None, ms: None } => {
                Err(Error::invalid("say what to wait for: `text`, `gone`, `selector` or `ms`"))
            }
            Self::Wait { ms, .. } => check_range("ms", *ms, 0..=60_000),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_bad_action_gets_one_error_that_names_the_field() {
        for (action, expected) in [
            (json!({"type": "check", "ref": "e1", "checked": "yes"}), "`checked`: invalid type"),
            (json!({"type": "click", "ref": "e1", "buton": "left"}), "unknown field `buton`"),
            (json!({"type": "fill", "ref": "e1"}), "missing field `value`"),
            (json!({"type": "scroll", "direction": "sideways"}), "`direction`: unknown variant"),
            (json!({"type": "click", "ref": "e1", "x": 1, "y": 2}), "exactly one way"),
            (json!({"type": "back", "ref": "e1"}), "unknown field `ref`"),
            (json!({"type": "press", "key": "Control+Nope"}), "\"Nope\""),
            (json!({"type": "teleport"}), "unknown variant `teleport`"),
        ] {
            let message = Action::parse(action).unwrap_err().message;
            assert!(message.contains(expected), "{message}");
        }
    }
}
