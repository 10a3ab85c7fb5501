//! Errand's own API.

mod access;
mod files;
mod functions;
mod pages;
mod personas;
mod profiles;
mod replays;
mod runs;
mod sessions;
mod sockets;
mod vaults;

use axum::Json;
use axum::http::StatusCode;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;

pub use files::{delete_file, download_file, store_upload};
pub use sessions::Session;

use super::App;

type Created<T> = (StatusCode, Json<T>);

fn created<T>(resource: T) -> Created<T> {
    (StatusCode::CREATED, Json(resource))
}

/// Bytes.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Binary(#[expect(dead_code, reason = "it only describes a body")] Vec<u8>);

pub fn routes() -> OpenApiRouter<App> {
    let doors = [
        sessions::routes,
        pages::routes,
        files::routes,
        sockets::routes,
        runs::routes,
        replays::routes,
        functions::routes,
        vaults::routes,
        personas::routes,
        profiles::routes,
        access::routes,
    ];
    doors.into_iter().fold(OpenApiRouter::new(), |all, routes| all.merge(routes()))
}
