//! Working time: a run's clock stands still while it waits for a person, and so do all of its time limits.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

#[derive(Clone, Copy, Default)]
struct Pauses {
    ended: Duration,
    since: Option<Instant>,
}

tokio::task_local! {
    static PAUSES: Arc<watch::Sender<Pauses>>;
}

/// Gives `work` a clock of its own. Outside such work, working time is ordinary time.
pub async fn own<T>(work: impl Future<Output = T>) -> T {
    PAUSES.scope(Arc::default(), work).await
}

pub fn now() -> Instant {
    let pauses = PAUSES.try_with(|pauses| *pauses.borrow()).unwrap_or_default();
    pauses.since.unwrap_or_else(Instant::now) - pauses.ended
}

pub async fn sleep(duration: Duration) {
    let Ok(mut pauses) = PAUSES.try_with(|pauses| pauses.subscribe()) else {
        return tokio::time::sleep(duration).await;
    };
    let until = now() + duration;
    loop {
        let Pauses { ended, since } = *pauses.borrow_and_update();
        tokio::select! {
            biased;
            Ok(()) = pauses.changed() => {}
            () = tokio::time::sleep_until(until + ended), if since.is_none() => return,
        }
    }
}

/// Stops the clock for as long as `waiting` takes.
pub async fn paused<T>(waiting: impl Future<Output = T>) -> T {
    let _ = PAUSES.try_with(|pauses| pauses.send_modify(|pauses| pauses.since = Some(Instant::now())));
    let outcome = waiting.await;
    let resume = |pauses: &mut Pauses| pauses.ended += pauses.since.take().map_or(Duration::ZERO, |at| at.elapsed());
    let _ = PAUSES.try_with(|pauses| pauses.send_modify(resume));
    outcome
}

/// The pause that a `Retry-After` header asks for, in seconds or by a date.
pub fn retry_after(header: &str) -> Option<Duration> {
    let date = || {
        Some(httpdate::parse_http_date(header).ok()?.duration_since(std::time::SystemTime::now()).unwrap_or_default())
    };
    header.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(date)
}
