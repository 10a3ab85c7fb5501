//! One attempt at a run, from getting its session to writing its end.

use std::sync::Arc;

use serde_json::Value;

use super::journal::{Entry, RunJournal};
use super::request::RunRequest;
use super::run::{Run, Versions, stored};
use super::service::{Execution, Runs};
use crate::agent::{Agent, Desk, Recorder, Task, by_hand_in_words};
use crate::clock;
use crate::egress::Domains;
use crate::error::{Error, ErrorCode, Result};
use crate::functions::{FunctionCall, changes};
use crate::ids::ProjectId;
use crate::model::Notices;
use crate::sessions::{LiveSession, Slot, session_closed};
use crate::store::run_inputs::RunInputs;
use crate::store::runs::RunRow;
use crate::store::search::RunFilter;
use crate::store::{Window, patiently};
use crate::text::clip;
use crate::trace::Span;
use crate::types::{Approval, Conclusion, Usage};
use crate::vault::Keyring;

/// Puts a session back as the run found it, or closes the run's own, also after a panic.
struct Borrowed {
    session: Arc<LiveSession>,
    is_own: bool,
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        self.session.page.interceptor.end_run(self.is_own);
        if self.is_own {
            self.session.end("run_finished");
        } else {
            self.session.page.proxy().change_rules(|rules| rules.run_domains = None);
        }
    }
}

/// What an attempt has come to so far.
struct Tally {
    conclusion: Conclusion,
    usage: Usage,
    call: Option<FunctionCall>,
}

impl Runs {
    pub(super) async fn execute(
        &self,
        row: RunRow,
        [slot, waiting_slot]: [Option<Slot>; 2],
        execution: &Execution,
    ) -> Result<()> {
        let (journal, mut request) =
            (RunJournal::new(self, &row, waiting_slot), serde_json::from_value::<RunRequest>(row.request.clone())?);
        let mut tally = Tally {
            conclusion: Conclusion::default(),
            usage: stored(&row.usage)?.unwrap_or_default(),
            call: stored(&row.function)?,
        };
        let (inputs, unreadable) = self
            .put_back(&row, &mut request)
            .await
            .map_or_else(|error| (RunInputs::default(), Some(error)), |inputs| (inputs, None));
        let session = match (&request.session_id, slot) {
            _ if let Some(error) = unreadable => Err(error),
            (Some(id), _) => self.sessions.live(&row.project_id, id).await,
            (None, Some(slot)) => self.sessions.open_in(slot, &row.project_id, request.own_session()).await,
            (None, None) => Err(Error::internal("a run was claimed with no room for its browser")),
        };
        let ending = match session {
            // Nothing has been done, so the run goes back to the queue as any other that has lost its node.
            Err(error) if error.is_outage() => return Err(error),
            Err(error) => Err(error),
            Ok(session) => {
                let borrowed = Borrowed { session: session.clone(), is_own: row.own_session };
                let attempt = async {
                    let (sender, notices) = tokio::sync::mpsc::unbounded_channel();
                    let task = request.to_task(&self.models, Notices(Some(sender)))?;
                    let task = self.task_in(&row, &request, task, inputs, &session).await?;
                    let work = async {
                        let task = task;
                        self.attempt(&task, &request, &session, &journal, execution, &mut tally).await
                    };
                    tokio::join!(work, journal.follow_notices(notices)).0
                };
                let ending = clock::own(attempt).await;
                drop(borrowed);
                journal.let_go().await;
                if row.own_session {
                    session.ended().await;
                }
                let stored = journal.store_writes(&session.page).await;
                execution.stopped.cancel();
                stored?;
                ending.map_err(|error| session.page.redactor.error(error))
            }
        };
        if execution.stop.is_cancelled() {
            return Ok(());
        }
        if let Some(call) = tally.call.as_mut().filter(|_| ending.is_ok()) {
            tokio::select! {
                () = execution.stop.cancelled() => return Ok(()),
                followed = Box::pin(self.follow_up(&row, &request, call, &tally.conclusion)) => followed?,
            }
        }
        tally.conclusion.error = ending.err().map(Into::into);
        journal.write(Entry::Finished(&tally.conclusion, tally.usage, tally.call.as_ref())).await
    }

    /// What a call that succeeded leads to. Its browser is closed by now, which leaves room for a trial.
    async fn follow_up(
        &self,
        row: &RunRow,
        request: &RunRequest,
        call: &mut FunctionCall,
        ending: &Conclusion,
    ) -> Result<()> {
        if ending.fallback.is_some()
            && let Err(error) = self.keep_repair(row, request, call, ending).await
        {
            call.not_kept = Some(error.message);
        }
        if call.only_changes {
            // Its inputs are compared as they are stored, which is without any password.
            let row = &patiently(|| self.store.run(&row.project_id, &row.id)).await?;
            let before = patiently(|| self.store.last_watched_output(row, &call.id)).await?;
            call.changes = before.map(|before| changes("", &before, ending.output.as_ref().unwrap_or(&Value::Null)));
        }
        Ok(())
    }

    pub(super) async fn keyring_for(
        &self,
        project: &ProjectId,
        request: &RunRequest,
        session: &LiveSession,
    ) -> Result<Keyring> {
        let persona = match &request.persona_id {
            Some(id) => Some(patiently(|| self.store.persona(project, id)).await?),
            None => None,
        };
        session.keyring.with(request.vault_id.as_ref(), persona).await
    }

    /// The task, with what the caller's session already holds.
    async fn task_in(
        &self,
        row: &RunRow,
        request: &RunRequest,
        mut task: Task,
        inputs: RunInputs,
        session: &LiveSession,
    ) -> Result<Task> {
        task.files = self.give_files(inputs, &session.id).await?;
        if row.own_session {
            return Ok(task);
        }
        task.read_only |= session.settings.read_only;
        let (latest, before) =
            (Window { before: None, limit: 20 }, Window { before: Some(row.id.to_string()), limit: 3 });
        task.files = patiently(|| self.store.files(&session.id, &latest)).await?.into_iter().rev().collect();
        let by_hand = request.session_offset.map(|offset| session.actions_since(offset)).unwrap_or_default();
        task.earlier.extend(
            by_hand.into_iter().map(|(action, outcome)| format!("By hand: {}", by_hand_in_words(&action, outcome))),
        );
        let filter = RunFilter { session: Some(session.id.clone()), ..RunFilter::default() };
        for earlier in patiently(|| self.store.runs(&row.project_id, &filter, &before)).await?.iter().rev() {
            let Run { task: words, conclusion: Conclusion { answer, output, error, .. }, .. } = earlier.try_into()?;
            let ending =
                serde_json::json!({"error": error.map(|error| error.code), "answer": answer, "output": output});
            task.earlier.push(format!("{:?} ended with {}", clip(&words, 500), clip(&ending.to_string(), 2000)));
        }
        Ok(task)
    }

    async fn attempt(
        &self,
        task: &Task,
        request: &RunRequest,
        session: &Arc<LiveSession>,
        journal: &RunJournal<'_>,
        execution: &Execution,
        tally: &mut Tally,
    ) -> Result<()> {
        let (row, page, _in_use) = (journal.claimed, &session.page, session.in_use());
        let versions = Versions {
            model: task.model.as_ref().ok().map(|model| model.full_name().into()),
            browser: page.browser_version().into(),
            errand: env!("CARGO_PKG_VERSION").into(),
        };
        journal.drive(session).await;
        journal.write(Entry::Started(&session.id, &versions)).await?;
        let domains = request.allowed_domains.as_deref().map(Domains::parse).transpose()?;
        page.proxy().change_rules(|rules| rules.run_domains = domains);
        let keyring = self.keyring_for(&row.project_id, request, session).await?;

        let trace = Span::root("run", "AGENT", row.traceparent.as_deref(), session.id.as_str());
        trace.set("agent.name", "errand");
        trace.set("metadata", serde_json::json!({"run_id": row.id, "metadata": request.metadata}).to_string());
        trace.text("input", &page.redactor.text(&task.words));
        page.interceptor.begin_run(row.id.clone(), request.write_policy()).await?;
        if row.own_session {
            page.load_extensions().await?;
        }
        let desk = Desk::default();
        let recorder = Recorder { journal, desk: &desk, trace: &trace, usage: tally.usage, steps: row.steps as u32 };
        let mut agent = Agent::new(task, page, &keyring, recorder);
        let work = async {
            agent.begin().await?;
            match (&tally.call, request.script()?) {
                (Some(call), _) => self.functions.replay(call, &mut agent).await,
                (None, Some(script)) => agent.run_script(&script).await,
                (None, None) => agent.work().await,
            }
        };
        let limit = request.time_limit();
        let ending = tokio::select! {
            biased;
            () = execution.stop.cancelled() => Err(Error::conflict(ErrorCode::Cancelled, "the run was stopped")),
            reason = session.closing() => Err(match reason {
                "browser_crashed" | "out_of_memory" => page.crashed().await,
                _ => session_closed(&session.id, reason),
            }),
            why = page.crashed() => Err(why),
            () = clock::sleep(limit) => {
                Err(Error::conflict(ErrorCode::Timeout, format!("the run did not end within `timeout_seconds` ({})", limit.as_secs())))
            }
            ending = work => ending,
            Err(error) = journal.follow_writes(page) => Err(error),
            Err(error) = desk.ask_about_writes(page, journal), if task.approval != Approval::None => Err(error),
        };
        (tally.conclusion, tally.usage) =
            (if ending.is_ok() { agent.conclusion() } else { agent.partial_conclusion().await }?, agent.usage());
        trace.json("output", &tally.conclusion);
        trace.settle(ending.as_ref().err().map(|error| &*error.message));
        ending
    }
}
