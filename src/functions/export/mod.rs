//! A program as a Playwright script: a call for each action, and the service's own in-page code for finding and checking.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::playwright::Language;
use super::program::{Program, ProgramStep};
use crate::error::{Error, Result};
use crate::injected::EXPORTED;
use crate::json::drop_nulls;
use crate::sandbox::EACH_RECORD;
use crate::types::Locator;

fn refusal(why: impl std::fmt::Display) -> Error {
    Error::invalid(format!("this function cannot be exported: {why}"))
}

impl Language {
    fn find(self, locator: &Locator) -> String {
        let mut place =
            json!({"row": locator.row, "section": locator.section, "hint": locator.hint, "frame": locator.frame});
        drop_nulls(&mut place);
        let given = [json!(locator.role), json!(locator.name), place].into_iter().filter(|part| *part != json!({}));
        format!("errand.find({})", given.map(|part| self.value(&part)).collect::<Vec<_>>().join(", "))
    }

    fn helper(self, name: &str, argument: &Value) -> String {
        self.call("errand", name, &[&self.value(argument)])
    }

    fn action(self, step: &ProgramStep, action: &Value) -> Result<Vec<String>> {
        let by_selector = || action.get("selector").map(|selector| format!("page.locator({selector})"));
        let target = step.target.as_ref().map(|target| self.find(target)).or_else(by_selector);
        let (element, kind) = (target.as_deref().unwrap_or("page"), action["type"].as_str().unwrap_or_default());
        let take_tab =
            |tab: String| self.either(format!("page = {tab}"), format!("page = {};", tab.trim_end_matches(';')));
        let text = action["gone"].as_str().or(action["text"].as_str());
        let own = match kind {
            "select" if action.get("remove").is_none() => {
                self.call("errand", "select", &[element, &self.value(&action["value"])])
            }
            "check" => self.call("errand", "setChecked", &[element, &self.value(&json!(action["checked"] != false))]),
            "click" if action["count"] == 2 => self.call(element, "dblclick", &[]),
            "drag" if let Some(to) = &step.to => self.call(element, "dragTo", &[&self.find(to)]),
            "new_tab" => self.call("page", "goto", &[&self.url(action["url"].as_str().unwrap_or_default())]),
            "switch_tab" | "close_tab" => take_tab(self.call(
                "errand",
                "tab",
                &[&self.value(&json!(action["tab"].as_str().filter(|_| kind == "switch_tab")))],
            )),
            "scroll" if target.is_some() && action.get("direction").is_none() => {
                self.call(element, "scrollIntoViewIfNeeded", &[])
            }
            "scroll" => {
                let amount =
                    action["amount"].as_i64().unwrap_or(600) * if action["direction"] == "up" { -1 } else { 1 };
                self.call("page.mouse", "wheel", &["0", &amount.to_string()])
            }
            "wait" if let Some(text) = text => {
                self.helper("expect", &json!({(if action.get("gone").is_some() { "no_text" } else { "text" }): text}))
            }
            "wait" if target.is_some() && action.get("gone").is_none() => self.call(element, "waitFor", &[]),
            "wait" if target.is_none() => self.call("page", "waitForTimeout", &[&action["ms"].to_string()]),
            "evaluate" => self.call("page", "evaluate", &[&action["expression"].to_string()]),
            _ => {
                return self
                    .statements(action, target.as_deref())
                    .ok_or_else(|| refusal(format!("Playwright has no such {kind}")));
            }
        };
        Ok(vec![own])
    }

    fn code(self, source: &str, step: &ProgramStep) -> Result<Vec<String>> {
        static OURS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\w*\)?)\.(records|eachRecord|snapshot)\(").unwrap());
        if self == Self::Python {
            return Err(refusal("its code step is JavaScript; ask for `language=typescript`"));
        }
        if let Some(call) = OURS.captures_iter(source).find(|call| &call[1] != "page" || &call[2] == "snapshot") {
            return Err(refusal(format!("its code calls {}), which Playwright lacks", &call[0])));
        }
        Ok(vec![format!(
            "await errand.code({}, async (page, output) => {{\n{source}\n  }});",
            self.value(&json!(step.lists))
        )])
    }

    /// A dialog's answer must be ready before the action that opens it.
    fn lines(self, step: &ProgramStep, next: Option<&ProgramStep>) -> Result<Vec<String>> {
        let dialog = next.and_then(|next| next.action.as_ref()).filter(|action| action.answers_dialog());
        let rules = next.and_then(|next| next.read.as_ref()).filter(|rules| step.action.is_some() && !rules.is_empty());
        let mut lines = Vec::from_iter(rules.map(|rules| self.helper("note", &json!(rules))));
        lines.extend(dialog.map(|dialog| self.helper("answer", dialog.json())));
        match &step.action {
            Some(action) if action.answers_dialog() => {}
            Some(action) if let Some(source) = action.source() => return self.code(source, step),
            Some(action) => lines.extend(self.action(step, action.json())?),
            None => lines.push(self.helper("read", &json!(step))),
        }
        lines.extend(step.each_page.then(|| self.helper("check", &json!({"only_page_of": step.lists[0].items}))));
        let checkpoint = step.checkpoint.as_ref().filter(|_| dialog.is_none());
        lines.extend(checkpoint.map(|checkpoint| self.helper("check", &json!(checkpoint))));
        // The action may have opened a tab.
        lines.extend(
            next.filter(|next| next.target.is_none())
                .map(|_| self.either("page = errand.page", "page = errand.page;").into()),
        );
        Ok(lines)
    }

    /// A vault's placeholders become the environment's variables.
    fn with_secrets(self, line: &str) -> String {
        static SECRET: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\.fill\("\{\{vault\.(\w+)\}\}"\)"#).unwrap());
        SECRET
            .replace(line, |found: &regex::Captures| format!(".fill(secret(\"VAULT_{}\"))", found[1].to_uppercase()))
            .into_owned()
    }

    pub fn script(self, program: &Program) -> Result<String> {
        if program.read_only || program.expect.as_ref().is_some_and(|expect| expect.write.is_some()) {
            return Err(refusal("a script cannot enforce `read_only` or `expect.write`; take them out of the program"));
        }
        let (schema, indent) = (program.inputs_schema(), self.either("    ", "  "));
        let is_optional = |name: &&String| !schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
        let mut body = vec![self.call("page", "goto", &[&self.url(&program.url)])];
        for (index, step) in program.steps.iter().enumerate() {
            let lines =
                self.lines(step, program.steps.get(index + 1))?.into_iter().map(|line| self.with_secrets(&line));
            match program.parameters.keys().filter(is_optional).find(|name| step.only_enters(name)) {
                Some(name) => body.extend(lines.map(|line| {
                    self.either(format!("if inputs[{name:?}]: {line}"), format!("if (inputs.{name}) {line}"))
                })),
                None => body.extend(lines),
            }
        }
        body.extend(program.expect.iter().map(|expect| self.helper("expect", &json!(expect))));
        body.push(self.helper("finish", &json!(program.downloads.unwrap_or(0))));
        let defaults = program.parameters.keys().map(|name| {
            let default = schema["properties"][name].get("default").cloned();
            (name.clone(), default.or(is_optional(&name).then(|| json!(""))).unwrap_or_default())
        });
        let defaults = self.value(&defaults.collect());
        let fill = |line: &str| match line.split_once(" = ").filter(|_| line.ends_with("filled in on export")) {
            Some((name, _)) if name.contains("RUNTIME") => {
                format!("{name} = {}{}", json!(EXPORTED), self.either("", ";"))
            }
            Some((name, _)) => format!("{name} = {defaults}{}", self.either("", ";")),
            None if line.ends_with("the steps go here") => {
                body.iter().map(|line| format!("{indent}{line}")).collect::<Vec<_>>().join("\n")
            }
            None if line.ends_with("written out on export") => EACH_RECORD.into(),
            None => line.to_owned(),
        };
        Ok(self
            .either(include_str!("script.py"), include_str!("script.ts"))
            .lines()
            .map(fill)
            .collect::<Vec<_>>()
            .join("\n")
            + "\n")
    }
}
