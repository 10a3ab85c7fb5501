//! A program as a Playwright script. Every text from a page, a model or a caller is written as a JSON literal.

use serde::Deserialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::program::{Program, ProgramStep};
use crate::error::{Error, Result};
use crate::injected::EXPORTED;

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    #[default]
    Python,
    Typescript,
}

impl Language {
    fn literal(self, value: &Value) -> String {
        let list = |items: Vec<String>| items.join(", ");
        match (self, value) {
            (Self::Python, Value::Null) => "None".into(),
            (Self::Python, Value::Bool(true)) => "True".into(),
            (Self::Python, Value::Bool(false)) => "False".into(),
            (_, Value::Array(items)) => format!("[{}]", list(items.iter().map(|item| self.literal(item)).collect())),
            (_, Value::Object(fields)) => {
                format!(
                    "{{{}}}",
                    list(
                        fields.iter().map(|(key, field)| format!("{}: {}", json!(key), self.literal(field))).collect()
                    )
                )
            }
            _ => value.to_string(),
        }
    }

    fn call(self, name: &str, arguments: &[Value]) -> String {
        let given = arguments.iter().rposition(|argument| !argument.is_null()).map_or(0, |last| last + 1);
        let arguments: Vec<String> = arguments[..given].iter().map(|argument| self.literal(argument)).collect();
        match self {
            Self::Python => format!("    flow.{name}({})", arguments.join(", ")),
            Self::Typescript => format!("  await flow.{name}({});", arguments.join(", ")),
        }
    }

    /// A dialog's answer must be ready before the action that opens it.
    fn lines(self, step: &ProgramStep, next: Option<&ProgramStep>) -> Vec<String> {
        let answer = next
            .and_then(|next| next.action.as_ref())
            .filter(|action| action.answers_dialog())
            .map(|dialog| self.call("answer", &[json!(dialog)]));
        let own = match &step.action {
            Some(action) if action.answers_dialog() => None,
            Some(action) => Some(self.call("act", &[json!(action), json!(step.target), json!(step.to)])),
            None => Some(self.call(
                "read",
                &[
                    json!(step.read),
                    json!(step.next_page),
                    json!(step.scroll.then_some(true)),
                    json!(step.single_page.then_some(true)),
                ],
            )),
        };
        let check = step
            .checkpoint
            .as_ref()
            .filter(|_| answer.is_none())
            .map(|checkpoint| self.call("check", &[json!(checkpoint)]));
        let rules = next.and_then(|next| next.read.as_ref()).filter(|rules| step.action.is_some() && !rules.is_empty());
        let note = rules.map(|rules| self.call("note", &[json!(rules)]));
        [note, answer, own, check].into_iter().flatten().collect()
    }

    pub fn script(self, program: &Program) -> Result<String> {
        if program.read_only || program.expect.as_ref().is_some_and(|expect| expect.write.is_some()) {
            let why =
                "a script cannot enforce `read_only` or `expect.write`; take them out of the program to export it";
            return Err(Error::invalid(why));
        }
        let start = self.call("act", &[json!({"type": "goto", "url": program.url})]);
        let steps =
            program.steps.iter().enumerate().flat_map(|(index, step)| self.lines(step, program.steps.get(index + 1)));
        let template = match self {
            Self::Python => include_str!("script.py"),
            Self::Typescript => include_str!("script.ts"),
        };
        let steps: Vec<String> = [start]
            .into_iter()
            .chain(steps)
            .chain(program.expect.iter().map(|expect| self.call("expect", &[json!(expect)])))
            .collect();
        let fill = |line: &str| match line.split_once(" = ").filter(|_| line.ends_with("filled in on export")) {
            Some((declaration, _)) => {
                let value = if declaration.contains("IN_PAGE") { json!(EXPORTED) } else { json!(program.parameters) };
                format!("{declaration} = {}{}", self.literal(&value), if self == Self::Python { "" } else { ";" })
            }
            None if line.ends_with("the steps go here") => steps.join("\n"),
            None => line.to_owned(),
        };
        Ok(template.lines().map(fill).collect::<Vec<_>>().join("\n") + "\n")
    }
}
