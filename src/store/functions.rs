//! Functions, their versions and their schedules. A version is never changed.

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::pool::{Store, Window};
use crate::error::{Error, Result};
use crate::ids::{FunctionId, ProjectId, RunId};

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
    pub run_id: Option<RunId>,
    pub program: Value,
    pub created_at: DateTime<Utc>,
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

impl Store {
    pub async fn add_function(
        &self,
        project: &ProjectId,
        id: &FunctionId,
        name: &str,
        heal: bool,
        program: &Value,
        run: &RunId,
    ) -> Result<()> {
        let sql = "WITH added AS (INSERT INTO functions (id, project_id, name, heal) VALUES ($1, $2, $3, $4))
                   INSERT INTO function_versions VALUES ($1, 1, $5::json, 'recorded', $6)";
        sqlx::query(sql)
            .bind(id)
            .bind(project)
            .bind(name)
            .bind(heal)
            .bind(program.to_string())
            .bind(run)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Returns the new version's number, or nothing if the newest is no longer `after`.
    pub async fn add_version(
        &self,
        id: &FunctionId,
        after: Option<i32>,
        program: &Value,
        origin: &str,
        run: Option<&RunId>,
    ) -> Result<Option<i32>> {
        let sql = "WITH next AS (UPDATE functions SET latest_version = latest_version + 1
                                 WHERE id = $1 AND latest_version = coalesce($2, latest_version) RETURNING latest_version)
                   INSERT INTO function_versions SELECT $1, latest_version, $3::json, $4, $5 FROM next RETURNING version";
        let query = sqlx::query_scalar(sql).bind(id).bind(after).bind(program.to_string()).bind(origin).bind(run);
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
        let query = sqlx::query_scalar("SELECT program FROM function_versions WHERE function_id = $1 AND version = $2");
        let found = query.bind(id).bind(version).fetch_optional(&self.pool).await?;
        found.ok_or_else(|| Error::not_found(format!("version {version} of {id}")))
    }

    pub async fn versions(&self, id: &FunctionId, before: i32, limit: i64) -> Result<Vec<VersionRow>> {
        let query = sqlx::query_as(
            "SELECT * FROM function_versions WHERE function_id = $1 AND version < $2 ORDER BY version DESC LIMIT $3",
        );
        Ok(query.bind(id).bind(before).bind(limit).fetch_all(&self.pool).await?)
    }

    pub async fn update_function(&self, row: &FunctionRow) -> Result<()> {
        let sql =
            "UPDATE functions SET name = $2, heal = $3, pinned_version = $4, schedule = $5::json, next_tick_at = $6,
                   schedule_error = $7 WHERE id = $1";
        let query = sqlx::query(sql).bind(&row.id).bind(&row.name).bind(row.heal).bind(row.pinned_version);
        let query =
            query.bind(row.schedule.as_ref().map(Value::to_string)).bind(row.next_tick_at).bind(&row.schedule_error);
        query.execute(&self.pool).await?;
        Ok(())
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
