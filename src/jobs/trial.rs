//! Trying a program in a browser of its own, where it can change nothing.

use std::sync::Mutex;
use std::time::Duration;

use super::calls::{CallOptions, request_for};
use super::request::RunRequest;
use super::scrape::OneShot;
use super::service::Runs;
use crate::agent::{Agent, Desk, Journal, Recorder, Stage};
use crate::clock;
use crate::error::{Error, ErrorCode, Result};
use crate::functions::{Inputs, Program, try_out};
use crate::ids::{ProjectId, RunId};
use crate::page::WritePolicy;
use crate::store::run_inputs::RunInputs;
use crate::trace::Span;
use crate::types::{Conclusion, Resumption, Step, Usage, Waiting};

const LONGEST_TRIAL: Duration = Duration::from_secs(300);
/// Each waits two seconds for a browser.
const TRIES_FOR_ROOM: usize = 10;

pub struct Trial {
    /// False if it ended before a step that writes.
    pub is_whole: bool,
    pub steps: Vec<Step>,
    pub conclusion: Conclusion,
}

#[derive(Default)]
struct InMemory(Mutex<Vec<Step>>);

#[async_trait::async_trait]
impl Journal for InMemory {
    async fn planned(&self, _: &[String], _: Usage) -> Result<()> {
        Ok(())
    }

    async fn record(&self, step: &Step, stage: Stage, _: Option<&[u8]>, _: Usage) -> Result<()> {
        self.0.lock().unwrap().extend((stage == Stage::Completed).then(|| step.clone()));
        Ok(())
    }

    fn pause_requested(&self) -> bool {
        false
    }

    fn may_wait(&self) -> bool {
        false
    }

    async fn wait(&self, _: Waiting) -> Result<Resumption> {
        Err(Error::conflict(ErrorCode::NotAllowed, "nobody can be asked in a trial"))
    }
}

impl Runs {
    pub(super) async fn trial(
        &self,
        project: &ProjectId,
        program: &Program,
        inputs: &Inputs,
        options: CallOptions,
        files: RunInputs,
    ) -> Result<Trial> {
        let request = RunRequest { approval: None, ..request_for(program.with(inputs)?, options)? };
        let mut opened = self.sessions.open_without_extensions(project, request.own_session()).await;
        for _ in 1..TRIES_FOR_ROOM {
            if opened.as_ref().is_err_and(|error| error.code == ErrorCode::AtCapacity) {
                opened = self.sessions.open_without_extensions(project, request.own_session()).await;
            }
        }
        let OneShot(session) = &OneShot(opened?);
        let (mut task, _in_use) = (request.to_task(&self.models, Default::default())?, session.in_use());
        task.files = self.give_files(files, &session.id).await?;
        let keyring = self.keyring_for(project, &request, session).await?;
        let policy = WritePolicy { read_only: true, ..request.write_policy() };
        session.page.interceptor.begin_run(RunId::generate(), policy).await?;
        session.page.load_extensions().await?;
        let (journal, desk, trace) =
            (InMemory::default(), Desk::default(), Span::root("trial", "CHAIN", None, session.id.as_str()));
        let recorder = Recorder { journal: &journal, desk: &desk, trace: &trace, usage: Usage::default(), steps: 0 };
        let mut agent = Agent::new(&task, &session.page, &keyring, recorder);
        let work = async {
            agent.begin().await?;
            try_out(program, inputs, &mut agent).await
        };
        let too_long =
            |_| Error::conflict(ErrorCode::Timeout, format!("it took more than {} s", LONGEST_TRIAL.as_secs()));
        let ending = tokio::time::timeout(LONGEST_TRIAL, clock::own(Box::pin(work))).await.map_err(too_long)?;
        let is_whole = ending.map_err(|error| session.page.redactor.error(error))?;
        let steps = std::mem::take(&mut *journal.0.lock().unwrap());
        Ok(Trial { is_whole, steps, conclusion: agent.conclusion()? })
    }
}
