//! Making, changing, calling and exporting functions.

use axum::Json;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use super::runs::shown_to;
use crate::api::auth::Caller;
use crate::api::extract::{Body, LARGEST_UPLOAD, List, Paging, Path, Query};
use crate::api::services::App;
use crate::error::Result;
use crate::functions::{Function, FunctionChange, Language, Version, program_diff};
use crate::ids::FunctionId;
use crate::jobs::{CallOptions, NewFunction, Origin, Run};

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(call_function))
        .layer(DefaultBodyLimit::max(LARGEST_UPLOAD))
        .routes(routes!(create_function, list_functions))
        .routes(routes!(get_function, change_function, delete_function))
        .routes(routes!(list_versions))
        .routes(routes!(diff_versions))
        .routes(routes!(export_function))
}

/// Turn a run into a function
#[utoipa::path(post, path = "/functions", tag = "functions", request_body = NewFunction, responses((status = 201, body = Function)))]
async fn create_function(
    State(app): State<App>,
    caller: Caller,
    Body(new): Body<NewFunction>,
) -> Result<Created<Function>> {
    app.runs.function_of_run(&caller.project, &new).await.map(created)
}

/// List functions, newest first
#[utoipa::path(get, path = "/functions", tag = "functions", params(Paging), responses((status = 200, body = List<Function>)))]
async fn list_functions(
    State(app): State<App>,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Function>>> {
    let rows = app.store.functions(&caller.project, &paging.window::<FunctionId>()?).await?;
    Ok(paging.page(rows.into_iter().map(Function::try_from).collect::<Result<_>>()?, |function| function.id.clone()))
}

/// Get a function
#[utoipa::path(get, path = "/functions/{id}", tag = "functions", params(("id" = FunctionId, Path)), responses((status = 200, body = Function)))]
async fn get_function(State(app): State<App>, caller: Caller, Path(id): Path<FunctionId>) -> Result<Json<Function>> {
    app.runs.functions.get(&caller.project, &id).await.map(Json)
}

/// Rename, edit, pin, restore or schedule a function
#[utoipa::path(patch, path = "/functions/{id}", tag = "functions", params(("id" = FunctionId, Path)), request_body = FunctionChange,
    responses((status = 200, body = Function)))]
async fn change_function(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<FunctionId>,
    Body(change): Body<FunctionChange>,
) -> Result<Json<Function>> {
    app.runs.change_function(&caller.project, &id, change).await.map(Json)
}

/// Delete a function
///
/// Its runs stay.
#[utoipa::path(delete, path = "/functions/{id}", tag = "functions", params(("id" = FunctionId, Path)), responses((status = 204)))]
async fn delete_function(State(app): State<App>, caller: Caller, Path(id): Path<FunctionId>) -> Result<StatusCode> {
    app.store.delete_function(&caller.project, &id).await.map(|()| StatusCode::NO_CONTENT)
}

/// List a function's versions, newest first
#[utoipa::path(get, path = "/functions/{id}/versions", tag = "functions", params(("id" = FunctionId, Path), Paging),
    responses((status = 200, body = List<Version>)))]
async fn list_versions(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<FunctionId>,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Version>>> {
    app.store.function(&caller.project, &id).await?;
    let rows = app.store.versions(&id, paging.cursor()?.unwrap_or(i32::MAX), paging.limit()?).await?;
    Ok(paging.page(rows.into_iter().map(Version::try_from).collect::<Result<_>>()?, |version| version.version))
}

/// Call a function
#[utoipa::path(post, path = "/functions/{id}/runs", tag = "functions", params(("id" = FunctionId, Path)), request_body = CallOptions,
    responses((status = 201, body = Run)))]
async fn call_function(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<FunctionId>,
    origin: Origin,
    Body(call): Body<CallOptions>,
) -> Result<Created<Run>> {
    let function = app.runs.functions.get(&caller.project, &id).await?;
    shown_to(&caller, &app.runs.call(&caller.project, &function, call, origin).await?).map(created)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Comparison {
    /// By default the version before it.
    from: Option<i32>,
}

/// Show how a version differs from another, as a unified diff
#[utoipa::path(get, path = "/functions/{id}/versions/{version}/diff", tag = "functions",
    params(("id" = FunctionId, Path), ("version" = i32, Path), Comparison), responses((status = 200, body = String)))]
async fn diff_versions(
    State(app): State<App>,
    caller: Caller,
    Path((id, version)): Path<(FunctionId, i32)>,
    Query(comparison): Query<Comparison>,
) -> Result<String> {
    app.store.function(&caller.project, &id).await?;
    let (from, functions) = (comparison.from.unwrap_or(version.saturating_sub(1).max(1)), &app.runs.functions);
    program_diff([(from, &functions.program(&id, from).await?), (version, &functions.program(&id, version).await?)])
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Export {
    /// Default `python`.
    language: Option<Language>,
}

/// Export a function as a Playwright script
#[utoipa::path(get, path = "/functions/{id}/export", tag = "functions", params(("id" = FunctionId, Path), Export), responses((status = 200, body = String)))]
async fn export_function(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<FunctionId>,
    Query(export): Query<Export>,
) -> Result<String> {
    export.language.unwrap_or_default().script(&app.runs.functions.get(&caller.project, &id).await?.program)
}
