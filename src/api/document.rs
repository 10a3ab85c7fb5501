//! The OpenAPI document. Each handler's one registration gives both its route and its entry here.

use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;

use super::problem::Problem;
use super::services::App;
use super::{health, v1};

#[derive(OpenApi)]
#[openapi(
    info(title = "Errand", description = "Headless Chromium sessions, and agents whose claims are checked in code."),
    components(schemas(Problem, crate::functions::Language, crate::store::runs::RunStatus))
)]
struct Frame;

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::with_openapi(Frame::openapi()).merge(health::routes()).nest("/v1", v1::routes())
}

/// Adds what holds for every operation: the key, problems, and `Idempotency-Key`.
pub fn document() -> Value {
    let mut document = serde_json::to_value(routes().into_openapi()).unwrap_or_default();
    document["components"]["securitySchemes"] = json!({"key": {"type": "http", "scheme": "bearer"}});
    document["security"] = json!([{"key": []}]);
    let problem = json!({"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}});
    let idempotency = json!({
        "name": "Idempotency-Key", "in": "header", "schema": {"type": "string", "minLength": 1, "maxLength": 255},
        "description": "For 24 hours, the same request with the same key gets the first answer again.",
    });
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for (method, operation) in paths.filter_map(Value::as_object_mut).flatten() {
        // Every response must have a description, and generators refuse a document without.
        for (status, response) in operation["responses"].as_object_mut().into_iter().flatten() {
            if response["description"].as_str().is_none_or(str::is_empty) {
                let status = status.parse::<axum::http::StatusCode>().ok();
                response["description"] = status.and_then(|status| status.canonical_reason()).into();
            }
        }
        operation["responses"]["default"] = json!({"description": "A problem", "content": problem});
        if method == "post" {
            let own = operation["parameters"].as_array().cloned().unwrap_or_default();
            operation["parameters"] = own.into_iter().chain([idempotency.clone()]).collect();
        }
    }
    document
}
