//! NOTIFY as a wake-up only. Readers look at the tables, and look again every second in case one was lost.

use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::PgListener;
use tokio::sync::broadcast;

use super::pool::Store;

/// The topic for "there may be a run to claim". A run's own topic is its id.
pub const QUEUE: &str = "queue";
pub const CRAWLS: &str = "crawls";
pub const WEBHOOKS: &str = "webhooks";
pub const CANCELLATIONS: &str = "cancellations";

impl Store {
    pub async fn wake(&self, topic: &str) {
        let _ = sqlx::query("SELECT pg_notify('errand', $1)").bind(topic).execute(&self.pool).await;
    }
}

#[derive(Clone)]
pub struct Wakeups(broadcast::Sender<Arc<str>>);

impl Default for Wakeups {
    fn default() -> Self {
        Self(broadcast::channel(1024).0)
    }
}

impl Wakeups {
    /// Subscribe before reading the table, so that nothing falls between the two.
    pub fn subscribe(&self, topic: &str) -> Subscription {
        Subscription { topic: topic.to_owned(), receiver: self.0.subscribe() }
    }

    pub fn wake_here(&self, topic: &str) {
        let _ = self.0.send(topic.into());
    }

    pub async fn listen(self, store: Store) {
        loop {
            if let Ok(mut listener) = PgListener::connect_with(&store.pool).await
                && listener.listen("errand").await.is_ok()
            {
                while let Ok(notification) = listener.recv().await {
                    let _ = self.0.send(notification.payload().into());
                }
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }
}

pub struct Subscription {
    topic: String,
    receiver: broadcast::Receiver<Arc<str>>,
}

impl Subscription {
    pub async fn wait(&mut self) {
        let wanted = async { while self.receiver.recv().await.is_ok_and(|topic| *topic != *self.topic) {} };
        let _ = tokio::time::timeout(Duration::from_secs(1), wanted).await;
        // The read that follows covers everything announced so far.
        self.receiver = self.receiver.resubscribe();
    }
}
