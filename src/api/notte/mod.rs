//! Notte's wire format. This folder only reshapes data, and no Notte shape leaves it.

mod actions;
mod agents;
mod files;
mod options;
mod pages;
mod personas;
mod profiles;
mod selectors;
mod sessions;
mod steps;
mod vaults;
mod wire;

use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, delete, get, post};
use axum::{Json, Router};
use serde_json::json;

use super::extract::LARGEST_UPLOAD;
use super::services::App;
use super::v1;
use crate::error::Error;

pub fn routes() -> Router<App> {
    let collections: [(&str, MethodRouter<App>); 5] = [
        ("/sessions", get(sessions::list)),
        ("/agents", get(agents::list)),
        ("/vaults", get(vaults::list)),
        ("/profiles", get(profiles::list)),
        ("/personas", get(personas::list_personas)),
    ];
    let with_and_without_slash = |router: Router<App>, (path, list): (&str, MethodRouter<App>)| {
        router.route(&format!("{path}/"), list.clone()).route(path, list)
    };
    collections
        .into_iter()
        .fold(Router::new(), with_and_without_slash)
        .route("/health", get(async || Json(json!({"status": "ok"}))))
        .route("/sessions/start", post(sessions::start))
        .route("/sessions/{id}", get(sessions::status))
        .route("/sessions/{id}/stop", delete(sessions::stop))
        .route("/sessions/{id}/debug", get(sessions::debug))
        .route("/sessions/{id}/offset", get(sessions::offset))
        .route("/sessions/{id}/cookies", get(sessions::cookies).post(sessions::set_cookies))
        .route("/sessions/{id}/replay", get(sessions::replay))
        .route("/sessions/{id}/workflow/code", get(steps::session_code))
        .route("/sessions/{id}/page/observe", post(pages::observe))
        .route("/sessions/{id}/page/execute", post(actions::execute))
        .route("/sessions/{id}/page/scrape", post(pages::scrape))
        .route("/sessions/{id}/page/screenshot", post(pages::screenshot))
        .route("/sessions/{id}/network/logs", get(sessions::network_logs))
        .route("/sessions/{id}/profile/save", post(profiles::save))
        .route("/scrape", post(pages::scrape_url))
        .route(
            "/sessions/{id}/files",
            get(files::list).post(files::upload).layer(DefaultBodyLimit::max(LARGEST_UPLOAD)),
        )
        .route("/sessions/{id}/files/{file}", get(v1::download_file).delete(v1::delete_file))
        .route("/agents/start", post(agents::start))
        .route("/agents/{id}", get(agents::status))
        .route("/agents/{id}/answer", post(agents::answer))
        .route("/agents/{id}/stop", delete(agents::stop))
        .route("/agents/{id}/debug/logs", get(agents::logs))
        .route("/agents/{id}/workflow/code", get(steps::agent_code))
        .route("/vaults/create", post(vaults::create))
        .route("/vaults/{id}", get(vaults::contents).patch(vaults::rename).delete(vaults::delete))
        .route(
            "/vaults/{id}/credentials",
            get(vaults::credential).post(vaults::put_credential).delete(vaults::delete_credential),
        )
        .route("/vaults/{id}/card", get(vaults::card).post(vaults::put_card).delete(vaults::delete_card))
        .route("/profiles/create", post(profiles::create))
        .route("/profiles/{id}", get(profiles::get).delete(profiles::delete))
        .route("/profiles/{id}/cookies", get(profiles::cookies).post(profiles::set_cookies))
        .route("/profiles/{id}/duplicate", post(profiles::duplicate))
        .route("/personas/create", post(personas::create_persona))
        .route("/personas/{id}", get(personas::persona).delete(personas::delete_persona))
        .route("/personas/{id}/emails", get(personas::emails))
        .route("/personas/{id}/sms", get(personas::texts))
        .fallback(unsupported)
        .layer(axum::middleware::map_response(reshape_error))
}

async fn unsupported(uri: axum::http::Uri) -> Response {
    let message = match uri.path().trim_start_matches('/').split('/').next() {
        Some("functions" | "workflows") => {
            "Errand does not run uploaded Python; POST /v1/functions turns an agent's run into a function"
        }
        _ => "Errand does not have this part of Notte's API",
    };
    (StatusCode::NOT_IMPLEMENTED, Error::invalid(message)).into_response()
}

async fn reshape_error(response: Response) -> Response {
    let Some(error) = response.extensions().get::<Error>() else { return response };
    let body = json!({"status": response.status().as_u16(), "message": error.message, "detail": error.message, "code": error.code});
    let retry = response.headers().get(header::RETRY_AFTER).map(|after| [(header::RETRY_AFTER, after.clone())]);
    (response.status(), retry, Json(body)).into_response()
}
