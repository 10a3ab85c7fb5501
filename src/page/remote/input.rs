//! Passing on a person's own mouse and keys.

use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::DispatchMouseEventType;
use serde::Deserialize;

use crate::error::{ErrorCode, Result};
use crate::page::act::{Click, Point, moved_to, press_named, release, type_text, wheel};
use crate::page::engine::Engine;
use crate::page::network::{Deed, Network};
use crate::types::{Button, Modifier};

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
}

/// For a button whose person has gone.
pub fn let_go(engine: &Engine, press: &Press) {
    if let Ok(tab) = engine.main_frame() {
        release(engine, &tab, Click::new(press.button, None, &[]), press.point);
    }
}

pub async fn deliver(engine: &Engine, network: &Network, input: Input) -> Result<()> {
    let tab = engine.main_frame()?;
    if matches!(input, Input::Down(_) | Input::Key { .. } | Input::Text { .. }) {
        network.log().note(Deed::Input, &tab.tab);
    }
    if !matches!(input, Input::Move(_) | Input::Wheel { .. }) {
        network.log().persons_input = Some(tokio::time::Instant::now());
    }
    let mouse = |kind, press: Press| {
        Click::new(press.button, None, &press.modifiers).event(kind, press.point, press.count.unwrap_or(1))
    };
    let sending = async {
        let event = match input {
            Input::Down(press) => mouse(DispatchMouseEventType::MousePressed, press),
            Input::Up(press) => mouse(DispatchMouseEventType::MouseReleased, press),
            Input::Move(press) if press.button.is_none() => moved_to(press.point),
            Input::Move(press) => mouse(DispatchMouseEventType::MouseMoved, press),
            Input::Wheel { x, y, right, down } => wheel(Point { x, y }, right, down),
            Input::Key { key } => return press_named(engine, &tab, &key).await,
            Input::Text { text } => return type_text(engine, &tab, &text).await,
        };
        Ok(engine.send(&tab, event).await.map(drop)?)
    };
    match engine.tabs.in_time(Duration::from_secs(5), sending).await {
        // Input that opens a dialog is never acknowledged, and the live view shows that dialog.
        Err(error) if error.code == ErrorCode::DialogOpen => Ok(()),
        delivered => delivered,
    }
}
