//! MP4 replays, made by ffmpeg from stored pictures the first time that they are asked for.

use std::fmt::Write;
use std::process::Stdio;
use std::time::Duration;

use chrono::{DateTime, Utc};
use nix::sys::signal::Signal;
use serde::Serialize;
use utoipa::ToSchema;

use super::service::Runs;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{ProjectId, RunId, SessionId};
use crate::sessions::SessionSettings;
use crate::store::blobs::Blob;
use crate::store::frames::Footage;
use crate::types::Viewport;

pub const HOW_TO_INSTALL_FFMPEG: &str = "install ffmpeg (Debian and Ubuntu: apt-get install ffmpeg)";
const SECONDS_PER_STILL: f64 = 1.5;

#[derive(Serialize, ToSchema)]
pub struct ReplayMark {
    pub step: i32,
    /// Where the step starts in the video.
    pub seconds: f64,
}

struct Film {
    footage: Footage,
    viewport: Viewport,
    /// For a recording, which plays in real time.
    starts_at: Option<DateTime<Utc>>,
}

fn not_over(what: &str) -> Error {
    Error::conflict(ErrorCode::StillActive, format!("{what} is still active; its replay can be had once it has ended"))
}

impl Runs {
    async fn film_of_run(&self, project: &ProjectId, id: &RunId) -> Result<Film> {
        let run = self.store.run(project, id).await?;
        let end = run.finished_at.ok_or_else(|| not_over("this run"))?;
        let mut film = Film {
            footage: Footage { steps_of_run: Some(run.id), ..Footage::default() },
            viewport: Viewport::default(),
            starts_at: None,
        };
        let Some(session) = run.session_id else { return Ok(film) };
        let settings: SessionSettings = match self.store.session(project, &session).await {
            Err(deleted) if deleted.code == ErrorCode::NotFound => return Ok(film),
            row => serde_json::from_value(row?.settings)?,
        };
        (film.viewport, film.starts_at) = (settings.viewport, run.started_at.filter(|_| settings.record));
        (film.footage.frames_of, film.footage.between) = film.starts_at.map(|start| (session, (start, end))).unzip();
        Ok(film)
    }

    pub async fn replay_marks(&self, project: &ProjectId, id: &RunId) -> Result<Vec<ReplayMark>> {
        let starts_at = self.film_of_run(project, id).await?.starts_at;
        let mark = |(index, (step, at)): (usize, (i32, DateTime<Utc>))| ReplayMark {
            step,
            seconds: starts_at.map_or(index as f64 * SECONDS_PER_STILL, |start| (at - start).as_seconds_f64()),
        };
        Ok(self.store.pictured_steps(id).await?.into_iter().enumerate().map(mark).collect())
    }

    pub async fn replay_of_run(&self, project: &ProjectId, id: &RunId) -> Result<Blob> {
        self.replay(id.as_str(), self.film_of_run(project, id).await?).await
    }

    pub async fn replay_of_session(&self, project: &ProjectId, id: &SessionId) -> Result<Blob> {
        let session = self.store.session(project, id).await?;
        session.closed_at.ok_or_else(|| not_over("this session"))?;
        let settings: SessionSettings = serde_json::from_value(session.settings)?;
        let footage = Footage { frames_of: Some(id.clone()), steps_in_session: Some(id.clone()), ..Footage::default() };
        let starts_at = settings.record.then_some(session.created_at);
        self.replay(id.as_str(), Film { footage, viewport: settings.viewport, starts_at }).await
    }

    async fn replay(&self, owner: &str, film: Film) -> Result<Blob> {
        if let Some(stored) = self.store.replay(owner).await? {
            return Ok(stored);
        }
        let _one_at_a_time = self.encoder.lock().await;
        if self.store.replay(owner).await?.is_none() {
            self.store.add_replay(owner, &self.store.put_file(&self.encode(film).await?).await?).await?;
        }
        self.store.replay(owner).await?.ok_or_else(|| Error::not_found(format!("replay of {owner}")))
    }

    async fn encode(&self, film: Film) -> Result<tokio::fs::File> {
        let missing = |_| {
            Error::conflict(
                ErrorCode::NoFfmpeg,
                format!("a video needs ffmpeg on the service's PATH: {HOW_TO_INSTALL_FFMPEG}"),
            )
        };
        let (ffmpeg, folder) = (which::which("ffmpeg").map_err(missing)?, tempfile::tempdir_in(&self.limits.scratch)?);
        let mut times = Vec::new();
        for frame in self.store.frames(film.footage).await? {
            let mut picture = Vec::new();
            self.store.copy_blob(&frame.blob, &mut picture).await?;
            // ffmpeg takes one format for all pictures. Stills are all stored alike, but a screencast can have both.
            let picture = if film.starts_at.is_some() { crate::picture::as_jpeg(picture).await? } else { picture };
            tokio::fs::write(folder.path().join(format!("{}.picture", times.len())), picture).await?;
            times.push(film.starts_at.filter(|_| times.is_empty()).unwrap_or(frame.taken_at));
        }
        let last = times
            .len()
            .checked_sub(1)
            .ok_or_else(|| Error::conflict(ErrorCode::NoPictures, "nothing was shown, so there is no replay"))?;
        let mut list = String::new();
        for (index, at) in times.iter().enumerate() {
            let real =
                times.get(index + 1).filter(|_| film.starts_at.is_some()).map(|next| (*next - at).as_seconds_f64());
            let _ = writeln!(list, "file {index}.picture\nduration {:.3}", real.unwrap_or(SECONDS_PER_STILL));
        }
        // A duration counts only if another picture follows it.
        tokio::fs::write(folder.path().join("list"), format!("{list}file {last}.picture\n")).await?;
        let scale =
            format!("scale={}:{}:out_range=tv,format=yuv420p", film.viewport.width & !1, film.viewport.height & !1);
        let mut command = crate::host::confined(&ffmpeg, None, Signal::SIGKILL);
        command.args([
            "-v", "error", "-f", "concat", "-i", "list", "-vf", &scale, "-vsync", "vfr", "-c:v", "libx264", "-bf", "0",
        ]);
        command.args(["-preset", "veryfast", "-crf", "26", "-movflags", "+faststart", "replay.mp4"]);
        let encoding = command.current_dir(folder.path()).stdin(Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(Duration::from_secs(900), encoding).await.map_err(Error::internal)??;
        if !output.status.success() {
            return Err(Error::internal(format!("ffmpeg failed: {}", String::from_utf8_lossy(&output.stderr))));
        }
        Ok(tokio::fs::File::open(folder.path().join("replay.mp4")).await?)
    }
}
