//! The nodes that share this database. A node's heartbeat is the lease on all its runs and sessions.

use std::sync::{Arc, RwLock};
use std::time::Duration;

use super::pool::Store;
use crate::error::Result;
use crate::ids::{NodeId, SessionId};

pub const LEASE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Node {
    pub id: NodeId,
    /// Where the other nodes reach this one.
    pub url: String,
    pub settings_key_hash: Option<Vec<u8>>,
}

/// This process's place among the nodes. It takes a new id if it ever loses its lease.
#[derive(Clone)]
pub struct ThisNode(Arc<RwLock<Node>>);

impl ThisNode {
    pub fn new(url: String, settings_key_hash: Option<Vec<u8>>) -> Self {
        Self(Arc::new(RwLock::new(Node { id: NodeId::generate(), url, settings_key_hash })))
    }

    pub fn get(&self) -> Node {
        self.0.read().unwrap().clone()
    }

    pub fn id(&self) -> NodeId {
        self.get().id
    }

    pub fn take_new_id(&self) {
        self.0.write().unwrap().id = NodeId::generate();
    }
}

impl Store {
    pub async fn join(&self, node: &Node) -> Result<()> {
        let sql = "INSERT INTO nodes (id, url, free_slots, settings_key_hash) VALUES ($1, $2, 0, $3)
                   ON CONFLICT (id) DO UPDATE SET heartbeat_at = now()";
        sqlx::query(sql).bind(&node.id).bind(&node.url).bind(&node.settings_key_hash).execute(&self.pool).await?;
        Ok(())
    }

    /// False if the lease was lost: another node has declared this one dead.
    pub async fn heartbeat(&self, node: &NodeId, free_slots: usize) -> Result<bool> {
        let sql = "UPDATE nodes SET heartbeat_at = now(), free_slots = $2 WHERE id = $1";
        Ok(sqlx::query(sql).bind(node).bind(free_slots as i32).execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn leave(&self, node: &NodeId) -> Result<()> {
        sqlx::query("DELETE FROM nodes WHERE id = $1").bind(node).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn expire_nodes(&self) -> Result<()> {
        let sql = "DELETE FROM nodes WHERE heartbeat_at < now() - make_interval(secs => $1)";
        sqlx::query(sql).bind(LEASE.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }

    /// The URL of the node that holds a live session, if that is not `me`.
    pub async fn other_holder(&self, session: &SessionId, me: &NodeId) -> Result<Option<String>> {
        let sql = "SELECT n.url FROM sessions s JOIN nodes n ON n.id = s.node_id
                   WHERE s.id = $1 AND s.closed_at IS NULL AND n.id <> $2";
        Ok(sqlx::query_scalar(sql).bind(session).bind(me).fetch_optional(&self.pool).await?)
    }

    /// The URLs of a few other nodes that had room at their last heartbeat, emptiest first.
    pub async fn nodes_with_room(&self, me: &NodeId) -> Result<Vec<String>> {
        let sql = "SELECT url FROM nodes WHERE id <> $1 AND free_slots > 0 AND heartbeat_at > now() - interval '5s'
                   ORDER BY free_slots DESC LIMIT 3";
        Ok(sqlx::query_scalar(sql).bind(me).fetch_all(&self.pool).await?)
    }

    pub async fn node_urls(&self) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar("SELECT url FROM nodes").fetch_all(&self.pool).await?)
    }
}
