//! Functions, their versions and their schedules. A version is never changed.

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::pool::{Store, Transaction, Window};
use super::runs::RunRow;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{BatchId, FunctionId, ProjectId, RunId};

#[derive(sqlx::FromRow)]
pub struct FunctionRow {
    pub id: FunctionId,
    pub project_id: ProjectId,
    pub name: String,
    pub heal: bool,
    pub latest_version: i32,
    pub pinned_version: Option<i32>,
    /// Of the version in use.
    pub program: Value,
    pub schedule: Option<Value>,
    pub next_tick_at: Option<DateTime<Utc>>,
    pub schedule_error: Option<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct VersionRow {
    pub version: i32,
    pub origin: String,
    pub candidate: Option<String>,
    pub run_id: Option<RunId>,
    pub program: Value,
    pub created_at: DateTime<Utc>,
}

pub struct NewVersion<'a> {
    pub program: Value,
    pub origin: &'a str,
    pub run: Option<&'a RunId>,
    pub candidate: Option<&'a str>,
}

/// A function whose row is locked, so that changes made at once all apply.
pub struct LockedFunction {
    pub row: FunctionRow,
    transaction: Transaction,
}

macro_rules! functions_where {
    ($rest:literal) => {
        concat!(
            "SELECT f.*, v.program FROM functions f JOIN function_versions v
             ON v.function_id = f.id AND v.version = coalesce(f.pinned_version, f.latest_version) WHERE ",
            $rest
        )
    };
}

async fn program(executor: impl sqlx::PgExecutor<'_>, id: &FunctionId, version: i32) -> Result<Value> {
    let query = sqlx::query_scalar("SELECT program FROM function_versions WHERE function_id = $1 AND version = $2");
    let found = query.bind(id).bind(version).fetch_optional(executor).await?;
    found.ok_or_else(|| Error::not_found(format!("version {version} of {id}")))
}

impl LockedFunction {
    pub async fn program(&mut self, version: i32) -> Result<Value> {
        program(&mut *self.transaction, &self.row.id, version).await
    }

    /// Returns its number.
    pub async fn add_version(&mut self, NewVersion { program, origin, run, candidate }: NewVersion<'_>) -> Result<i32> {
        let sql = "INSERT INTO function_versions (function_id, version, program, origin, run_id, candidate)
                   SELECT $1, max(version) + 1, $2::json, $3, $4, $5 FROM function_versions WHERE function_id = $1
                   RETURNING version";
        let query = sqlx::query_scalar(sql).bind(&self.row.id).bind(program.to_string()).bind(origin).bind(run);
        let version = query.bind(candidate).fetch_one(&mut *self.transaction).await?;
        if candidate.is_none() {
            self.row.latest_version = version;
        }
        Ok(version)
    }

    pub async fn commit(mut self) -> Result<()> {
        let sql =
            "UPDATE functions SET name = $2, heal = $3, pinned_version = $4, schedule = $5::json, next_tick_at = $6,
                   schedule_error = $7, latest_version = $8 WHERE id = $1";
        let row = &self.row;
        let query = sqlx::query(sql).bind(&row.id).bind(&row.name).bind(row.heal).bind(row.pinned_version);
        let query = query.bind(row.schedule.as_ref().map(Value::to_string)).bind(row.next_tick_at);
        query.bind(&row.schedule_error).bind(row.latest_version).execute(&mut *self.transaction).await?;
        Ok(self.transaction.commit().await?)
    }
}

impl Store {
    pub async fn add_function(
        &self,
        project: &ProjectId,
        id: &FunctionId,
        name: &str,
        heal: bool,
        first: NewVersion<'_>,
    ) -> Result<()> {
        let sql = "WITH added AS (INSERT INTO functions (id, project_id, name, heal) VALUES ($1, $2, $3, $4))
                   INSERT INTO function_versions VALUES ($1, 1, $5::json, $6, $7)";
        let query = sqlx::query(sql).bind(id).bind(project).bind(name).bind(heal).bind(first.program.to_string());
        query.bind(first.origin).bind(first.run).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn lock_function(&self, project: &ProjectId, id: &FunctionId) -> Result<LockedFunction> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("SELECT FROM functions WHERE id = $1 FOR UPDATE").bind(id).execute(&mut *transaction).await?;
        let query = sqlx::query_as(functions_where!("f.id = $1 AND project_id = $2")).bind(id).bind(project);
        let row =
            query.fetch_optional(&mut *transaction).await?.ok_or_else(|| Error::not_found(format!("function {id}")))?;
        Ok(LockedFunction { row, transaction })
    }

    /// How many files the run behind a version downloaded, which 0.1.0 did not keep in its programs.
    pub async fn recorded_downloads(&self, id: &FunctionId, version: i32) -> Result<usize> {
        let sql = "SELECT count(*) FROM run_steps, json_array_elements(record->'actions') action,
                     json_array_elements(action->'effects'->'downloads')
                   WHERE run_id = (SELECT run_id FROM function_versions WHERE function_id = $1 AND version <= $2
                                   AND run_id IS NOT NULL ORDER BY version DESC LIMIT 1)";
        let count: i64 = sqlx::query_scalar(sql).bind(id).bind(version).fetch_one(&self.pool).await?;
        Ok(count as usize)
    }

    /// Refuses to let go of the vaults, profiles or personas that functions need. With `force`, stops their schedules.
    pub async fn release(&self, project: &ProjectId, ids: &[&str], force: bool) -> Result<()> {
        let query = sqlx::query_as(functions_where!(
            "project_id = $1 AND (ARRAY[program->>'vault_id', program->>'profile_id', program->>'persona_id'] && $2
             OR (program->'environment'->'extensions')::jsonb ?| $2) ORDER BY f.id"
        ));
        let needing: Vec<FunctionRow> = query.bind(project).bind(ids).fetch_all(&self.pool).await?;
        if !needing.is_empty() && !force {
            let names: Vec<String> = needing.iter().map(|row| format!("{:?} ({})", row.name, row.id)).collect();
            let why = format!(
                "these functions need it: {}. With `force=true` it is deleted, and their schedules stop",
                names.join(", ")
            );
            return Err(Error::conflict(ErrorCode::NeededByFunctions, why));
        }
        let sql =
            "UPDATE functions SET next_tick_at = NULL, schedule_error = $2 WHERE id = ANY($1) AND schedule IS NOT NULL";
        let functions: Vec<&str> = needing.iter().map(|row| row.id.as_str()).collect();
        sqlx::query(sql).bind(functions).bind(format!("{} was deleted", ids[0])).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn runs_of_batch(&self, project: &ProjectId, batch: &BatchId) -> Result<Vec<RunRow>> {
        let query =
            sqlx::query_as("SELECT * FROM runs WHERE function->>'batch_id' = $2 AND project_id = $1 ORDER BY id");
        Ok(query.bind(project).bind(batch).fetch_all(&self.pool).await?)
    }

    /// The output of the function's last verified run before this one that reported only changes, with the same inputs.
    pub async fn last_watched_output(&self, run: &RunRow, id: &FunctionId) -> Result<Option<Value>> {
        let sql = "SELECT result->'output' FROM runs
                   WHERE function->>'id' = $1 AND id < $2 AND function->>'only_changes' = 'true' AND result->>'verified' = 'true'
                     AND (function->'inputs')::jsonb = ($3::json->'inputs')::jsonb ORDER BY id DESC LIMIT 1";
        let query = sqlx::query_scalar(sql).bind(id).bind(&run.id).bind(run.function.as_ref().map(Value::to_string));
        Ok(query.fetch_optional(&self.pool).await?)
    }

    pub async fn function(&self, project: &ProjectId, id: &FunctionId) -> Result<FunctionRow> {
        let query = sqlx::query_as(functions_where!("f.id = $1 AND project_id = $2")).bind(id).bind(project);
        query.fetch_optional(&self.pool).await?.ok_or_else(|| Error::not_found(format!("function {id}")))
    }

    pub async fn functions(&self, project: &ProjectId, window: &Window) -> Result<Vec<FunctionRow>> {
        let query = sqlx::query_as(functions_where!("project_id = $1 AND f.id < $2 ORDER BY f.id DESC LIMIT $3"));
        Ok(query.bind(project).bind(window.upper_bound()).bind(window.limit).fetch_all(&self.pool).await?)
    }

    pub async fn program(&self, id: &FunctionId, version: i32) -> Result<Value> {
        program(&self.pool, id, version).await
    }

    pub async fn versions(&self, id: &FunctionId, before: i32, limit: i64) -> Result<Vec<VersionRow>> {
        let query = sqlx::query_as(
            "SELECT * FROM function_versions WHERE function_id = $1 AND version < $2 ORDER BY version DESC LIMIT $3",
        );
        Ok(query.bind(id).bind(before).bind(limit).fetch_all(&self.pool).await?)
    }

    pub async fn delete_function(&self, project: &ProjectId, id: &FunctionId) -> Result<()> {
        let query =
            sqlx::query("DELETE FROM functions WHERE id = $1 AND project_id = $2 RETURNING id").bind(id).bind(project);
        query.fetch_optional(&self.pool).await?.map(drop).ok_or_else(|| Error::not_found(format!("function {id}")))
    }

    pub async fn due_functions(&self) -> Result<Vec<FunctionRow>> {
        Ok(sqlx::query_as(functions_where!("next_tick_at <= now() ORDER BY next_tick_at LIMIT 100"))
            .fetch_all(&self.pool)
            .await?)
    }

    /// Does nothing if another node, or a caller, has moved the schedule on from `tick`.
    pub async fn pass_tick(
        &self,
        id: &FunctionId,
        tick: DateTime<Utc>,
        next: Option<DateTime<Utc>>,
        error: Option<&str>,
    ) -> Result<()> {
        let sql = "UPDATE functions SET next_tick_at = $3, schedule_error = $4 WHERE id = $1 AND next_tick_at = $2";
        sqlx::query(sql).bind(id).bind(tick).bind(next).bind(error).execute(&self.pool).await?;
        Ok(())
    }
}
