//! An outside DevTools client, such as Playwright, sharing our pipe through a browser session of its own.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::target::{AttachToBrowserTargetParams, DetachFromTargetParams};
use futures::{Sink, SinkExt, Stream, StreamExt};
use serde_json::{Value, json};
use tokio::sync::{Semaphore, mpsc};

use super::held::Held;
use super::relay_rules::{Ruling, judge};
use crate::browser::Cdp;
use crate::error::Result;
use crate::page::devtools::text;

/// A client that falls this many bytes behind is dropped, so that it cannot make the service grow.
const BACKLOG: usize = 80 << 20;

/// Relays until the client or the browser goes. `on_message` is called for each thing the client asks.
pub async fn relay(
    cdp: &Cdp,
    mut from_client: impl Stream<Item = String> + Unpin,
    mut to_client: impl Sink<String> + Unpin,
    on_message: impl Fn(),
) -> Result<()> {
    let root = cdp.send(None, AttachToBrowserTargetParams {}).await?.session_id;
    let sessions = Arc::new(Mutex::new(HashSet::from([root.inner().clone()])));
    let ((outbox, mut answers), room) = (mpsc::unbounded_channel(), Arc::new(Semaphore::new(BACKLOG)));
    let (mut outbox, own, own_root) = (Some(outbox), sessions.clone(), root.inner().clone());
    let tap = cdp.tap(move |message, raw| {
        let mut own = own.lock().unwrap();
        let params =
            || message.params.and_then(|params| serde_json::from_str::<Value>(params.get()).ok()).unwrap_or_default();
        // Downloads are announced to us alone, and the client hears of them too.
        let shared =
            message.session_id.is_none() && message.method.is_some_and(|method| method.starts_with("Browser.download"));
        if !shared && !message.session_id.is_some_and(|session| own.contains(session)) {
            return false;
        }
        if message.method == Some("Target.attachedToTarget") {
            own.insert(text(&params()["sessionId"]).to_owned());
        } else if message.method == Some("Target.detachedFromTarget") {
            own.remove(text(&params()["sessionId"]));
        }
        let mut outgoing = raw.to_owned();
        if message.session_id == Some(&own_root)
            && let Ok(mut fields) = serde_json::from_str::<serde_json::Map<_, _>>(raw)
        {
            fields.remove("sessionId");
            outgoing = Value::Object(fields).to_string();
        }
        let share = room.clone().try_acquire_many_owned(outgoing.len() as u32);
        outbox.take_if(|outbox| !share.is_ok_and(|share| outbox.send((outgoing, share)).is_ok()));
        !shared
    });
    let mut held = Held::default();
    loop {
        let answer = tokio::select! {
            answer = answers.recv() => answer.map(|(text, _)| text),
            () = cdp.closed() => None,
            asked = from_client.next() => match asked.and_then(|asked| serde_json::from_str::<Value>(&asked).ok()) {
                None => None,
                Some(asked) => {
                    on_message();
                    let session = asked["sessionId"].as_str().unwrap_or(root.inner());
                    let known = sessions.lock().unwrap().contains(session);
                    let ruling = match known {
                        true => judge(text(&asked["method"]), &asked["params"]),
                        false => Ruling::Refuse("there is no such session"),
                    };
                    if ruling == Ruling::Pass && text(&asked["method"]).starts_with("Input.dispatch") {
                        held.note(session, &asked["params"]);
                    }
                    let Some(answer) = obey(cdp, &ruling, &asked, session) else { continue };
                    if ruling == Ruling::Disconnect {
                        let _ = to_client.send(answer).await;
                        break;
                    }
                    Some(answer)
                }
            },
        };
        let Some(answer) = answer else { break };
        if to_client.send(answer).await.is_err() {
            break;
        }
    }
    drop(tap);
    let _ = tokio::time::timeout(Duration::from_secs(2), held.release(cdp)).await;
    cdp.post(None, DetachFromTargetParams::builder().session_id(root).build());
    Ok(())
}

/// Passes a command on, or returns the answer to give in its place.
fn obey(cdp: &Cdp, ruling: &Ruling, asked: &Value, session: &str) -> Option<String> {
    let mut answer = json!({"id": asked["id"]});
    if let Some(session) = asked.get("sessionId") {
        answer["sessionId"] = session.clone();
    }
    match ruling {
        // Rebuilt from what was judged, so that the browser cannot read it differently. An id that the browser
        // cannot read would be answered outside the client's session.
        Ruling::Pass if asked["id"].as_i64().is_some_and(|id| i32::try_from(id).is_ok()) => {
            let params = asked.get("params").filter(|params| params.is_object()).cloned().unwrap_or_else(|| json!({}));
            cdp.write(&json!({"id": asked["id"], "method": asked["method"], "params": params, "sessionId": session}));
            return None;
        }
        Ruling::Pass => answer["error"] = json!({"code": -32600, "message": "a message needs an integer id"}),
        Ruling::Absorb | Ruling::Disconnect => answer["result"] = json!({}),
        Ruling::Refuse(why) => {
            answer["error"] =
                json!({"code": -32000, "message": format!("Errand refuses {}: {why}", text(&asked["method"]))});
        }
    }
    Some(answer.to_string())
}
