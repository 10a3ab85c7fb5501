//! Errand's own API.

mod access;
mod batches;
mod crawls;
mod demonstrations;
mod extensions;
mod files;
mod functions;
mod har;
mod pages;
mod personas;
mod profiles;
mod replays;
mod requests;
mod responses;
mod runs;
mod search;
mod sessions;
mod sockets;
mod vaults;

use utoipa_axum::router::OpenApiRouter;

pub use files::{delete_file, download_file, store_upload};
pub use har::har_of;
pub use sessions::Session;

use super::services::App;

pub fn routes() -> OpenApiRouter<App> {
    let doors = [
        sessions::routes,
        pages::routes,
        files::routes,
        sockets::routes,
        runs::routes,
        search::routes,
        requests::routes,
        replays::routes,
        functions::routes,
        batches::routes,
        demonstrations::routes,
        crawls::routes,
        vaults::routes,
        personas::routes,
        profiles::routes,
        extensions::routes,
        access::routes,
    ];
    doors.into_iter().fold(OpenApiRouter::new(), |all, routes| all.merge(routes()))
}
