//! A session's two WebSockets: DevTools for programs, and the live view for people.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::response::Response;
use futures::{SinkExt, StreamExt, future};
use serde_json::{Value, json};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::api::auth::Guest;
use crate::api::extract::Path;
use crate::api::links::Rights;
use crate::api::services::App;
use crate::error::{Error, Result};
use crate::executor::take_over;
use crate::ids::SessionId;
use crate::sessions::LiveSession;

const STATE_INTERVAL: Duration = Duration::from_millis(250);

type Upgrade = Result<WebSocketUpgrade, WebSocketUpgradeRejection>;

pub fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(cdp_socket)).routes(routes!(live_socket))
}

async fn admit(
    app: &App,
    guest: &Guest,
    id: &SessionId,
    rights: Rights,
    upgrade: Upgrade,
) -> Result<(Arc<LiveSession>, WebSocketUpgrade)> {
    guest.reach_session(id, rights).await?;
    let session = app.sessions.live(&guest.project, id).await?;
    Ok((session, upgrade.map_err(|_| Error::invalid("this route is a WebSocket"))?))
}

/// The DevTools WebSocket
///
/// Give the session's `cdp_url` to Playwright or Puppeteer.
#[utoipa::path(get, path = "/sessions/{id}/cdp", tag = "sessions", params(("id" = SessionId, Path)), responses((status = 101)))]
async fn cdp_socket(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<SessionId>,
    upgrade: Upgrade,
) -> Result<Response> {
    let (session, upgrade) = admit(&app, &guest, &id, Rights::Cdp, upgrade).await?;
    Ok(upgrade.max_frame_size(64 << 20).on_upgrade(async move |socket| {
        let (mut sink, stream) = socket.split();
        let to_client =
            (&mut sink).with(|text: String| future::ready(Ok::<_, axum::Error>(Message::Text(text.into()))));
        let from_client = stream.filter_map(|message| {
            future::ready(if let Ok(Message::Text(text)) = message { Some(text.to_string()) } else { None })
        });
        let from_client = std::pin::pin!(from_client.take_until(guest.loses_session(&id, Rights::Cdp)));
        let _ = session.page.relay(from_client, to_client, || session.touch()).await;
        let _ = sink.close().await;
    }))
}

/// The live view's WebSocket
///
/// It sends JPEG frames as binary messages, and the tabs and any dialog as JSON. It takes JSON input: `down`, `up`,
/// `move`, `wheel`, `key`, `text`, `action`, `pick`, `files` and `sign_in`, unless the link is read-only or a run is
/// driving. A `down` with `pickers: true` on a select or a date field is answered with a `picker`, and a copy with `copied`.
#[utoipa::path(get, path = "/sessions/{id}/live", tag = "sessions", params(("id" = SessionId, Path)), responses((status = 101)))]
async fn live_socket(
    State(app): State<App>,
    guest: Guest,
    Path(id): Path<SessionId>,
    upgrade: Upgrade,
) -> Result<Response> {
    let (session, upgrade) = admit(&app, &guest, &id, Rights::View, upgrade).await?;
    Ok(upgrade
        .max_message_size(1 << 20)
        .on_upgrade(async move |socket| show_live(&app, &guest, &session, socket).await))
}

async fn show_live(app: &App, guest: &Guest, session: &Arc<LiveSession>, socket: WebSocket) {
    let ((sink, mut inputs), _in_use) = (socket.split(), session.in_use());
    let sink = tokio::sync::Mutex::new(sink);
    let send = async |message: Message| sink.lock().await.send(message).await.is_ok();
    let frames = async {
        let mut frames = std::pin::pin!(session.page.live.frames());
        while let Some(jpeg) = frames.next().await
            && send(Message::Binary(jpeg.into())).await
        {}
    };
    let states = async {
        let mut last = String::new();
        while let Ok(state) = session.page.live_state().map(|state| json!({"state": state}).to_string()) {
            if state != last && !send(state.clone().into()).await {
                return;
            }
            last = state;
            tokio::time::sleep(STATE_INTERVAL).await;
        }
    };
    let mut pressed = None;
    let obey = async {
        while let Some(Ok(message)) = inputs.next().await {
            let Message::Text(text) = message else { continue };
            let done = async {
                guest.may(Rights::Control)?;
                let input: Value = crate::json::parse(&text)?;
                if let Some(answer) = take_over::obey(&app.sessions, session, &input).await? {
                    send(answer.to_string().into()).await;
                } else if input["type"] == "down" || input["type"] == "up" {
                    pressed = Some(input).filter(|input| input["type"] == "down");
                }
                Ok::<_, Error>(())
            };
            if let Err(error) = done.await {
                send(json!({"error": crate::error::Failure::from(error)}).to_string().into()).await;
            }
        }
    };
    tokio::select! {
        () = frames => {}, () = states => {}, () = obey => {},
        () = guest.loses_session(&session.id, Rights::View) => {},
        _ = session.closing() => {},
    }
    if let Some(press) = pressed.and_then(|press| crate::json::convert(press).ok()) {
        session.page.let_go(&press);
    }
    let _ = tokio::time::timeout(Duration::from_secs(1), send(Message::Close(None))).await;
}
