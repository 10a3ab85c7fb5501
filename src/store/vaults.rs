//! Vaults and their items. Values arrive here already sealed.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::pool::{Store, Window, violates};
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{ItemId, ProjectId, VaultId};

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Vault {
    pub id: VaultId,
    pub name: String,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum ItemKind {
    Credential,
    Card,
    Secret,
}

/// A credential, card or named secret, without its values.
#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct VaultItem {
    pub id: ItemId,
    pub kind: ItemKind,
    pub name: String,
    /// Where its values may be typed.
    pub sites: Vec<String>,
    /// Each is typed by writing `{{vault.FIELD}}`.
    pub fields: Vec<String>,
    #[serde(skip)]
    pub sealed: Vec<u8>,
    pub created_at: DateTime<Utc>,
}

impl Store {
    pub async fn add_vault(&self, project: &ProjectId, name: &str) -> Result<Vault> {
        let query = sqlx::query_as("INSERT INTO vaults (id, project_id, name) VALUES ($1, $2, $3) RETURNING *");
        Ok(query.bind(VaultId::generate()).bind(project).bind(name).fetch_one(&self.pool).await?)
    }

    pub async fn vault(&self, project: &ProjectId, id: &VaultId) -> Result<Vault> {
        let query = sqlx::query_as("SELECT * FROM vaults WHERE id = $1 AND project_id = $2").bind(id).bind(project);
        query.fetch_optional(&self.pool).await?.ok_or_else(|| Error::not_found(format!("vault {id}")))
    }

    pub async fn rename_vault(&self, id: &VaultId, name: &str) -> Result<()> {
        sqlx::query("UPDATE vaults SET name = $2 WHERE id = $1").bind(id).bind(name).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn vaults(&self, project: &ProjectId, window: &Window) -> Result<Vec<Vault>> {
        let query = sqlx::query_as("SELECT * FROM vaults WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3");
        Ok(query.bind(project).bind(window.upper_bound()).bind(window.limit).fetch_all(&self.pool).await?)
    }

    /// Takes the vault's items with it.
    pub async fn delete_vault(&self, id: &VaultId) -> Result<()> {
        match sqlx::query("DELETE FROM vaults WHERE id = $1").bind(id).execute(&self.pool).await {
            Err(error) if violates(&error, "vault_of_persona") => {
                Err(Error::conflict(ErrorCode::VaultInUse, "this vault belongs to a persona; delete the persona"))
            }
            outcome => Ok(outcome.map(drop)?),
        }
    }

    /// Adds the item. It takes the place of one of the same kind and name only if that one is `replaced`.
    pub async fn put_item(&self, vault: &VaultId, item: &VaultItem, replaced: Option<&ItemId>) -> Result<()> {
        let sql = "INSERT INTO vault_items (id, vault_id, kind, name, sites, fields, sealed, created_at)
                   VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (vault_id, kind, name)
                   DO UPDATE SET id = $1, sites = $5, fields = $6, sealed = $7, created_at = $8
                   WHERE vault_items.id = $9";
        let query = sqlx::query(sql).bind(&item.id).bind(vault).bind(item.kind).bind(&item.name).bind(&item.sites);
        let query = query.bind(&item.fields).bind(&item.sealed).bind(item.created_at).bind(replaced);
        if query.execute(&self.pool).await?.rows_affected() == 0 {
            return Err(Error::conflict(
                ErrorCode::ItemChanged,
                "another call has just changed this item; nothing was saved",
            ));
        }
        Ok(())
    }

    pub async fn items(&self, vault: &VaultId) -> Result<Vec<VaultItem>> {
        let query = sqlx::query_as("SELECT * FROM vault_items WHERE vault_id = $1 ORDER BY id DESC");
        Ok(query.bind(vault).fetch_all(&self.pool).await?)
    }

    pub async fn delete_item(&self, vault: &VaultId, id: &ItemId) -> Result<()> {
        let query = sqlx::query("DELETE FROM vault_items WHERE vault_id = $1 AND id = $2 RETURNING id");
        let found = query.bind(vault).bind(id).fetch_optional(&self.pool).await?;
        found.map(drop).ok_or_else(|| Error::not_found(format!("item {id} in this vault")))
    }
}
