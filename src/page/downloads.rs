//! Moving what the browser downloads into the session's files.

use std::path::Path;
use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::browser::{
    CancelDownloadParams, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use serde_json::Value;
use tokio::io::AsyncReadExt;
use tokio::time::Instant;

use super::Page;
use super::events::{Tracker, text};
use super::outcome::{FailedRequest, push_bounded};
use super::state::State;
use crate::error::{Error, Result};
use crate::ids::{FileId, SessionId};
use crate::store::files::{File, FileSource};
use crate::store::{Store, patiently};
use crate::text::clip;

pub const LARGEST_FILE: usize = 100 << 20;
const MOST_DOWNLOADED: u64 = 2 << 30;

#[derive(Clone)]
pub struct FileStore {
    pub store: Store,
    pub session: SessionId,
    downloaded: u64,
}

pub struct Download {
    name: String,
    url: String,
    tab: String,
    pub started: Instant,
    too_large: bool,
}

/// The last part of a name, short enough for any file system and with nothing that could steer a path or a header.
pub fn safe_file_name(name: &str) -> String {
    let last = name.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, "");
    let name = last.trim();
    if name.trim_matches('.').is_empty() {
        "file".into()
    } else {
        name[name.ceil_char_boundary(name.len().saturating_sub(200))..].into()
    }
}

impl Tracker {
    /// The browser names each download by a random id, so no name from a page ever reaches the disk.
    pub fn download_behavior(&self) -> SetDownloadBehaviorParams {
        SetDownloadBehaviorParams {
            download_path: Some(self.download_folder.to_string_lossy().into()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        }
    }

    pub fn download_began(&self, state: &mut State, params: &Value) {
        let download = Download {
            name: safe_file_name(&self.redactor.text(text(&params["suggestedFilename"]))),
            url: clip(&self.redactor.text(text(&params["url"])), 500),
            tab: text(&params["frameId"]).into(),
            started: Instant::now(),
            too_large: false,
        };
        state.loading.remove(&download.tab);
        // A tab that was opened only for this download would be left blank and active.
        if state.tab_mut(&download.tab).is_some_and(|tab| tab.url == "about:blank") && state.tabs.len() > 1 {
            let close = chromiumoxide::cdp::browser_protocol::target::CloseTargetParams::new(download.tab.clone());
            self.cdp.post(None, close);
            state.remove_tab(&download.tab);
        }
        state.downloads.insert(text(&params["guid"]).into(), download);
    }

    pub fn download_progressed(self: &Arc<Self>, state: &mut State, params: &Value) {
        let guid = text(&params["guid"]).to_owned();
        let (Some(download), Some(files)) = (state.downloads.get_mut(&guid), &mut state.files) else { return };
        let size =
            params["receivedBytes"].as_f64().unwrap_or_default().max(params["totalBytes"].as_f64().unwrap_or_default())
                as u64;
        download.too_large |= size > LARGEST_FILE as u64 || files.downloaded + size > MOST_DOWNLOADED;
        match text(&params["state"]) {
            "inProgress" if download.too_large => self.cdp.post(None, CancelDownloadParams::new(guid)),
            "inProgress" => {}
            "completed" if !download.too_large => {
                files.downloaded += size;
                let (tracker, files, name) = (self.clone(), files.clone(), download.name.clone());
                tokio::spawn(async move {
                    let stored = files.keep(&name, &tracker.download_folder.join(safe_file_name(&guid))).await;
                    download_ended(&mut tracker.state(), &guid, stored);
                    tracker.changed.notify_waiters();
                });
            }
            _ => {
                let why = if download.too_large {
                    "a file may have 100 MiB, and a session's downloads 2 GiB"
                } else {
                    "it broke off"
                };
                download_ended(state, &guid, Err(Error::conflict("download_failed", why)));
            }
        }
    }
}

fn download_ended(state: &mut State, guid: &str, stored: Result<File>) {
    let Some(download) = state.downloads.remove(guid) else { return };
    match stored {
        Ok(file) => push_bounded(&mut state.effects.downloads, file),
        Err(error) => {
            let error = Some(format!("the download failed: {error}"));
            let failed =
                FailedRequest { method: "GET".into(), url: download.url, kind: "download".into(), status: None, error };
            push_bounded(&mut state.effects.failed_requests, failed);
        }
    }
}

impl FileStore {
    async fn keep(&self, name: &str, path: &Path) -> Result<File> {
        // The folder belongs to the browser, which is not trusted to point us at another file.
        let file = tokio::fs::File::options().read(true).custom_flags(nix::libc::O_NOFOLLOW).open(path).await?;
        let mut bytes = Vec::new();
        file.take(LARGEST_FILE as u64).read_to_end(&mut bytes).await?;
        let id = FileId::generate();
        let stored = patiently(|| self.store.add_file(&self.session, &id, name, FileSource::Download, &bytes)).await;
        let _ = tokio::fs::remove_file(path).await;
        stored
    }
}

impl Page {
    /// Names the session whose files are uploaded from and downloaded to.
    pub fn keep_files_in(&self, store: Store, session: SessionId) {
        self.tracker.state().files = Some(FileStore { store, session, downloaded: 0 });
    }

    pub(super) async fn stored_file(&self, id: &FileId) -> Result<(String, Vec<u8>)> {
        let files = self.tracker.state().files.clone().ok_or_else(|| Error::not_found(format!("file {id}")))?;
        files.store.file(&files.session, id).await
    }
}
