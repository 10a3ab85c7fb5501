//! Keeping functions, and calling them.

use chrono::Utc;

use super::compile::{compile, not_convertible};
use super::function::{Function, FunctionCall, FunctionChange};
use super::heal::keep_repair;
use super::program::{Inputs, Program};
use super::recording::load_recording;
use super::replay::{Replay, Stop};
use super::schedule::Schedule;
use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::ids::{FunctionId, ProjectId, RunId};
use crate::store::runs::{RunRow, RunStatus};
use crate::store::{Store, patiently};

pub struct Functions {
    store: Store,
}

impl Functions {
    pub fn new(store: Store) -> Self {
        Self { store }
    }

    pub async fn get(&self, project: &ProjectId, id: &FunctionId) -> Result<Function> {
        self.store.function(project, id).await?.try_into()
    }

    pub async fn program(&self, id: &FunctionId, version: i32) -> Result<Program> {
        Ok(serde_json::from_value(patiently(|| self.store.program(id, version)).await?)?)
    }

    /// The program of a run that succeeded.
    pub async fn program_of_run(&self, project: &ProjectId, run: &RunId, parameters: Inputs) -> Result<Program> {
        let row = self.store.run(project, run).await?;
        let result = row.result.clone().filter(|_| row.status == RunStatus::Succeeded);
        let conclusion = serde_json::from_value(result.ok_or_else(|| not_convertible("it has not succeeded"))?)?;
        compile(&load_recording(&self.store, &row, conclusion).await?, parameters)
    }

    pub async fn create(
        &self,
        project: &ProjectId,
        run: &RunId,
        name: &str,
        parameters: Inputs,
        heal: bool,
    ) -> Result<Function> {
        let (name, program, id) =
            (crate::text::name(name)?, self.program_of_run(project, run, parameters).await?, FunctionId::generate());
        self.store.add_function(project, &id, name, heal, &serde_json::to_value(program)?, run).await?;
        self.get(project, &id).await
    }

    pub async fn change(&self, project: &ProjectId, id: &FunctionId, change: FunctionChange) -> Result<Function> {
        let mut row = self.store.function(project, id).await?;
        let new_version = match (change.program, change.restore) {
            (Some(_), Some(_)) => return Err(Error::invalid("give `program` or `restore`, not both")),
            (Some(program), None) => program.check().map(|()| Some((program, "edited")))?,
            (None, Some(version)) => Some((self.program(id, version).await?, "restored")),
            (None, None) => None,
        };
        row.name = crate::text::name(change.name.as_ref().unwrap_or(&row.name))?.into();
        row.heal = change.heal.unwrap_or(row.heal);
        row.pinned_version = change.pin.unwrap_or(row.pinned_version);
        let in_use = match (row.pinned_version, &new_version) {
            (None, Some((program, _))) => program.clone(),
            (pinned, _) => self.program(id, pinned.unwrap_or(row.latest_version)).await?,
        };
        if let Some(schedule) = change.schedule {
            row.next_tick_at = schedule.as_ref().map(|schedule| schedule.tick_after(Utc::now())).transpose()?;
            (row.schedule, row.schedule_error) = (schedule.map(serde_json::to_value).transpose()?, None);
        }
        if let Some(schedule) = row.schedule.clone() {
            if !in_use.needs_session.is_empty() {
                return Err(Error::invalid("a schedule cannot call a function that `needs_session`"));
            }
            let fitted = in_use.with(&serde_json::from_value::<Schedule>(schedule)?.inputs);
            fitted.map_err(|error| Error::invalid(format!("the schedule does not fit the program: {error}")))?;
        }
        if let Some((program, origin)) = new_version {
            self.store.add_version(id, None, &serde_json::to_value(program)?, origin, None).await?;
        }
        self.store.update_function(&row).await?;
        self.get(project, id).await
    }

    /// Replays a call. If the agent has to finish it, what was done becomes the next version.
    pub async fn replay(&self, run: &RunRow, call: &mut FunctionCall, agent: &mut Agent<'_>) -> Result<()> {
        let program = self.program(&call.id, call.version).await?;
        match Replay::default().run(&program.with(&call.inputs)?, agent).await {
            Ok(()) => return Ok(()),
            Err(Stop::Fatal(error)) => return Err(error),
            Err(Stop::Astray(failure)) if !call.heal => return Err(Error::from_failure(failure)),
            Err(Stop::Astray(failure)) => agent.take_over(failure).await?,
        }
        match keep_repair(&self.store, run, call, program, agent.conclusion()?).await {
            Ok(version) => call.healed_version = Some(version),
            Err(error) => call.not_kept = Some(error.message),
        }
        Ok(())
    }
}
