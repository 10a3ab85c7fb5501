//! What every handler can reach.

use std::sync::Arc;

use axum::http::HeaderValue;

use crate::jobs::Runs;
use crate::sessions::Sessions;
use crate::store::Store;
use crate::store::nodes::ThisNode;
use crate::vault::Vaults;

pub struct Services {
    pub store: Store,
    pub sessions: Arc<Sessions>,
    pub runs: Arc<Runs>,
    pub vaults: Vaults,
    pub node: ThisNode,
    /// For other nodes.
    pub http: reqwest::Client,
    /// Where callers reach the service, if their `Host` header does not say.
    pub public_url: Option<String>,
    /// Where this process reaches itself.
    pub local_url: String,
    /// Mixed into the signature of links, so that a copy of the database cannot forge one.
    /// The first signs, and those from earlier secret keys still open.
    pub link_secrets: Vec<Vec<u8>>,
    pub cors_origins: Vec<HeaderValue>,
    pub notte_reads_secrets: bool,
}

pub type App = Arc<Services>;
