//! A private Postgres, run from the system's binaries: Unix socket only, fsync on, restarted if it dies.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User};
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::host::{self, DataDir};

pub const HOW_TO_INSTALL: &str =
    "install PostgreSQL (Debian and Ubuntu: apt-get install postgresql), or set DATABASE_URL to a running server";

/// Every folder of Postgres programs on this machine with its major version, newest first.
pub fn installations() -> Vec<(u32, PathBuf)> {
    let on_path = which::which_all("initdb").into_iter().flatten().filter_map(|path| path.canonicalize().ok());
    let versioned = ["/usr/lib/postgresql", "/usr", "/opt/homebrew/opt", "/usr/local/opt"]
        .iter()
        .flat_map(|root| fs::read_dir(root).into_iter().flatten().flatten())
        .map(|entry| entry.path().join("bin/initdb"));
    let mut found: Vec<_> = on_path
        .chain(versioned)
        .filter_map(|initdb| {
            let output = std::process::Command::new(&initdb).arg("--version").output().ok()?;
            let version = String::from_utf8_lossy(&output.stdout).split_whitespace().nth(2)?.to_owned();
            let major = version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
            Some((major, initdb.parent()?.to_owned()))
        })
        .collect();
    found.sort_by_key(|(major, _)| std::cmp::Reverse(*major));
    found
}

/// The folder of the socket of the embedded server of `data_dir`, whichever process runs it.
pub fn socket_folder(data_dir: &Path) -> PathBuf {
    let link = DataDir::scratch_link(data_dir);
    fs::read_link(&link).unwrap_or(link).join("pg")
}

pub fn connect_options(data_dir: &Path) -> PgConnectOptions {
    let options = PgConnectOptions::new_without_pgpass().ssl_mode(sqlx::postgres::PgSslMode::Disable);
    options.socket(socket_folder(data_dir)).port(5432).username("errand").database("postgres")
}

struct Cluster {
    programs: PathBuf,
    data: PathBuf,
    socket: PathBuf,
    log: PathBuf,
    user: Option<User>,
    options: PgConnectOptions,
}

impl Cluster {
    fn command(&self, program: &str) -> Command {
        // SIGQUIT ends the server at once and leaves its data for crash recovery.
        let mut command = host::confined(&self.programs.join(program), self.user.as_ref(), Signal::SIGQUIT);
        command.stdin(Stdio::null());
        command
    }

    /// The cluster gets its real name last, so that an interrupted first start leaves nothing half made.
    async fn create(&self) -> anyhow::Result<()> {
        let draft = self.data.with_extension("new");
        if draft.exists() {
            fs::remove_dir_all(&draft)?;
        }
        host::private_folder(&draft, self.user.as_ref())?;
        let mut initdb = self.command("initdb");
        initdb.args(["--username=errand", "--auth=trust", "--encoding=UTF8", "--locale=C", "--pgdata"]).arg(&draft);
        let output = initdb.output().await.context("cannot run initdb")?;
        let account = self.user.as_ref().map_or("this account", |user| &user.name);
        ensure!(
            output.status.success(),
            "initdb failed: {}\nPostgres runs as {account}, which must be able to enter every folder above {}",
            String::from_utf8_lossy(&output.stderr).trim(),
            self.data.display()
        );
        Ok(fs::rename(draft, &self.data)?)
    }

    /// Starts the server, trying again while the processes of a killed one are still on their way out.
    async fn launch(&self) -> anyhow::Result<Child> {
        let give_up = Instant::now() + Duration::from_secs(15);
        loop {
            let mut postgres = self.command("postgres");
            postgres.arg("-D").arg(&self.data).arg("-k").arg(&self.socket);
            postgres.args(["--listen_addresses=", "--port=5432", "--fsync=on", "--log_min_error_statement=panic"]);
            // Without these, a killed server leaves segments of shared memory behind.
            postgres.args(["--dynamic_shared_memory_type=mmap", "--shared_buffers=64MB"]);
            let log = fs::File::create(&self.log)?;
            let mut child = postgres.stdout(log.try_clone()?).stderr(log).spawn().context("cannot run postgres")?;
            while child.try_wait()?.is_none() {
                if self.options.connect().await.is_ok() {
                    return Ok(child);
                }
                sleep(Duration::from_millis(20)).await;
            }
            if Instant::now() > give_up {
                bail!("the embedded Postgres did not start: {}", fs::read_to_string(&self.log)?.trim());
            }
            self.remove_stale_lock();
            sleep(Duration::from_millis(200)).await;
        }
    }

    /// Postgres trusts its lock file while any process has the recorded id, even a zombie or a stranger.
    fn remove_stale_lock(&self) {
        let lock = self.data.join("postmaster.pid");
        let Some(pid) = fs::read_to_string(&lock).ok().and_then(|text| text.lines().next().map(str::to_owned)) else {
            return;
        };
        let command_line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        if cfg!(target_os = "linux") && !String::from_utf8_lossy(&command_line).contains("postgres") {
            let _ = fs::remove_file(lock);
            let _ = fs::remove_file(self.socket.join(".s.PGSQL.5432.lock"));
        }
    }

    async fn supervise(self, mut child: Child, stop: CancellationToken) {
        while let Some(status) = stop.run_until_cancelled(child.wait()).await {
            tracing::warn!("the embedded Postgres ended ({status:?}); starting it again");
            match self.launch().await {
                Ok(next) => child = next,
                Err(error) => tracing::error!("{error:#}"),
            }
        }
        if let Some(pid) = child.id() {
            let _ = kill(Pid::from_raw(pid as i32), Signal::SIGINT);
            let _ = child.wait().await;
        }
    }
}

pub struct EmbeddedPostgres {
    stop: CancellationToken,
    supervisor: JoinHandle<()>,
}

impl EmbeddedPostgres {
    pub async fn start(folder: &DataDir) -> anyhow::Result<Self> {
        let data = folder.path().join("postgres");
        let made_by: Option<u32> = folder.read("postgres/PG_VERSION")?.and_then(|text| text.parse().ok());
        let installation = installations().into_iter().find(|(major, _)| made_by.is_none_or(|wanted| wanted == *major));
        let (_, programs) = installation.with_context(|| match made_by {
            Some(major) => format!("{} was made by PostgreSQL {major}, which is not installed", data.display()),
            None => format!("no PostgreSQL programs were found: {HOW_TO_INSTALL}"),
        })?;
        let cluster = Cluster {
            programs,
            data,
            socket: socket_folder(folder.path()),
            log: folder.path().join("postgres.log"),
            user: host::unprivileged_user(&["postgres", "daemon"]),
            options: connect_options(folder.path()),
        };
        host::private_folder(&cluster.socket, cluster.user.as_ref())?;
        if made_by.is_none() {
            cluster.create().await?;
        }
        let child = cluster.launch().await?;
        let stop = CancellationToken::new();
        Ok(Self { supervisor: tokio::spawn(cluster.supervise(child, stop.clone())), stop })
    }

    pub async fn stop(self) {
        self.stop.cancel();
        let _ = self.supervisor.await;
    }
}
