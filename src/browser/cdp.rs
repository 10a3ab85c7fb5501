//! A DevTools dispatcher over Chromium's pipe. chromiumoxide gives the typed commands; its own transport would
//! need a debug port that any local process could use.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use chromiumoxide::Command;
use futures::StreamExt;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::{mpsc, oneshot};
use tokio_util::codec::FramedRead;
use tokio_util::sync::CancellationToken;

use super::frames::{Frames, LARGEST_MESSAGE, TOO_LARGE};
use crate::clock;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::text::repair_json;

/// A backstop. Callers put their own, shorter deadlines around whole operations.
const LONGEST_CALL: Duration = Duration::from_secs(120);
/// Reading one takes long enough to hold up other sessions.
const LARGE_MESSAGE: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CdpError {
    #[error("the browser is gone")]
    Closed,
    #[error("{0}")]
    OutOfMemory(String),
    #[error("the page's answer is larger than {} MiB", LARGEST_MESSAGE >> 20)]
    TooLarge,
    #[error("the page did not answer in time")]
    Timeout,
    #[error("the page or frame went away")]
    Detached,
    #[error("{0}")]
    Refused(String),
}

impl From<CdpError> for Error {
    fn from(error: CdpError) -> Self {
        let code = match error {
            CdpError::Closed => ErrorCode::BrowserCrashed,
            CdpError::OutOfMemory(_) => ErrorCode::OutOfMemory,
            CdpError::TooLarge => ErrorCode::PageTooLarge,
            CdpError::Timeout => ErrorCode::Timeout,
            CdpError::Detached => ErrorCode::PageChanged,
            CdpError::Refused(_) => ErrorCode::BrowserError,
        };
        Error::new(Kind::Conflict, code, error.to_string())
    }
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Incoming<'a> {
    id: Option<u64>,
    pub session_id: Option<&'a str>,
    pub method: Option<&'a str>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Refusal>,
}

type Reply = Result<Box<RawValue>, CdpError>;
/// The DevTools session that was asked, and who waits for its answer.
type Waiter = (Option<String>, oneshot::Sender<Reply>);
type Listener = Box<dyn Fn(&Incoming<'_>) + Send + Sync>;
/// Sees each message first, with its text, and returns true to keep it from everyone else.
type Tap = Box<dyn FnMut(&Incoming<'_>, &str) -> bool + Send>;

struct Shared {
    next_id: AtomicU64,
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    pending: Mutex<HashMap<u64, Waiter>>,
    listener: OnceLock<Listener>,
    taps: Mutex<HashMap<u64, Tap>>,
    closed: CancellationToken,
    out_of_memory: OnceLock<String>,
}

#[derive(Clone)]
pub struct Cdp(Arc<Shared>);

/// Runs its closure when dropped, also when the future that holds it is cancelled.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

impl Cdp {
    pub fn connect(mut to_browser: pipe::Sender, from_browser: pipe::Receiver) -> Self {
        let (outgoing, mut queue) = mpsc::unbounded_channel::<Vec<u8>>();
        let cdp = Self(Arc::new(Shared {
            next_id: AtomicU64::new(1),
            outgoing,
            pending: Mutex::default(),
            listener: OnceLock::new(),
            taps: Mutex::default(),
            closed: CancellationToken::new(),
            out_of_memory: OnceLock::new(),
        }));
        let write = async move {
            while let Some(message) = queue.recv().await
                && to_browser.write_all(&message).await.is_ok()
            {}
        };
        let reader = cdp.clone();
        let read = async move {
            let mut messages = FramedRead::new(from_browser, Frames::default());
            while let Some(Ok(message)) = messages.next().await {
                let dispatch = || reader.dispatch(&repair_json(&String::from_utf8_lossy(&message)));
                if message.len() > LARGE_MESSAGE { tokio::task::block_in_place(dispatch) } else { dispatch() }
            }
        };
        let closed = cdp.0.closed.clone();
        tokio::spawn(async move {
            let _close_on_exit = closed.clone().drop_guard();
            tokio::select! { () = read => {}, () = write => {}, () = closed.cancelled() => {} }
        });
        cdp
    }

    fn dispatch(&self, text: &str) {
        let Ok(message) = serde_json::from_str::<Incoming>(text) else { return };
        if self.0.taps.lock().unwrap().values_mut().any(|tap| tap(&message, text)) {
            return;
        }
        let Some(id) = message.id else { return self.0.listener.get().map_or((), |listener| listener(&message)) };
        if let Some((_, waiter)) = self.0.pending.lock().unwrap().remove(&id) {
            let refusal = message.error.map(|error| error.message).unwrap_or_default();
            let _ = waiter.send(message.result.map(ToOwned::to_owned).ok_or_else(|| classify(refusal)));
        }
    }

    /// Events reach the listener in order, and before any reply that follows them.
    pub fn listen(&self, listener: impl Fn(&Incoming<'_>) + Send + Sync + 'static) {
        let _ = self.0.listener.set(Box::new(listener));
    }

    /// Installs a tap until the returned guard is dropped.
    pub fn tap(&self, tap: impl FnMut(&Incoming<'_>, &str) -> bool + Send + 'static) -> Box<dyn Send + Sync> {
        let (id, cdp) = (self.0.next_id.fetch_add(1, Ordering::Relaxed), self.clone());
        self.0.taps.lock().unwrap().insert(id, Box::new(tap));
        Box::new(OnDrop(move || drop(cdp.0.taps.lock().unwrap().remove(&id))))
    }

    pub fn write(&self, message: &impl Serialize) {
        if let Ok(mut bytes) = serde_json::to_vec(message) {
            bytes.push(0);
            let _ = self.0.outgoing.send(bytes);
        }
    }

    fn write_command(&self, id: u64, session: Option<&str>, method: &str, params: Value) {
        let mut message = json!({"id": id, "method": method});
        message["params"] = params;
        if let Some(session) = session {
            message["sessionId"] = session.into();
        }
        self.write(&message);
    }

    /// Sends a command whose answer does not matter.
    pub fn post(&self, session: Option<&str>, command: impl Command) {
        self.write_command(
            self.0.next_id.fetch_add(1, Ordering::Relaxed),
            session,
            &command.identifier(),
            json!(command),
        );
    }

    /// Writes the command at once, and returns its answer to wait for.
    fn exchange(&self, session: Option<&str>, method: &str, params: Value) -> impl Future<Output = Reply> + use<> {
        let (id, cdp, asker) = (self.0.next_id.fetch_add(1, Ordering::Relaxed), self.clone(), self.clone());
        let (waiter, reply) = oneshot::channel();
        self.0.pending.lock().unwrap().insert(id, (session.map(str::to_owned), waiter));
        let forget = OnDrop(move || drop(asker.0.pending.lock().unwrap().remove(&id)));
        self.write_command(id, session, method, params);
        async move {
            let _forget = forget;
            tokio::select! {
                biased;
                reply = reply => reply.map_err(|_| CdpError::Detached)?,
                () = cdp.closed() => Err(cdp.why_closed()),
                () = clock::sleep(LONGEST_CALL) => Err(CdpError::Timeout),
            }
        }
    }

    /// For a command that must go before any later one, whenever its answer is waited for.
    pub fn send_now<C: Command>(&self, session: Option<&str>, command: C) -> impl Future<Output = Reply> + use<C> {
        self.exchange(session, &command.identifier(), json!(command))
    }

    /// Like `send`, but reads the answer as a type of ours, which a newer Chromium is less likely to break.
    pub async fn send_as<T: serde::de::DeserializeOwned>(
        &self,
        session: Option<&str>,
        command: impl Command,
    ) -> Result<T, CdpError> {
        let raw = self.exchange(session, &command.identifier(), json!(command)).await?;
        serde_json::from_str(raw.get()).map_err(|cause| CdpError::Refused(format!("unreadable answer: {cause}")))
    }

    pub async fn send<C: Command>(&self, session: Option<&str>, command: C) -> Result<C::Response, CdpError> {
        self.send_as(session, command).await
    }

    /// Fails the calls that wait on a target that is gone; Chromium never answers them.
    pub fn abandon(&self, session: &str) {
        self.0.pending.lock().unwrap().retain(|_, (waiting_on, _)| waiting_on.as_deref() != Some(session));
    }

    pub fn close(&self) {
        self.0.closed.cancel();
    }

    pub(super) fn close_for_memory(&self, why: String) {
        let _ = self.0.out_of_memory.set(why);
        self.close();
    }

    pub fn why_closed(&self) -> CdpError {
        self.0.out_of_memory.get().cloned().map_or(CdpError::Closed, CdpError::OutOfMemory)
    }

    pub fn is_closed(&self) -> bool {
        self.0.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.0.closed.cancelled().await;
    }
}

fn classify(refusal: String) -> CdpError {
    const GONE: [&str; 8] = [
        "Cannot find context",
        "Could not find object",
        "context was destroyed",
        "navigated or closed",
        "No frame for given id",
        "Session with given id not found",
        "Not attached to an active page",
        "Promise was collected",
    ];
    if refusal == TOO_LARGE {
        return CdpError::TooLarge;
    }
    if GONE.iter().any(|words| refusal.contains(words)) { CdpError::Detached } else { CdpError::Refused(refusal) }
}
