//! A few things made ahead of time. Each is handed out once and never comes back.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::{Mutex, Semaphore, mpsc};
use tokio_util::task::AbortOnDropHandle;

use crate::error::Result;

/// Making a browser takes a core for a moment, which the page that was just handed out needs more.
const REFILL_DELAY: Duration = Duration::from_millis(100);

type Make<T> = Arc<dyn Fn() -> BoxFuture<'static, Result<T>> + Send + Sync>;

pub struct Pool<T> {
    make: Make<T>,
    ready: Mutex<mpsc::Receiver<T>>,
    /// Starting more browsers at once than there are cores only makes them all late.
    making: Semaphore,
    refill: AbortOnDropHandle<()>,
}

impl<T: Send + 'static> Pool<T> {
    /// `ripen` is work that pays only when nobody is waiting, so it is done only to what goes on the shelf.
    pub fn new(size: usize, first: T, make: Make<T>, ripen: fn(&T) -> BoxFuture<'_, ()>) -> Self {
        let (shelf, ready) = mpsc::channel(size.max(1));
        let maker = make.clone();
        let refill = tokio::spawn(async move {
            let mut first = Some(first);
            while size > 0
                && let Ok(place) = shelf.reserve().await
            {
                let made = match first.take() {
                    Some(first) => Ok(first),
                    None => tokio::time::sleep(REFILL_DELAY).then(|()| maker()).await,
                };
                match made {
                    Ok(item) => {
                        ripen(&item).await;
                        place.send(item);
                    }
                    Err(_) => tokio::time::sleep(Duration::from_secs(2)).await,
                }
            }
        });
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self { make, ready: Mutex::new(ready), making: Semaphore::new(cores), refill: AbortOnDropHandle::new(refill) }
    }

    async fn take_ready(&self, is_alive: impl Fn(&T) -> bool) -> Option<T> {
        let mut ready = self.ready.lock().await;
        std::iter::from_fn(|| ready.try_recv().ok()).find(is_alive)
    }

    pub async fn take(&self, is_alive: impl Fn(&T) -> bool) -> Result<T> {
        if let Some(item) = self.take_ready(&is_alive).await {
            return Ok(item);
        }
        let _turn = self.making.acquire().await;
        match self.take_ready(&is_alive).await {
            Some(item) => Ok(item),
            None => (self.make)().await,
        }
    }

    pub async fn ready_count(&self) -> usize {
        self.ready.lock().await.len()
    }

    pub async fn empty(&self) {
        self.refill.abort();
        let mut ready = self.ready.lock().await;
        ready.close();
        while ready.recv().await.is_some() {}
    }
}
