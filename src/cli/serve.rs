//! Putting the service together, and taking it apart again.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use axum::serve::ListenerExt;
use sqlx::postgres::PgConnectOptions;
use tokio::net::TcpListener;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::settings::{API_KEY_FILE, SECRET_KEY_FILE, Settings};
use super::telemetry;
use crate::api::{self, Services};
use crate::browser::Launcher;
use crate::egress::Policy;
use crate::error::Result;
use crate::host::DataDir;
use crate::ids::KeyId;
use crate::jobs::{Limits, Runs};
use crate::sessions::{Capacity, Sessions};
use crate::store::Store;
use crate::store::embedded::{self, EmbeddedPostgres};
use crate::store::keys::{DEFAULT_PROJECT, generate_key, hash_key};
use crate::store::nodes::ThisNode;
use crate::vault::{SecretKey, Vaults};

const NODE_FILE: &str = "node";
const SIGN_IN_LINK: Duration = Duration::from_secs(3600);

struct Signals([Signal; 2]);

impl Signals {
    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    }
}

pub async fn serve(settings: Settings) -> anyhow::Result<()> {
    let traces = telemetry::start(settings.log_json)?;
    let mut signals = Signals([signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?]);
    crate::host::allow_more_descriptors();
    let folder = DataDir::lock(&settings.storage.data_dir)?;
    let listener = TcpListener::bind(&settings.listen)
        .await
        .with_context(|| format!("cannot listen on {} (ERRAND_LISTEN)", settings.listen))?;
    let (options, postgres) = match settings.storage.external()? {
        Some(options) => (options, None),
        None => {
            if settings.storage.cipher()?.is_none() {
                folder.write(SECRET_KEY_FILE, &SecretKey::generate_text())?;
            }
            (embedded::connect_options(folder.path()), Some(EmbeddedPostgres::start(&folder).await?))
        }
    };
    let outcome = run(&settings, &folder, listener, options, &mut signals).await;
    if let Some(postgres) = postgres {
        postgres.stop().await;
    }
    tokio::task::spawn_blocking(move || traces.map(|traces| traces.shutdown_with_timeout(Duration::from_secs(2))))
        .await?;
    outcome
}

/// The default project's key and its id. A generated key is shown once, when it is made.
async fn default_key(settings: &Settings, folder: &DataDir, store: &Store) -> anyhow::Result<(String, KeyId)> {
    if let Some(key) = settings.api_key.as_deref().map(str::trim) {
        ensure!(
            key.len() >= 16 && key.bytes().all(|byte| byte.is_ascii_graphic()),
            "ERRAND_API_KEY must be at least 16 characters, with no spaces"
        );
        let record = store.add_key(DEFAULT_PROJECT, "ERRAND_API_KEY", key, true).await?;
        if record.revoked_at.is_some() {
            tracing::warn!("ERRAND_API_KEY has been revoked, and opens nothing; choose another");
        }
        return Ok((key.into(), record.id));
    }
    loop {
        if let Some(key) = folder.read(API_KEY_FILE)? {
            let record = store.add_key(DEFAULT_PROJECT, "generated", &key, true).await?;
            if record.revoked_at.is_none() {
                return Ok((key, record.id));
            }
        }
        let key = generate_key();
        folder.write(API_KEY_FILE, &key)?;
        eprintln!("Your API key, kept in {}:\n\n    {key}\n", folder.path().join(API_KEY_FILE).display());
    }
}

/// Where this process, and where other nodes, reach a listener.
fn urls_of(settings: &Settings, address: SocketAddr) -> anyhow::Result<(String, String)> {
    let (mut local, mut shared) = (format!("http://{address}"), format!("http://{address}"));
    if address.ip().is_unspecified() {
        local = format!("http://{}:{}", if address.is_ipv4() { "127.0.0.1" } else { "[::1]" }, address.port());
        shared = format!("http://{}:{}", nix::unistd::gethostname()?.to_string_lossy(), address.port());
    }
    Ok((local, settings.node_url.as_ref().map_or(shared, |url| url.origin().ascii_serialization())))
}

async fn assemble(
    settings: &Settings,
    folder: &DataDir,
    address: SocketAddr,
    options: PgConnectOptions,
) -> anyhow::Result<(Services, KeyId)> {
    let (models, cipher, mailbox) = (settings.models()?, settings.storage.cipher()?, settings.mailbox()?);
    let policy = Arc::new(Policy::new(settings.allowances()?));
    policy.protect(address);
    if options.get_socket().is_none() {
        tokio::net::lookup_host((options.get_host(), options.get_port()))
            .await
            .into_iter()
            .flatten()
            .for_each(|database| policy.protect(database));
    }
    let flags = settings.chromium_flags.clone();
    let probe = Launcher::probe(
        settings.chromium.as_deref(),
        settings.sandbox(),
        flags,
        folder.scratch(),
        policy.clone(),
        settings.memory()?,
    );
    let open = async { Store::open(options, settings.storage.bucket().await?).await };
    let (store, chromium) = tokio::try_join!(open, probe)?;

    let ((key, key_id), (local_url, node_url)) =
        (default_key(settings, folder, &store).await?, urls_of(settings, address)?);
    let node = ThisNode::new(node_url, Some(hash_key(&key)));
    // Holding the folder proves that the node which had it before is dead, so its lease need not run out.
    if let Some(earlier) = folder.read(NODE_FILE)?.and_then(|id| id.parse().ok()) {
        store.leave(&earlier).await?;
    }
    folder.write(NODE_FILE, node.id().as_str())?;
    store.join(&node.get()).await?;

    let link_secrets = cipher.as_ref().map_or(vec![Vec::new()], |cipher| {
        let keys = std::iter::once(&cipher.current).chain(&cipher.earlier);
        keys.map(|key| SecretKey::derived("links", key.bytes()).bytes().to_vec()).collect()
    });
    let (vaults, per_project) = (Vaults::new(store.clone(), cipher, mailbox), settings.project_concurrency.into());
    let capacity =
        Capacity { sessions: settings.max_sessions.into(), warm_browsers: settings.warm_browsers.into(), per_project };
    let sessions = Sessions::start(
        store.clone(),
        vaults.clone(),
        policy.clone(),
        node.clone(),
        chromium,
        capacity,
        settings.offers(),
    )
    .await?;
    let limits = Limits {
        queued_per_project: settings.max_queued_runs.into(),
        executing_per_project: per_project,
        waiting_runs: settings.max_waiting_runs.unwrap_or(settings.max_sessions).into(),
        retention_days: settings.retention_days.map(Into::into),
        data: folder.path().into(),
        scratch: folder.scratch().into(),
    };
    let origins = settings.cors_origins.iter().map(|url| url.origin().ascii_serialization().parse());
    let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let services = Services {
        runs: Runs::new(store.clone(), sessions.clone(), models, policy, node.clone(), limits),
        http: http.connect_timeout(Duration::from_secs(3)).build()?,
        public_url: settings.public_url.as_ref().map(|url| url.as_str().trim_end_matches('/').into()),
        link_secrets,
        cors_origins: origins.collect::<Result<_, _>>()?,
        notte_reads_secrets: settings.notte_read_secrets,
        store,
        sessions,
        vaults,
        node,
        local_url,
    };
    Ok((services, key_id))
}

async fn run(
    settings: &Settings,
    folder: &DataDir,
    listener: TcpListener,
    options: PgConnectOptions,
    signals: &mut Signals,
) -> anyhow::Result<()> {
    let (services, key) = assemble(settings, folder, listener.local_addr()?, options).await?;
    let (app, closing) = (Arc::new(services), CancellationToken::new());
    let _background = app.runs.start();
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let server = axum::serve(listener, api::router(app.clone(), crate::viewer::routes()));
    let server = tokio::spawn(server.with_graceful_shutdown(closing.clone().cancelled_owned()).into_future());

    let url = app.public_url.as_ref().unwrap_or(&app.local_url);
    tracing::info!(node = %app.node.id(), "listening on {}", app.local_url);
    if !settings.log_json {
        let code = app.store.add_login(&key, true, SIGN_IN_LINK).await?;
        eprintln!("Viewer (this link signs in once): {url}/#/login?code={code}\nAPI reference: {url}/docs/");
    }
    if settings.model.is_none() {
        tracing::warn!("ERRAND_MODEL is not set, so sessions work and runs are refused");
    }

    signals.next().await;
    tracing::info!("draining for up to {} s; a second signal ends it now", settings.drain_seconds);
    let drained = async {
        app.runs.drain().await;
        for session in app.sessions.held() {
            if settings.drain_sessions { session.ended().await } else { drop(session.take_turn().await) }
        }
    };
    tokio::select! {
        _ = tokio::time::timeout(Duration::from_secs(settings.drain_seconds.into()), drained) => {}
        () = signals.next() => {}
    }
    if !matches!(tokio::time::timeout(Duration::from_secs(10), app.runs.leave()).await, Ok(Ok(()))) {
        tracing::warn!("this node could not hand over its runs; they are recovered once its lease has run out");
    }
    closing.cancel();
    // Streams that follow other nodes' runs would never end. Their clients reconnect elsewhere.
    let _ = tokio::time::timeout(Duration::from_secs(1), server).await;
    Ok(())
}
