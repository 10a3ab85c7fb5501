//! Every encrypted value, whatever its table, for changing the key.

use sqlx::AssertSqlSafe;

use super::pool::Store;
use crate::error::Result;

const TABLES: [&str; 4] = ["vault_items", "persona_messages", "profiles", "run_originals"];

impl Store {
    /// Passes each value that does not start with `current_key_id` through `reseal`, and returns how many changed.
    /// Each row commits alone, so an interrupted call can simply be repeated.
    pub async fn reseal(&self, current_key_id: &[u8], reseal: impl Fn(&str, &[u8]) -> Result<Vec<u8>>) -> Result<u64> {
        let mut changed = 0;
        for table in TABLES {
            let stale = format!("SELECT id FROM {table} WHERE sealed <> '' AND substr(sealed, 1, length($1)) <> $1");
            let ids: Vec<String> =
                sqlx::query_scalar(AssertSqlSafe(stale)).bind(current_key_id).fetch_all(&self.pool).await?;
            for id in ids {
                let mut transaction = self.pool.begin().await?;
                let read =
                    sqlx::query_scalar(AssertSqlSafe(format!("SELECT sealed FROM {table} WHERE id = $1 FOR UPDATE")));
                let Some::<Vec<u8>>(old) = read.bind(&id).fetch_optional(&mut *transaction).await? else { continue };
                let write = sqlx::query(AssertSqlSafe(format!("UPDATE {table} SET sealed = $2 WHERE id = $1")));
                write.bind(&id).bind(reseal(&id, &old)?).execute(&mut *transaction).await?;
                transaction.commit().await?;
                changed += 1;
            }
        }
        Ok(changed)
    }
}
