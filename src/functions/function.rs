//! A function, its versions and its calls, as callers see them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::difference::Change;
use super::program::{Inputs, Program};
use super::schedule::Schedule;
use crate::error::{Error, Result};
use crate::ids::{BatchId, FunctionId, RunId};
use crate::store::functions::{FunctionRow, VersionRow};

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
    /// The JSON Schema that a call's `inputs` must fit.
    pub input_schema: Value,
    pub schedule: Option<Schedule>,
    /// Such as "At 09:00, on Monday (Europe/Berlin)".
    pub schedule_in_words: Option<String>,
    pub next_run_at: Option<DateTime<Utc>>,
    /// Why the last scheduled run could not be started.
    pub schedule_error: Option<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(Serialize, ToSchema)]
pub struct Version {
    pub version: i32,
    /// `recorded`, `demonstrated`, `healed`, `edited` or `restored`.
    pub origin: String,
    /// For a repair that was not proved, why not. Calls use it only once it is restored or pinned.
    pub candidate: Option<String>,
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
    /// Why a repair that worked did not become the version in use.
    pub not_kept: Option<String>,
    /// The version that it is kept as all the same, for a person to inspect.
    pub candidate_version: Option<i32>,
    /// The batch that it is part of.
    pub batch_id: Option<BatchId>,
    /// Whether its schedule reports only changes.
    #[serde(default)]
    pub only_changes: bool,
    /// If so, how its output differs from that of the last such run. Null for the first.
    pub changes: Option<Vec<Change>>,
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
    /// The `latest_version` that this change was made from. If there is a later one, it is a 409.
    pub base_version: Option<i32>,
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
        let program: Program = serde_json::from_value(row.program)?;
        let schedule: Option<Schedule> = row.schedule.map(serde_json::from_value).transpose()?;
        Ok(Self {
            id: row.id,
            name: row.name,
            version: row.pinned_version.unwrap_or(row.latest_version),
            latest_version: row.latest_version,
            pinned: row.pinned_version.is_some(),
            heal: row.heal,
            input_schema: program.inputs_schema(),
            program,
            schedule_in_words: schedule.as_ref().and_then(Schedule::in_words),
            schedule,
            next_run_at: row.next_tick_at,
            schedule_error: row.schedule_error,
            created_at: row.created_at,
        })
    }
}

impl TryFrom<VersionRow> for Version {
    type Error = Error;

    fn try_from(VersionRow { version, origin, candidate, run_id, program, created_at }: VersionRow) -> Result<Self> {
        Ok(Self { version, origin, candidate, run_id, program: serde_json::from_value(program)?, created_at })
    }
}
