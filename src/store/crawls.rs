//! Crawls, their frontiers and their pages. Each change is made under the lock of the crawl's row.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::pool::{Store, Transaction, Window};
use super::runs::RunStatus;
use super::wakeups::{CRAWLS, WEBHOOKS};
use crate::error::{Error, Failure, Result};
use crate::ids::{CrawlId, DeliveryId, NodeId, ProjectId};

#[derive(Clone, Serialize, ToSchema, sqlx::FromRow)]
pub struct Crawl {
    pub id: CrawlId,
    #[serde(skip)]
    pub project_id: ProjectId,
    /// `succeeded` once every page is done, unless all of them failed.
    pub status: RunStatus,
    #[schema(value_type = std::collections::BTreeMap<String, Value>)]
    pub request: Value,
    #[serde(skip)]
    pub sealed: Option<Vec<u8>>,
    #[serde(skip)]
    pub concurrency: i32,
    #[serde(skip)]
    pub recipe: Option<Value>,
    pub pages_found: i32,
    /// With those that failed.
    pub pages_done: i32,
    pub pages_failed: i32,
    /// The size of its results.
    pub bytes: i64,
    pub model_calls: i64,
    /// `limit`, `max_depth` or `max_bytes`, if that kept pages out.
    pub limited_by: Option<String>,
    #[schema(value_type = Option<Failure>)]
    pub error: Option<Value>,
    pub created_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
}

pub struct NewCrawl<'a> {
    pub project: &'a ProjectId,
    pub request: Value,
    pub sealed: Option<Vec<u8>>,
    pub request_key: Option<Vec<u8>>,
    pub webhook_url: Option<&'a str>,
    pub concurrency: i32,
}

/// A page that a node has taken to read.
#[derive(sqlx::FromRow)]
pub struct Lease {
    pub url: String,
    pub depth: i32,
    /// With this one.
    pub attempts: i32,
}

pub struct LockedCrawl {
    pub row: Crawl,
    transaction: Transaction,
}

/// Whether no live node is reading the page `p`.
macro_rules! is_free {
    () => {
        "(p.node_id IS NULL OR p.leased_until < now() OR NOT EXISTS (SELECT FROM nodes WHERE id = p.node_id))"
    };
}

impl LockedCrawl {
    /// Adds those that are new, up to `limit` in all.
    pub async fn add_pages(&mut self, urls: &[String], depth: i32, limit: i32) -> Result<()> {
        let sql = "WITH new AS (SELECT url, place FROM unnest($2::text[]) WITH ORDINALITY given(url, place) WHERE NOT EXISTS
                                  (SELECT FROM crawl_pages WHERE crawl_id = $1 AND key = sha256(convert_to(given.url, 'UTF8')))),
                   added AS (INSERT INTO crawl_pages (crawl_id, key, url, depth)
                             SELECT $1, sha256(convert_to(url, 'UTF8')), url, $3 FROM new ORDER BY place LIMIT $4
                             ON CONFLICT DO NOTHING RETURNING 1)
                   SELECT (SELECT count(*) FROM added), (SELECT count(*) FROM new)";
        let room = i64::from(limit - self.row.pages_found).max(0);
        let query = sqlx::query_as(sql).bind(&self.row.id).bind(urls).bind(depth).bind(room);
        let (added, new): (i64, i64) = query.fetch_one(&mut *self.transaction).await?;
        self.row.pages_found += added as i32;
        if new > room {
            self.row.limited_by.get_or_insert(if limit == 0 { "max_depth" } else { "limit" }.into());
        }
        Ok(())
    }

    /// Takes the next page, unless as many as the crawl allows are being read.
    pub async fn lease(&mut self, node: &NodeId, time: Duration) -> Result<Option<Lease>> {
        let sql = concat!(
            "UPDATE crawl_pages SET node_id = $2, leased_until = now() + make_interval(secs => $3), attempts = attempts + 1
             WHERE crawl_id = $1
               AND key = (SELECT key FROM crawl_pages p WHERE crawl_id = $1 AND number IS NULL AND ", is_free!(), " ORDER BY position LIMIT 1)
               AND (SELECT count(*) FROM crawl_pages p WHERE crawl_id = $1 AND node_id IS NOT NULL AND NOT ", is_free!(), ") < $4
             RETURNING url, depth, attempts"
        );
        if self.row.finished_at.is_some() {
            return Ok(None);
        }
        self.row.status = RunStatus::Running;
        let query =
            sqlx::query_as(sql).bind(&self.row.id).bind(node).bind(time.as_secs_f64()).bind(self.row.concurrency);
        Ok(query.fetch_optional(&mut *self.transaction).await?)
    }

    /// Notes that a page led to another address. False if the crawl has that one already.
    pub async fn claim_address(&mut self, url: &str) -> Result<bool> {
        let sql = "INSERT INTO crawl_pages (crawl_id, key, url, depth, number)
                   VALUES ($1, sha256(convert_to($2, 'UTF8')), $2, 0, 0) ON CONFLICT DO NOTHING";
        Ok(sqlx::query(sql).bind(&self.row.id).bind(url).execute(&mut *self.transaction).await?.rows_affected() == 1)
    }

    /// Stores a page's result, or with none notes that another has it. False if the page was done already.
    pub async fn put_page(&mut self, url: &str, result: Option<&str>, has_failed: bool) -> Result<bool> {
        let sql = "UPDATE crawl_pages SET number = $3, result = $4::json, node_id = NULL
                   WHERE crawl_id = $1 AND key = sha256(convert_to($2, 'UTF8')) AND number IS NULL";
        let number = result.map_or(0, |_| self.row.pages_done + 1);
        let query = sqlx::query(sql).bind(&self.row.id).bind(url).bind(number).bind(result);
        let is_new = query.execute(&mut *self.transaction).await?.rows_affected() == 1;
        match result.filter(|_| is_new) {
            Some(result) => {
                (self.row.pages_done, self.row.bytes) = (number, self.row.bytes + result.len() as i64);
                self.row.pages_failed += i32::from(has_failed);
            }
            None => self.row.pages_found -= i32::from(is_new),
        }
        Ok(is_new)
    }

    pub async fn finish(&mut self, status: RunStatus, error: Option<Failure>) -> Result<()> {
        (self.row.status, self.row.finished_at, self.row.sealed) = (status, Some(Utc::now()), None);
        self.row.error = error.map(serde_json::to_value).transpose()?;
        let sql = "WITH left_over AS (DELETE FROM crawl_pages WHERE crawl_id = $2 AND coalesce(number, 0) = 0),
                   added AS (INSERT INTO webhook_deliveries (id, crawl_id, event, data)
                             SELECT $1, id, $3, $4::json FROM crawls WHERE id = $2 AND webhook_url IS NOT NULL)
                   SELECT pg_notify('errand', $5)";
        let query = sqlx::query(sql).bind(DeliveryId::generate()).bind(&self.row.id).bind(self.row.pages_done + 1);
        query.bind(serde_json::to_string(&self.row)?).bind(WEBHOOKS).execute(&mut *self.transaction).await?;
        Ok(())
    }

    pub async fn commit(mut self) -> Result<Crawl> {
        let sql = "WITH saved AS (UPDATE crawls SET status = $2, sealed = $3, recipe = $4::json, pages_found = $5, pages_done = $6,
                     pages_failed = $7, bytes = $8, model_calls = $9, limited_by = $10, error = $11::json, finished_at = $12
                     WHERE id = $1)
                   SELECT pg_notify('errand', $1), CASE WHEN $5 > $6 + 1 AND $6 < 3 OR $2 = 'queued' THEN pg_notify('errand', $13) END";
        let (row, text) = (&self.row, |value: &Option<Value>| value.as_ref().map(Value::to_string));
        let query = sqlx::query(sql).bind(&row.id).bind(row.status).bind(&row.sealed).bind(text(&row.recipe));
        let query = query.bind(row.pages_found).bind(row.pages_done).bind(row.pages_failed).bind(row.bytes);
        let query = query.bind(row.model_calls).bind(&row.limited_by).bind(text(&row.error)).bind(row.finished_at);
        query.bind(CRAWLS).execute(&mut *self.transaction).await?;
        self.transaction.commit().await?;
        Ok(self.row)
    }
}

impl Store {
    /// A request that is repeated gives the crawl that it made before.
    pub async fn add_crawl(&self, new: NewCrawl<'_>) -> Result<LockedCrawl> {
        let sql = "INSERT INTO crawls (id, project_id, request, sealed, request_key, webhook_url, concurrency)
                   VALUES ($1, $2, $3::json, $4, $5, $6, $7)
                   ON CONFLICT (request_key) DO UPDATE SET request_key = excluded.request_key RETURNING *";
        let mut transaction = self.pool.begin().await?;
        let query = sqlx::query_as(sql).bind(CrawlId::generate()).bind(new.project).bind(new.request.to_string());
        let query = query.bind(new.sealed).bind(new.request_key).bind(new.webhook_url).bind(new.concurrency);
        Ok(LockedCrawl { row: query.fetch_one(&mut *transaction).await?, transaction })
    }

    pub async fn lock_crawl(&self, id: &CrawlId) -> Result<LockedCrawl> {
        let mut transaction = self.pool.begin().await?;
        let row = sqlx::query_as("SELECT * FROM crawls WHERE id = $1 FOR NO KEY UPDATE")
            .bind(id)
            .fetch_optional(&mut *transaction)
            .await?;
        Ok(LockedCrawl { row: row.ok_or_else(|| Error::not_found(format!("crawl {id}")))?, transaction })
    }

    pub async fn crawl(&self, project: &ProjectId, id: &CrawlId) -> Result<Crawl> {
        let query = sqlx::query_as("SELECT * FROM crawls WHERE id = $1 AND project_id = $2").bind(id).bind(project);
        query.fetch_optional(&self.pool).await?.ok_or_else(|| Error::not_found(format!("crawl {id}")))
    }

    pub async fn crawls(&self, project: &ProjectId, window: &Window) -> Result<Vec<Crawl>> {
        let query = sqlx::query_as("SELECT * FROM crawls WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3");
        Ok(query.bind(project).bind(window.upper_bound()).bind(window.limit).fetch_all(&self.pool).await?)
    }

    /// Those with a page that nobody is reading, each with its concurrency.
    pub async fn crawls_with_work(&self) -> Result<Vec<(CrawlId, i32)>> {
        let sql = concat!(
            "SELECT id, concurrency FROM crawls c WHERE finished_at IS NULL
               AND EXISTS (SELECT FROM crawl_pages p WHERE crawl_id = c.id AND number IS NULL AND ",
            is_free!(),
            ") ORDER BY id LIMIT 50"
        );
        Ok(sqlx::query_as(sql).fetch_all(&self.pool).await?)
    }

    /// Lets any node take the page again. `was_tried` says whether that counts as an attempt.
    pub async fn release_page(&self, id: &CrawlId, url: &str, was_tried: bool) -> Result<()> {
        let sql = "UPDATE crawl_pages SET node_id = NULL, attempts = attempts - (NOT $3)::int
                   WHERE crawl_id = $1 AND key = sha256(convert_to($2, 'UTF8'))";
        sqlx::query(sql).bind(id).bind(url).bind(was_tried).execute(&self.pool).await?;
        Ok(())
    }

    /// Each page's number and result, after the page with the number `after`.
    pub async fn crawled_pages(&self, id: &CrawlId, after: i32, limit: i64) -> Result<Vec<(i32, String)>> {
        let sql = "SELECT number, result::text FROM crawl_pages WHERE crawl_id = $1 AND number > $2 AND number > 0 ORDER BY number LIMIT $3";
        Ok(sqlx::query_as(sql).bind(id).bind(after).bind(limit).fetch_all(&self.pool).await?)
    }

    pub async fn delete_crawl(&self, id: &CrawlId) -> Result<()> {
        sqlx::query("DELETE FROM crawls WHERE id = $1").bind(id).execute(&self.pool).await?;
        Ok(())
    }

    /// Takes the host's next turn if that is due, and otherwise says how long it is until then.
    pub async fn take_turn_at(&self, project: &ProjectId, host: &str, gap: Duration) -> Result<Option<Duration>> {
        let sql = "WITH taken AS (INSERT INTO crawl_hosts VALUES ($1, $2, now() + make_interval(secs => $3))
                                  ON CONFLICT (project_id, host) DO UPDATE SET next_at = excluded.next_at
                                  WHERE crawl_hosts.next_at <= now() RETURNING 1)
                   SELECT coalesce((SELECT extract(epoch FROM next_at - now())::float8 FROM crawl_hosts WHERE project_id = $1 AND host = $2), 0)
                   WHERE NOT EXISTS (SELECT FROM taken)";
        let left: Option<f64> =
            sqlx::query_scalar(sql).bind(project).bind(host).bind(gap.as_secs_f64()).fetch_optional(&self.pool).await?;
        Ok(left.map(|seconds| Duration::from_secs_f64(seconds.max(0.001))))
    }

    pub async fn pause_host(&self, project: &ProjectId, host: &str, pause: Duration) -> Result<()> {
        let sql = "UPDATE crawl_hosts SET next_at = greatest(next_at, now() + make_interval(secs => $3)) WHERE project_id = $1 AND host = $2";
        sqlx::query(sql).bind(project).bind(host).bind(pause.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }
}
