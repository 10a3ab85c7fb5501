//! Backups, made and read by Postgres's own programs.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use sqlx::ConnectOptions;
use tokio::process::Command;

use super::settings::{Database, SECRET_KEY_FILE, Storage};
use crate::store::{self, embedded};

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    storage: Storage,
}

/// The password goes in the environment, since anyone on the machine can read a command line.
async fn run(
    program: &str,
    storage: &Storage,
    database: &Database,
    arguments: &[&str],
    file: &Path,
) -> anyhow::Result<()> {
    let newest =
        embedded::installations().into_iter().map(|(_, folder)| folder.join(program)).find(|path| path.exists());
    let mut command = Command::new(newest.unwrap_or_else(|| program.into()));
    match &storage.database_url {
        Some(url) => {
            let mut url = url::Url::parse(url.trim())?;
            command.envs(url.password().map(|password| {
                ("PGPASSWORD", percent_encoding::percent_decode_str(password).decode_utf8_lossy().into_owned())
            }));
            let _ = url.set_password(None);
            command.arg(format!("--dbname={url}"))
        }
        None => command
            .args(["--username=errand", "--dbname=postgres", "--port=5432", "--host"])
            .args(database.options.get_socket()),
    };
    let output =
        command.args(["--no-owner", "--no-privileges"]).args(arguments).arg(std::path::absolute(file)?).output().await;
    let output = output.with_context(|| format!("cannot run {program}; install PostgreSQL's client programs"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}

/// An earlier backup of the same name is replaced only by a whole new one.
pub async fn back_up(Arguments { file, storage }: &Arguments) -> anyhow::Result<()> {
    let is_there = storage.database_url.is_some() || storage.data_dir.join("postgres").exists();
    ensure!(is_there, "{} holds no database; set ERRAND_DATA_DIR or DATABASE_URL", storage.data_dir.display());
    let folder = std::path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
    let draft =
        tempfile::NamedTempFile::new_in(&folder).with_context(|| format!("cannot write in {}", folder.display()))?;
    let database = storage.database().await?;
    let outcome =
        run("pg_dump", storage, &database, &["--format=custom", "--exclude-table-data=nodes", "--file"], draft.path())
            .await;
    database.close().await;
    outcome?;
    draft.persist(file)?;
    let key = storage.data_dir.join(SECRET_KEY_FILE);
    let key = if storage.secret_key.is_none() && key.exists() {
        format!("the service's secret key ({}, unless it runs with ERRAND_SECRET_KEY)", key.display())
    } else {
        "ERRAND_SECRET_KEY".into()
    };
    eprintln!("Wrote {}. Its vaults and profiles open only with {key}, which is not in it.", file.display());
    Ok(())
}

pub async fn restore(Arguments { file, storage }: &Arguments) -> anyhow::Result<()> {
    let database = storage.database().await?;
    let outcome = async {
        let is_empty =
            store::is_empty(&mut database.options.connect().await.context("cannot connect to Postgres")?).await?;
        ensure!(
            is_empty,
            "this database is in use, and nothing was changed; restore into a new database or data folder"
        );
        run("pg_restore", storage, &database, &["--single-transaction"], file).await
    };
    let outcome = outcome.await;
    database.close().await;
    outcome
}
