//! Moving what the browser downloads into the session's files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use chromiumoxide::cdp::browser_protocol::browser::{
    CancelDownloadParams, SetDownloadBehaviorBehavior, SetDownloadBehaviorParams,
};
use serde_json::Value;
use tokio::time::Instant;

use super::tracker::Network;
use crate::error::{Error, ErrorCode, Result};
use crate::ids::{FileId, SessionId};
use crate::page::devtools::{Devtools, push_latest, text};
use crate::store::{Store, patiently};
use crate::types::{File, FileSource, LARGEST_FILE, safe_file_name};

const MOST_DOWNLOADED: u64 = 2 << 30;

struct Download {
    name: String,
    url: String,
    started: Instant,
    too_large: bool,
}

#[derive(Default)]
struct Transfers {
    /// By the browser's id.
    under_way: HashMap<String, Download>,
    unreported: Vec<File>,
    bytes_so_far: u64,
    /// The address that each came from.
    sources: HashMap<FileId, String>,
}

pub struct Downloads {
    devtools: Arc<Devtools>,
    network: Arc<Network>,
    folder: PathBuf,
    owner: OnceLock<(Store, SessionId)>,
    transfers: Mutex<Transfers>,
    is_discarded: tokio::sync::RwLock<bool>,
}

impl Downloads {
    /// The browser names each download by a random id, so no name from a page ever reaches the disk.
    pub fn start(devtools: Arc<Devtools>, network: Arc<Network>) -> Result<Self> {
        let folder = devtools.browser.subfolder("downloads")?;
        let behavior = SetDownloadBehaviorParams {
            download_path: Some(folder.to_string_lossy().into()),
            events_enabled: Some(true),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::AllowAndName)
        };
        devtools.cdp().post(None, behavior);
        let (transfers, is_discarded) = Default::default();
        Ok(Self { devtools, network, folder, owner: OnceLock::new(), transfers, is_discarded })
    }

    /// Names the session whose files are uploaded from and downloaded to.
    pub fn keep_in(&self, store: Store, session: SessionId) {
        let _ = self.owner.set((store, session));
    }

    /// The name of one of the session's files, and a copy of it on disk.
    pub async fn stored(&self, id: &FileId) -> Result<(String, tokio::fs::File)> {
        let (store, session) = self.owner.get().ok_or_else(|| Error::not_found(format!("file {id}")))?;
        patiently(|| async {
            let file = store.file(session, id).await?;
            Ok((file.name, store.blob_on_disk(&file.blob).await?))
        })
        .await
    }

    /// Deletes the session's files, and keeps none that is still on its way.
    pub async fn discard(&self) -> Result<()> {
        let Some((store, session)) = self.owner.get() else { return Ok(()) };
        *self.is_discarded.write().await = true;
        patiently(|| store.delete_files(session)).await
    }

    pub fn source_of(&self, id: &FileId) -> Option<String> {
        self.transfers.lock().unwrap().sources.get(id).cloned()
    }

    /// When each download that is under way began.
    pub fn under_way(&self) -> Vec<Instant> {
        self.transfers.lock().unwrap().under_way.values().map(|download| download.started).collect()
    }

    /// Whether a download has begun that no result has told of.
    pub fn has_news(&self) -> bool {
        let transfers = self.transfers.lock().unwrap();
        !transfers.under_way.is_empty() || !transfers.unreported.is_empty()
    }

    pub fn take_finished(&self) -> Vec<File> {
        std::mem::take(&mut self.transfers.lock().unwrap().unreported)
    }

    pub fn began(&self, params: &Value) {
        let download = Download {
            name: safe_file_name(&self.devtools.redactor.text(text(&params["suggestedFilename"]))),
            url: self.devtools.page_text(&params["url"], 500),
            started: Instant::now(),
            too_large: false,
        };
        self.transfers.lock().unwrap().under_way.insert(text(&params["guid"]).into(), download);
    }

    pub fn progressed(self: &Arc<Self>, params: &Value) {
        let guid = text(&params["guid"]).to_owned();
        let bytes = |field: &str| params[field].as_f64().unwrap_or_default() as u64;
        let size = bytes("receivedBytes").max(bytes("totalBytes"));
        let mut transfers = self.transfers.lock().unwrap();
        let is_over = size > LARGEST_FILE as u64 || transfers.bytes_so_far + size > MOST_DOWNLOADED;
        let Some(download) = transfers.under_way.get_mut(&guid) else { return };
        download.too_large |= is_over;
        let why = match (text(&params["state"]), download.too_large) {
            ("inProgress", true) => return self.devtools.cdp().post(None, CancelDownloadParams::new(guid)),
            ("inProgress", false) => return,
            ("completed", false) => {
                let (downloads, name) = (self.clone(), download.name.clone());
                transfers.bytes_so_far += size;
                tokio::spawn(async move {
                    let stored = downloads.keep(&guid, &name).await;
                    downloads.devtools.apply(|| downloads.ended(&guid, stored));
                });
                return;
            }
            (_, true) => "a file may have 100 MiB, and a session's downloads 2 GiB",
            (_, false) => "it broke off",
        };
        drop(transfers);
        self.ended(&guid, Err(Error::conflict(ErrorCode::DownloadFailed, why)));
    }

    fn ended(&self, guid: &str, stored: Result<File>) {
        let Some(download) = self.transfers.lock().unwrap().under_way.remove(guid) else { return };
        match stored {
            Ok(file) => {
                let mut transfers = self.transfers.lock().unwrap();
                transfers.sources.insert(file.id.clone(), download.url);
                push_latest(&mut transfers.unreported, file);
            }
            Err(error) => self.network.download_failed(guid, download.url, format!("the download failed: {error}")),
        }
    }

    async fn keep(&self, guid: &str, name: &str) -> Result<File> {
        let (store, session) =
            self.owner.get().ok_or_else(|| Error::internal("a browser with no session downloaded"))?;
        let path = self.folder.join(safe_file_name(guid));
        // The folder belongs to the browser, which is not trusted to point us at another file.
        let file = tokio::fs::File::options().read(true).custom_flags(nix::libc::O_NOFOLLOW).open(&path).await?;
        let (_, is_discarded) = (tokio::fs::remove_file(path).await, self.is_discarded.read().await);
        if *is_discarded || file.metadata().await?.len() > LARGEST_FILE as u64 {
            return Err(Error::conflict(ErrorCode::DownloadFailed, "it was not kept"));
        }
        let (id, blob) = (FileId::generate(), patiently(|| store.put_file(&file)).await?);
        patiently(|| store.add_file(session, &id, name, FileSource::Download, &blob)).await
    }
}
