//! Functions: a run recorded once, replayed with new inputs and no model, and repaired when the site changes.

mod checkpoint;
mod conditions;
mod convert;
mod export;
mod learned;
mod moves;
mod parameters;
mod program;
mod reads;
mod record;
mod replay;
mod schedule;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use export::Language;
pub use program::{Extraction, Inputs, Program};
pub use schedule::Schedule;

use self::replay::{Replay, Stop};
use crate::agent::Agent;
use crate::error::{Error, Kind, Result};
use crate::ids::{FunctionId, ProjectId, RunId};
use crate::store::functions::{FunctionRow, VersionRow};
use crate::store::runs::RunRow;
use crate::store::{Store, patiently};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Function {
    pub id: FunctionId,
    pub name: String,
    /// The version that runs use, and that `program` is.
    pub version: i32,
    pub latest_version: i32,
    /// While true, new versions are kept but not used.
    pub pinned: bool,
    /// Whether the agent takes over when a step fails.
    pub heal: bool,
    pub program: Program,
    pub schedule: Option<Schedule>,
    pub next_run_at: Option<DateTime<Utc>>,
    /// Why the last scheduled run could not be started.
    pub schedule_error: Option<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(Serialize, ToSchema)]
pub struct Version {
    pub version: i32,
    /// `recorded`, `healed`, `edited` or `restored`.
    pub origin: String,
    pub run_id: Option<RunId>,
    pub program: Program,
    pub created_at: DateTime<Utc>,
}

/// What makes a run a replay.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FunctionCall {
    pub id: FunctionId,
    pub version: i32,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub inputs: Inputs,
    pub heal: bool,
    /// The version that this run's repair became.
    pub healed_version: Option<i32>,
    /// Why a repair that worked did not become a version.
    pub not_kept: Option<String>,
}

/// Only the fields that are given change.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FunctionChange {
    pub name: Option<String>,
    pub heal: Option<bool>,
    /// Becomes a new version.
    pub program: Option<Program>,
    /// An old version, to be copied as the newest.
    pub restore: Option<i32>,
    /// The version for runs to use, or null for the newest.
    #[serde(default, deserialize_with = "crate::json::present")]
    pub pin: Option<Option<i32>>,
    /// Null removes it.
    #[serde(default, deserialize_with = "crate::json::present")]
    pub schedule: Option<Option<Schedule>>,
}

impl TryFrom<FunctionRow> for Function {
    type Error = Error;

    fn try_from(row: FunctionRow) -> Result<Self> {
        Ok(Self {
            id: row.id,
            name: row.name,
            version: row.pinned_version.unwrap_or(row.latest_version),
            latest_version: row.latest_version,
            pinned: row.pinned_version.is_some(),
            heal: row.heal,
            program: serde_json::from_value(row.program)?,
            schedule: row.schedule.map(serde_json::from_value).transpose()?,
            next_run_at: row.next_tick_at,
            schedule_error: row.schedule_error,
            created_at: row.created_at,
        })
    }
}

impl TryFrom<VersionRow> for Version {
    type Error = Error;

    fn try_from(VersionRow { version, origin, run_id, program, created_at }: VersionRow) -> Result<Self> {
        Ok(Self { version, origin, run_id, program: serde_json::from_value(program)?, created_at })
    }
}

fn cannot(why: impl std::fmt::Display) -> Error {
    Error::new(Kind::Invalid, "not_convertible", format!("this run cannot become a function: {why}"))
}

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
        match self.keep_repair(run, call, program, &agent.conclusion).await {
            Ok(version) => call.healed_version = Some(version),
            Err(error) => call.not_kept = Some(error.message),
        }
        Ok(())
    }
}
