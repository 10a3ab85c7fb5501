//! Finding runs, and counting them for the overview.

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::pool::{Store, Window};
use super::runs::{RunRow, RunStatus};
use crate::error::Result;
use crate::ids::{FunctionId, ProjectId, SessionId};

#[derive(Default)]
pub struct RunFilter {
    pub status: Option<RunStatus>,
    pub session: Option<SessionId>,
    pub function: Option<FunctionId>,
    /// Each must be part of its task, address or inputs.
    pub words: Vec<String>,
    pub verified: Option<bool>,
    pub after: Option<DateTime<Utc>>,
    pub before: Option<DateTime<Utc>>,
    /// Its metadata must contain one of these.
    pub metadata: Vec<Value>,
}

/// The runs that were made in one span of time and have ended.
#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct RunCounts {
    pub start: DateTime<Utc>,
    pub succeeded: i64,
    /// Of those that succeeded.
    pub verified: i64,
    pub failed: i64,
    pub cancelled: i64,
    pub tokens: i64,
    /// Of the runs whose cost is known. Null if there is none.
    pub cost: Option<f64>,
}

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Load {
    /// These two are the whole service's.
    pub nodes: i64,
    pub free_slots: i64,
    pub sessions: i64,
    pub queued: i64,
    pub running: i64,
    pub waiting: i64,
}

/// Matches a word in any case, which a database with the C locale can do only for ASCII.
fn in_any_case(word: &str) -> String {
    let letter = |letter: char| match letter {
        _ if letter.is_ascii_punctuation() => format!("\\{letter}"),
        _ if letter.is_ascii() => letter.to_ascii_lowercase().into(),
        _ => format!("({letter}|{}|{})", letter.to_lowercase(), letter.to_uppercase()),
    };
    word.chars().map(letter).collect()
}

impl Store {
    pub async fn runs(&self, project: &ProjectId, filter: &RunFilter, window: &Window) -> Result<Vec<RunRow>> {
        let mut query = sqlx::QueryBuilder::new("SELECT runs.* FROM runs JOIN run_summaries s ON run_id = id");
        query.push(" WHERE runs.project_id = ").push_bind(project).push(" AND s.project_id = runs.project_id");
        query.push(" AND id < ").push_bind(window.upper_bound()).push(" AND run_id < ").push_bind(window.upper_bound());
        if let Some(status) = filter.status {
            query.push(" AND runs.status = ").push_bind(status);
        }
        if let Some(function) = &filter.function {
            query.push(" AND function IS NOT NULL AND function->>'id' = ").push_bind(function);
        }
        if let Some(session) = &filter.session {
            query.push(" AND session_id = ").push_bind(session);
        }
        for word in &filter.words {
            match word.is_ascii() {
                true => query.push(" AND strpos(words, ").push_bind(word.to_ascii_lowercase()).push(") > 0"),
                false => query.push(" AND words ~ ").push_bind(in_any_case(word)),
            };
        }
        if let Some(verified) = filter.verified {
            query.push(" AND verified = ").push_bind(verified);
        }
        for (comparison, moment) in [(" AND s.created_at >= ", filter.after), (" AND s.created_at < ", filter.before)] {
            moment.map(|moment| query.push(comparison).push_bind(moment));
        }
        if !filter.metadata.is_empty() {
            query.push(" AND metadata @> ANY(").push_bind(&filter.metadata).push(")");
        }
        query.push(" ORDER BY id DESC LIMIT ").push_bind(window.limit);
        // The best plan depends on how rare the values are, so none is kept.
        Ok(query.build_query_as().persistent(false).fetch_all(&self.pool).await?)
    }

    /// One count for each of `starts`, which are in order. The last reaches to now.
    pub async fn count_runs(&self, project: &ProjectId, starts: &[DateTime<Utc>]) -> Result<Vec<RunCounts>> {
        let sql = "WITH counts AS (
                     SELECT width_bucket(created_at, $2) AS span, count(*) FILTER (WHERE status = 'succeeded') AS succeeded,
                       count(*) FILTER (WHERE verified) AS verified, count(*) FILTER (WHERE status = 'failed') AS failed,
                       count(*) FILTER (WHERE status = 'cancelled') AS cancelled, sum(tokens)::bigint AS tokens, sum(cost) AS cost
                     FROM run_summaries WHERE project_id = $1 AND created_at >= $2[1] GROUP BY 1)
                   SELECT start, coalesce(succeeded, 0) AS succeeded, coalesce(verified, 0) AS verified, cost,
                     coalesce(failed, 0) AS failed, coalesce(cancelled, 0) AS cancelled, coalesce(tokens, 0) AS tokens
                   FROM unnest($2) WITH ORDINALITY spans (start, span) LEFT JOIN counts USING (span) ORDER BY span";
        Ok(sqlx::query_as(sql).bind(project).bind(starts).fetch_all(&self.pool).await?)
    }

    pub async fn load(&self, project: &ProjectId) -> Result<Load> {
        let sql = "SELECT (SELECT count(*) FROM nodes) AS nodes, (SELECT coalesce(sum(free_slots), 0) FROM nodes) AS free_slots,
                     (SELECT count(*) FROM sessions WHERE project_id = $1 AND closed_at IS NULL) AS sessions,
                     count(*) FILTER (WHERE status = 'queued') AS queued, count(*) FILTER (WHERE status = 'running') AS running,
                     count(*) FILTER (WHERE status = 'waiting') AS waiting
                   FROM runs WHERE project_id = $1 AND status IN ('queued', 'running', 'waiting')";
        Ok(sqlx::query_as(sql).bind(project).fetch_one(&self.pool).await?)
    }
}
