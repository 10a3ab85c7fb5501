//! Sending the webhook outbox, signed to the Standard Webhooks specification and under the network guard.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base64::prelude::*;
use hmac::{Hmac, KeyInit, Mac};
use itertools::Itertools;
use rustls_platform_verifier::ConfigVerifierExt;
use sha2::Sha256;
use tokio::task::JoinSet;

use super::service::Runs;
use crate::error::Result;
use crate::store::wakeups::WEBHOOKS;
use crate::store::webhooks::{DeliveryStatus, DueDelivery};
use crate::types::web_url;

/// About three days in all.
const RETRY_SECONDS: [u64; 11] = [2, 10, 60, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
const AT_ONCE: usize = 1024;
/// The most at once to one address without its query, to one server, and for one project. Hung ones fill only these.
const SHARES: [usize; 3] = [8, 64, 256];

/// Reading the system's certificates takes longer than a delivery does.
pub(super) static TLS: LazyLock<Result<rustls::ClientConfig, rustls::Error>> =
    LazyLock::new(rustls::ClientConfig::with_platform_verifier);

impl Runs {
    pub(super) async fn send_webhooks(self: Arc<Self>) {
        let (mut outbox, mut sending) = (self.wakeups.subscribe(WEBHOOKS), JoinSet::new());
        let mut under_way: HashMap<tokio::task::Id, Vec<String>> = HashMap::new();
        loop {
            let counts = |level: usize| under_way.values().map(|groups| &groups[level]).counts();
            let full = |(level, share)| counts(level).into_iter().filter(move |(_, count)| *count >= share);
            let full: Vec<String> =
                SHARES.into_iter().enumerate().flat_map(full).map(|(group, _)| group.clone()).collect();
            if sending.len() < AT_ONCE
                && let Ok(Some(delivery)) = self.store.take_delivery(&full).await
            {
                let groups = delivery.groups.clone();
                under_way.insert(sending.spawn(self.clone().deliver(delivery)).id(), groups);
                continue;
            }
            tokio::select! {
                Some(ended) = sending.join_next_with_id() => {
                    under_way.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
                }
                () = outbox.wait() => {}
            }
        }
    }

    async fn deliver(self: Arc<Self>, delivery: DueDelivery) {
        let answer = self.post(&delivery).await;
        let retry = RETRY_SECONDS
            .get(delivery.attempts as usize - 1)
            .filter(|_| !answer.as_ref().is_ok_and(|status| *status == 410));
        let error = match answer {
            Ok(status) => (!status.is_success()).then(|| format!("it answered {status}")),
            Err(error) => Some(format!("{error:#}")),
        };
        let status = match (&error, retry) {
            (None, _) => DeliveryStatus::Delivered,
            (Some(_), Some(_)) => DeliveryStatus::Pending,
            (Some(_), None) => DeliveryStatus::Failed,
        };
        let pause = Duration::from_secs(retry.copied().unwrap_or_default()).mul_f64(rand::random_range(0.8..1.2));
        let _ =
            crate::store::patiently(|| self.store.settle_delivery(&delivery.id, status, error.as_deref(), pause)).await;
    }

    async fn post(&self, delivery: &DueDelivery) -> anyhow::Result<reqwest::StatusCode> {
        let url = web_url(&delivery.webhook_url)?;
        let addresses = self.policy.resolve_url(&url).await?;
        let client =
            reqwest::Client::builder().tls_backend_preconfigured(TLS.clone()?).timeout(Duration::from_secs(20));
        let client = client.no_proxy().redirect(reqwest::redirect::Policy::none());
        let client = client.resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses).build()?;

        let body = serde_json::json!({"type": delivery.name, "timestamp": delivery.created_at, "data": delivery.data})
            .to_string();
        let now = chrono::Utc::now().timestamp();
        let signed = Hmac::<Sha256>::new_from_slice(&delivery.webhook_key)?
            .chain_update(format!("{}.{now}.{body}", delivery.id));
        let request = client
            .post(url)
            .header("content-type", "application/json")
            .header("user-agent", concat!("Errand/", env!("CARGO_PKG_VERSION")))
            .header("webhook-id", delivery.id.as_str())
            .header("webhook-timestamp", now)
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signed.finalize().into_bytes())));
        Ok(request.body(body).send().await?.status())
    }
}
