//! HTTP only: routes, authentication and problems. `v1`, `notte` and `mcp` are three doors to the same services.

mod auth;
mod client;
mod combined;
mod document;
mod extract;
mod forward;
mod health;
mod idempotency;
mod keep_alive;
mod links;
pub mod mcp;
mod notte;
mod problem;
mod services;
mod spool;
mod v1;

use std::time::Instant;

use axum::Router;
use axum::extract::{DefaultBodyLimit, MatchedPath, Request};
use axum::http::{HeaderValue, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::predicate::{NotForContentType, Predicate, SizeAbove};
use tower_http::compression::{CompressionLayer, CompressionLevel};
use tower_http::cors::{AllowHeaders, Any, CorsLayer};
use tower_http::request_id::{MakeRequestUuid, PropagateRequestIdLayer, SetRequestIdLayer};
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::trace::TraceLayer;
use utoipa_swagger_ui::{Config, SwaggerUi};

pub use client::{Client, result_of};
pub use document::document;
pub use services::Services;

use self::extract::LARGEST_JSON;
use self::services::App;
use crate::error::{Error, ErrorCode, Kind};
use crate::metrics::METRICS;

async fn measure(request: Request, next: Next) -> Response {
    let (route, started) = (request.extensions().get::<MatchedPath>().cloned(), Instant::now());
    let response = next.run(request).await;
    let route = route.as_ref().map_or("other", MatchedPath::as_str);
    METRICS.time_request(route, response.status().as_u16(), started.elapsed().as_secs_f64());
    response
}

/// The whole service. `pages` are the viewer's.
pub fn router(app: App, pages: Router) -> Router {
    let docs = SwaggerUi::new("/docs").config(Config::from("/openapi.json").validator_url("none"));
    let json = serde_json::to_string(&document()).unwrap_or_default();
    let api = Router::from(document::routes())
        .route("/openapi.json", axum::routing::get(async || ([(header::CONTENT_TYPE, "application/json")], json)))
        .route_layer(from_fn_with_state(app.clone(), idempotency::replay_or_record))
        .nest("/notte", notte::routes())
        .merge(mcp::routes(&app))
        .route_layer(from_fn_with_state(app.clone(), forward::to_right_node))
        .with_state(app.clone());
    let always = |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    let worth_compressing = SizeAbove::new(4096)
        .and(NotForContentType::IMAGES)
        .and(NotForContentType::SSE)
        .and(NotForContentType::const_new("application/octet-stream"))
        .and(NotForContentType::const_new("video/"));
    // A query can hold a token, so only the path is logged.
    let span = |request: &Request| {
        let id = request.headers().get("x-request-id").and_then(|id| id.to_str().ok());
        tracing::info_span!("request", id, method = %request.method(), path = request.uri().path())
    };
    let mut service = api
        .merge(pages)
        .merge(docs)
        .fallback(async || Error::not_found("such route; /docs lists them"))
        .method_not_allowed_fallback(async || {
            Error::new(Kind::WrongMethod, ErrorCode::MethodNotAllowed, "this route does not take that method")
        })
        .layer(DefaultBodyLimit::max(LARGEST_JSON))
        .layer(CatchPanicLayer::custom(|_| Error::internal("a request panicked").into_response()))
        .layer(from_fn(keep_alive::read_or_close))
        .layer(from_fn(measure))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest).compress_when(worth_compressing))
        .layer(always(header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .layer(always(header::REFERRER_POLICY, "no-referrer"))
        .layer(always(header::CACHE_CONTROL, "no-store"));
    if !app.cors_origins.is_empty() {
        let cors = CorsLayer::new().allow_origin(app.cors_origins.clone()).allow_methods(Any).expose_headers(Any);
        service = service.layer(cors.allow_headers(AllowHeaders::mirror_request()));
    }
    service
        .layer(PropagateRequestIdLayer::x_request_id())
        .layer(TraceLayer::new_for_http().make_span_with(span).on_failure(()))
        .layer(SetRequestIdLayer::x_request_id(MakeRequestUuid))
}
