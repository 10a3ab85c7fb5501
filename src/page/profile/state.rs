//! A saved login, in Playwright's storage-state format.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::cookie::Cookie;
use crate::error::Result;
use crate::types::web_url;

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct StorageState {
    #[serde(default)]
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<OriginStorage>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct OriginStorage {
    pub origin: String,
    #[serde(default, rename = "localStorage")]
    pub local_storage: Vec<StoredItem>,
    /// Databases, as Playwright writes them.
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    pub indexed_db: Vec<Value>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct StoredItem {
    pub name: String,
    pub value: String,
}

impl OriginStorage {
    pub fn holds_something(&self) -> bool {
        !self.local_storage.is_empty() || !self.indexed_db.is_empty()
    }
}

impl StorageState {
    /// The hosts that it has cookies or storage for.
    pub fn sites(&self) -> BTreeSet<String> {
        let of_cookies =
            self.cookies.iter().filter_map(|cookie| Some(cookie.domain.as_ref()?.trim_start_matches('.').into()));
        of_cookies
            .chain(self.origins.iter().filter_map(|stored| Some(web_url(&stored.origin).ok()?.host_str()?.into())))
            .collect()
    }

    pub fn normalized(mut self) -> Result<Self> {
        for stored in &mut self.origins {
            stored.origin = web_url(&stored.origin)?.origin().ascii_serialization();
        }
        Ok(Self { cookies: self.cookies.into_iter().map(Cookie::normalized).collect::<Result<_>>()?, ..self })
    }
}
