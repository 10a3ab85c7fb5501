//! Watching the active tab as it is painted, and passing on a person's own mouse and keys.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::*;
use chromiumoxide::cdp::browser_protocol::input::{DispatchMouseEventParams, DispatchMouseEventType};
use chromiumoxide::cdp::browser_protocol::page::{
    ScreencastFrameAckParams, StartScreencastFormat, StartScreencastParams, StopScreencastParams,
};
use futures::Stream;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::action::Button;
use super::events::{Tracker, text};
use super::keyboard::Modifier;
use super::observation::{Dialog, Tab};
use super::pointer::{Click, Point, moved_to};
use super::state::State;
use super::{Action, Page, Secrets, Viewport, within};
use crate::error::{Error, Result};

/// Chromium paints no more frames for us while a few are unacknowledged, which holds it to about 15 a second.
const ACK_DELAY: Duration = Duration::from_millis(150);
/// It drops those frames for good, so after this much quiet the last state is fetched.
const QUIET: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct Screencast {
    watchers: usize,
    /// The DevTools session that is casting.
    source: Option<String>,
    /// In base64.
    latest: Arc<str>,
}

#[derive(Serialize)]
pub struct LiveState {
    pub tabs: Vec<Tab>,
    pub dialog: Option<Dialog>,
    pub viewport: Viewport,
}

#[derive(Deserialize)]
pub struct Press {
    #[serde(flatten)]
    point: Point,
    button: Option<Button>,
    count: Option<u8>,
    #[serde(default)]
    modifiers: Vec<Modifier>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Input {
    Down(Press),
    Up(Press),
    /// With `button` while one is held.
    Move(Press),
    Wheel {
        x: f64,
        y: f64,
        right: f64,
        down: f64,
    },
    Key {
        key: String,
    },
    Text {
        text: String,
    },
    /// What a browser's own buttons do: addresses, history, tabs and dialogs.
    Action {
        action: Value,
    },
}

impl Tracker {
    pub fn frame_painted(&self, state: &mut State, session: &str, params: &Value) {
        state.screencast.latest = text(&params["data"]).into();
        let (cdp, session) = (self.cdp.clone(), session.to_owned());
        let ack = ScreencastFrameAckParams::new(params["sessionId"].as_i64().unwrap_or_default());
        tokio::spawn(async move {
            tokio::time::sleep(ACK_DELAY).await;
            cdp.post(Some(&session), ack);
        });
    }

    /// Casts the active tab if anyone watches, and no other.
    fn aim_screencast(&self, state: &mut State) {
        let wanted =
            state.targets.get(&state.active).filter(|_| state.screencast.watchers > 0).map(|tab| tab.session.clone());
        if wanted != state.screencast.source {
            let start = StartScreencastParams::builder().format(StartScreencastFormat::Jpeg).quality(70).build();
            wanted.iter().for_each(|session| self.cdp.post(Some(session), start.clone()));
            let earlier = std::mem::replace(&mut state.screencast.source, wanted);
            earlier.iter().for_each(|session| self.cdp.post(Some(session), StopScreencastParams {}));
        }
    }
}

struct Watcher<'a>(&'a Tracker);

impl Drop for Watcher<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.screencast.watchers -= 1;
        self.0.aim_screencast(&mut state);
    }
}

impl Page {
    /// JPEGs of the active tab, with secrets masked. A slow reader gets the latest and misses the rest.
    pub fn frames(&self) -> impl Stream<Item = Vec<u8>> {
        async_stream::stream! {
            self.tracker.state().screencast.watchers += 1;
            let _watcher = Watcher(&self.tracker);
            let (mut seen, mut caught_up) = (self.tracker.state().screencast.latest.clone(), false);
            while self.is_alive() {
                let tab = {
                    let mut state = self.tracker.state();
                    self.tracker.aim_screencast(&mut state);
                    state.active.clone()
                };
                let news = self.tracker.until(|state| (state.screencast.latest != seen || state.active != tab).then(|| state.screencast.latest.clone()));
                let painted = tokio::time::timeout(if caught_up { Duration::MAX } else { QUIET }, news).await.ok().and_then(Result::ok);
                caught_up = painted.is_none();
                let fresh = painted.filter(|frame| *frame != seen).inspect(|frame| seen = frame.clone());
                // A painted frame is from a moment ago, when nobody knew where the secrets were.
                let jpeg = match fresh.filter(|_| self.redactor.is_empty()) {
                    Some(frame) => BASE64_STANDARD.decode(&*frame).ok(),
                    None => self.screenshot(false).await.ok(),
                };
                if let Some(jpeg) = jpeg {
                    yield jpeg;
                }
            }
        }
    }

    pub fn live_state(&self) -> Result<LiveState> {
        let state = self.tracker.state();
        let dialog = state.active_tab().and_then(|tab| tab.dialog.clone());
        Ok(LiveState { tabs: self.redactor.scrub(state.listed_tabs())?, dialog, viewport: state.settings.viewport })
    }

    pub async fn input(&self, input: Input, secrets: &dyn Secrets) -> Result<()> {
        let tab = self.main_frame()?;
        let mouse = |kind, press: Press| {
            Click::new(press.button, None, &press.modifiers).event(kind, press.point, press.count.unwrap_or(1))
        };
        let event = match input {
            Input::Down(press) => mouse(DispatchMouseEventType::MousePressed, press),
            Input::Up(press) => mouse(DispatchMouseEventType::MouseReleased, press),
            Input::Move(press) if press.button.is_none() => moved_to(press.point),
            Input::Move(press) => mouse(DispatchMouseEventType::MouseMoved, press),
            Input::Wheel { x, y, right, down } => DispatchMouseEventParams {
                delta_x: Some(right),
                delta_y: Some(down),
                ..DispatchMouseEventParams::new(DispatchMouseEventType::MouseWheel, x, y)
            },
            Input::Key { key } => return self.deliver(self.press_named(&tab, &key)).await,
            Input::Text { text } => return self.deliver(self.type_text(&tab, &text)).await,
            Input::Action { action } => {
                let action = Action::parse(action)?;
                if !(action.leaves_page() || action.is_about_tabs() || matches!(action, Action::Dialog { .. })) {
                    return Err(Error::invalid(
                        "the live view takes only actions on addresses, history, tabs and dialogs",
                    ));
                }
                return self
                    .act(&action, secrets)
                    .await?
                    .error
                    .map_or(Ok(()), |failure| Err(Error::from_failure(failure)));
            }
        };
        self.deliver(async { Ok(self.send(&tab, event).await.map(drop)?) }).await
    }

    /// Input that opens a dialog is never acknowledged, and the live view shows that dialog.
    async fn deliver(&self, input: impl Future<Output = Result<()>>) -> Result<()> {
        let delivered = self.unless_interrupted(within(Duration::from_secs(5), "the page did not answer", input)).await;
        delivered.or_else(|error| if error.code == "dialog_open" { Ok(()) } else { Err(error) })
    }
}
