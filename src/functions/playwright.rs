//! Writing a program's templates and actions as Playwright's calls. Every text is written as a JSON literal.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::program::{PARAMETER, is_verbatim};
use crate::types::Locator;

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    #[default]
    Python,
    Typescript,
}

/// The language of code steps.
pub const JAVASCRIPT: Language = Language::Typescript;

pub fn by_role(scope: &str, Locator { role, name, .. }: &Locator) -> String {
    format!("{scope}.getByRole({}, {{ name: {}, exact: true }})", json!(role), JAVASCRIPT.text(name, ""))
}

impl Language {
    pub fn either<T>(self, python: T, javascript: T) -> T {
        if self == Self::Python { python } else { javascript }
    }

    /// An expression for a template, in which `wrap` is called on each input.
    pub fn text(self, template: &str, wrap: &str) -> String {
        let (mut parts, mut end) = (Vec::new(), 0);
        for found in PARAMETER.captures_iter(template) {
            let (whole, name) = (found.get_match(), &found[1]);
            let input = self.either(format!("inputs[{name:?}]"), format!("inputs.{name}"));
            parts.extend((end < whole.start()).then(|| json!(template[end..whole.start()]).to_string()));
            parts.push(if wrap.is_empty() { input } else { format!("{wrap}({input})") });
            end = whole.end();
        }
        parts.extend((end < template.len() || end == 0).then(|| json!(template[end..]).to_string()));
        if parts.len() == 1 { parts.remove(0) } else { format!("({})", parts.join(" + ")) }
    }

    pub fn url(self, template: &str) -> String {
        let is_all = PARAMETER.find(template).is_some_and(|found| found.len() == template.len());
        self.text(template, if is_all { "" } else { self.either("encode", "encodeURIComponent") })
    }

    /// Any value, with inputs in its texts.
    pub fn value(self, value: &Value) -> String {
        let field = |(key, field): (&String, &Value)| match field {
            Value::String(_) if is_verbatim(key) => format!("{}: {field}", json!(key)),
            _ => format!("{}: {}", json!(key), self.value(field)),
        };
        match value {
            Value::Null => self.either("None", "null").into(),
            Value::Bool(true) => self.either("True", "true").into(),
            Value::Bool(false) => self.either("False", "false").into(),
            Value::String(template) => self.text(template, ""),
            Value::Array(items) => {
                format!("[{}]", items.iter().map(|item| self.value(item)).collect::<Vec<_>>().join(", "))
            }
            Value::Object(fields) => format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", ")),
            Value::Number(number) => number.to_string(),
        }
    }

    /// A statement that calls a method, which is named as in JavaScript.
    pub fn call(self, on: &str, method: &str, arguments: &[&str]) -> String {
        static CAPITAL: LazyLock<Regex> = LazyLock::new(|| Regex::new("[A-Z]").unwrap());
        let (arguments, snake_case) = (arguments.join(", "), CAPITAL.replace_all(method, "_$0").to_lowercase());
        self.either(format!("{on}.{snake_case}({arguments})"), format!("await {on}.{method}({arguments});"))
    }

    /// The statements for an action on the element `target`, if it is one that a code step has too.
    pub fn statements(self, action: &Value, target: Option<&str>) -> Option<Vec<String>> {
        let on_target = |method: &str, argument: &str| Some(self.call(target?, method, &[argument]));
        let has_options = ["button", "count", "modifiers", "remove"].iter().any(|option| action.get(option).is_some());
        let own = match action["type"].as_str().filter(|_| !has_options)? {
            "goto" => self.call("page", "goto", &[&self.url(action["url"].as_str()?)]),
            "back" => self.call("page", "goBack", &[]),
            "forward" => self.call("page", "goForward", &[]),
            "reload" => self.call("page", "reload", &[]),
            kind @ ("click" | "hover") => on_target(kind, "")?,
            "fill" => on_target("fill", &self.value(&action["value"]))?,
            "select" => on_target("selectOption", &self.value(&action["value"]))?,
            "check" => on_target(if action["checked"] == false { "uncheck" } else { "check" }, "")?,
            "upload" => on_target("setInputFiles", &self.value(&action["file_ids"]))?,
            "press" => self.call(target.unwrap_or("page.keyboard"), "press", &[&action["key"].to_string()]),
            _ => return None,
        };
        let enter = on_target("press", "\"Enter\"").filter(|_| action["submit"] == true);
        Some([own].into_iter().chain(enter).collect())
    }
}
