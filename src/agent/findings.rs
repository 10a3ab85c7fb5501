//! What reaches the model besides the snapshot: actions' results, long reads, messages and pictures.

use std::time::Duration;

use serde_json::{Value, json};

use super::{ActionRecord, Agent};
use crate::error::{Error, Result};
use crate::ids::FileId;
use crate::page::Action;
use crate::text::clip;

/// How much of a long result a model gets at a time.
const PART: usize = 24_000;
const WAIT_FOR_MESSAGE: Duration = Duration::from_secs(60);

impl Agent<'_> {
    pub(super) fn learn_from(&mut self, action: &Action, record: &ActionRecord) {
        let (effects, value) = (&record.outcome.effects, record.outcome.value.as_ref().unwrap_or(&Value::Null));
        let lines = |list: &Value, key: Option<&str>| {
            let texts =
                list.as_array().into_iter().flatten().filter_map(|item| key.map_or(item, |key| &item[key]).as_str());
            texts.collect::<Vec<_>>().join("\n")
        };
        let mut shown: Vec<String> = effects.dialogs.iter().map(|dialog| dialog.message.clone()).collect();
        shown.extend(effects.downloads.iter().map(|file| file.name.clone()));
        match action {
            Action::Fill { value, .. } => self.seen.typed(&value.0),
            Action::Find { .. } if record.outcome.ok => {
                shown.push(lines(&value["matches"], Some("text")));
                let place = |found: &Value| {
                    format!(
                        "{}: {}",
                        found["ref"].as_str().unwrap_or_default(),
                        found["line"].as_str().unwrap_or_default()
                    )
                };
                let places: Vec<String> = value["matches"].as_array().into_iter().flatten().map(place).collect();
                self.findings.push(format!(
                    "{} matches; scroll with a ref goes to one\n{}",
                    value["total"],
                    places.join("\n")
                ));
            }
            Action::Scroll { .. } if value.get("rows").is_some() => {
                shown.push(lines(&value["rows"], None));
                self.findings.push(clip(&crate::page::inert(&lines(&value["rows"], None)), PART * 4));
            }
            Action::Evaluate { .. } => self.findings.push(clip(&value.to_string(), PART)),
            _ => {}
        }
        if !shown.is_empty() {
            self.seen.read(self.steps, &self.observation.url, &shown.join("\n"));
        }
        self.files.extend(effects.downloads.iter().cloned());
        let failed = effects.failed_requests.iter().filter(|request| request.method != "GET" && request.kind != "ping");
        if !action.only_looks() && !matches!(action, Action::Goto { .. } | Action::Scroll { .. } | Action::Hover { .. })
        {
            let own = failed.clone().filter(|request| request.is_call_of(&self.observation.url));
            self.refused.extend(own.map(|request| format!("{} {}", request.method, request.url)));
        }
        self.refused.retain(|request| !effects.sent_requests.contains(request));
        failed.for_each(|request| crate::page::push_bounded(&mut self.conclusion.failed_requests, request.clone()));
    }

    pub(super) async fn read(&mut self, part: usize, file: Option<FileId>) -> Result<Value> {
        let document = match file {
            Some(file) => self.page.read_file(&file).await?,
            None => self.page.read(&Default::default()).await?,
        };
        let parts = super::extract::pieces(&document.markdown, PART);
        let text = parts
            .get(part.saturating_sub(1))
            .ok_or_else(|| Error::invalid(format!("there are only {} parts", parts.len())))?;
        self.seen.read(self.steps, &self.observation.url, text);
        self.findings.push(format!("Part {} of {}\n{}", part.max(1), parts.len(), crate::page::inert(text)));
        Ok(text.as_str().into())
    }

    pub(super) async fn next_message(&mut self) -> Result<Value> {
        let persona =
            self.keyring.persona.as_ref().ok_or_else(|| Error::conflict("not_allowed", "this run has no persona"))?;
        // Mail servers keep whole seconds, by their own clock.
        let since = self.started_at - Duration::from_secs(60);
        let message = self.keyring.vaults.next_message(persona, since, WAIT_FOR_MESSAGE).await?;
        let text = format!("From: {}\nSubject: {}\n\n{}", message.from, message.subject, message.text);
        let text = clip(&self.page.redactor.text(&text), PART);
        self.seen.read(self.steps, &format!("inbox:{}", message.id), &text);
        self.findings.push(crate::page::inert(&text));
        Ok(json!({"message_id": message.id}))
    }

    pub(super) fn ask_for_picture(&mut self) -> Result<Option<Value>> {
        if self.task.vision == Some(false) || !self.task.model.as_ref().is_ok_and(|model| model.may_see()) {
            return Err(Error::conflict("not_allowed", "this run has no screenshots; work from the text"));
        }
        self.wants_picture = true;
        Ok(None)
    }
}
