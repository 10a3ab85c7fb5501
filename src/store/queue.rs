//! Runs as nodes claim and recover them.

use super::pool::Store;
use super::runs::LockedRun;
use crate::error::Result;
use crate::ids::{NodeId, RunId};

impl Store {
    /// Locks the next run for `node`: the oldest of the project that has the fewest executing and has waited longest.
    /// With no room for a new browser, only runs in sessions that the node already holds qualify. With none
    /// for a run to wait in, those that need approval stay queued.
    pub async fn next_run(
        &self,
        node: &NodeId,
        has_room: bool,
        may_wait: bool,
        per_project: i64,
    ) -> Result<Option<LockedRun>> {
        let mut transaction = self.pool.begin().await?;
        // Locking the project makes its limit exact, however many nodes claim at once.
        let choose_project = "
            UPDATE projects SET last_turn_at = clock_timestamp() WHERE id = (
              SELECT p.id FROM projects p,
                LATERAL (SELECT count(*) FROM runs WHERE project_id = p.id AND status IN ('running', 'waiting')) busy,
                LATERAL (SELECT FROM runs WHERE project_id = p.id AND status = 'queued'
                         AND (node_id = $1 OR node_id IS NULL AND $2 AND ($4 OR coalesce(request->>'approval', 'none') = 'none'))
                         ORDER BY id LIMIT 1) ready
              WHERE busy.count < $3 AND EXISTS (SELECT FROM nodes WHERE id = $1)
              ORDER BY busy.count, p.last_turn_at LIMIT 1)
            RETURNING id";
        let query = sqlx::query_scalar(choose_project).bind(node).bind(has_room).bind(per_project).bind(may_wait);
        let Some::<String>(project) = query.fetch_optional(&mut *transaction).await? else { return Ok(None) };
        let lock_run = "
            SELECT * FROM runs WHERE project_id = $4 AND status = 'queued'
              AND (node_id = $1 OR node_id IS NULL AND $2 AND ($5 OR coalesce(request->>'approval', 'none') = 'none'))
              AND (SELECT count(*) FROM runs WHERE project_id = $4 AND status IN ('running', 'waiting')) < $3
            ORDER BY id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED";
        let query = sqlx::query_as(lock_run).bind(node).bind(has_room).bind(per_project).bind(project).bind(may_wait);
        Ok(query.fetch_optional(&mut *transaction).await?.map(|row| LockedRun { row, transaction }))
    }

    /// Locks one run that nobody executes: its node is gone, or is `me` and does not have it among `executing`.
    pub async fn orphaned_run(&self, me: &NodeId, executing: &[RunId]) -> Result<Option<LockedRun>> {
        let sql = "SELECT * FROM runs WHERE finished_at IS NULL AND node_id IS NOT NULL
                   AND (node_id NOT IN (SELECT id FROM nodes) OR node_id = $1 AND status <> 'queued' AND id <> ALL($2))
                   LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED";
        let mut transaction = self.pool.begin().await?;
        let row = sqlx::query_as(sql).bind(me).bind(executing).fetch_optional(&mut *transaction).await?;
        Ok(row.map(|row| LockedRun { row, transaction }))
    }

    pub async fn queue_depth(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT count(*) FROM runs WHERE status = 'queued'").fetch_one(&self.pool).await?)
    }
}
