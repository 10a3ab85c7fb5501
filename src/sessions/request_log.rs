//! A session's request log: in its browser's node while it is open, and in Postgres afterwards.

use super::live::LiveSession;
use super::service::Sessions;
use crate::error::Result;
use crate::ids::SessionId;
use crate::page::LogExport;
use crate::store::patiently;

/// Which answers to read with a log.
#[derive(Clone, Copy)]
pub enum Bodies {
    None,
    Of(u64),
    All,
}

impl Sessions {
    pub(super) async fn store_log(&self, session: &LiveSession) -> Result<()> {
        if session.is_discarded() || session.page.network.log().since(0).next().is_none() {
            return Ok(());
        }
        let LogExport { requests, bodies } = session.page.network.export(|_| true).await?;
        let write =
            move || Ok::<_, serde_json::Error>((serde_json::to_string(&requests)?, serde_json::to_string(&bodies)?));
        let (requests, bodies) = tokio::task::spawn_blocking(write).await??;
        patiently(|| self.store.put_request_log(&session.id, &requests, &bodies)).await
    }

    /// The caller has checked that the session is its project's. One whose node died has an empty log.
    pub async fn request_log(&self, id: &SessionId, wanted: Bodies) -> Result<LogExport> {
        let is_wanted =
            move |number: u64| matches!(wanted, Bodies::All) || matches!(wanted, Bodies::Of(one) if one == number);
        if let Some(session) = self.held_here(id) {
            session.keyring.conceal_all().await?;
            return session.page.network.export(is_wanted).await;
        }
        let Some((requests, bodies)) = self.store.request_log(id, !matches!(wanted, Bodies::None)).await? else {
            return Ok(LogExport::default());
        };
        let read = move || {
            Ok(LogExport { requests: serde_json::from_str(&requests)?, bodies: serde_json::from_str(&bodies)? })
        };
        tokio::task::spawn_blocking(read).await?
    }
}
