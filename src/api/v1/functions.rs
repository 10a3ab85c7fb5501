//! Making, changing, calling and exporting functions.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use super::runs::shown_to;
use crate::api::auth::Caller;
use crate::api::extract::{Body, List, Paging, Path, Query};
use crate::api::services::App;
use crate::error::Result;
use crate::functions::{Function, FunctionChange, Language, Version};
use crate::ids::{FunctionId, RunId};
use crate::jobs::{CallOptions, Origin, Run};
use crate::types::Text;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(create_function, list_functions))
        .routes(routes!(get_function, change_function, delete_function))
        .routes(routes!(list_versions))
        .routes(routes!(call_function))
        .routes(routes!(call_function_many))
        .routes(routes!(export_function))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewFunction {
    /// A run that succeeded.
    run_id: RunId,
    name: String,
    /// Each input's name, with the value that the run used.
    #[serde(default)]
    parameters: BTreeMap<String, Text>,
    /// Whether the agent takes over when a step fails. Default true.
    heal: Option<bool>,
}

/// Turn a run into a function
#[utoipa::path(post, path = "/functions", tag = "functions", request_body = NewFunction, responses((status = 201, body = Function)))]
async fn create_function(
    State(app): State<App>,
    caller: Caller,
    Body(new): Body<NewFunction>,
) -> Result<Created<Function>> {
    let parameters = new.parameters.into_iter().map(|(name, text)| (name, text.0)).collect();
    app.runs
        .functions
        .create(&caller.project, &new.run_id, &new.name, parameters, new.heal.unwrap_or(true))
        .await
        .map(created)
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

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Batch {
    /// At most 1,000.
    calls: Vec<CallOptions>,
}

/// Call a function once for each of a list of inputs
///
/// All the runs are queued, or none.
#[utoipa::path(post, path = "/functions/{id}/batch", tag = "functions", params(("id" = FunctionId, Path)), request_body = Batch,
    responses((status = 201, body = List<Run>)))]
async fn call_function_many(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<FunctionId>,
    origin: Origin,
    Body(batch): Body<Batch>,
) -> Result<Created<List<Run>>> {
    let function = app.runs.functions.get(&caller.project, &id).await?;
    let rows = app.runs.call_many(&caller.project, &function, batch.calls, origin).await?;
    Ok(created(List::whole(rows.iter().map(|row| shown_to(&caller, row)).collect::<Result<_>>()?)))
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
