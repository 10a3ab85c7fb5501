//! A function's program: readable JSON that a person can edit, with `{{name}}` where an input goes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::checkpoint::Checkpoint;
use crate::error::{Error, Result, check_range};
use crate::evidence::Expect;
use crate::ids::{FileId, PersonaId, ProfileId, VaultId};
use crate::schema::OutputSchema;
use crate::types::{
    Action, Approval, Choice, Environment, File, KnownList, Locator, RequestPattern, Rule, Viewport, Written, web_url,
};

pub type Inputs = BTreeMap<String, String>;

pub static PARAMETER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{([A-Za-z_][A-Za-z0-9_]*)\}\}").unwrap());

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Extraction {
    /// The function has no output.
    None,
    /// Learned rules read it, with no model.
    Rules,
    /// A code step gives it, with no model.
    Code,
    /// Each run makes one model extraction from the pages that it read.
    Model,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// What the agent is told if it has to take over.
    pub task: String,
    pub url: String,
    /// Each input's name, with the value that it had in the recorded run.
    #[schema(value_type = BTreeMap<String, String>)]
    pub parameters: Inputs,
    /// A JSON Schema for a call's inputs. Without one, each parameter is a text that must be given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Value>,
    pub steps: Vec<ProgramStep>,
    pub extraction: Extraction,
    /// Why `extraction` is `model`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extraction_reason: Option<String>,
    /// How many files a call must download.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub downloads: Option<usize>,
    pub response_format: Option<Value>,
    pub expect: Option<Expect>,
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub safe_requests: Vec<RequestPattern>,
    pub vault_id: Option<VaultId>,
    pub persona_id: Option<PersonaId>,
    pub profile_id: Option<ProfileId>,
    pub viewport: Option<Viewport>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
    pub allowed_domains: Option<Vec<String>>,
    /// Settings of the recorded session that a program cannot hold, such as its proxy. If any, calls need a `session_id`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs_session: Vec<String>,
}

/// Either an `action`, or a `read` of the page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgramStep {
    /// Without a `ref`: its element is `target`, and a drag's destination is `to`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<BTreeMap<String, Value>>)]
    pub action: Option<ActionTemplate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Locator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Locator>,
    /// Whether the action waits for a person when `approval` is `consequential`, whatever it sends.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub consequential: bool,
    /// Whether it sent a write when it was recorded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sends: bool,
    /// Whether it opens its target, and so is skipped if that is open already.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub expands: bool,
    /// The lists that its code goes through, that its box ticks, or that a model reads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lists: Vec<KnownList>,
    /// Whether it ticks all of a page, so that it and the steps after it are done for each page of the list.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub each_page: bool,
    /// What the action must lead to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<Checkpoint>,
    /// Rules for parts of the output. With none, the page is kept for the model's extraction.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<BTreeMap<String, Value>>>)]
    pub read: Option<Vec<Written<Rule>>>,
    /// Whether to scroll before the read, for as long as that loads more rows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub scroll: bool,
    /// Whether a read for the model needs the whole list: it follows a pager, or fails if it cannot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub single_page: bool,
    /// Clicked after each read, for as long as it is there and enabled. A pager with numbers needs none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_page: Option<Locator>,
}

/// An action without its refs, and with `{{name}}` in its texts. It is whole only once its elements have been found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ActionTemplate(Value);

impl ActionTemplate {
    /// `has_target` says that a locator stands in for the action's ref or selector.
    pub fn of(action: &Action, has_target: bool) -> Self {
        let mut json = action.to_json();
        if let Some(fields) = json.as_object_mut() {
            fields.retain(|key, _| {
                !(has_target && matches!(&**key, "ref" | "selector") || key == "to" || key == "inputs")
            });
        }
        Self(json)
    }

    pub fn code(source: &str) -> Self {
        Self(json!({"type": "code", "code": source}))
    }

    pub fn json(&self) -> &Value {
        &self.0
    }

    pub fn source(&self) -> Option<&str> {
        self.0["code"].as_str()
    }

    /// Replaces a text that it types, or that its code has as a whole string, and says whether there was one.
    pub fn replace_text(&mut self, old: &str, new: &str) -> bool {
        let before = self.clone();
        if self.0["value"] == old {
            self.0["value"] = new.into();
        }
        if let Some(Value::String(code)) = self.0.get_mut("code") {
            for quote in ["'", "\"", "`"] {
                let escaped = old.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"));
                *code = code.replace(&format!("{quote}{escaped}{quote}"), &format!("{quote}{new}{quote}"));
            }
        }
        *self != before
    }

    /// Names an upload's files by templates, where a session's ids stood.
    pub fn uploading(mut self, names: Vec<String>) -> Self {
        self.0["file_ids"] = names.into();
        self
    }

    /// The action, aimed at the elements with these refs. An upload's files are those of `files` that it names.
    pub fn aimed(&self, target: Option<&str>, to: Option<&str>, files: &[File]) -> Result<Action> {
        let mut action = Some(self.0.clone())
            .filter(Value::is_object)
            .ok_or_else(|| Error::invalid("`action` must be an object"))?;
        if action.get("ref").is_some() {
            return Err(Error::invalid("a ref lasts only as long as its session; describe the element in `target`"));
        }
        for name in action.get_mut("file_ids").and_then(Value::as_array_mut).into_iter().flatten() {
            let id = files.iter().rfind(|file| *name == file.name).map(|file| file.id.clone());
            *name = id.unwrap_or_else(FileId::generate).as_str().into();
        }
        action["ref"] = target.into();
        action["to"] = to.map(|to| json!({"ref": to})).or(action.get("to").cloned()).into();
        Action::parse(action)
    }

    pub fn url(&self) -> Option<&str> {
        self.0["url"].as_str()
    }

    /// What it types or chooses.
    pub fn entered(&self) -> Vec<String> {
        let choice = Choice::deserialize(&self.0["value"]).ok();
        choice.iter().flat_map(Choice::texts).map(|text| text.0.clone()).collect()
    }

    pub fn answers_dialog(&self) -> bool {
        matches!(self.aimed(None, None, &[]), Ok(Action::Dialog { .. }))
    }
}

/// `{{name}}`.
pub fn placeholder_of(name: &str) -> String {
    format!("{{{{{name}}}}}")
}

/// One pass, so that an input is never itself read as a template.
fn fill_text(template: &str, inputs: &Inputs) -> String {
    PARAMETER
        .replace_all(template, |found: &Captures| inputs.get(&found[1]).map_or(&found[0], |value| value).to_owned())
        .into_owned()
}

fn fill_url(template: &str, inputs: &Inputs) -> String {
    if PARAMETER.find(template).is_some_and(|found| found.len() == template.len()) {
        return fill_text(template, inputs);
    }
    let encoded =
        inputs.iter().map(|(name, value)| (name.clone(), utf8_percent_encode(value, NON_ALPHANUMERIC).to_string()));
    fill_text(template, &encoded.collect())
}

/// Inputs never go into code, selectors or schemas.
pub fn is_verbatim(key: &str) -> bool {
    matches!(
        key,
        "code"
            | "input_schema"
            | "container"
            | "expression"
            | "selector"
            | "items"
            | "response_format"
            | "parameters"
            | "url_matches"
            | "safe_requests"
    )
}

fn fill(value: &mut Value, key: &str, inputs: &Inputs) {
    match value {
        _ if is_verbatim(key) => {}
        Value::String(text) => *text = if key == "url" { fill_url(text, inputs) } else { fill_text(text, inputs) },
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, key, inputs)),
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| fill(field, key, inputs)),
        _ => {}
    }
}

impl ProgramStep {
    pub fn source(&self) -> Option<&str> {
        self.action.as_ref()?.source()
    }

    pub fn enters(&self, text: &str) -> bool {
        self.action.iter().flat_map(ActionTemplate::entered).any(|entered| entered.contains(text))
    }

    pub fn uses(&self, name: &str) -> bool {
        let values: Vec<_> = self.read.iter().flatten().filter_map(|rule| rule.parsed().ok()?.value.as_ref()).collect();
        match self.source() {
            Some(source) => source.contains(&format!("inputs.{name}")),
            None => json!([self.action, self.target, self.to, values]).to_string().contains(&placeholder_of(name)),
        }
    }

    /// Whether all that it does is to put this input into a field.
    pub fn only_enters(&self, name: &str) -> bool {
        self.action.as_ref().is_some_and(|ActionTemplate(action)| {
            let given = action.get("value").or(action.get("file_ids"));
            let placeholder = placeholder_of(name);
            action.get("submit").is_none()
                && given.is_some_and(|given| *given == placeholder || *given == json!([placeholder]))
        })
    }

    fn check(&self) -> Result<()> {
        let any_ref = |locator: &Option<Locator>| locator.as_ref().map(|_| "e1");
        match (&self.action, &self.read) {
            (Some(action), None) => action.aimed(any_ref(&self.target), any_ref(&self.to), &[]).map(drop),
            (None, Some(rules)) => rules.iter().try_for_each(|rule| rule.parsed().map(drop)),
            _ => Err(Error::invalid("a step has either an `action` or a `read`")),
        }
    }
}

impl Program {
    /// The program with its inputs in place. A field whose input is left out is not touched.
    pub fn with(&self, inputs: &Inputs) -> Result<Self> {
        let (mut program, mut all) = (self.clone(), inputs.clone());
        for name in self.parameters.keys().filter(|name| !inputs.contains_key(*name)) {
            program.steps.retain(|step| !step.only_enters(name));
            all.insert(name.clone(), String::new());
        }
        let mut program = serde_json::to_value(program)?;
        fill(&mut program, "", &all);
        Ok(serde_json::from_value(program)?)
    }

    pub fn check(&self) -> Result<()> {
        check_range("the number of steps", Some(self.steps.len()), 0..=1000)?;
        if let Some(name) = self.parameters.keys().find(|name| !PARAMETER.replace(&placeholder_of(name), "").is_empty())
        {
            return Err(Error::invalid(format!(
                "the parameter {name:?} must be named with letters, digits and underscores"
            )));
        }
        let filled = self.with(&self.parameters)?;
        web_url(&filled.url)?;
        self.response_format.as_ref().map(OutputSchema::compile).transpose()?;
        filled.expect.iter().try_for_each(Expect::check)?;
        self.environment.iter().try_for_each(Environment::check)?;
        self.viewport.iter().try_for_each(Viewport::check)?;
        let written = serde_json::to_string(self)?;
        if let Some(name) = self
            .parameters
            .keys()
            .find(|name| !written.contains(&placeholder_of(name)) && !self.steps.iter().any(|step| step.uses(name)))
        {
            return Err(Error::invalid(format!("the parameter {name:?} is used nowhere in the program")));
        }
        let reads = self
            .steps
            .iter()
            .any(|step| step.read.is_some() || self.extraction == Extraction::Code && step.source().is_some());
        if (self.extraction != Extraction::None) != (reads && self.response_format.is_some()) {
            return Err(Error::invalid(
                "`extraction` is `none` unless the program has a `response_format` and a `read` or code step",
            ));
        }
        for (index, step) in filled.steps.iter().enumerate() {
            step.check().map_err(|error| Error::invalid(format!("`steps[{index}]`: {error}")))?;
        }
        Ok(())
    }
}
