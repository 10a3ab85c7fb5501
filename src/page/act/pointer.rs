//! Real mouse events, sent only to a point where they reach the element.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::{DispatchMouseEventParams, DispatchMouseEventType, MouseButton};
use serde::Deserialize;
use serde_json::json;

use crate::browser::CdpError;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::{PATIENCE, retry, unless_gone};
use crate::page::engine::{Engine, Frame, Target, outward, top_of};
use crate::page::tabs::Phase;
use crate::types::{Button, Modifier, Place};

#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy)]
pub struct Click {
    button: Button,
    count: u8,
    modifiers: i64,
}

impl Click {
    pub const PLAIN: Self = Self { button: Button::Left, count: 1, modifiers: 0 };

    pub fn new(button: Option<Button>, count: Option<u8>, modifiers: &[Modifier]) -> Self {
        let modifiers = modifiers.iter().fold(0, |held, modifier| held | *modifier as i64);
        Self { button: button.unwrap_or_default(), count: count.unwrap_or(1), modifiers }
    }

    pub fn event(self, kind: DispatchMouseEventType, point: Point, number: u8) -> DispatchMouseEventParams {
        let (button, mask) = match self.button {
            Button::Left => (MouseButton::Left, 1),
            Button::Right => (MouseButton::Right, 2),
            Button::Middle => (MouseButton::Middle, 4),
        };
        DispatchMouseEventParams {
            button: Some(button),
            buttons: Some(if kind == DispatchMouseEventType::MouseReleased { 0 } else { mask }),
            click_count: Some(number.into()),
            modifiers: Some(self.modifiers),
            ..DispatchMouseEventParams::new(kind, point.x, point.y)
        }
    }
}

pub fn moved_to(point: Point) -> DispatchMouseEventParams {
    DispatchMouseEventParams::new(DispatchMouseEventType::MouseMoved, point.x, point.y)
}

pub fn wheel(point: Point, right: f64, down: f64) -> DispatchMouseEventParams {
    let event = DispatchMouseEventParams::new(DispatchMouseEventType::MouseWheel, point.x, point.y);
    DispatchMouseEventParams { delta_x: Some(right), delta_y: Some(down), ..event }
}

pub async fn to_viewport(engine: &Engine, frame: &Arc<Frame>, mut point: Point) -> Result<Point> {
    for (parent, handle) in outward(frame) {
        point = engine.call(parent, "throughFrame", json!({"handle": handle, "x": point.x, "y": point.y})).await?;
    }
    Ok(point)
}

/// Scrolls the element into view if need be, and returns a point of the viewport that reaches it.
pub async fn aim(engine: &Engine, target: &Target, enabled: bool, attempt: u32) -> Result<Point> {
    #[derive(Deserialize)]
    struct Aimed {
        #[serde(flatten)]
        point: Point,
        scrolled: bool,
    }
    let aimed: Aimed = target.ask(engine, "aim", json!({"enabled": enabled, "attempt": attempt})).await?;
    if aimed.scrolled && target.frame.depth > 0 {
        // The browser routes input between processes by what was last drawn.
        engine.call::<()>(top_of(&target.frame), "drawn", ()).await?;
    }
    to_viewport(engine, &target.frame, aimed.point).await
}

/// Rests the pointer on what is around a control that shows on hover, until it does.
pub async fn reveal(engine: &Engine, target: &Target) -> Result<()> {
    for attempt in 0..7 {
        let Some(point) = target.ask(engine, "hoverPoint", json!({"attempt": attempt})).await? else { break };
        if let Ok(point) = to_viewport(engine, &target.frame, point).await {
            engine.send(top_of(&target.frame), moved_to(point)).await?;
        }
    }
    Ok(())
}

pub fn point_in_viewport(engine: &Engine, place: &Place) -> Result<Point> {
    let (viewport, point) = (engine.tabs.viewport(), Point { x: place.x.unwrap_or(-1.0), y: place.y.unwrap_or(-1.0) });
    if (0.0..f64::from(viewport.width)).contains(&point.x) && (0.0..f64::from(viewport.height)).contains(&point.y) {
        return Ok(point);
    }
    let message =
        format!("{}, {} is outside the viewport of {} by {}", point.x, point.y, viewport.width, viewport.height);
    Err(Error::conflict(ErrorCode::NotVisible, message))
}

pub async fn click_at(engine: &Engine, tab: &Frame, point: Point, click: Click) -> Result<()> {
    // Sent together: a move alone is held back until the next frame, and a press flushes it.
    let presses = (1..=click.count).flat_map(|number| {
        [DispatchMouseEventType::MousePressed, DispatchMouseEventType::MouseReleased]
            .map(|kind| click.event(kind, point, number))
    });
    let events = std::iter::once(moved_to(point)).chain(presses);
    let sent = futures::future::join_all(events.map(|event| engine.send(tab, event))).await;
    sent.into_iter().try_for_each(|answer| match answer {
        // A click may close its own page.
        Ok(_) | Err(CdpError::Detached) => Ok(()),
        Err(error) => Err(error.into()),
    })
}

/// Runs `input` while every frame on the way to the element holds back a press that would land elsewhere.
pub async fn guarded(engine: &Engine, target: &Target, input: impl Future<Output = Result<()>>) -> Result<()> {
    target.ask::<()>(engine, "guardPointer", json!({})).await?;
    for (parent, _) in outward(&target.frame) {
        engine.call::<()>(parent, "guardPointer", json!({})).await?;
    }
    input.await?;
    let mut outcome = lift_guard(engine, &target.frame).await;
    for (parent, _) in outward(&target.frame) {
        outcome = lift_guard(engine, parent).await.and(outcome);
    }
    if outcome? {
        Ok(())
    } else {
        Err(Error::conflict(ErrorCode::Covered, "the press went to another frame that came over the element"))
    }
}

/// Whether the guarded input arrived. If the document is leaving, the input is what made it leave.
pub async fn lift_guard(engine: &Engine, frame: &Arc<Frame>) -> Result<bool> {
    let is_fetching = |id: &str| engine.tabs.loads().phase(id) == Some(Phase::Fetching);
    // Chromium holds calls back while a navigation is pending. One that was already under way proves nothing,
    // so the guard gets a moment to speak first.
    let leaving = async {
        engine.devtools.until(|| (is_fetching(&frame.id) || is_fetching(&frame.tab)).then_some(())).await?;
        tokio::time::sleep(Duration::from_millis(10)).await;
        Ok(true)
    };
    tokio::select! {
        biased;
        lifted = engine.call(frame, "liftGuard", ()) => Ok(unless_gone(lifted)?.unwrap_or(true)),
        left = leaving => left,
    }
}

pub async fn click(engine: &Engine, target: &Target, click: Click) -> Result<()> {
    retry(PATIENCE, |attempt| async move {
        let point = aim(engine, target, true, attempt).await?;
        guarded(engine, target, click_at(engine, top_of(&target.frame), point, click)).await
    })
    .await
}

pub async fn point_of(engine: &Engine, target: Option<&Target>, place: &Place) -> Result<Point> {
    match target {
        Some(target) => retry(PATIENCE, |attempt| aim(engine, target, false, attempt)).await,
        None => point_in_viewport(engine, place),
    }
}
