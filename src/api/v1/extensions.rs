//! Browser extensions for sessions to load.

use axum::Json;
use axum::extract::multipart::MultipartRejection;
use axum::extract::{DefaultBodyLimit, Multipart, State};
use axum::http::StatusCode;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::files::{Upload, file_in};
use super::responses::{Created, created};
use crate::api::auth::Caller;
use crate::api::extract::{Deletion, LARGEST_UPLOAD, List, Paging, Path, Query};
use crate::api::services::App;
use crate::error::Result;
use crate::ids::ExtensionId;
use crate::store::extensions::Extension;

pub fn routes() -> OpenApiRouter<App> {
    let routes =
        OpenApiRouter::new().routes(routes!(upload_extension, list_extensions)).routes(routes!(delete_extension));
    routes.layer(DefaultBodyLimit::max(LARGEST_UPLOAD))
}

/// Add an extension, as a ZIP or CRX file
#[utoipa::path(post, path = "/extensions", tag = "extensions",
    request_body(content = Upload, content_type = "multipart/form-data"), responses((status = 201, body = Extension)))]
async fn upload_extension(
    State(app): State<App>,
    caller: Caller,
    form: Result<Multipart, MultipartRejection>,
) -> Result<Created<Extension>> {
    app.sessions.check_extensions_allowed()?;
    app.sessions.add_extension(&caller.project, &file_in(form).await?.1).await.map(created)
}

/// List extensions, newest first
#[utoipa::path(get, path = "/extensions", tag = "extensions", params(Paging), responses((status = 200, body = List<Extension>)))]
async fn list_extensions(
    State(app): State<App>,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Extension>>> {
    let window = paging.window::<ExtensionId>()?;
    Ok(paging.page(app.store.extensions(&caller.project, &window).await?, |extension| extension.id.clone()))
}

/// Delete an extension
#[utoipa::path(delete, path = "/extensions/{id}", tag = "extensions", params(("id" = ExtensionId, Path), Deletion), responses((status = 204)))]
async fn delete_extension(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<ExtensionId>,
    Query(deletion): Query<Deletion>,
) -> Result<StatusCode> {
    app.store.release(&caller.project, &[id.as_str()], deletion.force).await?;
    app.store.delete_extension(&caller.project, &id).await.map(|()| StatusCode::NO_CONTENT)
}
