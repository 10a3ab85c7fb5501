//! Dragging, with the mouse or by the browser's own drag and drop.

use std::sync::Arc;

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchDragEventParams, DispatchDragEventType, DispatchMouseEventType, DragData, DragDataItem,
    SetInterceptDragsParams,
};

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
    /// Accepted by the page as a whole, with no change to it.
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
        if let Some(destination) = &destination {
            let beside = source.filter(|source| source.frame.id == destination.frame.id);
            self.call::<()>(
                &destination.frame,
                "watchDrag",
                serde_json::json!({"ref": beside.map(|source| &source.r#ref)}),
            )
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
            self.carry(tab, start, at).await
        };
        let carried = carried.await;
        self.send(tab, Click::PLAIN.event(DispatchMouseEventType::MouseReleased, at, 1)).await?;
        self.cdp().post(Some(&tab.session), SetInterceptDragsParams::new(false));
        let Some(destination) = destination.filter(|_| matches!(carried, Ok(true))) else { return carried.map(drop) };
        self.settle(watch, false).await?;
        // A page that has gone has taken it.
        match self.call(&destination.frame, "endDrag", ()).await.unwrap_or(Landing::Taken) {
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
            let event = DispatchDragEventParams::new(DispatchDragEventType::DragEnter, to.x, to.y, data);
            for kind in [DispatchDragEventType::DragEnter, DispatchDragEventType::DragOver, DispatchDragEventType::Drop]
            {
                self.send(tab, DispatchDragEventParams { r#type: kind, ..event.clone() }).await?;
            }
            return Ok(true);
        }
        Ok(false)
    }
}
