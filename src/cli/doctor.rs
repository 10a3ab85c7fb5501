//! `errand doctor`: what is missing, and how to get it.

use std::os::unix::fs::PermissionsExt;

use anyhow::Context;
use sqlx::ConnectOptions;

use super::model_check;
use super::output::print;
use super::settings::Settings;
use crate::browser::{Launcher, Sandbox, window_programs};
use crate::jobs::HOW_TO_INSTALL_FFMPEG;
use crate::store::embedded;

async fn chromium(settings: &Settings) -> anyhow::Result<String> {
    let scratch = tempfile::Builder::new().permissions(std::fs::Permissions::from_mode(0o711)).tempdir()?;
    let (program, flags) = (settings.chromium.as_deref(), settings.chromium_flags.clone());
    let (launcher, browser) =
        Launcher::probe(program, settings.sandbox(), flags, scratch.path(), Default::default(), settings.memory()?)
            .await?;
    let sandbox = if launcher.sandbox == Sandbox::On { "on" } else { "OFF" };
    let found = format!("{} at {}, sandbox {sandbox}", browser.version, launcher.program.display());
    drop(browser);
    launcher.cleaned_up().await;
    Ok(found)
}

async fn database(settings: &Settings) -> anyhow::Result<String> {
    if let Some(options) = settings.storage.external()? {
        options.connect().await.context("cannot connect to DATABASE_URL")?;
        return Ok(format!("DATABASE_URL answers at {}", options.get_host()));
    }
    let (major, programs) = embedded::installations().into_iter().next().context(embedded::HOW_TO_INSTALL)?;
    Ok(format!(
        "PostgreSQL {major} at {}, with its data in {}",
        programs.display(),
        settings.storage.data_dir.display()
    ))
}

/// Fails only for what the service cannot start without, or for what is set up and does not work.
pub async fn examine(settings: &Settings) -> anyhow::Result<bool> {
    let valid =
        settings.allowances().and(settings.mailbox()).and(settings.storage.cipher()).map(|_| "valid".to_owned());
    let ffmpeg = which::which("ffmpeg")
        .map(|path| path.display().to_string())
        .ok()
        .with_context(|| format!("for video replays, {HOW_TO_INSTALL_FFMPEG}"));
    let findings = [
        ("Settings", true, valid),
        ("Chromium", true, chromium(settings).await),
        ("Database", true, database(settings).await),
        ("Model", settings.model.is_some(), async { model_check::check(&settings.models()?).await }.await),
        (
            "Bucket",
            true,
            settings
                .storage
                .bucket()
                .await
                .map(|bucket| if bucket.is_some() { "writable" } else { "none is used" }.into()),
        ),
        ("ffmpeg", false, ffmpeg),
        (
            "Windows",
            false,
            window_programs(settings.full_chromium.as_deref())
                .map(|(chromium, _)| chromium.display().to_string())
                .map_err(Into::into),
        ),
    ];
    for (name, needed, finding) in &findings {
        print(match finding {
            Ok(found) => format!("ok       {name}: {found}"),
            Err(why) => format!("{} {name}: {why:#}", if *needed { "PROBLEM " } else { "optional" }),
        });
    }
    Ok(findings.iter().all(|(_, needed, finding)| !needed || finding.is_ok()))
}
