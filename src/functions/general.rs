//! Asking a model, once, for the logic of a run that repeated itself by hand.

use serde_json::{Value, json};

use super::compile::{Parameters, Recording, Wish, picks_of, refuse_named_records};
use crate::agent::step_in_words;
use crate::error::{Error, ErrorCode, Result};
use crate::model::{Model, Prompt, untrusted};
use crate::sandbox::Sandbox;
use crate::text::clip;
use crate::trace::Span;
use crate::types::{Pick, Usage, path_pattern};

const MOST_PAGES: usize = 5;

pub struct Author<'a> {
    pub model: &'a Model,
    pub recording: &'a Recording,
    pub wish: &'a Wish,
    pub trace: &'a Span,
    pub usage: Usage,
}

fn unproved(why: impl Into<String>) -> Error {
    Error::conflict(ErrorCode::NeedsLogic, why.into())
}

/// A record as a code step gets it.
fn as_in_code(record: &Value) -> Value {
    let texts: Vec<&str> = crate::types::texts_under(record, "texts").collect();
    let mut fields =
        json!({"text": texts.join(" · "), "texts": texts, "url": record["urls"][0], "urls": record["urls"]});
    for cell in record["cells"].as_array().into_iter().flatten() {
        fields[cell[0].as_str().unwrap_or_default()] = cell[1].clone();
    }
    fields
}

/// Each record as it was first seen, and whether the run picked it.
fn records_of(picks: &[&Pick]) -> Vec<(Value, bool)> {
    let name = |record: &Value| [record["urls"][0].clone(), record["texts"][0].clone()];
    let picked: Vec<_> = picks.iter().map(|pick| name(&pick.records[pick.chosen])).collect();
    let mut seen = std::collections::HashSet::new();
    let records = picks.iter().enumerate().flat_map(|(at, pick)| pick.records.iter().map(move |record| (at, record)));
    let first = records.filter(|(at, record)| seen.insert(name(record)) | (*at == 0));
    first.map(|(_, record)| (as_in_code(record), picked.contains(&name(record)))).collect()
}

impl Author<'_> {
    async fn ask(&mut self, system: &str, shown: &str) -> Result<String> {
        let request = &self.recording.request;
        let schema = request.response_format.as_ref().map(|schema| format!("# Schema of output\n{schema}\n\n"));
        let (task, inputs) = (&request.task, json!(self.wish.parameters));
        let prompt = Prompt {
            name: "program",
            system: system.into(),
            user: format!("# Task\n{task}\n\n# inputs\n{inputs}\n\n{}{}", schema.unwrap_or_default(), untrusted(shown)),
            repeated: None,
            jpeg: None,
            schema: json!({"type": "object", "properties": {"code": {"type": ["string", "null"]}}, "required": ["code"]}),
        };
        let reply = self.trace.ask(self.model, &prompt).await?;
        self.usage += reply.usage;
        reply.refusal()?;
        let code = reply.object_with("code").ok().and_then(|reply| reply["code"].as_str().map(Into::into));
        code.ok_or_else(|| unproved("the model could not write its logic"))
    }

    /// A condition that holds for just the records which the run picked.
    pub async fn write_filter(&mut self) -> Result<String> {
        let (Recording { request, steps, .. }, inputs) = (self.recording, &self.wish.parameters);
        let records = records_of(&picks_of(steps, &request.task, &Parameters::new(inputs, &[])?));
        let line =
            |(record, is_picked): &(Value, bool)| format!("{} {record}\n", if *is_picked { "picked" } else { "left" });
        let filter = self
            .ask(include_str!("prompts/filter.txt"), &clip(&records.iter().map(line).collect::<String>(), 30_000))
            .await?;
        let filter = refuse_named_records(filter.trim().trim_end_matches(';'), self.recording, inputs)?;
        let all: Value = records.iter().map(|(record, _)| record.clone()).collect();
        let code = format!("const isWanted = {filter};\noutput({all}.map((record) => Boolean(isWanted(record))))");
        let verdicts = Sandbox::evaluate(&code, &json!(inputs))
            .await
            .map_err(|why| unproved(format!("the model's condition failed: {why}")))?;
        match records.iter().enumerate().find(|(at, (_, is_picked))| verdicts[at] != *is_picked) {
            Some((_, (record, _))) => {
                Err(unproved(format!("the model's condition is wrong for {}", record["texts"][0])))
            }
            None => Ok(filter),
        }
    }

    /// Code for the whole job of a run that only read. It has yet to be proved.
    pub async fn write_program(&mut self) -> Result<String> {
        let Recording { steps, conclusion, .. } = self.recording;
        let mut paths = std::collections::HashSet::new();
        let pages = steps.iter().map(|step| &step.observation).filter(|page| paths.insert(path_pattern(&page.url)));
        let pages: String = pages
            .take(MOST_PAGES)
            .map(|page| format!("# Page {}\n{}\n\n", page.url, clip(&page.snapshot, 10_000)))
            .collect();
        let history = clip(&steps.iter().map(step_in_words).collect::<Vec<_>>().join("\n"), 6000);
        let output = clip(&json!(conclusion.output).to_string(), 3000);
        self.ask(
            include_str!("prompts/program.txt"),
            &format!("{pages}# What the agent did\n{history}\n\n# Its output\n{output}"),
        )
        .await
    }
}
