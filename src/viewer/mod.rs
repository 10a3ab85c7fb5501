//! The viewer's pages, embedded in the binary. They use only the public API.

use axum::Router;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'";

macro_rules! assets {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = assets!(
    "api.js" "app.js" "attention.js" "base.css" "crawls.js" "dom.js" "forms.js" "functions.js" "icon.svg" "keys.js"
    "listing.js" "live.js" "live_input.js" "live_prompts.js" "overview.js" "personas.js" "profiles.js" "recording.js"
    "replay.js" "result.js" "run.css" "run.js" "run_details.js" "runs.js" "sessions.js" "steering.js" "steps.js"
    "vaults.js" "versions.js" "writes.js"
);

/// Only the read-only page may be framed, so that no other site can trick a click on "Approve".
fn page(frame_ancestors: &str) -> Response {
    let policy = format!("{POLICY}; frame-ancestors {frame_ancestors}");
    ([(header::CONTENT_SECURITY_POLICY, policy)], axum::response::Html(include_str!("assets/index.html")))
        .into_response()
}

async fn asset(Path(name): Path<String>) -> Response {
    match ASSETS.iter().find(|(known, _)| *known == name) {
        Some((_, text)) => {
            ([(header::CONTENT_TYPE, mime_guess::from_path(name).first_or_text_plain().to_string())], *text)
                .into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

pub fn routes() -> Router {
    Router::new()
        .route("/", get(async || page("'none'")))
        .route("/embed", get(async || page("*")))
        .route("/assets/{name}", get(asset))
}
