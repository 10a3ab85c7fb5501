//! Mapping and crawling sites.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::responses::{Created, created};
use super::runs::{Patience, Resuming};
use crate::api::auth::Caller;
use crate::api::combined::NewCrawl;
use crate::api::extract::{Body, List, Paging, Path, Query};
use crate::api::services::App;
use crate::error::{Error, ErrorCode, Result, check_range};
use crate::ids::CrawlId;
use crate::jobs::{CrawlRequest, CrawledPage, MapRequest, Origin, SiteMap};
use crate::store::crawls::Crawl;
use crate::text::{csv_header, csv_line};

const COLUMNS: [&str; 9] = ["url", "title", "status", "depth", "verified", "error", "missing", "output", "markdown"];

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(map_site))
        .routes(routes!(start_crawl, list_crawls))
        .routes(routes!(get_crawl, delete_crawl))
        .routes(routes!(cancel_crawl))
        .routes(routes!(list_crawled_pages))
        .routes(routes!(crawl_events))
}

/// List a site's addresses, from one page's links and its sitemaps
#[utoipa::path(post, path = "/map", tag = "crawls", request_body = MapRequest, responses((status = 200, body = SiteMap)))]
async fn map_site(State(app): State<App>, caller: Caller, Body(request): Body<MapRequest>) -> Result<Json<SiteMap>> {
    app.runs.map_site(&caller.project, request).await.map(Json)
}

/// Start a crawl
#[utoipa::path(post, path = "/crawls", tag = "crawls", request_body = NewCrawl, responses((status = 201, body = Crawl)))]
async fn start_crawl(
    State(app): State<App>,
    caller: Caller,
    origin: Origin,
    Body(NewCrawl { crawl, scrape, session }): Body<NewCrawl>,
) -> Result<Created<Crawl>> {
    app.runs.start_crawl(&caller.project, CrawlRequest { crawl, scrape, session }, origin).await.map(created)
}

/// List crawls, newest first
#[utoipa::path(get, path = "/crawls", tag = "crawls", params(Paging), responses((status = 200, body = List<Crawl>)))]
async fn list_crawls(
    State(app): State<App>,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<List<Crawl>>> {
    Ok(paging.page(app.store.crawls(&caller.project, &paging.window::<CrawlId>()?).await?, |crawl| crawl.id.clone()))
}

/// Get a crawl
#[utoipa::path(get, path = "/crawls/{id}", tag = "crawls", params(("id" = CrawlId, Path), Patience), responses((status = 200, body = Crawl)))]
async fn get_crawl(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<CrawlId>,
    Query(Patience { wait }): Query<Patience>,
) -> Result<Json<Crawl>> {
    check_range("wait", wait, 0.0..=3600.0)?;
    app.runs.wait_for_crawl(&caller.project, &id, Duration::from_secs_f64(wait.unwrap_or(0.0))).await.map(Json)
}

/// Stop a crawl
///
/// Its pages so far stay.
#[utoipa::path(post, path = "/crawls/{id}/cancel", tag = "crawls", params(("id" = CrawlId, Path)), responses((status = 200, body = Crawl)))]
async fn cancel_crawl(State(app): State<App>, caller: Caller, Path(id): Path<CrawlId>) -> Result<Json<Crawl>> {
    app.runs.cancel_crawl(&caller.project, &id).await.map(Json)
}

/// Delete a finished crawl with its pages
#[utoipa::path(delete, path = "/crawls/{id}", tag = "crawls", params(("id" = CrawlId, Path)), responses((status = 204)))]
async fn delete_crawl(State(app): State<App>, caller: Caller, Path(id): Path<CrawlId>) -> Result<StatusCode> {
    if !app.store.crawl(&caller.project, &id).await?.status.is_final() {
        return Err(Error::conflict(ErrorCode::StillActive, "this crawl has not ended; cancel it first"));
    }
    app.store.delete_crawl(&id).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Download {
    Jsonl,
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Export {
    /// All the pages so far, as one file.
    #[param(inline)]
    format: Option<Download>,
}

fn as_csv(page: &str) -> Result<Vec<u8>> {
    let page: Value = serde_json::from_str(page)?;
    Ok(csv_line(COLUMNS.map(|column| &page[column]))?)
}

/// List a crawl's pages, in the order in which they were done
#[utoipa::path(get, path = "/crawls/{id}/pages", tag = "crawls", params(("id" = CrawlId, Path), Paging, Export),
    responses((status = 200, content((List<CrawledPage> = "application/json"), (String = "application/x-ndjson"), (String = "text/csv")))))]
async fn list_crawled_pages(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<CrawlId>,
    Query(paging): Query<Paging>,
    Query(export): Query<Export>,
) -> Result<Response> {
    let (crawl, after) = (app.store.crawl(&caller.project, &id).await?, paging.cursor()?.unwrap_or(0));
    let Some(format) = export.format else {
        let Json(List { items, next_cursor }) =
            paging.page(app.store.crawled_pages(&id, after, paging.limit()?).await?, |(number, _)| *number);
        let items = items.into_iter().map(|(_, page)| RawValue::from_string(page)).collect::<Result<Vec<_>, _>>()?;
        return Ok(Json(List { items, next_cursor }).into_response());
    };
    let (kind, ending, head) = match format {
        Download::Jsonl => ("application/x-ndjson", "jsonl", Vec::new()),
        Download::Csv => ("text/csv; charset=utf-8", "csv", csv_header(COLUMNS)?),
    };
    let line = move |(_, page): (i32, String)| async move {
        if format == Download::Csv { as_csv(&page) } else { Ok((page + "\n").into()) }
    };
    let lines = stream::iter([Ok(head)])
        .chain(app.runs.clone().crawled(crawl.project_id, crawl.id, after, false).and_then(line));
    let headers = [(CONTENT_TYPE, kind.into()), (CONTENT_DISPOSITION, format!("attachment; filename={id}.{ending}"))];
    Ok((headers, axum::body::Body::from_stream(lines)).into_response())
}

/// Follow a crawl's pages
///
/// Ids are 1, 2, 3… Each `page.completed` carries a page, and the last event, `crawl.finished`, the crawl. After that the
/// answer is 204.
#[utoipa::path(get, path = "/crawls/{id}/events", tag = "crawls", params(("id" = CrawlId, Path), Resuming),
    responses((status = 200, body = Object, content_type = "text/event-stream"), (status = 204)))]
async fn crawl_events(
    State(app): State<App>,
    caller: Caller,
    Path(id): Path<CrawlId>,
    Query(resuming): Query<Resuming>,
    headers: HeaderMap,
) -> Result<Response> {
    let (crawl, after) = (app.store.crawl(&caller.project, &id).await?, resuming.last_read(&headers)?);
    if crawl.status.is_final() && after > crawl.pages_done {
        return Ok(StatusCode::NO_CONTENT.into_response());
    }
    let event = |number: i32, name, data: String| Event::default().id(number.to_string()).event(name).data(data);
    let pages = app
        .runs
        .clone()
        .crawled(crawl.project_id.clone(), id, after, true)
        .map_ok(move |(number, page)| event(number, "page.completed", page));
    let end = stream::once(async move {
        let ended = app.store.crawl(&crawl.project_id, &crawl.id).await?;
        Ok::<_, Error>(event(ended.pages_done + 1, "crawl.finished", serde_json::to_string(&ended)?))
    });
    Ok(([("x-accel-buffering", "no")], Sse::new(pages.chain(end)).keep_alive(KeepAlive::default())).into_response())
}
