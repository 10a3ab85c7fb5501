//! Giving this node's free browsers to the crawls that have pages to read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::runtime::Handle;

use super::service::Runs;
use crate::ids::CrawlId;
use crate::store::wakeups::CRAWLS;

impl Runs {
    pub(super) async fn follow_crawls(self: Arc<Self>) {
        let (mut news, browsers) =
            (self.wakeups.subscribe(CRAWLS), Arc::new(Mutex::new(HashMap::<CrawlId, i32>::new())));
        loop {
            let mut has_begun = false;
            for (id, concurrency) in self.store.crawls_with_work().await.unwrap_or_default() {
                // The last browser is left for sessions and runs, unless the node has room for only one.
                let has_room = self.sessions.free_slots() > usize::from(!self.sessions.is_idle());
                if has_room
                    && browsers.lock().unwrap().get(&id).is_none_or(|count| *count < concurrency)
                    && let Some(slot) = self.sessions.try_slot()
                    && let Ok(Some((crawl, lease))) = self.lease_page(&id).await
                {
                    *browsers.lock().unwrap().entry(id.clone()).or_default() += 1;
                    let (runs, browsers) = (self.clone(), browsers.clone());
                    tokio::task::spawn_blocking(move || {
                        if let Err(error) = Handle::current().block_on(Box::pin(runs.crawl_with(slot, crawl, lease))) {
                            tracing::info!(crawl = %id, "a browser let go of the crawl: {error}");
                        }
                        let mut browsers = browsers.lock().unwrap();
                        browsers.entry(id).and_modify(|count| *count -= 1);
                        browsers.retain(|_, count| *count > 0);
                        runs.wakeups.wake_here(CRAWLS);
                    });
                    has_begun = true;
                }
            }
            if !has_begun {
                news.wait().await;
            }
        }
    }
}
