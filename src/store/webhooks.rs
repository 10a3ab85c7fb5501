//! The webhook outbox. A delivery is written in the transaction of the event that it announces.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::pool::Store;
use super::runs::LockedRun;
use crate::error::Result;
use crate::ids::{DeliveryId, RunId};

#[derive(Clone, Copy, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
}

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Delivery {
    /// The `webhook-id` header.
    pub id: DeliveryId,
    /// The id of the event that it carries.
    pub event: i32,
    pub status: DeliveryStatus,
    pub attempts: i32,
    pub last_error: Option<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct DueDelivery {
    pub id: DeliveryId,
    pub attempts: i32,
    pub created_at: DateTime<Utc>,
    pub webhook_url: String,
    /// Its address without a query, its server, and its project.
    pub groups: Vec<String>,
    pub webhook_key: Vec<u8>,
    pub name: String,
    pub data: Value,
}

impl LockedRun {
    /// Queues the last event for the run's webhook, if it has one.
    pub async fn announce_last_event(&mut self) -> Result<()> {
        let is_verified = self.row.result.as_ref().is_some_and(|result| result["verified"] == true);
        let is_unchanged =
            self.row.function.as_ref().is_some_and(|call| call["changes"].as_array().is_some_and(Vec::is_empty));
        if self.row.webhook_url.is_some() && !(is_unchanged && is_verified) {
            let sql = "WITH added AS (INSERT INTO webhook_deliveries (id, run_id, event) VALUES ($1, $2, $3))
                       SELECT pg_notify('errand', $4)";
            let query = sqlx::query(sql).bind(DeliveryId::generate()).bind(&self.row.id).bind(self.row.last_event);
            query.bind(super::wakeups::WEBHOOKS).execute(&mut *self.transaction).await?;
        }
        Ok(())
    }
}

impl Store {
    /// Takes a due delivery that is in none of the `full` groups, for a minute. If the sender dies, it comes due again.
    pub async fn take_delivery(&self, full: &[String]) -> Result<Option<DueDelivery>> {
        let sql = "WITH due AS (
                     SELECT d.id, url, project, groups FROM webhook_deliveries d
                     LEFT JOIN runs r ON r.id = d.run_id LEFT JOIN crawls c ON c.id = d.crawl_id,
                     coalesce(r.webhook_url, c.webhook_url) url, coalesce(r.project_id, c.project_id) project,
                     LATERAL (SELECT ARRAY[project || split_part(url, '?', 1), project || split_part(url, '/', 3), project]) g (groups)
                     WHERE d.status = 'pending' AND next_attempt_at <= now() AND NOT groups && $1
                     ORDER BY next_attempt_at LIMIT 1 FOR UPDATE OF d SKIP LOCKED),
                   d AS (UPDATE webhook_deliveries SET attempts = attempts + 1, next_attempt_at = now() + interval '60s'
                         WHERE id = (SELECT id FROM due) RETURNING *)
                   SELECT d.id, d.attempts, d.created_at, url AS webhook_url, groups, p.webhook_key,
                          coalesce(e.name, 'crawl.finished') AS name, coalesce(e.data, d.data) AS data
                   FROM d JOIN due USING (id) JOIN projects p ON p.id = project
                   LEFT JOIN run_events e ON e.run_id = d.run_id AND e.number = d.event";
        Ok(sqlx::query_as(sql).bind(full).fetch_optional(&self.pool).await?)
    }

    pub async fn settle_delivery(
        &self,
        id: &DeliveryId,
        status: DeliveryStatus,
        error: Option<&str>,
        retry_in: Duration,
    ) -> Result<()> {
        let sql = "UPDATE webhook_deliveries SET status = $2, last_error = $3,
                   next_attempt_at = now() + make_interval(secs => $4) WHERE id = $1";
        sqlx::query(sql).bind(id).bind(status).bind(error).bind(retry_in.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn deliveries(&self, run: &RunId) -> Result<Vec<Delivery>> {
        let query = sqlx::query_as("SELECT * FROM webhook_deliveries WHERE run_id = $1 ORDER BY event");
        Ok(query.bind(run).fetch_all(&self.pool).await?)
    }
}
