//! What an orchestrator and a monitor ask.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::Caller;
use super::services::App;
use crate::error::{Error, ErrorCode, Kind, Result, disk};
use crate::metrics::METRICS;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(health)).routes(routes!(readiness)).routes(routes!(metrics))
}

/// Whether the process is up
#[utoipa::path(get, path = "/healthz", tag = "service", security(()), responses((status = 200, body = String)))]
async fn health() -> &'static str {
    "ok"
}

/// Whether this node can take work
#[utoipa::path(get, path = "/readyz", tag = "service", security(()), responses((status = 200, body = String)))]
async fn readiness(State(app): State<App>) -> Result<&'static str> {
    if app.runs.is_draining() {
        return Err(Error::new(Kind::Unavailable, ErrorCode::ShuttingDown, "this node is shutting down"));
    }
    disk::check()?;
    app.store.ping().await.map(|()| "ready")
}

/// This node's Prometheus metrics
#[utoipa::path(get, path = "/metrics", tag = "service", responses((status = 200, body = String, content_type = "application/openmetrics-text")))]
async fn metrics(State(app): State<App>, _: Caller) -> Result<impl IntoResponse> {
    METRICS.queue_depth.set(app.store.queue_depth().await?);
    METRICS.sessions.set(app.sessions.held().len() as i64);
    METRICS.free_slots.set(app.sessions.free_slots() as i64);
    METRICS.warm_browsers.set(app.sessions.warm_browsers().await as i64);
    METRICS.tasks.set(tokio::runtime::Handle::current().metrics().num_alive_tasks() as i64);
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], METRICS.text()))
}
