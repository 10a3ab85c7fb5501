//! Serving a code step. What it asks for is done as for anyone else, and it is told only what an observation would show.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::coverage::Aftermath;
use super::execute::{Executor, Intent};
use super::loop_watch::LoopWatch;
use super::permissions::{NO_COMPARING, compares_attributes};
use super::supervisor::Supervisor;
use crate::clock;
use crate::error::{Error, ErrorCode, Failure, Result};
use crate::sandbox::Sandbox;
use crate::text::clip;
use crate::types::{
    Action, ActionRecord, ActionStatus, ActionValue, CodeResult, Observation, ObserveOptions, Outcome, Survey,
    texts_under,
};

const LONGEST_LOG: usize = 24_000;
const LONGEST_SLEEP: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
struct Call {
    line: u32,
    #[serde(flatten)]
    op: Op,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Op {
    Act { action: Value, target: Option<String>, to: Option<String> },
    Query { kind: String, value: String, within: Option<Vec<String>>, with_text: bool },
    Read { handles: Vec<String>, attribute: Option<String> },
    Records { handle: Option<String>, is_again: Option<bool> },
    Listed { handles: Vec<String> },
    KnowsList,
    Version,
    Observe,
    Url,
    Sleep { ms: u64 },
    Log { text: String },
    Output { value: Value },
    End { error: Option<Failure> },
}

/// The answer to a call.
enum Answer {
    Value(Value),
    /// The code may catch it.
    Failed(Error),
    /// The step is over.
    Stop(Error),
}

impl From<Result<Value>> for Answer {
    fn from(result: Result<Value>) -> Self {
        result.map_or_else(Self::Failed, Self::Value)
    }
}

struct CodeStep<'a, 'b> {
    executor: &'a mut Executor<'b>,
    intent: Intent<'a>,
    supervisor: &'a mut dyn Supervisor,
    watch: LoopWatch,
    result: CodeResult,
    /// What it has read on the present page, for the ledger.
    read: Vec<String>,
    has_changed_page: bool,
}

impl Executor<'_> {
    pub(super) async fn run_code(
        &mut self,
        code: &str,
        inputs: Option<&Value>,
        intent: Intent<'_>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Outcome> {
        self.keyring.conceal_all().await?;
        supervisor.keep(ActionRecord::untried(intent.action.into(), ActionStatus::Unknown));
        let mut sandbox = Sandbox::start(code, inputs.unwrap_or(&json!({}))).await?;
        let (watch, result) = (LoopWatch::new(), CodeResult::default());
        let mut step =
            CodeStep { executor: self, intent, supervisor, watch, result, read: Vec::new(), has_changed_page: false };
        let (line, error) = step.serve(&mut sandbox).await?;
        step.enter_reading().await?;
        let error = error.map(|error| Error { message: format!("line {}: {}", line.max(1), error.message), ..error });
        let mut outcome = Outcome::of(error.map_or(Ok(None), Err));
        (outcome.effects.changed, outcome.value) = (step.has_changed_page, Some(ActionValue::Code(step.result)));
        Ok(outcome)
    }
}

fn texts_in<'a>(found: &'a [Value], key: &'a str) -> impl Iterator<Item = String> + 'a {
    found.iter().filter_map(move |one| one[key].as_str().map(Into::into))
}

impl CodeStep<'_, '_> {
    /// Returns the last line, and the error that the step ended with.
    async fn serve(&mut self, sandbox: &mut Sandbox) -> Result<(u32, Option<Error>)> {
        let mut last_line = 0;
        loop {
            let Call { line, op } = match sandbox.call().await {
                Ok(call) => call,
                Err(error) => return Ok((last_line, Some(error))),
            };
            last_line = line;
            if let Op::End { error } = op {
                return Ok((line, error.map(|Failure { code, message }| Error::conflict(code, message))));
            }
            let answer = match self.watch.check_time(matches!(op, Op::Act { .. })) {
                Ok(()) => self.answer(op, line).await?,
                Err(error) => Answer::Stop(error),
            };
            match answer {
                Answer::Value(value) => sandbox.answer(&json!({"value": value})).await,
                Answer::Failed(error) if error.ends_browser() => return Err(error),
                Answer::Failed(error) => sandbox.answer(&json!({"error": Failure::from(error)})).await,
                Answer::Stop(error) => {
                    // The answer lets it hand over its latest output, and nothing else.
                    sandbox.answer(&json!({"error": Failure::from(error.clone())})).await;
                    if let Ok(Call { op: Op::Output { value }, .. }) = sandbox.call().await {
                        self.set_output(value);
                    }
                    return Ok((line, Some(error)));
                }
            }
        }
    }

    async fn answer(&mut self, op: Op, line: u32) -> Result<Answer> {
        let page = self.executor.page;
        self.executor.await_approvals().await?;
        Ok(match op {
            Op::Act { action, target, to } => match self.aimed(action, target, to).await {
                Ok(action) => self.act(&action, line).await?,
                Err(error) => Answer::Failed(error),
            },
            Op::Query { kind, value, within, with_text } => {
                self.find(&kind, &value, within.as_deref(), with_text).await.into()
            }
            Op::Read { handles, attribute } => self.read(&handles, attribute.as_deref()).await.into(),
            Op::Records { handle, is_again } => match self.records(handle.as_deref(), is_again == Some(true)).await {
                Err(error) if error.code == ErrorCode::RuleFailed => Answer::Stop(error),
                listing => listing.into(),
            },
            Op::Listed { handles } => self.note_listed(&handles).await.into(),
            Op::KnowsList => Answer::Value((!self.executor.coverage.known_at(&page.url()).is_empty()).into()),
            Op::Observe => {
                self.observe().await.map(|page| json!({"title": page.title, "snapshot": page.snapshot})).into()
            }
            Op::Version => page.queries.version().await.into(),
            Op::Url => Answer::Value(page.url().into()),
            Op::Sleep { ms } => {
                clock::sleep(Duration::from_millis(ms).min(LONGEST_SLEEP)).await;
                Answer::Value(Value::Null)
            }
            Op::Log { text } => {
                self.result.log = clip(&format!("{}{text}\n", self.result.log), LONGEST_LOG);
                Answer::Value(Value::Null)
            }
            Op::Output { value } => {
                self.set_output(value);
                Answer::Value(Value::Null)
            }
            Op::End { .. } => Answer::Value(Value::Null),
        })
    }

    /// Code names elements only by what it has found, and cannot search or run scripts in the page.
    async fn aimed(&mut self, mut written: Value, target: Option<String>, to: Option<String>) -> Result<Action> {
        let (queries, fields) = (&self.executor.page.queries, written.as_object_mut());
        let fields = fields.ok_or_else(|| Error::invalid("this is no action"))?;
        if let Some(handle) = target {
            fields.insert("ref".into(), queries.ref_of(&handle).await?);
        }
        if let Some(handle) = to {
            fields.insert("to".into(), json!({"ref": queries.ref_of(&handle).await?}));
        }
        match Action::parse(written)? {
            action if action.only_looks() || !action.selectors().is_empty() => Err(Error::invalid("use a locator")),
            Action::Code { .. } | Action::Evaluate { .. } => Err(Error::invalid("a code step cannot run other code")),
            action => Ok(action),
        }
    }

    async fn act(&mut self, action: &Action, line: u32) -> Result<Answer> {
        self.enter_reading().await?;
        let (page, url) = (self.executor.page, self.executor.page.url());
        let mut record = self.executor.execute(Intent { action, ..self.intent }, self.supervisor).await?;
        if record.status == ActionStatus::Skipped {
            return Ok(Answer::Stop(Error::conflict(ErrorCode::Interrupted, "a person paused the run")));
        }
        record.line = Some(line);
        self.has_changed_page |= record.outcome.effects.changed;
        let (mut verdict, repeat) = (self.watch.check_outcome(&record), self.watch.as_repeat(action, &record, &url));
        let Outcome { error, value, effects, .. } = record.outcome.clone();
        let has_sent = record.has_written();
        self.supervisor.keep(record);
        if let Some(key) = repeat.filter(|_| verdict.is_ok()) {
            let shown = self.observe().await?.tree.text_without_refs();
            verdict = self.watch.check_repeat(&key, &shown);
        }
        if let Some(request) =
            effects.sent_requests.last().filter(|_| has_sent && self.executor.coverage.known.is_some())
        {
            let (request, has_stayed, page) = (request.clone(), effects.has_stayed_on(&url), self.observe().await?);
            self.executor.coverage.aftermaths.push(Aftermath { request, has_stayed, page });
        }
        let error_page = effects.navigation.and_then(|to| Some((to.url, to.status.filter(|status| *status >= 400)?)));
        Ok(match (verdict, error, error_page) {
            (Err(error), ..) => Answer::Stop(error),
            (_, Some(Failure { code, message }), _) => Answer::Failed(Error::conflict(code, message)),
            (.., Some((url, status))) => {
                Answer::Failed(Error::upstream(ErrorCode::NavigationFailed, format!("{url} answered {status}")))
            }
            _ => Answer::Value(json!({"value": value, "dialog": page.dialog(), "has_sent": has_sent})),
        })
    }

    async fn find(&mut self, kind: &str, value: &str, within: Option<&[String]>, with_text: bool) -> Result<Value> {
        let guards_secrets = self.executor.guards_secrets();
        // The page would compare these with its text as it is.
        let compares_text = || {
            value.contains(":has-text")
                || value.split(" >> ").any(|part| {
                    part.split('[').next().is_some_and(|start| start.contains('=')) && !part.ends_with("..")
                })
        };
        if guards_secrets && kind == "selector" && (compares_attributes(value) || compares_text()) {
            return Err(Error::conflict(
                ErrorCode::NotAllowed,
                format!("{NO_COMPARING}, with getByRole, getByText or filter"),
            ));
        }
        let value = if guards_secrets && kind == "text" { "" } else { value };
        Ok(self.executor.page.queries.find(kind, value, within, with_text).await?.into())
    }

    async fn read(&mut self, handles: &[String], attribute: Option<&str>) -> Result<Value> {
        let found = self.executor.page.queries.read(handles, attribute).await?;
        let unedited: Vec<Value> = found.iter().filter(|one| one["edited"] != true).cloned().collect();
        self.read.extend(["text", "url"].iter().flat_map(|key| texts_in(&unedited, key)));
        self.read.extend(texts_in(&unedited, "value").filter(|value| !self.executor.ledger.was_typed(value)));
        Ok(found.into())
    }

    async fn records(&mut self, handle: Option<&str>, is_again: bool) -> Result<Value> {
        let Executor { page, coverage, .. } = &mut *self.executor;
        let (url, is_addressable) = (page.url(), coverage.is_addressable());
        let survey = page.queries.list_in(handle, &coverage.known_at(&url)).await?;
        // Later on, the step itself may have emptied the list.
        if let Some(why) = survey.stop.as_ref().filter(|_| survey.records.is_empty() && coverage.sights.is_empty()) {
            return Err(Error::conflict(ErrorCode::RuleFailed, why));
        }
        if !is_again {
            coverage.note_list(&url, &survey, is_addressable);
        }
        let lines = survey.records.iter().flat_map(|record| ["texts", "urls"].map(|key| texts_under(record, key)));
        self.read.extend(lines.map(|texts| texts.collect::<Vec<_>>().join("\t")));
        let Survey { records, has_more, next, undrawn, .. } = survey;
        Ok(
            json!({"records": records, "has_more": has_more, "next": next, "undrawn": undrawn, "is_addressable": is_addressable}),
        )
    }

    async fn note_listed(&mut self, handles: &[String]) -> Result<Value> {
        let Executor { page, coverage, .. } = &mut *self.executor;
        if coverage.is_on {
            let survey = page.queries.list_around(handles, &coverage.known_at(&page.url())).await?;
            coverage.note_list(&page.url(), &survey, coverage.is_addressable());
        }
        Ok(Value::Null)
    }

    async fn observe(&mut self) -> Result<Observation> {
        let observation = self.executor.page.observer.observe(&ObserveOptions::default()).await?;
        self.executor.ledger.observed(self.intent.step, &observation);
        Ok(observation)
    }

    fn set_output(&mut self, value: Value) {
        (self.executor.code_output, self.result.output) = (Some(value.clone()), Some(value));
    }

    async fn enter_reading(&mut self) -> Result<()> {
        if !self.read.is_empty() {
            self.executor.capture(self.intent.step, true).await?;
        }
        let url = self.executor.page.url();
        self.read.push(url.clone());
        self.executor.ledger.read(self.intent.step, &url, &std::mem::take(&mut self.read).join("\n"));
        Ok(())
    }
}
