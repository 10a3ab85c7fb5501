//! Dragging, with the mouse or by the browser's own drag and drop.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::input::DispatchDragEventType::{DragEnter, DragOver, Drop};
use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchMouseEventType, DragData, DragDataItem, SetInterceptDragsParams,
};
use serde_json::json;

use super::Page;
use super::action::Place;
use super::frames::Frame;
use super::pointer::{Click, Point, moved_to};
use super::settle::Watch;
use super::target::Target;
use crate::error::{Error, Result};

#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Landing {
    Taken,
    /// Let go without any change to the page. It counts if a request was sent.
    Swallowed,
    Refused,
}

impl Page {
    pub(super) async fn drag(
        &self,
        tab: &Arc<Frame>,
        source: Option<&Target>,
        from: &Place,
        to: &Place,
        watch: &mut Watch,
    ) -> Result<()> {
        let destination = self.resolve(to).await?.map(|(target, _)| target);
        // The destination is checked before anything is picked up.
        self.point_of(destination.as_ref(), to).await?;
        let start = self.point_of(source, from).await?;
        let watched = destination.as_ref().or(source).map(|target| &target.frame);
        if let Some(frame) = watched {
            let inside = |target: Option<&Target>| {
                target.filter(|target| target.frame.id == frame.id).map(|target| target.r#ref.clone())
            };
            self.call::<()>(frame, "watchDrag", json!({"ref": inside(source), "to": inside(destination.as_ref())}))
                .await?;
        }
        self.tracker.state().dragged = None;
        self.send(tab, SetInterceptDragsParams::new(true)).await?;
        let pick_up = async {
            self.send(tab, moved_to(start)).await?;
            Ok(self.send(tab, Click::PLAIN.event(DispatchMouseEventType::MousePressed, start, 1)).await.map(drop)?)
        };
        let mut at = start;
        let carried = async {
            match source {
                Some(source) => self.guarded(source, pick_up).await?,
                None => pick_up.await?,
            }
            at = self.point_of(destination.as_ref(), to).await?;
            if destination.is_some() {
                // The very middle of an item is neither before nor after it, so the drop is made just past it.
                let past = |from: f64, to: f64| if to > from { to + 1.0 } else { (to - 1.0).max(0.0) };
                at = Point { x: past(start.x, at.x), y: past(start.y, at.y) };
            }
            self.carry(tab, start, at).await
        };
        let carried = carried.await;
        if let Some(frame) = watched {
            let _ = self.call::<()>(frame, "beforeRelease", ()).await;
        }
        self.send(tab, Click::PLAIN.event(DispatchMouseEventType::MouseReleased, at, 1)).await?;
        self.cdp().post(Some(&tab.session), SetInterceptDragsParams::new(false));
        let native = carried?;
        let Some(frame) = watched else { return Ok(()) };
        self.settle(watch, false).await?;
        // A page that has gone has taken it.
        match self.call(frame, "endDrag", json!({"native": native})).await.unwrap_or(Landing::Taken) {
            Landing::Taken => Ok(()),
            Landing::Swallowed if !self.tracker.state().effects.sent_requests.is_empty() => Ok(()),
            _ => Err(Error::conflict("not_dropped", "the destination did not take the drop")),
        }
    }

    /// Moves in steps, as libraries expect. If the page starts a native drag, the rest is delivered as drag events,
    /// and the answer is true.
    async fn carry(&self, tab: &Arc<Frame>, from: Point, to: Point) -> Result<bool> {
        const STEPS: u8 = 8;
        for step in (1..=STEPS).chain([STEPS]) {
            let share = f64::from(step) / f64::from(STEPS);
            let point = Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
            self.send(tab, Click::PLAIN.event(DispatchMouseEventType::MouseMoved, point, 0)).await?;
            let Some(data) = self.tracker.state().dragged.take() else { continue };
            let mut data: DragData = serde_json::from_value(data)
                .map_err(|_| Error::conflict("browser_error", "the drag could not be read"))?;
            // An empty list would be left out of the command, and Chromium requires one.
            data.items.extend(data.items.is_empty().then(|| DragDataItem::new("text/plain", "")));
            let event = DispatchDragEventParams::new(DragEnter, to.x, to.y, data);
            for kind in [DragEnter, DragOver, DragOver, Drop] {
                // Sortable lists get ready in a later task than the one that starts the drag.
                self.call::<()>(tab, "drawn", ()).await?;
                self.send(tab, DispatchDragEventParams { r#type: kind, ..event.clone() }).await?;
            }
            return Ok(true);
        }
        Ok(false)
    }
}
