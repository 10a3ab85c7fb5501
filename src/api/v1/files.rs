//! A session's uploads and downloads.

use axum::Json;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::extract::{DefaultBodyLimit, Multipart, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures::TryStreamExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Binary, Created, created, streamed};
use crate::api::auth::{Caller, Guest};
use crate::api::extract::{LARGEST_UPLOAD, List, Paging, Path, Query};
use crate::api::links::Rights;
use crate::api::services::App;
use crate::api::spool::{to_disk, unreadable_body};
use crate::error::{Error, Result};
use crate::ids::{FileId, SessionId};
use crate::store::files::StoredFile;
use crate::types::{File, FileSource, LARGEST_FILE, safe_file_name};

pub fn routes() -> OpenApiRouter<App> {
    let routes =
        OpenApiRouter::new().routes(routes!(upload_file, list_files)).routes(routes!(download_file, delete_file));
    routes.layer(DefaultBodyLimit::max(LARGEST_UPLOAD))
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes a body")]
pub struct Upload {
    /// At most 100 MiB.
    #[schema(value_type = String, format = Binary)]
    file: Binary,
}

pub async fn store_upload(app: &App, session: &SessionId, form: Result<Multipart, MultipartRejection>) -> Result<File> {
    let (name, file) = file_in(form).await?;
    app.store.add_file(session, &FileId::generate(), &name, FileSource::Upload, &app.store.put_file(&file).await?).await
}

/// The name of the form's file, and its content on disk.
pub async fn file_in(form: Result<Multipart, MultipartRejection>) -> Result<(String, tokio::fs::File)> {
    let mut form = form.map_err(|refusal| Error::invalid(refusal.body_text()))?;
    let broken = |error: MultipartError| unreadable_body(error.status(), error.body_text());
    while let Some(field) = form.next_field().await.map_err(broken)? {
        if field.name() == Some("file") {
            let name = safe_file_name(field.file_name().unwrap_or_default());
            return Ok((name, to_disk(field.map_err(broken), LARGEST_FILE).await?));
        }
    }
    Err(Error::invalid("the form has no field `file`"))
}

/// Add a file, for the `upload` action
#[utoipa::path(post, path = "/sessions/{id}/files", tag = "files", params(("id" = SessionId, Path)),
    request_body(content = Upload, content_type = "multipart/form-data"), responses((status = 201, body = File)))]
async fn upload_file(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<SessionId>,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Created<File>> {
    guest.reach_session(&id, Rights::Control).await?;
    app.sessions.live(&guest.project, &id).await?;
    store_upload(&app, &id, form).await.map(created)
}

/// List a session's files, newest first
#[utoipa::path(get, path = "/sessions/{id}/files", tag = "files", params(("id" = SessionId, Path), Paging), responses((status = 200, body = List<File>)))]
async fn list_files(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<SessionId>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<File>>> {
    app.store.session(&caller.project, &id).await?;
    Ok(paging.page(app.store.files(&id, &paging.window::<FileId>()?).await?, |file| file.id.clone()))
}

/// Get a file's bytes
#[utoipa::path(get, path = "/sessions/{id}/files/{file_id}", tag = "files", params(("id" = SessionId, Path), ("file_id" = FileId, Path)),
    responses((status = 200, body = Binary, content_type = "application/octet-stream")))]
pub async fn download_file(
    State(app): State<App>,
    caller: Caller,
    Path((id, file)): Path<(SessionId, FileId)>,
    headers: HeaderMap,
) -> Result<Response> {
    app.store.session(&caller.project, &id).await?;
    let StoredFile { name, blob } = app.store.file(&id, &file).await?;
    // A file from a stranger's site is never shown as a page of ours.
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC));
    let content = streamed(&app.store, &blob, "application/octet-stream", &headers).await?;
    Ok(([(header::CONTENT_DISPOSITION, disposition)], content).into_response())
}

/// Delete a file
#[utoipa::path(delete, path = "/sessions/{id}/files/{file_id}", tag = "files", params(("id" = SessionId, Path), ("file_id" = FileId, Path)),
    responses((status = 204)))]
pub async fn delete_file(
    State(app): State<App>,
    caller: Caller,
    Path((id, file)): Path<(SessionId, FileId)>,
) -> Result<StatusCode> {
    app.store.session(&caller.project, &id).await?;
    app.store.delete_file(&id, &file).await.map(|()| StatusCode::NO_CONTENT)
}
