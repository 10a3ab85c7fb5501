//! A session's files.

use axum::Json;
use axum::extract::multipart::MultipartRejection;
use axum::extract::{Multipart, State};
use serde::Deserialize;
use serde_json::{Value, json};

use super::wire::Answer;
use crate::api::auth::{Caller, Held};
use crate::api::extract::{Path, Query};
use crate::api::services::App;
use crate::api::v1::store_upload;
use crate::error::Result;
use crate::ids::SessionId;
use crate::store::Window;
use crate::types::{File, FileSource};

/// The SDKs need an expiry, and files have none.
const NEVER: &str = "9999-01-01T00:00:00Z";

fn shape(session: &SessionId, file: File) -> Value {
    json!({
        "id": file.id, "session_id": session, "filename": file.name, "size": file.size, "checksum": file.sha256,
        "mime_type": mime_guess::from_path(&file.name).first_or_octet_stream().to_string(), "created_at": file.created_at,
        "expires_at": NEVER, "source": if matches!(file.source, FileSource::Upload) { "user_upload" } else { "session_download" },
    })
}

pub async fn upload(
    State(app): State<App>,
    Held(session): Held,
    form: Result<Multipart, MultipartRejection>,
) -> Answer {
    Ok(Json(shape(&session.id, store_upload(&app, &session.id, form).await?)))
}

#[derive(Deserialize)]
pub struct Slice {
    limit: Option<usize>,
    offset: Option<usize>,
    source: Option<String>,
}

pub async fn list(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<SessionId>,
    Query(slice): Query<Slice>,
) -> Answer {
    app.store.session(&caller.project, &id).await?;
    let files =
        app.store.files(&id, &Window { before: None, limit: i64::MAX }).await?.into_iter().map(|file| shape(&id, file));
    let files: Vec<Value> =
        files.filter(|file| slice.source.as_ref().is_none_or(|source| file["source"] == *source)).collect();
    let (limit, offset) = (slice.limit.unwrap_or(100), slice.offset.unwrap_or(0));
    Ok(Json(
        json!({"total": files.len(), "limit": limit, "offset": offset, "files": files.into_iter().skip(offset).take(limit).collect::<Value>()}),
    ))
}
