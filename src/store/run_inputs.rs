//! What a run was given and its stored request leaves out.

use super::pool::Store;
use super::runs::{LockedRun, RunRow};
use crate::error::Result;
use crate::ids::{BlobId, RunId};

#[derive(Default, sqlx::FromRow)]
pub struct RunInputs {
    pub sealed: Option<Vec<u8>>,
    /// Of its files.
    pub names: Vec<String>,
    pub blobs: Vec<BlobId>,
}

impl RunRow {
    pub fn has_inputs(&self) -> bool {
        ["files", "proxy", "headers"].iter().any(|field| self.request.get(field).is_some())
    }
}

impl LockedRun {
    pub async fn put_inputs(&mut self, inputs: RunInputs) -> Result<()> {
        let sql = "WITH inputs AS (INSERT INTO run_inputs VALUES ($1, $2))
                   INSERT INTO run_files SELECT $1, position, name, blob
                   FROM unnest($3::text[], $4::text[]) WITH ORDINALITY given (name, blob, position)";
        let query = sqlx::query(sql).bind(&self.row.id).bind(inputs.sealed);
        query.bind(inputs.names).bind(inputs.blobs).execute(&mut *self.transaction).await?;
        Ok(())
    }

    pub async fn delete_inputs(&mut self) -> Result<()> {
        if self.row.has_inputs() {
            let query = sqlx::query("DELETE FROM run_inputs WHERE run_id = $1").bind(&self.row.id);
            query.execute(&mut *self.transaction).await?;
        }
        Ok(())
    }
}

impl Store {
    pub async fn run_inputs(&self, run: &RunId) -> Result<RunInputs> {
        let sql = "SELECT sealed, array(SELECT name FROM run_files WHERE run_id = $1 ORDER BY position) AS names,
                     array(SELECT blob_id FROM run_files WHERE run_id = $1 ORDER BY position) AS blobs
                   FROM run_inputs WHERE run_id = $1";
        let query = sqlx::query_as(sql).bind(run);
        Ok(query.fetch_optional(&self.pool).await?.unwrap_or_default())
    }
}
