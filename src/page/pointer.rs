//! Real mouse events, sent only to a point where they reach the element.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::input::{DispatchMouseEventParams, DispatchMouseEventType, MouseButton};
use serde::Deserialize;
use serde_json::json;

use super::Page;
use super::action::{Button, Place};
use super::frames::Frame;
use super::keyboard::Modifier;
use super::target::{PATIENCE, Target, persist};
use crate::error::{Error, Result};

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

/// The frames around a frame, innermost first.
fn outward(frame: &Arc<Frame>) -> impl Iterator<Item = &(Arc<Frame>, usize)> {
    std::iter::successors(frame.parent.as_ref(), |(parent, _)| parent.parent.as_ref())
}

pub fn top_of(frame: &Arc<Frame>) -> &Arc<Frame> {
    outward(frame).last().map_or(frame, |(top, _)| top)
}

impl Page {
    pub(super) async fn to_viewport(&self, frame: &Arc<Frame>, mut point: Point) -> Result<Point> {
        for (parent, handle) in outward(frame) {
            point = self.call(parent, "throughFrame", json!({"handle": handle, "x": point.x, "y": point.y})).await?;
        }
        Ok(point)
    }

    /// Scrolls the element into view if need be, and returns a point of the viewport that reaches it.
    pub(super) async fn aim(&self, target: &Target, enabled: bool, attempt: u32) -> Result<Point> {
        #[derive(Deserialize)]
        struct Aimed {
            #[serde(flatten)]
            point: Point,
            scrolled: bool,
        }
        let aimed: Aimed = self.ask(target, "aim", json!({"enabled": enabled, "attempt": attempt})).await?;
        if aimed.scrolled && target.frame.depth > 0 {
            // The browser routes input between processes by what was last drawn.
            self.call::<()>(top_of(&target.frame), "drawn", ()).await?;
        }
        self.to_viewport(&target.frame, aimed.point).await
    }

    pub(super) fn point(&self, place: &Place) -> Result<Point> {
        let (viewport, point) = (self.viewport(), Point { x: place.x.unwrap_or(-1.0), y: place.y.unwrap_or(-1.0) });
        if (0.0..f64::from(viewport.width)).contains(&point.x) && (0.0..f64::from(viewport.height)).contains(&point.y) {
            return Ok(point);
        }
        let message =
            format!("{}, {} is outside the viewport of {} by {}", point.x, point.y, viewport.width, viewport.height);
        Err(Error::conflict("not_visible", message))
    }

    pub(super) async fn click_at(&self, tab: &Frame, point: Point, click: Click) -> Result<()> {
        // Sent together: a move alone is held back until the next frame, and a press flushes it.
        let presses = (1..=click.count).flat_map(|number| {
            [DispatchMouseEventType::MousePressed, DispatchMouseEventType::MouseReleased]
                .map(|kind| click.event(kind, point, number))
        });
        let events = std::iter::once(moved_to(point)).chain(presses);
        let sent = futures::future::join_all(events.map(|event| self.send(tab, event))).await;
        sent.into_iter().try_for_each(|answer| match answer {
            // A click may close its own page.
            Ok(_) | Err(crate::browser::CdpError::Detached) => Ok(()),
            Err(error) => Err(error.into()),
        })
    }

    /// Runs `input` while every frame on the way to the element holds back a press that would land elsewhere.
    pub(super) async fn guarded(&self, target: &Target, input: impl Future<Output = Result<()>>) -> Result<()> {
        self.ask::<()>(target, "guardPointer", json!({})).await?;
        for (parent, _) in outward(&target.frame) {
            self.call::<()>(parent, "guardPointer", json!({})).await?;
        }
        input.await?;
        let mut outcome = self.lift_guard(&target.frame).await;
        for (parent, _) in outward(&target.frame) {
            outcome = self.lift_guard(parent).await.and(outcome);
        }
        if outcome? {
            Ok(())
        } else {
            Err(Error::conflict("covered", "the press went to another frame that came over the element"))
        }
    }

    /// Whether the guarded input arrived. If the document is leaving, the input is what made it leave.
    pub(super) async fn lift_guard(&self, frame: &Arc<Frame>) -> Result<bool> {
        let leaving = self.tracker.until(|state| {
            let fetching = |id: &String| {
                state.loading.get(id).is_some_and(|loading| loading.phase == super::state::Phase::Fetching)
            };
            (fetching(&frame.id) || fetching(&frame.tab)).then_some(())
        });
        // Chromium holds calls back while a navigation is pending. One that was already under way proves nothing,
        // so the guard gets a moment to speak first.
        let leaving = async {
            leaving.await.map(|()| tokio::time::sleep(std::time::Duration::from_millis(10)))?.await;
            Ok(true)
        };
        tokio::select! {
            biased;
            lifted = self.call(frame, "liftGuard", ()) => lifted.or_else(|error| if error.code == "page_changed" { Ok(true) } else { Err(error) }),
            left = leaving => left,
        }
    }

    pub(super) async fn click(&self, target: &Target, click: Click) -> Result<()> {
        persist(PATIENCE, |attempt| async move {
            let point = self.aim(target, true, attempt).await?;
            self.guarded(target, self.click_at(top_of(&target.frame), point, click)).await
        })
        .await
    }

    pub(super) async fn point_of(&self, target: Option<&Target>, place: &Place) -> Result<Point> {
        match target {
            Some(target) => persist(PATIENCE, |attempt| self.aim(target, false, attempt)).await,
            None => self.point(place),
        }
    }
}
