//! Calling a function for each row of a table, and the table of what came of it.

use axum::Json;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, Table, created};
use super::runs::shown_to;
use crate::api::auth::Caller;
use crate::api::extract::{Body, LARGEST_UPLOAD, List, Path, Query};
use crate::api::services::App;
use crate::api::spool::read_body;
use crate::error::{Error, Failure, Result};
use crate::functions::{Inputs, Program, read_table, write_csv};
use crate::ids::{BatchId, FunctionId, RunId};
use crate::jobs::{CallOptions, Origin, Run};
use crate::store::runs::RunStatus;

pub fn routes() -> OpenApiRouter<App> {
    let start = OpenApiRouter::new().routes(routes!(call_function_many));
    start.layer(DefaultBodyLimit::max(LARGEST_UPLOAD)).routes(routes!(get_batch))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Batch {
    /// At most 1,000.
    calls: Vec<CallOptions>,
}

/// The calls, and whether they were given as `calls` and not as a table.
fn calls_in(bytes: Vec<u8>, program: &Program) -> Result<(Vec<CallOptions>, bool)> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged || text.contains('\0') {
        return Err(Error::invalid("the body is not UTF-8 text; in a spreadsheet, save it as \"CSV UTF-8\""));
    }
    let has_calls = text.parse::<Value>().is_ok_and(|body| body.get("calls").is_some());
    let calls = if has_calls {
        Body::<Batch>::parse(&text)?.0.calls
    } else {
        read_table(&text, program)?.into_iter().map(|inputs| CallOptions { inputs, ..CallOptions::default() }).collect()
    };
    Ok((calls, has_calls))
}

/// Call a function once for each of a list of inputs
///
/// The body is `{calls}`, or a file of CSV or JSON Lines with one call's inputs in each row. All the runs are queued, or
/// none. Each has the same `function.batch_id`.
#[utoipa::path(post, path = "/functions/{id}/batch", tag = "functions", params(("id" = FunctionId, Path)),
    request_body(content((Batch = "application/json"), (String = "text/csv"), (String = "application/x-ndjson"))),
    responses((status = 201, body = List<Run>)))]
async fn call_function_many(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<FunctionId>,
    origin: Origin,
    request: Request,
) -> Result<Created<List<Run>>> {
    let function = app.runs.functions.get(&caller.project, &id).await?;
    let bytes = read_body(request).await?;
    let (calls, has_calls) = tokio::task::block_in_place(|| calls_in(bytes, &function.program))?;
    let name_of = |at| if has_calls { format!("`calls[{at}]`") } else { format!("row {}", at + 1) };
    let rows = app.runs.call_many(&caller.project, &function, calls, origin, name_of).await?;
    Ok(created(List::whole(rows.iter().map(|row| shown_to(&caller, row)).collect::<Result<_>>()?)))
}

/// One call of a batch.
#[derive(Serialize, ToSchema)]
struct BatchRow {
    /// From 1.
    row: usize,
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    inputs: Inputs,
    status: RunStatus,
    verified: bool,
    error: Option<Failure>,
    output: Option<Value>,
    run_id: RunId,
}

/// Get a batch's inputs, results and errors as one table
#[utoipa::path(get, path = "/functions/{id}/batches/{batch_id}", tag = "functions",
    params(("id" = FunctionId, Path), ("batch_id" = BatchId, Path), Table),
    responses((status = 200, content((List<BatchRow> = "application/json"), (String = "text/csv")))))]
async fn get_batch(
    State(app): State<App>,
    caller: Caller,
    Path((id, batch)): Path<(FunctionId, BatchId)>,
    Query(table): Query<Table>,
) -> Result<Response> {
    let mut rows = Vec::new();
    for stored in &app.store.runs_of_batch(&caller.project, &batch).await? {
        let Run { id: run_id, status, conclusion, function, .. } = stored.try_into()?;
        let Some(call) = function.filter(|call| call.id == id) else { continue };
        let (verified, error, output) = (conclusion.verified, conclusion.error, conclusion.output);
        rows.push(BatchRow { row: rows.len() + 1, inputs: call.inputs, status, verified, error, output, run_id });
    }
    if rows.is_empty() {
        return Err(Error::not_found(format!("batch {batch}")));
    }
    if !table.is_csv() {
        return Ok(Json(List::whole(rows)).into_response());
    }
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".into()),
        (CONTENT_DISPOSITION, format!("attachment; filename={batch}.csv")),
    ];
    Ok((headers, write_csv(&rows.iter().map(|row| json!(row)).collect::<Vec<_>>())?).into_response())
}
