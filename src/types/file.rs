//! A session's uploads and downloads.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::FileId;

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum FileSource {
    Upload,
    Download,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct File {
    pub id: FileId,
    pub name: String,
    /// In bytes.
    pub size: i64,
    pub sha256: String,
    pub source: FileSource,
    pub created_at: DateTime<Utc>,
}

pub const LARGEST_FILE: usize = 100 << 20;

/// The last part of a name, short enough for any file system and with nothing that could steer a path or a header.
pub fn safe_file_name(name: &str) -> String {
    let last = name.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, "");
    let name = last.trim();
    if name.trim_matches('.').is_empty() {
        "file".into()
    } else {
        name[name.ceil_char_boundary(name.len().saturating_sub(200))..].into()
    }
}
