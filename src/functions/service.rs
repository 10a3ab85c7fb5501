//! Keeping functions, and calling them.

use chrono::Utc;

use super::function::{Function, FunctionCall, FunctionChange};
use super::passwords::refuse_scheduled_password;
use super::program::{Inputs, Program};
use super::reading::Reading;
use super::replay::Replay;
use super::schedule::Schedule;
use super::stop::Stop;
use crate::agent::Agent;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{FunctionId, ProjectId, RunId};
use crate::store::functions::NewVersion;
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

    /// `run` is what the program was made of, if a person did not show it.
    pub async fn create(
        &self,
        project: &ProjectId,
        name: &str,
        heal: bool,
        program: &Program,
        run: Option<&RunId>,
    ) -> Result<Function> {
        let (id, origin) = (FunctionId::generate(), if run.is_some() { "recorded" } else { "demonstrated" });
        let version = NewVersion { program: serde_json::to_value(program)?, origin, run, candidate: None };
        self.store.add_function(project, &id, crate::text::name(name)?, heal, version).await?;
        self.get(project, &id).await
    }

    pub async fn change(&self, project: &ProjectId, id: &FunctionId, change: FunctionChange) -> Result<Function> {
        let mut locked = self.store.lock_function(project, id).await?;
        if change.base_version.is_some_and(|base| base != locked.row.latest_version) {
            let why =
                format!("the function has since got version {}, so nothing was changed", locked.row.latest_version);
            return Err(Error::conflict(ErrorCode::Superseded, why));
        }
        let new_version = match (change.program, change.restore) {
            (Some(_), Some(_)) => return Err(Error::invalid("give `program` or `restore`, not both")),
            (Some(program), None) => {
                program.check().and(program.check_inputs_schema()).map(|_| Some((program, "edited")))?
            }
            (None, Some(version)) => Some((serde_json::from_value(locked.program(version).await?)?, "restored")),
            (None, None) => None,
        };
        let pinned = change.pin.unwrap_or(locked.row.pinned_version);
        let in_use: Program = match (pinned, &new_version) {
            (None, Some((program, _))) => program.clone(),
            _ => serde_json::from_value(locked.program(pinned.unwrap_or(locked.row.latest_version)).await?)?,
        };
        let row = &mut locked.row;
        row.name = crate::text::name(change.name.as_ref().unwrap_or(&row.name))?.into();
        (row.heal, row.pinned_version) = (change.heal.unwrap_or(row.heal), pinned);
        if let Some(schedule) = change.schedule {
            (row.schedule, row.next_tick_at) = (schedule.map(serde_json::to_value).transpose()?, None);
            row.schedule_error = None;
        }
        if let Some(schedule) = row.schedule.clone().map(serde_json::from_value::<Schedule>).transpose()? {
            // A schedule that a deletion stopped goes on once the program no longer needs what was deleted.
            if row.next_tick_at.is_none() && (row.schedule_error.is_none() || new_version.is_some()) {
                (row.next_tick_at, row.schedule_error) = (Some(schedule.tick_after(Utc::now())?), None);
            }
            if !in_use.needs_session.is_empty() {
                return Err(Error::invalid("a schedule cannot call a function that `needs_session`"));
            }
            refuse_scheduled_password(&in_use, &schedule.inputs)?;
            let fitted = in_use.accept(schedule.inputs);
            fitted.map_err(|error| Error::invalid(format!("the schedule does not fit the program: {error}")))?;
        }
        if let Some((program, origin)) = new_version {
            locked
                .add_version(NewVersion { program: serde_json::to_value(program)?, origin, run: None, candidate: None })
                .await?;
        }
        locked.commit().await?;
        self.get(project, id).await
    }

    /// Replays a call, and lets the agent finish it if it must.
    pub async fn replay(&self, call: &FunctionCall, agent: &mut Agent<'_>) -> Result<()> {
        let program = self.program(&call.id, call.version).await?.with(&call.inputs)?;
        let counted = match program.downloads {
            None => patiently(|| self.store.recorded_downloads(&call.id, call.version)).await?,
            Some(_) => 0,
        };
        let downloads = program.downloads.unwrap_or(counted);
        let replay =
            Replay { program: &program, inputs: &call.inputs, downloads, is_trial: false, reading: Reading::default() };
        match replay.run(agent).await {
            Ok(_) => Ok(()),
            Err(Stop::Fatal(error)) => Err(error),
            Err(Stop::Astray(failure)) if !call.heal => Err(Error::from_failure(failure)),
            Err(Stop::Astray(failure)) => agent.take_over(failure).await,
        }
    }
}

/// Replays a program as far as that changes nothing, and returns whether that is to its end.
pub async fn try_out(program: &Program, inputs: &Inputs, agent: &mut Agent<'_>) -> Result<bool> {
    let (program, downloads) = (&program.with(inputs)?, program.downloads.unwrap_or(0));
    let replay = Replay { program, inputs, downloads, is_trial: true, reading: Reading::default() };
    replay.run(agent).await.map_err(|stop| match stop {
        Stop::Fatal(error) => error,
        Stop::Astray(failure) => Error::from_failure(failure),
    })
}
