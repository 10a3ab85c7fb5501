//! Finding that a disk is about to be full, and that it has room again.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::service::Runs;
use crate::error::disk;

/// Postgres cannot even delete on a disk that is quite full, so work stops before that.
const RESERVE: u64 = 64 << 20;

fn is_full(folder: &Path) -> bool {
    #[allow(clippy::unnecessary_cast, reason = "it has 32 bits on macOS")]
    let free = nix::sys::statvfs::statvfs(folder).map(|disk| disk.blocks_available() as u64 * disk.fragment_size());
    free.is_ok_and(|free| free < RESERVE)
}

impl Runs {
    pub(super) async fn watch_disks(self: Arc<Self>) {
        loop {
            let own = [("the data folder's", &self.limits.data), ("the temporary folder's", &self.limits.scratch)];
            match own.into_iter().find(|(_, folder)| is_full(folder)) {
                Some((whose, _)) => drop(disk::report(whose)),
                None if disk::check().is_err() && self.store.try_writing().await.is_ok() => disk::clear(),
                None => {}
            }
            tokio::time::sleep(Duration::from_millis(if disk::check().is_ok() { 250 } else { 1000 })).await;
        }
    }
}
