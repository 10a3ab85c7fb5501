//! Backups, made and read by Postgres's own programs. With blobs in a bucket, one is a ZIP of the dump and those.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use futures::TryStreamExt;
use sqlx::ConnectOptions;
use tempfile::NamedTempFile;
use tokio::process::Command;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::settings::{Database, SECRET_KEY_FILE, Storage};
use crate::store::{self, Store, embedded};

const DUMP: &str = "database.dump";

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

async fn write_backup(storage: &Storage, database: &Database, folder: &Path) -> anyhow::Result<NamedTempFile> {
    let draft = || NamedTempFile::new_in(folder).with_context(|| format!("cannot write in {}", folder.display()));
    let (store, mut dump) = (Store::as_it_is(database.options.clone(), storage.bucket().await?), draft()?);
    let mut held = store.hold_blobs().await.context("cannot connect to Postgres")?;
    run("pg_dump", storage, database, &["--format=custom", "--exclude-table-data=nodes", "--file"], dump.path())
        .await?;
    let blobs = store.blobs_in_bucket().await?;
    sqlx::Connection::ping(&mut held).await.context("the connection to Postgres was lost, so files may be missing")?;
    if blobs.is_empty() {
        return Ok(dump);
    }
    let mut archive = ZipWriter::new(draft()?);
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    archive.start_file(DUMP, stored)?;
    std::io::copy(&mut dump, &mut archive)?;
    for blob in blobs {
        archive.start_file(blob.id.as_str(), stored)?;
        let mut pieces = store.read_blob(&blob, 0..blob.size).await?;
        while let Some(piece) = pieces.try_next().await? {
            archive.write_all(&piece)?;
        }
    }
    Ok(archive.finish()?)
}

/// An earlier backup of the same name is replaced only by a whole new one.
pub async fn back_up(Arguments { file, storage }: &Arguments) -> anyhow::Result<()> {
    let is_there = storage.database_url.is_some() || storage.data_dir.join("postgres").exists();
    ensure!(is_there, "{} holds no database; set ERRAND_DATA_DIR or DATABASE_URL", storage.data_dir.display());
    let folder = std::path::absolute(file)?.parent().map(Path::to_owned).unwrap_or_default();
    let database = storage.database().await?;
    let draft = write_backup(storage, &database, &folder).await;
    database.close().await;
    draft?.persist(file)?;
    let key = storage.data_dir.join(SECRET_KEY_FILE);
    let key = if storage.secret_key.is_none() && key.exists() {
        format!("the service's secret key ({}, unless it runs with ERRAND_SECRET_KEY)", key.display())
    } else {
        "ERRAND_SECRET_KEY".into()
    };
    eprintln!("Wrote {}. Its vaults and profiles open only with {key}, which is not in it.", file.display());
    Ok(())
}

fn unpack(archive: &mut ZipArchive<std::fs::File>, name: &str) -> anyhow::Result<NamedTempFile> {
    let mut file = NamedTempFile::new()?;
    std::io::copy(&mut archive.by_name(name).with_context(|| format!("the backup lacks {name}"))?, &mut file)?;
    file.rewind()?;
    Ok(file)
}

/// The blobs that were in a bucket go to this service's bucket, or into Postgres if it has none.
async fn read_backup(storage: &Storage, database: &Database, file: &Path) -> anyhow::Result<()> {
    let mut backup = std::fs::File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut start = [0; 2];
    if backup.read_exact(&mut start).is_err() || start != *b"PK" {
        return run("pg_restore", storage, database, &["--single-transaction"], file).await;
    }
    let (mut archive, bucket) = (ZipArchive::new(backup).context("the backup is damaged")?, storage.bucket().await?);
    if let Some(bucket) = &bucket {
        // Two databases that shared a blob would delete it from under each other.
        ensure!(bucket.is_empty().await?, "ERRAND_BLOB_URL is in use, and nothing was changed; give an empty prefix");
    }
    run("pg_restore", storage, database, &["--single-transaction"], unpack(&mut archive, DUMP)?.path()).await?;
    let store = Store::as_it_is(database.options.clone(), bucket);
    let blobs = async {
        for blob in store.blobs_in_bucket().await? {
            let content = unpack(&mut archive, blob.id.as_str())?.into_file();
            store.restore_blob(&blob.id, tokio::fs::File::from(content)).await?;
        }
        anyhow::Ok(())
    };
    blobs.await.context("not every file was restored; restore again, into a new database")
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
        read_backup(storage, &database, file).await
    };
    let outcome = outcome.await;
    database.close().await;
    outcome
}
