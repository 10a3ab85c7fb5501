//! The record of each session. The browser itself lives in the node that holds it.

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::pool::{Store, Window, violates};
use crate::error::{Error, Result};
use crate::ids::{NodeId, ProjectId, SessionId};

#[derive(Clone, sqlx::FromRow)]
pub struct SessionRow {
    pub id: SessionId,
    pub node_id: NodeId,
    pub settings: Value,
    pub browser: String,
    pub created_at: DateTime<Utc>,
    pub closed_at: Option<DateTime<Utc>>,
    pub close_reason: Option<String>,
}

/// A session can be deleted while something of it is still being stored.
pub(super) fn of_deleted_session(error: sqlx::Error, id: &SessionId) -> Error {
    let is_gone = error.as_database_error().is_some_and(|error| error.is_foreign_key_violation());
    if is_gone && !violates(&error, "blob_in_use") { Error::not_found(format!("session {id}")) } else { error.into() }
}

impl Store {
    /// Adds nothing if the project has `limit` sessions open. Locking the project makes that exact on any number of nodes.
    pub async fn add_session(
        &self,
        id: &SessionId,
        project: &ProjectId,
        node: &NodeId,
        settings: &Value,
        browser: &str,
        limit: i64,
    ) -> Result<Option<SessionRow>> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("SELECT FROM projects WHERE id = $1 FOR NO KEY UPDATE")
            .bind(project)
            .execute(&mut *transaction)
            .await?;
        let sql = "INSERT INTO sessions (id, project_id, node_id, settings, browser) SELECT $1, $2, $3, $4::json, $5
                   WHERE (SELECT count(*) FROM sessions WHERE project_id = $2 AND closed_at IS NULL) < $6 RETURNING *";
        let query = sqlx::query_as(sql).bind(id).bind(project).bind(node).bind(settings.to_string()).bind(browser);
        let row = query.bind(limit).fetch_optional(&mut *transaction).await?;
        Ok(transaction.commit().await.map(|()| row)?)
    }

    pub async fn session(&self, project: &ProjectId, id: &SessionId) -> Result<SessionRow> {
        let query = sqlx::query_as("SELECT * FROM sessions WHERE id = $1 AND project_id = $2").bind(id).bind(project);
        query.fetch_optional(&self.pool).await?.ok_or_else(|| Error::not_found(format!("session {id}")))
    }

    pub async fn sessions(
        &self,
        project: &ProjectId,
        active: Option<bool>,
        window: &Window,
    ) -> Result<Vec<SessionRow>> {
        let sql = match active {
            Some(true) => {
                "SELECT * FROM sessions WHERE project_id = $1 AND id < $2 AND closed_at IS NULL ORDER BY id DESC LIMIT $3"
            }
            Some(false) => {
                "SELECT * FROM sessions WHERE project_id = $1 AND id < $2 AND closed_at IS NOT NULL ORDER BY id DESC LIMIT $3"
            }
            None => "SELECT * FROM sessions WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
        };
        Ok(sqlx::query_as(sql)
            .bind(project)
            .bind(window.upper_bound())
            .bind(window.limit)
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn count_active_sessions(&self, project: &ProjectId) -> Result<i64> {
        let sql = "SELECT count(*) FROM sessions WHERE project_id = $1 AND closed_at IS NULL";
        Ok(sqlx::query_scalar(sql).bind(project).fetch_one(&self.pool).await?)
    }

    /// The first reason given is the one that stays.
    pub async fn close_session(&self, id: &SessionId, reason: &str) -> Result<()> {
        let sql = "UPDATE sessions SET closed_at = now(), close_reason = $2 WHERE id = $1 AND closed_at IS NULL";
        sqlx::query(sql).bind(id).bind(reason).execute(&self.pool).await?;
        Ok(())
    }

    /// Closes the sessions of nodes that are gone, and those that `me` is said to hold but does not.
    pub async fn close_orphaned_sessions(&self, me: &NodeId, held: &[SessionId]) -> Result<()> {
        let sql = "UPDATE sessions SET closed_at = now(), close_reason = 'interrupted' WHERE closed_at IS NULL
                   AND (node_id NOT IN (SELECT id FROM nodes)
                        OR node_id = $1 AND id <> ALL($2) AND created_at < now() - interval '15s')";
        sqlx::query(sql).bind(me).bind(held).execute(&self.pool).await?;
        Ok(())
    }
}
